package bench

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// patience bounds each wait. It is reached only when something is wrong.
const patience = 10 * time.Minute

// files are paths and their content. In files, settings and scripts, $WORLD stands for the world's folder.
type files map[string]string

// world is the stand-ins, the repository acme/infra, and the real program as a process of its own.
type world struct {
	*stage.Stage
	b         *testing.B
	repo      *fakegithub.Repo
	program   string
	poll      time.Duration
	bot       *exec.Cmd
	delivered atomic.Pointer[time.Time] // when the first webhook of the last merge was
}

func newWorld(b *testing.B, first files) *world {
	s, err := stage.New(b.TempDir())
	must(b, err)
	w := &world{Stage: s, b: b, program: *binary, poll: time.Hour}
	b.Cleanup(func() {
		w.stop()
		if err := s.Close(); err != nil { // an ignored 429 is among these
			b.Error(err)
		}
		if b.Failed() {
			log := w.read("bot.log")
			fmt.Printf("The end of the bot's log:\n%s\n", log[max(len(log)-4000, 0):])
		}
	})
	s.Environ["PLANGATE_GITHUB_WEBHOOK_SECRET"] = fakegithub.WebhookSecret
	must(b, os.Mkdir(w.path("hosts"), 0o700)) // the sandbox lets no tool make a file beside data_dir
	s.GitHub.SetLag(0)
	w.repo, err = s.GitHub.CreateRepo("acme/infra", stage.Lee, w.change(first))
	must(b, err)
	return w
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// environ is what the bot and the baselines both get. With that home, nobody's own settings count.
func environ(home string) []string {
	return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "LC_ALL=C.UTF-8", "CHECKPOINT_DISABLE=1"}
}

func (w *world) expand(text string) string { return strings.ReplaceAll(text, "$WORLD", w.Dir) }

func (w *world) path(name string) string { return filepath.Join(w.Dir, name) }

// read returns a file in the world's folder, or nothing if it is not there.
func (w *world) read(name string) string {
	content, _ := os.ReadFile(w.path(name))
	return string(content)
}

func (w *world) change(write files) fakegithub.Change {
	c := fakegithub.Change{Write: map[string]string{}}
	for path, content := range write {
		c.Write[path] = w.expand(content)
	}
	return c
}

func (w *world) patient() context.Context {
	ctx, cancel := context.WithTimeout(w.b.Context(), patience)
	w.b.Cleanup(cancel)
	return ctx
}

// until is for what gives no signal. Nothing that is timed waits this way.
func (w *world) until(what string, done func() bool) {
	w.b.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.b.Fatalf("waited in vain for %s", what)
		}
	}
}

// serve starts the bot, or restarts it, and sends it webhooks through a relay that notes the time.
func (w *world) serve(environments string) {
	w.stop()
	must(w.b, w.Configure(stage.Settings{Environments: w.expand(environments), GitHub: fmt.Sprintf("poll: %.0fs", w.poll.Seconds())}))
	log, err := os.Create(w.path("bot.log"))
	must(w.b, err)
	w.bot = exec.Command(w.program, "serve", "--config", w.ConfigFile())
	w.bot.Env, w.bot.Stderr = environ(w.Dir), log
	for name, value := range w.Environ {
		w.bot.Env = append(w.bot.Env, name+"="+value)
	}
	must(w.b, w.bot.Start())
	must(w.b, log.Close())
	w.until("the bot to start", func() bool {
		if match(w.proc("status"), `State:\s*(\S)`) == "Z" {
			w.b.Fatal("the bot has exited")
		}
		return strings.Contains(w.read("bot.log"), "connected to Slack") && strings.Contains(w.read("bot.log"), "listen=")
	})

	bot := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: match(log.Name(), `listen=(\S+)`)})
	bot.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError) // some merges are made while it is stopped
	relay := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		w.delivered.CompareAndSwap(nil, new(time.Now()))
		bot.ServeHTTP(reply, r)
	}))
	w.b.Cleanup(relay.Close)
	w.GitHub.SendWebhooksTo(relay.URL + "/github/webhook")
}

func (w *world) stop() {
	if w.bot == nil || w.bot.Process == nil {
		return
	}
	_ = w.bot.Process.Signal(syscall.SIGTERM) // Wait says if it had died
	if err := w.bot.Wait(); err != nil {
		w.b.Errorf("the bot: %v", err)
	}
	w.bot = nil
}

func (w *world) proc(file string) string { return fmt.Sprintf("/proc/%d/%s", w.bot.Process.Pid, file) }

// memory is the bot's own VmRSS (now) or VmHWM (at its peak), in MiB.
func (w *world) memory(field string) float64 {
	kB, err := strconv.ParseFloat(match(w.proc("status"), field+`:\s*(\d+)`), 64)
	must(w.b, err)
	return kB / 1024
}

// rest waits until the bot has nothing more to say, so that its leftovers slow no other measurement.
func (w *world) rest() {
	revision, since := -1, time.Now()
	w.until("the bot to rest", func() bool {
		if now := w.Slack.Revision(); now != revision {
			revision, since = now, time.Now()
		}
		return time.Since(since) > 700*time.Millisecond
	})
}

func (w *world) release(write files) fakegithub.PullRequest {
	return fakegithub.PullRequest{Title: "Release", Author: stage.Mika, Commits: []fakegithub.Change{w.change(write)}}
}

// merge merges a pull request of Mika's, and returns when its webhook was delivered.
func (w *world) merge(write files) time.Time {
	w.delivered.Store(nil)
	_, err := w.repo.Merge(w.release(write))
	must(w.b, err)
	return *w.delivered.Load()
}

// await waits for a card that is wanted to come to rest, and expects it to be in that state and say those things.
func (w *world) await(wanted func(stage.Card) bool, state policy.State, phrases ...string) stage.Card {
	w.b.Helper()
	card, err := w.AwaitCard(w.patient(), func(c stage.Card) bool { return c.Resting() && wanted(c) })
	must(w.b, err)
	if card.State != state || state == policy.Waiting && !slices.Contains(card.Buttons(), "Approve") {
		w.b.Fatalf("want a card that is %s, got:\n%s", state, card.Plain())
	}
	w.expect(card.Plain(), phrases...)
	return card
}

// after wants an environment's runs that follow one. After 0 comes the first.
func after(env string, run int64) func(stage.Card) bool {
	return func(c stage.Card) bool { return c.Env == env && c.Run > run }
}

func ended(card stage.Card) func(stage.Card) bool {
	return func(c stage.Card) bool { return c.Run == card.Run && !c.State.Open() }
}

func (w *world) expect(text string, phrases ...string) {
	w.b.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			w.b.Fatalf("want %q in:\n%.4000s", phrase, text)
		}
	}
}

func (w *world) click(card stage.Card, button string) {
	must(w.b, w.Slack.Click(w.patient(), stage.SlackID(stage.Noor), card.Message, button))
}

func (w *world) discard(card stage.Card) {
	w.click(card, "Discard")
	w.await(ended(card), policy.Discarded)
	w.rest()
}

// apply approves a card, and returns the seconds from the click until it shows that it is applied.
func (w *world) apply(card stage.Card) float64 {
	w.rest()
	defer w.rest()
	start := time.Now()
	w.click(card, "Approve")
	w.await(ended(card), policy.Applied)
	return time.Since(start).Seconds()
}

// shell runs a script in dir, expects it to say those things, and returns the seconds that it took.
// $ORIGIN is the repository, at the same server as the bot fetches from.
func (w *world) shell(dir, script string, phrases ...string) float64 {
	w.b.Helper()
	origin, err := url.Parse(w.GitHub.APIURL())
	must(w.b, err)
	origin.User, origin.Path = url.UserPassword("x-access-token", fakegithub.Token), "/acme/infra.git"
	log, err := os.Create(w.path("shell.log"))
	must(w.b, err)
	cmd := exec.CommandContext(w.patient(), "sh", "-ec", w.expand(script))
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, append(environ(w.Dir), "ORIGIN="+origin.String()), log, log
	start := time.Now()
	err = cmd.Run()
	took := time.Since(start)
	if must(w.b, log.Close()); err != nil {
		w.b.Fatalf("%v:\n%.4000s", err, w.read("shell.log"))
	}
	w.expect(w.read("shell.log"), phrases...)
	return took.Seconds()
}
