package zedrules

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// SpellCall gives a simple command of src as Zed's rules see it: its words
// without their quotes, joined by single spaces. It is empty where Zed has no entry.
func SpellCall(src string, call *syntax.CallExpr) string {
	if text := source(src, call); len(call.Assigns) == 0 && isSpelled(text, len(call.Args)) {
		return text
	}
	return spellNodes(src, call.Assigns, call.Args)
}

// isSpelled reports whether a command's source is already as Zed spells it: so many
// plain words, and single spaces between them.
func isSpelled(text string, words int) bool {
	for i := range len(text) {
		if text[i] == ' ' {
			words--
		} else if !ordinary[text[i]] {
			return false
		}
	}
	return words == 1
}

// SpellDecl is [SpellCall] for export, declare and their like.
func SpellDecl(src string, decl *syntax.DeclClause) string {
	return strings.TrimSpace(spellNodes(src, decl.Assigns, nil) + " " + decl.Variant.Value + " " + spellNodes(src, decl.Args, nil))
}

func spellNodes(src string, assigns []*syntax.Assign, args []*syntax.Word) string {
	words := make([]string, 0, 16)
	for _, assign := range assigns {
		if assign.Array == nil {
			words = append(words, spellSource(source(src, assign), true))
		}
	}
	for _, arg := range args {
		if len(arg.Parts) == 1 {
			if _, ok := arg.Parts[0].(*syntax.ProcSubst); ok {
				continue
			}
		}
		words = append(words, spellSource(source(src, arg), true))
	}
	return strings.Join(words, " ")
}

// SpellRedirect gives a redirect of src as Zed's rules see it, such as "2> log".
// It reports false for those that Zed has no entry for: /dev/null, every >& and
// <& form, heredocs, here-strings and process substitutions.
func SpellRedirect(src string, redirect *syntax.Redirect) (string, bool) {
	op := redirect.Op.String()
	if !isFileRedirect(op) || redirect.Word == nil || len(redirect.Word.Parts) == 0 {
		return "", false
	}
	if _, ok := redirect.Word.Parts[0].(*syntax.ProcSubst); ok {
		return "", false
	}
	fd := ""
	if redirect.N != nil && isNumber(redirect.N.Value) {
		fd = redirect.N.Value
	}
	return redirectEntry(fd, op, spellSource(source(src, redirect.Word), false))
}

func source(src string, node syntax.Node) string {
	end := min(int(node.End().Offset()), len(src))
	return src[min(int(node.Pos().Offset()), end):end]
}

// spellSource spells one word from its source. One that Zed cannot read stays as written.
func spellSource(src string, mayAssign bool) string {
	if ordinaryLen(src) == len(src) {
		return src
	}
	src = joinLines(src)
	b := budgetFor(src)
	name, value := "", src
	if mayAssign {
		name, value = cutAssignment(src)
	}
	w, ok := readWord(value, &b)
	if !ok {
		return src
	}
	return spellWord(name, value, w)
}

// joinLines drops each backslash and newline outside single quotes.
func joinLines(src string) string {
	if !strings.Contains(src, "\\\n") {
		return src
	}
	joined := make([]byte, 0, len(src))
	var quote byte
	for i := 0; i < len(src); i++ {
		switch c := src[i]; {
		case c == '\\' && quote != '\'' && i+1 < len(src):
			if i++; src[i] != '\n' {
				joined = append(joined, c, src[i])
			}
			continue
		case c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		}
		joined = append(joined, src[i])
	}
	return string(joined)
}

// cutAssignment splits NAME=value after the equals sign. Any other word is all value.
func cutAssignment(src string) (name, value string) {
	n := nameLen(src)
	if n == 0 {
		return "", src
	}
	if strings.HasPrefix(src[n:], "[") {
		n += strings.IndexByte(src[n:], ']') + 1
	}
	if strings.HasPrefix(src[n:], "+") {
		n++
	}
	if !strings.HasPrefix(src[n:], "=") {
		return "", src
	}
	return src[:n+1], src[n+1:]
}

// spellWord spells a word, or the assignment of one to name. An assigned value
// keeps its quotes unless it is plain.
func spellWord(name, src string, w word) string {
	if name == "" {
		return w.text
	}
	for i := range len(w.text) {
		if c := w.text[i]; !isLetter(c) && !isDigit(c) && strings.IndexByte("_@%+=:,./-", c) < 0 {
			return name + src
		}
	}
	return name + w.text
}

func isFileRedirect(op string) bool {
	switch op {
	case "<", ">", ">>", "<>", ">|", "&>", "&>>":
		return true
	}
	return false
}

func redirectEntry(fd, op, target string) (string, bool) {
	if target == "/dev/null" {
		return "", false
	}
	for len(fd) > 1 && fd[0] == '0' {
		fd = fd[1:]
	}
	return fd + op + " " + target, true
}

func isNumber(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
}
