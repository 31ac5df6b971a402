package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"
)

// exitStatus ends the program with that status and no further message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	runtime.MemProfileRate = 0 // nothing reads the profile, whose table takes a megabyte
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := execute(ctx, rootCommand())
	stop()
	os.Exit(status)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "plangate",
		Short: "A Slack approval gate for Terraform and Ansible",
		Long: `A Slack approval gate for Terraform and Ansible.
Only what a second person saw, and only when they approve it, reaches the infrastructure.`,
		Example: `  plangate demo        # see it work, with no accounts
  plangate init        # in a clone of your repository: write a configuration
  plangate manifest    # create the Slack app from this
  plangate doctor      # check the tokens, tools and people
  plangate serve       # run the bot`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	addGroup(root, "Try it, with no configuration:", demoCommand(), checkCommand(), previewCommand())
	addGroup(root, "Set up:", initCommand(), manifestCommand(), doctorCommand(), identityCommand(), schemaCommand(), completionCommand())
	addGroup(root, "Run:", serveCommand(), workerCommand(), backupCommand())
	addGroup(root, "Read the record:", statusCommand(), showCommand(), logsCommand(), auditCommand())
	root.AddCommand(versionCommand())

	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	addCompletions(root)
	return root
}

// The help lists commands in the order of their use.
func init() { cobra.EnableCommandSorting = false }

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
	}
	root.AddCommand(commands...)
}

// execute returns 2 for any error, since `check` and `preview` give 1 a meaning of its own.
func execute(ctx context.Context, root *cobra.Command) int {
	err := root.ExecuteContext(ctx)
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(root.ErrOrStderr(), "plangate:", err)
	return 2
}
