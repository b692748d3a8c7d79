package shell

import (
	"cmp"
	"path"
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

// filesOfGlob stands for the files of a glob that has too many to list, so that a secret among them is still
// found. The unknown word stays beside them unless they lie in one named folder, and none is a link.
func (a *Analyzer) filesOfGlob(glob, unknown Word, dir string) []Word {
	start := strings.LastIndexByte(glob.Text[:max(0, strings.IndexAny(glob.Text, "*?["))], '/') + 1
	pattern := glob.Text[start:]
	filter := &effect.Filter{SkipHidden: !a.DotGlobs && !strings.Contains("/"+pattern, "/.")}
	if name := path.Base(pattern); !strings.ContainsAny(name, `[{\`) {
		filter.Include = []string{name}
	}
	files := FilesBeneath(Word{Text: cmp.Or(glob.Text[:start], "."), Raw: glob.Raw}, dir, filter)
	files.Files.Folders = true
	if folder := a.Absolute(files.Text, dir); start > 0 && folder != "" && filter.SkipHidden && !a.HasWritten() && ConsistsOf(pattern, "*?._-") {
		if entries, ok := a.Facts.List(folder); ok && len(entries) > 0 && !slices.ContainsFunc(entries, func(e effect.Entry) bool { return e.Link }) {
			return []Word{files}
		}
	}
	return []Word{unknown, files}
}

// splitters are the characters by which xargs or the shell turn one file name into others.
const splitters = " \t\n'\"\\*?["

// oddName matches the files whose names do not survive being split into words.
type oddName struct{ root, splitters string }

func (m oddName) Match(p string) bool {
	below, _ := effect.Below(p, m.root)
	return strings.ContainsAny(below, m.splitters) || strings.HasPrefix(below, "-")
}

// plainNames reports whether a listed name, or every name of a set, stays one harmless word when it is split.
func (a *Analyzer) plainNames(w Word, dir, splitters string) bool {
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
	skipIgnored := w.Files.Filter != nil && w.Files.Filter.SkipIgnored
	odd, complete := a.Facts.Find(root, effect.Search{Matcher: oddName{root, splitters}, SkipIgnored: skipIgnored})
	if skipIgnored {
		odd = slices.DeleteFunc(slices.Clone(odd), a.Facts.Ignored)
	}
	return complete && len(odd) == 0 && !a.disk.oddNames
}

// SplitNames gives the arguments that xargs or read make of a list of names. They expand no brackets, as in app/[id]/page.tsx.
func (a *Analyzer) SplitNames(names []Word, dir string) []Word {
	return a.splitNames(names, dir, strings.TrimSuffix(splitters, "["))
}

func (a *Analyzer) splitNames(names []Word, dir, splitters string) []Word {
	for _, w := range names {
		if !a.plainNames(w, dir, splitters) {
			return append(slices.Clone(names), Unknown(Wild|Split))
		}
	}
	return names
}
