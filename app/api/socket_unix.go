//go:build unix

package api

import (
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// shortTemp is a folder with a short name, which TMPDIR need not be.
const shortTemp = "/tmp"

// makePrivate closes the user's folder to others. It refuses a shared one.
func makePrivate(dir string) error {
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if int(info.Sys().(*syscall.Stat_t).Uid) != os.Geteuid() || info.Mode()&fs.ModeSticky != 0 {
		return fmt.Errorf("the socket's folder %s is not yours alone: set XDG_RUNTIME_DIR to one that is", dir)
	}
	if info.Mode().Perm() == 0o700 {
		return nil
	}
	return os.Chmod(dir, 0o700)
}
