package programs

import (
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/programs/catalog"
	"chaperone/engine/programs/script"
	"chaperone/engine/shell"
)

// applyOperands gives each operand its role. The roles before and after one that takes many are filled first.
func (c *call) applyOperands() {
	roles := c.Args
	if roles == nil && c.Is&^shell.Harmless != 0 {
		roles = []catalog.Role{{Name: "mention", Many: true}}
	}
	many := slices.IndexFunc(roles, func(r catalog.Role) bool { return r.Many })
	var paths []shell.Word
	for i, w := range c.operands {
		at := i
		if many >= 0 && i > many {
			at = max(many, len(roles)-(len(c.operands)-i))
		} else if many >= 0 && i == many && len(c.operands) < len(roles) {
			at = many + 1
		}
		if at >= len(roles) {
			c.unsureOf(w, "The argument "+c.Show(w)+" of "+c.title+" is not known.")
			c.mention(w, c.st.Dir)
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
		case w.IsFiller() && role.Many:
			continue
		case !role.Many && (w.Files != nil || w.Doubt&shell.Split != 0 && !w.Numeric()) && len(roles) > 1:
			c.unsure("The argument " + c.Show(w) + " may be several words or none.")
		}
		if c.apply(role, w); role.Name != "" && role.Name != "jq" {
			paths = append(paths, w)
		}
		if c.puzzled && role.Name == "" && c.entry.Is&^shell.Harmless == 0 && !c.entry.Plain {
			// An unknown flag may have taken this word as its file.
			c.mention(w, c.st.Dir)
		}
	}
	if c.subject == "" && strings.Contains(c.Does, "{}") && slices.ContainsFunc(roles, func(r catalog.Role) bool { return r.Name != "" }) {
		if c.subject = c.Enumerate(paths); c.subject == "" {
			c.operands = nil
		}
	}
}

// apply reports the use of one argument. docs/contributing/catalog.md lists the roles.
func (c *call) apply(role catalog.Role, w shell.Word) {
	if role.Choices != nil && (!w.Known() || !role.Choices.Has(w.Text)) {
		c.unsureOf(w, "The argument "+c.Show(w)+" of "+c.title+" is not known.")
		c.mention(w, c.st.Dir)
	}
	if w.Doubt&shell.Private != 0 && c.Is&^shell.Harmless == 0 {
		c.unsure(shell.Brief(w.Raw) + " comes from the environment, and may hold a credential.")
	}
	if role.Name != "" {
		roleNamed(role.Name)(c, w)
	}
}

func roleNamed(name string) func(*call, shell.Word) {
	switch name {
	case "list", "read", "create", "change", "replace", "delete":
		return func(c *call, w shell.Word) {
			if w.Text != "-" || name != "read" {
				c.file(effect.Op(name), w)
			}
		}
	case "tree":
		return func(c *call, w shell.Word) { c.tree(effect.OpRead, w, nil) }
	case "wipe":
		return func(c *call, w shell.Word) { c.tree(effect.OpDelete, w, nil) }
	case "mention":
		return func(c *call, w shell.Word) { c.mention(w, c.st.Dir) }
	case "code":
		return func(c *call, w shell.Word) { c.inlineCode(w.Text) }
	case "cd", "run", "script":
		// These are applied before the others, or to several words at once.
		return func(*call, shell.Word) {}
	case "source":
		return (*call).source
	case "format":
		return (*call).format
	case "rewrite":
		return (*call).rewrite
	case "out":
		return (*call).output
	case "config":
		return (*call).config
	case "envfile":
		return (*call).envFile
	case "name":
		return (*call).plainName
	case "shell":
		return func(c *call, w shell.Word) {
			if manager, task, ok := strings.Cut(w.Text, ":"); ok && c.name == "concurrently" && slices.Contains([]string{"npm", "pnpm", "yarn", "bun"}, manager) {
				w = w.With(manager + " run " + task)
			}
			c.shellText(w, nil)
		}
	case "jq":
		return (*call).jqProgram
	case "url":
		return (*call).address
	case "rev":
		return (*call).revision
	case "pathspec":
		return func(c *call, w shell.Word) { c.pathspec(effect.OpRead, w) }
	case "patch":
		return (*call).patch
	case "columns":
		return func(c *call, w shell.Word) {
			if !w.Known() || strings.Contains(strings.ToLower(w.Text), "env") {
				c.unsure("It may print the environment of processes.")
			}
		}
	case "classpath":
		return func(c *call, w shell.Word) {
			for entry := range strings.SplitSeq(w.Text, ":") {
				c.work(w.With(entry))
			}
		}
	case "goflags":
		return (*call).goToolFlags
	case "profile":
		return func(c *call, w shell.Word) {
			if c.plainName(w); isRisky(nameWords(w.Text)) {
				c.unsure("The profile " + c.Show(w) + " may make the build publish or use live systems.")
			}
		}
	case "task":
		return func(c *call, w shell.Word) {
			// Rake hands the value to a shell.
			if name, file, _ := strings.Cut(w.Text, "="); c.name == "rake" && (name == "TEST" || name == "SPEC") && w.Known() && shell.ConsistsOf(file, "_-./:") {
				c.source(w.With(file))
			} else {
				c.requireOrdinary(w, false)
			}
		}
	}
	return nil
}

// target strips what tools add to a path: Go's "/...", pytest's "::test" and a line number.
func target(w shell.Word) shell.Word {
	s, _, _ := strings.Cut(w.Text, "::")
	if at := strings.Index(s, "..."); at >= 0 {
		s = s[:strings.LastIndex(s[:at], "/")+1] + "."
	}
	if at := strings.LastIndexByte(s, ':'); at > 1 && shell.IsDigits(s[at+1:]) {
		s = s[:at]
	}
	if s == w.Text {
		return w
	}
	return w.With(s)
}

// source is a file, folder or package that a tool builds or checks.
func (c *call) source(w shell.Word) {
	switch {
	case w.Text == "-" && c.entry.Family == "native" && c.Is&shell.Build != 0:
		c.unsure("It compiles its input, which may include any file.")
		c.mentionsInCode(c.stdin.Content.Text, c.st.Dir)
	case w.Text == "-":
	case strings.Contains(w.Text, "{") && (strings.Contains(w.Text, "..") || strings.Contains(w.Text, "{/") || strings.Contains(w.Text, ",/")):
		c.unsure("The pattern " + c.Show(w) + " may lead out of the project.")
	case strings.HasPrefix(w.Text, "@") && strings.Index(w.Text, "/") < 2 || strings.HasPrefix(w.Text, "@") && c.Exists(c.path(w.With(w.Text[1:]))):
		c.unsure("More arguments may be read from " + shell.Brief(w.Text[1:]) + ".")
		c.mention(w, c.st.Dir)
	case strings.HasPrefix(w.Text, "-"):
		c.unsureOf(w, "The option "+c.Show(w)+" of "+c.title+" is not known.")
	case strings.Contains(w.Text, "://") || strings.HasPrefix(w.Text, "npm:") || strings.HasPrefix(w.Text, "jsr:"):
		c.Is |= shell.Network | shell.Command
		c.address(w)
	case w.Text == shell.Gap && w.Doubt&^shell.Split == shell.Token:
		// A list of the project's packages.
	case !w.Known() && w.Files == nil && c.Is&shell.Build != 0 && c.excuses(w):
	case w.Files != nil && w.Files.Filter != nil:
		c.file(effect.OpRead, w)
		c.work(w)
	default:
		c.work(target(w))
	}
}

// format is a file or folder that a formatter rewrites.
func (c *call) format(w shell.Word) {
	c.source(w)
	if w = target(w); w.Text != "-" && (w.Files != nil || !c.IsFolder(c.path(w)) || !c.InProject(c.path(w))) {
		c.file(effect.OpChange, w)
	}
}

// output is a file that a tool overwrites, or a folder that it fills and may empty first.
func (c *call) output(w shell.Word) {
	switch p := c.path(w); {
	case w.Text == "-":
	case c.IsFolder(p) && slices.Contains(c.Env.Temp, p):
		c.file(effect.OpChange, w)
	case c.IsFolder(p):
		c.file(effect.OpReplace, w)
		c.Wrote(effect.Access{Op: effect.OpChange, Path: p, Deep: true})
	default:
		c.file(effect.OpReplace, w)
	}
}

// config is a file that decides what a tool runs.
func (c *call) config(w shell.Word) {
	if p := c.file(effect.OpRead, w); p != "" && (!c.InProject(p) || strings.ContainsAny(w.Text, "{=") || strings.Contains(w.Text, "://")) {
		c.unsure("The settings in " + c.Show(w) + " are not the project's own.")
	} else if p != "" {
		c.trust(p, "the settings file")
	}
}

// envFile is a file of variables. The project's own recipes may load one, as that shows the agent nothing.
func (c *call) envFile(w shell.Word) {
	if len(c.Recipes) == 0 || c.Part.Class&shell.Command != 0 {
		c.file(effect.OpRead, w)
		c.unsure("It loads variables, which may change what runs.")
	}
}

// plainName is a word that a tool would load as code if it were a path.
func (c *call) plainName(w shell.Word) {
	if !w.Known() || !shell.ConsistsOf(w.Text, "_-,:+ ") {
		c.unsureOf(w, "The value "+c.Show(w)+" may name code or a file.")
		c.mention(w, c.st.Dir)
	}
}

// goToolFlags is the value of -ldflags or -gcflags, in which a flag such as -extld names a program.
func (c *call) goToolFlags(w shell.Word) {
	plain := w.Files == nil && w.Doubt&(shell.Wild|shell.Filler) == 0
	for field := range strings.FieldsSeq(strings.TrimPrefix(w.Text, "all=")) {
		field = strings.Trim(field, `'"`)
		plain = plain && (catalog.Words("go-tool-flags").Has(field) || !strings.HasPrefix(field, "-") && !strings.HasPrefix(field, "@") && strings.Contains(field, "=") && !strings.Contains(field, "=-"))
	}
	if !plain {
		c.unsureOf(w, "The flags "+c.Show(w)+" may name a program to run.")
	}
}

func (c *call) jqProgram(w shell.Word) {
	if c.name == "yq" && c.Exists(c.path(w)) && !c.IsFolder(c.path(w)) {
		// yq takes a lone file in place of the expression.
		if c.file(effect.OpRead, w); c.has("-i") {
			c.rewrite(w)
		}
	}
	if w.Doubt&(shell.Wild|shell.Token|shell.Filler) != 0 || w.Files != nil || !script.PlainQuery(w.Text) {
		c.unsure("The query may read the environment or other files.")
		c.mentionsInCode(w.Text, c.st.Dir)
	}
}

// inlineCode reports what a program's text plainly names, deletes, runs and reaches.
func (c *call) inlineCode(text string) {
	c.mentionsInCode(text, c.st.Dir)
	c.plainCalls(script.Code(text))
}

func (c *call) plainCalls(calls script.Calls) {
	if calls.Online {
		c.Is |= shell.Network
	}
	for _, name := range calls.Deletes {
		if name == "" {
			c.tree(effect.OpDelete, shell.Unknown(shell.Wild), nil)
		} else {
			c.tree(effect.OpDelete, shell.Literal(name), nil)
		}
	}
	for _, command := range calls.Runs {
		c.Inner(strings.ReplaceAll(command, shell.Gap, "${unknown}"), c.st.Child(nil), shell.Stream{})
	}
}

// run judges the command that a wrapper starts.
func (c *call) run(args []shell.Word) {
	if len(args) > 0 {
		c.stdout, _ = c.Run(args, c.st, c.stdin)
	}
}

// shellText judges text that a program hands to a new shell.
func (c *call) shellText(w shell.Word, args []shell.Word) {
	if w.Doubt&(shell.Wild|shell.Token|shell.Filler) != 0 || w.Files != nil {
		c.unsure("The shell text is known only when the command runs.")
		c.Is |= shell.Command
	}
	// What is known of the text may still show a secret or something worse.
	c.Inner(strings.ReplaceAll(w.Text, shell.Gap, "${unknown}"), c.st.Child(args), c.stdin)
}
