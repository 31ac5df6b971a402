package proc

import (
	"errors"
	"os"
	"syscall"
)

// NewRunningLock makes a locked file for Runner.RunningLock. The lock lasts as long as any process has the file open,
// so it tells whether a job's programs have outlived the bot, with no process ids to go stale.
func NewRunningLock(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_RDONLY, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// StillRunning reports whether a program that was given the lock at path is still running.
func StillRunning(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer func() { _ = file.Close() }()
	return syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB) != nil
}
