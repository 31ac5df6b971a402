package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/terminal"
	"github.com/plangate/plangate/internal/testbed/demo"
)

// interrupted is what shells report for a program that Ctrl-C ended.
const interrupted exitStatus = 130

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See the whole product on this machine, with no accounts",
		Long: `Run the real bot, Terraform and Ansible against stand-ins for Slack and GitHub, and tell the story of a few changes.

It needs git, terraform or tofu, and ansible-playbook on PATH. It downloads nothing, and works in a
temporary folder that it removes.`,
		Example: "  plangate demo\n  plangate demo --web",
		Args:    cobra.NoArgs,
	}
	web := cmd.Flags().Bool("web", false, "serve a page on which you press the buttons yourself")
	listen := cmd.Flags().String("listen", "127.0.0.1:0", "the page's loopback address; port 0 is any free one")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("listen") && !*web {
			return errors.New("--listen is the address of the page, so add --web")
		}
		// Neither a closed terminal nor a closed pipe may end the demo before it has cleaned up.
		ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
		defer stop()
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

		progress := terminal.StartProgress(cmd.ErrOrStderr(), "Setting up")
		defer progress.Stop()
		out := demo.NewTerminal(cmd.OutOrStdout(), progress)
		log := slog.New(slog.NewTextHandler(progress.Above(cmd.ErrOrStderr()), &slog.HandlerOptions{Level: slog.LevelError}))
		if *web {
			return demo.Serve(ctx, *listen, out, log)
		}
		err := demo.Tell(ctx, out, log)
		progress.Stop()
		if err != nil && ctx.Err() != nil {
			fmt.Fprintln(cmd.ErrOrStderr(), "\nThe demo was interrupted.")
			return interrupted
		}
		return err
	}
	return cmd
}
