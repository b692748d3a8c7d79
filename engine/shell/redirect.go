package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"chaperone/engine/effect"
	"chaperone/engine/zedrules"
)

// output is a file that a statement's redirect writes.
type output struct {
	part *Part
	path string
	// whole is true if the file holds the standard output and nothing else.
	whole bool
}

// redirects judges a statement's redirects. It gives its input and the files that it writes.
func (a *Analyzer) redirects(s *syntax.Stmt, st State, stdin Stream) (Stream, []output) {
	current := a.Part
	var outputs []output
	for _, r := range s.Redirs {
		input := r.Op == syntax.RdrIn || r.Op == syntax.RdrInOut || r.Op == syntax.DplIn ||
			r.Op == syntax.Hdoc || r.Op == syntax.DashHdoc || r.Op == syntax.WordHdoc
		if r.N != nil && (!IsDigits(r.N.Value) || input && r.N.Value != "0") {
			// /dev/stdout could then name a file that was opened for reading, and {name}> sets a variable.
			a.puzzle(r, "opens a file descriptor that is not followed")
		}
		switch r.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			stdin = Printed(a.heredoc(r, st))
		case syntax.WordHdoc:
			w := a.value(r.Word, st)
			w.Text += "\n"
			stdin = Printed(w)
		default:
			if input {
				stdin = Stream{Open: r.Op == syntax.RdrIn && !strings.HasPrefix(r.Word.Lit()+"/dev/", "/dev/")}
			}
			for _, target := range a.fields([]*syntax.Word{r.Word}, st) {
				if path := a.redirect(r, target, st); path != "" {
					whole := r.Op == syntax.RdrOut && (r.N == nil || r.N.Value == "1")
					outputs = append(outputs, output{a.Part, path, whole})
				}
			}
		}
		if stdin.Content.Doubt&Private != 0 {
			a.puzzle(r, "passes on a variable of the environment, which may hold a credential")
		}
	}
	if current != nil {
		a.Part = current
	}
	return stdin, outputs
}

// redirect judges one redirect to or from a file, and gives the path if it is written.
func (a *Analyzer) redirect(r *syntax.Redirect, target Word, st State) string {
	copiesDescriptor := (r.Op == syntax.DplIn || r.Op == syntax.DplOut) && isDescriptor(target.Text)
	if copiesDescriptor || target.Text == "/dev/null" || target.Text == pipePath {
		return ""
	}
	a.begin(r, func() string {
		if text, ok := zedrules.SpellRedirect(a.src, r); ok {
			return text
		}
		return a.text(r)
	})
	if socket, ok := socketHost(target.Text); ok {
		a.Part.Add(Network, "opens a connection to "+Brief(socket))
		a.Reach(socket)
		return ""
	}
	if strings.HasPrefix(target.Text, "!") {
		a.Part.Doubt("To zsh, >! overwrites the file named after it.")
	}
	op, does := effect.OpReplace, "writes "
	switch r.Op {
	case syntax.RdrIn, syntax.DplIn:
		op, does = effect.OpRead, "reads "
	case syntax.AppOut, syntax.AppAll:
		op, does = effect.OpChange, "adds to "
	}
	a.Part.Add(Files, does+a.Show(target))
	path := a.Touch(effect.Access{Op: op}, target, st.Dir)
	if op == effect.OpRead {
		return ""
	}
	return path
}

// finishOutputs notes, once the command is judged, what its redirects have written.
func (a *Analyzer) finishOutputs(outputs []output, simple bool) {
	for _, o := range outputs {
		if a.Online {
			for i := len(o.part.Files) - 1; i >= 0; i-- {
				if o.part.Files[i].Path == o.path {
					o.part.Files[i].Download = true
					break
				}
			}
		}
		if simple && o.whole && a.out.Known() {
			a.WroteText(o.path, a.out.Content.Text)
		}
	}
}

func socketHost(path string) (string, bool) {
	for _, prefix := range []string{"/dev/tcp/", "/dev/udp/"} {
		if rest, ok := strings.CutPrefix(path, prefix); ok {
			host, _, _ := strings.Cut(rest, "/")
			return strings.ReplaceAll(host, Gap, "*"), true
		}
	}
	return "", false
}

func isDescriptor(s string) bool { return s == "-" || IsDigits(strings.TrimSuffix(s, "-")) }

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
func (a *Analyzer) heredoc(r *syntax.Redirect, st State) Word {
	quoted := strings.ContainsAny(a.text(r.Word), `'"\`)
	if !a.endsAsInBash(r, quoted) {
		a.puzzle(r, "has a here-document that shells end in different places")
	}
	if r.Hdoc == nil {
		return Literal("")
	}
	e := expansion{Analyzer: a, st: st}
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
		lines := strings.SplitAfter(w.Text, "\n")
		for i, line := range lines {
			lines[i] = strings.TrimLeft(line, "\t")
		}
		w.Text = strings.Join(lines, "")
	}
	w.Raw = "a here-document"
	return w
}

// endsAsInBash reports whether bash ends a here-document where the parser did. bash looks for the
// closing word first, in lines joined at backslashes, even inside a substitution in the text.
func (a *Analyzer) endsAsInBash(r *syntax.Redirect, quoted bool) bool {
	from, to := int(r.Word.End().Offset()), int(r.ClosePos.Offset())
	if !r.ClosePos.IsValid() || to < from || to > len(a.src) || !a.Spend((to-from)/64) {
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
