package policy_test

import (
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
