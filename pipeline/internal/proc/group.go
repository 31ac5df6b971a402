package proc

import (
	"os/exec"
	"syscall"
)

// newGroup starts a process group that is interrupted once if the bot dies, so that Terraform saves its state and
// unlocks. Its leader only waits for the end of a pipe. Linux's parent-death signal would not do: it comes again
// for each of the bot's threads, and at a second interrupt Terraform exits without saving.
//
// The leader dies of any interrupt that the group gets, and so never adds a second.
func (r Runner) newGroup() (group int, release func(), err error) {
	leader := exec.Command("/bin/sh", "-c", "read -r line; kill -s INT 0")
	leader.Dir = "/"
	leader.Env = []string{}
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if r.User != nil {
		leader.SysProcAttr.Credential = &r.User.credential
	}
	if _, err := leader.StdinPipe(); err != nil {
		return 0, nil, err
	}
	if err := leader.Start(); err != nil {
		return 0, nil, err
	}
	return leader.Process.Pid, func() {
		_ = leader.Process.Kill() // it may be gone already
		_ = leader.Wait()         // closes the pipe
	}, nil
}
