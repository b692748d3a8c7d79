package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"
)

// list walks statements that run one after another.
func (a *analyzer) list(stmts []*syntax.Stmt, in states, stdin stream) flow {
	f := either(in)
	if len(stmts) > 1 {
		stdin = stdin.shared()
	}
	for _, s := range stmts {
		f = a.stmt(s, f.all(), stdin)
		if len(stmts) > 1 {
			a.out = stream{}
		}
	}
	return f
}

func (a *analyzer) stmt(s *syntax.Stmt, in states, stdin stream) flow {
	if !a.enter() {
		return either(in)
	}
	defer a.leave()
	if len(in) == 0 {
		// Unreachable commands are judged too, but lead nowhere.
		a.stmt(s, states{a.last}, stdin)
		return flow{}
	}
	a.spend(len(in) * len(in) * len(in[0].variables()) / 16)
	background := s.Background || s.Coprocess || s.Disown
	a.parallel = a.parallel || background

	var f flow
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
			stdin = stream{}
		}
		f = a.compound(s.Cmd, in, stdin)
		a.finishOutputs(outputs, false)
	}
	if len(in) > 1 || len(s.Redirs) > 0 && !onlyInputAndErrors(s.Redirs) {
		a.out = stream{}
	}
	switch {
	case background:
		return either(in)
	case len(s.Redirs) > 0 && !onlyDescriptors(s.Redirs):
		// A redirect that fails keeps the command from running.
		f.failed = f.failed.union(in)
	}
	if s.Negated {
		return flow{f.failed, f.ok}
	}
	return f
}

func (a *analyzer) compound(cmd syntax.Command, in states, stdin stream) flow {
	f := either(in)
	whole := stdin
	stdin = stdin.shared()
	switch c := cmd.(type) {
	case *syntax.BinaryCmd:
		if isPipe(c) {
			return a.pipeline(c, in, whole)
		}
		f = a.andOr(c, in, stdin)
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
		stdin.names = whole.names
		f = a.whileLoop(c, in, stdin)
	case *syntax.ForClause:
		f = a.forLoop(c, in, stdin)
	case *syntax.TestClause:
		for _, st := range in {
			a.condition(c, st)
		}
	case *syntax.ArithmCmd:
		f = either(a.calculate(c, in, c.X))
	case *syntax.LetClause:
		f = either(a.calculate(c, in, c.Exprs...))
	case *syntax.FuncDecl:
		a.define(c, in)
	case *syntax.CoprocClause:
		a.parallel = true
		a.puzzle(c, "starts a coprocess")
		a.stmt(c.Stmt, in, stream{})
	default:
		a.puzzle(c, "uses shell syntax that is not understood")
	}
	a.out = stream{}
	return f
}

// subshell walks statements whose changes to the shell's state are lost afterwards.
func (a *analyzer) subshell(stmts []*syntax.Stmt, in states, stdin stream) {
	jumps := a.jumps
	a.out = stream{}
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

func (a *analyzer) andOr(c *syntax.BinaryCmd, in states, stdin stream) flow {
	first, links := chain(c)
	f := a.stmt(first, in, stdin)
	for _, link := range links {
		if link.Op == syntax.AndStmt {
			next := a.stmt(link.Y, f.ok, stdin)
			f = flow{next.ok, next.failed.union(f.failed)}
		} else {
			next := a.stmt(link.Y, f.failed, stdin)
			f = flow{next.ok.union(f.ok), next.failed}
		}
	}
	return f
}

func (a *analyzer) pipeline(c *syntax.BinaryCmd, in states, stdin stream) flow {
	parallel := a.parallel
	a.parallel = true
	first, links := chain(c)
	f := a.stmt(first, in, stdin)
	for _, link := range links {
		if link.Op == syntax.PipeAll {
			a.out = stream{}
		}
		a.out.open = true
		f = a.stmt(link.Y, in, a.out)
	}
	a.parallel = parallel
	// bash runs the last command in a subshell, and zsh does not.
	return either(in.union(f.all()))
}

func (a *analyzer) ifClause(c *syntax.IfClause, in states, stdin stream) flow {
	var f flow
	for ; c != nil; c = c.Else {
		if len(c.Cond) == 0 {
			return f.union(a.list(c.Then, in, stdin))
		}
		cond := a.list(c.Cond, in, stdin)
		f = f.union(a.list(c.Then, cond.ok, stdin))
		in = cond.failed
	}
	return f.union(flow{ok: in})
}

func (a *analyzer) caseClause(c *syntax.CaseClause, in states, stdin stream) flow {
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
	return either(after)
}

// round walks a loop's body once, and gives the states in which it may end.
func (a *analyzer) round(body func(states) states, in states) states {
	outer := a.jumps
	a.jumps = nil
	end := body(in).union(a.jumps)
	// "break 2" and "return" leave the outer loop too.
	a.jumps = outer.union(a.jumps)
	return end
}

// repeat walks a body that runs an unknown number of times. What a round changes
// is unknown in the next, until a round changes nothing more.
func (a *analyzer) repeat(in states, body func(states) states) flow {
	if len(in) == 0 {
		a.round(body, in)
		return flow{}
	}
	st := in.merged()
	for a.spend(1) {
		changes := a.disk.size()
		next := append(states{st}, a.round(body, states{st})...).merged()
		if next.equal(st) && changes == a.disk.size() {
			break
		}
		st = next
	}
	return either(states{st})
}

func (a *analyzer) whileLoop(c *syntax.WhileClause, in states, stdin stream) flow {
	return a.repeat(in, func(ss states) states {
		cond := a.list(c.Cond, ss, stdin)
		if c.Until {
			cond.ok, cond.failed = cond.failed, cond.ok
		}
		return cond.failed.union(a.list(c.Do, cond.ok, stdin.shared()).all())
	})
}

func (a *analyzer) forLoop(c *syntax.ForClause, in states, stdin stream) flow {
	body := func(ss states) states { return a.list(c.Do, ss, stdin).all() }
	if loop, ok := c.Loop.(*syntax.CStyleLoop); ok {
		return a.repeat(a.calculate(loop, in, loop.Init), func(ss states) states {
			return a.calculate(loop, body(a.calculate(loop, ss, loop.Cond)), loop.Post)
		})
	}
	loop := c.Loop.(*syntax.WordIter)
	name := loop.Name.Value
	if c.Select || a.steersShell(name) {
		a.puzzle(loop, "sets "+name+" in a way that is not followed")
	}
	var after states
	for _, st := range in {
		items := []word{unknown(wild | split)}
		if loop.InPos.IsValid() {
			items = a.fields(loop.Items, st)
		}
		after = after.union(a.iterate(name, items, states{st}, body))
	}
	return either(after)
}

// iterate walks a for loop's body for each item.
func (a *analyzer) iterate(name string, items []word, in states, body func(states) states) states {
	bound := func(item word) func(states) states {
		item.doubt &^= split
		return func(ss states) states {
			var next states
			for _, st := range ss {
				next = next.union(states{st.set(name, item, false)})
			}
			return body(next)
		}
	}
	items = slices.DeleteFunc(items, word.isFiller)
	if len(items) == 0 || len(items) > maxRounds || a.steps < baseSteps/2 {
		item := unknown(0)
		for _, w := range items {
			if !w.numeric() {
				item.doubt |= wild | w.doubt
			}
		}
		return a.repeat(in, bound(item)).all()
	}
	left := in[:0:0]
	for _, item := range items {
		if item.doubt&split != 0 || item.set != nil {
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
	// running guards against recursion.
	running bool
}

// define records a function. It may shadow any command, so it is never harmless.
func (a *analyzer) define(c *syntax.FuncDecl, in states) {
	if c.Name == nil {
		a.puzzle(c, "defines a function")
		return
	}
	a.puzzle(c.Name, "defines the function "+brief(c.Name.Value))
	if a.functions == nil {
		a.functions = map[string]*function{}
	}
	a.subshell([]*syntax.Stmt{c.Body}, states{in.merged().withArgs(nil)}, stream{})
	a.functions[c.Name.Value] = &function{body: c.Body, src: a.src}
}

func (a *analyzer) callFunction(fn *function, args []word, st state, stdin stream) states {
	if fn.running {
		return states{st}
	}
	outer := a.src
	a.src, fn.running = fn.src, true
	a.wrapped++
	end := a.round(func(ss states) states { return a.stmt(fn.body, ss, stdin).all() }, states{st.withArgs(args)})
	a.wrapped--
	a.src, fn.running = outer, false
	var after states
	for _, e := range end {
		after = after.union(states{e.withArgs(st.args())})
	}
	return after
}
