package proc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/plangate/plangate/pipeline/internal/sandbox"
)

// defaultGrace is long because an interrupted Terraform finishes the call in flight before it saves state.
const defaultGrace = 5 * time.Minute

var (
	// ErrTimeout is the cause when a program outlives Runner.Timeout.
	ErrTimeout = errors.New("timed out")
	// ErrKilled means that the program died of a signal it could not handle, so it saved nothing on the way out.
	ErrKilled = errors.New("killed")
)

// Runner holds what all the programs of one job share.
type Runner struct {
	Env         []string        // the whole environment; nothing else is inherited
	Timeout     time.Duration   // for each program; 0 for none
	Grace       time.Duration   // between the interrupt and the kill; 0 for five minutes
	User        *User           // nil for our own
	Folders     []string        // given to User before each program, since we put files there in between
	RunningLock *os.File        // from NewRunningLock, or nil; each program inherits it
	Sandbox     *sandbox.Policy // nil for none
}

// Command is one program to run, without a shell.
type Command struct {
	Path string
	Args []string
	Dir  string
	Env  []string // added to the Runner's, and wins over it
	// Files, never pipes: a pipe that closes when the bot dies kills Terraform before it saves state.
	// Nil is the null device.
	Stdin, Stdout, Stderr *os.File
}

// ExitError is a program that ended by itself with a status other than 0.
type ExitError struct {
	Program string
	Code    int
}

func (e *ExitError) Error() string { return fmt.Sprintf("%s exited with status %d", e.Program, e.Code) }

// Run runs c in a process group of its own. When ctx ends or the timeout passes, it interrupts the group once,
// waits, and only then kills it; the error then wraps the context's cause.
func (r Runner) Run(ctx context.Context, c Command) error {
	name := filepath.Base(c.Path)
	if r.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.Timeout, fmt.Errorf("%w after %s", ErrTimeout, r.Timeout))
		defer cancel()
	}
	if ctx.Err() != nil {
		return fmt.Errorf("%s was not started: %w", name, context.Cause(ctx))
	}

	cmd := exec.Command(c.Path, c.Args...)
	cmd.Dir = c.Dir
	cmd.Env = append([]string{}, slices.Concat(r.Env, c.Env)...) // never nil, which would inherit ours
	group, release, err := r.newGroup()
	if err != nil {
		return fmt.Errorf("cannot start %s: %w", name, err)
	}
	defer release()
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	if err := r.prepare(cmd); err != nil {
		return fmt.Errorf("cannot start %s: %w", name, err)
	}
	if c.Stdin != nil {
		cmd.Stdin = c.Stdin
	}
	if c.Stdout != nil {
		cmd.Stdout = c.Stdout
	}
	if c.Stderr != nil {
		cmd.Stderr = c.Stderr
	}

	if err := r.Sandbox.Start(cmd); err != nil {
		return fmt.Errorf("cannot start %s: %w", name, err)
	}
	exited := make(chan struct{})
	go r.stopWhenDone(ctx, group, exited)
	err = cmd.Wait()
	close(exited)
	return describe(ctx, name, err)
}

func (r Runner) prepare(cmd *exec.Cmd) error {
	if r.RunningLock != nil {
		cmd.ExtraFiles = []*os.File{r.RunningLock}
	}
	if r.User == nil {
		return nil
	}
	cmd.SysProcAttr.Credential = &r.User.credential
	for _, folder := range r.Folders {
		if err := r.User.give(folder); err != nil {
			return err
		}
	}
	return nil
}

func (r Runner) stopWhenDone(ctx context.Context, group int, exited <-chan struct{}) {
	select {
	case <-exited:
		return
	case <-ctx.Done():
	}
	_ = syscall.Kill(-group, syscall.SIGINT) // fails only if the group is already gone
	select {
	case <-exited:
	case <-time.After(cmp.Or(r.Grace, defaultGrace)):
		_ = syscall.Kill(-group, syscall.SIGKILL)
	}
}

func describe(ctx context.Context, name string, err error) error {
	exit, ok := errors.AsType[*exec.ExitError](err)
	if !ok {
		return err
	}
	status, _ := exit.Sys().(syscall.WaitStatus)
	killed := status.Signaled() && status.Signal() != syscall.SIGINT
	switch {
	case killed && ctx.Err() != nil:
		return fmt.Errorf("%s ignored the interrupt and was %w: %w", name, ErrKilled, context.Cause(ctx))
	case ctx.Err() != nil:
		return fmt.Errorf("%s was interrupted: %w", name, context.Cause(ctx))
	case status.Signaled():
		return fmt.Errorf("%s was %w by a signal (%s)", name, ErrKilled, status.Signal())
	default:
		return &ExitError{Program: name, Code: exit.ExitCode()}
	}
}
