package guardrail

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/plangate/plangate/pipeline/internal/proc"
)

// output is what came of a program that ended by itself.
type output struct {
	program        string
	status         int
	stdout, stderr string
}

// execute runs a tool whose standard output is for machines. Its standard error goes to the log too.
func (i inspection) execute(ctx context.Context, c proc.Command) (output, error) {
	out := output{program: filepath.Base(c.Path)}
	files, err := proc.Capture(i.private)
	if err != nil {
		return out, err
	}
	defer files.Discard()
	c.Stdout = files.Stdout
	c.Stderr = files.Stderr

	out.status, err = i.wait(ctx, c)
	stdout, stdoutErr := os.ReadFile(c.Stdout.Name())
	stderr, stderrErr := i.logged(c.Stderr)
	out.stdout = string(stdout)
	out.stderr = stderr
	return out, errors.Join(err, stdoutErr, stderrErr)
}

// logged adds all of a program's output to the log, and returns as much as is worth reading.
func (i inspection) logged(output *os.File) (string, error) {
	_, _ = io.Copy(i.log, io.NewSectionReader(output, 0, math.MaxInt64)) // the verdict does not depend on the log
	return proc.Excerpt(output)
}

// wait returns an error only if the program did not start, or did not end by itself.
func (i inspection) wait(ctx context.Context, c proc.Command) (status int, err error) {
	// The Runner takes exit status 0 for success even after its interrupt, which a wrapper script may well give.
	runner := i.Runner
	if limit := runner.Timeout; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w after %s", proc.ErrTimeout, limit))
		defer cancel()
		runner.Timeout = 0
	}
	err = runner.Run(ctx, c)
	if err == nil && ctx.Err() != nil {
		return 0, fmt.Errorf("%s was interrupted: %w", filepath.Base(c.Path), context.Cause(ctx))
	}
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		return exit.Code, nil
	}
	if errors.Is(err, exec.ErrNotFound) {
		return 0, fmt.Errorf("%s is not on PATH: install it where plangate runs, or take it out of the configuration", c.Path)
	}
	return 0, err
}

// decode reads the JSON that a tool printed.
func decode[Report any](out output) (Report, error) {
	var report *Report
	if json.Unmarshal([]byte(out.stdout), &report) != nil || report == nil {
		return *new(Report), out.failure("printed no readable report")
	}
	return *report, nil
}

// unexplained is the error for a tool that failed and yet objected to nothing.
func (o output) unexplained(violations int) error {
	if o.status == 0 || violations > 0 {
		return nil
	}
	return o.failure("named no finding")
}

const lastWords = 10 // lines

func (o output) failure(what string) error {
	lines := strings.Split(strings.TrimSpace(o.stderr), "\n")
	words := strings.Join(lines[max(0, len(lines)-lastWords):], "\n")
	return errors.New(strings.TrimSpace(fmt.Sprintf("%s exited with status %d and %s\n%s", o.program, o.status, what, words)))
}

// fromTop gives a file, as named by a tool that ran in dir, from the top of the workspace.
// A file outside it keeps its absolute path.
func (t Target) fromTop(dir, file string) string {
	if file == "" {
		return ""
	}
	if !filepath.IsAbs(file) {
		file = filepath.Join(dir, file)
	}
	resolved, _ := filepath.EvalSymlinks(t.Workspace) // tools resolve links
	for _, top := range []string{t.Workspace, resolved} {
		if path, err := filepath.Rel(top, file); err == nil && filepath.IsLocal(path) {
			return path
		}
	}
	return file
}

// upwards lists dir and the folders above it, as far as the top of the workspace.
func (t Target) upwards(dir string) []string {
	var dirs []string
	for path := t.fromTop(dir, "."); filepath.IsLocal(path); path = filepath.Dir(path) {
		dirs = append(dirs, filepath.Join(t.Workspace, path))
		if path == "." {
			break
		}
	}
	return dirs
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
