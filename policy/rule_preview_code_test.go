package policy_test

import (
	"testing"

	"github.com/plangate/plangate/policy"
)

func fromPull(number int, authors ...string) policy.Commit {
	c := merged(authors...)
	c.Pulls = []policy.Pull{{Number: number}}
	return c
}

func broughtBy(digest string, commits ...policy.Commit) policy.NewCode {
	code := policy.NewCode{PreviewCode: policy.PreviewCode{Digest: digest}}
	for _, c := range commits {
		code.Commits = append(code.Commits, c.SHA)
	}
	return code
}

func screened(t *testing.T, g policy.Gate, found policy.Screening, commits ...policy.Commit) *policy.Run {
	t.Helper()
	r := g.Start(policy.CodeChanged, "")
	r.ID = 1
	r.Screening = found
	must(t, g.Trace(r, commits, policy.Scope{Terraform: true}, nil))
	return r
}

func TestNewPreviewCodeIsAcceptedByWhoeverDidNotBringIt(t *testing.T) {
	g := newGate()
	mikas := fromPull(1, "mika")
	found := policy.Screening{New: []policy.NewCode{broughtBy("script", mikas)}}
	r := screened(t, g, found, mikas, fromPull(2, "noor"))
	wantState(t, r, policy.Held)
	if got := permitted(g, r, policy.Accept); got != "noor sam ada" {
		t.Errorf("%s may accept", got)
	}
	decide(t, g, r, policy.Accept, "noor")
	wantState(t, r, policy.Planning)

	wantState(t, screened(t, g, found, mikas, fromPull(3, "sam")), policy.Planning)
	found.New = append(found.New, broughtBy("another", mikas))
	r = screened(t, g, found, mikas)
	wantState(t, r, policy.Held)
	if held := g.Judge(r).Holds[0].Code; len(held) != 1 || held[0].Digest != "another" {
		t.Errorf("held: %v", held)
	}
}

func TestAcceptingAPushDoesNotAcceptCodeThatItWasNotShownWith(t *testing.T) {
	g := newGate()
	push := pushed("mika")
	decide(t, g, screened(t, g, policy.Screening{}, push), policy.Accept, "noor")
	wantState(t, screened(t, g, policy.Screening{New: []policy.NewCode{broughtBy("script", push)}}, push), policy.Held)
}

func TestOnlyASecondPersonsReviewLiftsTheHold(t *testing.T) {
	by := func(pull int, login string) policy.PullApproval {
		return policy.PullApproval{Pull: pull, By: policy.Identity{ID: newGate().Accounts[login], Login: login}}
	}
	mikas := fromPull(1, "mika")
	stacked := fromPull(1, "mika")
	stacked.Pulls = append(stacked.Pulls, policy.Pull{Number: 2})
	for name, c := range map[string]struct {
		commits  []policy.Commit
		approval policy.PullApproval
		want     policy.State
	}{
		"an approver":                    {[]policy.Commit{mikas}, by(1, "noor"), policy.Planning},
		"with another's unreviewed work": {[]policy.Commit{mikas, fromPull(2, "sam")}, by(1, "noor"), policy.Planning},
		"no approver":                    {[]policy.Commit{mikas}, by(1, "lee"), policy.Held},
		"a co-author":                    {[]policy.Commit{fromPull(1, "mika", "noor")}, by(1, "noor"), policy.Held},
		"the author of a later commit":   {[]policy.Commit{mikas, fromPull(1, "noor")}, by(1, "noor"), policy.Held},
		"of another pull request":        {[]policy.Commit{mikas, fromPull(2, "sam")}, by(2, "noor"), policy.Held},
		"of one layer of a stack":        {[]policy.Commit{stacked}, by(1, "noor"), policy.Held},
		"a stranger who took the login":  {[]policy.Commit{mikas}, policy.PullApproval{Pull: 1, By: policy.Identity{ID: 99, Login: "noor"}}, policy.Held},
	} {
		t.Run(name, func(t *testing.T) {
			found := policy.Screening{New: []policy.NewCode{broughtBy("script", c.commits[0])}, Approvals: []policy.PullApproval{c.approval}}
			wantState(t, screened(t, newGate(), found, c.commits...), c.want)
		})
	}
}

func TestDownloadedCodeHoldsARunAgainAndIsThenRemembered(t *testing.T) {
	g := newGate()
	mikas := fromPull(1, "mika")
	r := screened(t, g, policy.Screening{New: []policy.NewCode{broughtBy("own", mikas)}}, mikas)
	earlier := clickOn(r, "sam", policy.Accept)
	decide(t, g, r, policy.Accept, "noor")

	all := []policy.PreviewCode{{Digest: "remote", Downloaded: true}}
	fresh := []policy.NewCode{{PreviewCode: all[0]}}
	must(t, g.ScreenDownloads(r, all, fresh))
	wantState(t, r, policy.Held)
	wantRefusal(t, g, r, earlier, "another version")
	wantRefusal(t, g, r, clickOn(r, "mika", policy.Accept), "second person")
	if len(g.Env.Downloads.Unknown(all)) != 1 {
		t.Error("held code was admitted")
	}

	decide(t, g, r, policy.Accept, "sam")
	must(t, g.ScreenDownloads(r, all, fresh))
	wantState(t, r, policy.Planning)
	if len(g.Env.Downloads.Unknown(all)) != 0 {
		t.Error("accepted code was not admitted")
	}
}

func TestWhoeverAsksForARunCannotAcceptWhatItDownloads(t *testing.T) {
	g := newGate()
	r := g.Start(policy.Asked, "mika")
	r.ID = 1
	must(t, g.ScreenDownloads(r, nil, []policy.NewCode{{PreviewCode: policy.PreviewCode{Digest: "remote", Downloaded: true}}}))
	if got := permitted(g, r, policy.Accept); got != "noor sam ada" {
		t.Errorf("%s may accept", got)
	}
}

func TestBrokenGlassAdmitsNoDownloadForLaterRuns(t *testing.T) {
	g := newGate()
	g.Rules.BreakGlass = []string{"mika"}
	r := screened(t, g, policy.Screening{}, fromPull(1, "mika"))
	all := []policy.PreviewCode{{Digest: "remote", Downloaded: true}}
	fresh := []policy.NewCode{{PreviewCode: all[0]}}
	must(t, g.ScreenDownloads(r, all, fresh))
	decide(t, g, r, policy.BreakGlass, "mika")
	must(t, g.ScreenDownloads(r, all, fresh))
	wantState(t, r, policy.Planning)
	if len(g.Env.Downloads.Unknown(all)) != 1 {
		t.Error("one person admitted it for good")
	}
}
