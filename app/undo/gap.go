package undo

import (
	"fmt"
	"slices"
	"strings"
)

// maxLacking is how many paths may stand for what a point lacks of one root.
const maxLacking = 64

// gap says what of a scope the index does not cover, other than secrets, build output and git's own folders, or gives "".
// All of that lies at or beneath the paths in lacking, where "" is the root.
func (x *index) gap(of scope) (gap string, lacking []string) {
	var first string
	var visit func(dir string, e *entry)
	visit = func(dir string, e *entry) {
		if e.omitted == stored && e.kind != folder {
			return
		}
		p := join(dir, e.name)
		if (e.output || !of.anywhere) && !of.concerns(p) || x.optional.paths[p] && !of.leadsTo(p) {
			return
		}
		switch {
		case e.omitted == stored:
			for _, child := range e.children {
				visit(p, child)
			}
		case e.omitted == isSecret, e.omitted == isOutput, e.omitted == isRepository, e.omitted == inGit:
		case e.omitted == unseen && e.output:
		default:
			if len(lacking) == 0 {
				first = p + " " + e.omitted.because()
			}
			if !x.standsAlone(p, e) {
				p = dir
			}
			lacking = append(lacking, p)
		}
	}
	for _, e := range x.top.children {
		visit("", e)
	}
	switch len(lacking) {
	case 0:
		return "", nil
	case 1:
		return "The restore point is incomplete: " + first + ".", lacking
	}
	return fmt.Sprintf("The restore point is incomplete: %s, and it lacks %d more.", first, len(lacking)-1), fewPaths(lacking)
}

// standsAlone reports whether an entry can be kept from change without its folder. A symlink
// cannot, nor what may be gone in a moment, nor a database whose logs come and go.
func (x *index) standsAlone(p string, e *entry) bool {
	hasLog := slices.ContainsFunc(databaseFiles[1:], func(suffix string) bool { return x.find(stem(p)+suffix).kind != absent })
	return e.kind != symlink && e.omitted != inFlux && e.stamp != stamp{} && !hasLog
}

// fewPaths puts folders in the place of the deepest paths until at most [maxLacking] are left.
func fewPaths(paths []string) []string {
	for {
		slices.Sort(paths)
		if paths = slices.Compact(paths); len(paths) <= maxLacking {
			return paths
		}
		deepest := 0
		for _, p := range paths {
			deepest = max(deepest, strings.Count(p, "/"))
		}
		for i, p := range paths {
			if strings.Count(p, "/") == deepest {
				paths[i] = parent(p)
			}
		}
	}
}
