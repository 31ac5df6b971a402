package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func fromLaptop(sha string) policy.Commit {
	c := merged("lee")
	c.SHA = sha
	c.Authors = append(c.Authors, policy.Identity{Name: "bo", Email: "Bo@laptop.local"})
	return c
}

func holdingUnknown() policy.Gate {
	g := newGate()
	g.Rules.HoldUnknownAuthors = true
	g.Attributions = policy.Attributions{}
	return g
}

func identify(g policy.Gate, r *policy.Run, who, answer string) policy.Click {
	click := clickOn(r, who, policy.Identify)
	for _, u := range g.UnknownAuthors(r) {
		click.Answers = append(click.Answers, policy.Answer{ID: u.ID, Login: answer})
	}
	return click
}

func TestAnUnknownAuthorHoldsUntilSomeoneAnswersForThem(t *testing.T) {
	for answer, want := range map[string]string{"nobody": "mika sam", "Nobody.": "mika sam", "@Mika": "sam"} {
		g := holdingUnknown()
		r := previewed(t, g, planOf("update"), fromLaptop("c1"))
		wantRefusal(t, g, r, clickOn(r, "noor", policy.Approve), "Press Identify")
		wantRefusal(t, g, r, clickOn(r, "noor", policy.Waive), "Waive does not lift that")
		wantRefusal(t, g, r, identify(g, r, "noor", "stranger"), "not a login in `people`")
		wantRefusal(t, g, r, identify(g, r, "kim", answer), "Only approvers")
		wantRefusal(t, g, r, clickOn(r, "noor", policy.Identify), "names none")

		_, err := g.Decide(r, identify(g, r, "noor", answer))
		must(t, err)
		if got := permitted(g, r, policy.Approve); got != want {
			t.Errorf("after %q, %q may approve", answer, got)
		}
		wantRefusal(t, g, r, clickOn(r, "sam", policy.Identify), "known by now")
	}
}

func TestAnAnswerBindsItsGiverUntilASecondPersonHasSeenIt(t *testing.T) {
	g := holdingUnknown()
	first := previewed(t, g, planOf("update"), fromLaptop("c1"))
	_, err := g.Decide(first, identify(g, first, "noor", "nobody"))
	must(t, err)
	mayApprove := func(sha, want string) {
		t.Helper()
		if got := permitted(g, previewed(t, g, planOf("update"), fromLaptop(sha)), policy.Approve); got != want {
			t.Errorf("%q may approve %s", got, sha)
		}
	}
	first.Merge = 1
	withAll := clickOn(first, "mika", policy.Approve)
	withAll.Wave = 1
	_, err = g.Decide(first, withAll)
	must(t, err)
	mayApprove("c2", "mika sam")
	decide(t, g, first, policy.Approve, "sam")
	mayApprove("c2", "mika noor sam")
	mayApprove("c1", "mika sam") // as in another environment
}

func TestAnAnswerForANameAloneIsForThatCommitAlone(t *testing.T) {
	g := holdingUnknown()
	by := func(sha string) *policy.Run {
		return previewed(t, g, planOf("update"), policy.Commit{SHA: sha, Origin: policy.Merged, Authors: []policy.Identity{{Name: "a deleted account"}}})
	}
	r := by("c1")
	_, err := g.Decide(r, identify(g, r, "noor", "nobody"))
	must(t, err)
	if len(g.UnknownAuthors(r)) != 0 || len(g.UnknownAuthors(by("c2"))) != 1 {
		t.Errorf("attributions = %v", g.Attributions)
	}
}
