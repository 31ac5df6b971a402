package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/plangate/plangate/pipeline/internal/proc"
)

// isolated hides the user's and the machine's configuration, which can reshape any output.
var isolated = []string{"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}

// command is one run of git on a mirror.
type command struct {
	*exec.Cmd
	mirror *Mirror
	ctx    context.Context
	stderr bytes.Buffer
	looked bool // for damage
}

func (m *Mirror) command(ctx context.Context, env []string, args ...string) *command {
	c := &command{Cmd: exec.CommandContext(ctx, m.program, args...), mirror: m, ctx: ctx}
	c.Env = append(proc.Inherited(), "GIT_DIR="+m.dir, "GIT_NO_REPLACE_OBJECTS=1", "LC_ALL=C")
	c.Env = append(c.Env, env...)
	c.Stderr = &c.stderr
	// A session of its own has no terminal for ssh to prompt on, and lets git's children be stopped with it.
	c.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	c.Cancel = func() error { return syscall.Kill(-c.Process.Pid, syscall.SIGTERM) }
	c.WaitDelay = 5 * time.Second
	return c
}

// Wait also looks into what git complained of, since a reader of blobs has nobody to explain it to.
func (c *command) Wait() error {
	err := c.Cmd.Wait()
	c.lookForDamage()
	return err
}

// lookForDamage is called after a success too: git may complain of an object, and answer without it.
func (c *command) lookForDamage() {
	if !c.looked && c.mirror.generation != "" && c.suspect() {
		c.mirror.Examine(c.ctx)
	}
	c.looked = true
}

// explain puts git's own words to the error that it ended with.
func (c *command) explain(err error) error {
	c.lookForDamage()
	switch {
	case c.mirror.Damaged():
		return fmt.Errorf("git %s: %w", c.Args[1], ErrDamaged)
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // it succeeded, and a shared ssh connection lives on
		return nil
	case c.ctx.Err() != nil:
		return fmt.Errorf("git %s was stopped: %w", c.Args[1], context.Cause(c.ctx))
	default:
		words := redact(strings.TrimSpace(c.stderr.String()))
		return fmt.Errorf("git %s: %s (%w)", c.Args[1], words, err)
	}
}

// output runs a command that needs no remote.
func (m *Mirror) output(ctx context.Context, args ...string) (string, error) {
	return m.command(ctx, isolated, args...).text()
}

// text runs the command, and returns what it printed even if it failed.
func (c *command) text() (string, error) {
	out, err := c.Output()
	return string(out), c.explain(err)
}

// saysNo reports whether git ended with status 1, which for some commands is an answer and not a failure.
func saysNo(err error) bool {
	exit, ok := errors.AsType[*exec.ExitError](err)
	return ok && exit.ExitCode() == 1
}

// ask looks up the answer of such a command.
func (m *Mirror) ask(ctx context.Context, args ...string) (answer string, yes bool, err error) {
	out, err := m.lookUp(ctx, args...)
	if saysNo(err) {
		return "", false, nil
	}
	return strings.TrimSpace(out), err == nil, err
}

// records splits output in which every record ends with a NUL.
func records(out string) []string {
	if out == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}

var commitID = regexp.MustCompile(`^[0-9a-fA-F]{7,40}$`)

// checkIDs keeps options and revision expressions out of git's arguments.
func checkIDs(ids ...string) error {
	for _, id := range ids {
		if !commitID.MatchString(id) {
			return fmt.Errorf("%q is not a commit id", id)
		}
	}
	return nil
}
