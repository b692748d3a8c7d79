//go:build !linux && !darwin

package undo

import "io/fs"

func inodeOf(info fs.FileInfo) (changed int64, number uint64) { return info.ModTime().UnixNano(), 0 }
