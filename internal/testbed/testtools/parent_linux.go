package testtools

import "syscall"

// quitWithParent keeps a test that times out or is killed from leaving a server behind.
func quitWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGQUIT }
