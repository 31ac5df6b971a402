package runner

import (
	"context"
	"slices"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/git"
	"github.com/plangate/plangate/pipeline/internal/proc"
)

// download runs a step that may fetch from the bot's GitHub, and lends its runner the bot's access for that long.
func (s *Session) download(ctx context.Context, runner *proc.Runner, step func() error) error {
	if s.github.URL == nil {
		return step()
	}
	relay, err := git.OpenRelay(ctx, git.Host{URL: s.github.URL, Token: s.lendToken})
	if err != nil {
		return err
	}
	own := runner.Env
	runner.Env = slices.Concat(own, relay.Env(runner.Getenv))
	err = step()
	fetched, refused := relay.Close()
	runner.Env = own
	// The environment's own key may open a repository that the bot's token does not.
	if err != nil && refused && step() == nil {
		err = nil
	}
	if err != nil || s.unmerged || len(fetched) == 0 {
		return err
	}
	return s.job.OnFetched(ctx, fetched)
}

// lendToken keeps unmerged code from reading, with the bot's token, a repository that merged code has not.
func (s *Session) lendToken(ctx context.Context, repo string) (string, error) {
	name := strings.ToLower(repo)
	if s.unmerged && name != s.env.RepoKey && !slices.Contains(s.job.Fetched, name) {
		return "", git.ErrWithheld
	}
	return s.github.Token(ctx, repo)
}
