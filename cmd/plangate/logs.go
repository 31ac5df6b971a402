package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/storage"
)

func logsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "logs RUN",
		Short:             "Print a run's plan, its guardrails' output and the log of its apply, with secrets masked",
		Example:           "  plangate logs 41 | less",
		ValidArgsFunction: completeRun,
	}
	file := addConfigFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return file.readRun(cmd, args, func(record pipeline.Reader, v pipeline.View) error {
			logs := []storage.File{storage.PlanText, storage.GuardrailLog, storage.ApplyLog, storage.VerifyLog}
			logs = slices.DeleteFunc(logs, func(f storage.File) bool {
				return !slices.Contains(v.Files, f)
			})
			if len(logs) == 0 {
				fmt.Fprintf(cmd.ErrOrStderr(), "Run %d is %s and has no log; `plangate show %[1]d` has what is known.\n", v.Run.ID, v.Run.State)
			}
			for _, log := range logs {
				if err := printFile(cmd, record, v, log); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return cmd
}

func printFile(cmd *cobra.Command, record pipeline.Reader, v pipeline.View, name storage.File) error {
	_, err := record.Store.Unseal(cmd.Context(), v.Run.ID, name, func(r io.Reader) error {
		_, err := io.Copy(cmd.OutOrStdout(), r)
		return err
	})
	return err
}
