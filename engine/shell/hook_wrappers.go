package shell

import (
	"path"
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/shell/catalog"
)

// envHook takes the name=value operands of env, sudo and cross-env.
func envHook(c *call) {
	if split, ok := c.flagValue("-S"); ok && c.name == "env" {
		c.shellText(joined(append([]word{split}, c.operands...)), nil)
	}
	if c.name == "env" && (c.has("-i", "-u") || len(c.operands) > 0 && c.operands[0].s == "-") {
		// A new shell would see empty text in place of these variables.
		c.st = state{dir: c.st.dir}.set("HOME", unknown(wild), true)
	}
	for len(c.operands) > 0 {
		name, value, ok := strings.Cut(c.operands[0].s, "=")
		if !ok && name != "-" {
			return
		}
		if w, _ := c.shift(); ok {
			if strings.Contains(name, gap) || w.doubt&split != 0 {
				c.unsure("The variable " + c.show(w) + " is known only when the command runs.")
			}
			c.st = c.setVariable(c.st, name, w.with(value), true)
		}
	}
	if c.name == "env" {
		c.becomes(catalog.Command, "prints the environment, which may hold credentials")
	}
}

// shHook opens sh -c, a script file, or a script on the standard input.
func shHook(c *call) {
	operands := c.take()
	if len(operands) > 0 && operands[0].s == "-" {
		operands = operands[1:]
	}
	if len(operands) > 0 && strings.HasPrefix(operands[0].s, "+") {
		c.unsure("The option " + brief(operands[0].s) + " of " + c.name + " is not known.")
		operands = operands[1:]
	}
	outer := c.shell
	c.shell = c.name
	defer func() { c.shell = outer }()
	switch {
	case c.has("-n") && !c.has("-c"):
		c.becomes(catalog.Read, "checks the syntax of a script")
		for _, w := range operands {
			c.file(effect.OpRead, w)
		}
	case c.has("-c") && len(operands) > 0:
		args := operands[1:]
		if len(args) == 0 {
			args = []word{literal(c.name)}
		}
		c.shellText(operands[0], args)
	case len(operands) == 0 || c.has("-s") || isStream(operands[0].s, false):
		c.runInput()
	default:
		if !c.runScript(operands[0], operands[1:]) {
			for _, w := range operands[1:] {
				c.mention(w, c.st.dir)
			}
		}
	}
}

// runInput judges a shell that reads its script from a pipe or a here-document. It is never
// harmless, as a command in the script may read part of the text and change what the rest means.
func (c *call) runInput() {
	c.becomes(catalog.Command, "runs a shell script from its input")
	if c.online {
		c.part.note("The script comes from the network.")
	}
	if text := c.stdin.text; c.stdin.set {
		c.stdin = stream{}
		c.shellText(text, nil)
	}
}

// runScript judges running the file in w. A shell script that the agent wrote is read, for the
// secrets that it names. It reports true for a script of the project's own recipe that is judged in full.
func (c *call) runScript(w word, args []word) (judged bool) {
	p := c.file(effect.OpRead, w)
	own := p != "" && c.trust(p, "the script") && c.trust(c.facts.Resolve(p), "the script")
	inRecipe := own && len(c.recipes) > 0 && c.inProject(p) && c.exists(p)
	if p != "" && (!own || inRecipe) {
		text, readable := c.content(p)
		if first, _, _ := strings.Cut(text, "\n"); readable && isShellScript(first, p) {
			c.inFile(p+"\n"+c.st.dir+"\n"+joined(args).s, func() { c.inner(text, c.st.child(append([]word{w}, args...)), stream{}) })
			if inRecipe && c.name != "source" && c.name != "." {
				return true
			}
		} else if inRecipe && c.ordinaryScript(p, args) {
			return true
		}
	}
	c.part.add(catalog.Command, "runs "+c.show(w))
	return false
}

func isShellScript(firstLine, p string) bool {
	if interpreter, ok := strings.CutPrefix(firstLine, "#!"); ok {
		return slices.ContainsFunc(strings.Fields(interpreter), func(s string) bool { return catalog.Words("posix-shells").Has(path.Base(s)) })
	}
	return !strings.Contains(firstLine, gap) && (path.Ext(p) == ".sh" || path.Ext(p) == ".bash" || path.Ext(p) == "")
}

// ordinaryScript reports whether a recipe runs a file of the project that is named as a test or a
// build is, such as scripts/build.js. Like a test suite, it is the project's own code.
func (c *call) ordinaryScript(p string, args []word) bool {
	name := strings.TrimSuffix(path.Base(p), path.Ext(p))
	if !isOrdinary(name, true) && !isOrdinary(path.Base(path.Dir(p))+"/"+name, false) {
		return false
	}
	for _, w := range args {
		if !w.known() || !consistsOf(w.s, "-_=") || isRisky(nameWords(w.s)) {
			return false
		}
	}
	return true
}

// runCode judges an interpreter that runs the file in w.
func (c *call) runCode(w word, args []word) {
	if w.s == "-" {
		c.inlineCode(c.stdin.text.s)
		return
	}
	if launcher := path.Base(w.s); catalog.Words("project-launchers").Has(launcher) || catalog.Words("tool-folders").Has(path.Dir(c.path(w))) {
		// As in "php artisan test" and "python manage.py test".
		c.becomes(catalog.Wrapper, "")
		c.run(append([]word{w.with(path.Dir(w.s) + "/" + launcher)}, args...))
		return
	}
	c.subject = c.show(w)
	if c.runScript(w, args) && c.Is == catalog.Command {
		c.Is = catalog.Build
	} else if p := c.path(w); p != "" && (c.facts.Origin(p) != effect.Untouched || c.originInLine(p) != effect.Untouched) {
		text, _ := c.content(p)
		c.mentionsInCode(text, c.st.dir)
	}
	for _, arg := range args {
		c.mention(arg, c.st.dir)
	}
}

// interpreterHook looks for paths in code that arrives on the standard input.
func interpreterHook(c *call) {
	if len(c.operands) == 0 && c.stdin.set && !c.has("-c", "-e", "-E", "-p", "-r") {
		c.inlineCode(c.stdin.text.s)
	} else if len(c.operands) == 0 && c.stdin.set {
		c.mentionsInCode(c.stdin.text.s, c.st.dir)
	}
	if len(c.operands) == 0 && len(c.flags) == 0 && c.online {
		c.part.note("The code may come from the network.")
	}
}

// pythonHook opens python -m, after which the words belong to the module.
func pythonHook(c *call) {
	interpreterHook(c)
	if !c.has("-m") {
		return
	}
	args := c.take()
	if len(args) == 0 || !catalog.Words("python-modules").Has(args[0].s) {
		c.becomes(catalog.Command, "runs a Python module")
		for _, w := range args {
			c.mention(w, c.st.dir)
		}
		return
	}
	// A file in the working folder comes before the installed module.
	top, _, _ := strings.Cut(args[0].s, ".")
	if c.st.dir != "" {
		c.trust(c.st.dir+"/"+top+".py", "the module")
		c.trust(c.st.dir+"/"+top, "the module")
	}
	if !c.inProject(c.st.dir) {
		entries, ok := c.listing(c.st.dir)
		if !ok || slices.ContainsFunc(entries, func(e effect.Entry) bool {
			return strings.Contains(e.Name, ".py") || path.Ext(e.Name) == ".so" || e.Dir && c.exists(c.st.dir+"/"+e.Name+"/__init__.py")
		}) {
			c.unsure("Python takes modules from the working folder, which is not part of the project.")
		}
	}
	c.becomes(catalog.Wrapper, "")
	c.run(args)
}

// xargsHook runs a command with the words of its input.
func xargsHook(c *call) {
	command := c.take()
	if len(command) == 0 {
		command = []word{literal("echo")}
	}
	items := []word{unknown(wild | split)}
	switch text := c.stdin.text.s; {
	case c.has("-a", "-d"):
	case c.stdin.names != nil && c.has("-0") && c.stdin.separated:
		items = c.stdin.names()
	case c.has("-0") || c.stdin.separated:
	case c.stdin.names != nil:
		items = c.splitNames(c.stdin.names(), c.st.dir)
	case c.stdin.known() && !strings.ContainsAny(text, `'"\`) && (!c.has("-I") || !strings.ContainsAny(text, " \t")):
		items = nil
		for field := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ' ' || r == '\t' || r == '\n' }) {
			items = append(items, literal(field))
		}
	}
	whole := c.stdin.known() && !c.has("-n", "-L")
	c.stdin = stream{}
	if mark, ok := c.flagValue("-I"); ok && mark.known() && mark.s != "" {
		c.runForEach(command, mark.s, items)
	} else if whole {
		c.run(append(slices.Clone(command), items...))
	} else {
		c.run(append(slices.Clone(command), listed(items)...))
	}
	c.stdout = stream{}
}

// runForEach runs a command once for each item, which takes the place of mark.
func (c *call) runForEach(command []word, mark string, items []word) {
	if len(items) == 0 {
		items = []word{unknown(wild)}
	}
	for _, item := range items {
		if !c.spend(len(command)) {
			return
		}
		args := slices.Clone(command)
		for i, w := range args {
			switch {
			case w.s == mark:
				args[i] = item
			case !strings.Contains(w.s, mark):
			case item.known() && c.spend(strings.Count(w.s, mark)*len(item.s)/64):
				args[i] = w.with(strings.ReplaceAll(w.s, mark, item.s))
			default:
				args[i] = word{s: strings.ReplaceAll(w.s, mark, gap), raw: w.raw, doubt: w.doubt | wild}
			}
		}
		c.run(args)
	}
}
