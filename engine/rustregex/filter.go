package rustregex

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// pairSet holds one hashed bit for each pair of adjacent ASCII characters of a
// text, case aside. A text can hold a literal only if it has all of its bits.
type pairSet [4]uint64

func (p *pairSet) add(a, b rune) {
	bit := uint32(a<<7|b) * 0x9E3779B1 >> 24
	p[bit>>6] |= 1 << (bit & 63)
}

func (p *pairSet) has(need *pairSet) bool {
	return need[0]&^p[0]|need[1]&^p[1]|need[2]&^p[2]|need[3]&^p[3] == 0
}

// Text is a text made ready for many searches, by one goroutine.
type Text struct {
	raw   string
	pairs pairSet
	// flat is raw with its ASCII letters in lower case, once it is needed.
	flat string
}

// Prepare reads a text once, so that most patterns can turn it down in a few instructions.
func Prepare(text string) Text {
	t := Text{raw: text}
	previous, flattened := rune(utf8.RuneSelf), true
	for _, r := range text {
		flat := flatten(r)
		if flat|previous < utf8.RuneSelf {
			t.pairs.add(previous, flat)
		}
		previous, flattened = flat, flattened && flat == r
	}
	if flattened {
		t.flat = text
	}
	return t
}

func (t *Text) String() string { return t.raw }

// Sieve holds what each of a list of patterns needs of a text. It is packed, so that
// going through hundreds costs little more than trying one.
type Sieve []pairSet

// Add puts a pattern at the end of the list.
func (s *Sieve) Add(re *Regexp) { *s = append(*s, re.filter.pairs) }

// Next returns the index of the first pattern, at or after from, that may match the text, or -1.
func (s Sieve) Next(text *Text, from int) int {
	have := text.pairs
	for i := from; i < len(s); i++ {
		if have.has(&s[i]) {
			return i
		}
	}
	return -1
}

// filter is what every text that a pattern matches must have.
type filter struct {
	pairs pairSet
	// prefix starts the text, and one of the needles is in it. Both are flattened.
	prefix  string
	needles []string
}

func (f *filter) admits(t *Text) bool {
	if f.prefix == "" && len(f.needles) == 0 {
		return true
	}
	if t.flat == "" {
		t.flat = strings.Map(flatten, t.raw)
	}
	if f.prefix != "" {
		return strings.HasPrefix(t.flat, f.prefix)
	}
	return slices.ContainsFunc(f.needles, func(needle string) bool { return strings.Contains(t.flat, needle) })
}

func (f *filter) shortestNeedle() int {
	if len(f.needles) == 0 {
		return 0
	}
	return len(slices.MinFunc(f.needles, func(a, b string) int { return len(a) - len(b) }))
}

// and adds what another part of the same match needs.
func (f *filter) and(other filter) {
	for i := range f.pairs {
		f.pairs[i] |= other.pairs[i]
	}
	if other.shortestNeedle() > f.shortestNeedle() {
		f.needles = other.needles
	}
}

const maxNeedles = 16

func filterOf(n *node) filter {
	var f filter
	switch n.op {
	case opChar:
		return sequenceFilter([]node{*n})
	case opConcat:
		return sequenceFilter(n.subs)
	case opGroup, opRepeat:
		if n.op == opGroup || n.min > 0 {
			return filterOf(&n.subs[0])
		}
	case opAlternate:
		f.pairs = pairSet{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}
		everyBranch := true
		for i := range n.subs {
			branch := filterOf(&n.subs[i])
			for j := range f.pairs {
				f.pairs[j] &= branch.pairs[j]
			}
			everyBranch = everyBranch && len(branch.needles) > 0
			f.needles = append(f.needles, branch.needles...)
		}
		if !everyBranch || len(f.needles) > maxNeedles {
			f.needles = nil
		}
	case opEmpty, opFlags, opLook:
	}
	return f
}

func sequenceFilter(items []node) filter {
	var f filter
	plain := func(i int) bool { return i < len(items) && items[i].op == opChar && items[i].class.plain >= 0 }
	for i := 0; i < len(items); {
		if !plain(i) {
			if items[i].op != opChar {
				f.and(filterOf(&items[i]))
			}
			i++
			continue
		}
		anchored := i > 0 && items[i-1].op == opLook && items[i-1].look == textStart
		run := make([]byte, 0, 32)
		for ; plain(i); i++ {
			if len(run) > 0 {
				f.pairs.add(rune(run[len(run)-1]), items[i].class.plain)
			}
			run = append(run, byte(items[i].class.plain))
		}
		literal := string(run)
		if anchored {
			f.prefix = literal
		}
		if len(literal) > f.shortestNeedle() {
			f.needles = []string{literal}
		}
	}
	return f
}
