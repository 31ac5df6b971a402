package ansible

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
)

const (
	local   = ` ansible_connection=local ansible_python_interpreter="{{ ansible_playbook_python }}"` + "\n"
	oneHost = "[web]\nweb1" + local
	// onWeb starts a play whose tasks follow. They write to {{ out }}.
	onWeb = "- hosts: web\n  gather_facts: false\n  tasks:\n"
)

// fixture is a workspace with site.yml and inventory.ini, and a folder that stands for the hosts' disk.
type fixture struct {
	Playbook
	home, out string
}

func newFixture(t *testing.T, files map[string]string) fixture {
	t.Helper()
	binary := testtools.Program(t, "ansible-playbook")
	root := filepath.Join(t.TempDir(), "work space 作業")
	f := fixture{home: t.TempDir(), out: t.TempDir()}
	f.Playbook = Playbook{
		Runner: proc.Runner{Env: []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + f.home, "CASE_DIR=" + f.out, "LC_ALL=C",
			"ANSIBLE_PIPELINING=true", "PYTHONPATH=" + testtools.QuickPython(), // these only save time
		}},
		Binary:  binary,
		Root:    root,
		Dir:     root,
		Args:    []string{"-i", "inventory.ini", "site.yml", "-e", `{"out": "` + f.out + `"}`},
		Scratch: t.TempDir(),
	}
	writeFiles(t, root, map[string]string{"inventory.ini": oneHost})
	writeFiles(t, root, files)
	return f
}

func writeFiles(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path, mode := filepath.Join(dir, name), os.FileMode(0o644)
		if strings.HasPrefix(text, "#!") {
			mode = 0o755
		}
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), mode))
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// preview returns a preview without a problem, as it comes back from storage.
func (f fixture) preview(t *testing.T) policy.Preview {
	t.Helper()
	preview, err := f.Check(t.Context())
	must(t, err)
	if preview.Problem != "" {
		t.Fatalf("%s: %s", preview.Problem, preview.Error)
	}
	var stored policy.Preview
	must(t, json.Unmarshal([]byte(asJSON(t, preview)), &stored))
	return stored
}

func (f fixture) wrote(name string) bool {
	_, err := os.Stat(filepath.Join(f.out, name))
	return err == nil
}

func asJSON[T policy.Preview | Result](t *testing.T, value T) string {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return string(text)
}

func wantNames(t *testing.T, title string, tasks []policy.Task, want ...string) {
	t.Helper()
	var got []string
	for _, task := range tasks {
		got = append(got, task.Name)
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("%s = %q, want %q", title, got, want)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func wantNoText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q appears in:\n%s", part, text)
		}
	}
}
