package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/bot/view"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
)

// environmentStatus is one entry of `status --json`.
type environmentStatus struct {
	Env         string                 `json:"env"`
	Run         int64                  `json:"run,omitempty"`
	State       policy.State           `json:"state,omitempty"`
	Standing    string                 `json:"standing,omitempty"` // the state as its card puts it
	Appointment *policy.Appointment    `json:"appointment,omitempty"`
	Probation   policy.Probation       `json:"probation,omitzero"`
	Acted       policy.Acts            `json:"acted,omitzero"` // in that run's checks
	Applied     string                 `json:"applied,omitempty"`
	Settled     string                 `json:"settled,omitempty"`
	Unapplied   []policy.PendingCommit `json:"unapplied"`
	PartApplied bool                   `json:"part_applied"`
	Behind      policy.HostsBehind     `json:"behind,omitempty"`
	Request     string                 `json:"request,omitempty"` // what is special about that run
	RolledBack  *policy.Rollback       `json:"rolled_back,omitempty"`
	DestroyedBy int64                  `json:"destroyed_by,omitempty"`
	Freeze      *policy.Freeze         `json:"freeze,omitempty"`
	Drift       policy.Condition       `json:"drift,omitempty"`
	Differences []policy.Difference    `json:"differences,omitempty"`
	Overwritten []policy.Task          `json:"overwritten,omitempty"` // by an earlier drift check
	Notes       []string               `json:"notes"`
	Stalls      []policy.Stall         `json:"stalls"`
	Watched     []policy.WatchedPath   `json:"watched"`
}

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "List the environments, each with its newest run",
		Example: "  plangate status\n  plangate status --json | jq '.[] | select(.state == \"waiting\")'",
		Args:    cobra.NoArgs,
	}
	file := addConfigFlag(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	all := cmd.Flags().Bool("all", false, "list every environment by name, however many there are")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return file.read(cmd, func(record pipeline.Reader) error {
			statuses, err := record.Statuses(cmd.Context())
			if err != nil {
				return err
			}
			var counts string
			if !*asJSON && !*all {
				statuses, counts = shorten(statuses)
			}
			for _, refusal := range record.Config.Refused {
				fmt.Fprintln(cmd.ErrOrStderr(), escapeUnprintable(refusal.String()))
			}
			rows := make([]environmentStatus, len(statuses))
			for i, status := range statuses {
				report, err := record.Store.Report(cmd.Context(), status.Gate.Env.Drift.Report)
				if err != nil {
					return err
				}
				rows[i] = statusOf(status, report)
			}
			if *asJSON {
				return printJSON(cmd.OutOrStdout(), rows)
			}
			if err := printStatus(cmd.OutOrStdout(), rows); err != nil || counts == "" {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "\n%s `plangate status --all` lists every one.\n", counts)
			return err
		})
	}
	return cmd
}

// shorten leaves a few as they are, by name.
func shorten(statuses []pipeline.Status) (shown []pipeline.Status, counts string) {
	const mostRows = 50
	listed, counts := pipeline.Shortlist(statuses)
	if counts == "" {
		return statuses, ""
	}
	return listed[:min(len(listed), mostRows)], counts
}

func statusOf(status pipeline.Status, report *policy.Report) environmentStatus {
	env := status.Gate.Env
	row := environmentStatus{
		Env: env.Name, Applied: env.Applied.Commit, Settled: env.Settled.Commit, PartApplied: env.PartApplied,
		Unapplied: append([]policy.PendingCommit{}, env.Unapplied...), Notes: append([]string{}, status.Gate.Notes()...),
		Stalls: append([]policy.Stall{}, status.Stalls...), Watched: append([]policy.WatchedPath{}, env.Watched...),
	}
	if freeze, frozen := status.Gate.Freeze(); frozen {
		row.Freeze = &freeze
	}
	row.Probation = env.Probation
	row.Behind = env.Playbook.Behind
	row.RolledBack = env.RolledBack
	row.DestroyedBy = env.DestroyedBy
	row.Drift = env.Drift.Condition
	if report != nil {
		row.Differences = report.Differences
		row.Overwritten = report.Overwritten
	}
	if run := status.Last; run != nil {
		row.Run = run.ID
		row.State = run.State
		row.Acted = run.Acted
		row.Request = run.Request.String()
		verdict := status.Gate.Judge(run)
		row.Standing = view.StateWords(run, verdict)
		row.Appointment = verdict.Appointment
		if run.TooEarly() {
			row.Notes = append(row.Notes, "It waits its turn: the outputs that it reads are not there yet.")
		}
	}
	return row
}

// remarks are the notes, and the stalls that those leave out.
func (row environmentStatus) remarks() []string {
	remarks := slices.Clone(row.Notes)
	if row.State == policy.Waiting && row.Standing != view.WaitingForApproval && row.Appointment == nil {
		remarks = slices.Insert(remarks, 0, "Not waiting for approval: "+row.Standing+".")
	}
	if row.Request != "" && row.State.Open() {
		remarks = append(remarks, "Asked for: "+row.Request+".")
	}
	if a := row.Appointment; a != nil && a.Complete {
		remarks = append(remarks, fmt.Sprintf("Scheduled: it applies %s.", a))
	}
	for _, stall := range row.Stalls {
		if !stall.Noted() {
			remarks = append(remarks, fmt.Sprintf("Stalled since %s: %s", stall.Since.UTC().Format(time.RFC3339), stall.Text))
		}
	}
	return remarks
}

func printStatus(w io.Writer, rows []environmentStatus) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ENVIRONMENT\tRUN\tSTATE\tAPPLIED\tSETTLED\tUNAPPLIED\tNOTES")
	for _, row := range rows {
		run := "-"
		if row.Run != 0 {
			run = fmt.Sprint(row.Run)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%d\t%s\n", row.Env, run, cmp.Or(row.State, "-"),
			cmp.Or(policy.Short(row.Applied), "-"), cmp.Or(policy.Short(row.Settled), "-"), len(row.Unapplied),
			escapeUnprintable(strings.Join(row.remarks(), " ")))
	}
	return table.Flush()
}
