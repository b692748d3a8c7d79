package effect

import "strings"

// Within reports whether path is dir or lies beneath it.
func Within(path, dir string) bool {
	_, ok := Below(path, dir)
	return ok
}

// Below returns path relative to dir, "" for dir itself, and false if it lies elsewhere.
func Below(path, dir string) (string, bool) {
	if dir == "" || !strings.HasPrefix(path, dir) {
		return "", false
	}
	rest := path[len(dir):]
	switch {
	case rest == "" || dir[len(dir)-1] == '/':
		return rest, true
	case rest[0] == '/':
		return rest[1:], true
	}
	return "", false
}

// IsAbs reports whether a path with forward slashes starts at a root or a drive.
func IsAbs(path string) bool {
	return strings.HasPrefix(path, "/") || len(path) >= 2 && path[1] == ':' && (len(path) == 2 || path[2] == '/')
}
