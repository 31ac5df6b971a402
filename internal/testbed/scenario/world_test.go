package scenario

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
)

const (
	mika = stage.Mika
	noor = stage.Noor
	sam  = stage.Sam
	lee  = stage.Lee

	// patience bounds each wait. It is reached only when a test fails.
	patience = 3 * time.Minute
)

// files are paths and their content. In files and settings, $STATE stands for a folder for state files,
// $HOST for one that plays the hosts' disks, $BIN for one with programs, and $PROVIDERS for a CLI configuration that serves providers.
type files map[string]string

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

// world is one test's stage, with the repository acme/infra.
type world struct {
	*stage.Stage
	t       *testing.T
	repo    *fakegithub.Repo
	log     *logbook
	places  *strings.Replacer
	lastRun map[string]int64 // by environment: the newest card that the story has met
}

// newWorld runs the test in parallel. Lee pushed the repository's first commit. The bot is not yet started.
func newWorld(t *testing.T, first files, others ...fakegithub.User) *world {
	t.Parallel()
	return build(t, first, others...)
}

func build(t *testing.T, first files, others ...fakegithub.User) *world {
	testtools.Program(t, "terraform")
	testtools.Program(t, "ansible-playbook")
	dir := t.TempDir()
	s, err := stage.New(dir, others...)
	w := &world{Stage: s, t: t, log: newLogbook(), lastRun: map[string]int64{}}
	w.must(err)
	w.places = strings.NewReplacer("$STATE", filepath.Join(dir, "state"), "$HOST", filepath.Join(dir, "host"), "$BIN", w.program(""),
		"$PROVIDERS", testtools.ProviderConfig(t))
	w.must(os.Mkdir(filepath.Join(dir, "state"), 0o700))
	w.must(os.Mkdir(filepath.Join(dir, "host"), 0o700))
	w.must(os.Mkdir(w.program(""), 0o700))
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(w.transcript())
		}
		if err := s.Close(); err != nil {
			t.Error(err)
		}
	})
	s.GitHub.SetLag(0)
	s.Defaults = fmt.Sprintf("env: {GOGC: 1000, PYTHONPATH: %q}", testtools.QuickPython()) // these only save time
	w.repo, err = s.GitHub.CreateRepo("acme/infra", lee, w.change("Start", first))
	w.must(err)
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) patient() context.Context {
	ctx, cancel := context.WithTimeout(w.t.Context(), patience)
	w.t.Cleanup(cancel)
	return ctx
}

// serve starts the bot, or restarts it, with these environments.
func (w *world) serve(environments string) { w.serveWith(stage.Settings{Environments: environments}) }

func (w *world) serveWith(settings stage.Settings) {
	w.t.Helper()
	w.must(w.Stop())
	settings.Environments = w.places.Replace(settings.Environments)
	w.must(w.Configure(settings))
	w.must(w.Start(context.Background(), slog.New(w.log)))
}

func (w *world) restart() {
	w.t.Helper()
	w.must(w.Stop())
	w.must(w.Start(context.Background(), slog.New(w.log)))
}

func (w *world) change(message string, write files) fakegithub.Change {
	c := fakegithub.Change{Message: message, Write: map[string]string{}}
	for path, content := range write {
		c.Write[path] = w.places.Replace(content)
	}
	return c
}

// merge merges a pull request of one commit, and returns the branch's new head.
func (w *world) merge(author, title string, write files) string {
	w.t.Helper()
	return w.mergePull(fakegithub.PullRequest{Title: title, Author: author, Commits: []fakegithub.Change{w.change(title, write)}})
}

func (w *world) mergePull(pr fakegithub.PullRequest) string {
	w.t.Helper()
	head, err := w.repo.Merge(pr)
	w.must(err)
	return head
}

func (w *world) push(pusher, message string, write files) string {
	w.t.Helper()
	head, err := w.repo.Push(pusher, w.change(message, write))
	w.must(err)
	return head
}

// noticed waits until the bot has dealt with that head, for stories in which nothing should come of it.
func (w *world) noticed(head string) {
	w.t.Helper()
	w.must(w.log.await(w.patient(), func(e entry) bool { return e.message == "looked" && e.attrs["head"].String() == head }))
}

// pass moves the bot's clock, and waits until it has done what fell due.
func (w *world) pass(d time.Duration) {
	w.t.Helper()
	w.Advance(d)
	now := w.Now()
	w.must(w.log.await(w.patient(), func(e entry) bool { return e.message == "swept" && !e.attrs["from"].Time().Before(now) }))
}

// transcript is what a failed test prints: all that was said in Slack, and the bot's log.
func (w *world) transcript() string {
	var out strings.Builder
	for _, channel := range stage.Channels {
		for _, m := range w.Slack.Messages(channel.ID) {
			fmt.Fprintf(&out, "\n=== #%s\n%s\n", channel.Name, m.Plain())
			for _, reply := range w.Slack.Thread(channel.ID, m.TS) {
				fmt.Fprintf(&out, "  | %s\n", strings.ReplaceAll(reply.Plain(), "\n", "\n  | "))
			}
		}
	}
	for _, name := range stage.Cast {
		for _, m := range w.Slack.Ephemerals(stage.SlackID(name)) {
			fmt.Fprintf(&out, "(to %s) %s\n", name, m.Plain())
		}
	}
	return out.String() + w.log.text(slog.LevelInfo)
}
