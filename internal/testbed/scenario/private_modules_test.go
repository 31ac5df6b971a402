package scenario

import (
	"fmt"
	"net/url"
	"testing"
)

func TestPrivateModulesAndRolesNeedNoSetUp(t *testing.T) {
	w := newWorld(t, sample)
	_, err := w.GitHub.CreateRepo("acme/shared", lee, w.change("Start", files{
		"main.tf":        resource("shared", "private"),
		"meta/main.yml":  "dependencies: []\n",
		"tasks/main.yml": writes("motd", "private{{ lookup('env', 'GIT_CONFIG_KEY_1') }}"),
	}))
	w.must(err)
	github, err := url.Parse(w.GitHub.APIURL())
	w.must(err)
	w.merge(mika, "Use what is shared", files{
		"terraform/main.tf": fmt.Sprintf("module \"web\" { source = \"git::http://%s/acme/shared.git?ref=main\" }\n"+
			"module \"ssh\" { source = \"git::ssh://git@%s/acme/shared.git\" }\n", github.Host, github.Hostname()),
		"ansible/requirements.yml": fmt.Sprintf("- {name: motd, scm: git, src: 'git@%s:acme/shared.git'}\n", github.Hostname()),
		"ansible/site.yml":         "- {hosts: web, gather_facts: false, roles: [motd]}\n",
	})
	w.deploy(prodBothNoRecheck + "    env: {GIT_SSH_COMMAND: 'false'}\n")
	w.inState("prod", "shared", "private")
	w.onHost("web1-motd", "private")
}
