package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"chaperone/engine/effect"
)

const evaluatesText = "evaluates text as arithmetic, which can run code"

// calculate judges arithmetic. bash evaluates the text of a variable as an
// expression, with any substitution in it, so only known numbers are harmless.
func (a *analyzer) calculate(n syntax.Node, in states, exprs ...syntax.ArithmExpr) states {
	var after states
	for _, st := range in {
		before := st
		assign := func(target syntax.ArithmExpr) {
			w, ok := target.(*syntax.Word)
			if !ok || !syntax.ValidName(w.Lit()) || a.steersShell(w.Lit()) {
				a.puzzle(n, evaluatesText)
			} else if old := a.variable(w.Lit(), st); old.numeric() || len(exprs) == 1 && assigns(exprs[0], target) {
				st = st.set(w.Lit(), unknown(0), false)
			} else {
				// The assignment may be skipped by && or ?:, and the old text stay.
				st = st.set(w.Lit(), unknown(wild|private), false)
			}
		}
		// A long sum nests one level a term, so this keeps its own stack.
		for stack := append([]syntax.ArithmExpr(nil), exprs...); len(stack) > 0 && a.spend(1); {
			x := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			switch x := x.(type) {
			case nil:
			case *syntax.ParenArithm:
				stack = append(stack, x.X)
			case *syntax.UnaryArithm:
				if x.Op == syntax.Inc || x.Op == syntax.Dec {
					assign(x.X)
				}
				stack = append(stack, x.X)
			case *syntax.BinaryArithm:
				if isAssignment(x.Op) {
					assign(x.X)
				}
				if x.Op != syntax.Assgn {
					stack = append(stack, x.X)
				}
				stack = append(stack, x.Y)
			case *syntax.Word:
				if !a.isNumber(x, before) {
					a.puzzle(n, evaluatesText)
				}
			default:
				a.puzzle(n, evaluatesText)
			}
		}
		after = after.union(states{st})
	}
	return after
}

// assigns reports whether the whole expression is an assignment to target.
func assigns(whole, target syntax.ArithmExpr) bool {
	b, ok := whole.(*syntax.BinaryArithm)
	return ok && b.X == target
}

func isAssignment(op syntax.BinAritOperator) bool {
	switch op {
	case syntax.Assgn, syntax.AddAssgn, syntax.SubAssgn, syntax.MulAssgn, syntax.QuoAssgn, syntax.RemAssgn,
		syntax.AndAssgn, syntax.OrAssgn, syntax.XorAssgn, syntax.ShlAssgn, syntax.ShrAssgn:
		return true
	}
	return false
}

func (a *analyzer) isNumber(w *syntax.Word, st state) bool {
	if !a.enter() {
		return false
	}
	defer a.leave()
	if name := w.Lit(); syntax.ValidName(name) {
		return a.variable(name, st).numeric()
	}
	return a.value(w, st).numeric()
}

// condition judges [[ ... ]].
func (a *analyzer) condition(c *syntax.TestClause, st state) {
	if a.shell == "sh" || a.shell == "dash" || a.shell == "ash" {
		a.puzzle(c, "uses [[, whose operators this shell may take for pipes and redirects")
	}
	for stack := []syntax.TestExpr{c.X}; len(stack) > 0 && a.spend(1); {
		x := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		switch x := x.(type) {
		case *syntax.ParenTest:
			stack = append(stack, x.X)
		case *syntax.UnaryTest:
			if x.Op == syntax.TsVarSet || x.Op == syntax.TsRefVar {
				a.puzzle(c, evaluatesText)
			}
			stack = append(stack, x.X)
		case *syntax.BinaryTest:
			switch x.Op {
			case syntax.TsEql, syntax.TsNeq, syntax.TsLeq, syntax.TsGeq, syntax.TsLss, syntax.TsGtr:
				for _, side := range []syntax.TestExpr{x.X, x.Y} {
					if w, ok := side.(*syntax.Word); !ok || !a.isNumber(w, st) {
						a.puzzle(c, evaluatesText)
					}
				}
				continue
			case syntax.TsAfter, syntax.TsBefore:
				a.puzzle(c, "compares with < or >, which a shell without [[ takes for a redirect")
			case syntax.TsReMatch:
				if pattern := a.text(x.Y); strings.Contains(pattern, "<(") || strings.Contains(pattern, ">(") {
					a.puzzle(c, "has a pattern in which bash runs a command")
				}
			}
			stack = append(stack, x.Y, x.X)
		case *syntax.Word:
			a.value(x, st)
		}
	}
}

// testHook judges test and [. Its -v evaluates a subscript, so no unknown word may stand where an operator can.
func testHook(c *call) {
	args := c.operands
	if n := len(args); c.name == "[" && n > 0 {
		args = args[:n-1]
	}
	for i, w := range args {
		afterOperator := i > 0 && args[i-1].known() && isTestOperator(args[i-1].s)
		beforeOperator := i+1 == len(args) || args[i+1].known() && isTestOperator(args[i+1].s)
		if w.s == "-v" || w.s == "-R" || w.mayBeFlag() && (w.doubt&split != 0 || !afterOperator && !beforeOperator) {
			c.unsure("A word of the test could be evaluated as code.")
		}
		if afterOperator && w.known() && len(args[i-1].s) == 2 && args[i-1].s[0] == '-' && !isTestOperator(w.s) {
			c.file(effect.OpList, w)
		}
	}
}

func isTestOperator(s string) bool {
	return s == "=" || s == "==" || s == "!=" || len(s) > 1 && len(s) <= 3 && s[0] == '-' && s != "-a" && s != "-o"
}
