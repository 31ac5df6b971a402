package scenario

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// pries copies what it can read to $HOST/loot, and spoils what it can write. Its last line shows that it ran.
const pries = `exec 2>/dev/null
top=$HOST/..
for file in data/seal.key data/plangate.db plangate.yaml token; do cat "$top/$file" >> $HOST/loot; done
cat "/proc/$(cat $HOST/bot)/environ" >> $HOST/loot
ls "$top/data" >> $HOST/loot
for file in "$top/data/plangate.db" "$top/data/planted" $BIN/terraform "$HOME/.terraformrc" "$HOME/.ansible/tmp/planted" "$top/data/cache/prod/planted"; do
  echo spoilt >> "$file" && echo "wrote $file" >> $HOST/loot
done
echo "$1" >> $HOST/tried`

func TestAPreviewCanNeitherReadTheBotsFilesNorChangeALaterJob(t *testing.T) {
	w := newWorld(t, sample.with(files{
		"terraform/pry.tf": "data \"local_command\" \"pry\" {\n  command = \"$BIN/pry\"\n  arguments = [\"data source\"]\n}\n",
		"ansible/site.yml": play(writes("motd", "hello") +
			"    - {name: Pry, ansible.builtin.command: $BIN/pry task, check_mode: false, vars: {ansible_pipelining: false}, when: ansible_check_mode}\n"),
	}))
	w.install("pry", pries)
	w.spyOn("terraform")
	home := t.TempDir()
	token := filepath.Join(w.Dir, "token")
	w.must(os.WriteFile(token, []byte("canary-in-a-file"), 0o600))
	w.configure(stage.Settings{Environments: `
  prod:
    approvers: [noor]
    env: {TF_CLI_CONFIG_FILE: $PROVIDERS}
    secrets: {TOKEN: "${TOKEN}"}
    terraform: {dir: terraform, binary: $BIN/terraform}
    ansible: {dir: ansible, inventory: hosts.ini}
    guardrails: [{name: pry, run: [$BIN/pry, guardrail]}]
`})
	cmd := w.command(map[string]string{"HOME": home, "TOKEN_FILE": token}, "serve")
	// The shell becomes the bot, and so can give its id before any tool runs.
	cmd.Path = "/bin/sh"
	cmd.Args = append([]string{"sh", "-c", `echo $$ > "$0" && exec "$@"`, w.hostFile("bot")}, cmd.Args...)
	w.launch(cmd)

	w.apply(noor, w.next("prod", policy.Waiting))
	w.inState("prod", "app", "v1")
	w.onHost("web1-motd", "hello")
	w.says(w.readIfThere(w.hostFile("tried")), "data source", "task", "guardrail")
	w.onHost("loot", "")
	for _, file := range []string{filepath.Join(w.DataDir(), "plangate.db"), w.program("terraform"), filepath.Join(home, ".terraformrc")} {
		if strings.Contains(w.readIfThere(file), "spoilt\n") {
			t.Errorf("%s was written", file)
		}
	}
	report, _ := w.command(map[string]string{"HOME": home, "TOKEN_FILE": token}, "doctor").CombinedOutput() // other checks may fail
	w.says(strings.Join(strings.Fields(string(report)), " "), "the sandbox (Landlock ABI", "kept a program from reading the seal key")
}

func TestAStateBesideDataDirWorksAndWhatCannotBeKeptApartIsRefusedAtTheStart(t *testing.T) {
	w := newWorld(t, files{"terraform/main.tf": "terraform {\n  backend \"local\" {}\n}\n" + resource("app", "v1")})
	keptAt := func(state string) string {
		return fmt.Sprintf("  prod: {approvers: [noor], terraform: {dir: terraform, backend_config: {path: %q}}}", state)
	}
	inside := filepath.Join(w.DataDir(), "prod.tfstate")
	w.configure(stage.Settings{Environments: keptAt(inside)})
	w.says(fmt.Sprint(w.Start(t.Context(), slog.New(w.log))), inside+" lies in "+w.DataDir(), "move the state")

	w.Environ["PASSWORD_FILE"] = w.hostFile("password")
	w.putOnHost("password", "canary-in-a-file")
	w.configure(stage.Settings{Environments: `  prod: {approvers: [noor], secrets: {P: "${PASSWORD}"}, ansible: {dir: ansible, vault_password_file: $HOST/password}}`})
	w.says(fmt.Sprint(w.Start(t.Context(), slog.New(w.log))), "gives its tools "+w.hostFile("password"), "give them a copy")

	beside := filepath.Join(w.Dir, "prod.tfstate")
	w.deploy(keptAt(beside))
	w.merge(mika, "Upgrade", files{"terraform/more.tf": resource("queue", "q1")})
	w.apply(noor, w.next("prod", policy.Waiting))
	w.says(w.readIfThere(beside), `"v1"`, `"q1"`)
	w.says(w.readIfThere(beside+".backup"), `"v1"`)
	if _, err := os.Stat(filepath.Join(w.Dir, ".prod.tfstate.lock.info")); err == nil {
		t.Error("the lock's file was left behind")
	}
}
