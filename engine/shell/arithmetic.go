package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const evaluatesText = "evaluates text as arithmetic, which can run code"

// calculate judges arithmetic. bash evaluates the text of a variable as an
// expression, with any substitution in it, so only known numbers are harmless.
func (a *Analyzer) calculate(n syntax.Node, in States, exprs ...syntax.ArithmExpr) States {
	var after States
	for _, st := range in {
		before := st
		assign := func(target syntax.ArithmExpr) {
			w, ok := target.(*syntax.Word)
			if !ok || !syntax.ValidName(w.Lit()) || a.SteersShell(w.Lit()) {
				a.puzzle(n, evaluatesText)
			} else if old := a.Variable(w.Lit(), st); old.Numeric() || len(exprs) == 1 && assigns(exprs[0], target) {
				st = st.Set(w.Lit(), Unknown(0), false)
			} else {
				// The assignment may be skipped by && or ?:, and the old text stay.
				st = st.Set(w.Lit(), Unknown(Wild|Private), false)
			}
		}
		// A long sum nests one level a term, so this keeps its own stack.
		for stack := append([]syntax.ArithmExpr(nil), exprs...); len(stack) > 0 && a.Spend(1); {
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
		after = after.union(States{st})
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

func (a *Analyzer) isNumber(w *syntax.Word, st State) bool {
	if !a.Enter() {
		return false
	}
	defer a.Leave()
	if name := w.Lit(); syntax.ValidName(name) {
		return a.Variable(name, st).Numeric()
	}
	return a.value(w, st).Numeric()
}

// condition judges [[ ... ]].
func (a *Analyzer) condition(c *syntax.TestClause, st State) {
	if a.Dialect == "sh" || a.Dialect == "dash" || a.Dialect == "ash" {
		a.puzzle(c, "uses [[, whose operators this shell may take for pipes and redirects")
	}
	for stack := []syntax.TestExpr{c.X}; len(stack) > 0 && a.Spend(1); {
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
