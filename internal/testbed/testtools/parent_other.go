//go:build !linux

package testtools

import "syscall"

// quitWithParent does nothing, as only Linux can signal a child when its parent dies.
func quitWithParent(*syscall.SysProcAttr) {}
