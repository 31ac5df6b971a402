package policy_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

// The oracle knows only when dev last passed its checks with nothing done to it since.
func TestRandomHistoriesPromoteOnlyWhatWasVerifiedAndHasSoaked(t *testing.T) {
	var promoted, refused int
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		c := newChain(t)
		var passedAt time.Time
		var checking *policy.Run
		var last *policy.Run
		apply := func(request policy.Request) {
			last = c.applyInDev(planOf("update"), request)
			passedAt = time.Time{}
			if !request.Partial() {
				checking = last
			}
		}
		apply(policy.Request{})
		var story []string
		for range 20 {
			steps := []string{"apply", "apply a part", "need nothing", "verify again", "wait", "wait", "wait"}
			if checking != nil { // a worker verifies before all else
				steps = []string{"pass", "pass", "fail", "wait"}
			}
			step := steps[random.IntN(len(steps))]
			story = append(story, step)
			switch step {
			case "apply":
				apply(policy.Request{})
			case "apply a part":
				apply(policy.Request{Kind: policy.AskPlan, Target: []string{"aws_instance.web"}})
			case "need nothing":
				previewed(t, c.dev, policy.PreviewResult{Plan: &policy.Plan{}}, merged("mika"))
			case "verify again":
				if _, err := c.dev.Decide(last, clickOn(last, "noor", policy.VerifyAgain)); err == nil && !last.Request.Partial() {
					checking = last
				}
			case "pass":
				c.dev.RecordVerification(checking, healthy, "")
				passedAt = c.dev.Now
				checking = nil
			case "fail":
				c.dev.RecordVerification(checking, sick, "")
				checking = nil
			default:
				c.pass(time.Hour)
			}
			c.pass(0)
			want := !passedAt.IsZero() && c.prod.Now.Sub(passedAt) >= 2*time.Hour
			if _, err := c.prod.Permit(c.card, clickOn(c.card, "noor", policy.Approve)); (err == nil) != want {
				t.Fatalf("seed %d: prod may be approved: %t, but the gate says %v, after %q", seed, want, err, story)
			} else if want {
				promoted++
			} else {
				refused++
			}
		}
	}
	if promoted == 0 || refused == 0 {
		t.Errorf("prod was open %d times and shut %d times, so the histories prove nothing", promoted, refused)
	}
}
