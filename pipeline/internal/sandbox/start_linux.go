package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"

	"github.com/plangate/plangate/pipeline/internal/sandbox/step"
)

// start runs the step in the place of cmd's program, and returns once it has become that program.
func (p *Policy) start(cmd *exec.Cmd) error {
	if cmd.Err != nil {
		return cmd.Err
	}
	ruleset, err := p.ruleset()
	if err != nil {
		return fmt.Errorf("cannot make its sandbox: %w", err)
	}
	defer func() { _ = ruleset.Close() }()
	complaints, report, err := os.Pipe()
	if err != nil {
		return err
	}
	defer func() { _ = complaints.Close() }()

	next := 3 + len(cmd.ExtraFiles)
	cmd.ExtraFiles = append(cmd.ExtraFiles, ruleset, report)
	cmd.Args = slices.Concat([]string{step.Name, strconv.Itoa(next), strconv.Itoa(next + 1), takeUser(cmd.SysProcAttr), cmd.Path}, cmd.Args)
	cmd.Path = "/proc/self/exe" // which holds even after an upgrade has replaced the file
	cmd.Env = cmd.Environ()
	for i, variable := range cmd.Env {
		cmd.Env[i] = step.EnvPrefix + variable
	}
	if err := errors.Join(cmd.Start(), report.Close()); err != nil {
		return err
	}
	if complaint, _ := io.ReadAll(complaints); len(complaint) > 0 {
		_ = cmd.Wait() // the complaint says more than the status
		return errors.New(string(complaint))
	}
	return nil
}

// takeUser leaves the change of user to the step.
func takeUser(attributes *syscall.SysProcAttr) string {
	if attributes == nil || attributes.Credential == nil {
		return ""
	}
	user := fmt.Sprint(attributes.Credential.Uid, attributes.Credential.Gid)
	for _, group := range attributes.Credential.Groups {
		user += fmt.Sprint(" ", group)
	}
	attributes.Credential = nil
	return user
}
