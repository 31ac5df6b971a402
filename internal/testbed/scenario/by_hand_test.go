package scenario

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// provisioned is a resource, with the input v1, that runs a command when it is created.
func provisioned(name, command string) string {
	return fmt.Sprintf(`resource "terraform_data" %q {
  input = "v1"
  provisioner "local-exec" { command = %q }
}
`, name, command)
}

// terraformByHand applies a configuration to prod's state behind the gate's back.
func (w *world) terraformByHand(configuration string) {
	w.t.Helper()
	dir := w.t.TempDir()
	w.must(os.WriteFile(filepath.Join(dir, "main.tf"), []byte(configuration), 0o600))
	cmd := exec.CommandContext(w.patient(), testtools.Program(w.t, "terraform"), "apply", "-auto-approve", "-no-color", "-state="+w.stateFile("prod"))
	cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir, "CHECKPOINT_DISABLE=1", "GOGC=1000"}
	if output, err := cmd.CombinedOutput(); err != nil {
		w.t.Fatalf("terraform apply: %v\n%s", err, output)
	}
}

// adoptSample starts the bot on infrastructure that is already as the sample describes, which is quicker than deploy.
func (w *world) adoptSample(environments string) {
	w.t.Helper()
	w.terraformByHand(resource("app", "v1"))
	w.editByHand("web1-motd", "hello")
	w.must(os.Chmod(w.hostFile("web1-motd"), 0o644)) //nolint:gosec // the mode that the playbook wants
	w.serve(environments)
	w.next("prod", policy.Unneeded)
}

// editByHand changes a file in $HOST behind the gate's back.
func (w *world) editByHand(name, content string) {
	w.t.Helper()
	w.must(os.WriteFile(w.hostFile(name), []byte(content), 0o600))
}
