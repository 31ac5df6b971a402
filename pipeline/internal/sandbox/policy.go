package sandbox

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Policy is what a program may touch. What it does not name can be read and written. Its paths are absolute.
// A nil Policy is no sandbox.
type Policy struct {
	Hidden   []string // neither read nor written
	Withheld []string // likewise, until the tools have the apply's credentials
	Programs []string // written only after the approval
	Homes    []string // likewise, but for a state file

	// These are a job's folders, inside Hidden. No tool may be able to replace one.
	Own      []string
	Plain    []string // can be written, but never hold a link, so plangate can open a file there by its name
	Readable []string
	// Lent, unless nil, is asked before each program for more folders that it can read.
	Lent func() []string

	opened   []string // can be written, in spite of what lies above or beside them
	approved bool
}

// Start starts cmd under the policy.
func (p *Policy) Start(cmd *exec.Cmd) error {
	if p == nil {
		return cmd.Start()
	}
	return p.start(cmd)
}

func (p *Policy) with(change func(*Policy)) *Policy {
	if p == nil {
		return nil
	}
	changed := *p
	change(&changed)
	return &changed
}

// Approved returns the policy for an apply, which may change this host.
func (p *Policy) Approved() *Policy { return p.with(func(p *Policy) { p.approved = true }) }

// Raised returns the policy for the programs that have the apply's credentials.
func (p *Policy) Raised() *Policy { return p.with(func(p *Policy) { p.Withheld = nil }) }

// Owning returns a policy with one more folder of the job's own.
func (p *Policy) Owning(folder string) *Policy {
	return p.with(func(p *Policy) { p.Own = append(slices.Clone(p.Own), folder) })
}

// Opening returns a policy under which these can be written, if they exist and are not hidden.
func (p *Policy) Opening(paths ...string) *Policy {
	return p.with(func(p *Policy) {
		for _, path := range paths {
			if path := resolved(path); holder(path, slices.Concat(p.unreadable(), p.Programs)) == "" {
				p.opened = append(slices.Clone(p.opened), path)
			}
		}
	})
}

func (p *Policy) readable() []string {
	if p.Lent == nil {
		return p.Readable
	}
	return slices.Concat(p.Readable, p.Lent())
}

func (p *Policy) unreadable() []string { return slices.Concat(p.Hidden, p.Withheld) }

func (p *Policy) unwritable() []string {
	if p.approved {
		return p.unreadable()
	}
	return slices.Concat(p.unreadable(), p.Programs, p.Homes)
}

// Hiding returns the hidden path that keeps a program from reading this one, or "".
func (p *Policy) Hiding(path string) string {
	if p == nil || holder(path, slices.Concat(p.Own, p.Plain, p.readable())) != "" {
		return ""
	}
	return holder(path, p.unreadable())
}

// HoldsAny reports whether one of the paths is this file, or lies in this folder.
func HoldsAny(place string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return holder(path, []string{place}) != "" })
}

// CanCreateIn reports whether a program can make new files in a folder that is not one of the job's.
func (p *Policy) CanCreateIn(folder string) bool {
	if p == nil {
		return true
	}
	folder = resolved(folder)
	overlaps := func(denied string) bool { return within(denied, folder) || within(folder, denied) }
	return !slices.ContainsFunc(trails(p.unwritable()), overlaps)
}

// CheckState refuses a local state that cannot be opened to a preview. The repository may have chosen its path,
// so it must not be a file that some program takes for its settings.
func (p *Policy) CheckState(file string) error {
	if p == nil {
		return nil
	}
	const fix = "move the state to a folder of its own, and give the local backend that path"
	if hidden := holder(file, p.Hidden); hidden != "" {
		return fmt.Errorf("the state %s lies in %s, which the sandbox hides from the tools: %s", file, hidden, fix)
	}
	if programs := holder(file, p.Programs); programs != "" {
		return fmt.Errorf("the state %s lies in %s, where the sandbox lets no preview write: %s", file, programs, fix)
	}
	home := holder(file, p.Homes)
	if home == "" {
		return nil
	}
	inside := strings.TrimPrefix(resolved(file), resolved(home))
	inside = strings.TrimPrefix(strings.TrimPrefix(inside, "/.local/state"), "/.local/share")
	if filepath.Ext(inside) != ".tfstate" || strings.Contains(inside, "/.") {
		return fmt.Errorf("the state %s lies in %s, where the sandbox lets a preview write only a .tfstate file outside the dot folders: %s", file, home, fix)
	}
	return nil
}

// SafeABI is the first version of Landlock that protects a file from every change to its content.
const SafeABI = 3

// Gaps says what a version of Landlock cannot do, or is empty.
func Gaps(abi int) string {
	var gaps []string
	for _, gap := range []struct {
		closedIn int
		text     string
	}{
		{2, "the tools cannot move a file to another folder"},
		{SafeABI, "a tool can empty a file that it cannot write"},
		{6, "a preview can send signals to plangate"},
		{9, "a tool can connect to another job's sockets"},
	} {
		if abi < gap.closedIn {
			gaps = append(gaps, gap.text)
		}
	}
	return strings.Join(gaps, "; ")
}
