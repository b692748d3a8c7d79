package dialect

import (
	"regexp"
	"slices"
	"strings"
)

var (
	fishEnd      = regexp.MustCompile(`^end\b`)
	fishLink     = regexp.MustCompile(`^(and|or|else[ \t]+if|else|case)(?:[ \t]+|\b)`)
	fishVariable = regexp.MustCompile(`^\$([A-Za-z_]\w*)(\[[^\[\]]*\])?`)
	variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)
)

// fishJoint takes a keyword that joins a command to the one before, and gives the joint for bash.
func (r *reader) fishJoint(joint string) string {
	switch m := r.match(fishLink); {
	case m == nil:
		return joint
	case m[1] == "and":
		return "&&"
	case m[1] == "or":
		return "||"
	}
	// The next branch of the block, which [maybe] has opened.
	return ";; x)"
}

func (r *reader) fishStatement() string {
	c := r.command()
	for len(c.words) > 0 && slices.Contains([]string{"not", "!", "time"}, c.words[0].keyword()) {
		c.words = c.words[1:]
	}
	if len(c.words) == 0 {
		return c.finish()
	}
	rest := c.words[1:]
	switch name := c.words[0].keyword(); name {
	case "if", "while", "begin", "for", "switch", "function":
		body := maybe(r.script("end"))
		c.redirects = append(c.redirects, r.command().redirects...)
		if name == "for" && len(rest) > 1 {
			if variable, _ := rest[0].literal(); variableName.MatchString(variable) {
				return c.finish("for " + variable + " in " + r.arguments(rest[2:]) + "; do " + body + "; done")
			}
		}
		if len(rest) > 0 && (name == "if" || name == "while" || name == "begin") {
			return c.finish(r.fishCall(rest), body)
		}
		return c.finish(r.output(rest), body)
	}
	return c.finish(r.fishCall(c.words))
}

func (r *reader) fishCall(words []word) string {
	rest := words[1:]
	switch words[0].keyword() {
	case "eval":
		return "fish -c " + r.spell(join(" ", rest...), false)
	case "set":
		return r.fishSet(rest)
	}
	if text, _ := words[0].literal(); strings.Contains(text, "=") {
		return "env " + r.arguments(words)
	}
	return r.program(words)
}

func (r *reader) fishSet(args []word) string {
	export := ""
	for len(args) > 0 && strings.HasPrefix(args[0].keyword(), "-") {
		if strings.Contains(args[0].keyword(), "x") {
			export = "export "
		}
		args = args[1:]
	}
	if len(args) > 0 {
		if name, _ := args[0].literal(); variableName.MatchString(name) {
			return export + name + `="$( ` + r.output(args[1:]) + ` )"`
		}
	}
	return r.output(args)
}

func (r *reader) fishPiece(w *word) {
	switch {
	case r.accept("'"):
		r.inQuotes(w, "'", `\`, func() bool { return r.fishEscape(w, `\'`) })
	case r.accept(`"`):
		r.inQuotes(w, `"`, `\$`, func() bool { return r.fishEscape(w, `\"$`) || r.fishExpansion(w) })
	case r.accept("("):
		r.substitution(w)
	case r.accept(`\`):
		if r.rest != "" && strings.ContainsAny(r.rest[:1], "xXuUc01234567") {
			// A character by its number.
			w.add("${unknown}", computed)
		} else if !r.accept("\n") {
			r.text(w, quoted, "")
		}
	case !r.fishExpansion(w):
		r.text(w, bare, wordEnds[Fish]+`'"(\$`)
	}
}

func (r *reader) fishEscape(w *word, escaped string) bool {
	if len(r.rest) < 2 || r.rest[0] != '\\' || !strings.ContainsAny(r.rest[1:2], escaped) {
		return false
	}
	r.rest = r.rest[1:]
	r.text(w, quoted, "")
	return true
}

func (r *reader) fishExpansion(w *word) bool {
	if r.accept("$(") {
		r.substitution(w)
		return true
	}
	m := r.match(fishVariable)
	if m != nil {
		w.add("${"+m[1]+"}", computed)
	}
	return m != nil
}
