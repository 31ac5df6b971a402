package policy_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
)

// without is a preview in which a task changes web1, and these hosts are left out.
func without(hosts ...string) policy.PreviewResult {
	result := changesOn("web1")
	result.Preview.LeftOut = hosts
	return result
}

// applyLeaving approves and applies a run, which leaves these hosts behind, and returns the run that follows.
func applyLeaving(t *testing.T, g policy.Gate, r *policy.Run, behind ...string) *policy.Run {
	t.Helper()
	decide(t, g, r, policy.Approve, "noor")
	_, err := g.Claim(r, nil)
	must(t, err)
	next, err := g.End(r, policy.Applied, policy.Result{Ansible: policy.Fully, Behind: behind})
	must(t, err)
	return next
}

// fleetWith is a gate whose last apply lost these hosts.
func fleetWith(t *testing.T, behind ...string) policy.Gate {
	t.Helper()
	g := newGate()
	applyLeaving(t, g, previewed(t, g, without(), merged("mika")), behind...)
	wantBehind(t, g, behind...)
	return g
}

func wantBehind(t *testing.T, g policy.Gate, want ...string) {
	t.Helper()
	if got := g.Env.Playbook.Behind.Names(); !slices.Equal(got, want) {
		t.Fatalf("behind: %q, want %q", got, want)
	}
}

func askCatchUp(g policy.Gate, runs ...*policy.Run) (*policy.Run, error) {
	_, r, err := g.RunCommand(policy.Command{Action: policy.AskCatchUp}, policy.Requester{Slack: "sam"}, policy.Past{Runs: runs})
	return r, err
}

func TestAHostThatIsDownHoldsOneRunAndIsThenBehind(t *testing.T) {
	g := newGate()
	r := previewed(t, g, without("web2"), merged("mika"))
	wantRefusal(t, g, r, clickOn(r, "noor", policy.Approve), "not previewed: web2")
	wantRefusal(t, g, r, clickOn(r, "mika", policy.Waive), "second person")
	decide(t, g, r, policy.Waive, "noor")
	applyLeaving(t, g, r, "web2", "web3")
	wantBehind(t, g, "web2", "web3")
	if g.DriftCheckBlocker() != nil || g.Env.Applied.Commit != "head" {
		t.Errorf("the commit does not count as applied: %+v", g.Env)
	}

	for want, down := range map[string][]string{"warning hosts_down": {"web2"}, "hold hosts_down, warning hosts_down": {"web2", "web4"}} {
		if got := topics(g, previewed(t, g, without(down...), merged("mika"))); got != want {
			t.Errorf("with %q down the findings are %q, want %q", down, got, want)
		}
	}
	applyLeaving(t, g, previewed(t, g, without("web2"), merged("mika")), "web2")
	wantBehind(t, g, "web2")
}

func TestAHostThatIsBackIsBehindUntilItsBlindSpotsHaveRun(t *testing.T) {
	g := fleetWith(t, "web2")
	preview := &policy.Preview{Hosts: []string{"web1", "web2"}, Blind: []policy.Task{{Name: "migrate", Hosts: []string{"web2"}}}}
	wantState(t, previewed(t, g, policy.PreviewResult{Preview: preview}, merged("mika")), policy.Waiting)
	wantBehind(t, g, "web2")

	preview.Blind[0].Hosts = []string{"web1"}
	wantState(t, previewed(t, g, policy.PreviewResult{Preview: preview}, merged("mika")), policy.Unneeded)
	wantBehind(t, g)
}

func TestCatchUpRunsTheSettledCommitOnTheHostsBehindAndNeedsASecondPerson(t *testing.T) {
	g := fleetWith(t, "web2", "web3")
	g.Env.Noticed.Commit = "discarded"
	r, err := askCatchUp(g)
	must(t, err)
	if r.Commit != "head" || !slices.Equal(r.Request.Limit, []string{"web2", "web3"}) {
		t.Fatalf("the run is at %s, for %q", r.Commit, r.Request.Limit)
	}
	r.ID = 1
	must(t, g.Trace(r, nil, policy.Scope{Ansible: true}, nil))
	result := changesOn("web2")
	result.Preview.LeftOut = []string{"web3"}
	must(t, g.Preview(r, result, policy.SavedHashes{}))
	wantRefusal(t, g, r, clickOn(r, "sam", policy.Approve), "second person")
	if next := applyLeaving(t, g, r, "web3"); next != nil || g.Env.PartApplied {
		t.Errorf("the catch-up left a remainder: %+v", next)
	}
	wantBehind(t, g, "web3")
}

func TestCatchUpIsRefused(t *testing.T) {
	refused := func(g policy.Gate, why string, open ...*policy.Run) {
		t.Helper()
		if _, err := askCatchUp(g, open...); err == nil || !strings.Contains(err.Error(), why) {
			t.Errorf("got %v, want a refusal that says %q", err, why)
		}
	}
	g := fleetWith(t, "web2")
	g.Env.Playbook.Behind = nil
	refused(g, "No host of prod is behind")

	g = fleetWith(t, "web2")
	g.Env.PartApplied = true
	refused(g, "not up to date either")

	g = fleetWith(t, "web2")
	refused(g, "still open", previewed(t, g, without(), merged("mika")))
}

func TestADriftCheckPassesOverHostsThatAreBehind(t *testing.T) {
	for name, c := range map[string]struct {
		leftOut, behind []string
		problem         policy.Problem
		want            policy.Condition
	}{
		"still behind":        {leftOut: []string{"web2"}, behind: []string{"web2"}, want: policy.Clean},
		"another one is down": {leftOut: []string{"web2", "web3"}, behind: []string{"web2"}, want: policy.CheckFailed},
		"it has left":         {want: policy.Clean},
		"the check broke":     {problem: policy.InventoryFailed, behind: []string{"web2"}, want: policy.CheckFailed},
	} {
		t.Run(name, func(t *testing.T) {
			g := fleetWith(t, "web2")
			g.RecordDriftCheck(nil, policy.PreviewResult{Preview: &policy.Preview{Hosts: []string{"web1"}, LeftOut: c.leftOut, Problem: c.problem}}, nil)
			wantBehind(t, g, c.behind...)
			if got := g.Env.Drift.Condition; got != c.want {
				t.Errorf("the check found %s, want %s", got, c.want)
			}
		})
	}
}

func TestHostsBehindUpstreamAreOnlyAWarning(t *testing.T) {
	g := newGate()
	g.Upstream = []*policy.Environment{fleetWith(t, "web2").Env}
	if got := topics(g, previewed(t, g, without(), merged("mika"))); got != "warning hosts_down" {
		t.Errorf("the findings are %q", got)
	}
}
