package shell

import (
	"slices"
	"strings"

	"chaperone/engine/effect"
)

// FileSet is the files beneath a folder that a search may name.
type FileSet struct {
	// Root is the folder as it was written, and dir the working folder of the search.
	Root, dir string
	Filter    *effect.Filter
	// Folders is true if the search may name folders too.
	Folders bool
}

// FilesBeneath is a word that stands for any files beneath root that pass the filter.
func FilesBeneath(root Word, dir string, filter *effect.Filter) Word {
	if !root.Known() {
		return Unknown(Wild | Split)
	}
	return Word{Text: root.Text, Raw: root.Raw, Files: &FileSet{Root: root.Text, dir: dir, Filter: filter}}
}

// splitters are the characters by which xargs or the shell turn one file name into others.
const splitters = " \t\n'\"\\*?["

// oddName matches the files whose names do not survive being split into words.
type oddName struct{ root string }

func (m oddName) Match(p string) bool {
	below, _ := effect.Below(p, m.root)
	return strings.ContainsAny(below, splitters) || strings.HasPrefix(below, "-")
}

// plainNames reports whether a listed name, or every name of a set, stays one harmless word when it is split.
func (a *Analyzer) plainNames(w Word, dir string) bool {
	if strings.ContainsAny(w.Text, splitters) && (w.Files != nil || a.Exists(a.Absolute(w.Text, dir)) || strings.ContainsAny(w.Text, " \t\n'\"\\")) {
		return false
	}
	if w.Files == nil {
		return true
	}
	root := a.Facts.Resolve(a.Absolute(w.Text, w.Files.dir))
	if !a.Facts.Stat(root).Dir {
		return !a.disk.oddNames
	}
	odd, complete := a.Facts.Find(root, oddName{root})
	if f := w.Files.Filter; f != nil && f.SkipIgnored {
		odd = slices.DeleteFunc(slices.Clone(odd), a.Facts.Ignored)
	}
	return complete && len(odd) == 0 && !a.disk.oddNames
}

// SplitNames gives the arguments that a list of names turns into when it is split at spaces.
func (a *Analyzer) SplitNames(names []Word, dir string) []Word {
	for _, w := range names {
		if !a.plainNames(w, dir) {
			return append(slices.Clone(names), Unknown(Wild|Split))
		}
	}
	return names
}
