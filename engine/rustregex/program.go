package rustregex

import (
	"sync"
	"unicode/utf8"
)

// look is an assertion about the characters on both sides of a position.
type look uint8

const (
	textStart look = iota + 1
	textEnd
	lineStart
	lineEnd
	crlfStart
	crlfEnd
	boundary
	notBoundary
	wordStart
	wordEnd
	noWordBefore
	noWordAfter

	// asciiWords is set on a word assertion that knows only ASCII.
	asciiWords look = 1 << 7
)

// holds takes eof for what lies beyond either end of the text.
func (l look) holds(before, after rune) bool {
	switch l {
	case textStart:
		return before == eof
	case textEnd:
		return after == eof
	case lineStart:
		return before == eof || before == '\n'
	case lineEnd:
		return after == eof || after == '\n'
	case crlfStart:
		return before == eof || before == '\n' || before == '\r' && after != '\n'
	case crlfEnd:
		return after == eof || after == '\r' || after == '\n' && before != '\r'
	}
	left, right := isWord(before, l&asciiWords != 0), isWord(after, l&asciiWords != 0)
	switch l &^ asciiWords {
	case boundary:
		return left != right
	case notBoundary:
		return left == right
	case wordStart:
		return !left && right
	case wordEnd:
		return left && !right
	case noWordBefore:
		return !left
	default:
		return !right
	}
}

func isWord(r rune, asciiOnly bool) bool {
	if r < utf8.RuneSelf {
		return 'a' <= r|0x20 && r|0x20 <= 'z' || '0' <= r && r <= '9' || r == '_'
	}
	return !asciiOnly && wordChars().has(r)
}

// step is an instruction. It reads a character if it has a class, asserts if it
// has a look, and else goes on at both next and other. Step 0 is the match.
type step struct {
	class       *class
	next, other int32
	look        look
}

type program struct {
	steps []step
	start int32
	// anchored is true if a match can only start where the text does.
	anchored bool
	// first holds the ASCII characters that a match can start with: all, if it can be empty.
	first asciiSet
}

func assemble(tree *node) *program {
	p := &program{steps: make([]step, 1, 32), anchored: true}
	p.start = p.emit(tree, 0)
	seen := make([]bool, len(p.steps))
	for todo := []int32{p.start}; len(todo) > 0; {
		pc := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		switch s := p.steps[pc]; {
		case seen[pc] || s.look == textStart:
		case pc == 0:
			p.anchored, p.first = false, asciiSet{^uint64(0), ^uint64(0)}
		case s.class != nil:
			p.anchored, p.first = false, asciiSet{p.first[0] | s.class.ascii[0], p.first[1] | s.class.ascii[1]}
		case s.look != 0:
			todo = append(todo, s.next)
		default:
			todo = append(todo, s.next, s.other)
		}
		seen[pc] = true
	}
	return p
}

func (p *program) add(s step) int32 {
	p.steps = append(p.steps, s)
	return int32(len(p.steps) - 1)
}

// emit adds the steps that match n and then go on at next. It returns the first.
func (p *program) emit(n *node, next int32) int32 {
	switch n.op {
	case opChar:
		return p.add(step{class: n.class, next: next})
	case opLook:
		return p.add(step{look: n.look, next: next})
	case opGroup, opConcat:
		for i := len(n.subs) - 1; i >= 0; i-- {
			next = p.emit(&n.subs[i], next)
		}
	case opAlternate:
		first := p.emit(&n.subs[0], next)
		for i := 1; i < len(n.subs); i++ {
			first = p.add(step{next: first, other: p.emit(&n.subs[i], next)})
		}
		return first
	case opRepeat:
		sub, end, copies := &n.subs[0], next, n.min
		if n.max < 0 {
			loop := p.add(step{other: end})
			body := p.emit(sub, loop)
			p.steps[loop].next = body
			if n.min == 0 {
				return loop
			}
			next, copies = body, copies-1
		}
		for range n.max - n.min {
			next = p.add(step{next: p.emit(sub, next), other: end})
		}
		for range copies {
			next = p.emit(sub, next)
		}
	case opEmpty, opFlags:
	}
	return next
}

// machine follows all the ways through a program at once.
type machine struct {
	// visited holds, for each step, the round in which it was last reached.
	visited []uint64
	round   uint64
	todo    []int32
	work    int
	waiting []int32
}

var machines = sync.Pool{New: func() any { return new(machine) }}

// advance follows the threads from the position between two characters, past
// the second one. It reuses their slice, and reports whether one has matched.
func (m *machine) advance(p *program, threads []int32, before, after rune) ([]int32, bool) {
	if len(m.visited) < len(p.steps) {
		m.visited = make([]uint64, len(p.steps))
	}
	m.round++
	todo := append(append(m.todo[:0], threads...), p.start)
	threads = threads[:0]
	for len(todo) > 0 {
		pc := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if pc == 0 {
			return threads, true
		}
		if m.visited[pc] == m.round {
			continue
		}
		m.visited[pc] = m.round
		m.work++
		switch s := &p.steps[pc]; {
		case s.class != nil:
			if s.class.has(after) {
				threads = append(threads, s.next)
			}
		case s.look == 0:
			todo = append(todo, s.next, s.other)
		case s.look.holds(before, after):
			todo = append(todo, s.next)
		}
	}
	m.todo = todo
	return threads, false
}

// A search gives up after this many steps, and as many more for each byte of text.
const (
	baseWork    = 1 << 24
	workPerByte = 64
)

func (p *program) search(text string) Result {
	m := machines.Get().(*machine)
	defer machines.Put(m)
	m.work, m.waiting = 0, m.waiting[:0]
	for pos, before := 0, rune(eof); m.work < baseWork+workPerByte*len(text); {
		if pos > 0 && len(m.waiting) == 0 {
			if p.anchored {
				return No
			}
			for ; pos < len(text) && text[pos] < utf8.RuneSelf && !p.first.has(text[pos]); pos++ {
				before = rune(text[pos])
			}
		}
		after, width := utf8.DecodeRuneInString(text[pos:])
		if width == 0 {
			after = eof
		}
		var matched bool
		if m.waiting, matched = m.advance(p, m.waiting, before, after); matched {
			return Yes
		}
		if after == eof {
			return No
		}
		pos, before = pos+width, after
	}
	return Unsure
}
