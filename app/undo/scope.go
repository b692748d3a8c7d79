package undo

import "strings"

// scope is the part of a project that a step may change, and so what a scan looks at.
type scope struct {
	anywhere bool
	// paths holds true for a named path, and false for a folder on the way to one.
	paths map[string]bool
}

// add names paths, given from the root. A database stands for its logs too.
func (s *scope) add(paths ...string) {
	if s.paths == nil {
		s.paths = map[string]bool{}
	}
	for _, p := range paths {
		if p == "" {
			s.anywhere = true
			continue
		}
		s.paths[p], s.paths[stem(p)] = true, true
		for p = parent(p); p != "" && !s.leadsTo(p); p = parent(p) {
			s.paths[p] = false
		}
	}
}

// names reports whether the very path is named.
func (s scope) names(p string) bool { return s.paths[p] || s.paths[stem(p)] }

// leadsTo reports whether the path or one beneath it is named.
func (s scope) leadsTo(p string) bool {
	_, found := s.paths[p]
	return found || s.names(p)
}

// concerns reports whether a path is named, or lies above or beneath one that is.
func (s scope) concerns(p string) bool {
	found := s.leadsTo(p)
	for ; !found && p != ""; p = parent(p) {
		found = s.paths[p]
	}
	return found
}

// parent gives "" for an entry of the root.
func parent(p string) string { return p[:max(0, strings.LastIndexByte(p, '/'))] }

func join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}
