package runner

import (
	"context"
	"slices"

	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/proc"
)

// download runs a step that may fetch from the bot's GitHub, and lends its runner the bot's access for that long.
func (s *Session) download(ctx context.Context, runner *proc.Runner, step func() error) error {
	if s.github.URL == nil {
		return step()
	}
	relay, err := git.OpenRelay(ctx, s.github)
	if err != nil {
		return err
	}
	own := runner.Env
	runner.Env = slices.Concat(own, relay.Env(runner.Getenv))
	err = step()
	relay.Close()
	runner.Env = own
	// The environment's own key may open a repository that the bot's token does not.
	if err != nil && relay.Failed() && step() == nil {
		return nil
	}
	return err
}
