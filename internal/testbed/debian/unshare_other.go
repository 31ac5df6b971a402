//go:build !linux

package debian

import (
	"context"
	"errors"
	"os/exec"
)

func unshare(context.Context, ...string) *exec.Cmd {
	return &exec.Cmd{Err: errors.New("only Linux has namespaces")}
}
