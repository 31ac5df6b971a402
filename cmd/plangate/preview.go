package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plangate/plangate/internal/terminal"
	"github.com/plangate/plangate/pipeline"
	"github.com/plangate/plangate/policy"
)

func previewCommand() *cobra.Command {
	var asJSON, diffs bool
	cmd := &cobra.Command{
		Use:   "preview [--json] [--diff] -- ARGS",
		Short: "Show what a playbook would change, and what check mode cannot tell",
		Long: `Runs "ansible-playbook ARGS" in check mode and sorts its tasks into three lists:

  Will change    check mode predicts a change, even one that changed_when hides
  Blind spots    check mode could not predict the task, and it may act in the real run
  Ran for real   the task has check_mode: false, so this preview has just executed it;
                 one that changed something is marked, in JSON with "changed": true
Risky tasks come first, and a loop names its items. If a task fails as the real run would,
the preview stops there, and lists the tasks that it never reached.

Lookups such as pipe run for real too. Ansible gets your environment and ansible.cfg,
but cannot ask questions: give it passwords in files. No plangate.yaml is needed.

Exit status: 0 nothing predicted (there may be blind spots), 1 changes predicted,
2 error. A run that reaches no host is an error.`,
		Example: `  plangate preview -- -i inventory.ini site.yml --limit web
  plangate preview --json -- site.yml | jq -r '.blind[].task'`,
		DisableFlagsInUseLine: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			var preview policy.Preview
			err := errors.New("name a playbook: plangate preview -- -i inventory.ini site.yml")
			if len(args) > 0 {
				progress := terminal.StartProgress(cmd.ErrOrStderr(), "Running the playbook in check mode")
				preview, err = pipeline.Preview(cmd.Context(), args, diffs)
				progress.Stop()
			}
			return newPreviewReport(preview, err).print(cmd.OutOrStdout(), asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&diffs, "diff", false, "show the lines that would change; vault values are masked, other secrets are not")
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return fmt.Errorf("%w; Ansible's options go after --, as in: plangate preview -- -i inventory.ini site.yml", err)
	})
	return cmd
}

// previewReport is what the command prints. Its lists are never null.
type previewReport struct {
	Verdict    string         `json:"verdict"`
	Error      string         `json:"error,omitempty"`
	Changed    []previewEntry `json:"changed"`
	Blind      []previewEntry `json:"blind"`
	RanForReal []previewEntry `json:"ran_for_real"`
	Unreached  []previewEntry `json:"unreached,omitempty"`
	Hosts      []string       `json:"hosts"`
	Warnings   []string       `json:"warnings"`
}

type previewEntry struct {
	policy.Task
	Labels []string `json:"items,omitempty"`
}

var previewProblems = map[policy.Problem]string{
	policy.PlaybookUnloadable: "the playbook cannot be loaded",
	policy.InventoryFailed:    "the inventory cannot be read",
	policy.NoHostReached:      "no host was reached",
	policy.PlaybookFailed:     "the preview failed",
}

func newPreviewReport(p policy.Preview, err error) previewReport {
	report := previewReport{
		Verdict:    "ok",
		Changed:    previewEntries(p.Changed),
		Blind:      previewEntries(p.Blind),
		RanForReal: previewEntries(p.RanForReal),
		Unreached:  previewEntries(p.Unreached),
		Hosts:      append([]string{}, p.Hosts...),
		Warnings:   append([]string{}, p.Warnings...),
	}
	switch {
	case err != nil:
		report.Verdict = "error"
		report.Error = err.Error()
	case p.Problem != "":
		report.Verdict = "error"
		report.Error = previewProblems[p.Problem] + ": " + p.Error
	}
	return report
}

// previewEntries drops what only the gate needs, and lists a task once however often it was included.
func previewEntries(tasks []policy.Task) []previewEntry {
	entries := []previewEntry{}
	for _, t := range policy.FoldTasks(tasks) {
		entry := previewEntry{Task: t, Labels: t.Labels()}
		entry.Hosts = append([]string{}, t.Hosts...)
		entry.ID = ""
		entry.Key = ""
		entry.Fingerprint = ""
		entry.Items = nil
		entry.Inputs = nil
		entry.OnlyRead = false
		entries = append(entries, entry)
	}
	return entries
}

// print returns what the command ends with.
func (r previewReport) print(out io.Writer, asJSON bool) error {
	if asJSON {
		if err := printJSON(out, r); err != nil {
			return err
		}
	} else {
		r.printText(out)
	}
	switch {
	case r.Error != "":
		return errors.New(previewBlock(r.Error, ""))
	case len(r.Changed) > 0:
		return exitStatus(1)
	default:
		return nil
	}
}

func (r previewReport) printText(out io.Writer) {
	section := func(title string, tasks []previewEntry) {
		if len(tasks) == 0 && r.Error != "" {
			return // "0" would claim that we know
		}
		fmt.Fprintf(out, "%s: %d\n", title, len(tasks))
		for _, t := range tasks {
			printPreviewTask(out, t)
		}
		fmt.Fprintln(out)
	}
	section("Will change", r.Changed)
	section("Blind spots", r.Blind)
	section("Ran for real during the preview", r.RanForReal)
	if r.Error != "" {
		section("Never reached", r.Unreached)
		return
	}
	for _, warning := range r.Warnings {
		fmt.Fprintln(out, "Warning:", previewLine(warning))
	}
	fmt.Fprintf(out, "Hosts reached: %d. This is a prediction: the real run may do more.\n", len(r.Hosts))
}

func printPreviewTask(out io.Writer, t previewEntry) {
	heading := t.Name
	where := fmt.Sprintf("%s:%d", t.File, t.Line)
	if len(t.Hosts) > 0 {
		heading += " (" + strings.Join(t.Hosts, ", ") + ")"
	}
	if t.Module != "" {
		where += ", " + t.Module
	}
	if t.Concealed != "" {
		where += ", hidden by changed_when"
	}
	fmt.Fprintf(out, "  %s\n      %s\n", previewLine(heading), previewLine(where))
	if t.Risk != "" {
		fmt.Fprintf(out, "      risk: %s\n", t.Risk)
	}
	printNames(out, "items", t.Labels)
	printNames(out, "on behalf of", t.For)
	printNames(out, "CHANGED", t.ChangedHosts)
	printNames(out, "broke off, and may have changed", t.Unfinished)
	printNames(out, "delegated to", t.DelegatedTo)
	if t.Why != "" {
		fmt.Fprintf(out, "      why:  %s\n      cure: %s\n", previewLine(t.Why), pipeline.Advice(t.Task))
	}
	if t.Diff != "" {
		fmt.Fprintln(out, previewBlock(t.Diff, "      "))
	}
}

func printNames(out io.Writer, label string, names []string) {
	if len(names) > 0 {
		fmt.Fprintf(out, "      %s: %s\n", label, previewLine(strings.Join(names, ", ")))
	}
}

// previewLine is escapeUnprintable for text whose tabs stay.
func previewLine(text string) string {
	columns := strings.Split(text, "\t")
	for i, column := range columns {
		columns[i] = escapeUnprintable(column)
	}
	return strings.Join(columns, "\t")
}

func previewBlock(text, indent string) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i, line := range lines {
		lines[i] = indent + previewLine(line)
	}
	return strings.Join(lines, "\n")
}
