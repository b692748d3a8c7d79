package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/shell/catalog"
)

func gitHookNamed(name string) func(*call) {
	switch name {
	case "git-add":
		return gitAddHook
	case "git-addresses":
		return gitAddressesHook
	case "git-checkout":
		return gitCheckoutHook
	case "git-config":
		return gitConfigHook
	case "git-diff":
		return gitDiffHook
	case "git-discard":
		return gitDiscardHook
	case "git-fetch":
		return gitFetchHook
	case "git-grep":
		return gitGrepHook
	case "git-ls-files":
		return gitLsFilesHook
	case "git-push":
		return gitPushHook
	case "git-rev-parse":
		return gitRevParseHook
	}
	return nil
}

// gitHook covers what every git command shares: the settings and hooks that can make it run anything.
func gitHook(c *call) {
	for _, f := range c.flags {
		if f.Name == "-c" && f.owner == c.entries[0] && len(f.values) > 0 {
			c.gitSetting(f.values[0])
		}
	}
	c.disk.switched = c.disk.switched || c.bringsInCommits()
	if c.st.dir == "" {
		return
	}
	top := c.treeOf(c.st.dir)
	root := cmp.Or(top, c.st.dir)
	if c.Is&^catalog.Harmless == 0 {
		c.trust(root+"/.git/config", "git's settings file")
		if root != c.st.dir {
			c.trust(c.st.dir+"/.git/config", "git's settings file")
		}
		// Any folder with a HEAD file may be a bare repository, with settings of its own.
		for dir := c.st.dir; len(dir) >= len(top) && dir != path.Dir(dir); dir = path.Dir(dir) {
			if (len(c.disk.written) > 0 || c.facts.Origin(dir) != effect.Untouched) && c.exists(dir+"/HEAD") {
				c.trust(dir+"/config", "git's settings file")
			}
		}
	}
	if c.Is&catalog.Build != 0 && catalog.Words("git-runs-hooks").Has(c.title[len(c.name)+1:]) {
		for _, name := range []string{".git/hooks", ".husky", ".githooks", ".pre-commit-config.yaml", "lefthook.yml"} {
			if p := root + "/" + name; c.facts.Origin(p) == effect.Untouched || c.exists(p) {
				c.trust(p, "the git hooks in")
			}
		}
	}
}

// bringsInCommits reports whether the call may replace the project's files with those of other commits.
func (c *call) bringsInCommits() bool {
	switch c.title {
	case "git checkout", "git switch":
		return len(c.operands) > 0
	case "git merge", "git pull", "git rebase", "git cherry-pick", "git revert", "gh pr checkout":
		return true
	}
	return false
}

// gitSetting judges git -c name=value.
func (c *call) gitSetting(w word) {
	name, value, _ := strings.Cut(w.s, "=")
	name = strings.ToLower(name)
	if settings := catalog.Words("harmless-git-settings"); w.known() && (settings.Has(name) || settings.Has(name+"="+value)) {
		return
	}
	c.unsure("The git setting " + brief(name) + " may change what git runs.")
	if strings.HasPrefix(name, "alias.") && !strings.HasPrefix(value, "!") {
		value = "git " + value
	}
	if strings.HasPrefix(name, "alias.") || catalog.Words("git-command-settings").Has(name) {
		c.shellText(w.with(strings.TrimPrefix(value, "!")), nil)
	}
}

// revision judges a commit, a path, or commit:path.
func (c *call) revision(w word) {
	_, file, inCommit := strings.Cut(w.s, ":")
	if strings.Contains(w.s, "{") {
		// A time or a search in braces may hold a colon of its own.
		depth := 0
		at := strings.IndexFunc(w.s, func(r rune) bool {
			if r == '{' {
				depth++
			} else if r == '}' && depth > 0 {
				depth--
			}
			return r == ':' && depth == 0
		})
		file, inCommit = w.s[at+1:], at >= 0
	}
	if len(file) > 1 && file[1] == ':' && isDigits(file[:1]) {
		file = file[2:]
	}
	switch {
	case w.set != nil || w.doubt&wild != 0 && !inCommit:
		c.pathspec(effect.OpRead, w)
	case inCommit && (w.s[0] != ':' || file != "" && !strings.ContainsAny(file[:1], "!^/(")):
		base := c.st.dir
		if root := c.treeOf(base); root != "" && !strings.HasPrefix(file, "./") && !strings.HasPrefix(file, "../") {
			base = root
		}
		c.touch(effect.Access{Op: effect.OpRead}, w.with(file), base)
	case !w.known():
	case !strings.ContainsAny(w.s, "~^@") && !strings.Contains(w.s, "..") && strings.ContainsAny(w.s, "._*?[:") || c.exists(c.path(w)):
		c.pathspec(effect.OpRead, w)
	}
}

// pathspec reports the files that git takes a path or pattern for. A folder stands for the
// repository's own files in it, which git handles as it does those of the whole project.
func (c *call) pathspec(op effect.Op, w word) {
	base := c.st.dir
	if rest, magic := strings.CutPrefix(w.s, ":"); magic {
		if strings.HasPrefix(rest, "!") || strings.HasPrefix(rest, "^") || strings.HasPrefix(rest, "(exclude") {
			return
		}
		if strings.HasPrefix(rest, "/") || strings.HasPrefix(rest, "(top") {
			base = cmp.Or(c.treeOf(base), base)
		}
		if strings.HasPrefix(rest, "(") {
			_, rest, _ = strings.Cut(rest, ")")
		}
		w = w.with(strings.TrimLeft(rest, "/:"))
	}
	switch at := strings.IndexAny(w.s, `*?[\`); {
	case w.set == nil && c.isFolder(c.absolute(w.s, base)):
		c.touch(effect.Access{Op: effect.OpWork}, w, base)
	case at >= 0 && w.known() && !c.exists(c.absolute(w.s, base)):
		// In a pathspec a * also matches slashes, so only the end of the name narrows it.
		name := w.s[strings.LastIndexByte(w.s, '/')+1:]
		if star := strings.LastIndexByte(name, '*'); star >= 0 {
			name = name[star:]
		}
		filter := &effect.Filter{Include: inclusions([]word{literal(name)}), SkipIgnored: !c.has("-f")}
		c.touch(effect.Access{Op: op, Deep: true, Filter: filter}, w.with(w.s[:strings.LastIndexByte(w.s[:at], '/')+1]+"."), base)
	default:
		c.touch(effect.Access{Op: op}, w, base)
	}
}

// gitDiffHook judges the commands that take commits, then paths, and show content.
func gitDiffHook(c *call) {
	dashes := c.dashes
	operands := c.take()
	// Outside a repository, or with a path outside it, git diff compares files as diff -r does.
	plain := c.title == "git diff" && (c.has("--no-index") || len(operands) == 2 && slices.ContainsFunc(operands, func(w word) bool {
		root := c.treeOf(c.st.dir)
		return c.exists(c.path(w)) && (root == "" || !effect.Within(c.facts.Resolve(c.path(w)), root))
	}))
	namesOnly := (c.title == "git log" || c.title == "git diff" && c.has("--stat", "--numstat", "--name-only", "--name-status")) &&
		c.only("--oneline", "-#", "-n", "--all", "--follow", "--format", "--cached", "--stat", "--numstat", "--name-only", "--name-status", "--diff-filter")
	for _, w := range c.values("-L") {
		c.file(effect.OpRead, w.with(w.s[strings.LastIndexByte(w.s, ':')+1:]))
	}
	for i, w := range operands {
		switch c.apply(catalog.Role{}, w); {
		case w.isFiller():
		case plain:
			c.tree(effect.OpRead, w, nil)
		case namesOnly:
		case dashes >= 0 && i >= dashes:
			c.pathspec(effect.OpRead, w)
		default:
			c.revision(w)
		}
	}
	if format, ok := c.flagValue("--format"); ok && (format.s == "%H" || format.s == "%h") && c.title == "git log" && c.only("--format", "-#", "-n", "--grep", "--author", "--since", "--all", "--reverse", "--no-merges") {
		c.stdout = printed(unknown(token))
	}
}

func gitGrepHook(c *call) {
	if !c.has("-e", "-f") {
		pattern, _ := c.shift()
		c.apply(catalog.Role{}, pattern)
	}
	filter := &effect.Filter{SkipIgnored: !c.has("--no-index", "--no-exclude-standard"), SkipLinks: true, Exclude: []string{".git"}, Hint: "':!*%s'"}
	var paths []word
	dashes := c.dashes
	for i, w := range c.take() {
		if name, ok := strings.CutPrefix(w.s, ":!*"); ok {
			filter.Exclude = append(filter.Exclude, nameGlobs([]word{w.with(name)})...)
		} else if dashes >= 0 && i >= dashes || c.exists(c.path(w)) || strings.ContainsAny(w.s, "*?") {
			if !strings.HasPrefix(w.s, ":!") && !strings.HasPrefix(w.s, ":^") && !strings.HasPrefix(w.s, ":(exclude") {
				paths = append(paths, w)
			}
		} else {
			c.revision(w)
		}
	}
	if len(paths) == 0 {
		paths = []word{literal(".")}
	}
	var names []word
	for _, w := range paths {
		if c.isFolder(c.path(w)) {
			c.tree(effect.OpRead, w, filter)
			names = append(names, filesBeneath(w, c.st.dir, filter))
		} else if !w.isFiller() {
			c.pathspec(effect.OpRead, w)
			names = append(names, c.trackedFiles(w))
		}
	}
	if c.has("-l") && c.only("-l", "-i", "-w", "-E", "-F", "-e", "-z", "-I") && dashes <= 0 {
		c.stdout = stream{names: func() []word { return names }, separated: c.has("-z")}
	}
}

// trackedFiles gives the set of files that git lists for a pathspec.
func (c *call) trackedFiles(w word) word {
	filter := &effect.Filter{SkipIgnored: true, Exclude: []string{".git"}}
	if at := strings.IndexAny(w.s, `*?[\:`); at >= 0 && w.known() {
		if strings.Contains(w.s, ":") {
			return unknown(wild | split)
		}
		filter.Include = inclusions([]word{literal("*" + w.s[strings.LastIndexAny(w.s, "*/")+1:])})
		w = literal(w.s[:strings.LastIndexByte(w.s[:at], '/')+1] + ".")
	}
	return filesBeneath(w, c.st.dir, filter)
}

func gitLsFilesHook(c *call) {
	if !c.only("-c", "-m", "-z") {
		return
	}
	names := []word{c.trackedFiles(literal("."))}
	if len(c.operands) > 0 {
		names = nil
		for _, w := range c.operands {
			names = append(names, c.trackedFiles(w))
		}
	}
	c.stdout = stream{names: func() []word { return names }, separated: c.has("-z")}
}

// gitRevParseHook knows the output that scripts build on. rev-parse prints back whatever is no revision.
func gitRevParseHook(c *call) {
	root := c.treeOf(c.st.dir)
	switch text := joined(c.operands); {
	case c.has("--show-toplevel") && len(c.flags) == 1 && len(c.operands) == 0 && root != "":
		c.stdout = printed(literal(root + "\n"))
	case c.only("--short", "--abbrev-ref", "--verify", "-q") && c.dashes < 0 && len(c.operands) == 1 && text.doubt&wild == 0 &&
		consistsOf(text.s, "/_-~^@{}"+gap) && !c.exists(c.path(text)):
		c.stdout = printed(unknown(token))
	}
}

// gitConfigHook tells reading a setting from changing one.
func gitConfigHook(c *call) {
	asks := len(c.operands) == 1 && strings.Contains(c.operands[0].s, ".") && c.operands[0].doubt&split == 0
	if c.has("--get", "--get-all", "--get-regexp", "-l") || asks && !c.has("--unset", "--add", "-e") {
		c.becomes(catalog.Read, "shows git's settings")
		if text := strings.ToLower(joined(c.operands).s); strings.Contains(text, "token") || strings.Contains(text, "pass") || strings.Contains(text, "extraheader") {
			c.Is |= catalog.Veto
		}
		gitAddressesHook(c)
		return
	}
	if c.has("--global", "--system") || slices.ContainsFunc(c.operands, func(w word) bool { return w.s == "--global" || w.s == "--system" }) {
		c.Is |= catalog.Outside
	}
	if file, ok := c.flagValue("-f"); ok {
		c.file(effect.OpChange, file)
	}
	c.subject = c.enumerate(c.operands[:min(1, len(c.operands))])
	c.Args = []catalog.Role{{Many: true}}
}

// gitAddressesHook covers the commands that print git's settings or the addresses of its remotes, where people keep tokens.
func gitAddressesHook(c *call) {
	key := strings.ToLower(joined(c.operands).s)
	switch {
	case c.title == "git remote" && (!c.has("-v") || len(c.operands) > 0), c.st.dir == "":
		return
	case strings.HasPrefix(c.title, "git config") && !c.has("--get-regexp", "--regexp") && key != "" && consistsOf(key, ".-_ ") &&
		!strings.Contains(key, "url") && !strings.Contains(key, "proxy") && !strings.Contains(key, "remote") && !strings.Contains(key, "credential"):
		return
	}
	for _, file := range [...]string{c.facts.Repo(c.st.dir).Config, c.env.Home + "/.gitconfig", c.env.Home + "/.config/git/config"} {
		if file != "" && effect.HoldsCredential(c.facts, file) {
			c.Is |= catalog.Command
			c.part.note("Git's settings seem to hold a token or password, which this may show.")
			return
		}
	}
}

// treeOf returns the root of the working tree around dir. Most commands run in
// that very folder, where git's settings need not be looked at to tell.
func (c *call) treeOf(dir string) string {
	if c.facts.Stat(dir + "/.git").Dir {
		return c.facts.Resolve(dir)
	}
	return c.facts.Repo(dir).Root
}
