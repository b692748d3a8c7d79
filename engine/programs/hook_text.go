package programs

import (
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/programs/catalog"
	"chaperone/engine/programs/script"
	"chaperone/engine/shell"
)

// sedHook reads the script for the commands that write files or run programs.
func sedHook(c *call) {
	if c.has("-i") && len(c.operands) > 0 && c.operands[0].Text == "" {
		// BSD's sed takes the suffix as a word of its own.
		c.shift()
	}
	scripts := c.values("-e")
	if len(scripts) == 0 && !c.has("-f") {
		first, _ := c.shift()
		scripts = []shell.Word{first}
	}
	texts := make([]string, len(scripts))
	for i, w := range scripts {
		if texts[i] = strings.ReplaceAll(w.Text, shell.Gap, "1"); !w.Known() && (w.Doubt&^shell.Split != 0 || w.Files != nil) {
			c.unsure("The script is known only when the command runs.")
		}
	}
	c.scriptUses(script.Sed(strings.Join(texts, "\n")))
	for _, w := range c.take() {
		switch {
		case w.IsFiller():
		case c.has("-i"):
			c.rewrite(w)
		case w.Text != "-":
			c.file(effect.OpRead, w)
		}
	}
}

// rewrite is a file that a script edits in place. Any script can lose what the file held,
// so it counts as overwritten, unless the suffix after -i keeps it under another name.
func (c *call) rewrite(w shell.Word) {
	suffix, _ := c.flagValue("-i")
	if f := c.entry.Flag("-i"); f == nil || !f.Optional {
		suffix = shell.Word{}
	}
	plain := shell.ConsistsOf(suffix.Text, "._-~")
	if !plain {
		c.unsure("The backup may go to another folder.")
	}
	if suffix.Text == "" || !plain || !w.Known() {
		c.file(effect.OpReplace, w)
		return
	}
	backup := shell.Literal(w.Text + suffix.Text)
	if p := c.path(backup); p != "" && c.OriginInLine(p) == effect.Untouched {
		c.file(effect.OpMove, w)
		c.file(effect.OpChange, w)
	} else {
		// A second run overwrites the first one's backup.
		c.file(effect.OpReplace, w)
	}
	c.file(effect.OpReplace, backup)
}

func awkHook(c *call) {
	// gawk edits in place once its library "inplace" is loaded, by an option or by the program.
	op := effect.OpRead
	if c.has("-i") || strings.Contains(shell.Joined(c.rest).Text, `"inplace`) {
		op = effect.OpReplace
	}
	if !c.has("-f") {
		program, _ := c.shift()
		if !program.Known() && (program.Doubt&^shell.Split != 0 || program.Files != nil) {
			c.unsure("The program is known only when the command runs.")
		}
		uses := script.Awk(strings.ReplaceAll(program.Text, shell.Gap, "1"))
		if c.scriptUses(uses); uses.Unclear != "" {
			c.mentionsInCode(program.Text, c.st.Dir)
		}
	}
	for _, w := range c.take() {
		if name, _, ok := strings.Cut(w.Text, "="); w.Text != "-" && !w.IsFiller() && (!ok || !shell.ConsistsOf(name, "_")) {
			if c.file(op, w); strings.HasPrefix(w.Text, "/inet") {
				c.Is |= shell.Network
			}
		} else if !w.IsFiller() {
			c.apply(catalog.Role{}, w)
		}
	}
}

func (c *call) scriptUses(uses script.Uses) {
	if uses.Unclear != "" {
		c.unsure(uses.Unclear)
	}
	for _, name := range uses.Reads {
		c.file(effect.OpRead, shell.Literal(name))
	}
	for _, name := range uses.Writes {
		c.file(effect.OpReplace, shell.Literal(name))
	}
	for _, text := range uses.Runs {
		c.shellText(shell.Literal(text), nil)
	}
}

// inPlaceHook covers the tools whose arguments are not followed in full. Once one is told to write, any file that
// it names may be rewritten. As that is a guess, a file outside the project gets the kinds and counts as mentioned.
func inPlaceHook(c *call) {
	signs := catalog.Words("in-place-signs")
	if c.has("-p") || !signs.Has(c.name) && !slices.ContainsFunc(c.operands, func(w shell.Word) bool { return signs.Has(c.name + ":" + w.Text) }) {
		return
	}
	// The last role is that of the files.
	for _, w := range c.operands[min(max(0, len(c.Args)-1), len(c.operands)):] {
		if _, value, ok := strings.Cut(w.Text, "="); ok && strings.HasPrefix(w.Text, "--") {
			w = w.With(value)
		}
		switch p := c.path(w); {
		case w.Text == "" || w.Files == nil && !c.Exists(p):
		case w.Files != nil || c.InProject(p) || c.InAny(p, c.Env.Temp):
			c.rewrite(w)
		case c.Facts.Recoverable(c.Facts.Resolve(p)):
			c.Is |= shell.Outside
		default:
			c.Is |= shell.Outside | shell.Destroy
		}
	}
}
