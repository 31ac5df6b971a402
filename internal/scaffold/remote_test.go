package scaffold

import (
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/config"
)

func TestRemotes(t *testing.T) {
	t.Parallel()
	const public, enterprise, elsewhere = "https://api.github.com/", "taken for GitHub Enterprise", "is not a repository on GitHub"
	c := newClone(t, files{"main.tf": withBackend})
	c.git("config", "url.https://ghe.example.com/.insteadOf", "work:")
	for address, want := range map[string]struct{ api, warning string }{
		"https://github.com/acme/infra":                            {public, ""},
		"https://x-access-token:CANARY@GitHub.com/acme/infra.git/": {public, ""},
		"ssh://git@ssh.github.com:443/acme/infra.git":              {public, ""},
		"org-7@github.com:acme/infra.git":                          {public, ""},
		"git@github.com-work:acme/infra.git":                       {public, ""},
		"github-work:/acme/infra":                                  {public, ""},
		"https://CANARY@ghe.example.com:8443/acme/infra.git":       {"https://ghe.example.com:8443/api/v3/", enterprise},
		"ssh://git:CANARY@ghe.example.com:2222/acme/infra.git":     {"https://ghe.example.com/api/v3/", enterprise},
		"git@github.company.example:acme/infra.git":                {"https://github.company.example/api/v3/", enterprise},
		"work:acme/infra":                                          {"https://ghe.example.com/api/v3/", enterprise},
		"acme@acme.ghe.com:acme/infra.git":                         {"https://api.acme.ghe.com/", enterprise},
		"https://me:CANARY@gitlab.com/acme/infra.git":              {public, elsewhere},
		"https://CANARY/CANARY@github.com/acme/infra":              {public, elsewhere},
		"https://me:CANARY%@github.com/acme/infra":                 {public, elsewhere},
		"/srv/git/acme/infra.git":                                  {public, elsewhere},
		"acme/infra":                                               {public, elsewhere},
	} {
		c.git("remote", "set-url", "origin", address)
		found, repo := c.survey(), config.Repo("acme/infra")
		if want.warning == elsewhere {
			repo = config.PlaceholderRepo
		}
		if got := found.Environments["infra"].Repo; got != repo || string(found.GitHub.APIURL) != want.api {
			t.Errorf("%s gives %s at %s", address, got, found.GitHub.APIURL)
		}
		said := strings.Join(found.warnings, "\n")
		if !strings.Contains(said, want.warning) || want.warning == "" && said != "" {
			t.Errorf("%s gives the warnings %q, want %q", address, said, want.warning)
		}
		if all := found.text + said; strings.Contains(strings.ToUpper(all), "CANARY") {
			t.Errorf("the credential of %s is in\n%s", address, all)
		}
	}
}

func TestTheDefaultBranchAndTheOnlyRemote(t *testing.T) {
	t.Parallel()
	c := newClone(t, files{"main.tf": withBackend})
	want := func(repo config.Repo, branch string, warnings ...string) {
		t.Helper()
		found := c.survey()
		if env := found.Environments["infra"]; env.Repo != repo || env.Branch != branch {
			t.Errorf("got %s of %s, want %s of %s", env.Branch, env.Repo, branch, repo)
		}
		c.wantWarnings(found.warnings, warnings...)
	}
	c.git("branch", "--move", "feature")
	want("acme/infra", "feature", "feature is a guess")
	c.git("update-ref", "refs/remotes/origin/master", "HEAD")
	want("acme/infra", "master")
	c.git("update-ref", "refs/remotes/origin/release/live", "HEAD")
	c.git("remote", "set-head", "origin", "release/live")
	want("acme/infra", "release/live")
	c.git("remote", "rename", "origin", "github")
	want("acme/infra", "release/live")
	c.git("remote", "remove", "github")
	c.git("branch", "main")
	want(config.PlaceholderRepo, "main", "has no remote")
}

func TestPeopleComeOnlyFromNoReplyAddresses(t *testing.T) {
	t.Parallel()
	c := newClone(t, files{"main.tf": withBackend})
	want := func(logins ...string) {
		t.Helper()
		found := c.survey()
		if got := found.Environments["infra"].Rules.Approvers; !slices.Equal(got, logins) || len(found.People) != len(logins) {
			t.Errorf("the approvers are %q of %v, want %q", got, found.People, logins)
		}
		for _, person := range found.People {
			if !config.IsPlaceholder(person.Slack) {
				t.Errorf("%s was made up", person.Slack)
			}
		}
	}
	want("replace_me_login1", "replace_me_login2")
	c.commitAs("7+old-name@users.noreply.github.com")
	want("old-name", "replace_me_login2")
	for _, email := range []string{
		"7+Noor@users.noreply.github.com", "no@users.noreply.github.com", "49699333+dependabot[bot]@users.noreply.github.com",
		"github-actions@users.noreply.github.com", "8+sam@users.noreply.ghe.example.com", "noreply@github.com",
	} {
		c.commitAs(email)
	}
	want("noor", "no")
}
