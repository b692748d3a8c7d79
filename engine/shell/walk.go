package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// list walks statements that run one after another.
func (a *Analyzer) list(stmts []*syntax.Stmt, in States, stdin Stream) Flow {
	f := Either(in)
	if len(stmts) > 1 {
		stdin = stdin.shared()
	}
	for _, s := range stmts {
		f = a.stmt(s, f.all(), stdin)
		if len(stmts) > 1 {
			a.out = Stream{}
		}
	}
	return f
}

func (a *Analyzer) stmt(s *syntax.Stmt, in States, stdin Stream) Flow {
	if !a.Enter() {
		return Either(in)
	}
	defer a.Leave()
	if len(in) == 0 {
		// Unreachable commands are judged too, but lead nowhere.
		a.stmt(s, States{a.last}, stdin)
		return Flow{}
	}
	a.Spend(len(in) * len(in) * len(in[0].Variables()) / 16)
	if slices.ContainsFunc(in, func(st State) bool { return st.lostDir && st.Dir == "" }) {
		a.PassLimit(tooManyBranches)
	}
	background := s.Background || s.Coprocess || s.Disown
	a.Parallel = a.Parallel || background
	defer a.placeParts(s, len(a.parts), background)

	var f Flow
	switch s.Cmd.(type) {
	case *syntax.CallExpr, *syntax.DeclClause, nil:
		for _, st := range in {
			a.last = st
			f = f.union(a.simple(s, st, stdin))
		}
	default:
		var outputs []output
		for _, st := range in {
			stdin, outputs = a.redirects(s, st, stdin)
		}
		if len(in) > 1 {
			stdin = Stream{}
		}
		f = a.compound(s.Cmd, in, stdin)
		a.finishOutputs(outputs, false)
	}
	if len(in) > 1 || len(s.Redirs) > 0 && !onlyInputAndErrors(s.Redirs) {
		a.out = Stream{}
	}
	switch {
	case background:
		return Either(in)
	case len(s.Redirs) > 0 && !onlyDescriptors(s.Redirs):
		// A redirect that fails keeps the command from running.
		f.Failed = f.Failed.union(in)
	}
	if s.Negated {
		return Flow{f.Failed, f.OK}
	}
	return f
}

func (a *Analyzer) compound(cmd syntax.Command, in States, stdin Stream) Flow {
	f := Either(in)
	whole := stdin
	stdin = stdin.shared()
	switch c := cmd.(type) {
	case *syntax.BinaryCmd:
		if isPipe(c) {
			return a.pipeline(c, in, whole)
		}
		return a.andOr(c, in, stdin)
	case *syntax.Block:
		return a.list(c.Stmts, in, whole)
	case *syntax.Subshell:
		a.subshell(c.Stmts, in, whole)
		return f
	case *syntax.TimeClause:
		if c.Stmt != nil {
			f = a.stmt(c.Stmt, in, stdin)
		}
	case *syntax.IfClause:
		f = a.ifClause(c, in, stdin)
	case *syntax.CaseClause:
		f = a.caseClause(c, in, stdin)
	case *syntax.WhileClause:
		// Each round of "while read" takes a whole line, which is one of the names.
		stdin.Names = whole.Names
		f = a.whileLoop(c, in, stdin)
	case *syntax.ForClause:
		f = a.forLoop(c, in, stdin)
	case *syntax.TestClause:
		for _, st := range in {
			a.condition(c, st)
		}
	case *syntax.ArithmCmd:
		f = Either(a.calculate(c, in, c.X))
	case *syntax.LetClause:
		f = Either(a.calculate(c, in, c.Exprs...))
	case *syntax.FuncDecl:
		a.define(c, in)
	case *syntax.CoprocClause:
		a.Parallel = true
		a.puzzle(c, "starts a coprocess")
		a.stmt(c.Stmt, in, Stream{})
	default:
		a.puzzle(c, "uses shell syntax that is not understood")
	}
	a.out = Stream{}
	return f
}

// subshell walks statements whose changes to the shell's state are lost afterwards.
func (a *Analyzer) subshell(stmts []*syntax.Stmt, in States, stdin Stream) {
	jumps := a.jumps
	a.out = Stream{}
	a.list(stmts, in, stdin)
	a.jumps = jumps
}

func isPipe(c *syntax.BinaryCmd) bool { return c.Op == syntax.Pipe || c.Op == syntax.PipeAll }

// chain flattens a run of pipes, or of && and ||. The parser nests these to the
// left, one level a command, which a long line must not turn into recursion.
func chain(c *syntax.BinaryCmd) (first *syntax.Stmt, links []*syntax.BinaryCmd) {
	for {
		links = append(links, c)
		left, ok := c.X.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(left) != isPipe(c) || c.X.Negated || len(c.X.Redirs) > 0 {
			slices.Reverse(links)
			return c.X, links
		}
		c = left
	}
}

func (a *Analyzer) andOr(c *syntax.BinaryCmd, in States, stdin Stream) Flow {
	first, links := chain(c)
	f := a.stmt(first, in, stdin)
	// The output is known only if it is that of the last command, as in "cd dir && pwd".
	lastAlone := true
	for _, link := range links {
		lastAlone = lastAlone && link.Op == syntax.AndStmt && len(f.Failed) == 0 && a.out.HasContent && a.out.Content.Text == ""
		if link.Op == syntax.AndStmt {
			next := a.stmt(link.Y, f.OK, stdin)
			f = Flow{next.OK, next.Failed.union(f.Failed)}
		} else {
			next := a.stmt(link.Y, f.Failed, stdin)
			f = Flow{next.OK.union(f.OK), next.Failed}
		}
	}
	if !lastAlone {
		a.out = Stream{}
	}
	return f
}

func (a *Analyzer) pipeline(c *syntax.BinaryCmd, in States, stdin Stream) Flow {
	parallel := a.Parallel
	a.Parallel = true
	first, links := chain(c)
	f := a.stmt(first, in, stdin)
	for _, link := range links {
		if link.Op == syntax.PipeAll {
			a.out = Stream{}
		}
		a.out.Open = true
		f = a.stmt(link.Y, in, a.out)
	}
	a.Parallel = parallel
	// bash runs the last command in a subshell, and zsh does not.
	return Either(in.union(f.all()))
}

func (a *Analyzer) ifClause(c *syntax.IfClause, in States, stdin Stream) Flow {
	var f Flow
	for ; c != nil; c = c.Else {
		if len(c.Cond) == 0 {
			return f.union(a.list(c.Then, in, stdin))
		}
		cond := a.list(c.Cond, in, stdin)
		f = f.union(a.list(c.Then, cond.OK, stdin))
		in = cond.Failed
	}
	return f.union(Flow{OK: in})
}

func (a *Analyzer) caseClause(c *syntax.CaseClause, in States, stdin Stream) Flow {
	a.value(c.Word, in.merged())
	after := in
	for _, item := range c.Items {
		for _, pattern := range item.Patterns {
			a.value(pattern, in.merged())
		}
		end := a.list(item.Stmts, in, stdin).all()
		after = after.union(end)
		if item.Op != syntax.Break {
			in = in.union(end)
		}
	}
	return Either(after)
}

// round walks a loop's body once, and gives the states in which it may end.
func (a *Analyzer) round(body func(States) States, in States) States {
	outer := a.jumps
	a.jumps = nil
	end := body(in).union(a.jumps)
	// "break 2" and "return" leave the outer loop too.
	a.jumps = outer.union(a.jumps)
	return end
}

// repeat walks a body that runs an unknown number of times. What a round changes
// is unknown in the next, until a round changes nothing more.
func (a *Analyzer) repeat(in States, body func(States) States) Flow {
	if len(in) == 0 {
		a.round(body, in)
		return Flow{}
	}
	st := in.merged()
	for a.Spend(1) {
		changes := a.disk.size()
		next := append(States{st}, a.round(body, States{st})...).merged()
		if next.equal(st) && changes == a.disk.size() {
			break
		}
		st = next
	}
	return Either(States{st})
}

func (a *Analyzer) whileLoop(c *syntax.WhileClause, in States, stdin Stream) Flow {
	return a.repeat(in, func(ss States) States {
		cond := a.list(c.Cond, ss, stdin)
		if c.Until {
			cond.OK, cond.Failed = cond.Failed, cond.OK
		}
		return cond.Failed.union(a.list(c.Do, cond.OK, stdin.shared()).all())
	})
}

func (a *Analyzer) forLoop(c *syntax.ForClause, in States, stdin Stream) Flow {
	body := func(ss States) States { return a.list(c.Do, ss, stdin).all() }
	if loop, ok := c.Loop.(*syntax.CStyleLoop); ok {
		return a.repeat(a.calculate(loop, in, loop.Init), func(ss States) States {
			return a.calculate(loop, body(a.calculate(loop, ss, loop.Cond)), loop.Post)
		})
	}
	loop := c.Loop.(*syntax.WordIter)
	name := loop.Name.Value
	if c.Select || a.SteersShell(name) {
		a.puzzle(loop, "sets "+name+" in a way that is not followed")
	}
	var after States
	for _, st := range in {
		items := []Word{Unknown(Wild | Split)}
		if loop.InPos.IsValid() {
			items = a.fields(loop.Items, st)
		}
		after = after.union(a.iterate(name, items, States{st}, body))
	}
	return Either(after)
}

// iterate walks a for loop's body for each item.
func (a *Analyzer) iterate(name string, items []Word, in States, body func(States) States) States {
	bound := func(item Word) func(States) States {
		item.Doubt &^= Split
		return func(ss States) States {
			var next States
			for _, st := range ss {
				next = next.union(States{st.Set(name, item, false)})
			}
			return body(next)
		}
	}
	items = slices.DeleteFunc(items, Word.IsFiller)
	if len(items) == 0 {
		return a.repeat(in, bound(Unknown(0))).all()
	}
	left := in[:0:0]
	for i, item := range items {
		if a.steps < baseSteps/2 {
			// The other half of the work is kept for the rest of the line.
			a.PassLimit("the loop has too many rounds")
			rest := Unknown(0)
			for _, w := range items[i:] {
				if !w.Numeric() {
					rest.Doubt |= Wild | w.Doubt
				}
			}
			return left.union(a.repeat(in, bound(rest)).all())
		}
		if item.Doubt&Split != 0 || item.Files != nil {
			in = a.repeat(in, bound(item)).all()
		} else {
			in = a.round(bound(item), in)
		}
		// A break may leave the loop in any round, and a glob may match less than was assumed.
		left = left.union(in)
	}
	return left
}

// function is a shell function that the line defines.
type function struct {
	body *syntax.Stmt
	src  string
	// sure is true if the project vouches for it and it is defined under no condition.
	sure bool
	// running guards against recursion.
	running bool
}

// define records a function. It may shadow any command, so it is harmless only where the project vouches for it.
func (a *Analyzer) define(c *syntax.FuncDecl, in States) {
	if c.Name == nil {
		a.puzzle(c, "defines a function")
		return
	}
	vouched := a.programs.Vouches()
	if !vouched {
		a.puzzle(c.Name, "defines the function "+Brief(c.Name.Value))
	}
	if a.functions == nil {
		a.functions = map[string]*function{}
	}
	// Calls follow only a function's last form, so any other that may be in force is judged here.
	if old := a.functions[c.Name.Value]; old != nil && old.sure && old.body != c.Body {
		a.callFunction(old, nil, in.merged(), Stream{})
	}
	sure := vouched && a.Spend(len(a.top)/16) && slices.ContainsFunc(a.top, func(s *syntax.Stmt) bool { return s.Cmd == c && !s.Background })
	if !sure {
		a.subshell([]*syntax.Stmt{c.Body}, States{in.merged().WithArgs(nil)}, Stream{})
	}
	a.functions[c.Name.Value] = &function{body: c.Body, src: a.src, sure: sure}
}

func (a *Analyzer) callFunction(fn *function, args []Word, st State, stdin Stream) States {
	if fn.running {
		return States{st}
	}
	outer := a.src
	a.src, fn.running = fn.src, true
	a.wrapped++
	end := a.round(func(ss States) States { return a.stmt(fn.body, ss, stdin).all() }, States{st.WithArgs(args)})
	a.wrapped--
	a.src, fn.running = outer, false
	var after States
	for _, e := range end {
		after = after.union(States{e.WithArgs(st.Args())})
	}
	return after
}

// Jump notes that break, continue or return may leave a loop or function in this state.
func (a *Analyzer) Jump(st State) { a.jumps = a.jumps.union(States{st}) }
