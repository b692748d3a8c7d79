package shell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Limits past which a line is refused.
const (
	// MaxNesting is how deep blocks, substitutions, wrappers and recipes may nest.
	MaxNesting = 100
	// A line may take baseSteps and stepsPerByte for each of its bytes. A step is a
	// command, a word or a file looked at, so time grows no faster than the line.
	baseSteps    = 400_000
	stepsPerByte = 4
)

// Limits past which something counts as unknown. See [Analyzer.PassLimit].
const (
	// MaxWords is how many words one glob, brace expression or search may give.
	MaxWords = 10_000
	// maxStates is how many outcomes of branches are kept apart.
	maxStates = 8
	// maxVariables is how many variables are followed.
	maxVariables = 128
	// maxVisits is how many names one line's globs and searches may look at.
	maxVisits = 100_000
)

// Spend counts work, and reports whether the line is still within its limits.
func (a *Analyzer) Spend(steps int) bool {
	if a.steps -= steps; a.steps < 0 && a.refusal == "" {
		a.refusal = "the command expands to more than can be checked"
	}
	return a.refusal == ""
}

// visit counts names that are looked at, and reports whether more may be.
func (a *Analyzer) visit(names int) bool {
	if a.visits += names; a.visits > maxVisits {
		a.PassLimit(tooManyFiles)
	}
	return a.visits <= maxVisits
}

// Enter goes one level deeper. If it succeeds, the caller must call Leave.
func (a *Analyzer) Enter() bool {
	if a.depth >= MaxNesting && a.refusal == "" {
		a.refusal = fmt.Sprintf("the command is nested more than %d levels deep", MaxNesting)
	}
	if !a.Spend(1) {
		return false
	}
	a.depth++
	return true
}

// Leave undoes Enter.
func (a *Analyzer) Leave() { a.depth-- }

// PassLimit notes that a limit has left something unknown which a smaller line or folder would have
// shown. That is harmless where it is only printed or counted. But some modes allow an unknown
// command, so from here on a part that uses an unknown path, or is not understood for
// want of a word, is marked as unchecked. The phrase says what was too large.
func (a *Analyzer) PassLimit(phrase string) { a.limit = cmp.Or(a.limit, phrase) }

// PastLimit reports whether a limit has left something unknown.
func (a *Analyzer) PastLimit() bool { return a.limit != "" }

// CheckLimit applies the rule of [Analyzer.PassLimit] to a command that has just been judged.
func (a *Analyzer) CheckLimit(args []Word, st State, stdin Stream) {
	if a.limit == "" || a.Part.Class&Command == 0 {
		return
	}
	hasGap := func(w Word) bool { return strings.Contains(w.Text, Gap) && !w.IsFiller() }
	if st.Dir == "" || !args[0].Known() || hasGap(stdin.Content) || slices.ContainsFunc(args, hasGap) {
		a.Part.Uncheck(a.limit)
	}
}

// Uncheck makes the part one that only a person can allow. The phrase says what was too large.
func (p *Part) Uncheck(phrase string) {
	p.Class |= Command
	p.Unchecked = cmp.Or(p.Unchecked, phrase+", so not all that it does could be checked")
}

const (
	tooManyBranches  = "the command has too many branches"
	tooManyVariables = "the command sets too many variables"
	tooManyFiles     = "the command names too many files"
)
