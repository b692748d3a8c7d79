package settingswatch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/windows"
)

var errDiskFull = []error{windows.ERROR_DISK_FULL, windows.ERROR_HANDLE_DISK_FULL}

// rename tries again for a moment, as Windows refuses while any program is reading the file.
func rename(from, to string) (err error) {
	for range 10 {
		err = os.Rename(from, to)
		if !errors.Is(err, windows.ERROR_ACCESS_DENIED) && !errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
			break
		}
		time.Sleep(5 * time.Millisecond)
	}
	return err
}

// keepOwner does nothing: a new file inherits its folder's access list.
func keepOwner(*os.File, fs.FileInfo) {}

// lockFolder returns errLocked while another process holds the lock, which is a
// file that the system deletes however the process ends.
func lockFolder(dir string) (unlock func(), err error) {
	name, err := windows.UTF16PtrFromString(filepath.Join(dir, ".chaperone-lock"))
	if err != nil {
		return nil, err
	}
	const flags = windows.FILE_ATTRIBUTE_TEMPORARY | windows.FILE_FLAG_DELETE_ON_CLOSE
	lock, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_ALWAYS, flags, 0)
	// A lock that is just being deleted denies access, as a read-only folder does.
	for try := 0; try < 10 && errors.Is(err, windows.ERROR_ACCESS_DENIED); try++ {
		time.Sleep(time.Millisecond)
		lock, err = windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_ALWAYS, flags, 0)
	}
	if errors.Is(err, windows.ERROR_SHARING_VIOLATION) {
		err = errLocked
	}
	return func() { _ = windows.CloseHandle(lock) }, err
}
