package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"chaperone/engine/effect"
	"chaperone/engine/shell/catalog"
	"chaperone/engine/shell/recipe"
)

// nameWords splits a task's name, such as "test:ci" or "spotlessCheck", into lower-case words.
func nameWords(name string) []string {
	var b strings.Builder
	for i, r := range name {
		if unicode.IsUpper(r) && i > 0 && unicode.IsLower(rune(name[i-1])) {
			b.WriteByte(' ')
		}
		b.WriteRune(unicode.ToLower(r))
	}
	return strings.FieldsFunc(b.String(), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func isRisky(name string) bool {
	words := nameWords(name)
	builds := len(words) > 0 && slices.Contains([]string{"build", "assemble", "compile", "bundle", "lint"}, words[0])
	return slices.ContainsFunc(words, func(w string) bool {
		return catalog.Words("risky-tasks").Has(w) && (!builds || !catalog.Words("build-flavours").Has(w))
	})
}

// isOrdinary reports whether a name is that of a build, test, lint or format task. Where the
// recipe is judged too, as in "frontend:lint", the telling word need not be the first.
func isOrdinary(name string, anywhere bool) bool {
	words := nameWords(name)
	if !anywhere && len(words) > 1 && !catalog.Words("ordinary-tools").Has(words[0]) {
		words = words[:1]
	}
	return slices.ContainsFunc(words, catalog.Words("ordinary-tasks").Has) && !isRisky(name)
}

func (c *call) requireOrdinary(task word, recipeRead bool) {
	name := task.s
	if c.name == "gradle" || c.name == "gradlew" {
		name = name[strings.LastIndexByte(name, ':')+1:]
	}
	// A build tool's own "clean" removes what it built. A task runner's may do anything, so it must be read.
	standard := name == "clean" && (recipeRead || c.entry.Hook != "task") || c.entry.Family == "jvm" && (name == "tasks" || name == "dependencies")
	if !task.known() || !consistsOf(task.s, "_-:./*") || !isOrdinary(name, recipeRead) && !standard {
		c.Is |= catalog.Command
		c.part.note("The task " + brief(task.shown()) + " is not an ordinary build, test, lint or format task.")
	}
}

// runner is a program that runs the tasks of a file.
type runner struct {
	// files are the names by which it finds its folder, and climbs says whether it looks in those above.
	files  []string
	climbs bool
	read   func(src recipe.Source, file, task string) recipe.Recipe
}

func anyFile(read func(recipe.Source, string) recipe.Recipe) func(recipe.Source, string, string) recipe.Recipe {
	return func(src recipe.Source, _, task string) recipe.Recipe { return read(src, task) }
}

func (c *call) runner() runner {
	switch c.name {
	case "make", "gmake":
		return runner{[]string{"GNUmakefile", "makefile", "Makefile"}, false, recipe.Make}
	case "just":
		return runner{[]string{"justfile", "Justfile", ".justfile", "JUSTFILE"}, true, recipe.Just}
	case "task", "go-task":
		return runner{[]string{"Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml", "Taskfile.dist.yml", "Taskfile.dist.yaml"}, true, recipe.Taskfile}
	case "mise":
		return runner{recipe.MiseFiles, true, anyFile(recipe.Mise)}
	case "composer":
		return runner{[]string{"composer.json"}, true, anyFile(recipe.Composer)}
	case "deno":
		return runner{[]string{"deno.json", "deno.jsonc", "package.json"}, true, anyFile(recipe.Deno)}
	case "pdm", "poe", "hatch", "pipenv":
		return runner{[]string{"pyproject.toml", "Pipfile"}, true, anyFile(recipe.Python(c.name))}
	}
	if c.has("-w", "--workspaces", "--filter", "-r") || strings.Contains(c.title, "workspace") || c.name == "turbo" || c.name == "nx" || c.name == "lerna" {
		return runner{[]string{"pnpm-workspace.yaml", "turbo.json", "nx.json", "package-lock.json", "yarn.lock", "package.json"}, true, anyFile(recipe.Workspaces)}
	}
	return runner{[]string{"package.json"}, true, anyFile(recipe.Package)}
}

// taskHook judges a task: by its name, by what its recipe runs, and by who wrote that recipe.
func taskHook(c *call) {
	if c.Is&catalog.Build == 0 || c.has("-l") && c.entry.Family == "tasks" && len(c.operands) == 0 {
		return
	}
	tasks, args, vars := c.sortTaskWords()
	if len(c.recipes) == 0 {
		c.subject = enumerate(tasks)
	}
	if len(tasks) == 0 {
		switch c.name {
		case "make", "gmake", "just":
			tasks, c.subject = []word{literal("")}, "that is the default"
		case "task", "go-task":
			tasks, c.subject = []word{literal("default")}, "that is the default"
		default:
			c.becomes(catalog.Command, "")
		}
	}
	for _, task := range tasks {
		c.runTask(task, args, vars)
	}
}

// sortTaskWords sorts the operands into tasks, their arguments, and variables.
func (c *call) sortTaskWords() (tasks, args []word, vars map[string]string) {
	dashes := c.dashes
	operands := c.take()
	last := c.title[strings.LastIndexByte(c.title, ' ')+1:]
	switch {
	case last == "test" || last == "t":
		operands = append([]word{literal("test")}, operands...)
	case last == "start":
		operands = append([]word{literal(last)}, operands...)
	case last == "workspace" && len(operands) > 1:
		if operands = operands[1:]; operands[0].s == "run" {
			operands = operands[1:]
		}
	case c.name == "nx":
		if operands = append(c.values("-t"), operands...); len(operands) > 0 && last == "run" {
			operands[0] = operands[0].with(operands[0].s[strings.IndexByte(operands[0].s, ':')+1:])
		}
		return operands[:min(len(operands), max(1, len(c.values("-t"))))], nil, nil
	}
	if c.name == "mise" && slices.ContainsFunc(operands, func(w word) bool { return w.s == ":::" }) {
		c.unsure("It runs several tasks.")
	}
	if !catalog.Words("multi-task-runners").Has(c.name) {
		if len(operands) > 1 && operands[1].s == "--" {
			operands = slices.Delete(slices.Clone(operands), 1, 2)
		}
		n := min(1, len(operands))
		return operands[:n], operands[n:], nil
	}
	if dashes >= 0 && c.name != "make" && c.name != "gmake" {
		operands, args = operands[:dashes], operands[dashes:]
	}
	vars = map[string]string{}
	for _, w := range operands {
		if name, value, ok := strings.Cut(w.s, "="); ok {
			if !consistsOf(name, "_") || !w.known() || strings.Contains(value, "$") {
				c.unsure("The variable " + brief(w.shown()) + " may run a command.")
			}
			vars[strings.TrimRight(name, ":+?!")] = strings.ReplaceAll(value, gap, recipe.Unknown)
		} else if !w.numeric() || !c.has("-j") {
			tasks = append(tasks, w)
		}
	}
	for _, v := range c.st.variables() {
		if _, given := vars[v.name]; v.exported && !given && strings.HasSuffix(c.name, "make") {
			vars[v.name] = strings.ReplaceAll(v.value.s, gap, "$"+recipe.Unknown)
		}
	}
	for _, w := range operands {
		if name, value, ok := strings.Cut(w.s, "="); ok && !catalog.Words("task-variables").Has(name+"="+value) {
			c.st = c.setVariable(c.st, name, w.with(value), true)
		}
	}
	return tasks, args, vars
}

func (c *call) runTask(task word, args []word, vars map[string]string) {
	r, dir := c.findRecipe(task, vars)
	if !r.Found && r.Unclear == "" && catalog.Words("runs-programs-too").Has(c.title) && c.isTool(task.s) {
		// With no script of that name, yarn and its like run the program.
		c.Does = ""
		c.trustPackageTools()
		c.run(append([]word{task}, args...))
		return
	}
	if !r.Found && (strings.ContainsAny(task.s, "./") || c.name == "bun") {
		// Some runners take a file in place of a task.
		c.becomes(catalog.Command, "runs {}")
		c.runCode(task, args)
		return
	}
	if len(c.recipes) == 0 || !r.Found {
		// Inside a recipe, a task that can be read counts by what it does alone.
		c.requireOrdinary(task.with(cmp.Or(task.s, r.Name, "all")), r.Found)
	}
	if r.Unclear != "" {
		c.unsure("The task's recipe " + r.Unclear + ".")
	}
	forwarded := false
	if key := dir + " " + c.name + " " + r.Name; !slices.Contains(c.recipes, key) {
		c.recipes = append(c.recipes, key)
		forwarded = c.runSteps(r, dir, args)
		c.recipes = c.recipes[:len(c.recipes)-1]
	}
	if !forwarded {
		for _, w := range args {
			c.source(w)
		}
	} else if c.part.class&catalog.Command != 0 {
		for _, w := range args {
			c.mention(w, c.st.dir)
		}
	}
}

func (c *call) isTool(name string) bool {
	if c.entry.Family == "node" {
		return c.hasPackageTool(name)
	}
	return name != "test" && findProgram(name) != nil
}

// runSteps judges a recipe's scripts, and reports whether one of them was given the arguments.
func (c *call) runSteps(r recipe.Recipe, dir string, args []word) (forwarded bool) {
	if len(r.Steps) == 0 {
		return false
	}
	// The steps add their kinds and files. Their words are file content, which stays out of the report.
	own := c.part
	steps := &part{class: own.class & catalog.Command}
	trusted := len(c.trusted)
	c.part = steps
	st := c.st.child(append([]word{literal("sh")}, args...))
	for _, setting := range r.Env {
		value := literal(setting[1])
		if strings.ContainsAny(value.s, "${") {
			value = unknown(wild)
		}
		if c.steersShell(setting[0]) {
			st = c.setVariable(st, setting[0], value, true)
		} else {
			st = st.set(setting[0], value, true)
		}
	}
	c.trustPackageTools()
	for _, step := range r.Steps {
		text := step.Script
		if step.TakesArgs && len(args) > 0 {
			text = strings.TrimRight(text, " \n") + ` "$@"`
		}
		forwarded = forwarded || strings.Contains(text, `"$@"`)
		if st.dir = c.absolute(cmp.Or(step.Dir, "."), dir); strings.Contains(step.Dir, "$") {
			st.dir = ""
		}
		c.inner(text, st, stream{})
	}
	c.part, c.stdout = own, stream{}
	for i := range c.trusted[trusted:] {
		c.trusted[trusted+i].part = own
	}
	own.absorb(steps)
	return forwarded
}

// absorb takes in the effects of a recipe.
func (p *part) absorb(steps *part) {
	p.class |= steps.class
	p.Files, p.Hosts, p.Aliases = append(p.Files, steps.Files...), append(p.Hosts, steps.Hosts...), append(p.Aliases, steps.Aliases...)
	p.Veto = cmp.Or(p.Veto, steps.Veto)
	for _, note := range steps.Notes {
		if strings.HasPrefix(note, "The agent ") {
			p.note(note)
		}
	}
	for _, worse := range []struct {
		class catalog.Class
		does  string
	}{
		{catalog.Command, "runs a command that is not a known build step"}, {catalog.Network, "uses the network"},
		{catalog.Outside, "changes the system"}, {catalog.Destroy, "destroys data"},
	} {
		if steps.class&worse.class != 0 && (worse.class != catalog.Command || len(p.Notes) == 0) {
			p.note("The recipe " + worse.does + ".")
		}
	}
}

// trustPackageTools covers the folder that Node's package managers put first on the PATH.
func (c *call) trustPackageTools() {
	if c.entry.Family == "node" && c.st.dir != "" {
		c.trustUpwards("node_modules/.bin")
	}
}

// findRecipe reads the task from the nearest folder that has the runner's file. The folder is empty if there is none.
func (c *call) findRecipe(task word, vars map[string]string) (r recipe.Recipe, dir string) {
	run := c.runner()
	if c.st.dir == "" || !task.known() {
		return r, ""
	}
	if files := c.values("-f"); len(files) > 0 {
		if c.config(files[0]); len(files) > 1 || c.path(files[0]) == "" || !c.exists(c.path(files[0])) {
			c.unsure("The file of the task is not known.")
			return r, ""
		}
		if dir = c.st.dir; run.climbs {
			dir = path.Dir(c.path(files[0]))
		}
		return run.read(c.recipeSource(dir, vars), c.path(files[0]), task.s), dir
	}
	for at := c.st.dir; ; at = path.Dir(at) {
		entries, _ := c.listing(at)
		for _, file := range run.files {
			top, _, _ := strings.Cut(file, "/")
			if len(c.disk.written) > 0 || c.parallel {
				c.trust(path.Join(at, file), "the task's file")
			}
			if !slices.ContainsFunc(entries, func(e effect.Entry) bool { return strings.EqualFold(e.Name, top) }) || !c.exists(path.Join(at, file)) {
				continue
			}
			next := run.read(c.recipeSource(at, vars), file, task.s)
			if next.Found && !c.inProject(at) {
				c.unsure("The task's file is not part of the project.")
			}
			// mise gathers tasks from every folder, and a workspace's root may lie further up.
			if next.Found || next.Unclear != "" || c.name != "mise" && !slices.Contains(run.files, "nx.json") {
				return next, at
			}
			break
		}
		if !run.climbs || at == path.Dir(at) || c.name == "mise" && !c.inProject(path.Dir(at)) {
			return r, ""
		}
	}
}

// recipeSource lets a reader see a folder. The task is trusted no further than each file that is read.
func (c *call) recipeSource(dir string, vars map[string]string) recipe.Source {
	return recipe.Source{
		Dir: dir, Home: c.env.Home, Vars: vars,
		Read: func(name string) (string, bool) {
			p := c.absolute(name, dir)
			if !c.exists(p) {
				return "", false
			}
			c.trust(p, "the task's file")
			text, ok := c.content(p)
			if !ok {
				c.unsure("The task's file " + brief(path.Base(p)) + " cannot be read.")
			}
			return text, c.spend(len(text)/256) && ok
		},
		Glob: func(pattern string) []string {
			var names []string
			if top, _, _ := strings.Cut(pattern, "/"); top != "" && !strings.ContainsAny(top, "*?[") && !c.exists(c.absolute(top, dir)) {
				return nil
			}
			for _, w := range c.expandGlob(literal(pattern), pattern, dir) {
				if p := c.absolute(w.s, dir); !w.known() {
					c.unsure("The task's recipe names more files than can be checked.")
				} else if c.exists(p) && (c.name != "mise" || !c.isFolder(p)) {
					names = append(names, w.s)
				}
			}
			return names
		},
	}
}
