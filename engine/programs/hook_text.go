package programs

import (
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/programs/catalog"
	"chaperone/engine/programs/script"
	"chaperone/engine/shell"
)

// sedHook reads the script for the commands that write files or run programs.
func sedHook(c *call) {
	suffix, _ := c.flagValue("-i")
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
	uses := script.Sed(strings.Join(texts, "\n"))
	c.scriptUses(uses)
	op := effect.OpRead
	if c.has("-i") {
		// With -n, or a script that drops every line, nothing of the file is kept.
		if op = effect.OpChange; c.has("-n") || uses.Empties {
			op = effect.OpReplace
		}
		if !shell.ConsistsOf(suffix.Text, "._-~") {
			c.unsure("The backup may go to another folder.")
		}
	}
	for _, w := range c.take() {
		if w.IsFiller() || w.Text == "-" && op == effect.OpRead {
			continue
		}
		if c.file(op, w); suffix.Text != "" && w.Known() {
			c.file(effect.OpReplace, shell.Literal(w.Text+suffix.Text))
		}
	}
}

func awkHook(c *call) {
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
	op := effect.OpRead
	if c.has("-i") {
		op = effect.OpChange // gawk's "inplace"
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
