package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/storage"
)

const afterExport = `Wrote %s.
They hold no secret. Publish them as application/json, so that this address answers:
%s/.well-known/openid-configuration
`

const afterRotation = `%s
Export and publish again. An export leaves the old key out once its last token has expired, in a little over %.0f minutes.
`

func identityCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "identity",
		Short: "Publish and rotate the keys that sign the jobs' identity tokens",
		Example: `  plangate identity export public
  plangate identity rotate`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(identityExportCommand(), identityRotateCommand())
	return cmd
}

func identityExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export DIR",
		Short: "Write the static files to publish at identity.issuer",
		Long: `Write the static files to publish at identity.issuer: the discovery document and the public keys.

Run it as the bot's user, before the first serve or while the bot runs. The first call makes the keys.`,
		Example: `  plangate identity export public`,
	}
	file := addConfigFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 || args[0] == "" || args[0] == "-" {
			return errors.New("name one folder to write into: plangate identity export public")
		}
		return file.openIssuer(cmd, func(record pipeline.Reader) error {
			files, err := record.ExportIdentity(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), afterExport, strings.Join(files, " and "), record.Config.Identity.Issuer)
			return err
		})
	}
	return cmd
}

func identityRotateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rotate",
		Short: "Sign with the next key, which the last export has published already",
		Long: `Sign with the next key, which the last export has published already, and make a new next one.

It takes effect on every node at once, and running jobs go on. Export and publish again afterwards.`,
		Example: `  plangate identity rotate`,
		Args:    cobra.NoArgs,
	}
	file := addConfigFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return file.openIssuer(cmd, func(record pipeline.Reader) error {
			summary, err := record.RotateIdentity(cmd.Context())
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), afterRotation, summary, pipeline.TokenLifetime.Minutes())
			return err
		})
	}
	return cmd
}

// openIssuer creates the database if there is none, but never migrates one that an older bot may be using.
func (f *configFlag) openIssuer(cmd *cobra.Command, use func(pipeline.Reader) error) error {
	c, err := f.load()
	if err != nil {
		return err
	}
	if c.Identity.Issuer == "" {
		return fmt.Errorf("%s has no identity.issuer: set it to the https:// address at which you will publish the keys", f.resolved())
	}
	url, key, err := config.ReadStorage(os.LookupEnv)
	if err != nil {
		return err
	}
	options := storage.Options{Dir: c.DataDir, URL: string(url), SealKey: string(key), Log: slog.Default(), Existing: true}
	store, err := storage.Open(cmd.Context(), options)
	if errors.Is(err, storage.ErrEmpty) {
		options.Existing = false
		store, err = storage.Open(cmd.Context(), options)
	}
	if err != nil {
		return err
	}
	return errors.Join(use(pipeline.Reader{Config: c, Store: store, Now: time.Now}), store.Close())
}
