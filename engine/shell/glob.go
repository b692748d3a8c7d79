package shell

import (
	"path"
	"slices"
	"strings"

	"chaperone/engine/effect"
)

// expandGlob gives the names that a pattern may match. Where shells differ, as on **
// and on whether .* matches "..", it gives all that any of them would.
func (a *analyzer) expandGlob(w word, pattern, dir string) []word {
	found, exact := []string{""}, true
	segments := strings.Split(pattern, "/")
	for i, segment := range segments {
		last := i == len(segments)-1
		simple, isGlob, same := simplifyGlob(segment)
		exact = exact && same
		var next []string
		for _, prefix := range found {
			if !isGlob {
				next = append(next, prefix+unescape(segment, `*?[]\`))
				continue
			}
			names, ok := a.matchIn(prefix, simple, dir, last)
			if next = append(next, names...); !ok || len(next) > MaxWords {
				return []word{{s: w.s + gap, raw: w.raw, doubt: wild | split}}
			}
		}
		if found = next; !a.spend(len(next)) {
			return nil
		}
		for j := range found {
			if !last && (!isGlob || found[j] != "" && !strings.HasSuffix(found[j], "/")) {
				found[j] += "/"
			}
		}
	}
	var words []word
	for _, name := range found {
		if p := a.absolute(name, dir); p != "" && name != "" && a.exists(p) {
			words = append(words, word{s: name, raw: w.raw})
		}
	}
	if len(words) == 0 || !exact {
		words = append(words, w)
	}
	return words
}

// matchIn gives the entries of the folder prefix that match one segment.
func (a *analyzer) matchIn(prefix, pattern, dir string, last bool) ([]string, bool) {
	folder := a.absolute(prefix+".", dir)
	entries, ok := a.listing(folder)
	if !ok {
		return nil, false
	}
	var names []string
	dotted := strings.HasPrefix(pattern, ".")
	if dotted && matchName(pattern, "..") {
		names = append(names, prefix+"..")
	}
	if pattern == "**" && !last {
		names = append(names, prefix)
	}
	for _, e := range entries {
		if strings.HasPrefix(e.Name, ".") && !dotted && !a.dotGlobs || !matchName(pattern, e.Name) || !last && !e.Dir && !e.Link {
			continue
		}
		if pattern != "**" || last || e.Link {
			names = append(names, prefix+e.Name)
		}
		if pattern == "**" && e.Dir && !e.Link {
			deeper, ok := a.matchIn(prefix+e.Name+"/", pattern, dir, last)
			if names = append(names, deeper...); !ok || len(names) > MaxWords {
				return nil, false
			}
		}
	}
	return names, true
}

// maxPattern is twice the longest file name, and bounds the cost of a match.
const maxPattern = 512

// matchName matches a pattern from simplifyGlob. In doubt it matches.
func matchName(pattern, name string) bool {
	if len(pattern) > maxPattern {
		return true
	}
	ok, err := path.Match(pattern, name)
	return ok || err != nil
}

// simplifyGlob rewrites a pattern for path.Match. A bracket expression whose meaning depends on the
// shell or the locale gives way to one that matches more, and then exact is false.
func simplifyGlob(pattern string) (simple string, isGlob, exact bool) {
	var b strings.Builder
	closing := strings.LastIndexByte(pattern, ']')
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\' && i+1 < len(pattern):
			b.WriteString(pattern[i : i+2])
			i++
		case c == '[' && closing > i+1:
			end := i + strings.IndexByte(pattern[i:], ']')
			set := strings.ReplaceAll(pattern[i+1:end], "0-9", "0")
			if set == "" || strings.Trim(set, alphanumeric+"._") != "" {
				return b.String() + "*" + pattern[closing+1:], true, false
			}
			b.WriteString(pattern[i : end+1])
			i, isGlob = end, true
		case c == '[' || c == '\\':
			b.WriteString(`\` + string(c))
		default:
			isGlob = isGlob || c == '*' || c == '?'
			b.WriteByte(c)
		}
	}
	return b.String(), isGlob, true
}

const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

// consistsOf reports whether s is made of letters, digits and the extra characters alone.
func consistsOf(s, extra string) bool {
	for i := range len(s) {
		c := s[i]
		if (c|0x20 < 'a' || c|0x20 > 'z') && (c < '0' || c > '9') && strings.IndexByte(extra, c) < 0 {
			return false
		}
	}
	return true
}

// fileSet is the files beneath a folder that a search may name.
type fileSet struct {
	// root is the folder as it was written, and dir the working folder of the search.
	root, dir string
	filter    *effect.Filter
	// folders is true if the search may name folders too.
	folders bool
}

func filesBeneath(root word, dir string, filter *effect.Filter) word {
	if !root.known() {
		return unknown(wild | split)
	}
	return word{s: root.s, raw: root.raw, set: &fileSet{root: root.s, dir: dir, filter: filter}}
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
func (a *analyzer) plainNames(w word, dir string) bool {
	if strings.ContainsAny(w.s, splitters) && (w.set != nil || a.exists(a.absolute(w.s, dir)) || strings.ContainsAny(w.s, " \t\n'\"\\")) {
		return false
	}
	if w.set == nil {
		return true
	}
	root := a.facts.Resolve(a.absolute(w.s, w.set.dir))
	if !a.facts.Stat(root).Dir {
		return !a.disk.oddNames
	}
	odd, complete := a.facts.Find(root, oddName{root})
	if f := w.set.filter; f != nil && f.SkipIgnored {
		odd = slices.DeleteFunc(slices.Clone(odd), a.facts.Ignored)
	}
	return complete && len(odd) == 0 && !a.disk.oddNames
}

// splitNames gives the arguments that a list of names turns into when it is split at spaces.
func (a *analyzer) splitNames(names []word, dir string) []word {
	for _, w := range names {
		if !a.plainNames(w, dir) {
			return append(slices.Clone(names), unknown(wild|split))
		}
	}
	return names
}
