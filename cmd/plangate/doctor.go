package main

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/bot"
	"github.com/plangate/plangate/internal/checkup"
	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/terminal"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/pipeline/doctor"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the configuration, tools, tokens, people and repositories",
		Long: `Check all that the bot depends on, and say how to mend what is wrong. Run it as the user, and with the
environment, that "plangate serve" has. Each line starts with one of:

  ok     it was checked, and is right
  warn   the bot will run, but look at this
  FAIL   mend this
  skip   it was not checked, and the line says why

It is safe beside a running bot: it takes no clicks, posts nothing that people see, runs none of a repository's
code, and writes nothing in data_dir. The exit status is 1 if anything failed.`,
		Example: `  plangate doctor
  plangate doctor --queue datacentre    # on a worker's host, which has no Slack tokens`,
		Args: cobra.NoArgs,
	}
	file := addConfigFlag(cmd)
	queues := cmd.Flags().StringSlice("queue", nil, "check what a worker for the queue `NAME` needs; may be repeated")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		progress := terminal.StartProgress(cmd.ErrOrStderr(), "")
		lines := diagnose(cmd.Context(), file, *queues, progress.Set)
		progress.Stop()
		if err := context.Cause(cmd.Context()); err != nil {
			return err // every check that was cut short would read as a fault
		}
		if failed := printCheckup(cmd.OutOrStdout(), lines); failed {
			return exitStatus(1)
		}
		return nil
	}
	return cmd
}

func diagnose(ctx context.Context, file *configFlag, queues []string, progress func(string)) (lines checkup.Lines) {
	c, err := file.load()
	if err != nil {
		lines.About(checkup.Config, "").Fail("%v", err)
		lines.About(checkup.Config, "").Skip("everything else: not checked until the configuration loads")
		return lines
	}
	lines.About(checkup.Config, "").Pass("%s loads", file.resolved())
	for _, p := range c.Placeholders() {
		lines.About(checkup.Config, p.Key).Fail("still a placeholder: put in %s", p.Want)
	}
	if err := pipeline.HideFromTools(c, file.resolved(), os.LookupEnv); err != nil {
		lines.About(checkup.Config, "").Fail("%v", err)
	}
	c, ofTemplates := doctor.Expand(ctx, c, config.SurveySecrets(c, os.LookupEnv, queues...).Secrets, progress)
	lines = append(lines, ofTemplates...)
	survey := config.SurveySecrets(c, os.LookupEnv, queues...)
	worker := len(queues) > 0
	var ofSlack checkup.Lines
	var asking sync.WaitGroup
	if worker {
		ofSlack.About(checkup.Slack, "").Skip("Slack, people and schedules: not checked for a worker; run `plangate doctor` where the bot serves")
	} else {
		asking.Go(func() { ofSlack = bot.Diagnose(ctx, c, survey.Secrets) })
		lines = append(lines, checkRules(c, time.Now())...)
	}
	lines = append(lines, doctor.Check(ctx, c, survey, worker, progress)...)
	progress("Asking Slack")
	asking.Wait()
	return append(lines, ofSlack...)
}
