package rustregex

import (
	"strings"
	"sync"
	"sync/atomic"
	"unicode"
	"unicode/utf8"
)

const unclosedBracket = `a [ is never closed; write \[ for the character itself`

// union gathers the items of a class between two of its operators.
type union struct {
	set    runeSet
	items  int
	height int16
}

func (u *union) add(set runeSet, height int16) {
	u.set, u.items, u.height = append(u.set, set...), u.items+1, max(u.height, height)
}

func (u *union) result() (runeSet, int) {
	if u.items > 1 {
		return u.set.tidy(), int(u.height) + 1
	}
	return u.set, int(u.height)
}

// A class such as [\w.-] has hundreds of spans, and tends to recur from rule to
// rule. The first few of that kind are kept.
const keptClasses = 128

var (
	largeClasses sync.Map // classKey -> node
	largeCount   atomic.Int32
)

type classKey struct {
	source string
	flags
}

func (p *parser) bracketNode() node {
	start := p.pos
	source, _, _ := strings.Cut(p.src[start:min(start+64, len(p.src))], "]")
	if kept, ok := largeClasses.Load(classKey{source, p.flags}); ok && p.accept(source+"]") {
		return kept.(node)
	}
	set, height := p.bracket()
	n := node{op: opChar, class: newClass(set), height: height}
	if p.err == nil && p.src[start:p.pos] == source+"]" && len(set) > 32 && largeCount.Load() < keptClasses {
		largeCount.Add(1)
		largeClasses.Store(classKey{strings.Clone(source), p.flags}, n)
	}
	return n
}

// bracket reads what follows a "[", and returns the class with its height.
func (p *parser) bracket() (runeSet, int16) {
	start := p.pos - 1
	p.depth++
	defer func() { p.depth-- }()
	p.nest(p.depth)

	p.skip()
	negated := p.accept("^")
	var first union
	for p.skip(); p.accept("-"); p.skip() {
		first.add(runeSet{{'-', '-'}}, 0)
	}
	if first.items == 0 && p.accept("]") {
		first.add(runeSet{{']', ']'}}, 0)
	}
	set, height := p.items(first)
	for p.peek() != eof && p.peek() != ']' {
		operator := p.next()
		p.next()
		right, rightHeight := p.items(union{})
		set, right = p.folded(set), p.folded(right)
		switch operator {
		case '&':
			set = set.minus(set.minus(right))
		case '-':
			set = set.minus(right)
		case '~':
			set = append(set.minus(right), right.minus(set)...).tidy()
		}
		height = int(p.nest(max(height, rightHeight) + 1))
	}
	if !p.accept("]") {
		p.failAt(start, unclosedBracket)
	}
	return p.finish(set, negated), p.nest(height + 1)
}

// items reads up to the end of the class or its next operator.
func (p *parser) items(u union) (runeSet, int) {
	for {
		r, rest := p.skip(), p.src[p.pos:]
		switch {
		case r == eof, r == ']', strings.HasPrefix(rest, "&&"), strings.HasPrefix(rest, "--"), strings.HasPrefix(rest, "~~"):
			return u.result()
		case r != '[':
			u.add(p.span(), 0)
		default:
			if set, ok := p.posix(); ok {
				u.add(set, 0)
			} else {
				p.next()
				u.add(p.bracket())
			}
		}
	}
}

// posix reads [:alpha:] and its like. With an unknown name it is a nested class.
func (p *parser) posix() (runeSet, bool) {
	rest, ok := strings.CutPrefix(p.src[p.pos:min(p.pos+len("[:^xdigit:]"), len(p.src))], "[:")
	name, _, closed := strings.Cut(rest, ":]")
	set, known := posixClasses[strings.TrimPrefix(name, "^")]
	if !ok || !closed || !known {
		return nil, false
	}
	p.pos += len(name) + len("[::]")
	return p.finish(set, name[0] == '^'), true
}

// span reads one character, a range of them or a class such as \d.
func (p *parser) span() runeSet {
	from := p.member()
	if p.skip() != '-' || p.afterDash() == ']' || p.afterDash() == '-' {
		if from.class != nil {
			return from.class.set
		}
		return runeSet{{from.char, from.char}}
	}
	dash := p.pos
	p.next()
	if p.skip() == eof {
		return nil
	}
	to := p.member()
	switch {
	case from.class != nil || to.class != nil:
		p.failAt(dash, `a range needs a single character at each end; write \- for a dash`)
	case from.char > to.char:
		p.failAt(dash, `a range runs backwards; write \- for a dash`)
	default:
		return runeSet{{from.char, to.char}}
	}
	return nil
}

// afterDash looks past a dash. Under the x flag Rust passes white space and one
// "#" here, but not the rest of that comment.
func (p *parser) afterDash() rune {
	rest := p.src[p.pos+1:]
	if p.spaced {
		if trimmed := strings.TrimLeftFunc(strings.TrimPrefix(strings.TrimLeftFunc(rest, unicode.IsSpace), "#"), unicode.IsSpace); trimmed != "" {
			rest = trimmed
		}
	}
	r, _ := utf8.DecodeRuneInString(rest)
	return r
}

func (p *parser) member() escaped {
	start := p.pos
	e := escaped{char: p.next()}
	if e.char == '\\' {
		e = p.escape()
	}
	if e.look != 0 {
		p.fail(p.src[start:p.pos] + " marks a position, so it cannot stand inside [...]")
	} else if p.ascii && e.char >= utf8.RuneSelf {
		p.fail("a character beyond ASCII stands where (?-u) has switched Unicode off")
	}
	return e
}

// folded adds the other cases of the set's letters, if case is ignored.
func (p *parser) folded(set runeSet) runeSet {
	if !p.fold {
		return set
	}
	return set.folded(p.ascii)
}

// finish folds a class and then negates it, in that order.
func (p *parser) finish(set runeSet, negated bool) runeSet {
	if set = p.folded(set); !negated {
		return set
	}
	if p.ascii {
		p.fail(notText)
	}
	return everything.minus(set)
}
