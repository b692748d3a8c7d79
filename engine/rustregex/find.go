package rustregex

import (
	"encoding/binary"
	"slices"
)

// maxFindWork bounds a call of [Find] to a few milliseconds.
const maxFindWork = 1 << 19

// Find looks for a shortest text that every pattern of all matches and no
// pattern of none does. No is a proof that there is no such text, so it tells
// that a pattern can never match, or that one pattern covers another. It gives
// Unsure for patterns that are too intricate.
func Find(all, none []*Regexp) (string, Result) {
	var programs []*program
	for _, re := range slices.Concat(all, none) {
		if re.Steps() > 2000 {
			return "", Unsure
		}
		programs = append(programs, re.program())
	}
	m := machines.Get().(*machine)
	defer machines.Put(m)
	m.work = 0

	letters := append([]rune{eof}, alphabet(programs)...)
	queue := []findState{{before: eof, threads: make([][]int32, len(programs)), matched: make([]bool, len(programs))}}
	seen := map[string]bool{}
	next := findState{threads: make([][]int32, len(programs)), matched: make([]bool, len(programs))}
	var key []byte
	for ; len(queue) > 0; queue = queue[1:] {
		if m.work > maxFindWork {
			return "", Unsure
		}
		state := queue[0]
		for _, r := range letters {
			next.before = r
			hopeless := false
			for i, p := range programs {
				next.threads[i], next.matched[i] = next.threads[i][:0], state.matched[i]
				if !state.matched[i] {
					next.threads[i], next.matched[i] = m.advance(p, append(next.threads[i], state.threads[i]...), state.before, r)
				}
				stuck := !next.matched[i] && (r == eof || p.anchored && len(next.threads[i]) == 0)
				hopeless = hopeless || i < len(all) && stuck || i >= len(all) && next.matched[i]
			}
			if hopeless {
				continue
			}
			if r == eof {
				return state.text, Yes
			}
			if key = next.appendKey(key[:0]); !seen[string(key)] {
				seen[string(key)] = true
				queue = append(queue, next.clone(state.text+string(r)))
			}
		}
	}
	return "", No
}

// findState is where each program stands after reading a text.
type findState struct {
	text    string
	before  rune
	threads [][]int32
	matched []bool
}

func (s *findState) clone(text string) findState {
	c := findState{text: text, before: s.before, matched: slices.Clone(s.matched)}
	for _, threads := range s.threads {
		c.threads = append(c.threads, slices.Clone(threads))
	}
	return c
}

// appendKey is the same for states that every further text takes to the same result.
func (s *findState) appendKey(key []byte) []byte {
	key = append(key, lookKind(s.before))
	for i, threads := range s.threads {
		if s.matched[i] {
			key = append(key, 1)
			continue
		}
		slices.Sort(threads)
		for _, pc := range threads {
			key = binary.AppendUvarint(key, uint64(pc)+2)
		}
		key = append(key, 0)
	}
	return key
}

// lookKind tells apart the characters that some assertion does.
func lookKind(r rune) byte {
	switch {
	case r == '\n' || r == '\r':
		return byte(r)
	case isWord(r, true):
		return 'a'
	case isWord(r, false):
		return 'u'
	}
	return ' '
}

// alphabet has one character for each kind that the programs tell apart, the most readable first.
func alphabet(programs []*program) []rune {
	var classes []*class
	for _, p := range programs {
		for _, s := range p.steps {
			if s.class != nil && !slices.Contains(classes, s.class) {
				classes = append(classes, s.class)
			}
		}
	}
	candidates := []rune("xabcdefghijklmnopqrstuvwyz 0123456789./-_\n\ré¡")
	for i := range rune(128) {
		candidates = append(candidates, (i+'!')%128)
	}
	var sets []runeSet
	for _, c := range classes {
		sets = append(sets, c.set)
	}
	if slices.ContainsFunc(programs, (*program).looksAtWords) {
		sets = append(sets, wordChars().set)
	}
	for _, r := range slices.Concat(sets...) {
		candidates = append(candidates, r.lo, r.hi+1)
	}
	var letters []rune
	var key []byte
	seen := map[string]bool{}
	for _, r := range candidates {
		if 0xD800 <= r && r <= 0xDFFF {
			r = 0xE000
		}
		key = append(key[:0], lookKind(r))
		for i, c := range classes {
			if c.has(r) {
				key = binary.AppendUvarint(key, uint64(i))
			}
		}
		if r <= everything[0].hi && !seen[string(key)] {
			seen[string(key)] = true
			letters = append(letters, r)
		}
	}
	return letters
}

func (p *program) looksAtWords() bool {
	return slices.ContainsFunc(p.steps, func(s step) bool { return s.look >= boundary })
}
