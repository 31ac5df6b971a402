package bot

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/slack-go/slack"

	"github.com/plangate/plangate/internal/metrics"
	"github.com/plangate/plangate/storage"
)

const (
	callTimeout = 15 * time.Second
	// unstatedPause is for a rate limit that comes without Retry-After.
	unstatedPause = time.Minute
)

// method is one of Slack's, each of which has its own rate limit.
type method struct {
	turn        chan struct{} // one call at a time, so that none is on its way when a 429 arrives
	pausedUntil time.Time
}

// call makes a request, unless Slack has asked for a pause. A pause is returned as storage.RetryAfter,
// so that the job waits in the queue and holds up no other. The wait for its turn is not taken from the request's
// timeout, or a slow Slack would have every request but the first cut off half-way.
func (b *Bot) call(ctx context.Context, name string, timeout time.Duration, request func(context.Context) error) error {
	stored, _ := b.methods.LoadOrStore(name, &method{turn: make(chan struct{}, 1)})
	m := stored.(*method)
	select {
	case m.turn <- struct{}{}:
		defer func() { <-m.turn }()
	case <-ctx.Done():
		return fmt.Errorf("%s: %w", name, ctx.Err())
	case <-time.After(timeout):
		return fmt.Errorf("%s: Slack has yet to answer an earlier call", name)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if pause := time.Until(m.pausedUntil); pause > 0 {
		return storage.RetryAfter(pause)
	}
	err := request(ctx)
	if pause, limited := pauseAsked(err); limited {
		b.metrics.CallFailed(metrics.Slack, metrics.RateLimited)
		m.pausedUntil = time.Now().Add(pause)
		return storage.RetryAfter(pause)
	}
	switch {
	case err == nil:
		return nil
	case permanent(err):
		b.metrics.CallFailed(metrics.Slack, metrics.Refused)
	case !errors.Is(err, context.Canceled):
		b.metrics.CallFailed(metrics.Slack, metrics.Failed)
	}
	return fmt.Errorf("%s: %w", name, err)
}

// callSoon is call for someone who is waiting: it sits out a pause that ends within the timeout.
func (b *Bot) callSoon(ctx context.Context, name string, timeout time.Duration, request func(context.Context) error) error {
	deadline := time.Now().Add(timeout)
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	for {
		err := b.call(ctx, name, timeout, request)
		pause, paused := errors.AsType[storage.RetryAfter](err)
		if !paused {
			return err
		}
		if time.Until(deadline) < time.Duration(pause) {
			return fmt.Errorf("%s is rate-limited for another %s", name, time.Duration(pause).Round(time.Second))
		}
		time.Sleep(time.Duration(pause))
	}
}

func pauseAsked(err error) (time.Duration, bool) {
	if limit, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return limit.RetryAfter, true
	}
	status, _ := errors.AsType[slack.StatusCodeError](err)
	return unstatedPause, status.Code == http.StatusTooManyRequests || refusedWith(err, "ratelimited", "rate_limited")
}

func refusedWith(err error, codes ...string) bool {
	refusal, ok := errors.AsType[slack.SlackErrorResponse](err)
	return ok && slices.Contains(codes, refusal.Err)
}

// permanent reports a refusal that the same request would meet again.
func permanent(err error) bool {
	_, refused := errors.AsType[slack.SlackErrorResponse](err)
	return refused && !refusedWith(err, "service_unavailable", "internal_error", "fatal_error", "request_timeout",
		"org_login_required", "team_added_to_org", "migration_in_progress") // while a workspace moves into an organization
}
