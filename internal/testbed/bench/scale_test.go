package bench

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

const byPattern = `  "{name}":
    approvers: [mika, noor]
    terraform: {dir: "envs/{name}"}
`

func BenchmarkTenThousand(b *testing.B) {
	many, fewer := newEstate(b, 10_000, nil), newEstate(b, 1000, nil)
	took := inTurns(2**rounds, many.timeToNotice, fewer.timeToNotice)

	const window = 5 * time.Second // one sweep, one heartbeat and one poll
	var idle [2]samples
	for range *rounds {
		before := [2]time.Duration{many.cpu(), fewer.cpu()}
		time.Sleep(window)
		for i, e := range []*estate{many, fewer} {
			idle[i] = append(idle[i], (e.cpu()-before[i]).Seconds()*1000/window.Seconds())
		}
	}
	report(row{"10,000 environments against 1,000: idle CPU", "ms/s", idle[0], idle[1], ratioAtMost(2)},
		row{"  the time to notice a merge to one", "ms", took[0], took[1], ratioAtMost(2)})
}

func BenchmarkNoticingClicks(b *testing.B) {
	const environments = 200
	e := newEstate(b, environments, files{"shared/main.tf": resources(1, 0), "envs/aside/main.tf": backend("aside")})
	wanted := after("aside", int64(e.runs()))
	e.merge(files{"envs/aside/more.tf": resources(10, 1)})
	card := e.await(wanted, policy.Waiting)
	var busy, idle samples
	for range *rounds {
		e.rest()
		e.releases++
		runs := e.runs()
		var merging sync.WaitGroup
		merging.Go(func() { e.merge(files{"shared/main.tf": resources(1, e.releases)}) })
		p99, clicks := e.clickUntil(card, func(int) bool { return e.runs() >= runs+environments })
		merging.Wait()
		busy = append(busy, p99)
		e.settleAtOnce()
		p99, _ = e.clickUntil(card, func(n int) bool { return n == clicks })
		idle = append(idle, p99)
	}
	report(row{"Click to acknowledgement, p99, while a merge that touches 200 environments is being noticed", "ms", busy, idle, atMost(100)})
}

// estate is a world with one template, and many roots that need nothing.
type estate struct {
	*world
	releases int
}

// newEstate has each root call the module in shared, if more has one.
func newEstate(b *testing.B, n int, more files) *estate {
	repository := files{}
	for i := range n {
		root := backend(fmt.Sprint("env", i))
		if more != nil {
			root += "module \"shared\" {\n  source = \"../../shared\"\n}\n"
		}
		repository[fmt.Sprintf("envs/env%d/main.tf", i)] = root
	}
	maps.Copy(repository, more)
	e := &estate{world: newWorld(b, repository)}
	e.poll = 5 * time.Second
	e.serve(byPattern)
	e.until("every root to be noticed", func() bool { return e.runs() >= n+len(more)/2 })
	e.settleAtOnce()
	return e
}

func (e *estate) query(statement string) (number int) {
	db, err := sql.Open("sqlite", filepath.Join(e.DataDir(), "plangate.db")+"?_pragma=busy_timeout(10000)")
	must(e.b, err)
	must(e.b, errors.Join(db.QueryRowContext(e.b.Context(), statement).Scan(&number), db.Close()))
	return number
}

// runs is how many have been started.
func (e *estate) runs() int { return e.query(`SELECT coalesce(max(id), 0) FROM runs`) }

// settleAtOnce spares the bot an hour of plans and cards: while it is stopped, each run that is planning is found to need nothing.
func (e *estate) settleAtOnce() {
	ctx := e.b.Context()
	store := e.offline()
	must(e.b, store.Update(ctx, func(tx *storage.Tx) error {
		planning, err := tx.OpenIn(ctx, policy.Planning)
		for _, name := range planning {
			env, err := tx.Environment(ctx, name)
			must(e.b, err)
			run, err := tx.OpenRun(ctx, name)
			must(e.b, err)
			gate := policy.Gate{Env: env, Now: time.Now()}
			must(e.b, gate.Trace(run, nil, policy.Scope{Terraform: true}, nil))
			must(e.b, gate.Preview(run, policy.PreviewResult{Plan: &policy.Plan{}}, policy.SavedHashes{}))
			must(e.b, errors.Join(tx.SaveRun(ctx, run), tx.SaveEnvironment(ctx, env)))
		}
		return err
	}))
	must(e.b, store.Close())
	e.query(`DELETE FROM river_job; SELECT 0`)
	e.serve(byPattern)
	last := time.Duration(-1)
	e.until("the bot to finish its first look", func() bool {
		time.Sleep(500 * time.Millisecond)
		used := e.cpu() - last
		last += used
		return used < 25*time.Millisecond
	})
}

// cpu is what the bot's own threads have used.
func (e *estate) cpu() (used time.Duration) {
	threads, err := filepath.Glob(e.proc("task/*/schedstat"))
	must(e.b, err)
	for _, thread := range threads {
		ns, _ := strconv.ParseInt(match(thread, `^(\d+)`), 10, 64) // it may have ended
		used += time.Duration(ns)
	}
	return used
}

// timeToNotice is from the webhook until the run has a card, in milliseconds.
func (e *estate) timeToNotice() float64 {
	e.releases++
	wanted := after("env0", int64(e.runs()))
	delivered := e.merge(files{"envs/env0/more.tf": resources(1, e.releases)})
	_, err := e.AwaitCard(e.patient(), wanted)
	took := time.Since(delivered)
	must(e.b, err)
	e.await(wanted, policy.Waiting)
	e.rest()
	return took.Seconds() * 1000
}

// clickUntil has Mika press Approve on Mika's own change, on schedule, and times each click from when it was due.
func (e *estate) clickUntil(card stage.Card, done func(clicks int) bool) (p99 float64, clicks int) {
	ctx, mika := e.patient(), stage.SlackID(stage.Mika)
	var clicking sync.WaitGroup
	var mu sync.Mutex
	var took []time.Duration
	var failure error
	for start := time.Now(); clicks%10 != 0 || !done(clicks); clicks++ {
		due := start.Add(time.Duration(clicks) * clickInterval)
		time.Sleep(time.Until(due))
		clicking.Go(func() {
			err := e.Slack.Click(ctx, mika, card.Message, "Approve")
			late := time.Since(due)
			mu.Lock()
			defer mu.Unlock()
			took = append(took, late)
			failure = cmp.Or(failure, err)
		})
	}
	clicking.Wait()
	must(e.b, failure)
	slices.Sort(took)
	return took[(clicks*99+99)/100-1].Seconds() * 1000, clicks
}
