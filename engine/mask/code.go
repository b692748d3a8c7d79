package mask

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The shell parser recurses on nesting, so it gets only text within these
// bounds. In other text a quoted value is hidden up to its first space or operator.
const (
	longestParsed = 64 << 10
	mostBrackets  = 1000
	deepestScript = 3
)

// reading is what a shell makes of a text.
type reading struct {
	// literals holds the inside of each quoted string that expands nothing, in order.
	literals []literal
	// acting holds the starts of the words that say what is done: each program's
	// name, and what is removed or moved. actingVariables are those used in such a word.
	acting          map[int]bool
	actingVariables map[string]bool
}

type literal struct {
	span
	json bool
}

var (
	// fileCommands take no credential, so a word in one that looks like a credential is a file.
	fileCommands = strings.Fields("rm rmdir unlink shred truncate mv cp ln chmod chown kill pkill killall")
	variableUse  = regexp.MustCompile(`\$\{?([A-Za-z_]\w*)`)
)

// shell reads the text when that is first needed.
func (t *text) shell() *reading {
	if t.reading == nil {
		t.reading = &reading{acting: map[int]bool{}, actingVariables: map[string]bool{}}
		if json.Valid([]byte(t.s)) {
			t.reading.literals = []literal{{span{0, len(t.s)}, true}}
		} else if len(t.s) <= longestParsed && strings.Count(t.s, "(")+strings.Count(t.s, "{") <= mostBrackets {
			t.readScript(span{0, len(t.s)}, 0)
			slices.SortFunc(t.reading.literals, func(a, b literal) int { return cmp.Compare(a.start, b.start) })
		}
	}
	return t.reading
}

// readScript reads a part of the text: all of it, or a quoted script in it.
func (t *text) readScript(script span, depth int) {
	file, err := syntax.NewParser().Parse(strings.NewReader(t.s[script.start:script.end]), "")
	if err != nil {
		return
	}
	within := func(from, to syntax.Pos) span {
		end := min(script.start+int(to.Offset()), script.end)
		return span{min(script.start+int(from.Offset()), end), end}
	}
	addLiteral := func(left, right syntax.Pos) {
		if v := within(left, right); depth == 0 && v.start < v.end {
			v.start++
			t.reading.literals = append(t.reading.literals, literal{v, json.Valid([]byte(t.s[v.start:v.end]))})
		}
	}
	wordsOf := func(command syntax.Command) (words []word) {
		if call, ok := command.(*syntax.CallExpr); ok {
			for _, arg := range call.Args {
				v := within(arg.Pos(), arg.End())
				words = append(words, t.word(v.start, v.end))
			}
		}
		return words
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch n := node.(type) {
		case *syntax.SglQuoted:
			addLiteral(n.Left, n.Right)
		case *syntax.DblQuoted:
			if len(n.Parts) == 1 {
				if _, plain := n.Parts[0].(*syntax.Lit); plain {
					addLiteral(n.Left, n.Right)
				}
			}
		case *syntax.CallExpr:
			t.readCommand(wordsOf(n), depth)
		case *syntax.BinaryCmd:
			if _, command := t.unwrap(wordsOf(n.Y.Cmd)); n.Op == syntax.Pipe && len(command) > 0 && obeysInput(command) {
				t.markVariables(within(lastOf(n.X).Pos(), n.X.End()))
			}
		}
		return true
	})
}

func lastOf(pipeline *syntax.Stmt) *syntax.Stmt {
	if pair, ok := pipeline.Cmd.(*syntax.BinaryCmd); ok {
		return pair.Y
	}
	return pipeline
}

func (t *text) readCommand(words []word, depth int) {
	before, command := t.unwrap(words)
	if len(command) == 0 {
		return
	}
	if !slices.Contains(fileCommands, programName(command[0])) {
		command = command[:1]
	}
	for _, w := range command {
		t.reading.acting[w.start] = true
		t.reading.acting[w.start+strings.Index(t.s[w.start:w.end], w.text)] = true
		t.markVariables(w.span)
	}
	// A wrapper's quoted script may hold more commands than the first.
	for _, w := range words {
		if len(before) > 0 && depth < deepestScript && w.start < command[0].start && command[0].start < w.end {
			t.readScript(span{w.start + 1, w.end - 1}, depth+1)
		}
	}
}

func (t *text) markVariables(v span) {
	for _, use := range variableUse.FindAllStringSubmatch(t.s[v.start:v.end], -1) {
		t.reading.actingVariables[use[1]] = true
	}
}

// acts reports whether a value says what a command does, whatever name stands
// before it: it is a program or a target, or is assigned to a variable that is.
func (t *text) acts(v span) bool {
	value := t.s[v.start:v.end]
	if len(value) >= 20 && looksRandom(value) && !strings.ContainsAny(value, "./ ") {
		return false
	}
	before, assigned := strings.CutSuffix(strings.TrimRight(t.s[:v.start], `"'`), "=")
	start := len(before)
	for assigned && start > 0 && inName(before[start-1]) {
		start--
	}
	return t.shell().acting[v.start] || t.shell().actingVariables[before[start:]]
}

// isLiteral reports whether a shell would take v as plain text: it is the whole
// of a quoted string, or lies in a quoted JSON document.
func (t *text) isLiteral(v span) bool {
	literals := t.shell().literals
	i, found := slices.BinarySearchFunc(literals, v.start, func(l literal, start int) int { return cmp.Compare(l.start, start) })
	if found {
		return literals[i].span == v
	}
	return i > 0 && literals[i-1].json && v.end <= literals[i-1].end
}
