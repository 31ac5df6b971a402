package scaffold

import (
	"cmp"
	"context"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/config"
)

// remote is where the repository lives. It keeps no part of the URL that could hold a credential.
type remote struct {
	repo   config.Repo
	host   string
	apiURL string // empty for github.com
}

const publicHost = "github.com"

var (
	scpLike      = regexp.MustCompile(`^(?:[^/]*@)?([\w.-]+):([^@]*)$`)
	ownerAndName = regexp.MustCompile(`^/?([\w-][\w.-]*/[\w.-]+)/?$`)
	// A second account is often given a name in ~/.ssh/config, such as github-work or github.com-work.
	sshAlias    = regexp.MustCompile(`^([^.]+|github\.com[-_].*|.+\.github\.com)$`)
	otherForges = regexp.MustCompile(`(^|\.)(gitlab|bitbucket|codeberg|gitea|forgejo)\.|\.(azure|visualstudio|amazonaws)\.com$|\.sr\.ht$`)
)

func (d *Draft) findRemote(ctx context.Context, c *clone) {
	d.remote = remote{repo: config.PlaceholderRepo, host: publicHost}
	names := strings.Fields(c.ask(ctx, "remote"))
	name := "origin"
	if len(names) > 0 && !slices.Contains(names, name) {
		name = names[0]
	}
	d.findBranch(ctx, c, name)
	if len(names) == 0 {
		d.warn("This clone has no remote. Push it to GitHub, and put its owner/name under repo.")
		return
	}
	found, ok := parseRemote(c.ask(ctx, "remote", "get-url", "--", name))
	if !ok {
		d.warn("The remote %s is not a repository on GitHub, which plangate needs. Put its owner/name there under repo.", text(name))
		return
	}
	d.remote = found
	if found.apiURL != "" {
		d.warn("%s is taken for GitHub Enterprise. Check github.api_url: your GitHub token is sent there.", found.host)
	}
}

func parseRemote(address string) (remote, bool) {
	if m := scpLike.FindStringSubmatch(address); m != nil && !strings.Contains(address, "://") {
		address = "ssh://" + m[1] + "/" + strings.TrimPrefix(m[2], "/")
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return remote{}, false
	}
	r := remote{host: strings.ToLower(u.Hostname())}
	web := u.Scheme == "https" || u.Scheme == "http"
	m := ownerAndName.FindStringSubmatch(u.Path)
	if m == nil || r.repo.UnmarshalText([]byte(m[1])) != nil || otherForges.MatchString(r.host) {
		return remote{}, false
	}
	switch {
	case strings.TrimPrefix(r.host, "www.") == publicHost, !web && sshAlias.MatchString(r.host):
		r.host = publicHost
	case strings.HasSuffix(r.host, ".ghe.com"):
		r.apiURL = "https://api." + r.host + "/"
	case web:
		r.apiURL = u.Scheme + "://" + u.Host + "/api/v3/"
	default:
		r.apiURL = "https://" + r.host + "/api/v3/"
	}
	return r, true
}

// findBranch prefers what the remote called its default when it was cloned, to whatever is checked out now.
func (d *Draft) findBranch(ctx context.Context, c *clone, remote string) {
	tracking := "refs/remotes/" + remote + "/"
	if branch, ok := strings.CutPrefix(c.ask(ctx, "symbolic-ref", "--quiet", tracking+"HEAD"), tracking); ok {
		d.branch = branch
		return
	}
	for _, place := range []string{tracking, "refs/heads/"} {
		for _, usual := range []string{"main", "master"} {
			if c.ask(ctx, "rev-parse", "--quiet", "--verify", place+usual) != "" {
				d.branch = usual
				return
			}
		}
	}
	d.branch = cmp.Or(c.ask(ctx, "branch", "--show-current"), "main")
	d.warn("The clone does not know the default branch, so %s is a guess. Check branch.", text(d.branch))
}
