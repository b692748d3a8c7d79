package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"chaperone/engine/effect"
	"chaperone/engine/shell/catalog"
	"chaperone/engine/zedrules"
)

// output is a file that a statement's redirect writes.
type output struct {
	part *part
	path string
	// whole is true if the file holds the standard output and nothing else.
	whole bool
}

// redirects judges a statement's redirects. It gives its input and the files that it writes.
func (a *analyzer) redirects(s *syntax.Stmt, st state, stdin stream) (stream, []output) {
	current := a.part
	var outputs []output
	for _, r := range s.Redirs {
		input := r.Op == syntax.RdrIn || r.Op == syntax.RdrInOut || r.Op == syntax.DplIn ||
			r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc
		if r.N != nil && (!isDigits(r.N.Value) || input && r.N.Value != "0") {
			// /dev/stdout could then name a file that was opened for reading, and {name}> sets a variable.
			a.puzzle(r, "opens a file descriptor that is not followed")
		}
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = printed(a.heredoc(r, st))
		case syntax.WordHdoc:
			w := a.value(r.Word, st)
			w.s += "\n"
			stdin = printed(w)
		default:
			if input {
				stdin = stream{open: r.Op == syntax.RdrIn && !strings.HasPrefix(r.Word.Lit()+"/dev/", "/dev/")}
			}
			for _, target := range a.fields([]*syntax.Word{r.Word}, st) {
				if path := a.redirect(r, target, st); path != "" {
					whole := r.Op == syntax.RdrOut && (r.N == nil || r.N.Value == "1")
					outputs = append(outputs, output{a.part, path, whole})
				}
			}
		}
		if stdin.text.doubt&private != 0 {
			a.puzzle(r, "passes on a variable of the environment, which may hold a credential")
		}
	}
	if current != nil {
		a.part = current
	}
	return stdin, outputs
}

// redirect judges one redirect to or from a file, and gives the path if it is written.
func (a *analyzer) redirect(r *syntax.Redirect, target word, st state) string {
	copiesDescriptor := (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && isDescriptor(target.s)
	if copiesDescriptor || target.s == "/dev/null" || target.s == pipePath {
		return ""
	}
	a.begin(r, func() string {
		if text, ok := zedrules.SpellRedirect(a.src, r); ok {
			return text
		}
		return a.text(r)
	})
	if socket, ok := socketHost(target.s); ok {
		a.part.add(catalog.Network, "opens a connection to "+brief(socket))
		a.reach(socket)
		return ""
	}
	if strings.HasPrefix(target.s, "!") {
		a.part.doubt("To zsh, >! overwrites the file named after it.")
	}
	op, does := effect.OpReplace, "writes "
	switch r.Op {
	case syntax.RdrIn, syntax.DplIn:
		op, does = effect.OpRead, "reads "
	case syntax.AppOut, syntax.AppAll:
		op, does = effect.OpChange, "adds to "
	}
	a.part.add(catalog.Files, does+a.show(target))
	path := a.touch(effect.Access{Op: op}, target, st.dir)
	if op == effect.OpRead {
		return ""
	}
	return path
}

// finishOutputs notes, once the command is judged, what its redirects have written.
func (a *analyzer) finishOutputs(outputs []output, simple bool) {
	for _, o := range outputs {
		if a.online {
			for i := len(o.part.Files) - 1; i >= 0; i-- {
				if o.part.Files[i].Path == o.path {
					o.part.Files[i].Download = true
					break
				}
			}
		}
		if simple && o.whole && a.out.known() {
			a.wroteText(o.path, a.out.text.s)
		}
	}
}

func socketHost(path string) (string, bool) {
	for _, prefix := range []string{"/dev/tcp/", "/dev/udp/"} {
		if rest, ok := strings.CutPrefix(path, prefix); ok {
			host, _, _ := strings.Cut(rest, "/")
			return strings.ReplaceAll(host, gap, "*"), true
		}
	}
	return "", false
}

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

func isDescriptor(s string) bool { return s == "-" || isDigits(strings.TrimSuffix(s, "-")) }

// onlyDescriptors reports whether none of the redirects can fail to open a file.
func onlyDescriptors(redirs []*syntax.Redirect) bool {
	for _, r := range redirs {
		if target := r.Word.Lit(); target != "/dev/null" && (r.Op != syntax.DplOut || target != "1" && target != "2") {
			return false
		}
	}
	return true
}

// onlyInputAndErrors reports whether the redirects leave the standard output as the program wrote it.
func onlyInputAndErrors(redirs []*syntax.Redirect) bool {
	for _, r := range redirs {
		switch r.Op {
		case syntax.RdrIn, syntax.Hdoc, syntax.DashHdoc, syntax.WordHdoc:
		default:
			if r.Op == syntax.DplOut || r.N == nil || r.N.Value != "2" || r.Word.Lit() != "/dev/null" {
				return false
			}
		}
	}
	return true
}

// heredoc gives the text of a here-document.
func (a *analyzer) heredoc(r *syntax.Redirect, st state) word {
	quoted := strings.ContainsAny(a.text(r.Word), `'"\`)
	if !a.endsAsInBash(r, quoted) {
		a.puzzle(r, "has a here-document that shells end in different places")
	}
	if r.Hdoc == nil {
		return literal("")
	}
	e := expansion{analyzer: a, st: st}
	for _, p := range r.Hdoc.Parts {
		switch lit, ok := p.(*syntax.Lit); {
		case ok && quoted:
			e.quoted(lit.Value)
		case ok:
			e.quoted(unescape(lit.Value, "$`\\"))
		default:
			e.piece(p, true)
		}
	}
	w := e.word()
	if r.Op == syntax.DashHdoc {
		lines := strings.SplitAfter(w.s, "\n")
		for i, line := range lines {
			lines[i] = strings.TrimLeft(line, "\t")
		}
		w.s = strings.Join(lines, "")
	}
	w.raw = "a here-document"
	return w
}

// endsAsInBash reports whether bash ends a here-document where the parser did. bash looks for the
// closing word first, in lines joined at backslashes, even inside a substitution in the text.
func (a *analyzer) endsAsInBash(r *syntax.Redirect, quoted bool) bool {
	from, to := int(r.Word.End().Offset()), int(r.ClosePos.Offset())
	if !r.ClosePos.IsValid() || to < from || to > len(a.src) || !a.spend((to-from)/64) {
		return false
	}
	written := a.text(r.Word)
	closing := strings.Trim(written, `'"\`)
	if closing == "" || strings.ContainsAny(closing, "'\"\\$`\n") {
		return false
	}
	body := strings.TrimRight(a.src[from:to], "\t")
	if !quoted {
		body = unescape(body, "")
	}
	_, body, _ = strings.Cut(body, "\n")
	for line := range strings.Lines(body) {
		if r.Op == syntax.DashHdoc {
			line = strings.TrimLeft(line, "\t")
		}
		// Inside $(...), "EOF)" ends it too.
		if rest, ok := strings.CutPrefix(line, closing); ok && (rest == "\n" || strings.Contains(rest, ")")) || !strings.HasSuffix(line, "\n") {
			return false
		}
	}
	return true
}
