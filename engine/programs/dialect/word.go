package dialect

import (
	"regexp"
	"slices"
	"strings"

	"chaperone/engine/shell"
)

// word is an argument, as its pieces were written.
type word struct {
	pieces []piece
	// continues is true after a comma, by which PowerShell makes one list of several words.
	continues bool
}

type piece struct {
	text string
	form form
}

type form int

const (
	bare     form = iota // wildcards count
	quoted               // they count only in a path that a cmdlet takes
	verbatim             // they never do
	computed             // text is a variable or substitution of bash
)

var unknown = word{pieces: []piece{{"${unknown}", computed}}}

func plain(text string) word { return word{pieces: []piece{{text, bare}}} }

// join makes one word of several, with text between them.
func join(between string, words ...word) (all word) {
	for i, w := range words {
		if i > 0 {
			all.add(between, quoted)
		}
		all.pieces = append(all.pieces, w.pieces...)
	}
	return all
}

func (w *word) add(text string, f form) {
	for i, known := range strings.Split(text, shell.Gap) {
		if i > 0 {
			w.pieces = append(w.pieces, unknown.pieces...)
		}
		w.pieces = append(w.pieces, piece{known, f})
	}
}

// literal gives the text up to the first computed piece, and whether that is all.
func (w word) literal() (string, bool) {
	var b strings.Builder
	for _, p := range w.pieces {
		if p.form == computed {
			return b.String(), false
		}
		b.WriteString(p.text)
	}
	return b.String(), true
}

// keyword is the word in lower case, or "" if it is computed.
func (w word) keyword() string {
	if text, ok := w.literal(); ok {
		return strings.ToLower(text)
	}
	return ""
}

func (w word) starts(f form) bool { return len(w.pieces) > 0 && w.pieces[0].form == f }

// cut splits the word at the first mark before any computed piece.
func (w word) cut(mark string) (before string, after word, ok bool) {
	var b strings.Builder
	for i, p := range w.pieces {
		if p.form == computed {
			break
		}
		head, tail, found := strings.Cut(p.text, mark)
		if b.WriteString(head); found {
			return b.String(), word{pieces: append([]piece{{tail, p.form}}, w.pieces[i+1:]...)}, true
		}
	}
	return b.String(), word{}, false
}

// exact is the word with no wildcard in it.
func (w word) exact() word {
	w.pieces = slices.Clone(w.pieces)
	for i, p := range w.pieces {
		if p.form != computed {
			w.pieces[i].form = verbatim
		}
	}
	return w
}

var wordEnds = map[Dialect]string{PowerShell: " \t\f\v\r\n;|&<>){},", Cmd: " \t\r\n;,|&<>", Fish: " \t\r\n;|&<>)"}

func (r *reader) endsWord() bool {
	return r.rest == "" || strings.IndexByte(wordEnds[r.dialect], r.rest[0]) >= 0 || r.rest[0] == ')' && r.depth > 1
}

func (r *reader) word() (w word) {
	for !r.endsWord() {
		switch r.dialect {
		case PowerShell:
			if r.rest[0] == '(' && w.starts(bare) {
				// As in if(...), the bracket starts a word of its own.
				return w
			}
			r.powerShellPiece(&w)
		case Cmd:
			r.cmdPiece(&w)
		default:
			r.fishPiece(&w)
		}
	}
	return w
}

// text adds at least one byte, and those after it up to a special one.
func (r *reader) text(w *word, f form, special string) {
	if r.rest == "" {
		return
	}
	n := 1
	for n < len(r.rest) && special != "" && strings.IndexByte(special, r.rest[n]) < 0 {
		n++
	}
	w.add(r.rest[:n], f)
	r.rest = r.rest[n:]
}

// inQuotes reads up to the closing quote. inside takes what has a meaning there, and reports whether there was any.
func (r *reader) inQuotes(w *word, quote, special string, inside func() bool) {
	w.add("", quoted)
	for r.rest != "" {
		if inside() {
			continue
		}
		if r.accept(quote) {
			return
		}
		r.text(w, quoted, special+quote[:1])
	}
	r.Broken = true
}

// substitution reads the commands after an opening bracket.
func (r *reader) substitution(w *word) { w.add("$( "+r.script(")")+" )", computed) }

func (r *reader) arguments(words []word) string { return r.each(words, false) }

// paths spells words that the shell's own command takes for paths, in which ~ and wildcards count even in quotes.
func (r *reader) paths(words ...word) string { return r.each(words, r.dialect != Fish) }

func (r *reader) each(words []word, isPath bool) string {
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i] = r.spell(w, isPath)
	}
	return strings.Join(texts, " ")
}

var drive = regexp.MustCompile(`^[A-Za-z]:/`)

// spell gives a word in bash.
func (r *reader) spell(w word, isPath bool) string {
	var b strings.Builder
	for _, p := range w.pieces {
		text, first := p.text, b.Len() == 0
		if p.form == computed {
			b.WriteString(`"` + text + `"`)
			continue
		}
		if r.dialect != Fish {
			if text = strings.ReplaceAll(text, `\`, "/"); first && !r.windows && drive.MatchString(text) {
				text = "/mnt/" + strings.ToLower(text[:1]) + text[2:]
			}
		}
		if first && (isPath || p.form == bare) && (text == "~" || strings.HasPrefix(text, "~/")) {
			b.WriteString(`"$HOME"`)
			text = text[1:]
		}
		active := ""
		if p.form == bare || p.form == quoted && isPath {
			active = map[Dialect]string{PowerShell: "*?[]", Cmd: "*?", Fish: "*?{},"}[r.dialect]
		}
		for i := range len(text) {
			switch c := text[i : i+1]; {
			case c == "\n" || c == "\r":
				b.WriteString("'" + c + "'")
			case c[0] >= 0x80 || shell.ConsistsOf(c, "/._-"+active):
				b.WriteString(c)
			default:
				b.WriteString(`\` + c)
			}
		}
	}
	if b.Len() == 0 {
		return "''"
	}
	return b.String()
}
