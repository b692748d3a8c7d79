//go:build unix

package settingswatch

import (
	"errors"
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

// lockFolder returns errLocked while another process holds the lock. The system
// drops it however the process ends. Some network disks have none.
func lockFolder(dir string) (unlock func(), err error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil && !errors.Is(err, errors.ErrUnsupported) {
		folder.Close()
		if errors.Is(err, syscall.EWOULDBLOCK) {
			err = errLocked
		}
		return nil, err
	}
	return func() {
		_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_UN) // a child that is just starting shares the descriptor
		folder.Close()
	}, nil
}
