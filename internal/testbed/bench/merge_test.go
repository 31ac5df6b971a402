package bench

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/plangate/plangate/policy"
)

// BenchmarkMergeCard runs once, as most of its time goes to the plans.
func BenchmarkMergeCard(b *testing.B) {
	const environments = 200
	w := newWorld(b, roots(environments))
	w.settle(environments)
	w.Slack.SetQuota("chat.postMessage", 1, time.Second)
	w.Slack.SetQuota("chat.update", 50, time.Minute)
	before := w.slackCalls()

	change := files{}
	for i := range environments {
		change[fmt.Sprintf("env%d/main.tf", i)] = resources(10, 1)
	}
	w.merge(change)
	card, err := w.AwaitMerge(w.patient(), fmt.Sprintf("Approve all covers %d environments.", environments), "Needs approval")
	complete := time.Now()
	calls := w.slackCalls() - before
	must(b, err)
	w.expect(card.Plain(), fmt.Sprintf("%d alike", environments), "+10 ~0 -0")
	w.expect(strings.Join(card.Buttons(), " "), "Approve all")

	store := w.offline()
	runs, err := store.MergeRuns(b.Context(), 1)
	must(b, err)
	must(b, store.Close())
	var lastPlan time.Time
	for _, run := range runs {
		if run.State != policy.Waiting {
			b.Fatalf("run %d is %s", run.ID, run.State)
		}
		if run.PreviewedAt.After(lastPlan) {
			lastPlan = run.PreviewedAt
		}
	}
	report(row{"A merge that touches 200 environments: last plan to complete card", "s", samples{complete.Sub(lastPlan).Seconds()}, nil, atMost(5)},
		row{"  Slack calls from the merge until then", "", samples{float64(calls)}, nil, atMost(29)})
}

func (w *world) slackCalls() (n int) {
	for _, method := range []string{
		"chat.postMessage", "chat.update", "chat.delete", "chat.postEphemeral", "users.info",
		"files.getUploadURLExternal", "files.completeUploadExternal", "conversations.history", "conversations.replies",
	} {
		n += w.Slack.Calls(method)
	}
	return n
}
