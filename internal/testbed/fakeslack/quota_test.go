package fakeslack_test

import (
	"errors"
	"testing"
	"time"

	"github.com/slack-go/slack"
)

func TestQuota(t *testing.T) {
	w := start(t)
	w.SetQuota("chat.postMessage", 2, time.Hour)
	w.post(text("1"))
	w.Advance(40 * time.Minute)
	w.post(text("2"))
	limited, ok := errors.AsType[*slack.RateLimitedError](w.tryPost(infra, text("over")))
	if !ok || limited.RetryAfter > 20*time.Minute || limited.RetryAfter < 15*time.Minute {
		t.Fatalf("error = %v, want a wait until the first call is an hour old", limited)
	}
	w.refused(w.tryPost(infra, text("too soon")), "rate limit")
	w.violations = []string{"before Retry-After"}
	w.Advance(limited.RetryAfter)
	w.post(text("3"))
	w.refused(w.tryPost(infra, text("over again")), "rate limit")
	w.equal(plains(w.Messages(infra)), []string{"1", "2", "3"})
	w.equal(w.OverQuota("chat.postMessage"), 2)
}
