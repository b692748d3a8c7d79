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
	path string
	// link is true if the last name was a symlink. The other fields describe its target.
	link bool
	status
}

// unseenFolder is the status of a folder that was not looked at by itself, and so has no time of change.
var unseenFolder = status{exists: true, mode: fs.ModeDir}

// places remembers where paths lead. Most decisions ask about too few to be worth a map.
type places struct {
	few [4]struct {
		asked string
		at    place
	}
	used int
	more map[string]place
}

func (m *places) get(p string) (place, bool) {
	for i := range m.used {
		if m.few[i].asked == p {
			return m.few[i].at, true
		}
	}
	at, ok := m.more[p]
	return at, ok
}

func (m *places) put(p string, at place) {
	switch {
	case m.used < len(m.few):
		m.few[m.used].asked, m.few[m.used].at = p, at
		m.used++
	case m.more == nil:
		m.more = map[string]place{p: at}
	default:
		m.more[p] = at
	}
}

// follow resolves a path name by name. Unlike filepath.EvalSymlinks it goes on
// past the end of what exists, and through a dangling link, as a write would.
func (v *view) follow(p string, links int) place {
	if len(p) > maxPath {
		return place{path: path.Clean(p)}
	}
	// The first path of a decision is its project's root, which most others begin with.
	if !v.probed {
		v.probed, v.plain = true, probe(p)
	}
	if effect.Within(v.plain, p) && !strings.HasSuffix(p, "/") {
		return place{path: p, status: unseenFolder}
	}
	if at, ok := v.resolved.get(p); ok {
		return at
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
	case parent.exists && parent.path == trimmed[:cut]:
		at = v.look(parent.path, trimmed, links)
	case parent.exists:
		at = v.look(parent.path, child(parent.path, name), links)
	case parent.path == trimmed[:cut]:
		at = place{path: trimmed}
	default:
		at = place{path: child(parent.path, name)}
	}
	v.resolved.put(p, at)
	return at
}

// probe returns the folder, or better its .git, if it is quick to see that no symlink lies on the way.
func probe(dir string) string {
	if !path.IsAbs(dir) || path.Clean(dir) != dir || mayIgnoreCase(dir) {
		return ""
	}
	for _, p := range [...]string{child(dir, ".git"), dir} {
		if isPlainFolder(p) {
			return p
		}
	}
	return ""
}

// top describes the root or a drive.
func top(p, trimmed string) place {
	switch {
	case !effect.IsAbs(p):
		return place{path: p}
	case trimmed == "":
		return place{path: "/", status: unseenFolder}
	}
	return place{path: strings.ToUpper(trimmed), status: unseenFolder}
}

func child(dir, name string) string { return strings.TrimSuffix(dir, "/") + "/" + name }

// look describes p, which is a name in the resolved folder dir.
func (v *view) look(dir, p string, links int) place {
	if isPerProcess(p) {
		return place{path: p}
	}
	file := statusOf(p, false)
	if !file.exists {
		return place{path: p}
	}
	// Windows reports a junction as irregular.
	if file.mode&(fs.ModeSymlink|fs.ModeIrregular) != 0 && links < maxLinks {
		if target, err := os.Readlink(filepath.FromSlash(p)); err == nil {
			if target = filepath.ToSlash(target); !effect.IsAbs(target) {
				target = child(dir, target)
			}
			at := v.follow(target, links+1)
			at.link = true
			return at
		}
	}
	if mayIgnoreCase(p) {
		p = child(dir, storedName(dir, path.Base(p)))
	}
	return place{path: p, status: file}
}

// mayIgnoreCase takes it that on Linux only the mounted disks of other systems ignore letter case.
func mayIgnoreCase(p string) bool {
	return runtime.GOOS != "linux" || strings.HasPrefix(p, "/mnt/") || strings.Contains(p, "/media/")
}

// isPerProcess names the links that would lead to this process's own folder
// and streams instead of the agent's.
func isPerProcess(p string) bool {
	return p == "/proc/self" || p == "/proc/thread-self" || p == "/dev/fd" || strings.HasPrefix(p, "/dev/std")
}

// storedName gives a name as the folder holds it, on a disk that finds a file
// under other spellings too: another letter case or Unicode form, or a Windows short name.
func storedName(dir, name string) string {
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
	info, err := os.Lstat(filepath.Join(dir, name))
	if err != nil {
		return name
	}
	for _, entry := range entries {
		if other, err := os.Lstat(filepath.Join(dir, entry.Name())); err == nil && os.SameFile(info, other) {
			return entry.Name()
		}
	}
	return name
}
