// Package shell works out what a command line would do, without running it:
// the kinds of its programs, the files that they touch and the hosts that they reach.
//
// The line is walked as bash would run it, with every state that its branches
// may lead to. Package catalog says what each program does with its arguments.
// Whatever is not fully understood has the kind [effect.Command].
package shell

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"

	"chaperone/engine/effect"
	"chaperone/engine/shell/catalog"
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

// Limits past which something counts as unresolved.
const (
	// MaxWords is how many words one glob, brace expression or search may give.
	MaxWords = 10_000
	// maxRounds is how many rounds of a for loop are followed one by one.
	maxRounds = 256
	// maxStates is how many outcomes of branches are kept apart.
	maxStates = 8
	// maxVariables is how many variables are followed.
	maxVariables = 128
	// maxVisits is how many names one line's globs and searches may look at.
	maxVisits = 100_000
)

// Env is where a command line runs. Paths are absolute and use forward slashes.
type Env struct {
	// Dir is the working folder and Home the user's home folder.
	Dir, Home string
	// Shell is the program that runs the line. Empty means a POSIX shell.
	Shell string
	// Roots are the project folders, and Temp the folders for scratch files.
	Roots, Temp []string
}

// Analyze splits a command line into parts, as Zed does, and reports the effects
// of each. There is always at least one part. A line past a limit has a Veto.
func Analyze(command string, env Env, facts effect.Facts) (parts []effect.Part) {
	defer func() {
		// A fault here must refuse one call, and not end the service that guards all others.
		if fault := recover(); fault != nil {
			parts = refused(command, fmt.Sprintf("%s: %v", failure, fault))
		}
	}()
	a := &analyzer{env: env, facts: facts, steps: baseSteps + stepsPerByte*len(command), byNode: map[syntax.Node]*part{}}
	st := state{dir: env.Dir}
	switch shell := programName(env.Shell); {
	case shell == "" || catalog.Words("posix-shells").Has(shell):
		a.shell = shell
		a.script(command, states{st}, stream{})
	default:
		a.foreignLine(command, shell, st)
	}
	if a.refusal != "" {
		return refused(command, a.refusal+", so split it into simpler ones")
	}
	a.checkTrusted()
	return a.report(command)
}

const failure = "checking the command failed"

func refused(command, why string) []effect.Part {
	return []effect.Part{{Text: command, Kinds: []effect.Kind{effect.Command}, Does: "cannot be checked", Veto: why}}
}

// analyzer holds what one call of Analyze has found so far.
type analyzer struct {
	env   Env
	facts effect.Facts
	// src is the text being walked: the line, or the script inside a wrapper.
	src string
	// shell is the name of the shell that reads it, if that is known.
	shell string

	parts  []*part
	byNode map[syntax.Node]*part
	// part receives the effects found. While wrapped is above zero, so do those of whole commands.
	part    *part
	wrapped int
	// recipes are the tasks being followed, outermost first.
	recipes []string

	disk      overlay
	trusted   []trustedFile
	functions map[string]*function
	// out is the output of the command that was walked last.
	out stream
	// last is the state in which unreachable commands are judged.
	last state
	// jumps are the states in which break, continue or return was met.
	jumps states
	// parallel is true once commands may run in another order than they are written.
	parallel bool
	// online is true once a command has used the network, so that writes may be downloads.
	online bool
	// dotGlobs is true once * may match names that start with a dot.
	dotGlobs bool

	// moves counts the changes of folder, and pushes those made by pushd.
	moves, pushes int

	steps, visits, depth int
	refusal              string
}

// spend counts work, and reports whether the line is still within its limits.
func (a *analyzer) spend(steps int) bool {
	if a.steps -= steps; a.steps < 0 && a.refusal == "" {
		a.refusal = "the command expands to more than can be checked"
	}
	return a.refusal == ""
}

// enter goes one level deeper. If it succeeds, the caller must call leave.
func (a *analyzer) enter() bool {
	if a.depth >= MaxNesting && a.refusal == "" {
		a.refusal = fmt.Sprintf("the command is nested more than %d levels deep", MaxNesting)
	}
	if !a.spend(1) {
		return false
	}
	a.depth++
	return true
}

func (a *analyzer) leave() { a.depth-- }

// script walks shell text.
func (a *analyzer) script(src string, in states, stdin stream) flow {
	if !a.spend(len(src) / 16) {
		return either(in)
	}
	outer := a.src
	a.src = src
	defer func() { a.src = outer }()

	file, err := parse(src)
	if err != nil || strings.Contains(src, gap) {
		a.begin(nil, func() string { return src })
		a.part.add(catalog.Command, "runs text that cannot be read as a shell command")
		a.skim(strings.ReplaceAll(src, gap, ""), in.merged())
		return either(in)
	}
	f := a.list(file.Stmts, in, stdin)
	if strings.Contains(src, "\r") {
		// The parser takes it for a space, and bash for a letter.
		a.puzzle(file, "holds a carriage return, which shells read in different ways")
	}
	if brokenExpansion(src) {
		a.puzzle(file, "breaks a line inside the sign of a substitution")
	}
	if a.shell == "zsh" && zshOnly(src) {
		a.puzzle(file, "uses a form of $ that means more to zsh than to bash")
	}
	if len(file.Stmts) != 1 {
		a.out = stream{}
	}
	return f
}

var parsers = sync.Pool{New: func() any { return syntax.NewParser(syntax.Variant(syntax.LangBash)) }}

func parse(src string) (*syntax.File, error) {
	p := parsers.Get().(*syntax.Parser)
	defer parsers.Put(p)
	return p.Parse(strings.NewReader(src), "")
}

// brokenExpansion finds "$(" or "<(" with a backslash and a line break in the middle,
// which bash joins and the parser takes for text.
func brokenExpansion(src string) bool {
	return strings.Contains(src, "\\\n") && slices.ContainsFunc([]string{"$\\\n", "<\\\n(", ">\\\n(", "<\\\n\\", ">\\\n\\"}, func(s string) bool {
		return strings.Contains(src, s)
	})
}

// inner walks a script that the current part runs.
func (a *analyzer) inner(src string, st state, stdin stream) flow {
	a.wrapped++
	defer func() { a.wrapped-- }()
	return a.script(src, states{st}, stdin)
}

// text is the source of a node.
func (a *analyzer) text(n syntax.Node) string {
	from, to := int(n.Pos().Offset()), int(n.End().Offset())
	if from > to || to > len(a.src) {
		return ""
	}
	return a.src[from:to]
}
