package scenario

import (
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

func TestWhatTheCodeReadsIsWatched(t *testing.T) {
	testtools.Slow(t)
	w := newWorld(t, sample.with(files{
		"terraform/main.tf": `
locals { top = "${path.module}/.." }
resource "terraform_data" "app" { input = yamldecode(file("../ansible/group_vars/all.yml")).release }
resource "terraform_data" "policies" { input = join(" ", fileset("${local.top}/policies", "*.json")) }
resource "terraform_data" "fn" { input = join(" ", [for name in fileset("../src/fn", "**") : file("../src/fn/${name}")]) }
`,
		"ansible/group_vars/all.yml": "release: v1\n", "policies/a.json": "{}", "src/fn/lib/main.py": "one",
	}))
	w.serve(prodBoth)
	w.apply(noor, w.next("prod", policy.Waiting))
	w.inState("prod", "policies", "a.json")
	w.inState("prod", "fn", "one")

	// A file in Ansible's folder, and nothing else.
	w.merge(mika, "Release v2", files{"ansible/group_vars/all.yml": "release: v2\n"})
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "+0 ~1 -0")

	w.noticed(w.merge(sam, "Reword the README", files{"src/README.md": "Our functions\n"}))
	w.merge(mika, "Add a policy", files{"policies/b.json": "{}", "src/fn/lib/main.py": "two"})
	card = w.rightAfter(card)
	w.says(card.Plain(), "+0 ~3 -0")
	w.omits(card.Plain(), "Reword the README")
	w.apply(noor, card)
	w.inState("prod", "app", "v2")
	w.inState("prod", "policies", "a.json b.json")
	w.inState("prod", "fn", "two")
}
