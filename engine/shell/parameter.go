package shell

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// parameter expands $name and ${...}.
func (e *expansion) parameter(p *syntax.ParamExp, quoted bool) {
	if !e.Enter() {
		return
	}
	defer e.Leave()
	if p.Param == nil || p.Excl || p.Names != 0 {
		// ${!x} evaluates x as a name, and so any code in its subscript.
		e.puzzle(p, "uses a variable whose name is computed")
		e.insert(Unknown(Wild|Private), quoted)
		return
	}
	name := p.Param.Value
	plain := p.Index == nil && p.Slice == nil && p.Repl == nil && p.Exp == nil && !p.Length
	if args := e.st.Args(); name == "@" && plain && e.splitting && len(args) > 0 {
		for i, arg := range args[1:] {
			if i > 0 {
				e.endField()
			}
			e.insert(arg, quoted && arg.Doubt&Split == 0)
		}
		return
	}
	value := e.Variable(name, e.st)
	if isScriptName := name == "BASH_SOURCE" && e.Analyzer.text(p) == "${BASH_SOURCE[0]}"; !plain && !isScriptName {
		value = e.modify(p, value)
	}
	whole := p.Index != nil && e.Analyzer.text(p.Index) == "@"
	e.insert(value, quoted && name != "@" && !whole)
}

// modify applies the operators of ${...}. It follows those that people use on file names.
func (e *expansion) modify(p *syntax.ParamExp, value Word) Word {
	vague := Unknown(Wild | value.Doubt&Private)
	if value.Numeric() && p.Exp == nil && p.Repl == nil {
		vague = Unknown(0)
	}
	var sums []syntax.ArithmExpr
	if p.Index != nil {
		if index := e.Analyzer.text(p.Index); index != "@" && index != "*" {
			sums = append(sums, p.Index)
		}
		value = vague
	}
	if p.Slice != nil {
		sums, value = append(sums, p.Slice.Offset, p.Slice.Length), e.slice(p, value, vague)
	}
	if after := e.calculate(p, States{e.st}, sums...); !after[0].equal(e.st) {
		e.puzzle(p, "sets a variable inside a word")
	}
	switch {
	case p.Length:
		return Unknown(0)
	case p.Repl != nil:
		from, to := e.operand(p, p.Repl.Orig), e.operand(p, p.Repl.With)
		vague.Doubt |= to.Doubt & Private
		if !value.Known() || !from.Known() || !to.Known() || from.Text == "" || strings.ContainsAny(from.Text+to.Text, `*?[\#%&~`) ||
			!e.Spend(len(value.Text)*len(to.Text)/64) {
			return vague
		}
		if p.Repl.All {
			return Literal(strings.ReplaceAll(value.Text, from.Text, to.Text))
		}
		return Literal(strings.Replace(value.Text, from.Text, to.Text, 1))
	case p.Exp != nil:
		return e.operate(p, value, vague)
	}
	return value
}

// slice applies ${x:from:length} with plain numbers to plain text.
func (e *expansion) slice(p *syntax.ParamExp, value, vague Word) Word {
	number := func(x syntax.ArithmExpr, absent int) int {
		if x == nil {
			return absent
		}
		text := e.Analyzer.text(x)
		if n, err := strconv.Atoi(text); err == nil && text == strconv.Itoa(n) {
			return min(n, len(value.Text))
		}
		return -1
	}
	from, length := number(p.Slice.Offset, 0), number(p.Slice.Length, len(value.Text))
	if from < 0 || length < 0 || !value.Known() || !ConsistsOf(value.Text, "._-/") {
		return vague
	}
	return Literal(value.Text[from:min(from+length, len(value.Text))])
}

// operand expands a word inside ${...}.
func (e *expansion) operand(p *syntax.ParamExp, w *syntax.Word) Word {
	if w == nil || len(w.Parts) == 0 {
		return Literal("")
	}
	value, text := e.value(w, e.st), e.Analyzer.text(w)
	if strings.Contains(text, "'") && strings.ContainsAny(text, "$`}") || strings.Contains(text, "<(") || strings.Contains(text, ">(") {
		// Whether these quote or run code depends on the quotes around the whole.
		e.puzzle(p, "uses quoting that shells read in different ways")
	}
	if strings.ContainsAny(text, `'"\~`) {
		return Unknown(Wild | value.Doubt&Private)
	}
	return value
}

func (e *expansion) operate(p *syntax.ParamExp, value, vague Word) Word {
	operand := e.operand(p, p.Exp.Word)
	vague.Doubt |= operand.Doubt & Private
	switch op := p.Exp.Op; op {
	case syntax.AssignUnset, syntax.AssignUnsetOrNull:
		e.puzzle(p, "sets a variable inside a word")
	case syntax.OtherParamOps:
		// ${x@P} runs the substitutions in x.
		e.puzzle(p, "transforms a variable in a way that can run code")
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		return Unknown(Wild | operand.Doubt&Private)
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if value.Known() && value.Text != "" {
			return value
		}
	case syntax.RemSmallSuffix, syntax.RemLargeSuffix, syntax.RemSmallPrefix, syntax.RemLargePrefix:
		if value.Known() && operand.Known() {
			if s, ok := trim(value.Text, operand.Text, op); ok {
				return Literal(s)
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
