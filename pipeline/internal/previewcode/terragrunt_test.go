package previewcode

import (
	"fmt"
	"testing"
)

func TestNewTerragruntCode(t *testing.T) {
	add := func(code, held string) edit { return edit{"other/terragrunt.hcl", "", code, held} }
	const here = "other/terragrunt.hcl:1"
	const hook = "terraform {\n before_hook \"a\" {\n commands = [\"%s\"]\n execute = [\"id\"]\n }\n}"
	tryEdits(t, files{
		"root.hcl":          "locals {\n  tool = \"id\"\n  who = run_cmd(local.tool)\n  when = run_cmd(\"${get_repo_root()}/bin/when.sh\")\n}",
		"bin/when.sh":       "date",
		"tf/terragrunt.hcl": "terraform { source = \"../app\" }\ninputs = {\n  program = \"id\"\n  size = 1\n}",
		"app/main.tf":       `data "external" "a" { program = [var.program] }`,
	}, map[string]edit{
		"run_cmd":            add(`inputs = { a = run_cmd("id") }`, here),
		"generate":           add(`generate "a" { contents = "" }`, here),
		"a hook of plan":     add(fmt.Sprintf(hook, "plan"), "other/terragrunt.hcl:2"),
		"a hook of apply":    add(fmt.Sprintf(hook, "apply"), "other/terragrunt.hcl:2"),
		"in a template":      {"a.tpl", "", `${run_cmd("id")}`, "a.tpl:1"},
		"a command's value":  {"root.hcl", `"id"`, `"rm"`, "root.hcl:2"},
		"a command's script": {"bin/when.sh", "", "rm", "bin/when.sh:1"},
		"the source's code":  {"app/new.tf", "", `data "external" "b" { program = ["id"] }`, "app/new.tf:1"},
		"an input of it":     {"tf/terragrunt.hcl", `"id"`, `"rm"`, "tf/terragrunt.hcl:3"},
		"another input":      {"tf/terragrunt.hcl", "size = 1", "size = 2", ""},
	})
}

func TestWhatMayRunDuringInit(t *testing.T) {
	const unit = "tf/terragrunt.hcl"
	for _, c := range []struct {
		file, code string
		want       bool
	}{
		{"tf/main.tf", `data "external" "a" { program = ["id"] }`, false},
		{"tf/main.tf", "terraform {\n backend \"kubernetes\" {\n exec { command = \"id\" }\n }\n}", true},
		{unit, `generate "a" { path = "provider.tf" }`, false},
		{unit, `generate "a" { path = "../provider.tf" }`, true},
		{unit, `inputs = { a = run_cmd("id") }`, true},
		{unit, "terraform {\n after_hook \"a\" { execute = [\"id\"] }\n}", true},
	} {
		if got, err := InRoot(files{c.file: c.code}.write(t), testSpec); err != nil || got.RunsAtInit != c.want {
			t.Errorf("%s: got %t, %v", c.code, got.RunsAtInit, err)
		}
	}
}
