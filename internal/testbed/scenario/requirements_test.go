package scenario

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestRequirementsInTheRolesFolderAreInstalled(t *testing.T) {
	w := newWorld(t, sample)
	role, err := w.GitHub.CreateRepo("acme/motd", lee, w.change("Start", files{"meta/main.yml": "dependencies: []\n", "tasks/main.yml": writes("motd", "from the role")}))
	w.must(err)
	w.merge(mika, "Use the role", files{
		"ansible/roles/requirements.yml": "- {name: motd, scm: git, src: 'file://" + role.Dir() + "'}\n",
		"ansible/site.yml":               "- {hosts: web, gather_facts: false, roles: [motd]}\n",
	})
	w.serve("  prod: {approvers: [noor], ansible: {dir: ansible, inventory: hosts.ini, recheck: false}}")
	w.apply(noor, w.next("prod", policy.Waiting))
	w.onHost("web1-motd", "from the role")
}
