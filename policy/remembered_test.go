package policy_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

// These tests are about what an environment remembers across a new name, another branch or a restore.

// lookAgain notices the same commit under other settings, and returns the cause of the run that this calls for.
func (s *story) lookAgain(commit string) policy.Cause {
	state := policy.BranchState{Version: policy.Version{Commit: commit, Settings: "other"}, Unapplied: []policy.PendingCommit{{SHA: "a"}, {SHA: "b"}}}
	if s.Env.First == "" {
		state.Resumes = &s.Env.FormerBranches[len(s.Env.FormerBranches)-1]
	}
	cause, _ := s.Env.Notice(state)
	return cause
}

func (s *story) renameBranch() policy.Cause {
	commit := s.Env.Noticed.Commit
	s.Env.Follow(s.Env.Repo, "trunk")
	return s.lookAgain(commit)
}

// rename returns what is left under the old name.
func (s *story) rename() (former policy.Environment) {
	former = *s.Env
	*s.Env = policy.Environment{Name: "live"}
	s.Env.Inherit(former)
	s.lookAgain(former.Noticed.Commit)
	former.HandOver(false)
	return former
}

func storyOfTwoApplies(t *testing.T) *story {
	s := newStory(t)
	s.apply(s.merge("b", "mika", anUpdate), "sam")
	return s
}

func TestARollbackOutlastsARenamedBranch(t *testing.T) {
	s := storyOfTwoApplies(t)
	s.apply(s.rollBack("b"), "sam")
	if r := s.preview(s.add(s.Start(s.renameBranch(), "")), noChanges); r.Commit != "a" || s.Env.RolledBack == nil {
		t.Errorf("a run at %s came by itself, and left %q", r.Commit, s.Notes())
	}
}

func TestARollbackOutlastsABranchThatIsRenamedWhileItApplies(t *testing.T) {
	s := storyOfTwoApplies(t)
	r := s.rollBack("b")
	decide(t, s.Gate, r, policy.Approve, "sam")
	_, err := s.Claim(r, nil)
	must(t, err)
	s.Env.NextRunCause = s.renameBranch()
	next, err := s.End(r, policy.Applied, policy.Result{})
	if must(t, err); next.Commit != "a" || s.Env.Applied.Commit != "a" {
		t.Errorf("a run at %s came by itself, with %s taken for applied", next.Commit, s.Env.Applied.Commit)
	}
}

func TestARollbackReachesBackPastANewNameOrBranch(t *testing.T) {
	for name, change := range map[string]func(*story){"name": func(s *story) { s.rename() }, "branch": func(s *story) { s.renameBranch() }} {
		for _, to := range []int64{0, 1} {
			s := storyOfTwoApplies(t)
			change(s)
			if r, err := s.command("noor", policy.AskRollback, policy.Request{To: to}); err != nil || r.Commit != "a" {
				t.Errorf("with a new %s, to run %d: %v", name, to, err)
			}
		}
	}
}

func TestARollbackReachesNoOtherHistory(t *testing.T) {
	s := storyOfTwoApplies(t)
	s.Env.Follow("acme/other", "main")
	s.apply(s.merge("c", "mika", anUpdate), "sam")
	s.refuses("noor", policy.AskRollback, policy.Request{To: 1}, "another branch")

	s = storyOfTwoApplies(t)
	*s.Env = s.rename() // the old name is given to other infrastructure
	s.apply(s.merge("c", "mika", anUpdate), "sam")
	s.refuses("noor", policy.AskRollback, policy.Request{To: 1}, "has no run 1")
}

func TestAnHeirWithItsOwnHistoryNeedsAClickToUndoARollbackOrADestroy(t *testing.T) {
	for _, action := range []policy.Action{policy.AskRollback, policy.AskDestroy} {
		former := storyOfTwoApplies(t)
		former.apply(former.preview(former.ask("ada", action, policy.Request{}), anUpdate), "sam")
		heir := storyOfTwoApplies(t)
		heir.Env.Inherit(*former.Env)
		r := heir.preview(heir.add(heir.Start(heir.lookAgain("b"), "")), anUpdate)
		if heir.needsClick(r); r.Commit != "b" {
			t.Errorf("after a %s, it plans %s", action, r.Commit)
		}
	}
}

func TestARenamedCanaryIsNoFailedApply(t *testing.T) {
	s := newStory(t)
	s.merge("b", "mika", anUpdate)
	s.apply(s.preview(s.ask("noor", policy.AskPlan, canary), anUpdate, merged("mika")), "sam")
	s.rename()
	if notes := strings.Join(s.Notes(), " "); !strings.Contains(notes, "run 3 was a partial one") {
		t.Error(notes)
	}
}

func TestAnUnlockFindsTheErroredStateUntilTheStateIsWritten(t *testing.T) {
	s := newStory(t)
	from := func() int64 {
		r := s.ask("noor", policy.AskUnlock, policy.Request{})
		s.failPlanning(r)
		return r.Request.Recovery.From
	}
	finder := s.ask("noor", policy.AskUnlock, policy.Request{}) // a tool that outlived the bot had left it in the folder
	s.failPlanning(finder)
	s.unsaved = []int64{finder.ID}
	s.end(s.merge("b", "mika", anUpdate), "sam", policy.Failed, policy.Result{Ansible: policy.Partly})
	if got := from(); got != finder.ID {
		t.Errorf("it looks in run %d", got)
	}
	s.end(s.merge("c", "mika", anUpdate), "sam", policy.Applied, policy.Result{Terraform: policy.Fully})
	if got := from(); got != 0 {
		t.Errorf("after an apply, it looks in run %d", got)
	}
}

func TestWhatWasAppliedAfterTheBackupIsVerifiedAgain(t *testing.T) {
	s := newStory(t)
	s.Rules.Soak = time.Hour
	_, err := s.Restore(nil)
	must(t, err)
	wantState(t, s.preview(s.add(s.Start(policy.AfterRestore, "")), noChanges), policy.Unneeded)

	r := s.merge("b", "mika", noChanges) // its verification may have failed, and the backup does not know
	wantState(t, r, policy.Waiting)
	if s.apply(r, "sam"); s.Env.Probation.Stage != policy.Soaking {
		t.Errorf("got %+v", s.Env.Probation)
	}
}

func TestACardBringsBackOnlyWhatIsStillOnTheBranch(t *testing.T) {
	s := storyOfTwoApplies(t)
	s.apply(s.rollBack("b"), "sam")
	s.Env.Unapplied = slices.DeleteFunc(s.Env.Unapplied, func(c policy.PendingCommit) bool { return c.SHA == "b" }) // by a force push
	r := s.merge("c", "mika", anUpdate)
	if s.needsClick(r); len(r.Comeback.Commits) > 0 {
		t.Errorf("it brings back %v", r.Comeback.Commits)
	}
}
