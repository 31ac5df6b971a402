package watch_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/git/gittest"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/policy"
)

type files = gittest.Files

func commit(t *testing.T, content files) *git.Tree {
	t.Helper()
	repo := gittest.New(t)
	repo.Commit("one", content)
	return repo.Tree()
}

func resolve(t *testing.T, tree *git.Tree, spec watch.Spec) *watch.Set {
	t.Helper()
	set, err := watch.Resolve(tree, spec)
	if err != nil {
		t.Fatal(err)
	}
	return set
}

func module(source string) string { return fmt.Sprintf("module \"m\" {\n  source = %q\n}\n", source) }

var watchCases = map[string]struct {
	spec             watch.Spec
	watched, ignored files
}{
	"modules": {
		watch.Spec{TerraformDir: "本番 [a]", VarFiles: []string{"-vars/prod.tfvars"}},
		files{
			"本番 [a]/main.tf":       "\ufeff" + module("../m/a") + module("m/registry/aws") + module("../../outside") + "# source = \"../m/comment\"\n",
			"本番 [a]/dynamic.tf":    "module \"n\" {\n source = null\n}\n",
			"本番 [a]/example/e.tf":  module("../../m/example"),
			"m/a/main.tf.json":     `{"module": {"b": {"source": "../b//sub"}}}`,
			"m/b/sub/main.tofu":    module(`..\..\c`),
			"m/c/main.tofu.json":   `{"module": [{"cycle": {"source": "./../a"}}]}`,
			"m/c/templates/x.tmpl": "", "-vars/prod.tfvars": "",
		},
		files{"本番 a/main.tf": "", "m/ab/x.tf": "", "m/comment/x.tf": "", "m/example/x.tf": "", "outside/x.tf": "", "-vars/stg.tfvars": ""},
	},
	"links": {
		watch.Spec{TerraformDir: "envs/prod"},
		files{
			"envs": "-> real/envs", "real/envs/prod/shared.tf": "-> ../../../chain", "chain": "-> common/shared.txt",
			"common/shared.txt": module("../module"), "real/envs/module": "-> ../../m/a",
			"m/a/main.tf": module("../b"), "m/b/data": "-> ../../data", "data/deep/link": "-> ../../leaf", "leaf": "",
			"m/b/loop": "-> loop", "m/b/self": "-> .", "m/b/out": "-> ../../../other", "m/b/absolute": "-> /other",
		},
		files{"real/envs/stg/main.tf": "", "common/other.tf": "", "module/x.tf": "", "real/envs/b/x.tf": "", "other": ""},
	},
	"inventories and a playbook elsewhere": {
		watch.Spec{
			AnsibleDir: "ansible", Playbooks: []string{"plays/site.yml"},
			Inventories: []string{"inv/prod/hosts", "more/prod"}, AnsibleFiles: []string{"vault.sh"},
		},
		files{
			"ansible/x": "", "plays/site.yml": "", "plays/group_vars/all.yml": "", "plays/roles/a/tasks/main.yml": "", "vault.sh": "",
			"inv/prod/hosts": "", "inv/prod/group_vars/all.yml": "", "inv/prod/host_vars/web": "", "more/prod/hosts": "",
		},
		files{"plays/other.yml": "", "inv/prod/other": "", "inv/stg/hosts": "", "more/group_vars/all.yml": ""},
	},
	"ansible.cfg": {
		watch.Spec{AnsibleDir: "ansible"},
		files{
			"ansible/ansible.cfg": strings.Join([]string{
				"\ufeff[defaults]", "inventory = ../inv/a, ../inv/b ; two", "Roles_Path: ~/roles:/etc:../共有 roles:",
				"# library = ../no", "filter_plugins =", "  ../filters", `vault_password_file = "../pass"`,
				"vault_identity_list = dev@../dev, ../plain", "log_path = ../no", "[other]", "library = ../no",
			}, "\r\n"),
			"inv/a": "", "inv/b": "", "inv/group_vars/all": "", "共有 roles/r/x": "", "filters/f.py": "", "pass": "", "dev": "", "plain": "",
		},
		files{"no/x": "", "etc/x": "", "inv/c": ""},
	},
	"patterns": {
		watch.Spec{AnsibleDir: "ansible", Watch: []string{
			"!ansible/stg/**", "./scripts/", "**/*.rego", "[x]/**", "linked/*.sh", "conf-*", "!**/*.bak", "!scripts/link", "odd[",
		}},
		files{
			"ansible/prod/a": "", "scripts/deep/a": "", "p/q.rego": "-> ../target", "target": "", "[x]/a": "",
			"linked": "-> bin", "bin/a.sh": "", "conf-1/deep/a": "", "odd[": "",
		},
		files{"ansible/stg/a": "", "scripts/a.bak": "", "scripts/link": "-> ../hidden", "hidden": "", "bin/a.py": "", "scripts2/a": ""},
	},
	"the root": {watch.Spec{TerraformDir: ".", Watch: []string{"!docs"}}, files{"main.tf": "", ".a/b": ""}, files{"docs/a": ""}},
}

func TestWatchedPaths(t *testing.T) {
	t.Parallel()
	for name, c := range watchCases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			all := maps.Clone(c.watched)
			maps.Copy(all, c.ignored)
			tree := commit(t, all)
			set := resolve(t, tree, c.spec)
			var got []string
			for _, e := range set.Files(tree) {
				got = append(got, e.Path)
			}
			if want := slices.Sorted(maps.Keys(c.watched)); !slices.Equal(got, want) {
				t.Errorf("watched %q\nwant %q", got, want)
			}
			for name := range c.ignored {
				if set.Contains(name) {
					t.Errorf("contains %q", name)
				}
			}
			ignored := slices.Collect(maps.Keys(c.ignored))
			for i := range 100 { // enough for the list to be searched, and not read through
				ignored = append(ignored, fmt.Sprint("elsewhere/", i))
			}
			ignored = slices.DeleteFunc(ignored, set.Contains)
			if slices.Sort(ignored); set.ContainsAny(ignored) {
				t.Errorf("contains one of %q", ignored)
			}
			for name := range c.watched {
				if !set.ContainsAny(slices.Sorted(slices.Values(append([]string{name}, ignored...)))) {
					t.Errorf("does not find %q in a list", name)
				}
			}
			if set.Missing != nil {
				t.Errorf("missing %q", set.Missing)
			}
		})
	}
}

func TestScopeOfPathsThatAreGone(t *testing.T) {
	t.Parallel()
	tree := commit(t, files{"tf/main.tf": module("../gone"), "tf/link": "-> ../shared", "ansible/link": "-> ../shared"})
	apart := resolve(t, tree, watch.Spec{TerraformDir: "tf", AnsibleDir: "ansible", Watch: []string{"*.sh", "!tf/docs"}})
	together := resolve(t, tree, watch.Spec{TerraformDir: ".", AnsibleDir: "."})
	for _, c := range []struct {
		set                *watch.Set
		changed            string
		terraform, ansible bool
	}{
		{apart, "tf/old.tf", true, false},
		{apart, "gone/main.tf", true, false},
		{apart, "ansible/old.yml README", false, true},
		{apart, "tf/old.tf ansible/old.yml", true, true},
		{apart, "shared/a", true, true},
		{apart, "old.sh", true, true},
		{apart, "README tf/docs/a tf2/a", false, false},
		{together, "site.yml", true, true},
	} {
		if terraform, ansible := c.set.Scope(strings.Fields(c.changed)); terraform != c.terraform || ansible != c.ansible {
			t.Errorf("Scope(%s) = %t, %t", c.changed, terraform, ansible)
		}
	}
}

func TestMissing(t *testing.T) {
	t.Parallel()
	tree := commit(t, files{"left/README": "", "left/sub/main.tf": "", "left/.hidden.tf": "", "dangling/main.tf": "-> no", "out/main.tf": ""})
	for _, dir := range []string{"gone", "left", "dangling", "out", "."} {
		set := resolve(t, tree, watch.Spec{TerraformDir: dir, AnsibleDir: "left", Playbooks: []string{"left/site.yml"}, Watch: []string{"!out/*.tf"}})
		if !slices.Equal(set.Missing, []string{dir, "left/site.yml"}) {
			t.Errorf("%s: missing %q", dir, set.Missing)
		}
	}
}

func TestBadPatterns(t *testing.T) {
	t.Parallel()
	tree := commit(t, files{"a": ""})
	for _, text := range []string{"", "!", "a/[b", "!{a"} {
		if _, err := watch.Resolve(tree, watch.Spec{Watch: []string{text}}); err == nil || !strings.Contains(err.Error(), fmt.Sprintf("%q", text)) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestUnwatchedIsWhatAnExclusionHidesFromTheCode(t *testing.T) {
	t.Parallel()
	tree := commit(t, files{
		"tf/main.tf":       `locals { a = [file("../data/a"), file("../data/absent"), file("../open"), file("../link"), fileset("../conf", "*")] }`,
		"ansible/site.yml": "- tasks:\n  - copy: src=secret dest=/x\n", "ansible/files/secret": "", "ansible/files/unused": "",
		"data/a": "", "data/b": "", "open": "", "link": "-> open", "conf/a": "", "conf/b.bak": "",
	})
	set := resolve(t, tree, watch.Spec{
		TerraformDir: "tf", AnsibleDir: "ansible", Playbooks: []string{"ansible/site.yml"}, Watch: []string{"!data", "!link", "!**/*.bak", "!ansible/files"},
	})
	got, err := set.Unwatched(tree)
	want := []watch.Reference{{"ansible/site.yml", "ansible/files/secret"}, {"tf/main.tf", "conf/b.bak"}, {"tf/main.tf", "data/a"}, {"tf/main.tf", "link"}}
	if err != nil || !slices.Equal(got, want) || set.Contains("data/a") {
		t.Errorf("got  %q, %v\nwant %q", got, err, want)
	}
}

func TestUnwatchedIsBounded(t *testing.T) {
	t.Parallel()
	content := files{"tf/main.tf": `locals { a = fileset("../data", "*") }`}
	for i := range 30 {
		content[fmt.Sprint("data/", i, ".bak")] = ""
	}
	tree := commit(t, content)
	if got, err := resolve(t, tree, watch.Spec{TerraformDir: "tf", Watch: []string{"!**/*.bak"}}).Unwatched(tree); err != nil || len(got) != 20 {
		t.Errorf("got %d references, %v", len(got), err)
	}
}

func TestExplain(t *testing.T) {
	t.Parallel()
	tree := commit(t, files{
		"tf/main.tf": module("../m") + `locals {
			a = [file("own"), file("../ansible/all.yml"), file("../m/x")]
			b = file("../conf/${var.secret}.json")
		}`,
		"m/main.tf": "",
	})
	got := resolve(t, tree, watch.Spec{TerraformDir: "tf", AnsibleDir: "ansible", Watch: []string{"bin/*.sh", "!tf/docs"}}).Explain()
	want := []policy.WatchedPath{
		{Path: "!tf/docs", Why: "excluded by watch"},
		{Path: "ansible", Ansible: true, Why: "ansible.dir"},
		{Path: "ansible/all.yml", Terraform: true, Why: "file() in tf/main.tf:5"},
		{Path: "bin/*.sh", Terraform: true, Ansible: true, Why: "watch"},
		{Path: "conf", Terraform: true, Why: "may hold what file() in tf/main.tf:6 reads"},
		{Path: "m", Terraform: true, Why: "module m in tf/main.tf:1"},
		{Path: "tf", Terraform: true, Why: "terraform.dir"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestAGuessLeavesOutWhatCannotBeFetched(t *testing.T) {
	t.Parallel()
	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("0", 64) + "\nsize 9\n"
	repo := gittest.New(t)
	repo.StageSubmodule("vendor")
	repo.Commit("one", files{
		"tf/main.tf":  `data "archive_file" "a" { source_dir = "../src" }` + "\n" + `locals { a = file(var.secret) }`,
		"src/big.bin": pointer, "docs/film.mp4": pointer, "docs/README": "",
	})
	tree := repo.Tree()
	var got []string
	for _, e := range resolve(t, tree, watch.Spec{TerraformDir: "tf"}).Files(tree) {
		got = append(got, e.Path)
	}
	// The one in src stays, so that the workspace is refused: an archive without it would be wrong.
	if want := []string{"docs/README", "src/big.bin", "tf/main.tf"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
