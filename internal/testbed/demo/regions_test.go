package demo

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/plangate/plangate/internal/testbed/stage"
	"github.com/plangate/plangate/internal/testbed/testtools"
)

func TestTheRegionsShareACard(t *testing.T) {
	testtools.Slow(t)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	err := run(ctx, quiet, func(d *demo) error {
		if _, err := d.AwaitCard(ctx, stage.Card.Resting); err != nil {
			return err
		}
		for _, group := range []string{"5 alike", "Unlike the others: logs-eu"} {
			_, mergeErr := d.mergeRegions(ctx, stage.Mika)
			card, err := d.AwaitMerge(ctx, group, "Approve all covers 5 environments")
			if err := errors.Join(mergeErr, err); err != nil {
				return err
			}
			if err := d.Slack.Click(ctx, stage.SlackID(stage.Noor), card, "Approve all"); err != nil {
				return err
			}
			if _, err := d.AwaitMerge(ctx, "5 environments · applied"); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}
