package main

import (
	"log/slog"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/server"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the bot",
		Long: `Run the bot: notice merges, post their previews in Slack, and apply what a second person approves.

Its secrets come from the environment, each also as NAME_FILE:

  PLANGATE_SLACK_BOT_TOKEN
  PLANGATE_SLACK_APP_TOKEN         for Socket Mode, the default
  PLANGATE_SLACK_SIGNING_SECRET    for slack.mode: http
  PLANGATE_GITHUB_TOKEN            or PLANGATE_GITHUB_APP_KEY, with github.app_id
  PLANGATE_GITHUB_WEBHOOK_SECRET   optional: without it the bot only polls
  PLANGATE_SEAL_KEY                optional: without it a key is made in data_dir
  PLANGATE_DATABASE_URL            optional: PostgreSQL, for several nodes; without it, SQLite

On SIGTERM or Ctrl-C nothing new starts, and a running apply gets the time set as "drain" to finish.`,
		Example: "  plangate serve --config /etc/plangate/plangate.yaml",
		Args:    cobra.NoArgs,
	}
	file := addConfigFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return runNode(cmd, file, nil) }
	return cmd
}

func runNode(cmd *cobra.Command, file *configFlag, queues []string) error {
	c, err := file.load()
	if err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
	s, err := server.New(cmd.Context(), server.Options{Config: c, Lookup: os.LookupEnv, Log: log, Now: time.Now, Queues: queues})
	if err != nil {
		return err
	}
	return s.Run(cmd.Context())
}
