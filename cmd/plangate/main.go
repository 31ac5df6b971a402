// Command plangate is a Slack approval gate for Terraform and Ansible.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// exitStatus ends the program with that status and no further message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := execute(ctx, rootCommand())
	stop()
	os.Exit(status)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "plangate",
		Short:         "A Slack approval gate for Terraform and Ansible",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(
		serveCommand(), workerCommand(), demoCommand(), checkCommand(), previewCommand(),
		statusCommand(), showCommand(), logsCommand(), auditCommand(), backupCommand(),
	)
	return root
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
