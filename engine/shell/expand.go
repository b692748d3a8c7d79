package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// pipePath is the value of a process substitution.
const pipePath = "/dev/fd/63"

// fields expands words as the arguments of a command: braces, ~, variables,
// substitutions, splitting and globs. It judges the commands nested in them.
func (a *Analyzer) fields(words []*syntax.Word, st State) []Word {
	out := make([]Word, 0, len(words))
	for _, w := range words {
		if !a.Spend(1) {
			break
		}
		if lit, ok := w.Parts[0].(*syntax.Lit); ok && len(w.Parts) == 1 && !strings.ContainsFunc(lit.Value, expands) {
			out = append(out, Literal(lit.Value))
			continue
		}
		raw := a.text(w)
		variants, ok := a.braces(w)
		if !ok {
			a.value(w, st)
			out = append(out, Word{Text: Gap, Raw: raw, Doubt: Wild | Split})
		}
		for _, v := range variants {
			e := expansion{Analyzer: a, st: st, raw: raw, splitting: true, out: out}
			e.pieces(v.Parts)
			e.endField()
			out = e.out
		}
	}
	return out
}

// expands reports whether a character makes unquoted text more than itself.
func expands(r rune) bool {
	return r == '\\' || r == '*' || r == '?' || r == '[' || r == '{' || r == '~'
}

// value expands a word to one string, as on the right of an assignment.
func (a *Analyzer) value(w *syntax.Word, st State) Word {
	if w == nil || len(w.Parts) == 0 {
		return Literal("")
	}
	e := expansion{Analyzer: a, st: st, raw: a.text(w)}
	e.pieces(w.Parts)
	return e.word()
}

// maxBraces bounds the braces in a word, as splitting them takes quadratic time.
const maxBraces = 32

func (a *Analyzer) braces(w *syntax.Word) ([]*syntax.Word, bool) {
	const tooMany = "the braces give too many words"
	opened := 0
	for _, p := range w.Parts {
		if lit, ok := p.(*syntax.Lit); ok {
			opened += strings.Count(lit.Value, "{")
		}
	}
	if opened > maxBraces {
		a.PassLimit(tooMany)
		return nil, false
	} else if opened == 0 {
		return []*syntax.Word{w}, true
	}
	// The tree is walked again in loops, and SplitBraces changes the word.
	clone := &syntax.Word{Parts: slices.Clone(w.Parts)}
	if !syntax.SplitBraces(clone) {
		return []*syntax.Word{w}, true
	}
	var variants []*syntax.Word
	for v, err := range expand.BracesSeq(nil, clone) {
		if err != nil || len(variants) >= MaxWords || !a.Spend(1+len(v.Parts)/4) {
			a.PassLimit(tooMany)
			return nil, false
		}
		if !plainVariant(v) {
			return nil, false
		}
		variants = append(variants, v)
	}
	return variants, true
}

// plainVariant is false where braces could join text into a new expansion, as in {$,x}HOME or $a{b,c}.
func plainVariant(w *syntax.Word) bool {
	for i, p := range w.Parts {
		switch p := p.(type) {
		case *syntax.Lit:
			if strings.ContainsAny(p.Value, "$`") || p.Value == `\` {
				return false
			}
		case *syntax.ParamExp:
			if p.Short && i+1 < len(w.Parts) {
				if next, ok := w.Parts[i+1].(*syntax.Lit); ok && !strings.HasPrefix(next.Value, "/") {
					return false
				}
			}
		}
	}
	return true
}

// expansion builds the fields of one word.
type expansion struct {
	*Analyzer
	st        State
	raw       string
	splitting bool
	out       []Word

	// text is the field so far, and pattern the same with quoted glob characters escaped.
	text, pattern []byte
	started, glob bool
	doubt         Doubt
	set           *FileSet
}

func (e *expansion) pieces(parts []syntax.WordPart) {
	parts = joinLiterals(parts)
	for i, p := range parts {
		if lit, ok := p.(*syntax.Lit); ok && i == 0 {
			e.unquoted(e.tilde(lit.Value, len(parts) == 1))
		} else {
			e.piece(p, false)
		}
	}
}

// joinLiterals mends the leading text that brace expansion has left in pieces.
func joinLiterals(parts []syntax.WordPart) []syntax.WordPart {
	n := 0
	var text strings.Builder
	for ; n < len(parts) && len(parts) > 1; n++ {
		lit, ok := parts[n].(*syntax.Lit)
		if !ok {
			break
		}
		text.WriteString(lit.Value)
	}
	if n < 2 {
		return parts
	}
	return append([]syntax.WordPart{&syntax.Lit{Value: text.String()}}, parts[n:]...)
}

// tilde expands a ~ at the start of a word or after "name=", and gives the rest.
func (e *expansion) tilde(s string, whole bool) string {
	if name, rest, ok := strings.Cut(s, "=~"); ok && syntax.ValidName(name) {
		e.quoted(name + "=")
		s = "~" + rest
	}
	if !strings.HasPrefix(s, "~") {
		return s
	}
	user, _, slash := strings.Cut(s[1:], "/")
	switch {
	case !slash && !whole:
		return s
	case user == "":
		e.insert(e.Variable("HOME", e.st), true)
	case user == "+":
		e.insert(e.Variable("PWD", e.st), true)
	case strings.HasSuffix(e.Env.Home, "/"+user):
		e.quoted(e.Env.Home)
	default:
		e.insert(Unknown(Wild), true)
	}
	return s[1+len(user):]
}

func (e *expansion) piece(p syntax.WordPart, quoted bool) {
	switch p := p.(type) {
	case *syntax.Lit:
		if quoted {
			e.quoted(unescape(p.Value, "$`\"\\"))
		} else {
			e.unquoted(p.Value)
		}
	case *syntax.SglQuoted:
		e.singleQuoted(p)
	case *syntax.DblQuoted:
		if len(p.Parts) == 0 {
			e.quoted("")
		}
		for _, inner := range p.Parts {
			e.piece(inner, true)
		}
	case *syntax.ParamExp:
		e.parameter(p, quoted)
	case *syntax.CmdSubst:
		e.substitute(p, quoted)
	case *syntax.ProcSubst:
		e.Parallel = true
		e.nested(p.Stmts)
		e.quoted(pipePath)
	case *syntax.ArithmExp:
		if after := e.calculate(p, States{e.st}, p.X); !after[0].equal(e.st) {
			e.puzzle(p, "sets a variable inside a word")
		}
		e.insert(Unknown(0), true)
	default:
		// An extended glob may hold substitutions, and in zsh it may run code.
		e.puzzle(p, "uses a pattern that is not followed")
		e.insert(Unknown(Wild), false)
	}
}

func (e *expansion) singleQuoted(p *syntax.SglQuoted) {
	if !p.Dollar {
		e.quoted(p.Value)
		return
	}
	if strings.Contains(p.Value, `\'`) {
		// A shell without $'...' ends the string there.
		e.puzzle(p, "uses quoting that shells read in different ways")
	}
	text, err := expand.Literal(&expand.Config{}, &syntax.Word{Parts: []syntax.WordPart{p}})
	if err != nil || strings.Contains(text, Gap) {
		e.insert(Unknown(Wild), true)
		return
	}
	e.quoted(text)
}

// nested walks the commands of a substitution, and gives their output.
func (e *expansion) nested(stmts []*syntax.Stmt) Stream {
	current := e.Part
	e.subshell(stmts, States{e.st}, Stream{})
	if current != nil {
		e.Part = current
	}
	return e.Analyzer.out
}

func (e *expansion) substitute(p *syntax.CmdSubst, quoted bool) {
	body := e.Analyzer.text(p)
	if p.TempFile || p.ReplyVar || p.Backquotes && (strings.ContainsAny(body, `\#`) || strings.Count(body, "`") != 2) {
		e.puzzle(p, "uses a substitution that shells read in different ways")
	}
	switch out := e.nested(p.Stmts); {
	case out.HasContent:
		out.Content.Text = strings.TrimRight(out.Content.Text, "\n")
		e.insert(out.Content, quoted)
	case out.Names != nil && !quoted && e.splitting && !e.started && body == e.raw:
		e.out = append(e.out, Listed(e.splitNames(out.Names(), e.st.Dir, splitters))...)
	default:
		e.insert(Unknown(Wild), quoted)
	}
}

// quoted adds text that is neither split nor globbed.
func (e *expansion) quoted(s string) {
	if !e.Spend(len(s) / 64) {
		return
	}
	e.started = true
	e.text = append(e.text, s...)
	if !e.splitting {
		return
	}
	e.pattern = slices.Grow(e.pattern, len(s))
	for i := range len(s) {
		if c := s[i]; c == '*' || c == '?' || c == '[' || c == ']' || c == '\\' {
			e.pattern = append(e.pattern, '\\')
		}
		e.pattern = append(e.pattern, s[i])
	}
}

// bare adds a byte that counts as a glob character.
func (e *expansion) bare(c byte) {
	e.started = true
	e.glob = e.glob || c == '*' || c == '?' || c == '['
	e.text, e.pattern = append(e.text, c), append(e.pattern, c)
}

func (e *expansion) unquoted(s string) {
	e.Spend(len(s) / 64)
	for i := 0; i < len(s); i++ {
		if s[i] != '\\' || i+1 == len(s) {
			e.bare(s[i])
		} else if i++; s[i] != '\n' {
			e.quoted(s[i : i+1])
		}
	}
}

// insert adds the value of a variable or a substitution.
func (e *expansion) insert(w Word, quoted bool) {
	quoted = quoted || !e.splitting
	if w.Files != nil {
		if e.started || !quoted && !e.plainNames(w, e.st.Dir, splitters) {
			w = Unknown(Wild)
		} else {
			e.set, quoted = w.Files, true
		}
	}
	e.doubt |= w.Doubt &^ Split
	if !quoted && !w.Known() {
		e.doubt |= Split
	}
	if quoted || !e.Spend(len(w.Text)/64) {
		e.quoted(w.Text)
		return
	}
	if e.Dialect == "zsh" && strings.ContainsAny(w.Text, " \t\n*?[") {
		// zsh splits substitutions but not variables.
		e.insert(Unknown(Wild), false)
	}
	for i := range len(w.Text) {
		if c := w.Text[i]; c == ' ' || c == '\t' || c == '\n' {
			doubt := e.doubt
			e.endField()
			e.doubt = doubt
		} else {
			e.bare(c)
		}
	}
}

// word gives the field so far.
func (e *expansion) word() Word {
	w := Word{Text: string(e.text), Raw: e.raw, Files: e.set}
	if e.set != nil && w.Text != e.set.Root {
		// A file of a search, with something added to its name.
		return Word{Text: Gap + strings.TrimPrefix(w.Text, e.set.Root), Raw: e.raw, Doubt: Wild}
	}
	if strings.Contains(w.Text, Gap) {
		w.Doubt = e.doubt
	}
	return w
}

func (e *expansion) endField() {
	switch w := e.word(); {
	case !e.started || !e.Spend(1):
	case !e.glob:
		e.out = append(e.out, w)
	case w.Known():
		visits := e.visits
		names := e.ExpandGlob(w, string(e.pattern), e.st.Dir)
		if len(names) == 1 && !names[0].Known() && (e.visits > maxVisits || e.visits-visits > MaxWords) {
			e.PassLimit(tooManyFiles)
			names = e.filesOfGlob(w, names[0], e.st.Dir)
		}
		e.out = append(e.out, names...)
	default:
		w.Doubt |= Wild | Split
		e.out = append(e.out, w)
	}
	e.text, e.pattern = e.text[:0], e.pattern[:0]
	e.started, e.glob, e.doubt, e.set = false, false, 0, nil
}

// unescape removes the backslashes before the special characters and before line breaks.
func unescape(s, special string) string {
	if !strings.Contains(s, `\`) {
		return s
	}
	var b strings.Builder
	for i := 0; i < len(s); i++ {
		if s[i] == '\\' && i+1 < len(s) {
			if s[i+1] == '\n' {
				i++
				continue
			}
			if strings.IndexByte(special, s[i+1]) >= 0 {
				i++
			}
		}
		b.WriteByte(s[i])
	}
	return b.String()
}
