//go:build unix

package facts

import (
	"errors"
	"io/fs"
	"time"

	"golang.org/x/sys/unix"
)

// statusOf is [os.Stat], or [os.Lstat] unless follow is set, without their allocations.
func statusOf(p string, follow bool) status {
	flags := unix.AT_SYMLINK_NOFOLLOW
	if follow {
		flags = 0
	}
	var stat unix.Stat_t
	for {
		if err := unix.Fstatat(unix.AT_FDCWD, p, &stat, flags); err == nil {
			break
		} else if !errors.Is(err, unix.EINTR) {
			return status{}
		}
	}
	s := status{exists: true, mode: fs.ModeDevice, size: stat.Size, changed: time.Unix(stat.Ctim.Unix())}
	switch stat.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		s.mode = 0
	case unix.S_IFDIR:
		s.mode = fs.ModeDir
	case unix.S_IFLNK:
		s.mode = fs.ModeSymlink
	}
	return s
}
