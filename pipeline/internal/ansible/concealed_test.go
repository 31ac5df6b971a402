package ansible

import (
	"maps"
	"testing"

	"github.com/plangate/plangate/internal/testbed/testtools"
	"github.com/plangate/plangate/policy"
)

func TestChangesThatChangedWhenHidesArePredictedAndAccountedFor(t *testing.T) {
	t.Parallel()
	testtools.OnBothAnsibles(t, func(t *testing.T, binary string) {
		f := storyFixture(t, "concealed")
		f.Binary = binary
		f.Diffs = true
		writeFiles(t, f.out, map[string]string{"old": "", "role": "v1\n", "kept": "v1\n"})

		preview := f.preview(t)
		got := map[string]policy.Concealment{}
		for _, task := range preview.Changed {
			got[task.Name] = task.Concealed
		}
		const change = policy.ConcealedChange
		want := map[string]policy.Concealment{
			"In a role": change, "Delete": change, "By a list": change, "One item": change, "Silent command": change,
			"First touch": change, "Routine touch": policy.ConcealedRoutine, "Notify": "", "Handler": change,
		}
		if !maps.Equal(got, want) {
			t.Errorf("changed = %q, want %q", got, want)
		}
		wantNames(t, "blind", preview.Blind, "Ask")
		wantText(t, asJSON(t, preview), `-v1\n+v2`)

		result, log := f.apply(t, preview)
		if result.Problem != "" || f.wrote("old") || !f.wrote("handled") || !f.wrote("kept") {
			t.Fatalf("the playbook did not do its work: %s\n%s", result.Error, log)
		}
		wantNames(t, "predicted", result.ActualChanges.Predicted,
			"In a role", "Delete", "By a list", "One item", "Silent command", "First touch", "Routine touch", "Notify", "Handler")
		wantNames(t, "announced", result.ActualChanges.Announced)
		wantNames(t, "not shown", result.ActualChanges.NotShown)
	})
}
