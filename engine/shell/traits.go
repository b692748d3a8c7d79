package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// builtins are the commands of bash, dash and zsh that no program of the same name can stand in for.
var builtins = strings.Fields(`. : [ alias autoload bg bind break builtin cd command compgen complete continue declare dirs disown echo
	emulate enable eval exec exit export fc fg getopts hash history jobs kill let local logout mapfile noglob popd print printf pushd pwd read
	readarray readonly return set setopt shift shopt source test times trap type typeset ulimit umask unalias unset unsetopt wait whence`)

// placeProgram notes where the program of a command stands, and whether it is all that the command runs.
func (a *Analyzer) placeProgram(cmd *syntax.CallExpr, args []Word, stdin Stream) {
	if a.wrapped > 0 {
		return
	}
	p := &a.Part.Traits
	// Between backticks, the parser's positions leave out escapes.
	p.Shell = p.Shell || len(args) == 0 || strings.Contains(a.line, "`") && a.inBackticks(cmd) ||
		slices.Contains(builtins, args[0].Text) || a.functions[args[0].Text] != nil ||
		slices.ContainsFunc(args, func(w Word) bool { return !w.Known() && !w.IsFiller() }) ||
		slices.ContainsFunc(cmd.Assigns, a.actsBeforeProgram) ||
		stdin.HasContent && !stdin.Content.Known()
	if !p.Shell {
		p.Start = int(cmd.Args[0].Pos().Offset()) + 1
	}
}

// loaderVariables start the names of those by which the system's loader runs code in any program, the wrapper too.
var loaderVariables = []string{"LD_", "DYLD_", "GCONV_PATH", "GLIBC_"}

// actsBeforeProgram reports whether an assignment does more than hand the program a value. To dash, a+=b and a[1]=b are commands.
func (a *Analyzer) actsBeforeProgram(as *syntax.Assign) bool {
	return as.Append || as.Index != nil || strings.ContainsAny(a.text(as), "$`") ||
		slices.ContainsFunc(loaderVariables, func(start string) bool { return strings.HasPrefix(as.Name.Value, start) })
}

func (a *Analyzer) inBackticks(n syntax.Node) bool {
	return strings.Contains(a.line[:min(int(n.Pos().Offset()), len(a.line))], "`")
}

// placeRedirects notes the redirects at which the shell opens a file to read, or that shells take in different ways.
// One that writes a file is a part of its own.
func (a *Analyzer) placeRedirects(s *syntax.Stmt) {
	plain := []syntax.RedirOperator{syntax.DplOut, syntax.RdrOut, syntax.AppOut, syntax.Hdoc, syntax.DashHdoc}
	if a.wrapped == 0 && s.Cmd != nil && slices.ContainsFunc(s.Redirs, func(r *syntax.Redirect) bool { return !slices.Contains(plain, r.Op) }) {
		a.Part.Traits.Shell = true
	}
}

// placeParts notes how the parts of a statement, which begin at from, run beside the others.
func (a *Analyzer) placeParts(s *syntax.Stmt, from int, background bool) {
	unordered := a.Parallel
	switch cmd := s.Cmd.(type) {
	case *syntax.WhileClause, *syntax.ForClause, *syntax.FuncDecl:
		unordered = true
	case *syntax.BinaryCmd:
		unordered = unordered || isPipe(cmd)
	case *syntax.CallExpr, *syntax.DeclClause, nil:
		unordered = unordered || len(a.parts) > from+1 && substitutes(s)
	}
	if !unordered {
		return
	}
	for _, p := range a.parts[from:] {
		p.Traits.Unordered, p.Traits.Background = true, p.Traits.Background || background
	}
}

// substitutes reports whether a simple statement holds commands, which run before it or beside it.
func substitutes(s *syntax.Stmt) bool {
	for node := range syntax.Preorder(s) {
		switch node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			return true
		}
	}
	return false
}
