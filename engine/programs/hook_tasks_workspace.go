package programs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/programs/catalog"
	"chaperone/engine/programs/recipe"
	"chaperone/engine/shell"
)

// workspace is the JavaScript workspace around a call's folder.
type workspace struct {
	*recipe.Workspace
	call *call
	root string
}

// nearest gives the first folder of the project, from the working folder upwards, that passes a test, or "".
func (c *call) nearest(test func(dir string) bool) string {
	for dir := c.st.Dir; dir != "" && c.InProject(dir) && dir != path.Dir(dir); dir = path.Dir(dir) {
		if test(dir) {
			return dir
		}
	}
	return ""
}

// nearestWith is nearest for a folder that has one of the files.
func (c *call) nearestWith(names ...string) string {
	return c.nearest(func(dir string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return c.Exists(dir + "/" + name) })
	})
}

// workspaceRoot gives the folder that lists the packages, which may lie above the project, or "".
func (c *call) workspaceRoot() string {
	marks := map[string][]string{"pnpm": {"pnpm-workspace.yaml"}, "nx": {"nx.json"}, "lerna": {"lerna.json"}}[c.name]
	listing := ""
	for dir := c.st.Dir; effect.IsAbs(dir) && dir != path.Dir(dir); dir = path.Dir(dir) {
		c.trusted = append(c.trusted, trustedFile{part: c.Part, path: dir, names: append([]string{"package.json", "pnpm-workspace.yaml"}, marks...), what: "the task's file"})
		if slices.ContainsFunc(marks, func(name string) bool { return c.Exists(dir + "/" + name) }) {
			return dir
		}
		if text, ok := c.Content(dir + "/package.json"); listing == "" && (ok && recipe.ListsPackages(text) || c.Exists(dir+"/pnpm-workspace.yaml")) {
			if listing = dir; marks == nil {
				break
			}
		}
	}
	return listing
}

func (c *call) openWorkspace() workspace {
	root := c.workspaceRoot()
	var further []string
	if _, many := c.selectors(); c.name == "nx" || c.name == "pnpm" && many && !c.Exists(root+"/pnpm-workspace.yaml") {
		// These take any folder with a manifest for a member.
		further = []string{"**"}
	} else if c.name == "lerna" {
		further = []string{"packages/*"}
	}
	return c.workspaceAt(cmp.Or(root, c.nearestWith("package.json"), c.st.Dir), further...)
}

func (c *call) workspaceAt(root string, further ...string) workspace {
	tree := recipe.Tree{
		Source: c.recipeSource(root, nil, nil),
		Peek: func(name string) (string, bool) {
			// The file is read as it is now, whoever wrote it, so only the line's own writes can mislead.
			p := c.Absolute(name, root)
			if !c.Exists(p) {
				return "", false
			}
			c.trusted = append(c.trusted, trustedFile{part: c.Part, path: p, what: "the task's file"})
			text, ok := c.codeIn(p)
			return text, c.Spend(len(text)/256) && ok
		},
		List: func(dir string) ([]effect.Entry, bool) {
			p := c.Absolute(dir, root)
			if p != "" && c.isGenerated(p) && c.Facts.Ignored(p) && c.origin(p) == effect.Untouched {
				return nil, true
			}
			return c.Listing(p)
		},
	}
	ws := workspace{recipe.OpenWorkspace(tree, further...), c, root}
	if !c.InProject(root) {
		ws.Unclear = "is in a workspace that is not part of the project"
	}
	return ws
}

// pick gives the members that selectors may stand for.
func (ws workspace) pick(selectors []string) []*recipe.Member {
	for _, w := range ws.call.afterDashes {
		// After a "--" the tool would not see the selector.
		if len(ws.call.Recipes) > 0 && slices.ContainsFunc(selectors, func(s string) bool { return strings.Contains(w.Text, strings.TrimPrefix(s, "!")) }) {
			return ws.Members
		}
	}
	from, _ := effect.Below(ws.call.st.Dir, ws.root)
	return ws.Select(selectors, cmp.Or(from, "."))
}

func texts(words []shell.Word) []string {
	all := make([]string, len(words))
	for i, w := range words {
		if all[i] = w.Text; !w.Known() {
			all[i] = shell.Gap
		}
	}
	return all
}

// selectors gives those of npm, pnpm, Yarn or Bun, and reports whether the call may act in other packages than the nearest.
func (c *call) selectors() (selectors []string, many bool) {
	switch c.name {
	case "npm", "npx":
		if c.has("--include-workspace-root") && c.has("-w") {
			selectors = []string{"//"}
		}
		return append(selectors, texts(c.values("-w"))...), c.has("-w", "--workspaces")
	case "pnpm":
		if selectors = texts(c.values("--filter")); c.has("-w") && !c.has("-r") || c.has("-w", "--include-workspace-root") && len(selectors) > 0 {
			selectors = append(selectors, "//")
		}
		if c.has("--parallel") && !c.has("--filter") {
			return nil, true
		}
		return selectors, c.has("--filter", "-r", "-w")
	case "bun":
		return texts(c.values("--filter")), c.has("--filter", "--workspaces")
	case "yarn":
		return []string{"//"}, c.has("--top-level")
	}
	return nil, false
}

// trustPackage covers the files of a package that decide how its scripts and programs are run.
func (c *call) trustPackage(dir string) {
	for _, name := range []string{"node_modules/.bin", ".npmrc"} {
		if dir != "" {
			c.trust(dir+"/"+name, "the build file")
		}
	}
}

// packageFolders gives the folders of the packages that the call selects, or else the working folder.
func (c *call) packageFolders() []string {
	selectors, many := c.selectors()
	if !many {
		return []string{c.st.Dir}
	}
	return c.openWorkspace().folders(selectors)
}

// folders gives those of the members that selectors may stand for.
func (ws workspace) folders(selectors []string) (dirs []string) {
	if ws.Unclear != "" {
		ws.call.unsure("The package " + ws.Unclear + ".")
	}
	for _, m := range ws.pick(selectors) {
		dirs = append(dirs, ws.call.Absolute(m.Dir, ws.root))
	}
	if dirs == nil {
		return []string{ws.root}
	}
	return dirs
}

// runInPackages judges a command in each package that the call selects.
func (c *call) runInPackages(command []shell.Word) { c.runIn(c.packageFolders(), command) }

func (c *call) runIn(dirs []string, command []shell.Word) {
	start := c.st.Dir
	for _, c.st.Dir = range dirs {
		c.trustPackageTools()
		if strings.HasSuffix(c.entry.Family, "node") {
			c.trustPackage(c.st.Dir)
		}
		c.run(command)
	}
	if c.st.Dir = start; len(dirs) > 1 {
		c.stdout = shell.Stream{}
	}
}

// packageExecHook opens pnpm exec and yarn exec.
func packageExecHook(c *call) { c.runInPackages(c.take()) }

// yarnWorkspacesHook judges the rest of the line as a command of Yarn's in each of the packages that are named.
func yarnWorkspacesHook(c *call) {
	command := c.take()
	selectors := texts(c.values("--include"))
	if c.title == "yarn workspace" && len(command) > 0 {
		selectors, command = texts(command[:1]), command[1:]
	}
	if len(command) == 0 {
		c.becomes(shell.Command, "")
		return
	}
	if c.title == "yarn workspaces run" {
		command = append([]shell.Word{shell.Literal("run")}, command...)
	}
	c.runIn(c.openWorkspace().folders(selectors), append([]shell.Word{shell.Literal("yarn")}, command...))
}

// bunHook covers "bun lint", which runs a script or a package's program, and "bun --filter web test", which runs a script.
func bunHook(c *call) {
	_, many := c.selectors()
	switch {
	case many && (c.title == "bun test" || c.title == "bun build"):
		c.Is |= shell.Build
		c.runTask(shell.Literal(strings.TrimPrefix(c.title, "bun ")), c.take(), nil)
	case c.title != "bun" || len(c.operands) == 0 || c.has("-e"):
	case many || c.isBunTask(c.operands[0]):
		c.becomes(shell.Build, "runs the task {}")
		needsFiles(taskHook)(c)
	}
}

func (c *call) isBunTask(w shell.Word) bool {
	if !w.Known() || !shell.ConsistsOf(w.Text, "_-:") || catalog.Words("bun-commands").Has(w.Text) {
		return false
	}
	if r, _ := c.findRecipe(w, nil); r.Found {
		return true
	}
	// A file such as tsc.ts comes before a package's program.
	entries, ok := c.Listing(c.st.Dir)
	shadows := func(e effect.Entry) bool { return strings.TrimSuffix(e.Name, path.Ext(e.Name)) == w.Text }
	return ok && !slices.ContainsFunc(entries, shadows) && c.hasProgram(w.Text)
}

// splitAtDashes takes the operands, and parts them at the "--".
func (c *call) splitAtDashes() (before, after []shell.Word) {
	dashes, operands := c.dashes, c.take()
	if dashes < 0 {
		return operands, nil
	}
	return operands[:dashes], operands[dashes:]
}

// turboHook judges the tasks of Turborepo in the packages that its filters pick.
func turboHook(c *call) {
	tasks, args := c.splitAtDashes()
	if c.subject = c.Enumerate(tasks); len(tasks) == 0 {
		c.becomes(shell.Command, "")
	}
	ws := c.openWorkspace()
	for _, task := range tasks {
		members := ws.pick(texts(c.values("--filter")))
		if name, rest, ok := strings.Cut(task.Text, "#"); ok {
			members, task = ws.pick([]string{name}), task.With(rest)
		}
		c.judgeTask(task, ws.Turbo(members, task.Text), ws.root, args)
	}
}

// nxHook judges the targets of Nx, or the scripts that Lerna runs through it, in the projects that are named.
func nxHook(c *call) {
	operands, args := c.splitAtDashes()
	targets, projects := c.nxTargets(operands)
	if c.subject = c.Enumerate(targets); len(targets) == 0 {
		c.becomes(shell.Command, "")
	}
	for _, f := range c.flags {
		// Nx hands the options that it does not know to the target.
		if catalog.Words("nx-passed-on").Has(f.Name) {
			args = append(slices.Clip(args), shell.Literal(strings.Join(append([]string{f.Name}, texts(f.values)...), "=")))
		}
	}
	ws := c.openWorkspace()
	members := ws.pick(projects)
	for _, target := range targets {
		var r recipe.Recipe
		// "build:production" is a target, or the target build in one of its configurations.
		for name := target.Text; !r.Found && name != ""; name = name[:max(0, strings.LastIndexByte(name, ':'))] {
			next, executors := ws.Nx(members, name)
			next.Steps, next.Unclear = append(next.Steps, r.Steps...), cmp.Or(next.Unclear, r.Unclear)
			if r = next; slices.ContainsFunc(executors, isOddExecutor) {
				r.Unclear = "uses an executor that is not known to only build, test or lint"
			}
		}
		if !slices.ContainsFunc(r.Steps, func(s recipe.Step) bool { return s.TakesArgs }) {
			// An executor takes the options that the catalog lists, as its tool would.
			args = slices.DeleteFunc(slices.Clone(args), func(w shell.Word) bool {
				name, value, _ := strings.Cut(w.Text, "=")
				return w.Known() && catalog.Words("nx-passed-on").Has(name) && !strings.Contains(value, "..") && !strings.HasPrefix(value, "/")
			})
		}
		c.judgeTask(target, r, ws.root, args)
	}
}

// nxTargets sorts the words of a call into targets and selectors of projects.
func (c *call) nxTargets(operands []shell.Word) (targets []shell.Word, projects []string) {
	if c.name == "lerna" {
		if c.has("--include-dependencies", "--include-dependents") {
			return operands, nil
		}
		return operands, texts(c.values("--scope"))
	}
	lists := map[string][]shell.Word{"-t": c.values("-t"), "-p": c.values("-p")}
	if c.title == "nx run-many" || c.title == "nx affected" {
		// An option takes all the words up to the next one.
		option, next := "-t", 0
		for _, w := range c.rest {
			name, _, _ := strings.Cut(w.Text, "=")
			if f, ok := c.flagNamed(name); ok {
				option = f.Name
			} else if next < len(operands) && w == operands[next] {
				if next++; option != "-p" && option != "--exclude" {
					option = "-t"
				}
				lists[option] = append(lists[option], w)
			}
		}
		// The words are matched by their text, so a target may have been taken for another option's value.
		if next < len(operands) || slices.ContainsFunc(c.flags, func(f flag) bool { return len(f.values) > 0 && slices.Contains(operands, f.values[0]) }) {
			lists["-t"], lists["-p"] = append(lists["-t"], operands...), nil
		}
	} else if len(operands) > 0 {
		project, target, both := strings.Cut(operands[0].Text, ":")
		switch {
		case c.title == "nx run" && both:
			lists["-t"], lists["-p"] = append(lists["-t"], operands[0].With(target)), append(lists["-p"], operands[0].With(project))
		case len(operands) == 1 && both && !catalog.Words("ordinary-tasks").Has(project):
			// Without "run", the word may be the target alone.
			lists["-t"] = append(lists["-t"], operands[0], operands[0].With(target))
		default:
			lists["-t"], lists["-p"] = append(lists["-t"], operands[0]), append(lists["-p"], operands[1:min(2, len(operands))]...)
			operands = operands[min(1, len(operands)-1):]
		}
		for _, w := range operands[1:] {
			c.unsure("The argument " + c.Show(w) + " of " + c.title + " is not known.")
			c.mention(w, c.st.Dir)
		}
	}
	for _, w := range lists["-t"] {
		for name := range strings.SplitSeq(w.Text, ",") {
			targets = append(targets, w.With(name))
		}
	}
	for _, list := range texts(lists["-p"]) {
		for name := range strings.SplitSeq(list, ",") {
			// Nx also matches a part of a name.
			if projects = append(projects, name); !strings.HasPrefix(name, "!") {
				projects = append(projects, "*"+name+"*")
			}
		}
	}
	return targets, projects
}

// isOddExecutor reports whether an executor of Nx, such as "@nx/jest:jest", may do more than build, test or lint.
func isOddExecutor(executor string) bool {
	plugin, name, _ := strings.Cut(executor, ":")
	if isRisky(nameWords(name)) || isRisky(nameWords(plugin)) || strings.Contains(plugin, "container") {
		return true
	}
	return !isOrdinary(name, true) && !catalog.Words("nx-builders").Has(name)
}
