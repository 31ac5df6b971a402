package step

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"unsafe"
)

// Name is the step's argument 0. Then come the descriptor of the ruleset, that of a pipe for what went wrong,
// the user as "UID GID GROUP…" or empty, the tool's path, and the tool's arguments from 0 on.
const Name = "plangate-sandbox"

// EnvPrefix stands before each of the tool's variables, so that none, such as LD_PRELOAD, acts on the step itself.
const EnvPrefix = "TOOL_"

// The kernel's numbers, which package syscall lacks.
const (
	setNoNewPrivs        = 38
	landlockRestrictSelf = 446
	capabilityVersion    = 0x20080522
)

// kept are CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, SETGID, SETUID and NET_BIND_SERVICE, which a playbook needs
// to manage this host as root. Landlock holds against them. It does not against SYS_ADMIN, PERFMON or SYS_RAWIO.
const kept = 1<<0 | 1<<1 | 1<<3 | 1<<4 | 1<<5 | 1<<6 | 1<<7 | 1<<10

func init() {
	if len(os.Args) < 6 || os.Args[0] != Name {
		return
	}
	runtime.LockOSThread() // rights belong to a thread, and the tool gets those of the one that executes it
	ruleset := descriptor(os.Args[1])
	report := descriptor(os.Args[2])
	err := restrict(ruleset, strings.Fields(os.Args[3]))
	if err == nil {
		err = &os.PathError{Op: "exec", Path: os.Args[4], Err: syscall.Exec(os.Args[4], os.Args[5:], toolEnv())}
	}
	_, _ = syscall.Write(report, []byte(err.Error())) // failing that, the status tells
	os.Exit(126)
}

// descriptor returns one that the tool does not inherit.
func descriptor(number string) int {
	fd, err := strconv.Atoi(number)
	if err != nil {
		os.Exit(126)
	}
	syscall.CloseOnExec(fd)
	return fd
}

func toolEnv() (env []string) {
	for _, entry := range os.Environ() {
		if variable, found := strings.CutPrefix(entry, EnvPrefix); found {
			env = append(env, variable)
		}
	}
	return env
}

func restrict(ruleset int, user []string) error {
	if err := become(user); err != nil {
		return os.NewSyscallError("setuid", err)
	}
	if err := dropCapabilities(); err != nil {
		return os.NewSyscallError("capset", err)
	}
	// This also keeps root from getting its capabilities back with the next program.
	if _, _, errno := syscall.RawSyscall6(syscall.SYS_PRCTL, setNoNewPrivs, 1, 0, 0, 0, 0); errno != 0 {
		return os.NewSyscallError("prctl", errno)
	}
	if _, _, errno := syscall.RawSyscall(landlockRestrictSelf, uintptr(ruleset), 0, 0); errno != 0 {
		return os.NewSyscallError("landlock_restrict_self", errno)
	}
	return nil
}

// become changes the user here and not at the fork, as that user may have no right to run our program.
func become(user []string) error {
	if len(user) == 0 {
		return nil
	}
	var ids []int
	for _, text := range user {
		id, err := strconv.Atoi(text)
		if err != nil {
			return err
		}
		ids = append(ids, id)
	}
	return errors.Join(syscall.Setgroups(ids[2:]), syscall.Setgid(ids[1]), syscall.Setuid(ids[0]))
}

func dropCapabilities() error {
	header := struct{ version, pid uint32 }{version: capabilityVersion}
	var held, left [2]struct{ effective, permitted, inheritable uint32 }
	_, _, errno := syscall.RawSyscall(syscall.SYS_CAPGET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&held)), 0)
	if errno != 0 {
		return errno
	}
	left[0].effective = held[0].effective & kept
	left[0].permitted = held[0].permitted & kept
	_, _, errno = syscall.RawSyscall(syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&left)), 0)
	if errno != 0 {
		return errno
	}
	return nil
}
