package policy_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
)

// story is an environment with both tools, and its runs, newest first. Its commit "a" is applied.
type story struct {
	policy.Gate
	t       *testing.T
	runs    []*policy.Run
	unsaved []int64
}

var (
	anUpdate  = withPlaybook(planOf("update"))
	noChanges = withPlaybook(policy.PreviewResult{Plan: &policy.Plan{}})
)

func withPlaybook(result policy.PreviewResult) policy.PreviewResult {
	result.Preview = &policy.Preview{Hosts: []string{"web1"}}
	return result
}

func newStory(t *testing.T) *story {
	s := &story{Gate: newGate(), t: t}
	s.Env.Noticed.Commit = ""
	s.apply(s.merge("a", "lee", anUpdate), "sam")
	return s
}

func (s *story) add(r *policy.Run) *policy.Run {
	if r != nil {
		r.ID = int64(len(s.runs) + 1)
		s.Env.LastRun = r.ID
		s.runs = slices.Insert(s.runs, 0, r)
	}
	return r
}

func (s *story) merge(sha, author string, result policy.PreviewResult) *policy.Run {
	cause, _ := s.Env.Notice(policy.BranchState{
		Version: policy.Version{Commit: sha, Settings: "settings"}, Unapplied: append(slices.Clone(s.Env.Unapplied), policy.PendingCommit{SHA: sha}),
	})
	return s.preview(s.add(s.Start(cause, "")), result, merged(author))
}

func (s *story) preview(r *policy.Run, result policy.PreviewResult, commits ...policy.Commit) *policy.Run {
	s.t.Helper()
	both := policy.Tools{Terraform: true, Ansible: true}
	must(s.t, s.Trace(r, commits, s.Env.ScopeOf(r, both, policy.Tools{Terraform: true}), nil))
	if result.Preview != nil && r.Scope.Ansible {
		result.Preview = new(*result.Preview)
	} else {
		result.Preview = nil
	}
	if !r.Scope.Terraform {
		result.Plan = nil
	}
	must(s.t, s.Preview(r, result, policy.SavedHashes{}))
	return r
}

func (s *story) command(who string, action policy.Action, q policy.Request) (*policy.Run, error) {
	past := policy.Past{Runs: s.runs, Unsaved: s.unsaved}
	if i := slices.IndexFunc(s.runs, func(r *policy.Run) bool { return r.ID == q.To }); i >= 0 {
		past.Named = s.runs[i]
	}
	_, r, err := s.RunCommand(policy.Command{Action: action, Request: q}, policy.Requester{Slack: who}, past)
	return s.add(r), err
}

func (s *story) ask(who string, action policy.Action, q policy.Request) *policy.Run {
	s.t.Helper()
	r, err := s.command(who, action, q)
	must(s.t, err)
	return r
}

func (s *story) refuses(who string, action policy.Action, q policy.Request, why string) {
	s.t.Helper()
	_, err := s.command(who, action, q)
	if refusal, ok := errors.AsType[policy.Refusal](err); !ok || !strings.Contains(string(refusal), why) {
		s.t.Errorf("%s by %s: got %v, want a refusal that says %q", action, who, err, why)
	}
}

// end approves and applies a run, and returns the one that follows it.
func (s *story) end(r *policy.Run, approver string, state policy.State, result policy.Result) *policy.Run {
	s.t.Helper()
	decide(s.t, s.Gate, r, policy.Approve, approver)
	_, err := s.Claim(r, nil)
	must(s.t, err)
	next, err := s.End(r, state, result)
	must(s.t, err)
	return s.add(next)
}

func (s *story) apply(r *policy.Run, approver string) *policy.Run {
	s.t.Helper()
	return s.end(r, approver, policy.Applied, policy.Result{})
}

func (s *story) approvers(r *policy.Run, want string) {
	s.t.Helper()
	if got := permitted(s.Gate, r, policy.Approve); got != want {
		s.t.Errorf("run %d can be approved by %q, want %q", r.ID, got, want)
	}
}

// needsClick expects a run to wait even where merges do not.
func (s *story) needsClick(r *policy.Run) {
	s.t.Helper()
	g := s.Gate
	g.Rules.Approvals = 0
	must(s.t, g.Release(r))
	wantState(s.t, r, policy.Waiting)
}

var canary = policy.Request{Limit: []string{"web1"}}

func TestWhoeverAsksIsAnAuthorThroughEveryNewPlan(t *testing.T) {
	for name, q := range map[string]policy.Request{"replace": {Replace: []string{"a.b"}}, "target": {Target: []string{"a.b"}}, "limit": canary} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			r := s.preview(s.ask("noor", policy.AskPlan, q), anUpdate, merged("lee"))
			s.approvers(r, "mika sam")
			s.needsClick(r)
			wantRefusal(t, s.Gate, r, clickOn(r, "noor", policy.Approve), "You asked for this run")

			r = s.preview(s.end(r, "sam", policy.Stale, policy.Result{}), anUpdate, merged("lee"))
			s.approvers(r, "mika sam")
			restored, err := s.Restore(r)
			must(t, err)
			r = s.preview(s.add(restored), anUpdate, merged("lee"))
			again, err := s.Decide(r, clickOn(r, "mika", policy.PlanAgain))
			must(t, err)
			s.approvers(s.preview(s.add(again), anUpdate, merged("lee")), "sam")
			if again.Request.String() != "plan --"+name+"="+slices.Concat(q.Replace, q.Target, q.Limit)[0] {
				t.Errorf("the request has become %q", again.Request)
			}
		})
	}
}

func TestInATeamOfTwoEachCoversWhatTheOtherDid(t *testing.T) {
	s := newStory(t)
	s.Rules.Approvers = []string{"mika", "noor"}
	r := s.preview(s.ask("noor", policy.AskPlan, canary), anUpdate, merged("mika"))
	decide(t, s.Gate, r, policy.Approve, "noor")
	wantState(t, r, policy.Waiting)
	decide(t, s.Gate, r, policy.Approve, "mika")
	wantState(t, r, policy.Approved)
}

func TestAPlainPlanMakesAnAuthorOnlyIfNothingIsPredicted(t *testing.T) {
	s := newStory(t)
	s.merge("b", "mika", anUpdate)
	s.approvers(s.preview(s.ask("noor", policy.AskPlan, policy.Request{}), anUpdate, merged("mika")), "noor sam")

	r := s.preview(s.ask("noor", policy.AskPlan, policy.Request{}), noChanges, merged("mika"))
	s.approvers(r, "sam")
	s.needsClick(r)
	if s.Env.Settled.Commit != "b" {
		t.Error("a commit that needs nothing was not settled")
	}
	wantState(t, s.preview(s.ask("noor", policy.AskPlan, policy.Request{}), policy.PreviewResult{Plan: &policy.Plan{}}), policy.Unneeded)
}

func TestAPartialRunSettlesNothingAndItsRemainderKeepsTheAuthors(t *testing.T) {
	s := newStory(t)
	open := s.merge("b", "mika", anUpdate)
	partial := s.preview(s.ask("noor", policy.AskPlan, canary), anUpdate, merged("mika"))
	wantState(t, open, policy.Superseded)
	rest := s.preview(s.apply(partial, "sam"), anUpdate, merged("mika"))
	if s.Env.Settled.Commit != "a" || s.DriftCheckBlocker() == nil || partial.Scope.Terraform || !rest.Scope.Terraform || rest.Request.Partial() {
		t.Errorf("after %+v, the remainder is %+v in %+v", partial.Scope, rest, s.Env)
	}
	s.approvers(rest, "sam")
	s.needsClick(rest)
	if next := s.apply(rest, "sam"); next != nil || s.Env.Applied.Commit != "b" || len(s.Notes()) > 0 {
		t.Errorf("the remainder left %+v, and then came %+v", s.Env, next)
	}
}

func TestAnEmptyRemainderCompletesOnlyWhatPartialRunsLeft(t *testing.T) {
	s := newStory(t)
	s.merge("b", "mika", anUpdate)
	rest := s.apply(s.preview(s.ask("noor", policy.AskPlan, canary), anUpdate, merged("mika")), "sam")
	wantState(t, s.preview(rest, noChanges, merged("mika")), policy.Unneeded)
	if s.Env.Applied.Commit != "b" || s.Env.PartApplied {
		t.Errorf("got %+v", s.Env)
	}

	s.end(s.merge("c", "mika", anUpdate), "sam", policy.Failed, policy.Result{})
	rest = s.apply(s.preview(s.ask("noor", policy.AskPlan, canary), anUpdate, merged("mika")), "sam")
	wantState(t, s.preview(rest, noChanges, merged("mika")), policy.Waiting)
}

func TestTheOpenRunComesBackIfARequestAppliesNothing(t *testing.T) {
	s := newStory(t)
	if next, err := s.End(s.ask("noor", policy.AskPlan, canary), policy.Failed, policy.Result{}); next != nil || err != nil {
		t.Errorf("with nothing open, got %+v and %v", next, err)
	}
	s.merge("b", "mika", anUpdate)
	next, err := s.End(s.ask("noor", policy.AskPlan, canary), policy.Failed, policy.Result{})
	must(t, err)
	s.approvers(s.preview(s.add(next), anUpdate, merged("mika")), "noor sam")

	r := s.preview(s.ask("noor", policy.AskPlan, canary), anUpdate, merged("mika"))
	if next, err = s.Decide(r, clickOn(r, "noor", policy.Discard)); err != nil || next.Commit != "b" || next.Request.Special() {
		t.Errorf("after Discard, got %+v and %v", next, err)
	}
}

func TestARequestOutlivesOnlyTheMergeThatOvertakesItUnseen(t *testing.T) {
	s := newStory(t)
	r := s.ask("noor", policy.AskPlan, canary)
	s.Env.Noticed.Commit = "b"
	if r = s.StartInPlaceOf(r, policy.CodeChanged); r.Commit != "b" || !r.Request.Partial() {
		t.Errorf("got %+v", r)
	}
	if r = s.StartInPlaceOf(s.preview(r, anUpdate), policy.CodeChanged); r.Request.Special() {
		t.Errorf("got %+v", r)
	}
}

func TestTheDigestCoversTheRequest(t *testing.T) {
	s := newStory(t)
	r := s.preview(s.ask("noor", policy.AskPlan, canary), anUpdate)
	shown := r.Shown()
	if r.Request.Limit = []string{"all"}; r.Shown() == shown {
		t.Error("the limit can change unnoticed")
	}
}

func (s *story) rollBack(undone ...string) *policy.Run {
	s.t.Helper()
	r := s.ask("noor", policy.AskRollback, policy.Request{})
	for _, sha := range undone {
		r.Request.Reversal.Commits = append(r.Request.Reversal.Commits, policy.PendingCommit{SHA: sha})
	}
	return s.preview(r, noChanges)
}

func TestARollbackHoldsUntilTheNextMerge(t *testing.T) {
	s := newStory(t)
	s.refuses("noor", policy.AskRollback, policy.Request{}, "no commit that was applied to prod before")
	s.apply(s.merge("b", "mika", anUpdate), "sam")
	replaces := s.merge("c", "mika", withPlaybook(planOf("delete", "create")))
	decide(t, s.Gate, replaces, policy.AllowDestroy, "sam")
	s.apply(replaces, "sam")

	r := s.rollBack("c")
	s.approvers(r, "mika sam")
	s.needsClick(r)
	if next := s.apply(r, "mika"); r.Commit != "b" || next != nil || !slices.Equal(r.Request.Reversal.Lost, []string{"aws_instance.web"}) {
		t.Errorf("got %+v, and then %+v", r, next)
	}
	further := s.rollBack("b")
	if s.apply(further, "mika"); further.Comeback.Rollback != 0 {
		t.Errorf("a second rollback brings back %+v", further.Comeback)
	}
	if got := s.Notes(); s.Env.Settled.Commit != "a" || len(s.Env.Unapplied) != 2 || !slices.Equal(got, []string{"Rolled back to a by run 5."}) {
		t.Errorf("a second rollback left %q in %+v", got, s.Env)
	}
	unasked, err := s.OutputsChanged(s.runs[0], "network")
	must(t, err)
	if s.preview(s.add(unasked), noChanges); unasked.Commit != "a" || s.Env.RolledBack == nil {
		t.Errorf("a run at %s came by itself, and left %+v", unasked.Commit, s.Env)
	}

	forward := s.merge("d", "lee", anUpdate)
	s.needsClick(forward)
	if back := forward.Comeback; back.Rollback != 5 || len(back.Commits) != 2 {
		t.Errorf("the merge brings back %+v", back)
	}
	if s.apply(forward, "sam"); len(s.Notes())+len(s.Env.Unapplied) > 0 || s.rollBack().Commit != "a" {
		t.Errorf("got %+v", s.Env)
	}
}

func TestARollbackToALaterRunSaysWhatItBringsBack(t *testing.T) {
	s := storyOfTwoApplies(t)
	s.apply(s.rollBack("b"), "sam")
	b := merged("mika")
	b.SHA = "b"
	if r := s.preview(s.ask("noor", policy.AskRollback, policy.Request{To: 2}), anUpdate, b); r.Comeback.Rollback != 3 || len(r.Comeback.Commits) != 1 {
		t.Errorf("got %+v", r.Comeback)
	}
}

func TestARollbackGoesOnlyToWhatWasApplied(t *testing.T) {
	s := newStory(t)
	decide(t, s.Gate, s.merge("b", "mika", anUpdate), policy.Discard, "sam")
	s.apply(s.merge("c", "mika", anUpdate), "sam")
	for to, why := range map[int64]string{2: "did not apply its commit", 3: "has the commit of run 3 already", 9: "has no run 9"} {
		s.refuses("noor", policy.AskRollback, policy.Request{To: to}, why)
	}
	s.refuses("noor", policy.AskRollback, policy.Request{Undo: 1}, "no longer the last")
	s.refuses("kim", policy.AskRollback, policy.Request{}, "Only approvers")
	s.refuses("noor", policy.AskRollback, canary, "Only /plangate plan takes --limit")

	s.end(s.merge("d", "mika", anUpdate), "sam", policy.Failed, policy.Result{})
	if r := s.rollBack("d"); r.Commit != "c" {
		t.Errorf("after a failed apply it goes to %s", r.Commit)
	}
	s.Upstream = []*policy.Environment{{Name: "stg", PartApplied: true}}
	s.approvers(s.preview(s.ask("noor", policy.AskRollback, policy.Request{To: 1}), anUpdate), "mika sam")
}

func TestADestroyedEnvironmentStaysDown(t *testing.T) {
	s := newStory(t)
	s.Env.Drift.Condition = policy.Drifted
	s.merge("removal", "mika", anUpdate)
	s.refuses("noor", policy.AskDestroy, policy.Request{}, "Only admins may destroy")
	r := s.preview(s.ask("ada", policy.AskDestroy, policy.Request{}), planOf("delete"))
	wantRefusal(t, s.Gate, r, clickOn(r, "noor", policy.PlanAgain), "Only admins may destroy")
	wantRefusal(t, s.Gate, r, clickOn(r, "noor", policy.Approve), "Allow destroy")
	protected := s.Gate
	protected.Rules.Destroy.Never = []string{"*"}
	wantRefusal(t, protected, r, clickOn(r, "noor", policy.AllowDestroy), "taken out of destroy.never")
	decide(t, s.Gate, r, policy.AllowDestroy, "noor")
	if next := s.apply(r, "noor"); next != nil || r.Commit != "a" || r.Scope.Ansible {
		t.Errorf("got %+v, and then %+v", r, next)
	}

	s.Env.Drift.ExtraAt = s.Now
	unasked, err := s.OutputsChanged(r, "network")
	if s.Tick(); unasked != nil || err != nil || s.Env.Drift.Pending || len(s.Notes()) != 1 {
		t.Errorf("got %+v and %v in %+v", unasked, err, s.Env)
	}
	s.refuses("noor", policy.AskDrift, policy.Request{}, "was destroyed by run 3")
	s.refuses("ada", policy.AskDestroy, policy.Request{}, "was destroyed by run 3")

	rebuild := s.merge("b", "mika", withPlaybook(planOf("create")))
	s.needsClick(rebuild)
	if s.apply(rebuild, "sam"); rebuild.Comeback.Destroy != r.ID || len(s.Notes()) > 0 {
		t.Errorf("got %+v and %q", rebuild.Comeback, s.Notes())
	}
}

func TestAnUnlockWaitsForPlangatesOwnTools(t *testing.T) {
	s := newStory(t)
	s.Env.Drift.Pending = true
	s.refuses("noor", policy.AskUnlock, policy.Request{}, "A drift check")
	s.Env.Drift.Pending = false
	planning := s.ask("mika", policy.AskPlan, policy.Request{})
	s.refuses("noor", policy.AskUnlock, policy.Request{}, "is being planned")

	s.end(s.preview(planning, anUpdate), "sam", policy.Interrupted, policy.Result{Unknown: true})
	s.Env.UninspectedRun = planning.ID
	s.refuses("noor", policy.AskUnlock, policy.Request{}, "may still be running")
	s.Env.UninspectedRun = 0
	for _, found := range []policy.Inspection{{Running: true}, {Elsewhere: "/on/another/node"}} {
		planning.Result.Inspection = &found
		s.refuses("noor", policy.AskUnlock, policy.Request{}, "/plangate clear prod")
	}

	planning.Result.Inspection = &policy.Inspection{}
	s.unsaved = []int64{planning.ID}
	r := s.ask("noor", policy.AskUnlock, policy.Request{})
	found := policy.Recovery{From: r.Request.Recovery.From, Lock: policy.StateLock{ID: "1234"}}
	s.approvers(s.preview(r, policy.PreviewResult{Recovery: found}), "mika sam")
	s.needsClick(r)
	if next := s.apply(r, "mika"); found.From != planning.ID || s.Env.LockedByRun != planning.ID || !s.Env.PartApplied || next.Request.Special() {
		t.Errorf("got %+v, and then %+v", s.Env, next)
	}
}

func TestOptionsAreData(t *testing.T) {
	for _, q := range []policy.Request{
		{Replace: []string{"-destroy"}}, {Replace: []string{"aws_instance.web[blue]"}}, {Replace: []string{"data.a.b"}}, {Target: []string{"a.b -lock=false"}},
		{Replace: []string{`module.a.module.b["x"]`}}, {Target: []string{"web"}},
		{Limit: []string{"@/etc/passwd"}}, {Limit: []string{"web:@hosts"}}, {Limit: []string{"web,@hosts"}},
		{Limit: []string{"-e"}}, {Limit: []string{""}}, {Tags: []string{"a\nb"}}, {SkipTags: []string{"a\u202eb"}},
	} {
		if q.Kind = policy.AskPlan; q.Check() == nil {
			t.Errorf("%q was let through", q)
		}
	}
	must(t, policy.Request{
		Kind: policy.AskPlan, Replace: []string{`module.a["x.y"].module.b[0].aws_instance.web["a b"]`},
		Target: []string{"module.network", "data.aws_ami.debian"}, Limit: []string{"web*:&eu:!web[0]", `~db\d+`},
	}.Check())
}

func TestAnAddressHasToMatch(t *testing.T) {
	inState := []string{"a.web[0]", "module.net.a.vpc", "a.kept"}
	plan := &policy.Plan{Changes: []policy.Change{
		{Address: "a.web[0]", Actions: []string{"delete", "create"}}, {Address: "a.new", Actions: []string{"create"}},
	}}
	if f := (policy.Request{Replace: []string{"a.web[0]"}, Target: []string{"a.web", "module.net", "a.new"}}).Unmatched(plan, inState); f != nil {
		t.Error(f)
	}
	for why, q := range map[string]policy.Request{
		"--target=a.we matches nothing":   {Target: []string{"a.web", "a.we"}},
		"--replace=a.new matches nothing": {Replace: []string{"a.new"}},
		"with its key":                    {Replace: []string{"a.web"}},
		"would replace nothing":           {Replace: []string{"a.kept"}},
	} {
		if f := q.Unmatched(plan, inState); f == nil || !strings.Contains(f.Summary, why) {
			t.Errorf("got %v, want %q", f, why)
		}
	}
}
