package proc

import "syscall"

// If the bot dies, the interrupt makes Terraform save its state and unlock, not carry on unobserved.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGINT}
}
