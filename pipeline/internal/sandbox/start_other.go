//go:build !linux

package sandbox

import (
	"errors"
	"os/exec"
)

var errNotLinux = errors.New("the sandbox needs Linux")

// ABI returns why there is no Landlock here.
func ABI() (int, error) { return 0, errNotLinux }

func (p *Policy) start(*exec.Cmd) error { return errNotLinux }
