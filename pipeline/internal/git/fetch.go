package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

// ErrNoBranch means that the repository answered, and has no such branch.
var ErrNoBranch = errors.New("no such branch")

const (
	branchRefs = "refs/branches/"
	pullRef    = branchRefs + "pull" // exists only during a fetch
)

// fetchSettings win over the user's configuration, which a fetch needs for its keys, proxies and certificates.
var fetchSettings = slices.Concat(retention, []setting{
	{"core.hooksPath", os.DevNull},
	// Housekeeping ends while the mirror is still locked.
	{"gc.autoDetach", "false"},
	{"maintenance.autoDetach", "false"},
	// A stalled transfer gives the lock up.
	{"http.lowSpeedLimit", "1"},
	{"http.lowSpeedTime", "120"},
})

var noPrompts = []string{"GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "SSH_ASKPASS_REQUIRE=never", "GCM_INTERACTIVE=never"}

// Fetch brings a branch up to date from any URL or path that git accepts, and returns its head.
// The token is offered to that URL's host alone; without one, the user's own credentials apply.
func (m *Mirror) Fetch(ctx context.Context, url, token, branch string) (head string, err error) {
	// Hashed, as "release" and "release/1", or "Main" and "main", cannot be files side by side.
	ref := fmt.Sprintf("%s%x", branchRefs, sha256.Sum256([]byte(branch)))
	if head, err = m.fetch(ctx, newRemote(url, token), "refs/heads/"+branch, ref); err != nil {
		return "", fmt.Errorf("cannot fetch branch %q of %s: %w", branch, redact(url), err)
	}
	return head, nil
}

// FetchPull is Fetch for the head of a pull request. No ref holds on to it, so housekeeping removes what is never
// merged once it is two weeks old: fetch again before each use.
func (m *Mirror) FetchPull(ctx context.Context, url, token string, number int) (head string, err error) {
	defer m.answers.forget() // housekeeping may have removed commits
	if head, err = m.fetch(ctx, newRemote(url, token), fmt.Sprintf("refs/pull/%d/head", number), pullRef); err != nil {
		return "", fmt.Errorf("cannot fetch pull request #%d of %s: %w", number, redact(url), err)
	}
	return head, nil
}

// fetch sets ref to the remote's source, and returns its commit.
func (m *Mirror) fetch(ctx context.Context, from remote, source, ref string) (string, error) {
	unlock, err := m.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	c := m.command(ctx, from.environment(m.reopened), "fetch", "--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules",
		"--no-write-fetch-head", "--update-shallow", "--", from.url, "+"+source+":"+ref)
	if err := c.explain(c.Run()); err != nil {
		if strings.Contains(c.stderr.String(), "fatal: couldn't find remote ref") {
			return "", ErrNoBranch
		}
		return "", err
	}
	out, err := m.output(ctx, "rev-parse", "--verify", ref+"^{commit}")
	if err == nil && ref == pullRef {
		_, err = m.output(ctx, "update-ref", "-d", ref)
	}
	return strings.TrimSpace(out), err
}

// remote is a URL apart from its secret, since every user of the machine can read a program's arguments.
type remote struct {
	url                    string
	origin, user, password string // empty where we have no credentials to offer
}

func newRemote(address, token string) remote {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" {
		return remote{url: address}
	}
	user := "x-access-token"
	if own, ok := u.User.Password(); ok {
		user = u.User.Username()
		token = own
	} else if token == "" {
		return remote{url: address}
	}
	u.User = nil
	return remote{url: u.String(), origin: u.Scheme + "://" + u.Host, user: user, password: token}
}

const credentialHelper = `!f() { test "$1" != get || printf 'username=%s\npassword=%s\n' "$PLANGATE_GIT_USER" "$PLANGATE_GIT_PASSWORD"; }; f`

func (r remote) environment(refilling bool) []string {
	env := slices.Clone(noPrompts)
	settings := slices.Clone(fetchSettings)
	if refilling { // a pack appears all at once, so those who wait for a commit never find it without its files
		settings = append(settings, setting{"fetch.unpackLimit", "1"})
	}
	if r.origin != "" {
		env = append(env, "PLANGATE_GIT_USER="+r.user, "PLANGATE_GIT_PASSWORD="+r.password)
		settings = append(settings,
			setting{"credential.helper", ""}, // drops the user's helpers, which would store the token
			setting{"credential." + r.origin + ".helper", credentialHelper})
	}
	for i, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s.value))
	}
	return append(env, fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(settings)))
}

var userInfo = regexp.MustCompile(`://\S*@`)

// redact takes the credentials out of every URL in text.
func redact(text string) string { return userInfo.ReplaceAllString(text, "://") }
