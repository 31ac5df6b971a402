package github

import (
	"fmt"
	"net/http"
	"testing"
)

func TestChecks(t *testing.T) {
	byTokenAndAsApp(t, func(w *world) {
		sha := w.Head()
		if checks := must(w.client.Checks(w.Context(), infra, sha)); len(checks) != 0 {
			w.Errorf("before any ran: %v", checks)
		}
		for _, run := range [][2]string{
			{"fixed", "failure"}, {"fixed", "success"}, {"rerun", "success"}, {"rerun", ""}, {"skipped", "skipped"},
			{"neutral", "neutral"}, {"novel", "novel"}, {"both", "success"}, {"two apps", "timed_out"},
			{"ran once", "success"}, {"ran once", "skipped"}, {"failed once", "failure"}, {"failed once", "skipped"}, {"skipped and red", "skipped"},
		} {
			w.SetCheck(sha, run[0], run[1])
		}
		w.SetAppCheck(7, sha, "two apps", "success")
		w.SetStatus(sha, "both", "error")
		w.SetStatus(sha, "skipped", "success")
		w.SetStatus(sha, "skipped and red", "failure")
		w.SetStatus(sha, "status", "failure")
		w.SetStatus(sha, "status", "pending")
		checks := must(w.client.Checks(w.Context(), infra, sha))
		for _, want := range []Check{
			{"fixed", CheckPassed, "success", ""}, {"rerun", CheckPending, "in_progress", ""}, {"skipped", CheckSkipped, "skipped", ""},
			{"neutral", CheckFailed, "neutral", ""}, {"novel", CheckFailed, "novel", ""}, {"both", CheckFailed, "error", ""},
			{"two apps", CheckFailed, "timed_out", ""}, {"status", CheckPending, "pending", ""},
			{"ran once", CheckPassed, "success", ""}, {"failed once", CheckFailed, "failure", ""}, {"skipped and red", CheckFailed, "failure", ""},
		} {
			if got := checks[want.Name]; got.State != want.State || got.Word != want.Word || got.URL == "" {
				w.Errorf("got %v, want %v", got, want)
			}
		}
		required := map[string]permission{"/status": readStatuses}
		if w.client.app != nil {
			required["/check-runs"] = readChecks
		}
		for suffix, p := range required {
			w.hub.Refuse(suffix, http.StatusForbidden)
			_, err := w.client.Checks(w.Context(), infra, sha)
			wantText(w, fmt.Sprint(err), string(p))
			w.hub.Refuse(suffix, 0)
		}
	})
}

func TestChecksArePagedAndFreeToAskAgain(t *testing.T) {
	w := newWorld(t)
	sha := w.Head()
	for i := range 130 {
		w.SetCheck(sha, fmt.Sprint("run ", i), "success")
		w.SetStatus(sha, fmt.Sprint("status ", i), "success")
	}
	must(w.client.Checks(w.Context(), infra, sha))
	before := w.hub.QuotaUsed()
	if checks := must(w.client.Checks(w.Context(), infra, sha)); len(checks) != 260 || w.hub.QuotaUsed() != before {
		t.Errorf("%d checks for %d calls", len(checks), w.hub.QuotaUsed()-before)
	}
	w.SetStatus(sha, "status 129", "failure")
	if got := must(w.client.Checks(w.Context(), infra, sha))["status 129"]; got.State != CheckFailed {
		t.Errorf("a change on the second page went unnoticed: %v", got)
	}
}

func TestPageCacheKeepsOnlyWhatIsUsed(t *testing.T) {
	t.Parallel()
	var cache pageCache
	page := cachedPage{body: make([]byte, generationBytes/4)}
	cache.put("polled", cachedPage{})
	for i := range 100 {
		cache.put(fmt.Sprint(i), page)
		if _, ok := cache.get("polled"); !ok || len(cache.young)+len(cache.old) > 10 {
			t.Fatalf("kept: %t, among %d", ok, len(cache.young)+len(cache.old))
		}
	}
}
