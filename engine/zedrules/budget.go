package zedrules

// MaxDepth is how deeply commands, quotes and expansions may nest in a line.
const MaxDepth = 200

// budget bounds the work on one command line. Zed's grammar backtracks and
// reads nested text again, so without it a crafted line could take for ever.
type budget struct {
	steps int
	depth int
}

func budgetFor(src string) budget { return budget{steps: 32*len(src) + 1<<20} }

func (b *budget) spend(n int) bool {
	b.steps -= n
	return b.steps >= 0
}

func (b *budget) spent() bool { return b.steps < 0 }

// enter starts a level of nesting. Whatever it returns, leave must follow.
func (b *budget) enter() bool {
	if b.depth++; b.depth > MaxDepth {
		b.steps = -1
	}
	return b.spend(1)
}

func (b *budget) leave() { b.depth-- }
