package shell

import (
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/shell/catalog"
)

// tarHook judges tar. An archive may hold any names, so unpacking it is never harmless.
func tarHook(c *call) {
	if len(c.rest) > 0 && c.rest[0].known() && consistsOf(c.rest[0].s, "") && c.rest[0].s != "" {
		// The old form, "tar czf out.tgz src", has no dash and takes its values in order.
		args, values := []word{literal(c.name)}, c.rest[1:]
		for _, letter := range c.rest[0].s {
			args = append(args, literal("-"+string(letter)))
			if f := c.entry.Flag("-" + string(letter)); f != nil && len(f.Values) > 0 && len(values) > 0 {
				args, values = append(args, values[0]), values[1:]
			}
		}
		c.take()
		c.flags = nil
		c.becomes(catalog.Wrapper, "")
		c.run(append(args, values...))
		return
	}
	archive, named := c.flagValue("-f")
	if named && strings.Contains(archive.s, ":") && !hasDrive(archive.s) {
		c.Is |= catalog.Network
	}
	if op := effect.OpRead; named && archive.s != "-" {
		if c.has("-c") {
			op = effect.OpReplace
		} else if c.has("-r", "-u", "--delete") {
			op = effect.OpChange
		}
		c.file(op, archive)
	}
	// Each -C counts for the names after it, so the names are looked for in every folder.
	dirs := []string{c.st.dir}
	for _, w := range c.values("-C") {
		dirs = append(dirs, c.absolute(w.s, dirs[len(dirs)-1]))
	}
	operands := c.take()
	// GNU tar applies an exclusion, too, only to the names after it.
	filter := &effect.Filter{Hint: "--exclude=%s before the names"}
	if n := len(c.rest) - len(operands); slices.Equal(c.rest[n:], operands) {
		dirs, filter.Exclude = dirs[len(dirs)-1:], nameGlobs(c.values("--exclude"))
	}
	for _, dir := range dirs {
		if c.has("-x") && !c.has("-O") {
			c.touch(effect.Access{Op: effect.OpChange}, literal("."), dir)
		}
		for _, w := range operands {
			switch {
			case w.isFiller():
			case c.has("-c", "-r", "-u"):
				if strings.HasPrefix(w.s, "@") {
					c.unsure("BSD's tar reads the archive after an @.")
				}
				c.touch(effect.Access{Op: effect.OpRead, Deep: true, Filter: filter}, w, dir)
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
		if w.isFiller() || w.s == "-" {
			continue
		}
		if c.file(effect.OpRead, w); c.has("-c", "-t", "-l") {
			continue
		}
		made, packed := strings.CutSuffix(w.s, extension)
		if !c.has("-d") && !strings.Contains(c.name, "un") {
			made = w.s + extension
		} else if !packed {
			made = gap
		}
		if w.set != nil {
			made = gap
		}
		if !c.has("-k") {
			c.file(effect.OpMove, w)
		}
		c.file(effect.OpReplace, word{s: made, raw: w.raw})
	}
}

// patch reports the files that a patch changes. One that cannot be read beforehand is a command.
func (c *call) patch(w word) {
	text, known := c.stdin.text.s, c.stdin.known()
	if w.s != "-" {
		p := c.file(effect.OpRead, w)
		text, known = c.content(p)
		known = known && p != "" && c.originInLine(p) == effect.Untouched && !c.parallel
	}
	if c.Is&catalog.Read != 0 {
		return
	}
	base := c.st.dir
	if root := c.treeOf(base); c.name == "git" && root != "" && root != c.facts.Resolve(base) {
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
				c.file(effect.OpChange, literal(from[2:]))
			}
		}
		if to, ok := strings.CutPrefix(line, "+++ "); ok && strings.HasPrefix(previous, "--- ") {
			name, plain := strings.CutPrefix(to, "b/")
			known = known && plain && consistsOf(name, "/._-@+") && (previous == "--- a/"+name || previous == "--- /dev/null")
			c.file(effect.OpChange, literal(name))
			changed++
		}
		previous = line
	}
	if !known || changed == 0 {
		c.unsure("The files that the patch changes are not all known.")
		c.touch(effect.Access{Op: effect.OpWork}, literal("."), base)
	}
}
