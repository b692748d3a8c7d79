package facts

import (
	"io/fs"
	"syscall"
	"time"
)

// changeTime prefers the inode's change time, which tar, rsync and touch cannot set back.
func changeTime(info fs.FileInfo) time.Time {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return time.Unix(stat.Ctimespec.Unix())
	}
	return info.ModTime()
}
