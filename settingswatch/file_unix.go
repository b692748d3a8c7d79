//go:build unix

package settingswatch

import (
	"io/fs"
	"os"
	"syscall"
)

var errDiskFull = []error{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}

func rename(from, to string) error { return os.Rename(from, to) }

// keepOwner matters under sudo and for a file that is shared through its group.
// Where it is not permitted, the file becomes the user's.
func keepOwner(file *os.File, like fs.FileInfo) {
	if stat, ok := like.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(stat.Uid), int(stat.Gid))
	}
}
