package testtools

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// Root is the top of the source tree.
func Root() string { return root }

// root is found before any test can change folder. The source's own path would not do, as -trimpath removes it.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// extendPath lets a bare `go test` find what `make test` installed.
var extendPath = sync.OnceValue(func() error {
	return os.Setenv("PATH", os.Getenv("PATH")+string(os.PathListSeparator)+filepath.Join(Root(), ".tools", "bin"))
})

// Program returns the path of a program, and makes sure that children find it on PATH too.
// It skips the test if the program belongs to a later tier.
func Program(t testing.TB, name string) string {
	t.Helper()
	switch name {
	case "git":
	case "chromium", "systemd-analyze", "sshd": // these need the system's help
		Slow(t)
	case "ansible-lint", "terragrunt", "trivy": // these take seconds to start
		Slow(t)
	default:
		Long(t)
	}
	if err := extendPath(); err != nil {
		t.Fatal(err)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%v: `make test` or `make test-all` installs it, or says how", err)
	}
	return path
}

// OldestAnsible returns the path of ansible-playbook from ansible-core 2.14, the oldest that is supported. It is [Slow].
func OldestAnsible(t testing.TB) string {
	t.Helper()
	Slow(t)
	return Program(t, filepath.Join(Root(), ".tools", "ansible-2.14", "bin", "ansible-playbook"))
}

// OnBothAnsibles runs a test with the current ansible-playbook, and with the oldest.
func OnBothAnsibles(t *testing.T, test func(t *testing.T, binary string)) {
	t.Helper()
	t.Run("current", func(t *testing.T) {
		t.Parallel()
		test(t, Program(t, "ansible-playbook"))
	})
	t.Run("oldest", func(t *testing.T) {
		t.Parallel()
		test(t, OldestAnsible(t))
	})
}

// ProviderConfig returns a file for TF_CLI_CONFIG_FILE that serves the local, random and tls providers
// from disk and never asks a registry.
func ProviderConfig(t testing.TB) string {
	t.Helper()
	Long(t)
	mirror := filepath.Join(Root(), ".tools", "plugins")
	if _, err := os.Stat(mirror); err != nil {
		t.Fatalf("%v: run `make test`, which installs the providers", err)
	}
	path := filepath.Join(t.TempDir(), "mirror.tfrc")
	text := fmt.Sprintf("provider_installation {\n  filesystem_mirror {\n    path = %q\n  }\n}\n", mirror)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// QuickPython is a PYTHONPATH under which Ansible's modules start sooner, and behave the same.
func QuickPython() string { return filepath.Join(Root(), "internal", "testbed", "testtools", "python") }
