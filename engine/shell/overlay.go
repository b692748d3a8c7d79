package shell

import (
	"path"
	"slices"
	"strings"

	"chaperone/engine/effect"
)

// overlay holds what the line itself does to the disk, which the facts cannot know yet.
type overlay struct {
	// written is keyed by resolved path.
	written map[string]*written
	// children lists the names that were made in each folder.
	children map[string][]string
	links    []link
	// oddNames is true once a name was written that falls apart when it is split into words.
	oddNames bool
	// switched is true once git has brought in the files of other commits.
	switched bool
}

func (d *overlay) size() int { return len(d.written) + len(d.links) }

type written struct {
	// changed is false for a path that was only created empty or lies above a written one.
	changed, deep, download, folder bool
	// text is the content, if it is known.
	text  string
	known bool
}

// link says that the line makes what is at from appear at to: by a link, a move or a copy.
type link struct {
	from, to string
	// copied is true if only the links beneath from lead back to the same files.
	copied bool
	// symbolic is true if from is looked up anew at each use.
	symbolic bool
}

// maxLinks bounds the links and moves that one line is followed through.
const maxLinks = 64

func (a *analyzer) wrote(use effect.Access) {
	d := &a.disk
	if d.written == nil {
		d.written, d.children = map[string]*written{}, map[string][]string{}
	}
	a.spend(len(use.Path) * len(use.Path) / maxPath)
	p := a.facts.Resolve(use.Path)
	name := path.Base(p)
	d.oddNames = d.oddNames || strings.ContainsAny(use.Written, splitters) || strings.HasPrefix(name, "-")
	for at := p; d.written[at] == nil; at = path.Dir(at) {
		d.written[at] = &written{}
		if parent := path.Dir(at); parent != at {
			d.children[parent] = append(d.children[parent], path.Base(at))
		}
	}
	w := d.written[p]
	w.known = false
	w.changed = w.changed || use.Op != effect.OpCreate
	w.deep = w.deep || use.Deep && use.Op != effect.OpDelete
	w.download = w.download || use.Download || a.online
}

func (a *analyzer) wroteText(p, text string) {
	if w := a.disk.written[a.facts.Resolve(p)]; w != nil {
		w.text, w.known = text, true
	}
}

// content gives the text of a file as the line would find it.
func (a *analyzer) content(p string) (string, bool) {
	if len(a.disk.written) > 0 {
		if w := a.disk.written[a.facts.Resolve(p)]; w != nil && w.known {
			return w.text, true
		}
	}
	return a.facts.ReadFile(p)
}

func (a *analyzer) exists(p string) bool {
	if p == "" {
		return false
	}
	return a.facts.Stat(p).Exists || len(a.disk.written) > 0 &&
		(a.disk.written[a.facts.Resolve(p)] != nil || a.facts.Stat(a.behindNewLinks(p)).Exists)
}

func (a *analyzer) isFolder(p string) bool {
	if p == "" {
		return false
	}
	if entry := a.facts.Stat(p); entry.Exists || len(a.disk.written) == 0 {
		return entry.Dir
	}
	w := a.disk.written[a.facts.Resolve(p)]
	return w != nil && w.folder || a.facts.Stat(a.behindNewLinks(p)).Dir
}

// madeFolder notes that the line makes a folder at p, and those above it.
func (a *analyzer) madeFolder(p string) {
	for p = a.facts.Resolve(p); a.disk.written[p] != nil && !a.disk.written[p].folder; p = path.Dir(p) {
		a.disk.written[p].folder = true
	}
}

// listing lists a folder with the names that the line has added to it. The entries must not be changed.
func (a *analyzer) listing(dir string) ([]effect.Entry, bool) {
	if dir == "" || a.visits > maxVisits {
		return nil, false
	}
	var entries []effect.Entry
	folders := []string{dir}
	if behind := a.behindNewLinks(dir); behind != dir {
		folders = append(folders, behind)
	}
	for _, folder := range folders {
		if a.facts.Stat(folder).Dir {
			listed, ok := a.facts.List(folder)
			if !ok {
				return nil, false
			}
			if entries == nil && len(listed) > 0 {
				entries = slices.Clip(listed)
			} else {
				entries = append(entries, listed...)
			}
		}
	}
	if len(a.disk.written) > 0 {
		resolved := a.facts.Resolve(dir)
		for _, name := range a.disk.children[resolved] {
			if p := path.Join(resolved, name); !a.facts.Stat(p).Exists {
				entries = append(entries, effect.Entry{Name: name, Exists: true, Dir: a.isFolder(p) || a.disk.written[p].deep})
			}
		}
	}
	a.visits += 1 + len(entries)
	return entries, a.visits <= maxVisits
}

// linked records a link, move or copy for the commands after it.
func (a *analyzer) linked(l link) {
	if l.from == "" || l.to == "" {
		return
	}
	l.to = path.Join(a.facts.Resolve(path.Dir(l.to)), path.Base(l.to))
	switch {
	case slices.Contains(a.disk.links, l):
	case a.facts.Stat(l.to).Link && !l.copied:
		a.part.doubt("It replaces a link, so later paths may lead elsewhere.")
	case a.parallel && !l.copied:
		a.part.doubt("It links or moves a file while other commands of the line are running.")
	case len(a.disk.links) >= maxLinks:
		if entry := a.facts.Stat(l.from); !l.copied || entry.Dir || entry.Link {
			a.part.doubt("The line links or moves more files than can be followed.")
		}
	default:
		a.disk.links = append(a.disk.links, l)
	}
}

// behindNewLinks gives the place that p stood for before the line's links and moves.
func (a *analyzer) behindNewLinks(p string) string {
	for i, hops := len(a.disk.links)-1, 0; i >= 0 && hops < maxLinks && len(p) < maxPath && a.spend(1); i-- {
		l := a.disk.links[i]
		if resolved := a.facts.Resolve(p); effect.Within(resolved, l.to) && (!l.copied || !a.facts.Stat(resolved).Exists && a.crossesLink(l, resolved)) {
			if p = l.from + resolved[len(l.to):]; l.symbolic {
				i, hops = len(a.disk.links), hops+1
			}
		}
	}
	return p
}

// crossesLink reports whether the original of a copied or moved path is reached through a link.
func (a *analyzer) crossesLink(l link, p string) bool {
	rest := p[len(l.to):]
	direct := path.Join(a.facts.Resolve(path.Dir(l.from)), path.Base(l.from)) + rest
	return a.facts.Resolve(l.from+rest) != direct
}

// throughNewLink reports whether an uncleaned path passes through something that the line has linked or moved.
func (a *analyzer) throughNewLink(p string) bool {
	if len(a.disk.links) == 0 {
		return false
	}
	for i := 1; i < len(p) && a.spend(len(a.disk.links)); i++ {
		if strings.HasPrefix(p[i:], "/..") {
			if head := a.facts.Resolve(p[:i]); a.behindNewLinks(head) != head {
				return true
			}
		}
	}
	return false
}

func (a *analyzer) recordBehindLinks(use effect.Access) {
	if !a.spend(len(a.disk.links)) {
		return
	}
	resolved := a.facts.Resolve(use.Path)
	for _, l := range a.disk.links {
		if effect.Within(resolved, l.to) && a.crossesLink(l, resolved) {
			// A relative link points somewhere else once it has moved.
			a.part.doubt("The path " + brief(use.Written) + " leads through a link that the line has moved or copied.")
		}
		if use.Deep && !l.copied && l.to != resolved && effect.Within(l.to, resolved) {
			inner := use
			inner.Path = l.from
			a.part.Files = append(a.part.Files, inner)
		}
	}
	if behind := a.behindNewLinks(use.Path); behind != use.Path {
		use.Path = behind
		if use.Op.Writes() {
			a.wrote(use)
		}
		a.part.Files = append(a.part.Files, use)
	}
}

// trustedFile is a file on whose content a part's verdict rests.
type trustedFile struct {
	part       *part
	path, what string
	// names, if any, are the files that count in the folder at path.
	names []string
}

// trust makes the current part a command if the agent wrote the file, or one beneath
// the folder, in this thread or anywhere in this line. It reports false if that is known already.
func (a *analyzer) trust(p, what string) bool {
	origin := a.facts.Origin(p)
	if origin == effect.Untouched {
		origin = a.originInLine(p)
	}
	if origin != effect.Untouched {
		a.part.doubt(authorship(origin, p, what))
		return false
	}
	a.trusted = append(a.trusted, trustedFile{part: a.part, path: p, what: what})
	return true
}

// checkTrusted covers the writes that come later in the text but may run earlier, as in a loop or a pipe.
func (a *analyzer) checkTrusted() {
	if len(a.disk.written) == 0 {
		return
	}
	for _, t := range a.trusted {
		names := t.names
		if names == nil {
			names = []string{"."}
		}
		for _, name := range names {
			p := path.Join(t.path, name)
			if origin := a.originInLine(p); origin != effect.Untouched {
				t.part.doubt(authorship(origin, p, t.what))
			}
		}
	}
}

func (a *analyzer) originInLine(p string) effect.Origin {
	if len(a.disk.written) == 0 {
		return effect.Untouched
	}
	p = a.facts.Resolve(p)
	for at := p; ; at = path.Dir(at) {
		w := a.disk.written[at]
		switch {
		case w == nil:
		case at == p && (w.changed || len(a.disk.children[p]) > 0), w.deep && w.changed:
			if w.download {
				return effect.Downloaded
			}
			return effect.Changed
		}
		if at == path.Dir(at) {
			return effect.Untouched
		}
	}
}

func authorship(origin effect.Origin, p, what string) string {
	verb := "wrote or changed"
	if origin == effect.Downloaded {
		verb = "downloaded"
	}
	return "The agent " + verb + " " + what + " " + brief(path.Base(p)) + " in this thread."
}
