// Package dialect rewrites PowerShell, cmd and fish as bash that touches the same files and hosts,
// so that one walker follows their folders, variables and globs. The result is for judging, never
// for running. It is a best effort: a caller must still take the whole for an unknown command.
package dialect

import (
	"cmp"
	"regexp"
	"strings"

	"chaperone/engine/shell"
)

// Dialect is a shell's language.
type Dialect int

// The dialects.
const (
	PowerShell Dialect = iota + 1
	Cmd
	Fish
)

// Named gives the dialect of a shell, by its name in lower case, or 0 if it cannot be read.
func Named(program string) Dialect {
	return map[string]Dialect{"pwsh": PowerShell, "pwsh-preview": PowerShell, "powershell": PowerShell, "cmd": Cmd, "fish": Fish}[program]
}

// Translation is a script in bash.
type Translation struct {
	Bash string
	// Broken is true if quotes or brackets do not match, and TooDeep if the rest was dropped past [shell.MaxNesting].
	Broken, TooDeep bool
}

// Translate rewrites text, in which a [shell.Gap] stands for what is unknown.
// Off Windows, C:\x is given the place that it has in WSL.
func (d Dialect) Translate(text string, windows bool) Translation {
	if d == PowerShell {
		text = typographic.Replace(text)
	}
	r := &reader{dialect: d, windows: windows, rest: strings.TrimPrefix(text, "\ufeff")}
	r.Bash = r.script("")
	return r.Translation
}

// PowerShell takes these for the plain characters.
var typographic = strings.NewReplacer("‘", "'", "’", "'", "‚", "'", "‛", "'", "“", `"`, "”", `"`, "„", `"`, "–", "-", "—", "-", "―", "-", "\u00a0", " ")

// reader takes text apart and gives bash for each piece.
type reader struct {
	Translation
	dialect Dialect
	windows bool
	rest    string
	depth   int
	// listed is true if the command before lists files.
	listed bool
}

// command is one command of a pipeline.
type command struct {
	words []word
	// redirects and blocks are in bash. A block may or may not run.
	redirects, blocks []string
}

func (r *reader) accept(prefix string) (ok bool) {
	r.rest, ok = strings.CutPrefix(r.rest, prefix)
	return ok
}

// match takes what the pattern, which starts with ^, matches next, and gives its groups.
// A pattern that can fail must not look far ahead, or a line could take quadratic time.
func (r *reader) match(pattern *regexp.Regexp) []string {
	m := pattern.FindStringSubmatch(r.rest)
	if m != nil {
		r.rest = r.rest[len(m[0]):]
	}
	return m
}

// blanks are spaces, continued lines and comments.
var blanks = map[Dialect]*regexp.Regexp{
	PowerShell: regexp.MustCompile("^([ \t\f\v]|`\r?\n|(?s:<#.*?(?:#>|$))|#[^\r\n]*)+"),
	Cmd:        regexp.MustCompile(`^([ \t\r,;]|\^\r?\n)+`),
	Fish:       regexp.MustCompile(`^([ \t\r]|\\\n|#.*)+`),
}

var (
	separator   = regexp.MustCompile(`^(?:(&&|\|\||\|)\s*|&\||(?:\r?\n\s*(\|)[^\S\n]+)|[;&\r\n])`)
	redirection = regexp.MustCompile(`^([\d*&]?)(>>?|<)(&[\d-]|\?)?`)
)

// script reads commands up to the closer, or to the end if there is none.
func (r *reader) script(closer string) string {
	if r.depth++; r.depth > shell.MaxNesting {
		r.TooDeep, r.rest = true, ""
	}
	defer func() { r.depth-- }()
	var b strings.Builder
	joint := ""
	for {
		r.match(blanks[r.dialect])
		if r.rest == "" || closer == "end" && r.match(fishEnd) != nil || len(closer) == 1 && r.accept(closer) {
			return cmp.Or(b.String(), ":")
		}
		before := len(r.rest)
		if r.dialect == Fish {
			joint = r.fishJoint(joint)
		}
		r.listed = r.listed && joint == "|"
		if text := r.statement(); text != "" {
			if b.Len() > 0 {
				b.WriteString(" " + joint + " ")
			}
			b.WriteString(text)
			joint = ";"
		}
		if closer == "\n" && strings.HasPrefix(r.rest, closer) {
			return cmp.Or(b.String(), ":")
		}
		if m := r.match(separator); m != nil && m[1] != "" {
			joint = m[1]
		} else if m != nil && (m[2] != "" || m[0] == "&|") {
			joint = "|"
		} else if len(r.rest) == before {
			// A bracket that closes nothing.
			r.Broken, r.rest = true, r.rest[1:]
		}
		if r.rest == "" && closer != "" && closer != "\n" {
			r.Broken = true
		}
	}
}

func (r *reader) statement() string {
	switch r.dialect {
	case PowerShell:
		return r.powerShellStatement()
	case Cmd:
		return r.cmdStatement()
	default:
		return r.fishStatement()
	}
}

// command reads words, redirects and blocks up to a separator or a closing bracket.
func (r *reader) command() (c command) {
	for inList := false; ; {
		r.match(blanks[r.dialect])
		if m := r.match(redirection); m != nil {
			c.redirects = append(c.redirects, r.redirect(m[1], m[2], m[3]))
			continue
		}
		switch {
		case r.dialect == PowerShell && r.accept(","):
			inList, r.rest = true, strings.TrimLeft(r.rest, " \t\r\n")
		case r.dialect == PowerShell && (r.accept("{") || r.accept("@{")):
			c.blocks = append(c.blocks, r.script("}"))
			c.words = append(c.words, unknown)
		case r.dialect == Cmd && r.accept("("):
			c.blocks = append(c.blocks, r.script(")"))
		case r.endsWord():
			return c
		default:
			w := r.word()
			w.continues, inList = inList, false
			c.words = append(c.words, w)
		}
	}
}

func (r *reader) redirect(descriptor, op, suffix string) string {
	if suffix != "" && suffix != "?" {
		return ""
	}
	r.match(blanks[r.dialect])
	target := r.word()
	if text, _ := target.literal(); len(target.pieces) == 0 || r.dialect != Fish && strings.EqualFold(strings.TrimSuffix(text, ":"), "nul") {
		return ""
	}
	if descriptor != "" && descriptor != "1" && op != "<" {
		op = "2" + op
	}
	return op + " " + r.paths(target)
}

// finish adds a command's blocks and redirects to the bash for its words.
func (c command) finish(bash ...string) string {
	for _, block := range c.blocks {
		bash = append(bash, maybe(block))
	}
	text := strings.Join(bash, "; ")
	if len(bash) > 1 || len(c.blocks) > 0 {
		text = "{ " + text + "; }"
	}
	return strings.TrimSpace(text + " " + strings.Join(c.redirects, " "))
}

// maybe is a script that may or may not run.
func maybe(script string) string { return "case x in x) " + script + " ;; esac" }

// program is a call of a program that the catalog may know. The empty quotes keep its name from being a keyword of bash.
func (r *reader) program(words []word) string { return "''" + r.arguments(words) }

// output stands for an expression or a message. Only that of a single word is known.
func (r *reader) output(words []word) string {
	if len(words) == 1 {
		return "echo " + r.arguments(words)
	}
	return "printf %q " + r.arguments(words)
}
