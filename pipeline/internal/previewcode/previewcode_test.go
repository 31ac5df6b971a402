package previewcode

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/watch"
	"github.com/plangate/plangate/policy"
)

// files are a workspace. One that starts with "->" is a link, and one that starts with "#!" is executable.
type files map[string]string

var testSpec = Spec{
	Spec: watch.Spec{
		TerraformDir: "tf", VarFiles: []string{"tf/prod.tfvars"}, AnsibleDir: ".", Playbooks: []string{"site.yml"}, Inventories: []string{"inventory"},
		Requirements: []string{"requirements.yml"}, AnsibleFiles: []string{"vault-pass"}, AnsibleArgs: []string{"-e", "@extra.yml"},
	},
	Guardrails: []config.Guardrail{
		{Name: "tflint"}, {Name: "ansible-lint"},
		{Name: "own", Run: []string{"python3", "-u", "check.py", "limits.json"}, Dir: "checks"},
		{Name: "shell", Run: []string{"shellcheck", "files/deploy.sh"}},
	},
}

func (fs files) write(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range fs {
		name = filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(name), 0o700)
		target, isLink := strings.CutPrefix(content, "->")
		switch {
		case err != nil:
		case isLink:
			err = os.Symlink(target, name)
		case strings.HasPrefix(content, "#!"):
			err = os.WriteFile(name, []byte(content), 0o700)
		default:
			err = os.WriteFile(name, []byte(content), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (fs files) with(others files) files {
	all := maps.Clone(others)
	for name, content := range fs {
		if _, replaced := all[name]; !replaced {
			all[name] = content
		}
	}
	return all
}

func (fs files) found(t *testing.T) Found {
	t.Helper()
	dir := fs.write(t)
	found, err := InRepository(dir, testSpec)
	if err != nil {
		t.Fatal(err)
	}
	for _, search := range []func(string, Spec) ([]policy.PreviewCode, error){InModules, InGalaxy} {
		code, err := search(dir, testSpec)
		if err != nil {
			t.Fatal(err)
		}
		found.Code = append(found.Code, code...)
	}
	return found
}

// places returns where the items are that are not among the known ones.
func places(code, known []policy.PreviewCode) string {
	var places []string
	for _, item := range code {
		if slices.ContainsFunc(known, func(other policy.PreviewCode) bool { return other.Digest == item.Digest }) {
			continue
		}
		place := item.File
		if len(item.Lines) > 0 {
			place += fmt.Sprint(":", item.Lines[0].Number)
		}
		if item.Downloaded {
			place = "downloaded:" + place
		}
		places = append(places, place)
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(places))), " ")
}

// edit replaces a text in a file or, with no old text, the file. held is where the new items then are.
type edit struct{ file, old, new, held string }

func tryEdits(t *testing.T, base files, edits map[string]edit) {
	t.Helper()
	known := base.found(t).Code
	for name, e := range edits {
		t.Run(name, func(t *testing.T) {
			content := e.new
			if e.old != "" {
				if !strings.Contains(base[e.file], e.old) {
					t.Fatalf("%s lacks %q", e.file, e.old)
				}
				content = strings.Replace(base[e.file], e.old, e.new, 1)
			}
			if held := places(base.with(files{e.file: content}).found(t).Code, known); held != e.held {
				t.Errorf("held %q, want %q", held, e.held)
			}
		})
	}
}

func TestItemHasItsOwnLines(t *testing.T) {
	code := files{
		"site.yml":   "\ufeff- hosts: all\r\n  tasks:\r\n    - name: touch\r\n      check_mode: no\r\n      shell: |\r\n        touch /x\r\n\r\n    # next\r\n    - ping:\r\n",
		"tf/main.tf": "\n\nephemeral \"terraform_x\" \"a\" {\n  b = 1\n}\n",
	}.found(t).Code
	var got []string
	for _, item := range code {
		got = append(got, fmt.Sprint(item.What, " ", item.File, item.Lines, item.Writes))
	}
	want := []string{
		`ephemeral "terraform_x" "a" tf/main.tf[{3 ephemeral "terraform_x" "a" {} {4   b = 1} {5 }}] false`,
		`the task "touch", which runs for real in check mode site.yml[{3     - name: touch} {4       check_mode: no} {5       shell: |} {6         touch /x}] true`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestGuardrails(t *testing.T) {
	tryEdits(t, files{
		"tf/main.tf": "", "checks/check.py": "import rules\n", "checks/rules.py": "", "checks/limits.json": "{}", "files/deploy.sh": "#!/bin/sh",
		".ansible-lint": "rulesdir: [rules]", "rules/a.py": "", ".tflint.hcl": `plugin "terraform" { preset = "all" }`,
	}, map[string]edit{
		"the script":        {"checks/check.py", "", "print(1)", "checks/check.py:1"},
		"what it imports":   {"checks/rules.py", "", "print(1)", "checks/rules.py:1"},
		"its data":          {"checks/limits.json", "", "[]", ""},
		"what one reads":    {"files/deploy.sh", "", "#!/bin/bash", ""},
		"a lint rule":       {"rules/b.py", "", "print(1)", "rules/b.py:1"},
		"a lint setting":    {".ansible-lint", "]", "]\nprofile: min", ""},
		"a preset":          {".tflint.hcl", "all", "recommended", ""},
		"a plugin's block":  {".tflint.hcl", "terraform", "own", ".tflint.hcl:1"},
		"a plugin's binary": {"tf/.tflint.d/plugins/tflint-ruleset-terraform", "", "\x7fELF\x00", "tf/.tflint.d/plugins/tflint-ruleset-terraform"},
	})
}

func TestLinks(t *testing.T) {
	outside := files{"x.tf": `ephemeral "secret_x" "y" {}`}.write(t)
	tryEdits(t, files{"shared/x.tf": `ephemeral "terraform_x" "y" {}`, "tf/main.tf": ""}, map[string]edit{
		"inside":        {"tf/x.tf", "", "->../shared/x.tf", "shared/x.tf:1"},
		"absolute":      {"tf/x.tf", "", "->" + outside + "/x.tf", "tf/x.tf"},
		"climbing":      {"tf/x.tf", "", "->../../" + filepath.Base(outside) + "/x.tf", "tf/x.tf"},
		"to itself":     {"tf/x.tf", "", "->x.tf", ""},
		"a circle":      {"group_vars/all", "", "->.", ""},
		"never touched": {"tf/notes", "", "->/etc", ""},
	})
}

func TestDownloads(t *testing.T) {
	call := "module \"m\" {\n source = \"a/b/c\"\n version = \"1\"\n x = local.x\n}\nlocals { x = 1 }"
	base := files{"tf/main.tf": call, "requirements.yml": "roles: [a.b, {src: ./own}]", "own/tasks/main.yml": "[]"}
	before := base.found(t)
	for name, c := range map[string]struct {
		edited    files
		downloads bool
	}{
		"comments":      {files{"tf/main.tf": "# a\n" + call, "requirements.yml": "# a\nroles:\n- a.b\n- src: ./own"}, false},
		"a version":     {files{"tf/main.tf": strings.Replace(call, `"1"`, `"2"`, 1)}, true},
		"an argument":   {files{"tf/main.tf": strings.Replace(call, "x = 1", "x = 2", 1)}, false},
		"a requirement": {files{"requirements.yml": "roles: [a.c, {src: ./own}]"}, true},
		"a local role":  {files{"own/tasks/main.yml": "[ping: {}]"}, true},
	} {
		after := base.with(c.edited).found(t)
		if (after.Downloads != before.Downloads) != c.downloads {
			t.Errorf("%s: %+v became %+v", name, before, after)
		}
	}
	if none := (files{"tf/main.tf": ""}).found(t); none.Downloads != "" {
		t.Errorf("downloads without any: %q", none.Downloads)
	}
}
