package dialect

import (
	"regexp"
	"slices"
	"strings"
)

var (
	cmdComment   = regexp.MustCompile(`^(?i:@?rem\b|::).*`)
	cmdCondition = regexp.MustCompile(`^(?i)(?:@|call\s|if\s+(?:/i\s+)?(?:not\s+)?(?:(?:exist|defined|errorlevel)\s+` + cmdOperand +
		`|` + cmdOperand + `\s*(?:==|\s(?:equ|neq|lss|leq|gtr|geq)\s)\s*` + cmdOperand + `))\s*`)
	cmdLoop     = regexp.MustCompile(`^(?i)@?for\s+([^%(&|\n]*)%%?([a-z])\s+in\s*\(`)
	cmdDo       = regexp.MustCompile(`^(?i)\)\s*do\s+`)
	cmdVariable = regexp.MustCompile(`^(?:%([A-Za-z_]\w*)(:[^%\n]*)?%|!([A-Za-z_]\w*)!|%%?(~[a-z]*)?([A-Za-z0-9*])\b)`)
	cmdSwitch   = regexp.MustCompile(`^(?:(?:/-?[a-z?](?::[^/]*)?)+|/(?:mir|purge|move?|xd|xf|np|nfl|ndl|mt|min|max|wait|exclude:.*))$`)
)

const cmdOperand = `(?:"[^"\n]*"|[^\s"=&|])+`

func (r *reader) cmdStatement() string {
	if r.match(cmdComment) != nil {
		return ""
	}
	if m := r.match(cmdLoop); m != nil {
		return r.cmdFor(m[1], strings.ToUpper(m[2]))
	}
	conditional := false
	for r.match(cmdCondition) != nil {
		conditional = true
	}
	c := r.command()
	if len(c.words) > 0 && c.words[0].keyword() == "else" {
		c.words = c.words[1:]
	}
	if len(c.words) == 0 {
		return c.finish()
	}
	if conditional {
		return maybe(c.finish(r.cmdCall(c.words)))
	}
	return c.finish(r.cmdCall(c.words))
}

// cmdFor reads a loop after its opening bracket. With options, its items are files to read or folders to search.
func (r *reader) cmdFor(options, variable string) string {
	r.depth++
	items := r.paths(r.command().words...)
	r.depth--
	if r.match(cmdDo) == nil {
		r.Broken = true
	}
	loop := "for " + variable + " in " + items
	if options != "" {
		loop = "cat -- " + items + "; for " + variable
	}
	return "{ " + loop + "; do " + r.script("\n") + "; done; }"
}

func (r *reader) cmdCall(words []word) string {
	var operands []word
	switches := ""
	for _, w := range words[1:] {
		if cmdSwitch.MatchString(w.keyword()) {
			switches += w.keyword() + "/"
		} else {
			operands = append(operands, w)
		}
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(switches, "/"+name+"/") })
	}
	name := strings.TrimSuffix(words[0].keyword(), ".exe")
	if len(operands) == 1 && (name == "copy" || name == "xcopy" || name == "move") {
		operands = append(operands, plain("."))
	}
	switch {
	case name == "echo" || name == "echo.":
		return r.output(words[1:])
	case len(operands) == 0:
	case name == "del" || name == "erase" || (name == "rd" || name == "rmdir") && has("s"):
		return "remove-item -r -- " + r.paths(operands...)
	case name == "robocopy" && len(operands) > 1:
		tool := "cp -rT -- "
		if has("mov", "move") {
			tool = "mv -T -- "
		} else if has("mir", "purge") {
			tool = "rsync -r --delete -- "
		}
		return tool + r.paths(join("/", operands[0], word{}), operands[1])
	case (name == "ren" || name == "rename") && len(operands) == 2:
		return r.rename(operands[0], operands[1])
	case name == "mklink" && len(operands) == 2:
		return "ln -sr -- " + r.paths(operands[1], operands[0])
	case name == "start":
		// A first word in quotes is the window's title.
		words = words[1:]
		for first := true; len(words) > 1 && (cmdSwitch.MatchString(words[0].keyword()) || first && words[0].starts(quoted)); first = false {
			words = words[1:]
		}
	case name == "set":
		return r.cmdSet(join(" ", operands...))
	case cmdCommands[name] != "":
		return cmdCommands[name] + " " + r.paths(operands...)
	}
	return r.program(words)
}

var cmdCommands = map[string]string{
	"copy": "cp --", "xcopy": "cp -r --", "move": "mv --", "md": "mkdir -p --", "mkdir": "mkdir -p --", "rd": "rmdir --", "rmdir": "rmdir --",
	"type": "cat --", "more": "cat --", "dir": "ls --", "cd": "cd", "chdir": "cd", "pushd": "pushd",
}

func (r *reader) cmdSet(setting word) string {
	name, value, ok := setting.cut("=")
	if !ok || !variableName.MatchString(name) {
		return r.output([]word{setting, unknown})
	}
	return "export " + strings.ToUpper(name) + "=" + r.spell(value, false)
}

// rename gives a file another name in its folder.
func (r *reader) rename(file, name word) string {
	return `for renamed in ` + r.paths(file) + `; do mv -- "$renamed" "$(dirname "$renamed")"/` + r.paths(name.exact()) + "; done"
}

func (r *reader) cmdPiece(w *word) {
	switch {
	case r.accept(`"`):
		r.inQuotes(w, `"`, "%!", func() bool { return r.cmdExpansion(w) })
	case r.accept("^"):
		r.text(w, quoted, "")
	case !r.cmdExpansion(w):
		r.text(w, bare, wordEnds[Cmd]+`)"^%!`)
	}
}

func (r *reader) cmdExpansion(w *word) bool {
	m := r.match(cmdVariable)
	if m == nil {
		return false
	}
	name := strings.ToUpper(m[1] + m[3] + m[5])
	if name == "CD" {
		name = "PWD"
	} else if m[2] != "" || m[4] != "" || !variableName.MatchString(name) {
		name = "unknown"
	}
	w.add("${"+name+"}", computed)
	return true
}
