package rustregex

import "unicode/utf8"

// Rust rejects a pattern whose automaton takes more than sizeLimit bytes. It
// builds one for each direction, out of states and edges of these sizes.
const (
	sizeLimit = 10 << 20
	stateCost = 32
	edgeCost  = 4
)

// maxSteps bounds our own matcher. No pattern that Rust surely accepts comes near it.
const maxSteps = 1 << 20

// size bounds the memory that a pattern takes in Rust, which simplifies some
// patterns in ways that are not followed here, and counts our own instructions.
type size struct{ least, most, steps int64 }

func (s size) plus(o size) size {
	return size{capped(s.least + o.least), capped(s.most + o.most), capped(s.steps + o.steps)}
}

func (s size) times(n int64) size {
	return size{capped(s.least * n), capped(s.most * n), capped(s.steps * n)}
}

// capped keeps a product with any count within an int64.
func capped(n int64) int64 { return min(n, 1<<30) }

func measure(tree *node) size {
	const overhead = 16 * stateCost
	s := sizeOf(tree)
	s.most += overhead
	return s
}

func sizeOf(n *node) size {
	const fork = stateCost + 2*edgeCost
	var total size
	switch n.op {
	case opEmpty, opFlags:
		total = size{most: stateCost, steps: 1}
	case opLook:
		total = size{least: stateCost, most: stateCost, steps: 1}
	case opChar:
		total = size{n.class.cost, n.class.cost, 1}
		if len(n.class.set) > 8 {
			// Rust shares states through a cache that forgets some.
			total.most += total.most / 8
		}
	case opGroup, opConcat:
		for i := range n.subs {
			total = total.plus(sizeOf(&n.subs[i]))
		}
		if n.capture {
			total.most += 2 * stateCost
		}
	case opAlternate:
		// Rust merges the branches' common parts, and branches of one character.
		var least int64
		for i := range n.subs {
			branch := sizeOf(&n.subs[i])
			if total = total.plus(branch).plus(size{most: 2 * fork, steps: 1}); branch.steps > 1 {
				least = max(least, branch.least/2)
			}
		}
		total.least = least
	case opRepeat:
		sub := sizeOf(&n.subs[0])
		optional := size{least: fork, most: fork, steps: 1}
		if total = sub.times(n.min); n.max >= 0 {
			total = total.plus(sub.plus(optional).times(n.max - n.min))
		} else {
			total = sub.times(max(n.min, 1)).plus(optional)
			total.most += fork
		}
		total.most += stateCost
	}
	return total
}

// classCost is what a class takes in Rust's reverse automaton, the larger of the two.
func classCost(set runeSet) int64 {
	switch {
	case len(set) == 1 && set[0].lo == set[0].hi:
		return stateCost * int64(max(utf8.RuneLen(set[0].lo), 1))
	case set.isASCII():
		return 2*stateCost + 2*edgeCost*int64(len(set))
	}
	cost := int64(2 * stateCost)
	// Encodings share the states of the leading bytes that they have in common.
	var previous [utf8.UTFMax][2]byte
	for _, r := range set.minus(runeSet{{0xD800, 0xDFFF}}) {
		splitByEncoding(r, func(lo, hi []byte) {
			shared := true
			for i := range lo {
				if pair := [2]byte{lo[i], hi[i]}; !shared || previous[i] != pair {
					shared, previous[i] = false, pair
					cost += stateCost
				}
			}
			cost += edgeCost
		})
	}
	return cost
}

// splitByEncoding cuts a span into pieces that are each a range of values for
// every byte of their UTF-8, and yields the encodings of their ends.
func splitByEncoding(r span, yield func(lo, hi []byte)) {
	cut := func(last rune) {
		splitByEncoding(span{r.lo, last}, yield)
		splitByEncoding(span{last + 1, r.hi}, yield)
	}
	for _, last := range [...]rune{0x7F, 0x7FF, 0xFFFF} {
		if r.lo <= last && last < r.hi {
			cut(last)
			return
		}
	}
	for tail := rune(0x3F); r.hi >= utf8.RuneSelf && r.lo&^tail != r.hi&^tail; tail = tail<<6 | 0x3F {
		if r.lo&tail != 0 {
			cut(r.lo | tail)
			return
		}
		if r.hi&tail != tail {
			cut(r.hi&^tail - 1)
			return
		}
	}
	yield(utf8.AppendRune(nil, r.lo), utf8.AppendRune(nil, r.hi))
}
