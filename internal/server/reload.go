package server

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/plangate/plangate/internal/config"
)

// Reload reads the configuration and the secrets' files again. Unless all of that can be put in force, none of it is.
func (s *Server) Reload(ctx context.Context) error {
	err := s.reload(ctx)
	s.metrics.Reloaded(err == nil)
	if err != nil {
		err = errors.Join(err, s.ReloadRefused(ctx))
		s.options.Log.Error("not reloaded: the old configuration stays in force", "error", err)
		return err
	}
	s.options.Log.Info("reloaded", "environments", len(s.Pipeline().Config.Environments))
	return nil
}

func (s *Server) reload(ctx context.Context) error {
	c, secrets, err := s.options.read()
	if err != nil {
		return err
	}
	if changed := s.fixedAtStart(c, secrets); len(changed) > 0 {
		return fmt.Errorf("it takes a restart to change %s", strings.Join(changed, ", "))
	}
	return s.Node.Reload(ctx, c, secrets)
}

// fixedAtStart names what differs among the settings that connections and files were opened with.
func (s *Server) fixedAtStart(c *config.Config, secrets *config.Secrets) (changed []string) {
	old := s.Pipeline().Config
	for _, setting := range []struct {
		name string
		same bool
	}{
		{"data_dir", c.DataDir == old.DataDir},
		{"listen", c.Listen == old.Listen},
		{"workers", c.Workers == old.Workers},
		{"slack", c.Slack == old.Slack},
		{"github.api_url", c.GitHub.APIURL == old.GitHub.APIURL},
		{"github.app_id", c.GitHub.AppID == old.GitHub.AppID},
		{"a PLANGATE_ secret", slices.Equal(secrets.Own(), s.secrets.Own())},
	} {
		if !setting.same {
			changed = append(changed, setting.name)
		}
	}
	return changed
}
