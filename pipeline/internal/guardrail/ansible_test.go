package guardrail

import (
	"path/filepath"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/pipeline/internal/ansible"
)

const (
	playbook  = "---\n- name: Set up\n  hosts: web\n  vars_files: [vault.yml]\n  roles: [web, installed]\n"
	cleanTask = "---\n- name: Answer\n  ansible.builtin.ping:\n"
	roleTasks = "ansible/roles/web/tasks/main.yml"
)

// ansibleSite has a role of its own, one from Galaxy, and settings that make Ansible write a log.
func ansibleSite(t *testing.T, binary string, programs ...string) Target {
	t.Helper()
	site := newSite(t, files{
		"ansible/site.yml":                       playbook,
		"ansible/vault.yml":                      "---\ntoken: secret\n",
		"ansible/password":                       "open sesame\n",
		"ansible/ansible.cfg":                    "[defaults]\nlog_path = ansible.log\n",
		roleTasks:                                cleanTask,
		".galaxy/roles/installed/tasks/main.yml": "- ping:\n",
	}, programs...)
	dir := filepath.Join(site.Workspace, "ansible")
	site.AnsiblePlaybooks = []string{filepath.Join(dir, "site.yml")}
	site.Ansible = &ansible.Playbook{
		Runner: site.Runner, Binary: binary, Root: site.Workspace, Dir: dir, Scratch: site.Scratch,
		Galaxy: filepath.Join(site.Workspace, ".galaxy"),
		Args:   []string{site.AnsiblePlaybooks[0], "--inventory=not-yet.yml", "--vault-password-file=" + filepath.Join(dir, "password")},
	}
	return site
}

func TestSyntaxCheck(t *testing.T) {
	t.Parallel()
	testtools.OnBothAnsibles(t, func(t *testing.T, binary string) {
		site := ansibleSite(t, binary)
		site.wantPass(t, "syntax-check")
		write(t, site.Workspace, files{roleTasks: cleanTask + "- no_such_module:\n"})
		site.wantObjections(t, "syntax-check", map[string]string{roleTasks + ":4": "no_such_module"})
	})
}

func TestCrashOfAnsibleIsNoObjection(t *testing.T) {
	t.Parallel()
	site := ansibleSite(t, "false")
	site.wantBroke(t, Spec{Name: "syntax-check"}, "gave no reason")
}

func TestAnsibleLintPasses(t *testing.T) {
	t.Parallel()
	site := ansibleSite(t, testtools.Program(t, "ansible-playbook"), "ansible-lint")
	source := "git+file://" + filepath.Join(t.TempDir(), "nowhere")
	unavailable := "---\nroles:\n  - src: " + source + "\ncollections:\n  - name: " + source + "\n"
	site.tool(t, site.Workspace, "ansible-vault", "encrypt", "--vault-password-file=ansible/password", "ansible/vault.yml")
	write(t, site.Workspace, files{
		// It would fail to install these, if it tried.
		"requirements.yml":         unavailable,
		"ansible/requirements.yml": unavailable,
		".ansible-lint":            "---\nwarn_list: ['name[missing]']\n",
		roleTasks:                  cleanTask + "- ansible.builtin.ping:\n",
	})
	wantText(t, site.wantPass(t, "ansible-lint"), "warning: "+roleTasks+":4: ")
}

func TestAnsibleLintObjectsEvenIfToldToFix(t *testing.T) {
	t.Parallel()
	site := ansibleSite(t, testtools.Program(t, "ansible-playbook"), "ansible-lint")
	write(t, site.Workspace, files{
		".ansible-lint": "---\nwrite_list: [all]\nskip_list: ['name[casing]']\n",
		roleTasks:       cleanTask + "- name: again\n  ping:\n",
	})
	site.wantObjections(t, "ansible-lint", map[string]string{roleTasks + ":5": "fqcn"})
}
