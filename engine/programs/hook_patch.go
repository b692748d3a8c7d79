package programs

import (
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/shell"
)

// patchHook covers a patch that is given no file, and so changes those that it names beneath the working folder.
func patchHook(c *call) {
	if len(c.operands) == 0 && !c.has("-o", "--dry-run") {
		c.file(effect.OpChange, shell.Literal("."))
	}
}

// patch reports the files that a patch changes. One that cannot be read beforehand is a command.
func (c *call) patch(w shell.Word) {
	text, known := c.stdin.Content.Text, c.stdin.Known()
	if w.Text != "-" {
		p := c.file(effect.OpRead, w)
		if p != "" && c.Is&shell.Read == 0 {
			text, known = c.codeIn(p)
		}
		known = known && p != "" && c.OriginInLine(p) == effect.Untouched && !c.Parallel
	}
	if c.Is&shell.Read != 0 {
		return
	}
	base := c.st.Dir
	if root := c.treeOf(base); c.name == "git" && root != "" && root != c.Facts.Resolve(base) {
		known = false
	}
	changed := 0
	previous := ""
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		for _, odd := range []string{"rename ", "copy ", "GIT binary", "Binary files", "new file mode 12", "old mode", "deleted file", "Index:", "*** "} {
			known = known && !strings.HasPrefix(line, odd)
		}
		if name, ok := strings.CutPrefix(line, "diff --git "); ok {
			from, to, _ := strings.Cut(name, " ")
			if known = known && strings.HasPrefix(from, "a/") && to == "b/"+from[2:]; known {
				c.file(effect.OpChange, shell.Literal(from[2:]))
			}
		}
		if to, ok := strings.CutPrefix(line, "+++ "); ok && strings.HasPrefix(previous, "--- ") {
			name, plain := strings.CutPrefix(to, "b/")
			known = known && plain && shell.ConsistsOf(name, "/._-@+") && (previous == "--- a/"+name || previous == "--- /dev/null")
			c.file(effect.OpChange, shell.Literal(name))
			changed++
		}
		previous = line
	}
	if !known || changed == 0 {
		c.unsure("The files that the patch changes are not all known.")
		c.Touch(effect.Access{Op: effect.OpWork}, shell.Literal("."), base)
	}
}

// applyPatchHook reports the files that a patch in the format of OpenAI's agents changes. It is the argument, or else the input.
func applyPatchHook(c *call) {
	patch, known := c.stdin.Content, c.stdin.Known()
	if operands := c.take(); len(operands) > 0 {
		patch, known = operands[0], len(operands) == 1 && operands[0].Known()
	}
	var files []shell.Word
	for line := range strings.Lines(patch.Text) {
		header, isHeader := strings.CutPrefix(strings.TrimSpace(line), "*** ")
		verb, name, _ := strings.Cut(header, ": ")
		w := shell.Literal(name)
		switch {
		case !isHeader || header == "Begin Patch" || header == "End Patch" || header == "End of File":
			continue
		case verb == "Update File":
			c.file(effect.OpChange, w)
		case verb == "Add File":
			c.file(effect.OpReplace, w)
		case verb == "Delete File":
			c.file(effect.OpDelete, w)
		case verb == "Move to" && len(files) > 0:
			c.file(effect.OpDelete, files[len(files)-1])
			c.file(effect.OpReplace, w)
		default:
			known = false
		}
		files, known = append(files, w), known && name == strings.TrimSpace(name)
	}
	if c.subject = c.Enumerate(files); !known || len(files) == 0 {
		c.unsure("The files that the patch changes are not all known.")
	}
}
