package scenario

import (
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/fakeslack"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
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

var botsTokens = []string{fakeslack.BotToken, fakeslack.AppToken, fakeslack.SigningSecret, fakegithub.Token}

// keepsSecret is showsNone, and the metrics too, for a bot in this process, which is stopped while its files are read.
func (w *world) keepsSecret(secrets ...string) {
	w.t.Helper()
	metrics := w.metrics()
	w.says(metrics, "plangate_runs_total")
	w.omits(metrics, slices.Concat(secrets, botsTokens)...)
	w.must(w.Stop())
	w.showsNone(secrets...)
	w.restart()
}

// showsNone expects none of these, nor a token of the bot's, in Slack, in the log, in clear in data_dir,
// or among the arguments of a program that is spied on.
func (w *world) showsNone(secrets ...string) {
	w.t.Helper()
	places := map[string]string{
		"the log": w.log.text(slog.LevelDebug), "Slack": wordsOf(w.everyMessage()), "an argument": w.readIfThere(w.hostFile("arguments")),
	}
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
		for _, secret := range slices.Concat(secrets, botsTokens) {
			if strings.Contains(text, secret) {
				w.t.Errorf("%s has the secret %q", place, secret)
			}
		}
	}
}

const notesArguments = `echo "${0##*/} $*" >> $HOST/arguments` + "\n"

// install puts a shell script in $BIN.
func (w *world) install(name, shell string) {
	w.t.Helper()
	w.must(os.WriteFile(w.program(name), []byte("#!/bin/sh\n"+w.places.Replace(shell)+"\n"), 0o700)) //nolint:gosec // a program has to be executable
}

// spyOn puts a program in $BIN that notes its arguments, and then is the real one.
func (w *world) spyOn(program string) {
	w.t.Helper()
	w.install(program, notesArguments+"exec '"+testtools.Program(w.t, program)+`' "$@"`)
}

const (
	configuredCanary = "canary-configured-41f7"
	variableCanary   = "canary-variable-8c02"
	keyLine1         = "Y2FuYXJ5LWtleS1maXJzdC1saW5l"
	keyLine2         = "Y2FuYXJ5LWtleS1zZWNvbmQtbGluZQ"
	keyCanary        = "-----BEGIN CANARY KEY-----\n" + keyLine1 + "\n" + keyLine2 + "\n-----END CANARY KEY-----\n"

	prodWithSecrets = `
  prod:
    approvers: [mika, noor, sam]
    secrets: {DB_PASSWORD: "${PROD_DB_PASSWORD}", TF_VAR_db_password: "${PROD_DB_PASSWORD}", TLS_KEY: "${PROD_TLS_KEY}"}
    terraform: {dir: terraform, binary: $BIN/terraform, var_files: ["$HOST/secret.tfvars"]}
`
	// Terraform does not carry the mark over from input to output, so later plans print the value.
	sensitiveVariable = `
variable "token" {
  sensitive = true
  default   = "for-previews"
}
resource "terraform_data" "token" {
  input = var.token
  lifecycle { ignore_changes = [input] }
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
	w.Environ["PROD_TLS_KEY_FILE"] = filepath.Join(w.Dir, "tls.key")
	w.must(os.WriteFile(w.Environ["PROD_TLS_KEY_FILE"], []byte(keyCanary), 0o600))
	w.putOnHost("tls.key", keyCanary) // the sandbox hides the other
	w.putOnHost("tokens", strings.Join(botsTokens, " ")+"\n")
	w.spyOn("terraform")
	return w
}

// canaries are those of worldWithSecrets, once it has been applied.
func (w *world) canaries() []string {
	return []string{configuredCanary, variableCanary, keyLine1, keyLine2, w.outputInState("prod", "generated")}
}

func TestSecretsAreMaskedInPlansLogsAndTerraformsErrors(t *testing.T) {
	w := worldWithSecrets(t, sample.with(files{
		"terraform/talk.tf": runsShell("talk", `echo "password $DB_PASSWORD, token ${terraform_data.token.output}, said" | tee $HOST/said
      echo "$TLS_KEY"; cat $HOST/tokens
      # More than one read of the log, with hardly a place to cut that is not inside the secret.
      yes "$DB_PASSWORD" | head -n 2000 | tr '\n' ,`),
	}))
	w.serve(prodWithSecrets)
	card := w.next("prod", policy.Waiting)
	w.keepsSecret(configuredCanary, variableCanary)
	w.threadReads(w.apply(noor, card), "(local-exec): password ", ", said", "*** *** *** ***", "***,***,***", "Applied.")
	w.onHost("said", "password "+configuredCanary+", token "+variableCanary+", said\n")

	w.merge(mika, "Copy the token, and fail", files{
		"terraform/copy.tf": "resource \"terraform_data\" \"copy\" {\n  input = \"copy of ${terraform_data.token.output}\"\n}\n" +
			runsShell("fail", `echo "refused $DB_PASSWORD ${terraform_data.token.output} canary-${terraform_data.token.id}-output $TLS_KEY"; cat $HOST/tokens; exit 1`) +
			// Terraform quotes the last 8192 bytes, which here begin inside the secret.
			runsShell("cut", `printf %s "$DB_PASSWORD"; head -c 8180 /dev/zero | tr '\0' .; exit 1`),
	})
	card = w.next("prod", policy.Waiting)
	w.threadReads(card, `"copy of `)
	w.click(noor, card, "Approve")
	w.threadReads(w.becomes(card, policy.Failed), "Log of the apply", "Something broke (Terraform)", "Output: refused")
	w.inState("prod", "copy", "copy of "+variableCanary)
	w.says(w.readIfThere(w.hostFile("arguments")), "terraform apply")
	w.keepsSecret(append(w.canaries(), configuredCanary[len(configuredCanary)-12:])...)
}

// blabs fails a plan, for as long as $HOST/broken exists, with every secret in its message.
const blabs = `
resource "terraform_data" "guarded" {
  lifecycle {
    precondition {
      condition     = terraform_data.token.id != "" && !fileexists("$HOST/broken")
      error_message = "refused ${terraform_data.token.output} canary-${terraform_data.token.id}-output ${file("$HOST/tokens")} ${file("$HOST/tls.key")}"
    }
  }
}
`

func TestSecretsAreMaskedInDriftReportsGuardrailsAndComments(t *testing.T) {
	w := worldWithSecrets(t, sample.with(files{"terraform/guarded.tf": blabs}))
	w.install("probe", `echo "probing $DB_PASSWORD $TLS_KEY"; cat $HOST/tokens $HOST/secret.tfvars; test ! -e $HOST/strict`)
	w.serve(prodWithSecrets + driftRules("") + "    guardrails: [{name: probe, run: [$BIN/probe]}]\n    pull_requests: {enabled: true}\n")
	w.apply(noor, w.next("prod", policy.Waiting))
	canaries := w.canaries()

	state := w.readIfThere(w.stateFile("prod"))
	w.must(os.WriteFile(w.stateFile("prod"), []byte(strings.ReplaceAll(state, `"v1"`, `"`+configuredCanary+`"`)), 0o600))
	w.nextHourFinds(policy.Drifted)
	w.reported(1, policy.Drifted, "terraform_data.app differs")
	w.keepsSecret(canaries...)

	w.putOnHost("broken", "")
	w.says(w.slash(mika, "drift prod"), "Checking prod")
	w.posted(stage.DriftChannel, "refused ***")
	pull := w.openPull(mika, "Release v2", appAt("v2"))
	w.omits(w.commentReads(pull, "refused ***"), slices.Concat(canaries, botsTokens)...)
	_, err := pull.Merge()
	w.must(err)
	card := w.next("prod", policy.Failed)
	w.threadReads(card, "refused ***")

	w.must(os.Remove(w.hostFile("broken")))
	w.putOnHost("strict", "")
	w.click(mika, card, "Plan again")
	card = w.next("prod", policy.Waiting)
	w.says(card.Plain(), "Guardrail probe", "probing ***")
	w.threadReads(card, "== probe", `token = "***"`)
	pull = w.openPull(mika, "Release v3", appAt("v3"))
	w.omits(w.commentReads(pull, "Guardrail probe: failed", "probing"), slices.Concat(canaries, botsTokens)...)
	w.keepsSecret(canaries...)
}

func TestSecretsAreMaskedInAnsiblesDiffsAndErrors(t *testing.T) {
	const (
		password, vaulted = "canary-vault-password-66e0", "canary-vaulted-b713"
		all               = "{{ lookup('env', 'DB_PASSWORD') }} {{ lookup('file', 'generated') }} {{ lookup('file', 'token') }} {{ api_key }}"
		more              = "{{ lookup('env', 'TLS_KEY') }} {{ lookup('file', '$HOST/tokens') }}"
	)
	w := worldWithSecrets(t, sample.with(files{
		"terraform/leak.tf": "output \"token\" {\n  value = terraform_data.token.output\n}\n",
		"ansible/site.yml":  play(writes("motd", all+more)),
	}))
	w.spyOn("ansible-playbook")
	w.putOnHost("vault-password", password+"\n")
	w.putOnHost("vault.yml", "api_key: "+vaulted+"\n")
	w.runOnHost("ansible-vault", "encrypt", "--vault-password-file=vault-password", "vault.yml")
	w.merge(mika, "Add the API key", files{"ansible/group_vars/web.yml": w.readIfThere(w.hostFile("vault.yml"))})
	w.deploy(prodWithSecrets + driftRules("") + `    ansible:
      {dir: ansible, inventory: hosts.ini, binary: $BIN/ansible-playbook, vault_password_file: $HOST/vault-password,
       show_diffs: true, recheck: false, files_from_outputs: {generated: generated, token: token}}
`)
	canaries := append(w.canaries(), password, vaulted)

	w.editByHand("web1-motd", "tampered")
	w.nextHourFinds(policy.Drifted)
	w.reported(1, policy.Drifted, "Write motd (web1)")
	w.keepsSecret(canaries...)

	// No plan is made for this run, so the state is all that says what is sensitive.
	w.merge(mika, "Log in", files{"ansible/site.yml": play(writes("login", "credentials: "+all+more) +
		"    - {name: Log in, ansible.builtin.shell: \"echo 'refused " + all + more + "' >&2; exit 1\"}\n")})
	card := w.next("prod", policy.Waiting)
	w.threadReads(card, "+credentials: ***")
	w.click(noor, card, "Approve")
	w.threadReads(w.becomes(card, policy.Failed), "Log of the apply", "Something broke (Ansible)", "refused ***")
	w.says(w.readIfThere(w.hostFile("web1-login")), configuredCanary, w.outputInState("prod", "generated"), variableCanary, vaulted, keyLine2)
	w.says(w.readIfThere(w.hostFile("arguments")), "ansible-playbook --check")
	w.keepsSecret(canaries...)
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
