//go:build !linux

package storage

import (
	"fmt"
	"os"
	"syscall"
)

// identify returns what no copy of a file shares, and no change of its name or owner alters.
func identify(file *os.File) (string, error) {
	var about syscall.Stat_t
	err := syscall.Fstat(int(file.Fd()), &about)
	return fmt.Sprint("inode ", about.Ino), err
}
