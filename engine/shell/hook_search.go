package shell

import (
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/shell/catalog"
	"chaperone/engine/shell/script"
)

// nameGlobs keeps the exclusions whose meaning is sure: those on one name, without brackets or braces.
func nameGlobs(words []word) []string {
	var globs []string
	for _, w := range words {
		if s := strings.TrimPrefix(w.s, "**/"); w.known() && s != "" && !strings.ContainsAny(s, `/[{\`) {
			globs = append(globs, s)
		}
	}
	return globs
}

// inclusions gives the globs that narrow a search, or none if the meaning of one is not sure.
func inclusions(words []word) []string {
	var globs []string
	for _, w := range words {
		name := w.s[strings.LastIndexByte(w.s, '/')+1:]
		if !w.known() || name == "" || strings.ContainsAny(name, `[\`) || strings.Contains(w.s[:len(w.s)-len(name)], "{") {
			return nil
		}
		globs = append(globs, strings.ReplaceAll(name, "**", "*"))
	}
	return globs
}

// grepHook judges grep, rg, ag and ack: a pattern, then the files or folders to search.
func grepHook(c *call) {
	if !c.has("-e", "-f", "--files", "--type-list") {
		if pattern, ok := c.shift(); ok {
			c.apply(catalog.Role{}, pattern)
			if pattern.set != nil {
				c.file(effect.OpRead, pattern)
			}
		}
	}
	recursive, filter := c.searchFilter()
	roots := c.take()
	if len(roots) == 0 && recursive && (!c.piped() || c.name != "rg" || c.has("--files")) {
		roots = []word{literal(".")}
		c.subject = "the working folder"
	}
	var names []word
	if recursive && len(roots) > 0 && roots[0].isFiller() && !filter.SkipHidden {
		// The list of files may be empty, and then the working folder is searched.
		c.tree(effect.OpRead, literal("."), c.filesOnly(filter, c.st.dir))
	}
	for _, w := range roots {
		switch {
		case w.isFiller() || w.s == "-":
			continue
		case c.has("--files"):
			c.file(effect.OpList, w)
		case recursive && w.set != nil && w.set.folders:
			c.tree(effect.OpRead, w, nil)
			continue
		case recursive && w.set == nil && (c.isFolder(c.path(w)) || !c.exists(c.path(w))):
			c.tree(effect.OpRead, w, c.filesOnly(filter, c.path(w)))
			if c.has("--follow") && c.leadsElsewhere(c.path(w)) {
				c.unsure("The search follows links, which may lead anywhere.")
			}
		default:
			c.file(effect.OpRead, w)
			names = append(names, w)
			continue
		}
		names = append(names, filesBeneath(w, c.st.dir, filter))
	}
	switch {
	case len(roots) == 0 && c.only("-v", "-i", "-E", "-F", "-w", "-x", "-e", "-m"):
		c.stdout = c.stdin.someLines()
	case len(names) > 0 && c.has("-l", "-L", "--files") && !c.has("-c", "--color", "--json", "--stats", "--vimgrep"):
		c.stdout = stream{names: func() []word { return names }, separated: c.has("--null")}
	case len(roots) <= 1 && !recursive && c.has("-c") && c.only("-c", "-v", "-i", "-E", "-F", "-w", "-x", "-e") && (len(roots) == 0 || roots[0].known()):
		c.stdout = printed(unknown(0))
	}
}

// filesOnly drops those of grep's --exclude globs that also match a folder beneath dir.
// A filter would leave such a folder out, and grep does not.
func (c *call) filesOnly(filter *effect.Filter, dir string) *effect.Filter {
	if !strings.HasSuffix(c.name, "grep") || !c.has("--exclude") || dir == "" {
		return filter
	}
	dir = c.facts.Resolve(dir)
	narrowed := *filter
	narrowed.Exclude = slices.DeleteFunc(slices.Clone(filter.Exclude), func(glob string) bool {
		if strings.Contains(glob, "/") {
			return false
		}
		if !c.spend(baseSteps / 100) {
			return true
		}
		files, complete := c.facts.Find(dir, inFolderNamed{dir, glob})
		return len(files) > 0 || !complete
	})
	return &narrowed
}

// inFolderNamed matches the files beneath root that lie in a folder whose name matches glob.
type inFolderNamed struct{ root, glob string }

func (m inFolderNamed) Match(p string) bool {
	below, _ := effect.Below(p, m.root)
	names := strings.Split(below, "/")
	return slices.ContainsFunc(names[:len(names)-1], func(name string) bool { return matchName(m.glob, name) })
}

// piped reports whether the input is a pipe or a file, which rg then reads instead of the working folder.
func (c *call) piped() bool { return c.stdin.open || c.stdin.set }

// leadsElsewhere reports whether a link may lie beneath the folder.
func (a *analyzer) leadsElsewhere(dir string) bool {
	entries, ok := a.listing(dir)
	for _, e := range entries {
		if e.Link && !a.inProject(dir+"/"+e.Name) || e.Dir && !e.Link && a.leadsElsewhere(dir+"/"+e.Name) {
			return true
		}
	}
	return !ok
}

// searchFilter gives the files that a search reads beneath a folder.
func (c *call) searchFilter() (recursive bool, filter *effect.Filter) {
	if strings.HasSuffix(c.name, "grep") {
		filter = &effect.Filter{SkipLinks: !c.has("--follow"), Hint: "--exclude=%s"}
		// The last glob that matches wins. A file that matches none is read unless the first is an --include.
		for _, f := range c.flags {
			switch f.Name {
			case "--exclude":
				filter.Exclude = append(filter.Exclude, nameGlobs(f.values)...)
			case "--include":
				filter.Exclude = nil
			}
		}
		if i := slices.IndexFunc(c.flags, func(f flag) bool { return f.Name == "--include" || f.Name == "--exclude" }); i >= 0 && c.flags[i].Name == "--include" {
			filter.Include = inclusions(c.values("--include"))
		}
		for _, folder := range nameGlobs(c.values("--exclude-dir")) {
			filter.Exclude = append(filter.Exclude, "**/"+folder+"/**/*")
		}
		mode, _ := c.flagValue("-d")
		return c.has("-r", "--follow") || mode.s != "" && mode.s != "skip" || c.name == "rgrep", filter
	}
	filter = &effect.Filter{SkipHidden: !c.has("--hidden", "-u"), SkipIgnored: !c.has("--no-ignore", "-u"), Hint: "-g '!%s'"}
	if c.name != "rg" {
		return true, &effect.Filter{SkipHidden: c.name == "ag" && filter.SkipHidden, Hint: "--ignore %s"}
	}
	filter.SkipLinks = !c.has("--follow")
	var include []word
	for _, w := range c.values("-g") {
		if name, ok := strings.CutPrefix(w.s, "!"); ok {
			filter.Exclude = append(filter.Exclude, nameGlobs([]word{w.with(name)})...)
		} else {
			// A later glob wins over the exclusions before it, and over what is hidden or ignored.
			include, filter.Exclude = append(include, w), nil
			filter.SkipHidden, filter.SkipIgnored = false, false
		}
	}
	filter.Include = inclusions(include)
	for i, w := range include {
		if filter.Include != nil && strings.Contains(w.s, "/") && consistsOf(w.s, "/*_-.") && !strings.Contains(w.s, "..") {
			filter.Include[i] = w.s
		}
	}
	if types := c.values("-t"); len(types) > 0 && len(include) == 0 {
		// A type wins over hiding, and "sh" takes in .env.
		filter.SkipHidden = false
		for _, kind := range types {
			globs := catalog.Words("file-types").Values(kind.s)
			if filter.Include = append(filter.Include, globs...); globs == nil {
				filter.Include = nil
				break
			}
		}
	} else if len(types) > 0 {
		filter.Include = nil
	}
	if c.has("--iglob", "--glob-case-insensitive") {
		filter.Include, filter.Exclude, filter.SkipHidden, filter.SkipIgnored = nil, nil, false, false
	}
	if c.st.dir != "" {
		// A line such as !.env in an ignore file brings back what is hidden or ignored.
		c.trust(c.st.dir+"/.ignore", "the ignore file")
		c.trust(c.st.dir+"/.rgignore", "the ignore file")
	}
	return true, filter
}

// listerHook passes on the files that ls and fd list, and opens the command of fd -x.
func listerHook(c *call) {
	if c.name == "ls" {
		if len(c.operands) > 0 && c.only("-1", "-d", "-t", "-r") && !c.anyFolder(c.operands) {
			names := c.operands
			c.stdout = stream{names: func() []word { return names }}
		}
		return
	}
	filter := &effect.Filter{SkipHidden: !c.has("-H", "-u"), SkipIgnored: !c.has("-I", "-u")}
	for _, extension := range c.values("-e") {
		filter.Include = append(filter.Include, "*."+strings.TrimPrefix(extension.s, "."))
	}
	if len(nameGlobs(c.values("-e"))) != len(filter.Include) {
		filter.Include = nil
	}
	names := []word{filesBeneath(literal("."), c.st.dir, filter)}
	if len(c.operands) > 1 && (!c.has("-x", "-X") || c.exists(c.path(c.operands[1]))) {
		names = nil
		for _, w := range c.operands[1:] {
			names = append(names, filesBeneath(w, c.st.dir, filter))
		}
	}
	for _, w := range names {
		if kinds := c.values("-t"); w.set != nil {
			w.set.folders = len(kinds) != 1 || kinds[0].s != "f" && kinds[0].s != "file"
		}
	}
	if c.only("-e", "-t", "-H", "-I", "-u", "-E", "-d", "-g", "-i", "-s", "-F", "-0") {
		c.stdout = stream{names: func() []word { return names }, separated: c.has("-0")}
	}
	for i, w := range c.rest {
		if w.s == "-x" || w.s == "-X" || w.s == "--exec" || w.s == "--exec-batch" {
			if command := c.rest[i+1:]; len(command) > 0 {
				c.take()
				if !strings.Contains(joined(command).s, "{") {
					command = append(command[:len(command):len(command)], literal("{}"))
				}
				c.runForEach(command, "{}", names[:1])
			}
			return
		}
	}
}

func (c *call) anyFolder(words []word) bool {
	for _, w := range words {
		if !w.known() || c.isFolder(c.path(w)) {
			return true
		}
	}
	return false
}

// sedHook reads the script for the commands that write files or run programs.
func sedHook(c *call) {
	suffix, _ := c.flagValue("-i")
	if c.has("-i") && len(c.operands) > 0 && c.operands[0].s == "" {
		// BSD's sed takes the suffix as a word of its own.
		c.shift()
	}
	scripts := c.values("-e")
	if len(scripts) == 0 && !c.has("-f") {
		first, _ := c.shift()
		scripts = []word{first}
	}
	texts := make([]string, len(scripts))
	for i, w := range scripts {
		if texts[i] = strings.ReplaceAll(w.s, gap, "1"); !w.known() && (w.doubt&^split != 0 || w.set != nil) {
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
		if !consistsOf(suffix.s, "._-~") {
			c.unsure("The backup may go to another folder.")
		}
	}
	for _, w := range c.take() {
		if w.isFiller() || w.s == "-" && op == effect.OpRead {
			continue
		}
		if c.file(op, w); suffix.s != "" && w.known() {
			c.file(effect.OpReplace, literal(w.s+suffix.s))
		}
	}
}

func awkHook(c *call) {
	if !c.has("-f") {
		program, _ := c.shift()
		if !program.known() && (program.doubt&^split != 0 || program.set != nil) {
			c.unsure("The program is known only when the command runs.")
		}
		uses := script.Awk(strings.ReplaceAll(program.s, gap, "1"))
		if c.scriptUses(uses); uses.Unclear != "" {
			c.mentionsInCode(program.s, c.st.dir)
		}
	}
	op := effect.OpRead
	if c.has("-i") {
		op = effect.OpChange // gawk's "inplace"
	}
	for _, w := range c.take() {
		if name, _, ok := strings.Cut(w.s, "="); w.s != "-" && !w.isFiller() && (!ok || !consistsOf(name, "_")) {
			if c.file(op, w); strings.HasPrefix(w.s, "/inet") {
				c.Is |= catalog.Network
			}
		} else if !w.isFiller() {
			c.apply(catalog.Role{}, w)
		}
	}
}

func (c *call) scriptUses(uses script.Uses) {
	if uses.Unclear != "" {
		c.unsure(uses.Unclear)
	}
	for _, name := range uses.Reads {
		c.file(effect.OpRead, literal(name))
	}
	for _, name := range uses.Writes {
		c.file(effect.OpReplace, literal(name))
	}
	for _, text := range uses.Runs {
		c.shellText(literal(text), nil)
	}
}
