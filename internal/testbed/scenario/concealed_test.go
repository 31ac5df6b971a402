package scenario

import (
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

func TestAChangeThatChangedWhenHidesNeedsAnApprovalAndIsNotDrift(t *testing.T) {
	testtools.Slow(t)
	quiet := func(line string) files {
		return files{"ansible/site.yml": play(`    - name: Write quietly
      ansible.builtin.lineinfile: {path: "$HOST/quiet", regexp: ".", line: ` + line + `, create: true}
      changed_when: false
`)}
	}
	w := newWorld(t, sample.with(quiet("v1")))
	w.deploy(prodBoth + driftRules(""))
	w.onHost("quiet", "v1\n")

	w.merge(mika, "Release v2", quiet("v2"))
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "1 task changes 1 host", "Write quietly", "hidden by changed_when")
	w.apply(noor, card)
	w.reads(card, "1 task as predicted, and nothing else")
	w.onHost("quiet", "v2\n")

	w.editByHand("quiet", "another")
	w.nextHourFinds(policy.Clean)
	w.says(w.slash(lee, "status prod"), "no drift found", "1 task not checked")
}
