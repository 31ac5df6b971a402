package config

import (
	"fmt"
	"strings"
	"testing"
)

func wantRefusal(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) || strings.Contains(err.Error(), "canary") {
			t.Errorf("error = %v, want %q and no value", err, part)
		}
	}
}

func TestTerraformArgumentsThatChangeThePlanAreRefused(t *testing.T) {
	for value, want := range map[string]string{
		"-target=canary.a":                   "-target would apply only a part",
		"-parallelism 2 --target canary.a":   "-target would",
		`'-tar'"get"=canary.a`:               "-target would",
		"-no-color\n\\-exclude=canary.a":     "-exclude would",
		"-refresh=false":                     "-refresh would",
		"-refresh-only":                      "-refresh-only would",
		"-destroy":                           "-destroy would",
		"-state=canary":                      "-state would",
		"-var-file /etc/canary":              "terraform.var_files",
		"-backend-config=key=canary":         "terraform.backend_config",
		"-var -no-color -var -target=canary": "-var has no value",
		"-lock-timeout":                      "-lock-timeout has no value",
		"-lock canary.tfplan":                "word 2 is not a flag",
		"-out=canary":                        "is not a flag that is known",
		"-var 'canary":                       "close its quotes",
		"-no-color; -target=canary":          "close its quotes",
	} {
		for _, key := range []string{"env.TF_CLI_ARGS", "env.TF_CLI_ARGS_plan", "secrets.TF_CLI_ARGS_apply"} {
			block, name, _ := strings.Cut(key, ".")
			_, err := load(t, clean+fmt.Sprintf("    %s: {%s: %q}\n", block, name, value))
			wantRefusal(t, err, ":15: environments.prod."+key+": ", want)
		}
	}
	mustLoad(t, clean+`    env: {TF_CLI_ARGS_plan: "-parallelism 30 --lock-timeout=5m -refresh=true -var 'note=a -target=b'", TF_CLI_ARGS: "", NOTE: -target=a}`)
}

func TestTerraformArgumentsInSecretsAreJudgedOnceFilledIn(t *testing.T) {
	for key, block := range map[string]string{
		"secrets":               `secrets: {TF_CLI_ARGS_plan: "-var a=${MORE}"}`,
		"pull_requests.secrets": `pull_requests: {enabled: true, secrets: {TF_CLI_ARGS_plan: "-var a=${MORE}"}}`,
	} {
		env := mustLoad(t, clean+"    "+block).Environments["prod"]
		fill := func(value string) error {
			_, err := Lookup(func(name string) (string, bool) { return value, name == "MORE" }).toolSecrets(env)
			return err
		}
		wantRefusal(t, fill("b -target=canary.a"), key+".TF_CLI_ARGS_plan: -target would")
		wantRefusal(t, fill("b -canary"), "word 3 is not a flag")
		if err := fill("canary"); err != nil {
			t.Error(err)
		}
	}
}

func TestAnsibleArgumentsThatRunLessAreRefusedInEverySpelling(t *testing.T) {
	for _, arg := range []string{"-C", "-vC", "-bDCv", "--che", "--syn", "--ste", "--start-at-task=x", "--start", "--list-h", "--version", "-h"} {
		_, err := load(t, clean+"    ansible: {dir: a, args: ["+arg+"]}\n")
		wantRefusal(t, err, "environments.prod.ansible.args: "+strings.TrimSuffix(arg, "=x")+" would keep")
	}
	mustLoad(t, clean+"    ansible: {dir: a, args: [--limit, web, -lCache, -vv, --tags=check, --skip-tags, step, --ssh-common-args=-C, --verbose]}\n")
}
