package shell

import (
	"path"
	"strings"
)

// ExpandGlob gives the names that a pattern may match. Where shells differ, as on **
// and on whether .* matches "..", it gives all that any of them would.
func (a *Analyzer) ExpandGlob(w Word, pattern, dir string) []Word {
	unknown := []Word{{Text: w.Text + Gap, Raw: w.Raw, Doubt: Wild | Split}}
	found, exact := []string{""}, true
	segments := strings.Split(pattern, "/")
	for i, segment := range segments {
		last := i == len(segments)-1
		simple, isGlob, same := SimplifyGlob(segment)
		exact = exact && same
		var next []string
		for _, prefix := range found {
			if !isGlob {
				next = append(next, prefix+unescape(segment, `*?[]\`))
				continue
			}
			names, ok := a.matchIn(prefix, simple, dir, last)
			if next = append(next, names...); !ok || len(next) > MaxWords {
				return unknown
			}
		}
		if found = next; !a.Spend(len(next)) {
			return nil
		}
		for j := range found {
			if !last && (!isGlob || found[j] != "" && !strings.HasSuffix(found[j], "/")) {
				found[j] += "/"
			}
		}
	}
	var words []Word
	for _, name := range found {
		if p := a.Absolute(name, dir); p != "" && name != "" && a.Exists(p) {
			words = append(words, Word{Text: name, Raw: w.Raw})
		}
	}
	if len(words) == 0 || !exact {
		words = append(words, w)
	}
	return words
}

// matchIn gives the entries of the folder prefix that match one segment.
func (a *Analyzer) matchIn(prefix, pattern, dir string, last bool) ([]string, bool) {
	folder := a.Absolute(prefix+".", dir)
	entries, ok := a.Listing(folder)
	if !ok || a.Facts.Stat(folder).Unseen {
		return nil, false
	}
	var names []string
	dotted := strings.HasPrefix(pattern, ".")
	if dotted && MatchName(pattern, "..") {
		names = append(names, prefix+"..")
	}
	if pattern == "**" && !last {
		names = append(names, prefix)
	}
	for _, e := range entries {
		if strings.HasPrefix(e.Name, ".") && !dotted && !a.DotGlobs || !MatchName(pattern, e.Name) || !last && !e.Dir && !e.Link {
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

// MaxPattern is twice the longest file name, and bounds the cost of a match.
const MaxPattern = 512

// MatchName matches a pattern from simplifyGlob. In doubt it matches.
func MatchName(pattern, name string) bool {
	if len(pattern) > MaxPattern {
		return true
	}
	ok, err := path.Match(pattern, name)
	return ok || err != nil
}

// SimplifyGlob rewrites a pattern for path.Match. A bracket expression whose meaning depends on the
// shell or the locale gives way to one that matches more, and then exact is false.
func SimplifyGlob(pattern string) (simple string, isGlob, exact bool) {
	var b strings.Builder
	exact = true
	closing := strings.LastIndexByte(pattern, ']')
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\' && i+1 < len(pattern):
			b.WriteString(pattern[i : i+2])
			i++
		case c == '[' && closing > i+1:
			class, length, same := simplifyClass(pattern[i+1:])
			if length == 0 {
				return b.String() + "*" + pattern[closing+1:], true, false
			}
			b.WriteString(class)
			i, isGlob, exact = i+length, true, exact && same
		case c == '[' || c == '\\':
			b.WriteString(`\` + string(c))
		default:
			isGlob = isGlob || c == '*' || c == '?'
			b.WriteByte(c)
		}
	}
	return b.String(), isGlob, exact
}

// simplifyClass rewrites the bracket expression at the start of s, whose "[" is cut off. Its length
// there includes the "]", and is 0 if it is not sure where the expression ends.
func simplifyClass(s string) (class string, length int, exact bool) {
	const digits = "[:digit:]]"
	if strings.HasPrefix(s, digits) {
		return "[0-9]", len(digits), true
	}
	set, _, _ := strings.Cut(s, "]")
	members, negated := strings.CutPrefix(set, "!")
	if members == "" || !ConsistsOf(members, "._-") {
		return "", 0, false
	}
	for i := 0; i < len(members); i++ {
		switch from := members[i]; {
		case i+2 >= len(members) || members[i+1] != '-':
			class += `\` + string(from)
		case IsDigits(string(from)+members[i+2:i+3]) && from <= members[i+2]:
			class, i = class+members[i:i+3], i+2
		default:
			// Which letters lie in a range depends on the locale.
			return "?", len(set) + 1, false
		}
	}
	if negated {
		class = "^" + class
	}
	return "[" + class + "]", len(set) + 1, true
}
