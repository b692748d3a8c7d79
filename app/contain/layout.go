package contain

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chaperone/engine/effect"
)

// access is what a contained command may do beneath a path. Of two for one path, the greater holds.
type access int

const (
	writable access = iota
	// throwAway shows what is there and discards what is written.
	throwAway
	// blank is like throwAway, but starts empty.
	blank
	readOnly
	hidden
)

// place is a path without symlinks, and the access beneath it.
type place struct {
	path   string
	access access
	// name is the last part of the path as it was given.
	name string
	// found is the longest start of path that exists, and dir whether that is a folder.
	found string
	dir   bool
	// links are the symlinks that led here.
	links []string
	// cache is set for a tool's folder.
	cache cacheKind
}

func (p place) exists() bool { return p.found == p.path }

// layout is terms applied to the disk as it is now. What no place covers is read-only.
type layout struct {
	// places are in order of depth, and leave out those that change nothing.
	places []place
	// pins are the folders that must keep their names, or a protected path would move out from under its entry.
	pins []string
	// links are the symlinks, in writable folders, that lead to protected paths.
	links []string
}

// maxLinks is Linux's limit on the symlinks in one path.
const maxLinks = 40

// locate follows the symlinks in a path, also where it ends in something that does not exist.
func locate(path string, a access) place {
	p := place{access: a, name: filepath.Base(path), found: "/", dir: true}
	rest := strings.Split(path, "/")
	for len(rest) > 0 && p.dir {
		next := filepath.Join(p.found, rest[0])
		info, err := os.Lstat(next)
		if err != nil {
			break
		}
		if info.Mode()&os.ModeSymlink == 0 {
			p.found, p.dir, rest = next, info.IsDir(), rest[1:]
			continue
		}
		target, err := os.Readlink(next)
		if err != nil || len(p.links) == maxLinks {
			break
		}
		if filepath.IsAbs(target) {
			p.found = "/"
		}
		p.links, rest = append(p.links, next), append(strings.Split(target, "/"), rest[1:]...)
	}
	p.path = filepath.Join(p.found, filepath.Join(rest...))
	return p
}

// over gives the place that decides for a path: the deepest one at or above it.
func over(places []place, path string) place {
	best := place{access: readOnly}
	for _, p := range places {
		if effect.Within(path, p.path) && (len(p.path) > len(best.path) || len(p.path) == len(best.path) && p.access > best.access) {
			best = p
		}
	}
	return best
}

// lay works out the layout. The further places can only narrow, or belong to caches.
func lay(e effect.Enclosure, further []place) layout {
	var given []place
	for a, paths := range map[access][]string{writable: e.Writable, readOnly: e.ReadOnly, hidden: e.Hidden} {
		for _, path := range paths {
			if p := locate(path, a); filepath.IsAbs(path) && (a != writable || p.exists()) {
				given = append(given, p)
			}
		}
	}
	// A home inside the temp folder is still a home.
	home := locate(e.Home, readOnly)
	if above := over(given, home.path); e.Home != "" && above.access == writable && above.path != home.path {
		given = append(given, home)
	}
	for _, p := range further {
		if p.cache == "" {
			given = append(given, p)
		}
	}

	// An agent can make a symlink wherever it can write, so such a link opens nothing.
	plantable := func(link string) bool { return over(given, filepath.Dir(link)).access == writable }
	direct := slices.DeleteFunc(slices.Clone(given), func(p place) bool { return p.access != hidden && slices.ContainsFunc(p.links, plantable) })
	var l layout
	var all []place
	for _, p := range given {
		planted := slices.DeleteFunc(slices.Clone(p.links), func(link string) bool { return !plantable(link) })
		if p.access != writable {
			l.links = append(l.links, planted...)
		}
		if len(planted) == 0 || p.access == hidden || p.access == readOnly && over(direct, p.path).access != hidden {
			all = append(all, p)
		}
	}
	for _, p := range further {
		if above := over(given, p.path); p.cache != "" && p.exists() && !slices.ContainsFunc(p.links, plantable) &&
			above.access == readOnly && (above.path == "" || above.path == home.path) {
			all = append(all, p)
		}
	}

	slices.SortFunc(all, func(a, b place) int {
		return cmp.Or(len(a.path)-len(b.path), strings.Compare(a.path, b.path), int(b.access-a.access))
	})
	for _, p := range slices.CompactFunc(all, func(a, b place) bool { return a.path == b.path }) {

		above := over(l.places, p.path)
		if above.access == p.access && above.cache == "" || !p.exists() && above.access == hidden {
			continue
		}
		if above.access == writable {
			l.pin(p.found, above.path, p.exists() || !p.dir)
		}
		l.places = append(l.places, p)
	}
	for _, link := range l.links {
		l.pin(link, over(l.places, link).path, true)
	}
	slices.Sort(l.pins)
	slices.Sort(l.links)
	l.pins, l.links = slices.Compact(l.pins), slices.Compact(l.links)
	return l
}

// pin notes the folders from beneath top down to path, or with onlyAbove down to its parent.
func (l *layout) pin(path, top string, onlyAbove bool) {
	if onlyAbove {
		path = filepath.Dir(path)
	}
	for ; top != "" && len(path) > len(top); path = filepath.Dir(path) {
		l.pins = append(l.pins, path)
	}
}
