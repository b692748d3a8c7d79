package reload

import (
	"path/filepath"

	"golang.org/x/sys/unix"
)

// ReadsShow reports whether the file's disk keeps access times.
func ReadsShow(path string) bool {
	var disk unix.Statfs_t
	return (unix.Statfs(path, &disk) == nil || unix.Statfs(filepath.Dir(path), &disk) == nil) && disk.Flags&unix.ST_NOATIME == 0
}

// WasRead reports whether a program other than Chaperone has read the file since it
// was written. That need not have been Zed. It is never true unless [ReadsShow].
func WasRead(path string) bool {
	var stat unix.Stat_t
	return unix.Stat(path, &stat) == nil && stat.Atim.Nano() > stat.Mtim.Nano()
}
