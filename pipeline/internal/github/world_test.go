package github

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/policy"
)

const infra = "acme/infra"

type (
	change      = fakegithub.Change
	pullRequest = fakegithub.PullRequest
)

// world is a client and the stand-in that it talks to.
type world struct {
	*testing.T
	*fakegithub.Repo
	hub    *fakegithub.Server
	client *Client
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	hub := must(fakegithub.Start(t.TempDir(),
		fakegithub.User{ID: 1, Login: "mika", Email: "mika@example.com"},
		fakegithub.User{ID: 2, Login: "noor", Email: "noor@example.com"},
		fakegithub.User{ID: 3, Login: "sam", Email: "sam@example.com"},
		fakegithub.User{ID: 4, Login: "ines"},
	))
	t.Cleanup(func() {
		hub.Close()
		if violations := hub.Violations(); len(violations) > 0 {
			t.Errorf("violations: %q", violations)
		}
	})
	hub.SetLag(0)
	client := must(New(Options{APIURL: hub.APIURL(), Token: fakegithub.Token}))
	return &world{T: t, Repo: must(hub.CreateRepo(infra, "sam", change{})), hub: hub, client: client}
}

func (w *world) signInAsApp() {
	w.client = must(New(Options{APIURL: w.hub.APIURL(), AppID: fakegithub.AppID, AppKey: w.hub.AppKey()}))
}

func byTokenAndAsApp(t *testing.T, test func(*world)) {
	t.Parallel()
	t.Run("token", func(t *testing.T) { test(newWorld(t)) })
	t.Run("app", func(t *testing.T) {
		w := newWorld(t)
		w.signInAsApp()
		test(w)
	})
}

// merge has noor merge a pull request by mika.
func (w *world) merge(style fakegithub.Style, commits ...change) string {
	return must(w.Merge(pullRequest{Title: "Tune", Author: "mika", Merger: "noor", Style: style, Commits: commits}))
}

// line reads main's first-parent line after a commit from Git itself.
func (w *world) line(after string) []LineCommit {
	cmd := exec.Command("git", "--git-dir", w.Dir(), "log", "-z", "--first-parent", "--reverse",
		"--format=%H%n%P%n%an%n%ae%n%cn%n%ce%n%s%n%B", after+"..main")
	cmd.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull}
	var line []LineCommit
	for entry := range strings.SplitSeq(strings.TrimSuffix(string(must(cmd.Output())), "\x00"), "\x00") {
		f := strings.SplitN(entry, "\n", 8)
		line = append(line, LineCommit{
			SHA: f[0], Parents: len(strings.Fields(f[1])), Subject: f[6], Message: f[7],
			Author: policy.Identity{Name: f[2], Email: f[3]}, Committer: policy.Identity{Name: f[4], Email: f[5]},
		})
	}
	return line
}

// trace traces the wanted commits, or else all, of the line after a commit.
func (w *world) trace(after string, wanted ...string) ([]policy.Commit, error) {
	line := w.line(after)
	if len(wanted) == 0 {
		for _, c := range line {
			wanted = append(wanted, c.SHA)
		}
	}
	return w.client.Trace(w.Context(), infra, "main", line, wanted)
}

// expect compares each commit after the given one with a summary like "merged #1: mika, sam".
func (w *world) expect(after string, want ...string) []policy.Commit {
	w.Helper()
	commits := must(w.trace(after))
	var got []string
	for _, c := range commits {
		got = append(got, summary(c))
		if (c.Why == "") != (c.Origin == policy.Merged) {
			w.Errorf("a %s commit has the reason %q", c.Origin, c.Why)
		}
	}
	if !slices.Equal(got, want) {
		w.Fatalf("traced %q\nwant %q", got, want)
	}
	return commits
}

func summary(c policy.Commit) string {
	text := string(c.Origin)
	for _, p := range c.Pulls {
		text += fmt.Sprintf(" #%d", p.Number)
	}
	return text + ": " + names(c.Authors)
}

func names(people []policy.Identity) string {
	var list []string
	for _, who := range people {
		list = append(list, cmp.Or(who.Login, who.Email, who.Name))
	}
	return strings.Join(list, ", ")
}

func wantText(t testing.TB, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q does not say %q", got, part)
		}
	}
}
