package programs

import (
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/shell"
)

// tarHook judges tar. An archive may hold any names, so unpacking it is never harmless.
func tarHook(c *call) {
	if len(c.rest) > 0 && c.rest[0].Known() && shell.ConsistsOf(c.rest[0].Text, "") && c.rest[0].Text != "" {
		// The old form, "tar czf out.tgz src", has no dash and takes its values in order.
		args, values := []shell.Word{shell.Literal(c.name)}, c.rest[1:]
		for _, letter := range c.rest[0].Text {
			args = append(args, shell.Literal("-"+string(letter)))
			if f := c.entry.Flag("-" + string(letter)); f != nil && len(f.Values) > 0 && len(values) > 0 {
				args, values = append(args, values[0]), values[1:]
			}
		}
		c.take()
		c.flags = nil
		c.becomes(shell.Wrapper, "")
		c.run(append(args, values...))
		return
	}
	archive, named := c.flagValue("-f")
	if named && strings.Contains(archive.Text, ":") && !shell.HasDrive(archive.Text) {
		c.Is |= shell.Network
	}
	if op := effect.OpRead; named && archive.Text != "-" {
		if c.has("-c") {
			op = effect.OpReplace
		} else if c.has("-r", "-u", "--delete") {
			op = effect.OpChange
		}
		c.file(op, archive)
	}
	// Each -C counts for the names after it, so the names are looked for in every folder.
	dirs := []string{c.st.Dir}
	for _, w := range c.values("-C") {
		dirs = append(dirs, c.Absolute(w.Text, dirs[len(dirs)-1]))
	}
	operands := c.take()
	// GNU tar applies an exclusion, too, only to the names after it.
	filter := &effect.Filter{Hint: "--exclude=%s before the names"}
	if n := len(c.rest) - len(operands); slices.Equal(c.rest[n:], operands) {
		dirs, filter.Exclude = dirs[len(dirs)-1:], nameGlobs(c.values("--exclude"))
	}
	for _, dir := range dirs {
		if c.has("-x") && !c.has("-O") {
			c.Touch(effect.Access{Op: effect.OpChange}, shell.Literal("."), dir)
		}
		for _, w := range operands {
			switch {
			case w.IsFiller():
			case c.has("-c", "-r", "-u"):
				if strings.HasPrefix(w.Text, "@") {
					c.unsure("BSD's tar reads the archive after an @.")
				}
				c.Touch(effect.Access{Op: effect.OpRead, Deep: true, Filter: filter}, w, dir)
			case c.has("-x"):
				c.mention(w, dir)
			}
		}
	}
}

// archiveHook judges gzip and its like, which replace a file by one with or without their extension.
func archiveHook(c *call) {
	extension := map[string]string{
		"gzip": ".gz", "gunzip": ".gz", "bzip2": ".bz2", "bunzip2": ".bz2", "xz": ".xz", "unxz": ".xz", "zstd": ".zst", "unzstd": ".zst",
	}[c.name]
	for _, w := range c.take() {
		if w.IsFiller() || w.Text == "-" {
			continue
		}
		if c.file(effect.OpRead, w); c.has("-c", "-t", "-l") {
			continue
		}
		made, packed := strings.CutSuffix(w.Text, extension)
		if !c.has("-d") && !strings.Contains(c.name, "un") {
			made = w.Text + extension
		} else if !packed {
			made = shell.Gap
		}
		if w.Files != nil {
			made = shell.Gap
		}
		if !c.has("-k") {
			c.file(effect.OpMove, w)
		}
		c.file(effect.OpReplace, shell.Word{Text: made, Raw: w.Raw})
	}
}
