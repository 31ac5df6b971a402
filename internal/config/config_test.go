package config

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

const clean = `data_dir: data
people:
  - {github: mika, slack: U01A}
  - {github: [sam, sam-work], slack: U01C}
defaults:
  repo: acme/infra
  channel: "#deploys"
  terraform: {binary: tofu}
environments:
  prod:
    approvers: [mika, sam]
    expires: 168h
    terraform:
      dir: terraform/prod
`

// load also holds the schema to every file that loads, in any test.
func load(t *testing.T, text string) (*Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "plangate.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := Load(path)
	if err == nil {
		if err := againstSchema(t, text); err != nil {
			t.Errorf("the schema refuses what loads: %v\n%s", err, text)
		}
	}
	return c, err
}

func mustLoad(t *testing.T, text string) *Config {
	t.Helper()
	c, err := load(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func edit(oldNew ...string) string { return strings.NewReplacer(oldNew...).Replace(clean) }

func TestDefaults(t *testing.T) {
	c := mustLoad(t, clean+`    env: {VERSION: 1.10, MODE: 0755}
  web:
    approvers: sam-work
    channel: C01WEB
    ansible: {dir: .}
`)
	prod, web := c.Environments["prod"], c.Environments["web"]
	if want := (&Terraform{Dir: "terraform/prod", Binary: "tofu", Workspace: "default", LockTimeout: Duration(2 * time.Minute)}); !reflect.DeepEqual(prod.Terraform, want) {
		t.Errorf("prod's terraform = %+v, want its own keys over the defaults", prod.Terraform)
	}
	if web.Terraform != nil || web.Channel != "C01WEB" || !slices.Equal(web.Ansible.Playbooks, []string{"site.yml"}) || web.Rules.Expires != 24*time.Hour {
		t.Errorf("web = %+v", web)
	}
	if !slices.Equal(web.Rules.Approvers, []string{"sam"}) {
		t.Errorf("approvers = %v, want the person behind the second account", web.Rules.Approvers)
	}
	if prod.Env["VERSION"] != "1.10" || prod.Env["MODE"] != "0755" {
		t.Errorf("env = %v, want the values as typed", prod.Env)
	}
	if !filepath.IsAbs(c.DataDir) || filepath.Base(c.DataDir) != "data" {
		t.Errorf("data_dir = %s, want it beside the file", c.DataDir)
	}
}

func TestMistakes(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"", ":1: the file is empty"},
		{edit("approvers", "aprovers"), `:11: environments.prod.aprovers: unknown key; did you mean "approvers"?`},
		{edit("binary", "binry"), `:8: defaults.terraform.binry: unknown key; did you mean "binary"?`},
		{edit("defaults", "default"), `:5: default: unknown key; did you mean "defaults"?`},
		{edit("[mika, sam]", "[mika, sma]"), `:11: environments.prod.approvers: "sma" is not in people`},
		{edit("[mika, sam]", "mika, sam"), `:11: environments.prod.approvers[0]: "mika, sam" is not a GitHub login`},
		{edit("[mika, sam]", "[sam, sam-work]") + "    approvals: 2\n", ":15: environments.prod.approvals: 2 approvals can never be given by 1"},
		{edit("U01C", "U01A"), ":4: people[1].slack: U01A is listed twice"},
		{edit("U01C", "sam"), `:4: people[1].slack: "sam" is not a Slack member id`},
		{edit(`"#deploys"`, "#deploys"), ":7: environments.prod.channel: this is required, here or under defaults; a \"#name\" needs quotes"},
		{edit("168h", "24"), `:12: environments.prod.expires: "24" is not a length of time`},
		{edit("terraform/prod", "../prod"), `:14: environments.prod.terraform.dir: "../prod" is not a path inside`},
		{edit("prod:", "../x:"), ":10: environments.../x: name an environment"},
		{edit("data_dir: data\n", ""), ":1: data_dir: this is required"},
		{clean + "    expires: 1h\n", ":15: this is not valid YAML: mapping key \"expires\" already defined"},
		{clean + "    queue: Data Centre\n", `:15: environments.prod.queue: "Data Centre" is not a queue's name`},
		{clean + "    watch:\n      - !docs/**\n", ":16: YAML reads a leading ! as a tag"},
		{clean + "    destroy:\n      never:\n        - *.db\n", ":17: *.db refers to no anchor"},
		{clean + "    secrets: {TOKEN: \" \"}\n", ":15: environments.prod.secrets.TOKEN: this secret is blank"},
		{clean + "    env:\n      TOKEN: ${TOKEN}\n", ":16: environments.prod.env.TOKEN: ${…} is read only under secrets"},
		{clean + "    ansible: {dir: a, args: [--check]}\n", "--check would keep the approved playbook from running"},
		{clean + "    secrets: {TOKEN: CANARY\n", "this is not valid YAML"},
		{edit("data_dir: data", "data_dir: ~/data"), ":1: data_dir: ~ and $NAME are not expanded"},
		{edit("data_dir: data", "data_dir:\u00a0data"), "line 1 has a tab or a no-break space"},
		{edit("      dir", "\tdir"), "line 14 has a tab or a no-break space"},
		{clean + "    drift:\n      schedule: */5 * * * *\n", "line 16 has a value that starts with *"},
		{clean + "    secrets: {A: ${CANARY}}\n", "line 15 has ${NAME} inside brackets"},
		{"x-a: &a {}\n" + clean + "    <<: *a\n    <<: *a\n", "to merge several, write <<: [*one, *two]"},
		{"common: &common {}\n" + clean, "A key that only holds anchors starts with x-"},
		{clean + "    x-note: 1\n", ":15: environments.prod.x-note: unknown key"},
		{clean + "  stg:\n", ":15: environments.stg: this has no keys"},
		{edit("[mika, sam]", "@mika @Sam"), `:11: environments.prod.approvers[0]: "@mika @Sam" is not a GitHub login`},
		{edit("[mika, sam]", "\n      - mika\n      - sma"), `:13: environments.prod.approvers: "sma" is not in people`},
		{clean + "    watch:\n      - a\n      - ../b\n", `:17: environments.prod.watch: "../b" is not a pattern`},
		{clean + "    after:\n      - stg\n", `:16: environments.prod.after: there is no environment "stg"`},
		{clean + "      var_files:\n        - a\n        - ../../../b\n", `:17: environments.prod.terraform.var_files[1]: "../../../b" leaves`},
		{clean + "    ansible:\n      dir: .\n      vault_password_file: ../p\n", ":17: environments.prod.ansible.vault_password_file: "},
		{clean + "    ansible:\n      dir: .\n      args: --limit web\n", ":17: environments.prod.ansible.args: there is no shell"},
		{clean + "    drift:\n      channel: #drift\n", `:16: environments.prod.drift.channel: this has no value; a "#name" needs quotes`},
		{clean + "    destroy:\n      never: db.*, bucket.*\n", `:16: environments.prod.destroy.never: "db.*, bucket.*" is read as one entry`},
		{clean + "    watch: a/**, b/**\n", `:15: environments.prod.watch: "a/**, b/**" is read as one entry`},
		{clean + "    required_checks:\n      name: ci\n      paths: a, b\n", `:17: environments.prod.required_checks[0].paths: "a, b" is read as one entry`},
		{edit("U01A}", `U01A, emails: "a@x.test, b@x.test"}`), `:3: people[0].emails: "a@x.test, b@x.test" is read as one entry`},
		{"# one\n# two\n" + edit("168h", "24 # hours"), ":14: environments.prod.expires"},
		{clean + "---\nworkers: 2\n", ":16: a second YAML document"},
	} {
		for _, text := range []string{c.text, "\ufeff" + strings.ReplaceAll(c.text, "\n", "\r\n")} {
			if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "CANARY") {
				t.Errorf("got  %v\nwant %s", err, c.want)
			}
		}
	}
}

func TestSecrets(t *testing.T) {
	c := mustLoad(t, clean+"    secrets:\n      CONN: postgres://app:${PASSWORD}@db\n      LITERAL: CANARY\n")
	file := filepath.Join(t.TempDir(), "token")
	if err := os.WriteFile(file, []byte("xoxb-CANARY\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	read := func(changes ...string) (*Secrets, error) {
		return ReadSecrets(c, func(name string) (string, bool) {
			for _, pair := range append(changes, "PLANGATE_SLACK_BOT_TOKEN_FILE="+file, "PLANGATE_SLACK_APP_TOKEN=xapp-1", "PLANGATE_GITHUB_TOKEN=t", "PASSWORD=hunter2") {
				if key, value, set := strings.Cut(pair, "="); key == name {
					return value, set
				}
			}
			return "", false
		})
	}
	s, err := read()
	if err != nil {
		t.Fatal(err)
	}
	if tools := s.Tools["prod"]; s.SlackBotToken != "xoxb-CANARY" || tools.Variables["CONN"] != "postgres://app:hunter2@db" || !slices.Contains(tools.Masked, "hunter2") {
		t.Errorf("read %q and %q", string(s.SlackBotToken), tools)
	}
	if record, _ := json.Marshal(c); strings.Contains(string(record)+fmt.Sprint(s.SlackBotToken), "CANARY") {
		t.Errorf("a secret can be printed: %s", record)
	}
	for change, want := range map[string]string{
		"PASSWORD":                             "environments.prod.secrets.CONN: PASSWORD is not set",
		"PASSWORD=\t":                          "PASSWORD is blank",
		"PLANGATE_GITHUB_TOKEN":                "PLANGATE_GITHUB_TOKEN is not set",
		"PLANGATE_GITHUB_WEBHOOK_SECRET=":      "PLANGATE_GITHUB_WEBHOOK_SECRET is blank",
		"PLANGATE_SLACK_BOT_TOKEN=x":           "both PLANGATE_SLACK_BOT_TOKEN and PLANGATE_SLACK_BOT_TOKEN_FILE",
		"PLANGATE_SLACK_BOT_TOKEN_FILE=CANARY": "cannot read the file that PLANGATE_SLACK_BOT_TOKEN_FILE names: no such file",
		"PLANGATE_SLACK_APP_TOKEN=xoxb-CANARY": "starts with xapp-",
	} {
		if _, err := read(change); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "CANARY") {
			t.Errorf("%s: got %v, want %s", change, err, want)
		}
	}
}
