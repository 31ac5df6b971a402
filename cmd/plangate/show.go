package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/bot/view"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/storage"
)

func showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show RUN",
		Short: "Print a run: its commits and authors, what was previewed, who decided what, and the result",
		Example: `  plangate show 41
  plangate show 41 --json | jq .decisions
  plangate show 41 --errored-state > errored.tfstate`,
		ValidArgsFunction: completeRun,
	}
	file := addConfigFlag(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	erroredState := cmd.Flags().Bool("errored-state", false, "print the state that Terraform could not save, secrets and all")
	cmd.MarkFlagsMutuallyExclusive("json", "errored-state")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return file.readRun(cmd, args, func(record pipeline.Reader, v pipeline.View) error {
			switch {
			case *asJSON:
				return printJSON(cmd.OutOrStdout(), v.Run)
			case *erroredState:
				err := printFile(cmd, record, v, storage.ErroredState)
				if errors.Is(err, storage.ErrNotFound) {
					return fmt.Errorf("run %d left no errored.tfstate", v.Run.ID)
				}
				return err
			default:
				_, err := fmt.Fprint(cmd.OutOrStdout(), view.Describe(v))
				return err
			}
		})
	}
	return cmd
}
