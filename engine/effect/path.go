package effect

import (
	"regexp"
	"strings"
)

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

// WindowsPath gives the one spelling of a path on Windows, without cleaning it. C:\x, \\?\C:\x,
// Git Bash's /c/x, WSL's /mnt/c/x and Cygwin's /cygdrive/c/x all become C:/x. What Windows ignores
// in a name is dropped: dots and spaces at its end, and a data stream.
func WindowsPath(p string) string {
	p = strings.ReplaceAll(p, `\`, "/")
	p = strings.TrimPrefix(strings.TrimPrefix(p, "//?/"), "//./")
	if m := mountedDrive.FindStringSubmatch(p); m != nil {
		p = m[1] + ":" + m[2]
	}
	names := strings.Split(p, "/")
	for i, name := range names {
		if i == 0 && IsAbs(name) {
			names[i] = strings.ToUpper(name)
		} else if name != "." && name != ".." {
			name, _, _ = strings.Cut(name, ":")
			names[i] = strings.TrimRight(name, ". ")
		}
	}
	return strings.Join(names, "/")
}

var mountedDrive = regexp.MustCompile(`(?s)^/(?:\.?/)*(?:(?:mnt|cygdrive)/(?:\.?/)*)?([a-zA-Z])(/.*)?$`)
