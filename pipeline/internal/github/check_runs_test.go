package github

import (
	"maps"
	"net/http"
	"testing"

	"github.com/plangate/plangate/internal/testbed/fakegithub"
)

func TestAFineGrainedTokenReadsWhatItCan(t *testing.T) {
	w := newWorld(t)
	old := w.Head()
	sha := w.merge(fakegithub.Squash, change{})
	w.SetCheck(old, "elsewhere", "success")
	w.SetCheck(sha, "job", "success")
	w.SetCheck(sha, "job", "failure")
	w.SetAppCheck(7, sha, "scanner", "success")
	w.SetStatus(sha, "jenkins", "success")
	expect := func(want map[string]CheckState, advice string) {
		t.Helper()
		got := must(w.client.Checks(w.Context(), infra, sha))
		if !maps.EqualFunc(got, want, func(c Check, state CheckState) bool { return c.State == state }) {
			t.Errorf("got %v, want %v", got, want)
		}
		wantText(t, w.client.HiddenChecks(infra), advice)
		before := w.hub.QuotaUsed()
		must(w.client.Checks(w.Context(), infra, sha))
		if used := w.hub.QuotaUsed() - before; used != 0 {
			t.Errorf("asking again took %d calls", used)
		}
	}
	w.hub.Refuse("/check-runs", http.StatusForbidden)
	expect(map[string]CheckState{"job": CheckFailed, "jenkins": CheckPassed}, "use a GitHub App for other check runs")

	w.hub.Refuse("/jobs", http.StatusBadGateway)
	if got, err := w.client.Checks(w.Context(), infra, sha); err == nil {
		t.Errorf("an outage was taken for a missing permission: %v", got)
	}
	w.hub.Refuse("/actions/runs", http.StatusForbidden)
	expect(map[string]CheckState{"jenkins": CheckPassed}, "Actions: read")
}
