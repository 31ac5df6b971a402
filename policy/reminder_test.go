package policy_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

func TestEachReminderComesOnceAndOnlyToThoseWhoCanAct(t *testing.T) {
	freezeUntil := func(hour int) func(*policy.Gate, *policy.Run, int) bool {
		return func(g *policy.Gate, _ *policy.Run, now int) bool {
			g.Env.Freeze = nil
			if now < hour {
				g.Env.Freeze = &policy.Freeze{By: "sam"}
			}
			return true
		}
	}
	for name, c := range map[string]struct {
		commit policy.Commit
		hourly func(g *policy.Gate, r *policy.Run, hour int) (running bool)
		want   string
	}{
		"waiting":            {merged("lee"), freezeUntil(0), "4 23!"},
		"held":               {pushed("lee"), freezeUntil(0), "4 23!"},
		"frozen at first":    {merged("lee"), freezeUntil(10), "14 23!"},
		"frozen to the last": {merged("lee"), freezeUntil(23), ""},
		"turned off": {merged("lee"), func(g *policy.Gate, _ *policy.Run, _ int) bool {
			g.Rules.Remind = 0
			return true
		}, ""},
		"first seen late, as after an upgrade": {merged("lee"), func(_ *policy.Gate, _ *policy.Run, hour int) bool { return hour >= 12 }, "16 23!"},
		"down until both are due":              {merged("lee"), func(_ *policy.Gate, _ *policy.Run, hour int) bool { return hour%23 == 0 }, "23!"},
		"down until it has expired":            {merged("lee"), func(_ *policy.Gate, _ *policy.Run, hour int) bool { return hour%25 == 0 }, ""},
		"approved for later": {merged("lee"), func(g *policy.Gate, r *policy.Run, hour int) bool {
			if hour == 1 {
				approveIn(t, *g, r, "noor", 22*time.Hour+time.Minute)
			}
			return true
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGate()
			g.Rules.Expires = 24 * time.Hour
			g.Rules.Remind = 4 * time.Hour
			r := previewed(t, g, planOf("update"), c.commit)
			for hour := range 26 {
				if c.hourly(&g, r, hour) {
					g.Remind(r)
					g.Remind(r)
				}
				g.Now = g.Now.Add(time.Hour)
			}
			var got []string
			for _, m := range r.Reminders {
				got = append(got, fmt.Sprint(m.At.Sub(r.CreatedAt).Hours(), map[bool]string{true: "!"}[m.Expiring]))
			}
			if hours := strings.Join(got, " "); hours != c.want {
				t.Errorf("got reminders at the hours %q, want %q", hours, c.want)
			}
		})
	}
}
