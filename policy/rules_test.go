package policy

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestEachRuleHasARowAFileAndTests(t *testing.T) {
	var want []string
	for _, rule := range allRules {
		file := "rule_" + strings.ReplaceAll(rule.name, "-", "_")
		want = append(want, file+".go", file+"_test.go")
		if !strings.HasSuffix(rule.summary, ".") {
			t.Errorf("%s needs a sentence as its summary", rule.name)
		}
		if rule.glass != 0 && rule.atPreview != nil {
			t.Errorf("%s stores its findings, so Break glass cannot set them aside: make it live", rule.name)
		}
	}
	slices.Sort(want)
	if files, _ := filepath.Glob("rule_*.go"); !slices.Equal(files, want) {
		t.Errorf("the files are %q\nand the table calls for %q", files, want)
	}
}

func TestAnotherRuleThatHoldsBeforePlanningNeedsItsOwnAccept(t *testing.T) {
	defer func(table []rule) { allRules = table }(allRules)
	allRules = append(slices.Clone(allRules), rule{name: "doubtful", beforePlanning: func(_ Gate, r *Run) CommitHold {
		return CommitHold{Fault: "looked doubtful", Commits: r.Range}
	}})
	g := Gate{
		Rules: Rules{People: []Person{{Name: "noor", Slack: "noor"}}, Approvers: []string{"noor"}, Expires: time.Hour},
		Env:   &Environment{Accepted: []Decision{{Covers: []string{"sha"}}}},
	}
	r := g.Start(CodeChanged, "")
	if err := g.Trace(r, []Commit{{SHA: "sha", Origin: Pushed}}, Scope{}, nil); err != nil || r.State != Held {
		t.Fatalf("with only its origin accepted, the run is %s: %v", r.State, err)
	}
	if hold, _ := g.Judge(r).Blocker(); hold.Text != "1 commit looked doubtful. Someone else has to Accept that." || hold.waivable() {
		t.Errorf("the hold is %+v", hold)
	}
	if _, err := g.Decide(r, Click{Action: Accept, Slack: "noor", Reason: "read"}); err != nil || r.State != Planning {
		t.Errorf("after Accept, the run is %s: %v", r.State, err)
	}
}
