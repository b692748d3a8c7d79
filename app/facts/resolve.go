package facts

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"chaperone/engine/effect"
)

// maxLinks ends a loop of symlinks, at the depth where Linux does.
const maxLinks = 40

// maxPath is longer than any path that a system opens. A longer one is only cleaned.
const maxPath = 32 << 10

// place is where a path leads.
type place struct {
	path   string
	exists bool
	// link is true if the last name was a symlink. The other fields describe its target.
	link bool
	mode fs.FileMode
	// info is nil for the root, and where nothing exists.
	info fs.FileInfo
}

// follow resolves a path name by name. Unlike filepath.EvalSymlinks it goes on
// past the end of what exists, and through a dangling link, as a write would.
func (v *view) follow(p string, links int) place {
	if at, ok := v.resolved[p]; ok {
		return at
	}
	if len(p) > maxPath {
		return place{path: path.Clean(p)}
	}
	trimmed := strings.TrimRight(p, "/")
	cut := strings.LastIndexByte(trimmed, '/')
	if cut < 0 {
		return top(p, trimmed)
	}
	parent, name := v.follow(trimmed[:max(cut, 1)], links), trimmed[cut+1:]
	var at place
	switch {
	case name == ".":
		at = parent
	case name == "..":
		at = v.follow(path.Dir(parent.path), links)
	case parent.exists:
		at = v.look(parent.path, name, links)
	case parent.path == trimmed[:cut]:
		at = place{path: trimmed}
	default:
		at = place{path: child(parent.path, name)}
	}
	v.resolved[p] = at
	return at
}

// top describes the root or a drive.
func top(p, trimmed string) place {
	switch {
	case !effect.IsAbs(p):
		return place{path: p}
	case trimmed == "":
		return place{path: "/", exists: true, mode: fs.ModeDir}
	}
	return place{path: strings.ToUpper(trimmed), exists: true, mode: fs.ModeDir}
}

func child(dir, name string) string { return strings.TrimSuffix(dir, "/") + "/" + name }

func (v *view) look(dir, name string, links int) place {
	p := child(dir, name)
	if isPerProcess(p) {
		return place{path: p}
	}
	info, err := os.Lstat(filepath.FromSlash(p))
	if err != nil {
		return place{path: p}
	}
	// Windows reports a junction as irregular.
	if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 && links < maxLinks {
		if target, err := os.Readlink(filepath.FromSlash(p)); err == nil {
			if target = filepath.ToSlash(target); !effect.IsAbs(target) {
				target = child(dir, target)
			}
			at := v.follow(target, links+1)
			at.link = true
			return at
		}
	}
	// On Linux, only mounted disks of other systems commonly ignore letter case.
	if runtime.GOOS != "linux" || strings.HasPrefix(p, "/mnt/") || strings.Contains(p, "/media/") {
		p = child(dir, storedName(dir, name, info))
	}
	return place{path: p, exists: true, mode: info.Mode(), info: info}
}

// isPerProcess names the links that would lead to this process's own folder
// and streams instead of the agent's.
func isPerProcess(p string) bool {
	return p == "/proc/self" || p == "/proc/thread-self" || p == "/dev/fd" || strings.HasPrefix(p, "/dev/std")
}

// storedName gives a name as the folder holds it, on a disk that finds a file
// under other spellings too: another letter case or Unicode form, or a Windows short name.
func storedName(dir, name string, info fs.FileInfo) string {
	dir = filepath.FromSlash(dir + "/")
	entries, err := os.ReadDir(dir)
	if err != nil {
		return name
	}
	for _, entry := range entries {
		if entry.Name() == name {
			return name
		}
	}
	for _, entry := range entries {
		if other, err := os.Lstat(filepath.Join(dir, entry.Name())); err == nil && os.SameFile(info, other) {
			return entry.Name()
		}
	}
	return name
}
