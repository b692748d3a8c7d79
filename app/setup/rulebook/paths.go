package rulebook

import (
	"os"
	"path/filepath"
	"strings"
)

// Expand reads a path as people type or paste it: with a ~, blanks or quotes around it.
func Expand(home, typed string) string {
	path := strings.TrimSpace(typed)
	if len(path) > 1 && (path[0] == '"' || path[0] == '\'') && path[len(path)-1] == path[0] {
		path = path[1 : len(path)-1]
	}
	if rest, inHome := strings.CutPrefix(filepath.ToSlash(path)+"/", "~/"); inHome {
		return filepath.Join(home, rest)
	}
	return filepath.Clean(path)
}

// IsFolder reports whether a folder is at the path, or a link to one.
func IsFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
