package reload

import (
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// changeAttribute marks a change that Zed is not known to have been told of. It is
// kept on the inode, so it needs no room in the data folder, every process sees it,
// and it goes when Zed saves the file, which Zed reads first.
const changeAttribute = "user.chaperone.unconfirmed"

// NoteChange records that the file has a change which Zed must not miss.
func NoteChange(path string) {
	_ = unix.Setxattr(path, changeAttribute, []byte("1"), 0) // without it, the access time has to tell
}

func noted(path string) bool {
	_, err := unix.Getxattr(path, changeAttribute, nil)
	return err == nil
}

// unconfirmed also counts a change in place that nobody has read, as by an editor.
// Zed's own saves make a new file.
func unconfirmed(path string) bool {
	made, modified := times(path)
	return noted(path) || modified.Sub(made) > time.Second && ReadsShow(path) && !WasRead(path)
}

// times says when the file was made, as far as its disk keeps that, and when it was last written.
func times(path string) (made, modified time.Time) {
	var stat unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, 0, unix.STATX_BTIME|unix.STATX_MTIME, &stat) != nil {
		return made, modified
	}
	if stat.Mask&unix.STATX_BTIME == 0 {
		stat.Btime = stat.Mtime
	}
	return time.Unix(stat.Btime.Sec, int64(stat.Btime.Nsec)), time.Unix(stat.Mtime.Sec, int64(stat.Mtime.Nsec))
}

func diskOf(path string) (disk unix.Statfs_t, ok bool) {
	ok = unix.Statfs(path, &disk) == nil || unix.Statfs(filepath.Dir(path), &disk) == nil
	return disk, ok
}

// polled reports whether the file is on a kind of disk that Zed polls and does not watch.
func polled(path string) bool {
	disk, _ := diskOf(path)
	return slices.Contains([]uint32{
		unix.V9FS_MAGIC, unix.NFS_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.FUSE_SUPER_MAGIC,
	}, uint32(disk.Type))
}

// ReadsShow reports whether the file's disk keeps access times that can be relied on.
func ReadsShow(path string) bool {
	disk, ok := diskOf(path)
	return ok && disk.Flags&unix.ST_NOATIME == 0 && !polled(path)
}

// WasRead reports whether a program other than Chaperone has read the file since it
// was written. That need not have been Zed. Only where [ReadsShow] does false mean anything.
func WasRead(path string) bool {
	var stat unix.Stat_t
	return unix.Stat(path, &stat) == nil && stat.Atim.Nano() > stat.Mtim.Nano()
}
