package shell

import (
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/shell/catalog"
	"chaperone/engine/shell/script"
)

// applyOperands gives each operand its role. The roles before and after one that takes many are filled first.
func (c *call) applyOperands() {
	roles := c.Args
	if roles == nil && c.Is&^catalog.Harmless != 0 {
		roles = []catalog.Role{{Name: "mention", Many: true}}
	}
	many := slices.IndexFunc(roles, func(r catalog.Role) bool { return r.Many })
	var paths []word
	for i, w := range c.operands {
		at := i
		if many >= 0 && i > many {
			at = max(many, len(roles)-(len(c.operands)-i))
		} else if many >= 0 && i == many && len(c.operands) < len(roles) {
			at = many + 1
		}
		if at >= len(roles) {
			c.unsure("The argument " + c.show(w) + " of " + c.title + " is not known.")
			c.mention(w, c.st.dir)
			continue
		}
		role := roles[at]
		switch {
		case role.Name == "run":
			c.run(c.operands[i:])
			return
		case role.Name == "script":
			c.runCode(w, c.operands[i+1:])
			return
		case w.isFiller() && role.Many:
			continue
		case !role.Many && (w.set != nil || w.doubt&split != 0 && !w.numeric()) && len(roles) > 1:
			c.unsure("The argument " + c.show(w) + " may be several words or none.")
		}
		if c.apply(role, w); role.Name != "" && role.Name != "jq" {
			paths = append(paths, w)
		}
		if c.puzzled && role.Name == "" && c.entry.Is&^catalog.Harmless == 0 && !c.entry.Plain {
			// An unknown flag may have taken this word as its file.
			c.mention(w, c.st.dir)
		}
	}
	if c.subject == "" && strings.Contains(c.Does, "{}") && slices.ContainsFunc(roles, func(r catalog.Role) bool { return r.Name != "" }) {
		if c.subject = c.enumerate(paths); c.subject == "" {
			c.operands = nil
		}
	}
}

// apply reports the use of one argument. docs/commands.md lists the roles.
func (c *call) apply(role catalog.Role, w word) {
	if role.Choices != nil && (!w.known() || !role.Choices.Has(w.s)) {
		c.unsure("The argument " + c.show(w) + " of " + c.title + " is not known.")
		c.mention(w, c.st.dir)
	}
	if w.doubt&private != 0 && c.Is&^catalog.Harmless == 0 {
		c.unsure(brief(w.raw) + " comes from the environment, and may hold a credential.")
	}
	if role.Name != "" {
		roleNamed(role.Name)(c, w)
	}
}

func roleNamed(name string) func(*call, word) {
	switch name {
	case "list", "read", "create", "change", "replace", "delete":
		return func(c *call, w word) {
			if w.s != "-" || name != "read" {
				c.file(effect.Op(name), w)
			}
		}
	case "tree":
		return func(c *call, w word) { c.tree(effect.OpRead, w, nil) }
	case "wipe":
		return func(c *call, w word) { c.tree(effect.OpDelete, w, nil) }
	case "mention":
		return func(c *call, w word) { c.mention(w, c.st.dir) }
	case "code":
		return func(c *call, w word) { c.inlineCode(w.s) }
	case "cd", "run", "script":
		// These are applied before the others, or to several words at once.
		return func(*call, word) {}
	case "source":
		return (*call).source
	case "format":
		return (*call).format
	case "out":
		return (*call).output
	case "config":
		return (*call).config
	case "envfile":
		return (*call).envFile
	case "name":
		return (*call).plainName
	case "shell":
		return func(c *call, w word) { c.shellText(w, nil) }
	case "jq":
		return (*call).jqProgram
	case "url":
		return (*call).address
	case "rev":
		return (*call).revision
	case "pathspec":
		return func(c *call, w word) { c.pathspec(effect.OpRead, w) }
	case "patch":
		return (*call).patch
	case "columns":
		return func(c *call, w word) {
			if !w.known() || strings.Contains(strings.ToLower(w.s), "env") {
				c.unsure("It may print the environment of processes.")
			}
		}
	case "classpath":
		return func(c *call, w word) {
			for entry := range strings.SplitSeq(w.s, ":") {
				c.work(w.with(entry))
			}
		}
	case "goflags":
		return (*call).goToolFlags
	case "profile":
		return func(c *call, w word) {
			if c.plainName(w); isRisky(nameWords(w.s)) {
				c.unsure("The profile " + c.show(w) + " may make the build publish or use live systems.")
			}
		}
	case "task":
		return func(c *call, w word) { c.requireOrdinary(w, false) }
	}
	return nil
}

// target strips what tools add to a path: Go's "/...", pytest's "::test" and a line number.
func target(w word) word {
	s, _, _ := strings.Cut(w.s, "::")
	if at := strings.Index(s, "..."); at >= 0 {
		s = s[:strings.LastIndex(s[:at], "/")+1] + "."
	}
	if at := strings.LastIndexByte(s, ':'); at > 1 && isDigits(s[at+1:]) {
		s = s[:at]
	}
	if s == w.s {
		return w
	}
	return w.with(s)
}

// source is a file, folder or package that a tool builds or checks.
func (c *call) source(w word) {
	switch {
	case w.s == "-" && c.entry.Family == "native" && c.Is&catalog.Build != 0:
		c.unsure("It compiles its input, which may include any file.")
		c.mentionsInCode(c.stdin.text.s, c.st.dir)
	case w.s == "-":
	case strings.Contains(w.s, "{") && (strings.Contains(w.s, "..") || strings.Contains(w.s, "{/") || strings.Contains(w.s, ",/")):
		c.unsure("The pattern " + c.show(w) + " may lead out of the project.")
	case strings.HasPrefix(w.s, "@") && !strings.Contains(w.s, "/") || strings.HasPrefix(w.s, "@") && c.exists(c.path(w.with(w.s[1:]))):
		c.unsure("More arguments may be read from " + brief(w.s[1:]) + ".")
		c.mention(w, c.st.dir)
	case strings.HasPrefix(w.s, "-"):
		c.unsure("The option " + c.show(w) + " of " + c.title + " is not known.")
	case strings.Contains(w.s, "://") || strings.HasPrefix(w.s, "npm:") || strings.HasPrefix(w.s, "jsr:"):
		c.Is |= catalog.Network | catalog.Command
		c.address(w)
	case w.s == gap && w.doubt&^split == token:
		// A list of the project's packages.
	case w.set != nil && w.set.filter != nil:
		c.file(effect.OpRead, w)
		c.work(w)
	default:
		c.work(target(w))
	}
}

// format is a file or folder that a formatter rewrites.
func (c *call) format(w word) {
	c.source(w)
	if w = target(w); w.s != "-" && (w.set != nil || !c.isFolder(c.path(w)) || !c.inProject(c.path(w))) {
		c.file(effect.OpChange, w)
	}
}

// output is a file that a tool overwrites, or a folder that it fills and may empty first.
func (c *call) output(w word) {
	switch p := c.path(w); {
	case w.s == "-":
	case c.isFolder(p) && slices.Contains(c.env.Temp, p):
		c.file(effect.OpChange, w)
	case c.isFolder(p):
		c.file(effect.OpReplace, w)
		c.wrote(effect.Access{Op: effect.OpChange, Path: p, Deep: true})
	default:
		c.file(effect.OpReplace, w)
	}
}

// config is a file that decides what a tool runs.
func (c *call) config(w word) {
	if p := c.file(effect.OpRead, w); p != "" && (!c.inProject(p) || strings.ContainsAny(w.s, "{=") || strings.Contains(w.s, "://")) {
		c.unsure("The settings in " + c.show(w) + " are not the project's own.")
	} else if p != "" {
		c.trust(p, "the settings file")
	}
}

// envFile is a file of variables. The project's own recipes may load one, as that shows the agent nothing.
func (c *call) envFile(w word) {
	if len(c.recipes) == 0 || c.part.class&catalog.Command != 0 {
		c.file(effect.OpRead, w)
		c.unsure("It loads variables, which may change what runs.")
	}
}

// plainName is a word that a tool would load as code if it were a path.
func (c *call) plainName(w word) {
	if !w.known() || !consistsOf(w.s, "_-,:+ ") {
		c.unsure("The value " + c.show(w) + " may name code or a file.")
		c.mention(w, c.st.dir)
	}
}

// goToolFlags is the value of -ldflags or -gcflags, in which a flag such as -extld names a program.
func (c *call) goToolFlags(w word) {
	plain := w.set == nil && w.doubt&(wild|filler) == 0
	for field := range strings.FieldsSeq(strings.TrimPrefix(w.s, "all=")) {
		field = strings.Trim(field, `'"`)
		plain = plain && (catalog.Words("go-tool-flags").Has(field) || !strings.HasPrefix(field, "-") && !strings.HasPrefix(field, "@") && strings.Contains(field, "=") && !strings.Contains(field, "=-"))
	}
	if !plain {
		c.unsure("The flags " + c.show(w) + " may name a program to run.")
	}
}

func (c *call) jqProgram(w word) {
	if c.name == "yq" && c.exists(c.path(w)) && !c.isFolder(c.path(w)) {
		// yq takes a lone file in place of the expression.
		if c.file(effect.OpRead, w); c.has("-i") {
			c.file(effect.OpChange, w)
		}
	}
	if w.doubt&(wild|token|filler) != 0 || w.set != nil || !script.PlainQuery(w.s) {
		c.unsure("The query may read the environment or other files.")
		c.mentionsInCode(w.s, c.st.dir)
	}
}

// inlineCode reports what a program's text plainly names, deletes, runs and reaches.
func (c *call) inlineCode(text string) {
	c.mentionsInCode(text, c.st.dir)
	calls := script.Code(text)
	if calls.Online {
		c.Is |= catalog.Network
	}
	for _, name := range calls.Deletes {
		if name == "" {
			c.tree(effect.OpDelete, unknown(wild), nil)
		} else {
			c.tree(effect.OpDelete, literal(name), nil)
		}
	}
	for _, command := range calls.Runs {
		c.inner(strings.ReplaceAll(command, gap, "${unknown}"), c.st.child(nil), stream{})
	}
}

// run judges the command that a wrapper starts.
func (c *call) run(args []word) {
	if len(args) > 0 {
		c.wrapped++
		c.invoke(args, c.st, c.stdin)
		c.wrapped--
		c.stdout = c.out
	}
}

// shellText judges text that a program hands to a new shell.
func (c *call) shellText(w word, args []word) {
	if w.doubt&(wild|token|filler) != 0 || w.set != nil {
		c.unsure("The shell text is known only when the command runs.")
		c.Is |= catalog.Command
	}
	// What is known of the text may still show a secret or something worse.
	c.inner(strings.ReplaceAll(w.s, gap, "${unknown}"), c.st.child(args), c.stdin)
}
