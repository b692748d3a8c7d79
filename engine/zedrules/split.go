package zedrules

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Validation is Zed's opinion of a command line's syntax.
type Validation string

// The opinions. Zed refuses all but Safe, unless it is set to allow everything.
const (
	Safe        Validation = "safe"
	Unsafe      Validation = "unsafe"      // it holds a variable, arithmetic or a substitution
	Unsupported Validation = "unsupported" // Zed cannot parse it
	TooComplex  Validation = "too-complex" // it nests too deeply to tell
)

// Line is a command line as Zed splits it.
type Line struct {
	// Commands holds the sub-commands and redirects that rules are matched against.
	Commands []string
	// OK is false where Zed cannot split the line. Commands is then empty.
	OK         bool
	Validation Validation
}

// Split splits a command line as Zed does.
func Split(command string) Line {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return Line{Validation: Unsupported}
	}
	line := Line{OK: true, Validation: Safe}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			line.Commands = append(line.Commands, SpellCall(command, node))
		case *syntax.DeclClause:
			line.Commands = append(line.Commands, SpellDecl(command, node))
		case *syntax.Redirect:
			if text, ok := SpellRedirect(command, node); ok {
				line.Commands = append(line.Commands, text)
			}
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ArithmExp, *syntax.ProcSubst, *syntax.ArithmCmd:
			line.Validation = Unsafe
		}
		return true
	})
	return line
}
