package settingswatch

import (
	"errors"
	"io"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// readQuietly leaves the file's access time alone, so that [readByOthers] can go by it.
func readQuietly(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NOATIME, 0)
	if errors.Is(err, unix.EPERM) { // only the owner may ask for that
		return os.ReadFile(path)
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(file)
}

// readsShow reports whether the file's disk keeps access times.
func readsShow(path string) bool {
	var disk unix.Statfs_t
	return unix.Statfs(filepath.Dir(resolve(path)), &disk) == nil && disk.Flags&unix.ST_NOATIME == 0
}

// readByOthers reports whether another program has read the file since it was
// written. It is never true on a disk that keeps no access times.
func readByOthers(path string) bool {
	var stat unix.Stat_t
	return unix.Stat(path, &stat) == nil && stat.Atim.Nano() > stat.Mtim.Nano()
}
