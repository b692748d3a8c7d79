package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"chaperone/engine/shell/catalog"
)

// variable gives the value of a variable or a special parameter.
func (a *analyzer) variable(name string, st state) word {
	if v, ok := st.lookup(name); ok {
		return v.value
	}
	switch {
	case name == "HOME" && a.env.Home != "" && len(st.variables()) < maxVariables:
		return literal(a.env.Home)
	case name == "PWD" && st.dir != "":
		return literal(st.dir)
	case catalog.Words("numeric-variables").Has(name):
		return unknown(0)
	case isDigits(name) && st.args() != nil:
		n, err := strconv.Atoi(name)
		for i, arg := range st.args() {
			if err != nil || arg.doubt&split != 0 || arg.set != nil && i < n {
				return unknown(wild | arg.doubt&private)
			}
			if i == n {
				return arg
			}
		}
		return literal("")
	case catalog.Words("public-variables").Has(name):
		return unknown(wild)
	}
	return unknown(wild | private)
}

// parameter expands $name and ${...}.
func (e *expansion) parameter(p *syntax.ParamExp, quoted bool) {
	if !e.enter() {
		return
	}
	defer e.leave()
	if p.Param == nil || p.Excl || p.Names != 0 {
		// ${!x} evaluates x as a name, and so any code in its subscript.
		e.puzzle(p, "uses a variable whose name is computed")
		e.insert(unknown(wild|private), quoted)
		return
	}
	name := p.Param.Value
	plain := p.Index == nil && p.Slice == nil && p.Repl == nil && p.Exp == nil && !p.Length
	if args := e.st.args(); name == "@" && plain && e.splitting && len(args) > 0 {
		for i, arg := range args[1:] {
			if i > 0 {
				e.endField()
			}
			e.insert(arg, quoted && arg.doubt&split == 0)
		}
		return
	}
	value := e.variable(name, e.st)
	if !plain {
		value = e.modify(p, value)
	}
	whole := p.Index != nil && e.analyzer.text(p.Index) == "@"
	e.insert(value, quoted && name != "@" && !whole)
}

// modify applies the operators of ${...}. It follows those that people use on file names.
func (e *expansion) modify(p *syntax.ParamExp, value word) word {
	vague := unknown(wild | value.doubt&private)
	if value.numeric() && p.Exp == nil && p.Repl == nil {
		vague = unknown(0)
	}
	var sums []syntax.ArithmExpr
	if p.Index != nil {
		if index := e.analyzer.text(p.Index); index != "@" && index != "*" {
			sums = append(sums, p.Index)
		}
		value = vague
	}
	if p.Slice != nil {
		sums, value = append(sums, p.Slice.Offset, p.Slice.Length), e.slice(p, value, vague)
	}
	if after := e.calculate(p, states{e.st}, sums...); !after[0].equal(e.st) {
		e.puzzle(p, "sets a variable inside a word")
	}
	switch {
	case p.Length:
		return unknown(0)
	case p.Repl != nil:
		from, to := e.operand(p, p.Repl.Orig), e.operand(p, p.Repl.With)
		vague.doubt |= to.doubt & private
		if !value.known() || !from.known() || !to.known() || from.s == "" || strings.ContainsAny(from.s+to.s, `*?[\#%&~`) ||
			!e.spend(len(value.s)*len(to.s)/64) {
			return vague
		}
		if p.Repl.All {
			return literal(strings.ReplaceAll(value.s, from.s, to.s))
		}
		return literal(strings.Replace(value.s, from.s, to.s, 1))
	case p.Exp != nil:
		return e.operate(p, value, vague)
	}
	return value
}

// slice applies ${x:from:length} with plain numbers to plain text.
func (e *expansion) slice(p *syntax.ParamExp, value, vague word) word {
	number := func(x syntax.ArithmExpr, absent int) int {
		if x == nil {
			return absent
		}
		text := e.analyzer.text(x)
		if n, err := strconv.Atoi(text); err == nil && text == strconv.Itoa(n) {
			return min(n, len(value.s))
		}
		return -1
	}
	from, length := number(p.Slice.Offset, 0), number(p.Slice.Length, len(value.s))
	if from < 0 || length < 0 || !value.known() || !consistsOf(value.s, "._-/") {
		return vague
	}
	return literal(value.s[from:min(from+length, len(value.s))])
}

// operand expands a word inside ${...}.
func (e *expansion) operand(p *syntax.ParamExp, w *syntax.Word) word {
	if w == nil || len(w.Parts) == 0 {
		return literal("")
	}
	value, text := e.value(w, e.st), e.analyzer.text(w)
	if strings.Contains(text, "'") && strings.ContainsAny(text, "$`}") || strings.Contains(text, "<(") || strings.Contains(text, ">(") {
		// Whether these quote or run code depends on the quotes around the whole.
		e.puzzle(p, "uses quoting that shells read in different ways")
	}
	if strings.ContainsAny(text, `'"\~`) {
		return unknown(wild | value.doubt&private)
	}
	return value
}

func (e *expansion) operate(p *syntax.ParamExp, value, vague word) word {
	operand := e.operand(p, p.Exp.Word)
	vague.doubt |= operand.doubt & private
	switch op := p.Exp.Op; op {
	case syntax.AssignUnset, syntax.AssignUnsetOrNull:
		e.puzzle(p, "sets a variable inside a word")
	case syntax.OtherParamOps:
		// ${x@P} runs the substitutions in x.
		e.puzzle(p, "transforms a variable in a way that can run code")
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		return unknown(wild | operand.doubt&private)
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if value.known() && value.s != "" {
			return value
		}
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix, syntax.RemSmallPrefix, syntax.RemLargePrefix:
		if value.known() && operand.known() {
			if s, ok := trim(value.s, operand.s, op); ok {
				return literal(s)
			}
		}
	}
	return vague
}

// trim applies % %% # and ## for a pattern that is plain text with at most a * at its inner end.
func trim(s, pattern string, op syntax.ParExpOperator) (string, bool) {
	suffix := op == syntax.RemSmallSuffix || op == syntax.RemLargeSuffix
	text, star := strings.CutPrefix(pattern, "*")
	if suffix {
		text, star = strings.CutSuffix(pattern, "*")
	}
	if strings.ContainsAny(text, `*?[\(`) {
		return "", false
	}
	at := strings.Index(s, text)
	if op == syntax.RemSmallSuffix || op == syntax.RemLargePrefix {
		at = strings.LastIndex(s, text)
	}
	switch {
	case !star && suffix:
		return strings.TrimSuffix(s, text), true
	case !star:
		return strings.TrimPrefix(s, text), true
	case at < 0:
		return s, true
	case suffix:
		return s[:at], true
	}
	return s[at+len(text):], true
}
