package rustregex

import (
	"cmp"
	"slices"
	"sync"
	"unicode"
	"unicode/utf8"
)

// span is a range of characters with both of its ends.
type span struct{ lo, hi rune }

// runeSet is a set of characters, as sorted spans that do not touch.
type runeSet []span

var everything = runeSet{{0, unicode.MaxRune}}

// tidy makes a set of any spans, in place.
func (s runeSet) tidy() runeSet {
	slices.SortFunc(s, func(a, b span) int { return cmp.Compare(a.lo, b.lo) })
	merged := s[:0]
	for _, r := range s {
		if n := len(merged); n > 0 && r.lo <= merged[n-1].hi+1 {
			merged[n-1].hi = max(merged[n-1].hi, r.hi)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

func (s runeSet) minus(other runeSet) runeSet {
	var rest runeSet
	for _, r := range s {
		for len(other) > 0 && other[0].hi < r.lo {
			other = other[1:]
		}
		for _, cut := range other {
			if cut.lo > r.hi {
				break
			}
			if cut.lo > r.lo {
				rest = append(rest, span{r.lo, cut.lo - 1})
			}
			r.lo = cut.hi + 1
		}
		if r.lo <= r.hi {
			rest = append(rest, r)
		}
	}
	return rest
}

func (s runeSet) has(r rune) bool {
	i, _ := slices.BinarySearchFunc(s, r, func(sp span, r rune) int { return cmp.Compare(sp.hi, r) })
	return i < len(s) && s[i].lo <= r
}

func (s runeSet) isASCII() bool { return len(s) == 0 || s[len(s)-1].hi < utf8.RuneSelf }

// The only characters beyond ASCII that are another case of an ASCII letter.
const (
	kelvin = '\u212A'
	longS  = '\u017F'
)

// folded returns the set with every case of its letters, or of its ASCII letters alone.
func (s runeSet) folded(asciiOnly bool) runeSet {
	all := slices.Clone(s)
	if asciiOnly || s.isASCII() {
		for lower := 'a'; lower <= 'z'; lower++ {
			upper := unicode.ToUpper(lower)
			if !s.has(lower) && !s.has(upper) {
				continue
			}
			all = append(all, span{lower, lower}, span{upper, upper})
			if lower == 'k' && !asciiOnly {
				all = append(all, span{kelvin, kelvin})
			} else if lower == 's' && !asciiOnly {
				all = append(all, span{longS, longS})
			}
		}
		return all.tidy()
	}
	pairs := casePairs()
	for _, r := range s {
		i, _ := slices.BinarySearchFunc(pairs, r.lo, func(p [2]rune, lo rune) int { return cmp.Compare(p[0], lo) })
		for ; i < len(pairs) && pairs[i][0] <= r.hi; i++ {
			if other := pairs[i][1]; other < r.lo || other > r.hi {
				all = append(all, span{other, other})
			}
		}
	}
	return all.tidy()
}

// class is a set made ready for matching.
type class struct {
	set   runeSet
	ascii asciiSet
	// plain is the lower-case ASCII character that all members are cases of, or -1.
	plain rune
	// cost is the memory that the class takes in Rust.
	cost int64
}

type asciiSet [2]uint64

func (a *asciiSet) has(c byte) bool { return a[c>>6&1]>>(c&63)&1 != 0 }

func newClass(set runeSet) *class {
	c := &class{set: set, plain: -1, cost: classCost(set)}
	for i, r := range set {
		for ch := r.lo; ch <= min(r.hi, utf8.RuneSelf-1); ch++ {
			c.ascii[ch>>6] |= 1 << (ch & 63)
		}
		if plain := flatten(r.lo); r.lo == r.hi && plain < utf8.RuneSelf && (i == 0 || plain == c.plain) {
			c.plain = plain
		} else {
			c.plain = -1
		}
	}
	return c
}

func (c *class) has(r rune) bool {
	if r < utf8.RuneSelf {
		return r >= 0 && c.ascii.has(byte(r))
	}
	return c.set.has(r)
}

// flatten maps every case of an ASCII letter to the lower one.
func flatten(r rune) rune {
	switch {
	case 'A' <= r && r <= 'Z':
		return r + 'a' - 'A'
	case r == kelvin:
		return 'k'
	case r == longS:
		return 's'
	}
	return r
}

var asciiLiterals = sync.OnceValue(func() *[2][utf8.RuneSelf]*class {
	var classes [2][utf8.RuneSelf]*class
	for r := range rune(utf8.RuneSelf) {
		classes[0][r] = newClass(runeSet{{r, r}})
		if classes[1][r] = classes[0][r]; unicode.IsLetter(r) {
			classes[1][r] = newClass(runeSet{{r, r}}.folded(false))
		}
	}
	return &classes
})

func asciiLiteral(r rune, fold bool) *class {
	if fold {
		return asciiLiterals()[1][r]
	}
	return asciiLiterals()[0][r]
}

func lazyClass(set func() runeSet) func() *class {
	return sync.OnceValue(func() *class { return newClass(set()) })
}

var (
	anyChar      = lazyClass(func() runeSet { return everything })
	notNewline   = lazyClass(func() runeSet { return everything.minus(runeSet{{'\n', '\n'}}) })
	notLineBreak = lazyClass(func() runeSet { return everything.minus(runeSet{{'\n', '\n'}, {'\r', '\r'}}) })
	wordChars    = lazyClass(func() runeSet { return table(`\w`) })

	perlClasses = map[rune]func() *class{
		'd': lazyClass(func() runeSet { return table("gc=nd") }),
		'D': lazyClass(func() runeSet { return everything.minus(table("gc=nd")) }),
		's': lazyClass(func() runeSet { return table("whitespace") }),
		'S': lazyClass(func() runeSet { return everything.minus(table("whitespace")) }),
		'w': wordChars,
		'W': lazyClass(func() runeSet { return everything.minus(table(`\w`)) }),
	}

	posixClasses = map[string]runeSet{
		"alnum":  {{'0', '9'}, {'A', 'Z'}, {'a', 'z'}},
		"alpha":  {{'A', 'Z'}, {'a', 'z'}},
		"ascii":  {{0, 0x7F}},
		"blank":  {{'\t', '\t'}, {' ', ' '}},
		"cntrl":  {{0, 0x1F}, {0x7F, 0x7F}},
		"digit":  {{'0', '9'}},
		"graph":  {{'!', '~'}},
		"lower":  {{'a', 'z'}},
		"print":  {{' ', '~'}},
		"punct":  {{'!', '/'}, {':', '@'}, {'[', '`'}, {'{', '~'}},
		"space":  {{'\t', '\r'}, {' ', ' '}},
		"upper":  {{'A', 'Z'}},
		"word":   {{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}},
		"xdigit": {{'0', '9'}, {'A', 'F'}, {'a', 'f'}},
	}
)
