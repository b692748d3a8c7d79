package dialect

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"chaperone/engine/shell"
)

var (
	psAssignment = regexp.MustCompile(`^(?i)(?:\[[\w.\[\]]+\]\s*)?\$(\w+:)?([a-z_]\w*)(?:\s*([-+*/]?=)|\s+in\s)\s*`)
	psKey        = regexp.MustCompile(`^(?:[\w-]+|'[^'\n]*'|"[^"\n$]*")[ \t]*=[ \t]*`)
	psCall       = regexp.MustCompile(`^(?:&[^\S\n]*|\.[^\S\n]+)`)
	psReturn     = regexp.MustCompile(`^(?i:return|throw)\b`)
	psVariable   = regexp.MustCompile(`^\$(?:\{(\w+:)?([^{}]*)\}|(\w+:)?(\w+))`)
	psMember     = regexp.MustCompile(`^(?:(?:\.|::)([A-Za-z]\w*)(\()?|\[[^\[\]\n]*\])`)
	psType       = regexp.MustCompile(`^\[[\w.]+\]::`)
	psHereString = regexp.MustCompile(`^@(['"])[ \t]*\r?\n`)
	psKeywords   = strings.Fields("if elseif else foreach for while until do switch try catch finally trap function filter param begin process end")
)

func (r *reader) powerShellStatement() string {
	if m := r.match(psAssignment); m != nil {
		// The value is the output of a whole pipeline, of which the rest is read as if it stood alone.
		value := r.powerShellCommand()
		if r.match(blanks[PowerShell]); m[3] != "=" || strings.HasPrefix(r.rest, "|") {
			return "{ unset " + psName(m[1], m[2]) + "; " + cmp.Or(value, ":") + "; }"
		}
		assignment := psName(m[1], m[2]) + `="$( ` + value + ` )"`
		if strings.EqualFold(m[1], "env:") {
			return "export " + assignment
		}
		return assignment
	}
	// In a table, the key before = is no command.
	r.match(psKey)
	r.match(psReturn)
	return r.powerShellCommand()
}

// psName gives the name in bash of a variable with a scope such as env:.
func psName(scope, name string) string {
	switch lower := strings.ToLower(name); {
	case !variableName.MatchString(name) || name == "_":
		return "unknown"
	case strings.EqualFold(scope, "env:") || lower == "home" || lower == "pwd":
		return strings.ToUpper(name)
	default:
		return lower
	}
}

func (r *reader) powerShellCommand() string {
	called := !strings.HasPrefix(r.rest, "&&") && r.match(psCall) != nil
	c := r.command()
	if len(c.words) == 0 {
		return c.finish()
	}
	head := c.words[0]
	if !called && !head.starts(bare) || slices.Contains(psKeywords, head.keyword()) {
		r.listed = false
		return c.finish(r.output(c.words))
	}
	return c.finish(r.cmdlet(c.words)...)
}

func (r *reader) powerShellPiece(w *word) {
	start := len(w.pieces) == 0
	if m := psHereString.FindStringSubmatch(r.rest); m != nil && start {
		r.rest = r.rest[len(m[0]):]
		r.inQuotes(w, "\n"+m[1]+"@", "$`", func() bool { return m[1] == `"` && r.psExpansion(w) })
		return
	}
	switch {
	case r.accept("'"):
		r.inQuotes(w, "'", "", func() bool { return r.doubled(w, "'") })
	case r.accept(`"`):
		r.inQuotes(w, `"`, "$`", func() bool { return r.doubled(w, `"`) || r.psExpansion(w) })
	case r.accept("(") || r.accept("@("):
		r.substitution(w)
	case start && psType.MatchString(r.rest):
		r.rest = r.rest[strings.Index(r.rest, "::"):]
		w.add("${unknown}", computed)
	case start && r.accept("@"):
		// The parameters come from a variable.
		w.add("${unknown}", computed)
		return
	case strings.HasPrefix(strings.ToLower(r.rest[:min(5, len(r.rest))]), "$null"):
		r.rest = r.rest[5:]
		w.add("nul", quoted)
	case !r.psExpansion(w):
		r.text(w, bare, wordEnds[PowerShell]+"'\"($`")
		return
	}
	if start {
		r.members(w)
	}
}

func (r *reader) doubled(w *word, quote string) bool {
	ok := r.accept(quote + quote)
	if ok {
		w.add(quote, quoted)
	}
	return ok
}

// psExpansion takes an escape, a variable or a substitution.
func (r *reader) psExpansion(w *word) bool {
	switch {
	case r.accept("`n"):
		w.add("\n", quoted)
	case r.accept("`"):
		r.text(w, quoted, "")
	case r.accept("$("):
		r.substitution(w)
	default:
		m := r.match(psVariable)
		if m == nil {
			return false
		}
		w.add("${"+psName(m[1]+m[3], m[2]+m[4])+"}", computed)
	}
	return true
}

// members takes the properties and method calls after a value, which make it unknown.
func (r *reader) members(w *word) {
	for m := r.match(psMember); m != nil; m = r.match(psMember) {
		if m[2] != "" {
			w.add("$( "+r.method(strings.ToLower(m[1]))+" )", computed)
		}
		w.add("${unknown}", computed)
	}
}

// methods maps the starts of the names of .NET's methods to a command that takes their first arguments.
var methods = []struct {
	start, bash string
	arguments   int
}{
	{"writeall", "tee --", 1}, {"createtext", "tee --", 1}, {"openwrite", "tee --", 1}, {"appendall", "tee -a --", 1}, {"appendtext", "tee -a --", 1},
	{"readall", "cat --", 1}, {"readlines", "cat --", 1}, {"openread", "cat --", 1}, {"opentext", "cat --", 1},
	{"createdirectory", "mkdir -p --", 1}, {"delete", "remove-item -r --", 1}, {"move", "mv --", 2}, {"copy", "cp -r --", 2},
	{"downloadfile", "curl --url", 2}, {"uploadfile", "http", 2}, {"download", "curl --", 1}, {"upload", "curl --", 1},
}

// method reads the arguments of a method after the opening bracket.
func (r *reader) method(name string) string {
	if r.depth++; r.depth > shell.MaxNesting {
		r.TooDeep, r.rest = true, ""
	}
	r.rest = strings.TrimLeft(r.rest, " \t\r\n")
	c := r.command()
	r.depth--
	bash := []string{r.script(")")}
	var args []word
	for i, w := range c.words {
		if i == 0 || w.continues {
			args = append(args, w.exact())
		} else {
			// An operator, and what it works on.
			last := &args[len(args)-1]
			last.pieces = append(append(last.pieces, unknown.pieces...), w.pieces...)
		}
	}
	if name == "delete" && len(args) == 0 {
		args = []word{unknown}
	}
	for _, m := range methods {
		if strings.HasPrefix(name, m.start) && len(args) >= m.arguments {
			call := m.bash + " " + r.paths(args[0])
			if m.start == "downloadfile" {
				call += " -o"
			}
			bash, args = append(bash, call+" "+r.paths(args[1:m.arguments]...)), args[m.arguments:]
			break
		}
	}
	return c.finish(append(bash, "printf %q "+r.arguments(args))...)
}
