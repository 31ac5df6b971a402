package ansible

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/plangate/plangate/pipeline/internal/proc"
	"github.com/plangate/plangate/policy"
)

// Playbook is one way of calling ansible-playbook.
//
// What goes wrong in Ansible is reported as a problem. An error from Loads, Check or Apply means that
// Ansible could not be started or was stopped, and wraps proc's error.
type Playbook struct {
	Runner  proc.Runner
	Binary  string   // ansible-playbook or a path; ansible-galaxy and ansible-config are its siblings
	Root    string   // the workspace; files and keys are relative to it
	Dir     string   // the absolute working directory
	Args    []string // everything that selects the work: playbook, inventory, vault password file, the user's own
	Scratch string   // an existing private folder outside the workspace, which the caller deletes
	Galaxy  string   // the absolute folder for installed roles and collections; may be empty
	Diffs   bool     // whether Check fills Task.Diff

	// Alias gives the name under which a host appears in all that is logged or returned. It may be nil,
	// and must not give two hosts one name.
	Alias func(host string) string
	// Secret is told each value that Ansible can decrypt from the vault, before any text that
	// could hold the value is logged or returned. It may be nil.
	Secret func(value string)
	// Mask takes secrets out of what is rendered: the labels of items, and the names of delegates. It may be nil.
	Mask func(text string) string
	// Key makes a keyed hash, in hex, of each digest that covers variables. It may be nil if nothing is stored.
	Key func(digest []byte) string
	// Acted is told what Check does for real, as it goes and however it ends, each task and host once. It may be nil.
	Acted func(tasks []policy.Task) error

	roll *roll // nil unless hosts may be left out; see fleet.go
}

// Result is what came of a real run.
type Result struct {
	ActualChanges policy.ActualChanges
	Tasks         []policy.Task // those that ran on some host, once each and without hosts
	Hosts         []string      // those that were really reached
	Problem       policy.Problem
	Error         string // Ansible's own words for the Problem
}

// Check runs the playbook in check mode. After a problem or an error, the lists go as far as Ansible got.
func (p Playbook) Check(ctx context.Context) (policy.Preview, error) {
	flags := []string{"--check"}
	if p.Diffs {
		flags = append(flags, "--diff")
	}
	witness := witness{tell: p.Acted, told: map[visit]bool{}}
	r, err := p.play(ctx, invocation{flags: flags, env: []string{fmt.Sprintf("PLANGATE_DIFFS=%t", p.Diffs)}, watch: witness.watch})
	preview := classify(r.events)
	preview.Warnings = slices.Concat(preview.Warnings, unmatchedPatterns(r.stderr))
	if untold := witness.report(preview.RanForReal); untold != nil {
		return preview, untold
	}
	if err != nil {
		preview.Failed = nil // that is not where it stopped
		return preview, err
	}
	preview.Problem, preview.Error = r.problem(checkMode)
	if preview.Problem != policy.PlaybookFailed {
		preview.Failed = nil
		preview.Unreached = nil
	}
	return preview, nil
}

// Apply runs the playbook for real, and sorts what it changed by what preview said. It writes whole lines
// to log as they happen. After a problem or an error, the result goes as far as Ansible got.
func (p Playbook) Apply(ctx context.Context, preview policy.Preview, log io.Writer) (Result, error) {
	narrator := narrator{out: log}
	r, err := p.play(ctx, invocation{watch: narrator.tell})
	result := Result{ActualChanges: actualChanges(r.events, preview), Tasks: tasksRun(r.events), Hosts: reachedHosts(r.events)}
	if preview.Absent {
		noteInputs(result.Tasks, r.events)
	}
	if err != nil {
		return result, err
	}
	result.Problem, result.Error = r.problem(realMode)
	if result.Problem != "" {
		narrator.section("ERROR", result.Error)
	}
	return result, nil
}
