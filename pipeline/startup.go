package pipeline

import (
	"context"
	"fmt"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline/internal/catalog"
	"github.com/plangate/plangate/pipeline/internal/github"
	"github.com/plangate/plangate/pipeline/internal/source"
)

// CheckTools makes sure that every program that this node needs is installed, and every user it runs them as exists.
func CheckTools(c *config.Config, secrets *config.Secrets) error {
	return catalog.CheckTools(c, secrets)
}

// CheckGitHub fails only if GitHub refuses our credentials. An outage is no reason not to start.
func CheckGitHub(ctx context.Context, c *config.Config, secrets *config.Secrets) error {
	client, err := source.NewGitHub(c, secrets)
	if err != nil {
		return err
	}
	switch _, err := client.CloneURL(ctx, string(c.Entries()[0].Repo)); {
	case !github.Unauthorized(err):
		return nil
	case c.GitHub.AppID != 0:
		return fmt.Errorf("PLANGATE_GITHUB_APP_KEY was refused: %w", err)
	default:
		return fmt.Errorf("PLANGATE_GITHUB_TOKEN was refused: %w", err)
	}
}
