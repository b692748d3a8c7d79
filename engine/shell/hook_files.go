package shell

import (
	"path"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/shell/catalog"
)

func catHook(c *call) {
	if len(c.flags) > 0 {
		return
	}
	if len(c.operands) == 0 {
		c.stdout = c.stdin
	} else if p := c.path(c.operands[0]); len(c.operands) == 1 && p != "" && c.disk.written != nil {
		// Passing on what the line has written lets "cat f | sh" be seen through. Whether that write
		// took place is not sure, so the text counts as known only in part.
		if w := c.disk.written[c.facts.Resolve(p)]; w != nil && w.known {
			c.stdout = printed(word{s: w.text + gap, raw: c.operands[0].raw, doubt: wild})
		}
	}
}

func teeHook(c *call) {
	c.stdout = c.stdin
	op := effect.OpReplace
	if c.has("-a") {
		op = effect.OpChange
	}
	for _, w := range c.take() {
		if w.isFiller() {
			continue
		}
		if p := c.touch(effect.Access{Op: op, Download: c.online}, w, c.st.dir); p != "" && op == effect.OpReplace && c.stdin.known() {
			c.wroteText(p, c.stdin.text.s)
		}
	}
}

func mkdirHook(c *call) {
	for _, w := range c.take() {
		if p := c.file(effect.OpCreate, w); p != "" {
			c.madeFolder(p)
		}
	}
}

// mktempHook names the new file or folder, so that the commands that use it can be followed.
func mktempHook(c *call) {
	if len(c.env.Temp) == 0 {
		c.unsure("No scratch folder is known.")
		return
	}
	dir, name := literal(c.env.Temp[0]), literal("tmp.XXXXXXXXXX")
	if given, ok := c.flagValue("-p"); ok {
		dir = given
	}
	if operands := c.take(); len(operands) > 0 {
		if name = operands[0]; !c.has("-t", "-p") {
			dir = literal(".")
		}
	}
	w := name
	if !strings.HasPrefix(name.s, "/") {
		w = word{s: dir.s + "/" + name.s, raw: name.raw, doubt: dir.doubt | name.doubt}
	}
	// It fails, and prints nothing, where the folder is missing or the name has too few X.
	if p := c.file(effect.OpCreate, w); p != "" && strings.HasSuffix(p, "XXX") && c.isFolder(path.Dir(p)) && !c.facts.Stat(p).Exists {
		if c.stdout = printed(literal(p + "\n")); c.has("-d") {
			c.madeFolder(p)
		}
	}
}

// chmodHook allows modes that open nothing to others and lend no one's rights.
func chmodHook(c *call) {
	mode, ok := word{}, true
	if !c.has("--reference", "-x", "-w", "-r") {
		mode, ok = c.shift()
	}
	if c.name == "chmod" && (!ok || mode.s != "" && !catalog.Words("ordinary-modes").Has(mode.s)) {
		c.unsure("The mode " + c.show(mode) + " may open the file to others or lock its owner out.")
	}
	for _, w := range c.take() {
		if !w.isFiller() {
			c.touch(effect.Access{Op: effect.OpChange, Deep: c.has("-R")}, w, c.st.dir)
		}
	}
}

// placement is where one source of cp, mv or ln ends up.
type placement struct{ from, to word }

// placements pairs each source with its destination.
func (c *call) placements(operands []word) []placement {
	folder, into := c.flagValue("-t")
	if !into {
		if len(operands) < 2 {
			c.unsure("It has no destination.")
			for _, w := range operands {
				c.mention(w, c.st.dir)
			}
			return nil
		}
		folder, operands = operands[len(operands)-1], operands[:len(operands)-1]
		into = len(operands) > 1 || strings.HasSuffix(folder.s, "/") || c.isFolder(c.path(folder))
	}
	if folder.set != nil {
		folder = unknown(wild)
	}
	c.subject = c.enumerate(operands) + " to " + c.show(folder)
	// A folder that the line makes or changes may not be there when the command runs.
	unsettled := !c.canEnter(c.path(folder)) && len(operands) == 1 && !c.has("-t")
	var all []placement
	for _, from := range operands {
		if from.isFiller() {
			continue
		}
		if !into || c.has("-T") || unsettled && (c.facts.Stat(c.path(folder)).Exists || !c.isFolder(c.path(folder))) {
			all = append(all, placement{from, folder})
		}
		if into && !c.has("-T") {
			name := path.Base(from.s)
			if from.set != nil || strings.Contains(name, gap) || name == ".." {
				name = gap
			}
			to := word{s: strings.TrimSuffix(folder.s, "/") + "/" + name, raw: folder.raw, doubt: folder.doubt | wild}
			if to.known() {
				to = literal(to.s)
			}
			all = append(all, placement{from, to})
			if strings.HasSuffix(from.s, "/") && c.name != "mv" && c.name != "ln" && c.name != "git" {
				// BSD's cp and rsync copy the folder's content instead.
				all = append(all, placement{from, folder})
			}
		}
	}
	return all
}

// copyHook judges cp, mv and a local rsync.
func copyHook(c *call) {
	moves := c.name == "mv" || c.name == "git"
	for _, p := range c.placements(c.take()) {
		deep := (moves || c.has("-r", "-a")) && (c.isFolder(c.path(p.from)) || !c.facts.Stat(c.path(p.from)).Exists)
		from := effect.Access{Op: effect.OpRead, Deep: deep, Filter: c.copyFilter()}
		if moves {
			from.Op = effect.OpMove
			if isStream(p.to.s, false) {
				c.unsure("It replaces a device.")
			}
		}
		source := c.touch(from, p.from, c.st.dir)
		if moves || c.has("--delete") {
			c.touch(effect.Access{Op: effect.OpReplace, Deep: deep}, p.to, c.st.dir)
		} else {
			c.merge(source, p.to, deep)
		}
		if p.from.set == nil && (moves || c.has("-r", "-a", "-P")) {
			c.linked(link{from: source, to: c.path(p.to), copied: !moves})
		}
		if source != "" && c.facts.Origin(source) == effect.Downloaded {
			c.part.Files[len(c.part.Files)-1].Download = true
		}
	}
}

// installHook copies, or with -d makes folders.
func installHook(c *call) {
	if !c.has("-d") {
		copyHook(c)
		return
	}
	c.Args = []catalog.Role{{Name: "create", Many: true}}
}

// copyFilter gives rsync's exclusions.
func (c *call) copyFilter() *effect.Filter {
	if c.name != "rsync" {
		return nil
	}
	filter := &effect.Filter{Hint: "--exclude=%s"}
	if !c.has("--include") {
		filter.Exclude = nameGlobs(c.values("--exclude"))
	}
	return filter
}

// merge reports the files that a copy overwrites. Of a folder that is there already, the rest stays.
func (c *call) merge(source string, to word, deep bool) {
	if !deep || !c.isFolder(c.path(to)) || !c.isFolder(source) || !c.enter() {
		c.touch(effect.Access{Op: effect.OpReplace, Deep: deep}, to, c.st.dir)
		return
	}
	defer c.leave()
	entries, ok := c.listing(source)
	if !ok {
		c.tree(effect.OpReplace, to, nil)
		return
	}
	c.file(effect.OpCreate, to)
	for _, e := range entries {
		c.merge(source+"/"+e.Name, literal(to.s+"/"+e.Name), e.Dir && !e.Link)
	}
}

// lnHook judges links. A hard link is a second name by which the file can be read and changed unseen.
func lnHook(c *call) {
	operands := c.take()
	if len(operands) == 1 && !c.has("-t") {
		operands = append(operands, literal("."))
	}
	placements := c.placements(operands)
	if n := len(operands); c.has("-n") && n == 2 && c.facts.Stat(c.path(operands[1])).Link {
		placements = append(placements, placement{operands[0], operands[1]})
	}
	for _, p := range placements {
		base, op := c.st.dir, effect.OpChange
		if c.has("-s") {
			if op = effect.OpMention; !c.has("-r") && c.path(p.to) != "" {
				base = c.facts.Resolve(path.Dir(c.path(p.to)))
			}
		} else {
			c.Is |= catalog.Command
		}
		source := c.touch(effect.Access{Op: op}, p.from, base)
		if source == "" || p.from.set != nil {
			c.unsure("The link's target is known only when the command runs.")
		}
		op = effect.OpChange
		if c.has("-f") {
			op = effect.OpReplace
		}
		c.linked(link{from: source, to: c.file(op, p.to), symbolic: c.has("-s")})
	}
}

func ddHook(c *call) {
	for _, w := range c.take() {
		switch name, value, _ := strings.Cut(w.s, "="); name {
		case "if":
			c.file(effect.OpRead, w.with(value))
		case "of":
			c.subject = brief(w.with(value).shown())
			if p := c.file(effect.OpReplace, w.with(value)); strings.HasPrefix(p, "/dev/") {
				c.Is |= catalog.Destroy | catalog.Outside
			}
		}
	}
}

// diffHook reads folders whole, less what is excluded.
func diffHook(c *call) {
	filter := &effect.Filter{Exclude: nameGlobs(c.values("-x")), Hint: "--exclude=%s"}
	for _, w := range c.take() {
		if w.s != "-" && !w.isFiller() {
			c.touch(effect.Access{Op: effect.OpRead, Deep: w.set != nil || c.isFolder(c.path(w)), Filter: filter}, w, c.st.dir)
		}
	}
}
