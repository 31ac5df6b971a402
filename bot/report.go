package bot

import (
	"cmp"
	"context"
	"fmt"

	"github.com/plangate/plangate/bot/view"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

// ShowReport brings a drift report's message up to date.
func (b *Bot) ShowReport(ctx context.Context, job storage.ReportJob) error {
	return b.store.Exclusively(ctx, reportName(job.Report), func() error { return b.showReport(ctx, job.Report) })
}

func (b *Bot) showReport(ctx context.Context, id int64) error {
	r, err := b.store.Report(ctx, id)
	if err != nil {
		return err
	}
	status, err := b.node.Pipeline().Status(ctx, r.Env)
	if err != nil {
		return err
	}
	m := view.Report(r, status)
	if r.Reminder {
		original, err := b.store.Post(ctx, reportName(r.Of))
		if err != nil {
			return err
		}
		m = view.Reminder(r, b.address(original))
	}
	channel := r.Channel
	if env := b.node.Pipeline().Config.Environments[r.Env]; env != nil {
		channel = string(cmp.Or(env.Drift.Channel, env.Channel))
	}
	live := status.Gate.Env.Drift.Report == r.ID && r.Condition != policy.Clean
	return b.deliver(ctx, delivery{
		name:    reportName(r.ID),
		what:    "A drift report",
		env:     r.Env,
		channel: channel,
		message: m,
		live:    live,
		newest:  live,
	})
}

func reportName(id int64) string { return fmt.Sprintf("report/%d", id) }
