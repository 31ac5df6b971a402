package scenario

import (
	"fmt"
	"net/url"
	"testing"
)

func TestPrivateModulesAndRolesNeedNoSetUpAndAPullRequestReadsNoOthers(t *testing.T) {
	w := newWorld(t, sample)
	_, err := w.GitHub.CreateRepo("acme/shared", lee, w.change("Start", files{
		"main.tf":        resource("shared", "private"),
		"meta/main.yml":  "dependencies: []\n",
		"tasks/main.yml": writes("motd", "private{{ lookup('env', 'GIT_CONFIG_KEY_1') }}"),
	}))
	w.must(err)
	_, err = w.GitHub.CreateRepo("acme/payroll", lee, w.change("Start", files{"main.tf": resource("salary", "canary-salary")}))
	w.must(err)
	github, err := url.Parse(w.GitHub.APIURL())
	w.must(err)
	w.merge(mika, "Use what is shared", files{
		"terraform/main.tf": fmt.Sprintf("module \"web\" { source = \"git::http://%s/acme/shared.git?ref=main\" }\n"+
			"module \"ssh\" { source = \"git::ssh://git@%s/acme/shared.git\" }\n", github.Host, github.Hostname()),
		"ansible/requirements.yml": fmt.Sprintf("- {name: motd, scm: git, src: 'git@%s:acme/shared.git'}\n", github.Hostname()),
		"ansible/site.yml":         "- {hosts: web, gather_facts: false, roles: [motd]}\n",
	})
	w.deploy(prodBothNoRecheck + "    env: {GIT_SSH_COMMAND: 'false'}\n    pull_requests: {enabled: true}\n")
	w.inState("prod", "shared", "private")
	w.onHost("web1-motd", "private")

	calls := func(repo string) files {
		return files{"terraform/more.tf": fmt.Sprintf("module \"more\" { source = \"git::ssh://git@%s/%s.git\" }\n", github.Hostname(), repo)}
	}
	pull := w.openPull(lee, "Use more", calls("acme/shared"))
	w.commentReads(pull, "create module.more.terraform_data.shared")
	_, err = pull.Push(lee, w.change("Use another", calls("acme/payroll")))
	w.must(err)
	w.omits(w.commentReads(pull, "cannot fetch acme/payroll: a pull request is previewed only"), "salary")
}
