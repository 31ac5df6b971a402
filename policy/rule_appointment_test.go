package policy_test

import (
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

// forLater is Lee's change, on a card that lasts two days.
func forLater(t *testing.T, approvals int) (policy.Gate, *policy.Run) {
	t.Helper()
	g := newGate()
	g.Rules.Expires = 48 * time.Hour
	g.Rules.Approvals = approvals
	return g, previewed(t, g, planOf("update"), merged("lee"))
}

func clickFor(r *policy.Run, who string, at time.Time) policy.Click {
	c := clickOn(r, who, policy.ApproveLater)
	c.ApplyAt = at
	return c
}

func approveIn(t *testing.T, g policy.Gate, r *policy.Run, who string, wait time.Duration) {
	t.Helper()
	_, err := g.Decide(r, clickFor(r, who, g.Now.Add(wait)))
	must(t, err)
}

// wantAfter lets time pass, and expects the state to which the gate then moves the run.
func wantAfter(t *testing.T, g policy.Gate, r *policy.Run, wait time.Duration, want policy.State) {
	t.Helper()
	g.Now = g.Now.Add(wait)
	must(t, g.Release(r))
	wantState(t, r, want)
}

func wantLapsed(t *testing.T, g policy.Gate, r *policy.Run) {
	t.Helper()
	wantState(t, r, policy.Waiting)
	if v := g.Judge(r); len(v.Counted) > 0 || v.Appointment != nil || len(r.Lapsed()) == 0 {
		t.Errorf("got the approvals %v, the appointment %v and the lapsed %v, want only lapsed ones", v.Counted, v.Appointment, r.Lapsed())
	}
}

func TestARunAppliesWhenEnoughApprovalsHaveComeDue(t *testing.T) {
	type approval struct {
		who string
		in  time.Duration // 0 for a plain Approve
	}
	for name, c := range map[string]struct {
		needed    int
		approvals []approval
		want      time.Duration
	}{
		"one":                   {1, []approval{{"noor", 2 * time.Hour}}, 2 * time.Hour},
		"put off":               {1, []approval{{"noor", time.Hour}, {"noor", 5 * time.Hour}}, 5 * time.Hour},
		"brought forward":       {1, []approval{{"noor", 5 * time.Hour}, {"sam", time.Hour}}, time.Hour},
		"the later of two":      {2, []approval{{"noor", 5 * time.Hour}, {"sam", time.Hour}}, 5 * time.Hour},
		"a plain one afterward": {2, []approval{{"noor", 5 * time.Hour}, {"sam", 0}}, 5 * time.Hour},
		"a plain one before":    {2, []approval{{"sam", 0}, {"noor", 5 * time.Hour}}, 5 * time.Hour},
	} {
		t.Run(name, func(t *testing.T) {
			g, r := forLater(t, c.needed)
			for _, a := range c.approvals {
				if a.in == 0 {
					decide(t, g, r, policy.Approve, a.who)
				} else {
					approveIn(t, g, r, a.who, a.in)
				}
			}
			if due := g.NextDue(r); !due.Equal(g.Now.Add(c.want)) || r.NeedsWork() {
				t.Errorf("it is %s, and next due at %s", r.State, due)
			}
			wantAfter(t, g, r, c.want-time.Second, policy.Waiting)
			wantAfter(t, g, r, c.want, policy.Approved)
		})
	}
}

func TestApproveOvertakesAnAppointmentAndCancelEndsIt(t *testing.T) {
	g, r := forLater(t, 1)
	wantRefusal(t, g, r, clickOn(r, "sam", policy.Cancel), "already waiting")
	approveIn(t, g, r, "noor", time.Hour)
	decide(t, g, r, policy.Approve, "sam")
	wantState(t, r, policy.Approved)

	g, r = forLater(t, 1)
	approveIn(t, g, r, "noor", time.Hour)
	decide(t, g, r, policy.Cancel, "lee")
	wantAfter(t, g, r, time.Hour, policy.Discarded)
}

func TestATimeAtWhichARunCouldNotApplyIsRefused(t *testing.T) {
	g, r := forLater(t, 1)
	g.Rules.Windows = []policy.Window{{Starts: period(10 * time.Hour), For: time.Hour, Reason: "batch"}}
	window := g.Rules.Windows[0].Starts.Next(g.Now)
	wantRefusal(t, g, r, clickFor(r, "noor", time.Time{}), "still to come")
	wantRefusal(t, g, r, clickFor(r, "noor", g.Now), "still to come")
	wantRefusal(t, g, r, clickFor(r, "noor", r.ExpiresAt), "expires on Sat 3 Jan 00:00 UTC")
	wantRefusal(t, g, r, clickFor(r, "noor", time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)), "expires on")
	wantRefusal(t, g, r, clickFor(r, "noor", window.Add(time.Minute)), "batch")
	wantRefusal(t, g, r, clickFor(r, "lee", window.Add(2*time.Hour)), "author")

	blocked := previewed(t, g, planOf("delete"), merged("lee"))
	wantRefusal(t, g, blocked, clickFor(blocked, "noor", window.Add(2*time.Hour)), "Not approved")
}

func TestAnApprovalLapsesIfTheRunCannotStartAtItsTime(t *testing.T) {
	t.Run("frozen by then", func(t *testing.T) {
		g, r := forLater(t, 1)
		approveIn(t, g, r, "noor", time.Hour)
		g.Env.Freeze = &policy.Freeze{By: "sam"}
		wantAfter(t, g, r, time.Hour, policy.Waiting)
		g.Env.Freeze = nil
		wantAfter(t, g, r, time.Hour+time.Minute, policy.Waiting)
		wantLapsed(t, g, r)
	})
	t.Run("the bot was down", func(t *testing.T) {
		g, r := forLater(t, 1)
		approveIn(t, g, r, "noor", time.Hour)
		wantAfter(t, g, r, time.Hour+policy.Lateness, policy.Waiting)
		wantLapsed(t, g, r)
	})
	t.Run("no worker took it", func(t *testing.T) {
		g, r := forLater(t, 1)
		approveIn(t, g, r, "noor", time.Hour)
		wantAfter(t, g, r, time.Hour, policy.Approved)
		g.Now = g.Now.Add(time.Hour + policy.Lateness)
		_, err := g.Claim(r, nil)
		must(t, err)
		wantLapsed(t, g, r)
	})
	t.Run("the second approval never came", func(t *testing.T) {
		g, r := forLater(t, 2)
		approveIn(t, g, r, "noor", time.Hour)
		wantAfter(t, g, r, time.Hour+policy.Lateness, policy.Waiting)
		wantLapsed(t, g, r)
	})
	t.Run("the glass was broken", func(t *testing.T) {
		g, r := forLater(t, 1)
		g.Rules.BreakGlass = []string{"ada"}
		approveIn(t, g, r, "noor", time.Hour)
		decide(t, g, r, policy.BreakGlass, "ada")
		wantAfter(t, g, r, time.Hour, policy.Waiting)
		if len(r.Lapsed()) != 1 {
			t.Errorf("the approval stands: %v", r.Decisions)
		}
	})
	t.Run("the approver was removed", func(t *testing.T) {
		g, r := forLater(t, 1)
		approveIn(t, g, r, "noor", time.Hour)
		g.Rules.Approvers = []string{"sam"}
		wantAfter(t, g, r, time.Hour, policy.Waiting)
	})
}

func TestAnApprovalWaitsForEveryFreezeToEnd(t *testing.T) {
	g, r := forLater(t, 1)
	wantRefusal(t, g, r, clickOn(r, "noor", policy.ApproveAfterFreeze), "not frozen")
	g.Rules.Windows = []policy.Window{{Starts: period(24 * time.Hour), For: 3 * time.Hour}}
	g.Now = g.Rules.Windows[0].Starts.Next(g.Now)
	decide(t, g, r, policy.ApproveAfterFreeze, "noor")
	wantAfter(t, g, r, 2*time.Hour, policy.Waiting)

	command := func(action policy.Action) {
		_, _, err := g.RunCommand(policy.Command{Action: action, Reason: "incident"}, policy.Requester{Slack: "ada"}, policy.Past{Runs: []*policy.Run{r}})
		must(t, err)
	}
	command(policy.AskFreeze)
	g.Now = g.Now.Add(10 * time.Hour)
	wantAfter(t, g, r, 0, policy.Waiting)
	command(policy.AskUnfreeze)
	wantAfter(t, g, r, 0, policy.Approved)
}

func TestAFreezeThatOutlastsTheCardCannotBeApprovedFor(t *testing.T) {
	g, r := forLater(t, 1)
	g.Rules.Windows = []policy.Window{{Starts: period(100 * time.Hour), For: 64 * time.Hour}}
	g.Now = g.Rules.Windows[0].Starts.Next(g.Now)
	r.ExpiresAt = g.Now.Add(24 * time.Hour)
	wantRefusal(t, g, r, clickOn(r, "noor", policy.ApproveAfterFreeze), "A longer `expires`")
}
