package scenario

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

const nobody = 65534

// looksAround notes who runs a step, and which of the files listed in $HOST/targets they can read.
const looksAround = `readable=
while read -r file; do cat "$file" >/dev/null 2>&1 && readable="$readable ${file##*/}"; done < $HOST/targets
echo "$1: $(id -un) reads$readable" >> $HOST/seen`

// nobody has no home, so Ansible is given a folder for its files.
const prodAsNobody = `
  prod:
    approvers: [noor]
    run_as: nobody
    env: {ANSIBLE_HOME: $HOST/ansible, ANSIBLE_REMOTE_TEMP: $HOST/ansible/tmp}
    terraform: {dir: terraform, binary: $BIN/terraform}
    ansible: {dir: ansible, inventory: hosts.ini, binary: %q, recheck: false}
`

// openToAll returns a path by which nobody can reach a file or folder: its own, or that of a copy.
func (w *world) openToAll(path string) string {
	w.t.Helper()
	path, err := filepath.EvalSymlinks(path)
	w.must(err)
	probe := exec.CommandContext(w.patient(), "/bin/sh", "-c", `test -r "$0" && test -x "$0"`, path)
	probe.Dir, probe.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	if probe.Run() == nil {
		return path
	}
	copied := filepath.Join(w.Dir, filepath.Base(path))
	w.runOnHost("cp", "-R", path, copied)
	w.runOnHost("chmod", "-R", "a+rX", copied)
	return copied
}

// againAsRootOfANamespace runs the test anew where an ordinary user can be both root and nobody.
func (w *world) againAsRootOfANamespace() {
	w.t.Helper()
	cmd := exec.CommandContext(w.patient(), "unshare", "--map-root-user", "--map-auto", os.Args[0], "-test.v", "-test.run=^"+w.t.Name()+"$")
	output, err := cmd.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS: "+w.t.Name()) {
		w.t.Fatalf("in a user namespace, which takes newuidmap and a range in /etc/subuid unless you are root: %v\n%s", err, output)
	}
}

func TestRunAsIsRefusedUnlessTheBotIsRoot(t *testing.T) {
	const ordinary = 4242
	w := newWorld(t, sample)
	w.spyOn("terraform")
	w.configure(stage.Settings{Environments: "  prod: {approvers: [noor], run_as: daemon, terraform: {dir: terraform, binary: $BIN/terraform}}"})
	built := w.command(nil, "serve")
	cmd := exec.CommandContext(w.patient(), built.Path, built.Args[1:]...)
	cmd.Env = built.Env
	if os.Geteuid() == 0 {
		w.must(os.Chmod(filepath.Dir(w.Dir), 0o711))
		cmd.Path = w.hostFile("plangate")
		w.runOnHost("cp", built.Path, cmd.Path)
		w.runOnHost("chown", "-R", fmt.Sprint(ordinary), w.Dir)
		cmd.Dir = w.Dir
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: ordinary, Gid: ordinary}}
	}
	output, err := cmd.CombinedOutput()
	if err == nil {
		t.Error("the bot ended without an error")
	}
	w.says(string(output), "environments.prod.run_as: only root can run programs as daemon: start plangate as root, or remove run_as")
}

func TestToolsRunAsAnotherUserWhoCannotReadTheBotsSecrets(t *testing.T) {
	testtools.Slow(t)
	w := newWorld(t, sample.with(files{
		"terraform/look.tf": runsShell("look", "$BIN/look provisioner"),
		"ansible/site.yml": play(writes("motd", "hello") +
			"    - {name: Look, ansible.builtin.raw: $BIN/look playbook, check_mode: false, changed_when: false}\n"),
	}))
	ansible := testtools.OldestAnsible(t) // it finds its Python wherever it is copied to
	if os.Geteuid() != 0 {
		w.againAsRootOfANamespace()
		return
	}

	w.install("look", looksAround)
	w.install("terraform", `[ "$1" != plan ] || $BIN/look plan
case $1 in plan | apply) git rev-parse HEAD --show-toplevel >&2 || exit 1; esac`+"\nexec '"+w.openToAll(testtools.Program(t, "terraform"))+`' "$@"`)
	ansible = filepath.Join(w.openToAll(filepath.Dir(filepath.Dir(ansible))), "bin", "ansible-playbook")
	w.configure(stage.Settings{Environments: fmt.Sprintf(prodAsNobody, ansible)})
	w.must(os.Chmod(filepath.Dir(w.Dir), 0o711))
	w.must(os.Chmod(w.Dir, 0o711))
	w.runOnHost("chown", "-R", fmt.Sprint(nobody), w.hostFile(""), w.program(""), filepath.Dir(w.stateFile("prod")))

	cmd := w.command(nil, "serve")
	inData := func(name string) string { return filepath.Join(w.DataDir(), name) }
	targets := []string{w.hostFile("targets"), w.ConfigFile(), inData("plangate.db"), inData("plangate.db-wal"), inData("seal.key")}
	w.putOnHost("targets", strings.Join(targets, "\n")+"\n")
	w.must(os.Chown(w.hostFile("targets"), nobody, nobody))
	// The shell becomes the bot, and so can name its environment before any tool runs.
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `echo /proc/$$/environ >> "$0" && exec "$@"`, w.hostFile("targets")}, cmd.Args...)
	w.launch(cmd)

	w.apply(noor, w.next("prod", policy.Waiting))
	w.inState("prod", "app", "v1")
	w.onHost("web1-motd", "hello")
	w.runOnHost(w.program("look"), "control")
	w.onHost("seen", `plan: nobody reads targets
playbook: nobody reads targets
provisioner: nobody reads targets
playbook: nobody reads targets
control: root reads targets plangate.yaml plangate.db plangate.db-wal seal.key environ
`)
}
