package debian

import (
	"context"
	"os"
	"os/exec"
	"syscall"
)

// unshare runs as the root of a new user namespace, which has room for all of a host's accounts.
func unshare(ctx context.Context, args ...string) *exec.Cmd {
	if os.Geteuid() != 0 {
		return exec.CommandContext(ctx, "unshare", append([]string{"--map-root-user", "--map-auto"}, args...)...)
	}
	// Root has no range in /etc/subuid, and needs none. These IDs are far from any account's.
	ids := []syscall.SysProcIDMap{{HostID: 1 << 30, Size: 1 << 16}}
	cmd := exec.CommandContext(ctx, "unshare", args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags: syscall.CLONE_NEWUSER, Credential: &syscall.Credential{},
		UidMappings: ids, GidMappings: ids, GidMappingsEnableSetgroups: true,
	}
	return cmd
}
