package policy_test

import (
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

func TestARunThatExpiredUnderAFreezeIsPlannedAgain(t *testing.T) {
	for name, c := range map[string]struct {
		expires, noticed time.Duration
		again            bool
	}{
		"noticed in the freeze":    {time.Hour, 2 * time.Hour, true},
		"noticed after the freeze": {time.Hour, 7 * time.Hour, true},
		"expired after the freeze": {6 * time.Hour, 7 * time.Hour, false},
	} {
		t.Run(name, func(t *testing.T) {
			g := newGate()
			midnight := g.Now
			g.Rules.Expires, g.Rules.Windows = c.expires, []policy.Window{{Starts: period(24 * time.Hour), For: 6 * time.Hour}}
			r := previewed(t, g, planOf("update"), merged("mika"))
			g.Now = midnight.Add(c.noticed)
			_, err := g.Expire(r)
			must(t, err)
			wantState(t, r, policy.Expired)
			g.Now = midnight.Add(8 * time.Hour)
			if first, second := g.Tick(), g.Tick(); first.FreezeEnded != c.again || second.FreezeEnded {
				t.Errorf("planned again: %t, then %t; want %t, then false", first.FreezeEnded, second.FreezeEnded, c.again)
			}
		})
	}
}

func TestOnlyAPreviewThatWritesWaitsForAFreeze(t *testing.T) {
	g := newGate()
	g.Rules.BreakGlass = []string{"sam"}
	writes := screened(t, g, policy.Screening{Writer: "Warm the cache"}, merged("mika"))
	if why := g.WaitsForFreeze(writes); why != "" {
		t.Errorf("with no freeze: %s", why)
	}
	g.Env.Freeze = &policy.Freeze{By: "ada", Reason: "incident"}
	if why := g.WaitsForFreeze(screened(t, g, policy.Screening{}, merged("mika"))); why != "" {
		t.Errorf("with no writer: %s", why)
	}
	if why := g.WaitsForFreeze(writes); !strings.Contains(why, "Warm the cache") || !strings.Contains(why, "incident") {
		t.Errorf("it waits because %q", why)
	}
	decide(t, g, writes, policy.BreakGlass, "sam")
	if why := g.WaitsForFreeze(writes); why != "" {
		t.Errorf("with the glass broken: %s", why)
	}
}

func TestATaskThatLooksLikeAReadIsAWriterOnceItHasActed(t *testing.T) {
	code := []policy.PreviewCode{{What: "task", File: "site.yml", Lines: []policy.Line{{Number: 9, Text: "- name: Stamp"}}}}
	for file, want := range map[string]string{"site.yml": "task (site.yml:9)", "other.yml": ""} {
		history := policy.PlaybookHistory{Acted: []policy.Task{{Name: "Stamp", File: file, Line: 4}}}
		if got := history.Writer(code); got != want {
			t.Errorf("after a task of %s acted, the writer is %q, want %q", file, got, want)
		}
	}
}
