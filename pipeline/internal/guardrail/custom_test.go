package guardrail

import (
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

func shell(script string) Spec { return Spec{Name: "own", Run: []string{"sh", "-c", script}} }

func TestCommandsLinesAreItsObjections(t *testing.T) {
	t.Parallel()
	site := newSite(t, files{"infra/main.tf": "", "top file.yml": ""})
	spec := shell(`printf '\033[31mmain.tf:3:7: too big\033[0m\r\n\n'; echo ../top file.yml:9 odd >&2; echo 12:30:01 done; exit 3`)
	spec.Dir = "infra"
	got, log := site.run(t, spec)
	want := policy.Guardrail{Name: "own", Outcome: policy.GuardrailFailed, Total: 3, Violations: []policy.Violation{
		{File: "infra/main.tf", Line: 3, Text: "too big"}, {File: "top file.yml", Line: 9, Text: "odd"}, {Text: "12:30:01 done"},
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	wantText(t, log, "12:30:01 done")

	got, log = site.run(t, shell("seq 250; exit 1"))
	if got.Total != 250 || len(got.Violations) != policy.MaxViolations {
		t.Errorf("kept %d of %d", len(got.Violations), got.Total)
	}
	wantText(t, log, "\n250\n")

	if got, _ = site.run(t, shell("exit 1")); got.Outcome != policy.GuardrailFailed || got.Total != 1 {
		t.Errorf("a silent failure gave %+v", got)
	}
}

func TestArgumentsMeetNoShell(t *testing.T) {
	t.Parallel()
	site := newSite(t, files{"ci/check": "#!/bin/sh\necho \"$1\"\n"})
	got, log := site.run(t, Spec{Name: "own", Run: []string{"./check", "$HOME; *"}, Dir: "ci"})
	if got.Outcome != policy.GuardrailPassed {
		t.Errorf("got %+v", got)
	}
	wantText(t, log, "$HOME; *\n")
}

func TestWhatCannotJudgeHasBroken(t *testing.T) {
	t.Parallel()
	site := newSite(t, nil)
	for words, spec := range map[string]Spec{
		"no-such-linter is not on PATH": {Run: []string{"no-such-linter"}},
		"by a signal":                   shell("kill -KILL $$"),
		"not among the files":           {Run: []string{"true"}, Dir: "gone"},
		"reads the plan":                {Run: []string{"true"}, PlanOnStdin: true},
		"not built in":                  {Name: "tfsec"},
		"checks Terraform":              {Name: "fmt"},
		"checks Ansible":                {Name: "ansible-lint"},
	} {
		site.wantBroke(t, spec, words)
	}
}

func TestTimeoutHasBroken(t *testing.T) {
	t.Parallel()
	site := newSite(t, nil)
	site.Runner.Timeout = 200 * time.Millisecond
	site.wantBroke(t, shell("exec sleep 60"), "timed out")
	site.wantBroke(t, shell("trap 'exit 0' INT; while :; do sleep 1; done"), "timed out")
}

func TestConftestJudgesThePlan(t *testing.T) {
	t.Parallel()
	site := terraformSite(t, "terraform", files{
		"prod/size.tf": "variable \"size\" {}\nresource \"terraform_data\" \"disk\" {\n  input = var.size\n}\n",
		"policy/size.rego": `package main

deny contains message if {
	some resource in input.resource_changes
	resource.change.after.input == "huge"
	message := sprintf("%s is too large", [resource.address])
}
`,
	}, "conftest")
	site.PlanJSON = filepath.Join(site.Scratch, "plan.json")
	judge := func(size string) (policy.Guardrail, string) {
		tf, plan := site.Terraform, filepath.Join(site.Scratch, "plan")
		site.tool(t, tf.Dir, tf.Binary, "plan", "-var=size="+size, "-out="+plan)
		write(t, site.Scratch, files{"plan.json": site.tool(t, tf.Dir, tf.Binary, "show", "-json", plan)})
		return site.run(t, Spec{Name: "opa", Run: []string{"conftest", "test", "-"}, PlanOnStdin: true})
	}
	got, log := judge("small")
	if got.Outcome != policy.GuardrailPassed {
		t.Errorf("got %+v", got)
	}
	wantText(t, log, "1 passed")
	if got, _ = judge("huge"); got.Outcome != policy.GuardrailFailed {
		t.Fatalf("got %+v", got)
	}
	wantText(t, got.Violations[0].Text, "terraform_data.disk is too large")
}
