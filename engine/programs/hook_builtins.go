package programs

import (
	"path"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"chaperone/engine/effect"
	"chaperone/engine/programs/catalog"
	"chaperone/engine/shell"
)

// cdHook follows cd, pushd and popd. Unless the folder is sure to be entered, both outcomes are kept.
func cdHook(c *call) {
	operands := c.take()
	to := c.Variable("HOME", c.st)
	switch {
	case c.name == "popd" || len(operands) > 1 || c.name == "pushd" && (len(operands) == 0 || strings.HasPrefix(operands[0].Text, "+")):
		to = shell.Unknown(shell.Wild)
	case len(operands) == 0:
		c.subject = "the home folder"
	case operands[0].Text == "-" && c.st.Back != "":
		to = shell.Literal(c.st.Back)
	case operands[0].Text == "-":
		to = shell.Unknown(shell.Wild)
	default:
		to = operands[0]
	}
	if c.name == "popd" && c.pushes == 1 && c.st.Back != "" && c.moves == 1 {
		to = shell.Literal(c.st.Back)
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
	f := shell.Flow{OK: shell.States{c.st.In(physical)}}
	if physical != "" {
		// The shell takes ".." before links, and after them only if that fails.
		if logical := path.Clean(c.Rooted(to.Text, c.st.Dir)); c.has("-P") {
			f.OK[0].Dir = c.Facts.Resolve(physical)
		} else if logical != physical && c.Facts.Resolve(logical) == c.Facts.Resolve(physical) {
			f.OK[0].Dir = logical
		} else if logical != physical {
			f.OK = append(f.OK, c.st.In(logical))
		}
	}
	if len(f.OK) > 1 || !c.CanEnter(physical) {
		f.Failed = shell.States{c.st}
	} else if c.name == "cd" && (len(operands) == 0 || operands[0].Text != "-") {
		c.stdout = shell.Printed(shell.Literal(""))
	}
	c.after = &f
}

// jumpHook follows the builtins that only steer the flow.
func jumpHook(c *call) {
	here := shell.States{c.st}
	f := shell.Either(here)
	switch c.name {
	case "exit":
		if len(c.operands) == 0 || len(c.operands) == 1 && c.operands[0].Numeric() {
			f = shell.Flow{}
		}
	case "break", "continue", "return":
		// Outside a loop or function these do nothing, so the next command is reached too.
		c.Jump(c.st)
	case "true", ":":
		f.Failed = nil
		c.stdout = shell.Printed(shell.Literal(""))
	case "shift":
		f = shell.Either(shell.States{c.st.WithArgs(nil)})
	}
	c.after = &f
}

// builtinHook opens command and builtin, which run in the shell itself.
func builtinHook(c *call) {
	if operands := c.operands; c.Is == shell.Wrapper && len(operands) > 0 {
		c.take()
		c.stdout, c.after = c.Run(operands, c.st, c.stdin)
	}
}

func evalHook(c *call) {
	text := shell.Joined(c.take())
	if c.name != "eval" {
		c.shellText(text, nil)
		return
	}
	if !text.Known() {
		c.unsure("The shell text is known only when the command runs.")
	}
	f := c.Inner(strings.ReplaceAll(text.Text, shell.Gap, "${unknown}"), c.st, c.stdin)
	c.after = &f
}

// aliasHook judges the text that alias and trap keep for later.
func aliasHook(c *call) {
	for i, w := range c.take() {
		if _, text, ok := strings.Cut(w.Text, "="); ok && c.name == "alias" {
			c.shellText(w.With(text), nil)
		} else if c.name == "trap" && i == 0 && w.Known() {
			c.Inner(w.Text, c.st, shell.Stream{})
		}
	}
}

// readHook follows read and unset, which name variables.
func readHook(c *call) {
	names := c.take()
	if len(names) == 0 {
		names = []shell.Word{shell.Literal("REPLY")}
	}
	value := shell.Unknown(shell.Wild | c.stdin.Content.Doubt&shell.Private)
	if c.name == "unset" {
		value = shell.Unknown(shell.Wild)
	}
	if c.name == "read" && c.stdin.Tokens() && c.only("-r") {
		value = c.stdin.Content
	}
	if c.name == "read" && c.stdin.Names != nil && len(names) == 1 && c.only("-r") {
		if set, ok := commonSet(c.SplitNames(c.stdin.Names(), c.st.Dir)); ok {
			value = set
		}
	}
	st := c.st
	for _, name := range names {
		if !syntax.ValidName(name.Text) {
			c.unsure("The name " + c.Show(name) + " could be evaluated as code.")
		} else if v, _ := st.Lookup(name.Text); c.name == "unset" && !v.Exported && !c.SteersShell(name.Text) {
			st = st.Set(name.Text, value, false)
		} else {
			st = c.SetVariable(st, name.Text, value, false)
		}
	}
	f := shell.Flow{OK: shell.States{st}, Failed: shell.States{st.Merge(c.st)}}
	c.after = &f
}

// commonSet gives the set of the search that listed the files, if they all come from one.
func commonSet(files []shell.Word) (shell.Word, bool) {
	if len(files) == 1 && files[0].Files != nil {
		return files[0], true
	}
	if len(files) == 0 || files[0].FoundBy == nil {
		return shell.Word{}, false
	}
	for _, w := range files {
		if w.FoundBy != files[0].FoundBy {
			return shell.Word{}, false
		}
	}
	return shell.Word{Text: files[0].FoundBy.Root, Raw: files[0].FoundBy.Root, Files: files[0].FoundBy}, true
}

// setHook allows the options of set that only make a script stricter or louder.
func setHook(c *call) {
	c.DotGlobs = c.DotGlobs || c.name != "set"
	args := c.take()
	if c.name != "set" {
		return
	}
	if len(args) == 0 {
		c.becomes(shell.Command, "prints the environment, which may hold credentials")
	}
	for i := 0; i < len(args); i++ {
		s := args[i].Text
		letters, named := strings.CutSuffix(s, "o")
		known := len(s) > 1 && strings.ContainsAny(s[:1], "-+") && strings.Trim(letters[1:], "euxvE") == ""
		if named {
			i++
			known = known && i < len(args) && catalog.Words("harmless-shell-options").Has(args[i].Text)
		}
		if !known {
			c.unsure("It changes how the shell reads the commands after it.")
			f := shell.Either(shell.States{c.st.WithArgs(nil)})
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
	case len(operands) == 1 && path.Base(p) == "activate" && catalog.Words("tool-folders").Has(path.Dir(p)) && c.InProject(path.Dir(p)):
		if c.file(effect.OpRead, file); c.trust(path.Dir(p), "the environment") {
			c.becomes(shell.Build, "selects the project's Python environment")
		}
	case len(operands) == 1 && catalog.Words("toolchain-scripts").Has(c.fromHome(p)):
		if c.file(effect.OpRead, file); c.trust(p, "the script") {
			c.becomes(shell.Build, "selects the user's installed tools")
		}
	case strings.Contains(path.Base(p), ".env"):
		c.envFile(file)
	case shell.IsStream(file.Text, false):
		c.runInput()
	default:
		c.runScript(file, operands[1:])
	}
}

func echoHook(c *call) {
	operands, end := c.operands, "\n"
	if len(operands) > 0 && operands[0].Text == "-n" {
		operands, end = operands[1:], ""
	}
	// Shells differ on options and backslashes.
	if text := shell.Joined(operands); !strings.Contains(text.Text, `\`) && !strings.HasPrefix(text.Text, "-") {
		text.Text += end
		c.stdout = shell.Printed(text)
	}
}

func printfHook(c *call) {
	if len(c.operands) == 0 {
		return
	}
	format, args := c.operands[0], c.operands[1:]
	if format.Text == "--" && len(args) > 0 {
		format, args = args[0], args[1:]
	} else if strings.HasPrefix(format.Text, "-v") || format.MayBeFlag() {
		c.unsure("It may set a variable.")
		f := shell.Either(shell.States{{Dir: c.st.Dir, Back: c.st.Back}})
		c.after = &f
	}
	if len(args) > 0 && (format.Doubt&shell.Wild != 0 || assignsByFormat(format.Text)) {
		c.unsure("Its format may set a variable.")
	}
	if c.Dialect == "zsh" && len(args) > 0 && strings.Count(format.Text, "%") != strings.Count(format.Text, "%s") && !shell.Joined(args).Numeric() {
		c.unsure("zsh evaluates the arguments of a numeric format.")
	}
	text := strings.ReplaceAll(format.Text, `\n`, "\n")
	if all := shell.Joined(args); format.Known() && all.Known() && !strings.Contains(text, `\`) {
		switch slots := strings.Count(text, "%"); {
		case slots == 0:
			c.stdout = shell.Printed(shell.Literal(text))
		case slots == 1 && strings.Contains(text, "%s") && len(args) > 0 && c.Spend(len(args)*len(text)/64):
			var b strings.Builder
			for _, arg := range args {
				b.WriteString(strings.Replace(text, "%s", arg.Text, 1))
			}
			c.stdout = shell.Printed(shell.Literal(b.String()))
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
		if c.st.Dir != "" && len(c.flags) == 0 {
			c.stdout = shell.Printed(shell.Literal(c.st.Dir + "\n"))
		}
		return
	}
	if text := shell.Joined(c.operands); len(c.operands) == 0 || len(c.operands) > 2 || !text.Known() || strings.Contains(" "+text.Text, " -") {
		return
	}
	name := strings.TrimRight(c.operands[0].Text, "/")
	dir, base := path.Split(name)
	switch {
	case name == "":
	case c.name == "basename" && len(c.operands) == 2 && c.operands[1].Text != base:
		c.stdout = shell.Printed(shell.Literal(strings.TrimSuffix(base, c.operands[1].Text) + "\n"))
	case c.name == "basename":
		c.stdout = shell.Printed(shell.Literal(base + "\n"))
	case len(c.operands) == 2:
	case dir == "":
		c.stdout = shell.Printed(shell.Literal(".\n"))
	case strings.Trim(dir, "/") != "":
		c.stdout = shell.Printed(shell.Literal(strings.TrimRight(dir, "/") + "\n"))
	}
}

const chaperoneVeto = "an agent may run no chaperone command but check"

func isChaperone(name string) bool {
	return name == "chaperone" || name == "chaperone-desktop" || name == "chaperone-run"
}

func chaperoneHook(c *call) { c.Part.Veto = chaperoneVeto }

// testHook judges test and [. Its -v evaluates a subscript, so no unknown word may stand where an operator can.
func testHook(c *call) {
	args := c.operands
	if n := len(args); c.name == "[" && n > 0 {
		args = args[:n-1]
	}
	for i, w := range args {
		afterOperator := i > 0 && args[i-1].Known() && isTestOperator(args[i-1].Text)
		beforeOperator := i+1 == len(args) || args[i+1].Known() && isTestOperator(args[i+1].Text)
		if w.Text == "-v" || w.Text == "-R" || w.MayBeFlag() && (w.Doubt&shell.Split != 0 || !afterOperator && !beforeOperator) {
			c.unsure("A word of the test could be evaluated as code.")
		}
		if afterOperator && w.Known() && len(args[i-1].Text) == 2 && args[i-1].Text[0] == '-' && !isTestOperator(w.Text) {
			c.file(effect.OpList, w)
		}
	}
}

func isTestOperator(s string) bool {
	return s == "=" || s == "==" || s == "!=" || len(s) > 1 && len(s) <= 3 && s[0] == '-' && s != "-a" && s != "-o"
}
