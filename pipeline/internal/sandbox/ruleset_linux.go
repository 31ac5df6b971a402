package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

const (
	list = ll.AccessFSReadDir
	read = ll.AccessFSReadFile | ll.AccessFSExecute | ll.AccessFSResolveUnix
	// Without links and pipes, and with nothing moved in, a name leads to a plain file or folder.
	writePlain = ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSMakeReg | ll.AccessFSMakeDir |
		ll.AccessFSRemoveFile | ll.AccessFSRemoveDir
	write  = writePlain | ll.AccessFSMakeSym | ll.AccessFSMakeFifo | ll.AccessFSMakeSock | ll.AccessFSRefer | ll.AccessFSIoctlDev
	onFile = read | ll.AccessFSWriteFile | ll.AccessFSTruncate | ll.AccessFSIoctlDev
)

var versions = []landlock.Config{
	landlock.V1, landlock.V2, landlock.V3, landlock.V4, landlock.V5, landlock.V6, landlock.V7, landlock.V8, landlock.V9,
	landlock.V10, landlock.V11,
}

// ABI returns the version of Landlock that is used, or why there is none.
func ABI() (int, error) { return newestABI() }

// newestABI tries each version, since the library passes over one that the kernel has with a known fault.
var newestABI = sync.OnceValues(func() (int, error) {
	if _, err := ll.LandlockGetABIVersion(); err != nil {
		return 0, fmt.Errorf("the sandbox needs Linux 5.13 or newer, with Landlock enabled and its system calls allowed (%w)", err)
	}
	var failure error
	for i, version := range slices.Backward(versions) {
		fd, _, err := version.NewRulesetFD()
		if err == nil {
			return i + 1, unix.Close(fd)
		}
		failure = err
	}
	return 0, failure
})

// rules gathers those of one program.
type rules struct {
	handled landlock.AccessFSSet
	all     []landlock.Rule
}

func (r *rules) allow(access landlock.AccessFSSet, path string, isFolder bool) {
	if !isFolder {
		access &= onFile
	}
	r.all = append(r.all, landlock.PathAccess(access&r.handled, path).IgnoreIfMissing())
}

// allowAllBut leaves out disks too, through which root could read any file.
func (r *rules) allowAllBut(access landlock.AccessFSSet, denied []string) {
	around("/", append(trails(denied), "/dev/mem", "/dev/mapper"), func(path string, mode fs.FileMode) {
		if mode.Type() != fs.ModeDevice {
			r.allow(access, path, mode.IsDir())
		}
	})
}

// ruleset is made afresh for each program, since a rule covers only what exists when it is made.
func (p *Policy) ruleset() (*os.File, error) {
	abi, err := ABI()
	if err != nil {
		return nil, err
	}
	version := versions[abi-1]
	config := landlock.Config{HandledAccessFS: version.HandledAccessFS}
	if !p.approved {
		config.Scoped = version.Scoped & ll.ScopeSignal
	}
	r := rules{handled: config.HandledAccessFS}
	r.allowAllBut(list, slices.DeleteFunc(p.unreadable(), isFile))
	r.allowAllBut(read, p.unreadable())
	r.allowAllBut(write, p.unwritable())
	for access, folders := range map[landlock.AccessFSSet][]string{0: p.readable(), writePlain: p.Plain, write: p.Own} {
		for _, folder := range folders {
			r.allow(list|read|access, folder, true)
		}
	}
	for _, path := range p.opened {
		// It was judged by its name, so a link that has been put in its way since is not followed.
		fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			continue // the tool's to report, if it needs it
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		defer func() { _ = unix.Close(fd) }()
		pinned := fmt.Sprint("/proc/self/fd/", fd)
		r.allow(list|read|write, pinned, !isFile(pinned))
	}
	fd, _, err := config.NewRulesetFD(r.all...)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "ruleset"), nil
}
