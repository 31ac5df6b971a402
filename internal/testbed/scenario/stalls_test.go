package scenario

import (
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
)

// readyzUntil asks again and again, since nothing announces that a stall has begun or ended.
func (w *world) readyzUntil(node string, wanted func(status int, body string) bool) {
	w.t.Helper()
	for ctx, ticks := w.patient(), time.Tick(50*time.Millisecond); ; <-ticks {
		status, body := w.get(node + "/readyz")
		if wanted(status, body) {
			return
		}
		if ctx.Err() != nil {
			w.t.Fatalf("/readyz still answers %d:\n%s", status, body)
		}
	}
}

// stalls expects a stall wherever one is shown, on a node that stays in service. An empty env is the installation.
func (w *world) stalls(env string, kind policy.StallKind, words string) {
	w.t.Helper()
	w.readyzUntil(w.Server.URL(), func(status int, body string) bool {
		w.omits(body, words)
		return status == http.StatusOK && strings.Contains(body, strings.TrimSpace("stalled: "+string(kind)+" "+env))
	})
	w.measures(`stalled{env="`+env+`",kind="`+string(kind)+`"}`, 1, 1)
	w.says(w.prints("status"), words)
	w.says(w.prints("status", "--json"), `"kind": "`+string(kind)+`"`, `"watched": [`)
	w.says(w.slash(mika, "status"), words)
}

func (w *world) flows() {
	w.t.Helper()
	w.readyzUntil(w.Server.URL(), func(_ int, body string) bool { return !strings.Contains(body, "stalled") })
	w.omits(w.metrics(), "plangate_stalled{")
}

func (w *world) cardIn(channel string) stage.Card {
	w.t.Helper()
	card, err := w.AwaitCard(w.patient(), func(c stage.Card) bool { return c.Channel == channel && c.State == policy.Waiting })
	w.must(err)
	return card
}

func TestAWaitingRunFollowsItsChannelAndEachStallShows(t *testing.T) {
	w := newWorld(t, sample)
	reloadWith := func(channel string) {
		w.configure(stage.Settings{Environments: prodTerraform + "    channel: '" + channel + "'\n"})
		w.must(w.Server.Reload(w.patient()))
	}
	w.serve(prodTerraform)
	first := w.next("prod", policy.Waiting)

	w.configure(stage.Settings{Environments: "  prod: {}"})
	if w.Server.Reload(w.patient()) == nil {
		t.Fatal("an environment with no tools was put in force")
	}
	w.configure(stage.Settings{Environments: prodTerraform})
	w.stalls("", policy.ReloadRefused, "old configuration stays in force")

	reloadWith("#drift")
	w.threadReads(w.cardIn(stage.DriftChannel), "will be created")
	if old := w.Slack.Messages(stage.Channel)[0]; old.TS != first.TS || !strings.Contains(old.Plain(), "has moved") || strings.Contains(old.Plain(), "Approve") {
		t.Errorf("the old card reads:\n%s", old.Plain())
	}
	w.flows()

	w.Slack.SetArchived(stage.DriftChannel, true)
	w.pass(16 * time.Minute)
	w.stalls("prod", policy.MessageUnsent, "cannot be shown in #drift")
	reloadWith(stage.Channel)
	card := w.cardIn(stage.Channel)
	w.flows()

	w.GitHub.SetDown(true)
	w.click(noor, card, "Approve")
	w.stalls("prod", policy.BranchUnreadable, "Its branch cannot be read")
	w.stalls("prod", policy.RunDelayed, "GitHub cannot be asked")
	w.GitHub.SetDown(false)
	_, err := w.AwaitCard(w.patient(), func(c stage.Card) bool { return c.Channel == stage.Channel && c.State == policy.Applied })
	w.must(err)
	w.flows()
}

func TestADamagedMirrorHealsItself(t *testing.T) {
	w := newWorld(t, sample)
	damage := func(harm func(path string) error) {
		objects, err := fs.Glob(os.DirFS(w.DataDir()), "git/*/*.git/objects/*/*")
		if w.must(err); len(objects) == 0 {
			t.Fatal("the mirror has no objects")
		}
		for _, name := range objects {
			w.must(harm(filepath.Join(w.DataDir(), name)))
		}
	}
	w.serve(prodTerraform)
	w.next("prod", policy.Waiting)
	damage(func(path string) error { return errors.Join(os.Remove(path), os.WriteFile(path, nil, 0o600)) })
	w.merge(mika, "Add a queue", files{"terraform/queue.tf": resource("queue", "q1")})
	w.next("prod", policy.Waiting)

	damage(os.Remove)
	w.slash(mika, "plan prod")
	w.apply(noor, w.next("prod", policy.Waiting))
	w.inState("prod", "queue", "q1")
	w.flows()
}
