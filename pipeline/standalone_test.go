package pipeline_test

import (
	"os"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/pipeline"
)

func TestPreviewMasksTheVault(t *testing.T) {
	testtools.Program(t, "ansible-playbook")
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("internal/ansible/testdata/vault")); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	t.Setenv("HOME", t.TempDir())
	hosts := "[web]\nweb1 ansible_connection=local ansible_python_interpreter=\"{{ ansible_playbook_python }}\" out=.\n"
	if err := os.WriteFile("inventory/hosts", []byte(hosts), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := pipeline.Preview(t.Context(), []string{"-i", "inventory/hosts", "--vault-password-file=password", "site.yml"}, true)
	if err != nil || len(got.Changed) != 1 {
		t.Fatalf("got %+v, %v", got, err)
	}
	shown := got.Changed[0].Diff + got.Error
	if strings.Contains(shown, "CANARY") || !strings.Contains(shown, "\n+***\n") || !strings.Contains(shown, "denied: *** *** *** ***") {
		t.Errorf("it shows:\n%s", shown)
	}
}
