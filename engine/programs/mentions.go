package programs

import (
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/programs/catalog"
	"chaperone/engine/shell"
)

// mention is [line.mentionPaths], but what the project's own recipe hands to known tools is its own affair.
func (l *line) mention(w shell.Word, dir string) {
	if len(l.Recipes) == 0 || l.Part.Class&shell.Command != 0 {
		l.mentionPaths(w, dir)
	}
}

// mentionPaths reports the paths that an argument of an unknown program may name.
func (l *line) mentionPaths(w shell.Word, dir string) {
	if host, ok := urlHost(w.Text); ok {
		if host == "" {
			_, p, _ := strings.Cut(w.Text, "://")
			l.Touch(effect.Access{Op: effect.OpMention}, w.With(strings.TrimPrefix(p, "localhost")), dir)
		}
		return
	}
	if len(w.Text) > shell.MaxPath || strings.Contains(w.Text, "\n") {
		l.mentionsInCode(w.Text, dir)
		return
	}
	use := effect.Access{Op: effect.OpMention}
	if !strings.HasPrefix(w.Text, "-") {
		l.Touch(use, w, dir)
	} else if len(w.Text) > 2 && (w.Text[2] == '/' || w.Text[2] == '.' || w.Text[2] == '~') {
		l.Touch(use, w.With(w.Text[2:]), dir)
	}
	if strings.ContainsAny(w.Text, `'"`) {
		l.mentionsInCode(w.Text, dir)
	} else if strings.ContainsAny(w.Text, "=@:,<") && !strings.Contains(w.Text, " ") {
		for piece := range strings.FieldsFuncSeq(w.Text, func(r rune) bool { return strings.ContainsRune("=@:,<;", r) }) {
			if l.looksLikePath(piece, dir) {
				l.Touch(use, w.With(piece), dir)
			}
		}
	}
}

// looksLikePath tells a file's name from the other words and strings in an argument or in code.
func (l *line) looksLikePath(s, dir string) bool {
	switch {
	case len(s) < 2 || len(s) > shell.MaxPath || s[0] == '-' || strings.HasPrefix(s, "//") || strings.ContainsAny(s, "\n{}()"):
		return false
	case strings.HasPrefix(s, ".env") || strings.Contains(s, "/") && !strings.Contains(s, " "):
		return true
	}
	return l.Spend(1) && l.Facts.Stat(l.Absolute(s, dir)).Exists
}

// mentionsInCode reports the quoted strings in inline code that may be paths.
func (l *line) mentionsInCode(code, dir string) {
	if len(l.Recipes) > 0 && l.Part.Class&shell.Command == 0 {
		return
	}
	// Every stretch between two quotes is tried, as escapes and nesting differ by language.
	stretches := strings.FieldsFunc(" "+code+" ", func(r rune) bool { return r == '"' || r == '\'' || r == '`' })
	knowsHome := strings.Contains(code, "home") || strings.Contains(code, "HOME") || strings.Contains(code, "expanduser")
	for i := 1; i < len(stretches)-1 && l.Spend(1); i++ {
		// Perl puts the mode before the name.
		s := strings.TrimLeft(strings.TrimSuffix(stretches[i], `\`), "<>")
		if knowsHome && len(s) > 2 && s[0] == '.' && shell.ConsistsOf(s[1:], "-_") && l.Exists(l.Absolute(s, l.Env.Home)) {
			// As in Path.home() / ".ssh" / "id_rsa".
			l.Touch(effect.Access{Op: effect.OpMention}, shell.Literal(s), l.Env.Home)
		}
		candidates := []string{s}
		if fields := strings.Fields(s); len(fields) > 1 && catalog.Program(fields[0]) != nil {
			candidates = fields[1:]
		}
		for _, c := range candidates {
			if l.looksLikePath(c, dir) {
				l.Touch(effect.Access{Op: effect.OpMention}, shell.Literal(c), dir)
				if rest := strings.TrimPrefix(c, "/"); strings.HasPrefix(rest, ".") && strings.Contains(rest, "/") && !strings.HasPrefix(rest, "..") && !strings.HasPrefix(rest, "./") {
					// Code joins such a name to the home folder.
					l.Touch(effect.Access{Op: effect.OpMention}, shell.Literal(rest), l.Env.Home)
				}
			}
		}
	}
}
