package programs

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"chaperone/engine/programs/catalog"
	"chaperone/engine/programs/recipe"
	"chaperone/engine/shell"
)

// nameWords splits a task's name, such as "test:ci" or "spotlessCheck", into lower-case words.
func nameWords(name string) []string {
	var words []string
	start := 0
	for i, r := range name {
		between := !unicode.IsLetter(r) && !unicode.IsDigit(r)
		if !between && (!unicode.IsUpper(r) || i == 0 || !unicode.IsLower(rune(name[i-1]))) {
			continue
		}
		if start < i {
			words = append(words, strings.ToLower(name[start:i]))
		}
		if start = i; between {
			_, size := utf8.DecodeRuneInString(name[i:])
			start += size
		}
	}
	if start < len(name) {
		words = append(words, strings.ToLower(name[start:]))
	}
	return words
}

func isRisky(words []string) bool {
	builds := len(words) > 0 && slices.Contains([]string{"build", "assemble", "compile", "bundle", "lint"}, words[0])
	return slices.ContainsFunc(words, func(w string) bool {
		return catalog.Words("risky-tasks").Has(w) && (!builds || !catalog.Words("build-flavours").Has(w))
	})
}

// isOrdinary reports whether a name is that of a build, test, lint or format task. Where the
// recipe is judged too, as in "frontend:lint", the telling word need not be the first.
func isOrdinary(name string, anywhere bool) bool {
	words := nameWords(name)
	telling := words
	if !anywhere && len(words) > 1 && !catalog.Words("ordinary-tools").Has(words[0]) {
		telling = words[:1]
	}
	return slices.ContainsFunc(telling, catalog.Words("ordinary-tasks").Has) && !isRisky(words)
}

func (c *call) requireOrdinary(task shell.Word, recipeRead bool) {
	name := task.Text
	if c.name == "gradle" || c.name == "gradlew" {
		name = name[strings.LastIndexByte(name, ':')+1:]
	}
	// A build tool's own "clean" removes what it built. A task runner's may do anything, so it must be read.
	standard := name == "clean" && (recipeRead || !c.runsTasks()) || c.entry.Family == "packages-jvm" && catalog.Words("standard-jvm-tasks").Has(name)
	if !task.Known() || !shell.ConsistsOf(task.Text, "_-:./*") || !isOrdinary(name, recipeRead) && !standard {
		c.Is |= shell.Command
		c.markPublishingName(name)
		if (name == "install" || name == "uninstall") && !recipeRead && (c.entry.Family == "native" || strings.HasSuffix(c.name, "make")) {
			c.Is |= shell.Outside
		}
		c.Part.Note("The task " + c.Show(task) + " is not an ordinary build, test, lint or format task.")
	}
}

// runsTasks reports whether the call runs tasks whose recipes are read, so that any option may choose another recipe.
func (c *call) runsTasks() bool {
	return slices.Contains([]string{"task", "turbo", "nx", "bun", "yarn-workspaces", "package-exec", "npx"}, c.entry.Hook)
}

// taskHook judges a task: by its name, by what its recipe runs, and by who wrote that recipe.
func taskHook(c *call) {
	if c.title == "yarn" && len(c.operands) == 0 {
		dependenciesHook(c)
		return
	}
	if c.Is&shell.Build == 0 || c.has("-l") && c.entry.Family == "tasks" && len(c.operands) == 0 {
		return
	}
	if c.name == "just" && c.runJustWithArguments() {
		return
	}
	tasks, args, vars := c.sortTaskWords()
	if len(c.Recipes) == 0 {
		c.subject = c.Enumerate(tasks)
	}
	if len(tasks) == 0 {
		switch c.name {
		case "make", "gmake", "just":
			tasks, c.subject = []shell.Word{shell.Literal("")}, "that is the default"
		case "task", "go-task":
			tasks, c.subject = []shell.Word{shell.Literal("default")}, "that is the default"
		default:
			if c.becomes(shell.Command|c.Is&shell.Network, ""); c.title == "npm run" || c.title == "pnpm run" {
				c.becomes(shell.Read, "lists the tasks")
			}
		}
	}
	for _, task := range tasks {
		c.runTask(task, args, vars)
	}
}

// runJustWithArguments judges a recipe whose parameters take all the words after its name, and reports whether it does.
// just pastes them into the script, so only plain words are followed.
func (c *call) runJustWithArguments() bool {
	odd := func(w shell.Word) bool { return !w.Known() || w.Text == "" || !shell.ConsistsOf(w.Text, "_-./:=,@+") }
	if len(c.operands) < 2 || strings.Contains(c.operands[0].Text, "=") || slices.ContainsFunc(c.operands, odd) {
		return false
	}
	task, args := c.operands[0], c.operands[1:]
	r, dir := c.findRecipe(task, map[string]string{recipe.Arguments: strings.Join(texts(args), " ")})
	if r.HoldsArgs {
		c.take()
		c.judgeTask(task, r, dir, args)
	}
	return r.HoldsArgs
}

// sortTaskWords sorts the operands into tasks, their arguments, and variables.
func (c *call) sortTaskWords() (tasks, args []shell.Word, vars map[string]string) {
	dashes := c.dashes
	operands := c.take()
	last := c.title[strings.LastIndexByte(c.title, ' ')+1:]
	switch last {
	case "test", "t":
		operands = append([]shell.Word{shell.Literal("test")}, operands...)
	case "start":
		operands = append([]shell.Word{shell.Literal(last)}, operands...)
	}
	if c.name == "mise" && slices.ContainsFunc(operands, func(w shell.Word) bool { return w.Text == ":::" }) {
		c.unsure("It runs several tasks.")
	}
	if !catalog.Words("multi-task-runners").Has(c.name) {
		if len(operands) > 1 && operands[1].Text == "--" {
			operands, dashes = slices.Delete(slices.Clone(operands), 1, 2), 0
		}
		if dashes >= 0 && len(operands) > 1 && (c.name == "pnpm" || c.name == "yarn") {
			c.afterDashes = append(c.afterDashes, operands[1:]...)
		}
		n := min(1, len(operands))
		return operands[:n], operands[n:], nil
	}
	if dashes >= 0 && c.name != "make" && c.name != "gmake" {
		operands, args = operands[:dashes], operands[dashes:]
	}
	vars = map[string]string{}
	for _, w := range operands {
		if name, value, ok := strings.Cut(w.Text, "="); ok {
			if !shell.ConsistsOf(name, "_") || !w.Known() || strings.Contains(value, "$") {
				c.unsure("The variable " + c.Show(w) + " may run a command.")
			}
			vars[strings.TrimRight(name, ":+?!")] = strings.ReplaceAll(value, shell.Gap, recipe.Unknown)
		} else if !w.Numeric() || !c.has("-j") {
			tasks = append(tasks, w)
		}
	}
	for _, v := range c.st.Variables() {
		if _, given := vars[v.Name]; v.Exported && !given && strings.HasSuffix(c.name, "make") {
			vars[v.Name] = strings.ReplaceAll(v.Value.Text, shell.Gap, "$"+recipe.Unknown)
		}
	}
	for _, w := range operands {
		if name, value, ok := strings.Cut(w.Text, "="); ok && !catalog.Words("task-variables").Has(name+"="+value) {
			c.st = c.SetVariable(c.st, name, w.With(value), true)
		}
	}
	return tasks, args, vars
}

func (c *call) runTask(task shell.Word, args []shell.Word, vars map[string]string) {
	r, dir := c.readTask(task, vars)
	if (c.title == "pnpm" || c.title == "yarn") && catalog.Words("package-manager-commands").Has(task.Text) {
		c.unsure("The command " + c.Show(task) + " may be " + c.name + "'s own, and not a script.")
	}
	if !r.Found && r.Unclear == "" && catalog.Words("runs-programs-too").Has(c.title) && c.isTool(task.Text) {
		// With no script of that name, yarn and its like run the program.
		c.Does = ""
		c.runInPackages(append([]shell.Word{task}, args...))
		return
	}
	c.judgeTask(task, r, dir, args)
}

// readTask finds the recipe of a task, and the folder to which its steps are relative.
func (c *call) readTask(task shell.Word, vars map[string]string) (recipe.Recipe, string) {
	if selectors, many := c.selectors(); many && task.Known() {
		ws := c.openWorkspace()
		return ws.Scripts(ws.pick(selectors), task.Text), ws.root
	}
	r, dir := c.findRecipe(task, vars)
	if c.name == "yarn" && !r.Found && r.Unclear == "" && strings.Contains(task.Text, ":") {
		// Yarn looks for a name with a colon in every package.
		ws := c.openWorkspace()
		return ws.Scripts(ws.Members, task.Text), ws.root
	}
	return r, dir
}

// judgeTask judges a task whose recipe has been looked for.
func (c *call) judgeTask(task shell.Word, r recipe.Recipe, dir string, args []shell.Word) {
	if !r.Found && (strings.ContainsAny(task.Text, "./") || c.name == "bun") {
		// Some runners take a file in place of a task.
		c.becomes(shell.Command, "runs {}")
		c.runCode(task, args)
		return
	}
	if (len(c.Recipes) == 0 || !r.Found) && !c.needsNoName(r) {
		// Inside a recipe, a task that can be read counts by what it does alone.
		c.requireOrdinary(task.With(cmp.Or(task.Text, r.Name, "all")), r.Found)
	}
	c.checkStage(cmp.Or(task.Text, r.Name))
	if c.switched && r.Found {
		c.unsure("The line first brings in other commits, so the task's recipe may not be the one that is there now.")
	}
	if r.Generated {
		// make generates the file anew from these first.
		c.trustModules(catalog.Words("generators"))
	}
	if r.TooLarge {
		c.Part.Uncheck("the task's recipe is too large")
	}
	if r.Unclear != "" {
		c.unsure("The task's recipe " + r.Unclear + ".")
	}
	forwarded := false
	if len(r.Steps) > 0 {
		forwarded = c.walkRecipe(r, dir, args) || r.HoldsArgs
	}
	if !forwarded {
		for _, w := range args {
			c.source(w)
		}
	} else if c.Part.Class&shell.Command != 0 {
		for _, w := range args {
			c.mention(w, c.st.Dir)
		}
	}
}

// walkRecipe judges a recipe's steps, and reports whether one of them was given the arguments.
func (c *call) walkRecipe(r recipe.Recipe, dir string, args []shell.Word) (forwarded bool) {
	key := []string{dir, shell.Joined(args).Text}
	for _, step := range r.Steps {
		key = append(key, step.Dir, step.Script)
		if strings.HasSuffix(c.entry.Family, "node") {
			c.trustPackage(c.Absolute(cmp.Or(step.Dir, "."), dir))
		}
	}
	c.inFile(strings.Join(key, "\n"), func() { forwarded = c.runSteps(r, dir, args) })
	return forwarded
}

func (c *call) isTool(name string) bool {
	if strings.HasSuffix(c.entry.Family, "node") {
		return c.hasProgram(name)
	}
	return name != "test" && findProgram(name) != nil
}
