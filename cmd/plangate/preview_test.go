package main

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

// previewOf runs the command in a folder whose site.yml has these tasks for localhost.
func previewOf(t *testing.T, tasks string, args ...string) (status int, stdout, stderr string) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("HOME", t.TempDir())
	if err := os.WriteFile("site.yml", []byte("- hosts: localhost\n  gather_facts: false\n  tasks:"+tasks), 0o600); err != nil {
		t.Fatal(err)
	}
	var out, errs strings.Builder
	root := rootCommand()
	root.SetArgs(append([]string{"preview"}, args...))
	root.SetOut(&out)
	root.SetErr(&errs)
	return execute(t.Context(), root), out.String(), errs.String()
}

func TestPreviewText(t *testing.T) {
	testtools.Program(t, "ansible-playbook")
	t.Setenv("GREETING", "hello")
	t.Setenv("PLANGATE_SLACK_BOT_TOKEN", "xoxb-canary")
	status, stdout, stderr := previewOf(t, `
    - name: "Write\e[2J\nit"
      copy:
        content: "{{ lookup('env', 'GREETING') }}{{ lookup('env', 'PLANGATE_SLACK_BOT_TOKEN') }}"
        dest: "{{ playbook_dir }}/a"
    - name: Migrate
      command: "true"
`, "--diff", "--", "site.yml")
	want := `Will change: 1
  Write\x1b[2J\nit (localhost)
      site.yml:4, copy
      # localhost
      --- before
      +++ after
      @@ -0,0 +1 @@
      +hello

Blind spots: 1
  Migrate (localhost)
      site.yml:8, command
      why:  check mode skips it
      cure: add ` + "`creates` or `removes`, set `check_mode: false`" + ` if it only reads, or use a real module

Ran for real during the preview: 0

Hosts reached: 1. This is a prediction: the real run may do more.
`
	if status != 1 || stdout != want || stderr != "" {
		t.Errorf("status %d, stderr %q, stdout:\n%s", status, stderr, stdout)
	}
}

func TestPreviewJSON(t *testing.T) {
	testtools.Program(t, "ansible-playbook")
	status, stdout, _ := previewOf(t, "\n    - command: id\n", "--json", "--", "site.yml")
	got := strings.Join(strings.Fields(stdout), "")
	want := `{"verdict":"ok","changed":[],"blind":[{"task":"command","hosts":["localhost"],"module":"command",` +
		`"file":"site.yml","line":4,"why":"checkmodeskipsit"}],"ran_for_real":[],"hosts":["localhost"],"warnings":[]}`
	if status != 0 || got != want {
		t.Errorf("status %d, stdout:\n%s", status, stdout)
	}
}

func TestPreviewErrors(t *testing.T) {
	testtools.Program(t, "ansible-playbook")
	for name, test := range map[string]struct {
		args       []string
		path, want string
	}{
		"no playbook": {want: "name a playbook"},
		"unloadable":  {args: []string{"gone.yml"}, want: "the playbook cannot be loaded"},
		"prompt":      {args: []string{"site.yml", "-K"}, want: "--become-password-file"},
		"no Ansible":  {args: []string{"site.yml"}, path: t.TempDir(), want: "install ansible-core"},
	} {
		t.Run(name, func(t *testing.T) {
			if test.path != "" {
				t.Setenv("PATH", test.path)
			}
			status, stdout, stderr := previewOf(t, " []", append([]string{"--json", "--"}, test.args...)...)
			var got previewReport
			if err := json.Unmarshal([]byte(stdout), &got); err != nil {
				t.Fatal(err)
			}
			if status != 2 || got.Verdict != "error" || strings.Contains(stdout, "null") ||
				!strings.Contains(got.Error, test.want) || !strings.Contains(stderr, test.want) {
				t.Errorf("status %d, stderr %q, stdout:\n%s", status, stderr, stdout)
			}
		})
	}
}

func TestPreviewListsALoopedIncludeOnce(t *testing.T) {
	got := previewEntries([]policy.Task{
		{Name: "Add user", Hosts: []string{"b"}, Key: "1"},
		{Name: "Add user", Hosts: []string{"a", "b"}, Key: "2"},
	})
	if len(got) != 1 || strings.Join(got[0].Hosts, ",") != "a,b" {
		t.Errorf("got %+v", got)
	}
}
