package settingswatch

import (
	"io/fs"
	"os"

	"golang.org/x/sys/windows"
)

var errDiskFull = []error{windows.ERROR_DISK_FULL, windows.ERROR_HANDLE_DISK_FULL}

// keepOwner does nothing: a new file inherits its folder's access list.
func keepOwner(*os.File, fs.FileInfo) {}
