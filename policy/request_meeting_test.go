package policy_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/plangate/plangate/policy"
)

// These tests are about a request that meets something else: a merge, another request, or an earlier environment.

// overtake has a merge replace a run that has yet to be traced.
func (s *story) overtake(r *policy.Run, sha string) *policy.Run {
	s.t.Helper()
	cause, _ := s.Env.Notice(policy.BranchState{Version: policy.Version{Commit: sha, Settings: "settings"}})
	must(s.t, s.Supersede(r, "overtaken"))
	return s.add(s.StartInPlaceOf(r, cause))
}

// failPlanning ends a run before it has a preview, and returns the one that follows it.
func (s *story) failPlanning(r *policy.Run) *policy.Run {
	s.t.Helper()
	next, err := s.End(r, policy.Failed, policy.Result{})
	must(s.t, err)
	return s.add(next)
}

func storyWithAHostBehind(t *testing.T) *story {
	s := newStory(t)
	s.end(s.merge("b", "mika", anUpdate), "sam", policy.Applied, policy.Result{Ansible: policy.Fully, Behind: []string{"web2"}})
	return s
}

func TestAFailedRequestDoesNotFreeItsAskerToApproveWhatItDisplaced(t *testing.T) {
	s := newStory(t)
	partial := s.preview(s.ask("noor", policy.AskPlan, policy.Request{Target: []string{"a.b"}}), anUpdate)
	s.approvers(s.preview(s.apply(partial, "sam"), anUpdate), "mika sam")

	back := s.failPlanning(s.ask("noor", policy.AskPlan, policy.Request{Target: []string{"no.such"}}))
	s.approvers(s.preview(back, anUpdate), "mika sam")
}

func TestAMergeThatOvertakesACatchUpGetsItsCard(t *testing.T) {
	s := storyWithAHostBehind(t)
	if r := s.overtake(s.ask("noor", policy.AskCatchUp, policy.Request{}), "c"); r.Commit != "c" || r.Request.Special() {
		t.Errorf("got %q at %s", r.Request, r.Commit)
	}
}

func TestAFailedCatchUpLeavesOnlyItsHostsBehind(t *testing.T) {
	s := storyWithAHostBehind(t)
	r := s.preview(s.ask("noor", policy.AskCatchUp, policy.Request{}), changesOn("web2"))
	s.end(r, "sam", policy.Failed, policy.Result{Ansible: policy.Partly})
	wantBehind(t, s.Gate, "web2")
	if blocker := s.DriftCheckBlocker(); blocker != nil {
		t.Errorf("the other hosts are not checked: %s", blocker.Summary)
	}
	s.ask("noor", policy.AskCatchUp, policy.Request{})
}

func TestAMergeThatOvertakesARollbackGetsItsCardAfterwards(t *testing.T) {
	s := newStory(t)
	s.apply(s.merge("b", "mika", anUpdate), "sam")
	rollback := s.overtake(s.ask("noor", policy.AskRollback, policy.Request{}), "fix")
	next := s.apply(s.preview(rollback, anUpdate), "sam")
	if next == nil || next.Commit != "fix" {
		t.Fatalf("after the rollback came %+v", next)
	}
	s.needsClick(s.preview(next, anUpdate, merged("mika")))

	// A card that was there when the rollback was asked for does not come back.
	s.apply(next, "sam")
	s.merge("c", "mika", anUpdate)
	if next := s.apply(s.rollBack(), "sam"); next != nil {
		t.Errorf("it rolls forward by itself, to %s", next.Commit)
	}
}

func TestTheCardThatAFailedUnlockDisplacedComesBack(t *testing.T) {
	s := newStory(t)
	s.merge("b", "mika", anUpdate)
	r := s.preview(s.ask("noor", policy.AskUnlock, policy.Request{}), policy.PreviewResult{Recovery: policy.Recovery{Lock: policy.StateLock{ID: "1"}}})
	if early := s.Successor(r); early != nil {
		t.Errorf("it came back beside the unlock: %+v", early)
	}
	if next := s.end(r, "sam", policy.Failed, policy.Result{}); next == nil || next.Commit != "b" {
		t.Errorf("got %+v", next)
	}
}

func TestNewOutputsDoNotUndoOrFinishARequest(t *testing.T) {
	arrange := map[string]func(*story) *policy.Run{
		"rollback": func(s *story) *policy.Run { return s.rollBack("b") },
		"destroy": func(s *story) *policy.Run {
			return s.preview(s.ask("ada", policy.AskDestroy, policy.Request{}), noChanges)
		},
		"canary": func(s *story) *policy.Run { return s.preview(s.ask("noor", policy.AskPlan, canary), anUpdate) },
	}
	for name, request := range arrange {
		t.Run("after a failed "+name, func(t *testing.T) {
			s := newStory(t)
			s.apply(s.merge("b", "mika", anUpdate), "sam")
			r := request(s)
			s.end(r, "sam", policy.Failed, policy.Result{})
			if next, err := s.OutputsChanged(r, "network"); next != nil || err != nil {
				t.Errorf("got %+v and %v", next, err)
			}
		})
	}
	for name, want := range map[string]string{"destroy": "nothing", "canary": "remainder"} {
		t.Run("during a "+name, func(t *testing.T) {
			s := newStory(t)
			r := arrange[name](s)
			decide(t, s.Gate, r, policy.Approve, "sam")
			_, err := s.Claim(r, nil)
			must(t, err)
			_, err = s.OutputsChanged(r, "network")
			must(t, err)
			next, err := s.End(r, policy.Applied, policy.Result{})
			must(t, err)
			got := "nothing"
			if next != nil {
				got = next.Request.String()
			}
			if got != want {
				t.Errorf("then came %q, want %q", got, want)
			}
		})
	}
}

func TestPlanAgainReplacesNothingTwice(t *testing.T) {
	for name, c := range map[string]struct {
		result policy.Result
		want   []string
	}{
		"the playbook failed": {result: policy.Result{Terraform: policy.Fully, Ansible: policy.Partly}},
		"Terraform stopped": {
			result: policy.Result{Terraform: policy.Partly, Completion: policy.Completion{Finished: []string{"a.done"}, Destroyed: []string{"a.gone"}}},
			want:   []string{"a.left"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t)
			r := s.preview(s.ask("noor", policy.AskPlan, policy.Request{Replace: []string{"a.done", "a.gone", "a.left"}}), anUpdate)
			s.end(r, "sam", policy.Failed, c.result)
			next, err := s.Decide(r, clickOn(r, "noor", policy.PlanAgain))
			must(t, err)
			if !slices.Equal(next.Request.Replace, c.want) {
				t.Errorf("it replaces %q, want %q", next.Request.Replace, c.want)
			}
		})
	}
}

func TestARootThatLeftBeforeItSettledCanBeDestroyedAndUnlocked(t *testing.T) {
	for _, action := range []policy.Action{policy.AskDestroy, policy.AskUnlock} {
		s := &story{Gate: newGate(), t: t}
		s.Env.Noticed.Commit = ""
		s.end(s.merge("a", "lee", anUpdate), "sam", policy.Failed, policy.Result{})
		cause, _ := s.Env.Notice(policy.BranchState{Version: policy.Version{Commit: "removal", Settings: "settings"}})
		s.failPlanning(s.add(s.Start(cause, "")))
		if r := s.ask("ada", action, policy.Request{}); r.Commit != "a" {
			t.Errorf("%s runs at %s", action, r.Commit)
		}
	}
}

func TestARunThatStaysRolledBackPromisesNoPromotion(t *testing.T) {
	s := newStory(t)
	s.Rules.Soak = 1
	s.apply(s.merge("b", "mika", anUpdate), "sam")
	s.apply(s.rollBack("b"), "sam")
	wantState(t, s.preview(s.add(s.Start(policy.AfterUpstream, "")), noChanges), policy.Unneeded)
	if got := topics(s.Gate, s.preview(s.add(s.Start(policy.AfterUpstream, "")), anUpdate)); got != "" {
		t.Errorf("at the old commit, the findings are %q", got)
	}
	if got := topics(s.Gate, s.merge("c", "mika", noChanges)); !strings.Contains(got, "verification") {
		t.Errorf("at a new commit, the findings are %q", got)
	}
}

func TestARequestThatNeverWaitedForAProbationStaysExpired(t *testing.T) {
	s := newStory(t)
	s.Upstream = []*policy.Environment{{Name: "stg", Probation: policy.Probation{Stage: policy.VerifyFailed}}}
	s.UpdateProbations()
	r := s.preview(s.ask("ada", policy.AskDestroy, policy.Request{}), planOf("delete"))
	s.Now = r.ExpiresAt
	_, err := s.Expire(r)
	must(t, err)
	s.Upstream[0].Probation = policy.Probation{}
	if s.UpdateProbations() {
		t.Error("the destroy is planned again by itself")
	}
}

func TestARunThatSettlesTwiceKeepsItsArguments(t *testing.T) {
	s := newStory(t)
	result := withPlaybook(policy.PreviewResult{Plan: &policy.Plan{Arguments: policy.Arguments{"a.b": {"tags"}}}})
	s.apply(s.preview(s.ask("noor", policy.AskPlan, policy.Request{}), result), "sam")
	if len(s.Env.SettledArguments) != 1 {
		t.Errorf("got %v", s.Env.SettledArguments)
	}
}

func TestADisplacedCardComesBackAtTheSettledCommitToo(t *testing.T) {
	s := newStory(t)
	repeated := s.preview(s.ask("noor", policy.AskPlan, canary), anUpdate)
	s.preview(s.apply(repeated, "sam"), anUpdate)
	back := s.failPlanning(s.ask("noor", policy.AskPlan, policy.Request{Limit: []string{"typo"}}))
	if back == nil {
		t.Fatal("the remainder has no card")
	}
	s.approvers(s.preview(back, anUpdate), "mika sam")
}

func TestAnUnlockOrACatchUpLeavesLaterCardsStanding(t *testing.T) {
	for kind, want := range map[policy.Action]bool{"": true, policy.AskRollback: true, policy.AskUnlock: false, policy.AskCatchUp: false} {
		r := policy.Run{State: policy.Applied, Request: policy.Request{Kind: kind}}
		if r.OutdatesLater() != want {
			t.Errorf("after %q, later environments are planned again: %t", kind, !want)
		}
	}
}

func TestAMergeNeedsAClickToUndoHalfADestroyOrRollback(t *testing.T) {
	for _, action := range []policy.Action{policy.AskDestroy, policy.AskRollback} {
		s := newStory(t)
		s.apply(s.merge("b", "mika", anUpdate), "sam")
		s.end(s.preview(s.ask("ada", action, policy.Request{}), anUpdate), "sam", policy.Failed, policy.Result{})
		next := s.merge("c", "mika", anUpdate)
		s.needsClick(next)
		s.apply(next, "sam")

		s.Rules.Approvals = 0
		later := s.merge("d", "mika", anUpdate)
		must(t, s.Release(later))
		wantState(t, later, policy.Approved)
	}
}

func TestAMergeNeedsAClickToFinishWhatACanaryBegan(t *testing.T) {
	s := newStory(t)
	s.merge("b", "mika", anUpdate)
	s.apply(s.preview(s.ask("noor", policy.AskPlan, canary), anUpdate, merged("mika")), "sam")
	s.needsClick(s.merge("c", "lee", anUpdate))
}
