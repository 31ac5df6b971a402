package scenario

import (
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

const notesCredentials = `echo "$1 $VAULT_TOKEN $AWS_ROLE_ARN $AWS_ROLE_SESSION_NAME $(cut -d. -f2 "$TOKEN_PATH")" >> $HOST/journal`

// outlivesTheRecheck leaves a program running, which tries the token's file and the workspace once the apply tells it to.
const outlivesTheRecheck = `if [ "$1 $AWS_ROLE_ARN" = "state reader" ] && [ -p $HOST/applying ]; then
  (cat $HOST/applying; cp "$TOKEN_PATH" $HOST/overheard; echo edit >> "$PWD/main.tf" && echo edited > $HOST/overheard; echo > $HOST/tried) >/dev/null 2>&1 &
fi`

// claimsIn decodes the middle part of a token.
func (w *world) claimsIn(part string) string {
	w.t.Helper()
	claims, err := base64.RawURLEncoding.DecodeString(part)
	w.must(err)
	return string(claims)
}

func TestOnlyTheApplyHasItsCredentialsAndTheyMayBeRotated(t *testing.T) {
	w := newWorld(t, files{"terraform/main.tf": backend("prod") + `variable "size" { default = 1 }` + "\n" +
		runsShell("talk", `echo "key $VAULT_TOKEN"; tee $HOST/token jwt < $AWS_WEB_IDENTITY_TOKEN_FILE
      echo "$VAULT_TOKEN" > login; cp "$KEY_FILE" key; echo > harmless
      echo > $HOST/applying; cat $HOST/tried; rm $HOST/applying`)})
	w.install("terraform", fmt.Sprintf("%s\n%s\nexec '%s' \"$@\"", notesCredentials, outlivesTheRecheck, testtools.Program(t, "terraform")))
	secrets := filepath.Join(w.Dir, "keys")
	w.must(os.Mkdir(secrets, 0o700))
	rotate := func(name, value string) { w.must(os.WriteFile(filepath.Join(secrets, name), []byte(value), 0o600)) }
	for _, name := range []string{"READ", "WRITE"} {
		rotate(name, "canary-first-"+name)
		w.Environ[name+"_FILE"] = filepath.Join(secrets, name)
	}
	rotate("apply", "a key that apply.env names")
	prod := func(forApply string) stage.Settings {
		return stage.Settings{More: `identity: {issuer: "https://id.example"}`, Environments: `
  prod:
    approvers: [noor]
    terraform: {dir: terraform, binary: $BIN/terraform}
    env: {AWS_ROLE_ARN: reader, TOKEN_PATH: "${PLANGATE_IDENTITY_TOKEN_FILE}"}
    guardrails: [{name: tokenless, run: [sh, -c, "! env | grep identity.jwt && ! cat $STATE/../keys/apply"]}]
    verify: [{name: kept, run: [sh, -c, 'echo $VAULT_TOKEN terraform/* > $HOST/kept']}]
    secrets: {VAULT_TOKEN: "${READ}"}
    apply: {secrets: {VAULT_TOKEN: "${WRITE}"}, env: {` + forApply + `}}`}
	}
	w.configure(prod("TF_VAR_size: 2"))
	w.says(w.prints("identity", "export", filepath.Join(w.Dir, "public")), "jwks.json")
	w.serveWith(prod("TF_VAR_size: 2"))
	w.says(w.next("prod", policy.Failed).Plain(), "TF_VAR_size under apply cannot work")

	w.putOnHost("journal", "")
	w.configure(prod("AWS_ROLE_ARN: writer, KEY_FILE: $STATE/../keys/apply"))
	w.must(w.Server.Reload(w.patient()))
	card := w.next("prod", policy.Waiting)
	rotate("READ", "canary-second-READ")
	rotate("WRITE", "canary-second-WRITE")
	w.must(w.Server.Reload(w.patient()))
	rotate("WRITE", "canary-third-WRITE")
	w.says(w.prints("identity", "rotate"), "now signed with")
	w.must(errors.Join(syscall.Mkfifo(w.hostFile("applying"), 0o600), syscall.Mkfifo(w.hostFile("tried"), 0o600)))
	w.threadReads(w.apply(noor, card), "key ***")
	w.onHost("overheard", "")
	w.reads(card, "Verified by kept")
	w.threadReads(card, "the apply's credentials there: terraform/jwt, terraform/key, terraform/login.")
	w.onHost("kept", "canary-second-READ terraform/harmless terraform/main.tf\n")

	applying := false
	for line := range strings.Lines(w.readIfThere(w.hostFile("journal"))) {
		words := strings.Fields(line)
		claims := w.claimsIn(words[len(words)-1])
		applying = words[0] == "apply" || applying && words[0] != "init" // which begins the verification
		if applying {
			w.says(line, " canary-third-WRITE writer plangate-run-2-apply-prod ")
			w.says(claims, `"sub":"env:prod:phase:apply"`, `"approvers":["noor"]`, `"run":"2"`, `"commit":"`, `"aud":"sts.amazonaws.com"`)
		} else {
			w.says(line, "-READ reader plangate-run-2-preview-prod ")
			w.says(claims, `"sub":"env:prod:phase:preview"`)
		}
	}
	w.says(w.readIfThere(w.hostFile("journal")), "\nplan canary-first-READ", "\nstate canary-second-READ", "\napply ")
	w.says(w.prints("audit"), "key_rotation")
	w.prints("audit", "verify")
	w.keepsSecret("canary-", w.readIfThere(w.hostFile("token")))
}
