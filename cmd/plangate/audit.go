package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/terminal"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
	"github.com/plangate/plangate/storage"
)

func auditCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Print the audit record: who approved what, and what they saw",
		Example: `  plangate audit --env prod --since 7d
  plangate audit --json | jq 'select(.kind == "decision" and .action == "approve")'
  plangate audit verify`,
		Args: cobra.NoArgs,
	}
	cmd.AddCommand(verifyCommand())
	file := addConfigFlag(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print one line of JSON for each event")
	env := cmd.Flags().String("env", "", "print only the events of the environment `NAME`")
	sinceText := cmd.Flags().String("since", "", "print only the events from `WHEN` on: a date in UTC, an RFC 3339 time, or an age such as 7d or 90m")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		since, err := parseSince(*sinceText, time.Now())
		if err != nil {
			return err
		}
		return file.read(cmd, func(record pipeline.Reader) error {
			if err := checkRecorded(cmd, record, *env); err != nil {
				return err
			}
			if *asJSON {
				encoder := json.NewEncoder(cmd.OutOrStdout())
				encoder.SetEscapeHTML(false)
				return record.Store.Audit(cmd.Context(), *env, since, func(e *storage.Event) error { return encoder.Encode(e) })
			}
			table := &auditTable{out: cmd.OutOrStdout()}
			if err := record.Store.Audit(cmd.Context(), *env, since, table.add); err != nil {
				return err
			}
			return table.finish()
		})
	}
	return cmd
}

func parseSince(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if since, err := time.Parse(layout, text); err == nil {
			return since, nil
		}
	}
	if number, ok := strings.CutSuffix(text, "d"); ok {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return now.UTC().AddDate(0, 0, -int(days)), nil
		}
	}
	if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return now.Add(-age), nil
	}
	return time.Time{}, fmt.Errorf("--since %q is not a date (2026-03-01), a time (2026-03-01T09:00:00Z) or an age (7d, 90m)", text)
}

// checkRecorded keeps a mistyped name from reading as "nothing happened". One that is no longer configured is fine.
func checkRecorded(cmd *cobra.Command, record pipeline.Reader, env string) error {
	if env == "" || record.Config.Environments[env] != nil {
		return nil
	}
	recorded, err := record.Store.Environments(cmd.Context())
	if err != nil || slices.ContainsFunc(recorded, func(e *policy.Environment) bool { return e.Name == env }) {
		return err
	}
	return fmt.Errorf("there is no environment %q, and the record knows of none; the configuration has %s", env, strings.Join(record.Config.Names(), ", "))
}

// auditTable has fixed widths, so that it can print each event as it comes.
type auditTable struct {
	out     io.Writer
	started bool
}

func (t *auditTable) add(e *storage.Event) error {
	if !t.started {
		t.started = true
		if err := t.line("EVENT", "TIME", "ENV", "RUN", "WHAT", "WHO", "COMMIT", "DIGEST", "NOTE"); err != nil {
			return err
		}
	}
	run := ""
	if e.Run != 0 {
		run = fmt.Sprint(e.Run)
	}
	return t.line(fmt.Sprint(e.ID), e.At.UTC().Format(time.RFC3339), e.Env, run, whatHappened(e), cmp.Or(e.By, e.Slack),
		policy.Short(e.Commit), fmt.Sprintf("%.8s", e.Digest), e.Text)
}

func (t *auditTable) line(cells ...string) error {
	escaped := make([]any, len(cells))
	for i, cell := range cells {
		escaped[i] = cmp.Or(escapeUnprintable(cell), "-")
	}
	_, err := fmt.Fprintf(t.out, "%-6s %-20s  %-12s %-5s %-21s %-12s %-7s  %-8s  %s\n", escaped...)
	return err
}

func (t *auditTable) finish() error {
	last := "No events match."
	if t.started {
		last = "\n`plangate show RUN` prints all that a run's approvers saw."
	}
	_, err := fmt.Fprintln(t.out, last)
	return err
}

func whatHappened(e *storage.Event) string {
	switch e.Kind {
	case storage.Moved:
		return string(e.State)
	case storage.Refused:
		return "refused " + string(e.Action)
	default:
		return cmp.Or(string(e.Action), string(e.Kind))
	}
}

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check that no event was edited, removed or moved",
		Long: `Check that no event was edited, removed or moved, and that each run is still what its approvers saw.
It needs the seal key. The exit status is 0 if the record is whole, 1 if it is not, and 2 if it cannot be read.

The database alone cannot show that its newest events were cut off, or rewritten by someone with the seal key.
To rule that out, give --head from the thread of the newest result in Slack.`,
		Example: "  plangate audit verify\n  plangate audit verify --head 212:5be1c07a90d3f2e4",
		Args:    cobra.NoArgs,
	}
	file := addConfigFlag(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	head := cmd.Flags().String("head", "", "an event that the record must hold, as `ID:HASH`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		var known storage.Head
		if cmd.Flags().Changed("head") {
			known, err = parseHead(*head)
			if err != nil {
				return err
			}
		}
		return file.read(cmd, func(record pipeline.Reader) error {
			progress := terminal.StartProgress(cmd.ErrOrStderr(), "Checking every event")
			verdict, err := record.Store.Verify(cmd.Context(), known)
			progress.Stop()
			if err != nil {
				return err
			}
			if *asJSON {
				err = printJSON(cmd.OutOrStdout(), verdict)
			} else {
				printVerdict(cmd.OutOrStdout(), verdict)
			}
			if err == nil && len(verdict.Faults) > 0 {
				return exitStatus(1)
			}
			return err
		})
	}
	return cmd
}

var headPattern = regexp.MustCompile(`^([1-9][0-9]{0,17}):([0-9a-f]{16,64})$`)

func parseHead(text string) (storage.Head, error) {
	parts := headPattern.FindStringSubmatch(strings.ToLower(strings.Trim(text, " \t\r\n`")))
	if parts == nil {
		return storage.Head{}, fmt.Errorf("--head %q is not ID:HASH with 16 or more hex digits, as in a result's thread: 212:5be1c07a90d3f2e4", text)
	}
	id, err := strconv.ParseInt(parts[1], 10, 64)
	return storage.Head{ID: id, Hash: parts[2]}, err
}

func printVerdict(w io.Writer, v storage.Verdict) {
	for _, fault := range v.Faults {
		fmt.Fprintf(w, "event %d: %s\n", fault.Event, fault.Problem)
	}
	switch {
	case len(v.Faults) > 0:
		fmt.Fprintf(w, "audit: broken (%d). Keep this database as it is, and compare it with a backup and with the threads in Slack.\n", len(v.Faults))
	case v.Events == 0:
		fmt.Fprintln(w, "audit: empty")
	default:
		fmt.Fprintf(w, "audit: whole, up to %d:%s\n", v.Head.ID, v.Head.Hash)
	}
}
