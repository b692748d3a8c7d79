package shell

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"chaperone/engine/effect"
	"chaperone/engine/shell/catalog"
)

// cdHook follows cd, pushd and popd. Unless the folder is sure to be entered, both outcomes are kept.
func cdHook(c *call) {
	operands := c.take()
	to := c.variable("HOME", c.st)
	switch {
	case c.name == "popd" || len(operands) > 1 || c.name == "pushd" && (len(operands) == 0 || strings.HasPrefix(operands[0].s, "+")):
		to = unknown(wild)
	case len(operands) == 0:
		c.subject = "the home folder"
	case operands[0].s == "-" && c.st.back != "":
		to = literal(c.st.back)
	case operands[0].s == "-":
		to = unknown(wild)
	default:
		to = operands[0]
	}
	if c.name == "popd" && c.pushes == 1 && c.st.back != "" && c.moves == 1 {
		to = literal(c.st.back)
	}
	if c.moves++; c.name == "pushd" {
		c.pushes++
	}
	physical := c.path(to)
	if physical == "" || c.puzzled {
		c.unsure("The folder is known only when the command runs.")
		physical = ""
	}
	c.file(effect.OpList, to)
	f := flow{ok: states{{dir: physical, back: c.st.dir, scope: c.st.scope}}}
	if physical != "" {
		// The shell takes ".." before links, and after them only if that fails.
		if logical := path.Clean(c.rooted(to.s, c.st.dir)); c.has("-P") {
			f.ok[0].dir = c.facts.Resolve(physical)
		} else if logical != physical && c.facts.Resolve(logical) == c.facts.Resolve(physical) {
			f.ok[0].dir = logical
		} else if logical != physical {
			f.ok = append(f.ok, state{dir: logical, back: c.st.dir, scope: c.st.scope})
		}
	}
	if len(f.ok) > 1 || !c.canEnter(physical) {
		f.failed = states{c.st}
	}
	c.after = &f
}

// canEnter reports whether a folder is there, open, and not touched by the line.
func (a *analyzer) canEnter(dir string) bool {
	if dir == "" || !a.facts.Stat(dir).Dir {
		return false
	}
	for at := a.facts.Resolve(dir); len(a.disk.written) > 0 && at != path.Dir(at); at = path.Dir(at) {
		if w := a.disk.written[at]; w != nil && w.changed {
			return false
		}
	}
	_, readable := a.facts.List(dir)
	return readable
}

// jumpHook follows the builtins that only steer the flow.
func jumpHook(c *call) {
	here := states{c.st}
	f := either(here)
	switch c.name {
	case "exit":
		if len(c.operands) == 0 || len(c.operands) == 1 && c.operands[0].numeric() {
			f = flow{}
		}
	case "break", "continue", "return":
		// Outside a loop or function these do nothing, so the next command is reached too.
		c.jumps = c.jumps.union(here)
	case "true", ":":
		f.failed = nil
		c.stdout = printed(literal(""))
	case "shift":
		f = either(states{c.st.withArgs(nil)})
	}
	c.after = &f
}

// builtinHook opens command and builtin, which run in the shell itself.
func builtinHook(c *call) {
	if operands := c.operands; c.Is == catalog.Wrapper && len(operands) > 0 {
		c.take()
		c.wrapped++
		c.after = c.invoke(operands, c.st, c.stdin)
		c.wrapped--
		c.stdout = c.out
	}
}

// joined is the text that eval, ssh and watch make of their arguments.
func joined(words []word) word {
	var all word
	texts := make([]string, len(words))
	for i, w := range words {
		texts[i], all.doubt = w.s, all.doubt|w.doubt
		if w.set != nil {
			texts[i], all.doubt = gap, all.doubt|wild
		}
	}
	all.s = strings.Join(texts, " ")
	all.raw = strings.ReplaceAll(all.s, gap, "…")
	return all
}

func evalHook(c *call) {
	text := joined(c.take())
	if c.name != "eval" {
		c.shellText(text, nil)
		return
	}
	if !text.known() {
		c.unsure("The shell text is known only when the command runs.")
	}
	f := c.inner(strings.ReplaceAll(text.s, gap, "${unknown}"), c.st, c.stdin)
	c.after = &f
}

// aliasHook judges the text that alias and trap keep for later.
func aliasHook(c *call) {
	for i, w := range c.take() {
		if _, text, ok := strings.Cut(w.s, "="); ok && c.name == "alias" {
			c.shellText(w.with(text), nil)
		} else if c.name == "trap" && i == 0 && w.known() {
			c.inner(w.s, c.st, stream{})
		}
	}
}

// readHook follows read and unset, which name variables.
func readHook(c *call) {
	names := c.take()
	if len(names) == 0 {
		names = []word{literal("REPLY")}
	}
	value := unknown(wild | c.stdin.text.doubt&private)
	if c.name == "unset" {
		value = unknown(wild)
	}
	if c.name == "read" && c.stdin.tokens() && c.only("-r") {
		value = c.stdin.text
	}
	if c.name == "read" && c.stdin.names != nil && len(names) == 1 && c.only("-r") {
		if set, ok := commonSet(c.splitNames(c.stdin.names(), c.st.dir)); ok {
			value = set
		}
	}
	st := c.st
	for _, name := range names {
		if !syntax.ValidName(name.s) {
			c.unsure("The name " + c.show(name) + " could be evaluated as code.")
		} else if v, _ := st.lookup(name.s); c.name == "unset" && !v.exported && !c.steersShell(name.s) {
			st = st.set(name.s, value, false)
		} else {
			st = c.setVariable(st, name.s, value, false)
		}
	}
	f := flow{ok: states{st}, failed: states{st.merge(c.st)}}
	c.after = &f
}

// commonSet gives the set of the search that listed the files, if they all come from one.
func commonSet(files []word) (word, bool) {
	if len(files) == 1 && files[0].set != nil {
		return files[0], true
	}
	if len(files) == 0 || files[0].from == nil {
		return word{}, false
	}
	for _, w := range files {
		if w.from != files[0].from {
			return word{}, false
		}
	}
	return word{s: files[0].from.root, raw: files[0].from.root, set: files[0].from}, true
}

// setHook allows the options of set that only make a script stricter or louder.
func setHook(c *call) {
	c.dotGlobs = c.dotGlobs || c.name != "set"
	args := c.take()
	if c.name != "set" {
		return
	}
	if len(args) == 0 {
		c.becomes(catalog.Command, "prints the environment, which may hold credentials")
	}
	for i := 0; i < len(args); i++ {
		s := args[i].s
		letters, named := strings.CutSuffix(s, "o")
		known := len(s) > 1 && strings.ContainsAny(s[:1], "-+") && strings.Trim(letters[1:], "euxvE") == ""
		if named {
			i++
			known = known && i < len(args) && catalog.Words("harmless-shell-options").Has(args[i].s)
		}
		if !known {
			c.unsure("It changes how the shell reads the commands after it.")
			f := either(states{c.st.withArgs(nil)})
			c.after = &f
		}
	}
}

// sourceHook judges source and ".". A virtual environment of the project only selects its tools.
func sourceHook(c *call) {
	operands := c.take()
	if len(operands) == 0 {
		return
	}
	file := operands[0]
	p := c.path(file)
	switch {
	case len(operands) == 1 && path.Base(p) == "activate" && catalog.Words("tool-folders").Has(path.Dir(p)) && c.inProject(path.Dir(p)):
		if c.file(effect.OpRead, file); c.trust(path.Dir(p), "the environment") {
			c.becomes(catalog.Build, "selects the project's Python environment")
		}
	case strings.Contains(path.Base(p), ".env"):
		c.envFile(file)
	case isStream(file.s, false):
		c.runInput()
	default:
		c.runScript(file, operands[1:])
	}
}

func echoHook(c *call) {
	operands, end := c.operands, "\n"
	if len(operands) > 0 && operands[0].s == "-n" {
		operands, end = operands[1:], ""
	}
	// Shells differ on options and backslashes.
	if text := joined(operands); !strings.Contains(text.s, `\`) && !strings.HasPrefix(text.s, "-") {
		text.s += end
		c.stdout = printed(text)
	}
}

func printfHook(c *call) {
	if len(c.operands) == 0 {
		return
	}
	format, args := c.operands[0], c.operands[1:]
	if format.s == "--" && len(args) > 0 {
		format, args = args[0], args[1:]
	} else if strings.HasPrefix(format.s, "-v") || format.mayBeFlag() {
		c.unsure("It may set a variable.")
		f := either(states{{dir: c.st.dir, back: c.st.back}})
		c.after = &f
	}
	if len(args) > 0 && (format.doubt&wild != 0 || assignsByFormat(format.s)) {
		c.unsure("Its format may set a variable.")
	}
	if c.shell == "zsh" && len(args) > 0 && strings.Count(format.s, "%") != strings.Count(format.s, "%s") && !joined(args).numeric() {
		c.unsure("zsh evaluates the arguments of a numeric format.")
	}
	text := strings.ReplaceAll(format.s, `\n`, "\n")
	if all := joined(args); format.known() && all.known() && !strings.Contains(text, `\`) {
		switch slots := strings.Count(text, "%"); {
		case slots == 0:
			c.stdout = printed(literal(text))
		case slots == 1 && strings.Contains(text, "%s") && len(args) > 0 && c.spend(len(args)*len(text)/64):
			var b strings.Builder
			for _, arg := range args {
				b.WriteString(strings.Replace(text, "%s", arg.s, 1))
			}
			c.stdout = printed(literal(b.String()))
		}
	}
}

// assignsByFormat finds %n, which stores a count in the variable that its argument names.
func assignsByFormat(format string) bool {
	for _, directive := range strings.Split(strings.ReplaceAll(format, "%%", ""), "%")[1:] {
		if strings.HasPrefix(strings.TrimLeft(directive, "#-+ '0123456789.*hljztL"), "n") {
			return true
		}
	}
	return false
}

// namesHook gives the output of pwd, dirname and basename.
func namesHook(c *call) {
	if c.name == "pwd" {
		if c.st.dir != "" && len(c.flags) == 0 {
			c.stdout = printed(literal(c.st.dir + "\n"))
		}
		return
	}
	if len(c.flags) > 0 || len(c.operands) == 0 || len(c.operands) > 2 || !joined(c.operands).known() {
		return
	}
	name := strings.TrimRight(c.operands[0].s, "/")
	dir, base := path.Split(name)
	switch {
	case name == "":
	case c.name == "basename" && len(c.operands) == 2 && c.operands[1].s != base:
		c.stdout = printed(literal(strings.TrimSuffix(base, c.operands[1].s) + "\n"))
	case c.name == "basename":
		c.stdout = printed(literal(base + "\n"))
	case len(c.operands) == 2:
	case dir == "":
		c.stdout = printed(literal(".\n"))
	case strings.Trim(dir, "/") != "":
		c.stdout = printed(literal(strings.TrimRight(dir, "/") + "\n"))
	}
}

const chaperoneVeto = "an agent may run no chaperone command but check"

func isChaperone(name string) bool { return name == "chaperone" || name == "chaperone-desktop" }

func chaperoneHook(c *call) { c.part.Veto = chaperoneVeto }
