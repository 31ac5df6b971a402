package ansible

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
)

func (f fixture) tool(t *testing.T, dir, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Env = dir, slices.Concat(f.Runner.Env, f.baseEnv())
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", program, err, out)
	}
}

const usersCallback = `
import os
from ansible.plugins.callback import CallbackBase

class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "theirs"
    CALLBACK_NEEDS_ENABLED = True

    def v2_playbook_on_stats(self, stats):
        open(os.environ["CASE_DIR"] + "/called", "w").close()
`

func role(task string) string { return "- {name: " + task + ", debug: {}, changed_when: true}\n" }

func TestRequirementsJoinTheUsersOwnSettings(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{
		"ansible.cfg":              "[defaults]\ncallback_plugins = hooks\ncallbacks_enabled = theirs\nroles_path = own:~/.ansible/roles\n",
		"hooks/theirs.py":          usersCallback,
		"own/local/tasks/main.yml": role("Own role"),
		"site.yml":                 "- hosts: web\n  gather_facts: false\n  roles: [local, shared, acme.tools.setup]\n  tasks: [ping: {}]\n",
	})
	must(t, os.Chmod(f.Dir, 0o777)) // where Ansible would ignore ansible.cfg
	f.Galaxy = filepath.Join(f.Root, ".galaxy")

	const collection = "namespace: acme\nname: tools\nversion: 1.0.0\nreadme: README.md\nauthors: [acme]\n"
	writeFiles(t, filepath.Join(f.home, ".ansible"), map[string]string{
		"roles/shared/tasks/main.yml":                                           role("Stale role"),
		"roles/shared/meta/main.yml":                                            "dependencies: []\n",
		"collections/ansible_collections/acme/tools/galaxy.yml":                 collection,
		"collections/ansible_collections/acme/tools/roles/setup/tasks/main.yml": role("Stale collection"),
	})
	upstream := t.TempDir()
	writeFiles(t, upstream, map[string]string{
		"shared/tasks/main.yml":            role("Installed role"),
		"shared/meta/main.yml":             "dependencies: []\n",
		"tools/galaxy.yml":                 collection,
		"tools/roles/setup/tasks/main.yml": role("Installed collection"),
	})
	repo := filepath.Join(upstream, "shared")
	f.tool(t, repo, "git", "init")
	f.tool(t, repo, "git", "add", ".")
	f.tool(t, repo, "git", "-c", "user.name=a", "-c", "user.email=a@example.com", "commit", "-m", "Add the role")
	writeFiles(t, f.Dir, map[string]string{
		"requirements.yml": "roles: [{name: shared, src: 'git+file://" + repo + "'}]\n" +
			"collections: [{name: '" + upstream + "/tools', type: dir}]\n",
	})

	must(t, f.Install(t.Context(), "requirements.yml"))
	wantNames(t, "changed", f.preview(t).Changed, "Own role", "Installed role", "Installed collection")
	if !f.wrote("called") {
		t.Error("the user's callback was not called")
	}
}

func TestFailedInstallSaysWhy(t *testing.T) {
	t.Parallel()
	f := newFixture(t, map[string]string{"requirements.yml": "- {name: lost, src: 'git+file://" + t.TempDir() + "/nowhere'}\n"})
	f.Galaxy = filepath.Join(f.Root, ".galaxy")
	err := f.Install(t.Context(), "requirements.yml")
	if err == nil {
		t.Fatal("no error")
	}
	wantText(t, err.Error(), "requirements.yml", "lost was NOT installed")
}

func TestConfigIsAskedForOnlyWhenItMatters(t *testing.T) {
	t.Parallel()
	for config, want := range map[string]bool{
		"[defaults]\nroles_path = roles\n# callback_plugins = old\n": false,
		"[defaults]\r\nCallback_Plugins: hooks\r\n":                  true,
		"[defaults]\nhome = /srv/ansible\n":                          true,
	} {
		if got := newFixture(t, map[string]string{"ansible.cfg": config}).mayCustomise(callbackPath); got != want {
			t.Errorf("%q: got %t", config, got)
		}
	}
}

func TestAnsiblePollsLessUnlessItWasToldHowOften(t *testing.T) {
	t.Parallel()
	const reports = `from ansible import constants
from ansible.plugins.action import ActionBase

class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        return {"failed": True, "msg": "polls every %s s" % constants.DEFAULT_INTERNAL_POLL_INTERVAL}
`
	testtools.OnBothAnsibles(t, func(t *testing.T, binary string) {
		for settings, want := range map[string]string{"": "every 0.01 s", "internal_poll_interval = 0.001": "every 0.001 s"} {
			f := newFixture(t, map[string]string{
				"site.yml": onWeb + "    - report:\n", "action_plugins/report.py": reports, "ansible.cfg": "[defaults]\n" + settings,
			})
			f.Binary = binary
			preview, err := f.Check(t.Context())
			must(t, err)
			wantText(t, preview.Error, want)
		}
	})
}
