package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/terminal"
	"github.com/plangate/plangate/pipeline"
)

const afterBackup = `Wrote %s.
The seal key (PLANGATE_SEAL_KEY, or else seal.key in data_dir) is not in it, and a restore needs it.
Keep a copy of the key apart from the backups: together they give away the secrets in saved plans.
`

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the SQLite database to a new file, which is safe while the bot runs",
		Long: `Copy the SQLite database to a new file, which is safe while the bot runs. With PostgreSQL, use pg_dump.

To restore, stop plangate, put the file in an empty data_dir as plangate.db, and start it with the same seal key.
A restore forgets what happened since, so no run in the backup is applied: each open one is planned again.`,
		Example: `  plangate backup /var/backups/plangate-$(date +%F).db`,
	}
	file := addConfigFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" || args[0] == "-" {
			return errors.New("name one new file to write: plangate backup plangate-backup.db")
		}
		return file.read(cmd, func(record pipeline.Reader) error {
			progress := terminal.StartProgress(cmd.ErrOrStderr(), "Copying the database")
			err := record.Store.Backup(cmd.Context(), args[0])
			progress.Stop()
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), afterBackup, args[0])
			return err
		})
	}
	return cmd
}
