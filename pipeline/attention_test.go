package pipeline

import (
	"fmt"
	"testing"

	"github.com/plangate/plangate/policy"
)

func TestAShortlistOfManyHasWhatNeedsAttentionFirst(t *testing.T) {
	all := make([]Status, 1000)
	for i := range all {
		all[i] = Status{Gate: policy.Gate{Env: &policy.Environment{Name: fmt.Sprint("env", i)}}, Last: &policy.Run{State: policy.Applied}}
	}
	all[1].Last.State = policy.Planning
	all[2].Gate.Env.Drift.Condition = policy.Drifted
	all[3].Last.State = policy.Held
	all[999].Last.State = policy.Failed
	listed, got := Shortlist(all)
	for _, s := range listed {
		got += " " + s.Gate.Env.Name
	}
	const want = "1000 environments: 1 in trouble, 1 waiting for people, 1 with a note or an unapplied change, 1 in progress, " +
		"996 with nothing to do. env999 env3 env2 env1"
	if got != want {
		t.Errorf("got %s", got)
	}
	if listed, counts := Shortlist(all[:5]); len(listed) != 5 || counts != "" {
		t.Errorf("of five, %d are listed, with %q", len(listed), counts)
	}
}
