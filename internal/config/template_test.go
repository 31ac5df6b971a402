package config

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
)

const aboveTemplates = `data_dir: /data
people: [{github: mika, slack: U1}, {github: noor, slack: U2}]
defaults: {repo: acme/infra, channel: C1, approvers: [mika, noor]}
environments:
`

func withTemplates(t *testing.T, entries string) *Config {
	t.Helper()
	c, err := read([]byte(aboveTemplates + entries))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// finding expands the configuration with these folders, each found after the one before.
func finding(c *Config, dirs ...string) *Config {
	roots := policy.Roots{Surveys: map[string]policy.Survey{}}
	for _, t := range c.Templates {
		survey := policy.Survey{Baseline: "abc", Roots: map[string]policy.Root{}}
		for i, dir := range dirs {
			if t.Matches(dir) {
				survey.Roots[dir] = policy.Root{Found: int64(i)}
			}
		}
		roots.Surveys[t.Survey()] = survey
	}
	return c.With(roots)
}

func TestATemplateFillsInItsSettingsAndLeavesOtherBracesAlone(t *testing.T) {
	c := finding(withTemplates(t, `
  "{app}-{stage}":
    channel: "#deploy-{stage}"
    after: ["{app}-dev"]
    terraform: {dir: "apps/{app}/env-{stage}/", backend_config: {key: "{app}/{stage}.tfstate"}}
    secrets: {DB: "${DB_{stage}}", SHARED: "${stage}"}
    env: {TF_VAR_tags: '{"stage":"{stage}"}', JINJA: "{{stage}} {{ stage }}"}
    watch: ["{a,b}/{app}/**"]
    guardrails: [{name: sh, run: [sh, -c, "echo ${app} {app} | awk '{print}'"]}]
  plain: {terraform: {dir: plain}, env: {A: "{stage}"}}
`), "apps/shop/env-dev", "apps/shop/env-eu-prod", "apps/shop/prod", "apps/shop/env-dev/below")
	env := c.Environments["shop-eu-prod"]
	got := fmt.Sprintln(c.Names(), env.Channel, env.After, c.Environments["shop-dev"].After, env.Terraform.Dir, env.Unexpanded(), env.Env,
		env.Watch, env.Guardrails[0].Run, c.Environments["plain"].Env)
	want := `[plain shop-dev shop-eu-prod] #deploy-eu-prod [shop-dev] [] apps/shop/env-eu-prod ` +
		`{map[DB:${DB_EU_PROD} SHARED:${stage}] map[key:shop/eu-prod.tfstate]} ` +
		`map[JINJA:{{stage}} {{ stage }} TF_VAR_tags:{"stage":"eu-prod"}] [{a,b}/shop/**] ` +
		`[sh -c echo ${app} shop | awk '{print}'] map[A:{stage}]` + "\n"
	if got != want || len(c.Refused) > 0 {
		t.Errorf("got  %swant %srefused %v", got, want, c.Refused)
	}
}

func TestAnExactEntryOverridesItsTemplate(t *testing.T) {
	c := finding(withTemplates(t, `
  "app-{stage}": {terraform: {dir: "envs/{stage}", workspace: "{stage}"}, bar_merger: true, except: ["envs/tmp-*"]}
  app-prod: {approvals: 2}
  app-stg: {terraform: {dir: envs/stg, workspace: old}}
  app-legacy: {terraform: {dir: legacy}}
  sandbox: {terraform: {dir: envs/sandbox}, after: [app-dev]}
`), "envs/dev", "envs/prod", "envs/stg", "envs/sandbox", "envs/tmp-1")
	var got []string
	for _, name := range c.Names() {
		env := c.Environments[name]
		got = append(got, fmt.Sprint(name, " ", env.Terraform.Dir, " ", env.Terraform.Workspace, " ", env.Approvals, env.BarMerger))
	}
	want := []string{
		"app-dev envs/dev dev 1 true", "app-legacy legacy default 1 false", "app-prod envs/prod prod 2 true",
		"app-stg envs/stg old 1 true", "sandbox envs/sandbox default 1 false",
	}
	if !slices.Equal(got, want) || len(c.Refused) > 0 {
		t.Errorf("got %q, and refused %v", got, c.Refused)
	}
	if baseline := c.Environments["app-prod"].Origin.Baseline; baseline != "abc" {
		t.Errorf("an override's baseline is %q, so its root could come later as a first sight", baseline)
	}
}

func TestFoldersThatAreRefused(t *testing.T) {
	const plain = `  "app-{s}": {terraform: {dir: "envs/{s}"}}` + "\n"
	with := func(settings string) string { return strings.Replace(plain, "}}", "}, "+settings+"}", 1) }
	ownSecret := with(`secrets: {DB: "${DB_{s}}", ADMIN: "${DB_{s}_ADMIN}"}`)
	for _, c := range []struct{ entries, first, refused, why string }{
		{plain, "", "envs/-target=x", "has to start with a letter or digit"},
		{plain, "", "envs/a..b", "single dots"},
		{plain, "", "envs/a;id", "may go on with"},
		{plain, "", "envs/${HOME}", "may go on with"},
		{plain, "", "envs/{s}", "may go on with"},
		{plain, "", "envs/prod\n", "may go on with"},
		{plain, "", "envs/" + strings.Repeat("x", 60), "up to 63"},
		{plain, "envs/prod", "envs/Prod", "already an environment app-prod"},
		{plain + "  app-old: {terraform: {dir: legacy}}", "", "envs/old", "already an environment app-old"},
		{`  "app-{s}": {terraform: {dir: "more/{s}"}}` + "\n" + `  "{a}-{s}": {terraform: {dir: "{a}/{s}/tf"}}`, "app/x/tf", "more/x", "already an environment app-x"},
		{`  "{a}-{b}": {terraform: {dir: "{a}/{b}"}}`, "x/y-z", "x-y/z", "already an environment x-y-z"},
		{ownSecret, "", "envs/a_b", "only a name of lower-case"},
		{ownSecret, "", "envs/A", "only a name of lower-case"},
		{ownSecret, "", "envs/prod-file", "DB_PROD_FILE, which is not its own"},
		{ownSecret, "envs/prod", "envs/prod-admin", "DB_PROD_ADMIN, which belongs to app-prod"},
		{ownSecret + `  core: {terraform: {dir: core}, secrets: {K: "${DB_MASTER}"}}`, "", "envs/master", "belongs to core"},
		{with(`secrets: {K: "${AWS_{s}}"}`), "", "envs/secret-access-key", "not its own"},
		{with(`secrets: {K: "${PLANGATE_{s}}"}`), "", "envs/seal-key", "not its own"},
		{with(`env: {KUBECONFIG: "/keys/{s}"}`) + "  core: {terraform: {dir: core, var_files: /keys/core}}", "", "envs/core", "/keys/core, which belongs to core"},
		{with(`run_as: "tf-{s}"`) + "  core: {terraform: {dir: core}, run_as: tf-admin}", "", "envs/admin", "the user tf-admin"},
		{with(`queue: "net-{s}"`) + "  core: {terraform: {dir: core}, queue: net-vault}", "", "envs/vault", "the queue net-vault"},
		{with(`approvers: ["{s}"]`), "envs/mika", "envs/eve", `"eve" is not in people`},
		{`  "app-{x}": {terraform: {dir: "envs/{x}"}, ansible: {dir: ., args: ["--{x}"]}}`, "", "envs/check", "from running in full"},
		{with("after: [core]") + "  core: {terraform: {dir: core}, after: [app-x]}", "envs/y", "envs/x", "wait for each other"},
	} {
		before := finding(withTemplates(t, c.entries), c.first)
		after := finding(before, c.first, c.refused)
		if len(after.Refused) != 1 || after.Refused[0].Dir != c.refused || !strings.Contains(after.Refused[0].Why, c.why) {
			t.Errorf("%q: want a refusal with %q, got %v", c.refused, c.why, after.Refused)
		}
		if !slices.Equal(before.Names(), after.Names()) {
			t.Errorf("%q made %q into %q", c.refused, before.Names(), after.Names())
		}
	}
}

func TestTemplatesShareWhatTheySpellAlike(t *testing.T) {
	c := finding(withTemplates(t, `
  "app-{s}": {terraform: {dir: "app/{s}"}, secrets: {K: "${KEY_{s}}"}}
  "db-{t}": {terraform: {dir: "db/{t}"}, secrets: {K: "${KEY_{t}}"}}
  app-prod: {approvals: 2}
`), "app/prod", "db/prod", "db/dev")
	variables := map[string]string{"PLANGATE_SLACK_BOT_TOKEN": "b", "PLANGATE_SLACK_APP_TOKEN": "xapp-", "PLANGATE_GITHUB_TOKEN": "g", "KEY_PROD": "hush"}
	secrets, err := ReadSecrets(c.Declared(), func(name string) (string, bool) {
		value, set := variables[name]
		return value, set
	})
	if err != nil {
		t.Fatal(err)
	}
	tools := secrets.With(c).Tools
	if tools["db-prod"].Variables["K"] != "hush" || !strings.Contains(fmt.Sprint(tools["db-dev"].Fault), "KEY_DEV is not set") {
		t.Errorf("got %+v, and refused %v", tools, c.Refused)
	}
}

func TestMistakesInTemplates(t *testing.T) {
	for entries, want := range map[string]string{
		`"a-{s}": {terraform: {dir: envs}}`:                                         "must have each placeholder",
		`"a-{s}": {terraform: {dir: "{s}/{t}"}}`:                                    "must have each placeholder",
		`"{s}-{t}": {terraform: {dir: "{s}-{t}"}}`:                                  "put a / between them",
		`"a {s}": {terraform: {dir: "{s}"}}`:                                        "environments.a {s}: name an environment",
		`"a-{s}": {terraform: {dir: "../{s}"}}`:                                     "not a path inside",
		`"a-{s}": {terraform: {dir: "{s}", backend_config: {key: "{z}"}}}`:          "did you mean {s}",
		`"a-{s}": {terraform: {dir: "{s}", binary: "{s}"}}`:                         "must not choose a program",
		`"a-{s}": {terraform: {dir: "{s}"}, guardrails: [{name: g, run: ["{s}"]}]}`: "must not choose a program",
		`"a-{s}": {terraform: {dir: "{s}"}, branch: "{s}"}`:                         "cannot have a placeholder",
		`"a-{s}": {terraform: {dir: "{s}"}, run_as: "{s}"}`:                         "prefix of their own",
		`"a-{s}": {terraform: {dir: "{s}"}, secrets: {K: "${{s}_TOKEN}"}}`:          "prefix of its own",
		`"a-{s}": {terraform: {dir: "{s}"}, aprovers: [mika]}`:                      `environments.a-{s}.aprovers: unknown key`,
		`"a-{s}": {terraform: {dir: "{s}"}, after: ["b-{s}"]}`:                      `can give an environment "b-{s}"`,
		`"{s}-{t}": {terraform: {dir: "{s}/{t}"}}` + "\n  x-y-z: {}":                "give its dir",
		`a: {terraform: {dir: a}, except: [b]}`:                                     "this is for a template",
		`"a-{s}": {terraform: {dir: "a/{s}"}, after: ["b-{s}"]}` + "\n  " + `"b-{s}": {terraform: {dir: "b/{s}"}, after: ["a-{s}"]}`: "wait for each other",
	} {
		if _, err := read([]byte(aboveTemplates + "  " + entries)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: want %q, got %v", entries, want, err)
		}
	}
}
