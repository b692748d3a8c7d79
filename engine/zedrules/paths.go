package zedrules

import (
	"path"
	"runtime"
	"strings"
)

// NormalizePath resolves "." and ".." in a path without looking at the disk, as
// Zed does on this system. The current folder gives the empty string.
func NormalizePath(p string) string { return normalizePath(p, runtime.GOOS == "windows") }

func normalizePath(p string, windows bool) string {
	if windows {
		p = strings.ReplaceAll(p, `\`, "/")
		if len(p) >= 2 && isLetter(p[0]) && p[1] == ':' {
			p = p[2:]
		}
	}
	if p = path.Clean(p); p == "." {
		return ""
	}
	return p
}
