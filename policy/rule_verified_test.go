package policy_test

import (
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

var (
	healthy = []policy.Guardrail{{Name: "health", Outcome: policy.GuardrailPassed}}
	sick    = []policy.Guardrail{{Name: "health", Outcome: policy.GuardrailPassed}, {Name: "login", Outcome: policy.GuardrailErrored}}
)

// chain is dev, which verifies and soaks for two hours, then stg, then prod, which has a card.
type chain struct {
	t              *testing.T
	dev, stg, prod policy.Gate
	card           *policy.Run
	runs           int64
}

func newChain(t *testing.T) *chain {
	c := &chain{t: t, dev: newGate(), stg: newGate(), prod: newGate()}
	c.dev.Env.Name = "dev"
	c.dev.Rules.Verify = true
	c.dev.Rules.Soak = 2 * time.Hour
	c.stg.Env.Name = "stg"
	c.stg.Env.Settled = c.stg.Env.Noticed
	c.stg.Upstream = []*policy.Environment{c.dev.Env}
	c.prod.Upstream = []*policy.Environment{c.stg.Env}
	c.prod.Rules.Expires = 24 * time.Hour
	c.card = previewed(t, c.prod, planOf("update"), merged("mika"))
	return c
}

func (c *chain) applyInDev(result policy.PreviewResult, request policy.Request) *policy.Run {
	c.t.Helper()
	r := previewed(c.t, c.dev, result, merged("mika"))
	c.runs++
	r.ID = c.runs
	r.Request = request
	decide(c.t, c.dev, r, policy.Approve, "noor")
	_, err := c.dev.Claim(r, nil)
	must(c.t, err)
	_, err = c.dev.End(r, policy.Applied, policy.Result{})
	must(c.t, err)
	return r
}

// pass lets time go by, and reports whether prod is to be planned again.
func (c *chain) pass(d time.Duration) (replan bool) {
	for _, g := range []*policy.Gate{&c.dev, &c.stg, &c.prod} {
		g.Now = g.Now.Add(d)
		replan = g.UpdateProbations()
	}
	return replan
}

func (c *chain) prodWaits(why string) {
	c.t.Helper()
	c.pass(0)
	wantRefusal(c.t, c.prod, c.card, clickOn(c.card, "noor", policy.Approve), "Waiting for dev, "+why)
}

func TestLaterEnvironmentsWaitUntilARunIsVerifiedAndHasSoaked(t *testing.T) {
	c := newChain(t)
	r := c.applyInDev(planOf("update"), policy.Request{})
	c.prodWaits("which is being verified")
	wantRefusal(t, c.dev, r, clickOn(r, "noor", policy.VerifyAgain), "did nothing")

	c.dev.RecordVerification(r, sick, "")
	c.pass(3 * time.Hour)
	c.prodWaits("whose verification failed")
	if c.dev.RecordVerification(r, healthy, "") {
		t.Error("a round that nobody asked for was recorded")
	}
	if got := permitted(c.dev, r, policy.VerifyAgain); got != "mika noor sam ada" {
		t.Errorf("Verify again is for %s", got)
	}

	decide(t, c.dev, r, policy.VerifyAgain, "mika")
	c.prodWaits("which is being verified")
	c.dev.RecordVerification(r, healthy, "")
	if due := c.dev.NextDue(nil); !due.Equal(c.dev.Now.Add(2 * time.Hour)) {
		t.Errorf("dev is next due at %s", due)
	}
	c.pass(2*time.Hour - time.Second)
	c.prodWaits("which soaks until Thu 1 Jan 05:00 UTC")
	c.pass(time.Second)
	decide(t, c.prod, c.card, policy.Approve, "noor")
	wantState(t, c.card, policy.Approved)
}

func TestAVerificationWithNoChecksHasNotPassed(t *testing.T) {
	c := newChain(t)
	c.dev.RecordVerification(c.applyInDev(planOf("update"), policy.Request{}), nil, "")
	c.prodWaits("whose verification failed")
}

func TestOnlyAWholeApplyThatIsVerifiedEndsAFailure(t *testing.T) {
	c := newChain(t)
	failed := c.applyInDev(planOf("update"), policy.Request{})
	c.dev.RecordVerification(failed, sick, "")

	c.applyInDev(planOf("update"), policy.Request{Kind: policy.AskPlan, Target: []string{"aws_instance.web"}})
	c.prodWaits("whose last change has not been verified")
	if c.dev.CanVerifyAgain(failed) {
		t.Error("a run can be verified again after another has applied")
	}

	empty := c.applyInDev(policy.PreviewResult{Plan: &policy.Plan{}}, policy.Request{}) // it is not unneeded
	c.dev.RecordVerification(empty, healthy, "")
	c.prodWaits("which soaks")
	wantState(t, previewed(t, c.dev, policy.PreviewResult{Plan: &policy.Plan{}}, merged("mika")), policy.Unneeded)
	c.prodWaits("which soaks")
}

func TestNothingIsVerifiedAfterAnApplyThatDidNotFinish(t *testing.T) {
	c := newChain(t)
	r := c.applyInDev(planOf("update"), policy.Request{})
	c.dev.Env.PartApplied = true
	c.prodWaits("whose last change has not been verified")
	if c.dev.RecordVerification(r, healthy, "") || c.dev.Judge(r).Verifying {
		t.Error("the run is still being verified")
	}
}

func TestAVerifiedRollbackPromotesNothing(t *testing.T) {
	c := newChain(t)
	r := c.applyInDev(planOf("update"), policy.Request{})
	c.dev.Env.RolledBack = &policy.Rollback{Run: r.ID}
	c.dev.RecordVerification(r, healthy, "")
	c.pass(3 * time.Hour)
	c.prodWaits("which was rolled back")

	c.card.Request.Kind = policy.AskRollback // prod's own way back stays open
	decide(t, c.prod, c.card, policy.Approve, "noor")
}

func TestARunCanBeApprovedForTheEndOfASoak(t *testing.T) {
	c := newChain(t)
	c.dev.Rules.Verify = false
	c.applyInDev(planOf("update"), policy.Request{})
	c.pass(0)
	wantRefusal(t, c.prod, c.card, clickFor(c.card, "noor", c.prod.Now.Add(time.Hour)), "soaks until")
	approveIn(t, c.prod, c.card, "noor", 2*time.Hour)
	c.pass(2 * time.Hour)
	wantAfter(t, c.prod, c.card, 0, policy.Approved)
}

func TestARunThatExpiresDuringASoakIsPlannedAgainAfterIt(t *testing.T) {
	c := newChain(t)
	c.dev.Rules.Soak = 30 * time.Hour
	c.dev.RecordVerification(c.applyInDev(planOf("update"), policy.Request{}), healthy, "")
	c.pass(24 * time.Hour)
	_, err := c.prod.Expire(c.card)
	must(t, err)
	if c.pass(5*time.Hour) || !c.pass(time.Hour) || c.pass(time.Hour) {
		t.Error("want one new plan, at the end of the soak")
	}
}
