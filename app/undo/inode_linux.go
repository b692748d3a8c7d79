package undo

import (
	"io/fs"
	"syscall"
)

func inodeOf(info fs.FileInfo) (changed int64, number uint64) {
	stat := info.Sys().(*syscall.Stat_t)
	return stat.Ctim.Nano(), stat.Ino
}
