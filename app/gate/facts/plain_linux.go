package facts

import (
	"errors"

	"golang.org/x/sys/unix"
)

// isPlainFolder reports whether a path is a folder with no symlink on the way,
// in one system call instead of one for each name. Opening a folder for writing
// always fails, and says "is a directory" only once the path has been walked.
func isPlainFolder(p string) bool {
	how := unix.OpenHow{Flags: unix.O_WRONLY | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS}
	fd, err := unix.Openat2(unix.AT_FDCWD, p, &how)
	if err == nil {
		_ = unix.Close(fd)
	}
	return errors.Is(err, unix.EISDIR)
}
