package storage

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// identify returns what no copy of a file shares, and no change of its name or owner alters.
// The time of its birth is the better one, since inode numbers are used again.
func identify(file *os.File) (string, error) {
	var about unix.Statx_t
	err := unix.Statx(int(file.Fd()), "", unix.AT_EMPTY_PATH, unix.STATX_BTIME, &about)
	if err == nil && about.Mask&unix.STATX_BTIME != 0 && about.Btime.Sec != 0 {
		return fmt.Sprintf("born %d.%09d", about.Btime.Sec, about.Btime.Nsec), nil
	}
	var plain unix.Stat_t
	err = unix.Fstat(int(file.Fd()), &plain)
	return fmt.Sprint("inode ", plain.Ino), err
}
