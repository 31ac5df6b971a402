package debian_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

func TestAnsibleChangesOneHostAndNeitherTheNextNorTheMachine(t *testing.T) {
	const made = "/etc/made-on-a-throwaway-host"
	host := testtools.DebianHost(t)
	inventory := filepath.Join(t.TempDir(), "hosts.ini")
	if err := os.WriteFile(inventory, []byte(host.Inventory("web1")), 0o600); err != nil {
		t.Fatal(err)
	}
	ansible := exec.CommandContext(t.Context(), testtools.Program(t, "ansible"), "web1", "-i", inventory, "--become", "-m", "raw", "-a", "touch "+made)
	ansible.Env = append(os.Environ(), "ANSIBLE_HOME="+t.TempDir(), "ANSIBLE_SSH_ARGS=-C", "LC_ALL=C.UTF-8")
	if said, err := ansible.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}

	if owner, _ := host.Command(t.Context(), "stat", "--format=%U", made).CombinedOutput(); string(owner) != "root\n" {
		t.Errorf("the file's owner is %q, want root", owner)
	}
	if err := testtools.DebianHost(t).Command(t.Context(), "test", "!", "-e", made).Run(); err != nil {
		t.Errorf("the next host has the file: %v", err)
	}
	if _, err := os.Stat(made); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the machine has the file: %v", err)
	}
	if links, _ := host.Command(t.Context(), "ip", "-brief", "link", "show", "up").Output(); len(strings.Split(string(links), "\n")) != 2 {
		t.Errorf("the host's network is more than loopback:\n%s", links)
	}
}
