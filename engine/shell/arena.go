package shell

import "sync"

// arena is the working memory of an everyday line. It is used again for the next,
// so nothing that [Analyze] returns may point into it.
type arena struct {
	analyzer analyzer
	plain    plainParser
	calls    stock[call]
	parts    stock[part]
	words    stock[word]
	flags    stock[flag]
	states   stock[state]
	partList [few]*part
	trusted  [few]trustedFile
}

var arenas = sync.Pool{New: func() any {
	return &arena{
		plain: newPlainParser(), calls: make(stock[call], 0, 12), parts: make(stock[part], 0, 12), words: make(stock[word], 0, 192),
		flags: make(stock[flag], 0, 48), states: make(stock[state], 0, 32),
	}
}}

// newAnalyzer returns an analyzer that must be released.
func newAnalyzer() *analyzer {
	m := arenas.Get().(*arena)
	a := &m.analyzer
	a.memory, a.parts, a.trusted = m, m.partList[:0], m.trusted[:0]
	return a
}

func (a *analyzer) release() {
	m := a.memory
	clear(m.partList[:min(len(a.parts), few)])
	clear(m.trusted[:min(len(a.trusted), few)])
	m.plain.reset()
	m.calls.reset()
	m.parts.reset()
	m.words.reset()
	m.flags.reset()
	m.states.reset()
	*a = analyzer{}
	arenas.Put(m)
}

// stock hands out zeroed values from one block, and from the heap once that is used up.
type stock[T any] []T

// room returns an empty slice that can grow to n.
func (s *stock[T]) room(n int) []T {
	used := len(*s)
	if used+n > cap(*s) {
		return make([]T, 0, n)
	}
	*s = (*s)[:used+n]
	return (*s)[used : used : used+n]
}

func (s *stock[T]) one() *T { return &s.room(1)[:1][0] }

func (s *stock[T]) reset() {
	clear(*s)
	*s = (*s)[:0]
}

// alone is the states of which st is the only one.
func (a *analyzer) alone(st state) states { return append(a.memory.states.room(1), st) }
