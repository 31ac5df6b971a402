package policy_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

func TestNextDueIsWhenTimeFirstChangesSomething(t *testing.T) {
	const step = 10 * time.Minute
	schedule := func(g *policy.Gate, every time.Duration) {
		g.Rules.Drift.Schedule = period(every)
		g.Rules.Drift.ScheduleText = every.String()
	}
	for name, arrange := range map[string]func(*policy.Gate){
		"an open run": func(*policy.Gate) {},
		"a window": func(g *policy.Gate) {
			g.Rules.Windows = []policy.Window{{Starts: period(6 * time.Hour), For: 2 * time.Hour}}
		},
		"a schedule":     func(g *policy.Gate) { schedule(g, 5*time.Hour) },
		"an extra check": func(g *policy.Gate) { g.Env.Drift.ExtraAt = g.Now.Add(time.Hour) },
		"drift":          func(g *policy.Gate) { g.Env.Drift.Condition = policy.Drifted },
		"a neglected commit": func(g *policy.Gate) {
			schedule(g, 1000*time.Hour)
			g.Env.Drift.Condition = policy.Clean
			g.Env.Unapplied = []policy.PendingCommit{{Time: g.Now.Add(-time.Hour)}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGate()
			open := previewed(t, g, planOf("create"), merged("noor"))
			arrange(&g)
			due := g.NextDue(open)
			for range 3 * 24 * time.Hour / step {
				before := *g.Env
				g.Tick()
				changed := !reflect.DeepEqual(before, *g.Env)
				if open != nil {
					if expired, _ := g.Expire(open); expired {
						open = nil
						changed = true
					}
				}
				if reached := !due.IsZero() && !g.Now.Before(due); reached != changed {
					t.Fatalf("at %s something changed: %t, but the next due time was %s", g.Now, changed, due)
				}
				if changed {
					g.Tick() // an expiry under a freeze leaves a note for it
					due = g.NextDue(open)
				}
				g.Now = g.Now.Add(step)
			}
		})
	}
}
