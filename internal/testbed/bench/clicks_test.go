package bench

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

const (
	clicks        = 1000
	clickInterval = 10 * time.Millisecond
	applies       = 4

	// stream prints about 500 lines a second for as long as its file is there.
	stream = `touch $WORLD/hosts/%s.streaming; while [ -e $WORLD/hosts/%[1]s.streaming ]; do seq -f 'Still working on step %%g of the job' 100; sleep 0.2; done`
)

func BenchmarkClicks(b *testing.B) {
	idle, busy, old := newClicker(b), newClicker(b), newClicker(b)
	old.addHistory(100_000)
	p99 := inTurns(*rounds, idle.p99, busy.p99WhileApplying, old.p99WhileApplying)
	under100 := target{"< 100", func(r row) bool { return r.ours.median() < 100 }}
	report(row{"Click to acknowledgement, p99: 4 applies against idle", "ms", p99[1], p99[0], under100},
		row{"  with 100,000 past runs, against 4 applies and none", "ms", p99[2], p99[1], ratioAtMost(1.5)},
		row{"  with 100,000 past runs, against idle and none", "ms", p99[2], p99[0], ratioAtMost(1.5)})
}

// clicker has a card of Mika's change, whose Approve Mika presses. Each such click is stored, judged, recorded
// and answered, and leaves the card ready for the next. The other environments are for applies.
type clicker struct {
	*world
	card    stage.Card
	release int
	lastRun int64
}

func newClicker(b *testing.B) *clicker {
	c := &clicker{world: newWorld(b, roots(applies+1))}
	c.settle(applies + 1)
	env := fmt.Sprint("env", applies)
	c.merge(files{env + "/main.tf": resources(10, 1)})
	c.card = c.await(after(env, applies+1), policy.Waiting)
	c.lastRun = c.card.Run
	c.rest()
	return c
}

// p99 clicks on schedule whether or not earlier clicks were acknowledged, and times each from when it was due.
func (c *clicker) p99() (milliseconds float64) {
	ctx, mika := c.patient(), stage.SlackID(stage.Mika)
	answered := len(c.Slack.Ephemerals(mika))
	took, errs := make([]time.Duration, clicks), make([]error, clicks)
	var clicking sync.WaitGroup
	start := time.Now()
	for i := range clicks {
		due := start.Add(time.Duration(i) * clickInterval)
		time.Sleep(time.Until(due))
		clicking.Go(func() {
			errs[i] = c.Slack.Click(ctx, mika, c.card.Message, "Approve")
			took[i] = time.Since(due)
		})
	}
	clicking.Wait()
	must(c.b, cmp.Or(errs...))
	c.until("an answer to every click", func() bool { return len(c.Slack.Ephemerals(mika)) >= answered+clicks })
	for _, answer := range c.Slack.Ephemerals(mika)[answered:] {
		c.expect(answer.Plain(), "needs a second person")
	}
	slices.Sort(took)
	return took[clicks*99/100-1].Seconds() * 1000
}

func (c *clicker) p99WhileApplying() float64 {
	defer c.startApplies()()
	return c.p99()
}

func (c *clicker) startApplies() (finish func()) {
	c.release++
	change := files{}
	for i := range applies {
		change[fmt.Sprintf("env%d/main.tf", i)] = provisioned(c.release, fmt.Sprintf(stream, fmt.Sprint("env", i)))
	}
	c.merge(change)
	var cards []stage.Card
	for i := range applies {
		cards = append(cards, c.await(after(fmt.Sprint("env", i), c.lastRun), policy.Waiting))
	}
	for _, card := range cards {
		c.lastRun = max(c.lastRun, card.Run)
		c.click(card, "Approve")
		c.until("the apply to stream", func() bool {
			_, err := os.Stat(c.path("hosts/" + card.Env + ".streaming"))
			return err == nil
		})
	}
	return func() {
		for _, card := range cards {
			must(c.b, os.Remove(c.path("hosts/"+card.Env+".streaming")))
			c.await(ended(card), policy.Applied)
		}
		c.rest()
	}
}

// addHistory really applies a run, and stores n copies of it and of its audit events, over all the environments.
func (c *clicker) addHistory(n int) {
	c.startApplies()()
	ctx := c.b.Context()
	store := c.offline()
	run, err := store.Run(ctx, c.lastRun)
	must(c.b, err)
	events, err := store.Events(ctx, c.lastRun)
	must(c.b, err)
	const batch = 500
	for range n / batch {
		must(c.b, store.Update(ctx, func(tx *storage.Tx) error {
			for i := range batch {
				run.ID, run.Env = 0, fmt.Sprint("env", i%(applies+1))
				must(c.b, tx.SaveRun(ctx, run))
				for _, event := range events {
					event.Run, event.Env = run.ID, run.Env
					_, err := tx.Record(ctx, *event)
					must(c.b, err)
				}
			}
			return nil
		}))
	}
	must(c.b, store.Close())
	c.serve(rootSettings(applies + 1))
	c.rest()
}
