package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/config"
	"github.com/plangate/plangate/internal/scaffold"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init [DIR]",
		Short: "Write a first configuration, from a clone of your repository",
		Long: `Write a first configuration, from the clone that DIR or the current folder is in.

It finds the Terraform roots, playbooks, inventories and var files that Git tracks, and the remote. It runs none of them,
and reaches no network. What a clone cannot tell gets a placeholder. A JSON Schema for editors goes beside the file.
Nothing is ever overwritten.`,
		Example: `  plangate init
  plangate init ~/src/infra --config /etc/plangate/plangate.yaml`,
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	file := addConfigFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 {
			return errors.New("name one folder of a clone, or none for the current one: plangate init DIR")
		}
		draft, err := scaffold.Take(cmd.Context(), cmp.Or(strings.Join(args, ""), "."))
		if err != nil {
			return err
		}
		path := file.resolved()
		if err := saveDraft(draft, path); err != nil {
			return err
		}
		c, err := file.load()
		if err != nil {
			return fmt.Errorf("the configuration was written, but needs mending: %w", err)
		}
		if inClone(draft, filepath.Dir(path)) {
			draft.Warnings = append(draft.Warnings, fmt.Sprintf("%s is inside the repository. Do not commit it: it belongs on the server, "+
				"where a pull request cannot rewrite the gate. Its data_dir, for the database and the seal key, is outside: %s.", path, c.DataDir))
		}
		return printDraft(cmd.OutOrStdout(), draft, c, path, file.path != "")
	}
	return cmd
}

func saveDraft(draft *scaffold.Draft, path string) error {
	// Secrets may be written into it later.
	err := createFile(path, 0o600, func(w io.Writer) error { return draft.Write(w, firstDataDir(draft)) })
	switch {
	case errors.Is(err, fs.ErrExist):
		return fmt.Errorf("%s exists already, and is left as it is: move it away, or name another file with --config", path)
	case err != nil:
		return fmt.Errorf("cannot write the configuration: %w; name another place with --config", err)
	}
	err = createFile(filepath.Join(filepath.Dir(path), scaffold.SchemaFile), 0o644, config.WriteSchema)
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("wrote %s, but not the schema beside it: %w", path, err)
	}
	return nil
}

// createFile writes a new file whole, or leaves none.
func createFile(path string, mode fs.FileMode, write func(io.Writer) error) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	if err := errors.Join(write(f), f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}

// firstDataDir takes no root to create. It is absolute and outside the clone, so that the seal key is never committed.
func firstDataDir(draft *scaffold.Draft) string {
	if home, err := os.UserHomeDir(); err == nil && filepath.IsAbs(home) && !inClone(draft, home) {
		return filepath.Join(home, ".local", "state", "plangate")
	}
	return "/var/lib/plangate"
}

func inClone(draft *scaffold.Draft, dir string) bool {
	absolute, _ := filepath.Abs(dir)
	actual, err := filepath.EvalSymlinks(absolute)
	return err == nil && strings.HasPrefix(actual+"/", draft.Top+"/")
}

const afterInit = `
Next:
  plangate manifest%[1]s	# create the Slack app
  plangate manifest github%[1]s	# create the GitHub App
  plangate doctor%[1]s	# check the file, the tokens and the tools
  plangate serve%[1]s	# start the bot
`

func printDraft(out io.Writer, draft *scaffold.Draft, c *config.Config, path string, needsFlag bool) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "Wrote %s, with %s beside it for editors.\n\nEnvironments:\n", path, scaffold.SchemaFile)
	for _, env := range draft.Environments {
		fmt.Fprintf(w, "  %s\t%s\n", env.Name, env.Describe())
	}
	if len(draft.Warnings) > 0 {
		fmt.Fprintf(w, "\nWarnings:\n  - %s\n", strings.Join(draft.Warnings, "\n  - "))
	}
	fmt.Fprint(w, "\nFill in:\n")
	for _, p := range c.Placeholders() {
		fmt.Fprintf(w, "  %s\t%s\n", p.Key, p.Want)
	}
	flag := ""
	if needsFlag {
		flag = " --config '" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
	fmt.Fprintf(w, afterInit, flag)
	return w.Flush()
}
