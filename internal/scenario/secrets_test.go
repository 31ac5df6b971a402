package scenario

import (
	"io/fs"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/fakegithub"
	"github.com/plangate/plangate/internal/fakeslack"
	"github.com/plangate/plangate/internal/stage"
	"github.com/plangate/plangate/policy"
)

// everyMessage returns all that the bot has put in Slack, as it now stands.
func (w *world) everyMessage() (all []fakeslack.Message) {
	for _, channel := range stage.Channels {
		for _, m := range w.Slack.Messages(channel.ID) {
			all = append(append(all, m), w.Slack.Thread(channel.ID, m.TS)...)
		}
	}
	for _, name := range stage.Cast {
		all = append(all, w.Slack.Ephemerals(stage.SlackID(name))...)
	}
	return all
}

// keepsSecret expects none of these, nor a token of the bot's, in Slack, in the log or in clear in data_dir.
// The bot is stopped while its files are read.
func (w *world) keepsSecret(secrets ...string) {
	w.t.Helper()
	secrets = append(secrets, fakeslack.BotToken, fakeslack.AppToken, fakeslack.SigningSecret, fakegithub.Token)
	w.must(w.Stop())
	places := map[string]string{"the log": w.log.text(slog.LevelDebug), "Slack": wordsOf(w.everyMessage())}
	for _, m := range w.everyMessage() {
		places["Slack's message "+m.TS] = m.Text + string(m.Blocks) + string(m.Metadata)
	}
	w.must(filepath.WalkDir(w.DataDir(), func(path string, file fs.DirEntry, err error) error {
		if err == nil && file.Type().IsRegular() {
			places[path] = w.readIfThere(path)
		}
		return err
	}))
	for place, text := range places {
		for _, secret := range secrets {
			if strings.Contains(text, secret) {
				w.t.Errorf("%s has the secret %q", place, secret)
			}
		}
	}
	w.restart()
}

const (
	configuredCanary = "canary-configured-41f7"
	variableCanary   = "canary-variable-8c02"

	prodWithSecrets = `
  prod:
    approvers: [mika, noor, sam]
    secrets: {DB_PASSWORD: "${PROD_DB_PASSWORD}", TF_VAR_db_password: "${PROD_DB_PASSWORD}"}
    terraform: {dir: terraform, var_files: ["$HOST/secret.tfvars"]}
`
	// Terraform does not carry the mark over from input to output, so later plans print the value.
	sensitiveVariable = `
variable "token" {
  sensitive = true
}
resource "terraform_data" "token" {
  input = var.token
}
output "generated" {
  value     = "canary-${terraform_data.token.id}-output"
  sensitive = true
}
`
)

func worldWithSecrets(t *testing.T, first files) *world {
	w := newWorld(t, first.with(files{"terraform/token.tf": sensitiveVariable}))
	w.Environ["PROD_DB_PASSWORD"] = configuredCanary
	w.putOnHost("secret.tfvars", `token = "`+variableCanary+`"`)
	return w
}

func TestSecretsAreMaskedInPlansLogsAndTerraformsErrors(t *testing.T) {
	w := worldWithSecrets(t, sample.with(files{
		"terraform/talk.tf": runsShell("talk", `echo "password $DB_PASSWORD, token ${terraform_data.token.output}, said" | tee $HOST/said`),
	}))
	w.serve(prodWithSecrets)
	card := w.next("prod", policy.Waiting)
	w.keepsSecret(configuredCanary, variableCanary)
	w.threadReads(w.apply(noor, card), "(local-exec): password ", ", said", "Applied.")
	w.onHost("said", "password "+configuredCanary+", token "+variableCanary+", said\n")
	generated := w.outputInState("prod", "generated")

	w.merge(mika, "Copy the token, and fail", files{
		"terraform/copy.tf": "resource \"terraform_data\" \"copy\" {\n  input = \"copy of ${terraform_data.token.output}\"\n}\n" +
			runsShell("fail", `echo "refused $DB_PASSWORD ${terraform_data.token.output} canary-${terraform_data.token.id}-output"; exit 1`),
	})
	card = w.next("prod", policy.Waiting)
	w.threadReads(card, `"copy of `)
	w.click(noor, card, "Approve")
	w.threadReads(w.becomes(card, policy.Failed), "Log of the apply", "Something broke (Terraform)", "Output: refused")
	w.inState("prod", "copy", "copy of "+variableCanary)
	w.keepsSecret(configuredCanary, variableCanary, generated)
}

func TestSecretsAreMaskedInAnsiblesDiffsAndErrors(t *testing.T) {
	const all = "{{ lookup('env', 'DB_PASSWORD') }} {{ lookup('file', 'generated') }} {{ lookup('file', 'token') }}"
	w := worldWithSecrets(t, sample.with(files{
		"terraform/leak.tf": "output \"token\" {\n  value = terraform_data.token.output\n}\n",
	}))
	w.deploy(prodWithSecrets + `    ansible:
      {dir: ansible, inventory: hosts.ini, show_diffs: true, files_from_outputs: {generated: generated, token: token}}
`)
	generated := w.outputInState("prod", "generated")

	// No plan is made for this run, so the state is all that says what is sensitive.
	w.merge(mika, "Log in", files{"ansible/site.yml": play(writes("login", "credentials: "+all) +
		"    - {name: Log in, ansible.builtin.shell: \"echo refused " + all + " >&2; exit 1\"}\n")})
	card := w.next("prod", policy.Waiting)
	w.threadReads(card, "+credentials: ")
	w.click(noor, card, "Approve")
	w.threadReads(w.becomes(card, policy.Failed), "Log of the apply", "Something broke (Ansible)", "refused ")
	w.onHost("web1-login", "credentials: "+configuredCanary+" "+generated+" "+variableCanary)
	w.keepsSecret(configuredCanary, variableCanary, generated)
}

func TestASecretThatBecomesAnInstanceKeyIsMasked(t *testing.T) {
	w := worldWithSecrets(t, sample.with(files{
		"terraform/keyed.tf": "variable \"db_password\" {}\nresource \"terraform_data\" \"keyed\" {\n  for_each = toset([var.db_password])\n}\n",
	}))
	w.serve(prodWithSecrets)
	card := w.next("prod", policy.Waiting)
	w.says(card.Plain(), "terraform_data.keyed[")
	w.threadReads(w.apply(noor, card), "Log of the apply", "Applied.")
	w.says(w.readIfThere(w.stateFile("prod")), configuredCanary)
	w.keepsSecret(configuredCanary)
}

// This one changes the process's own environment, and so cannot run in parallel.
func TestToolsSeeNeitherTheBotsTokensNorTerraformArguments(t *testing.T) {
	w := build(t, sample.with(files{
		"terraform/env.tf":     runsShell("env", "env > $HOST/terraform.env"),
		"ansible/inventory.sh": inventoryScript("env > $HOST/ansible.env"),
	}))
	w.Environ["PROD_DB_PASSWORD"] = configuredCanary
	for name, value := range w.Environ {
		t.Setenv(name, value)
	}
	t.Setenv("TF_CLI_ARGS", "-lock=false")
	t.Setenv("TF_CLI_ARGS_plan", "-destroy")
	w.deploy(prodScripted + "    env: {REGION: eu-west-1}\n    secrets: {DB_PASSWORD: \"${PROD_DB_PASSWORD}\"}\n")

	w.inState("prod", "app", "v1")
	for _, file := range []string{"terraform.env", "ansible.env"} {
		seen := w.readIfThere(w.hostFile(file))
		w.says(seen, "REGION=eu-west-1", "DB_PASSWORD="+configuredCanary)
		w.omits(seen, "TF_CLI_ARGS", "PROD_DB_PASSWORD", fakeslack.BotToken, fakeslack.AppToken, fakeslack.SigningSecret, fakegithub.Token)
	}
}
