package shell

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/shell/catalog"
	"chaperone/engine/shell/recipe"
)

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

// runSteps judges a recipe's scripts, and reports whether one of them was given the arguments.
func (c *call) runSteps(r recipe.Recipe, dir string, args []word) (forwarded bool) {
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
	return forwarded
}

// inFile walks commands that stand in a recipe or a script, unless that one is being walked already.
// They add their kinds and files to the part, but no sentences, which would hold the file's content.
func (c *call) inFile(key string, walk func()) {
	if slices.Contains(c.recipes, key) {
		return
	}
	own, trusted := c.part, len(c.trusted)
	steps := &part{class: own.class & catalog.Command}
	c.part, c.recipes = steps, append(c.recipes, key)
	walk()
	c.part, c.recipes, c.stdout = own, c.recipes[:len(c.recipes)-1], stream{}
	for i := range c.trusted[trusted:] {
		c.trusted[trusted+i].part = own
	}
	own.absorb(steps)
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
			p.note("Its recipe or script " + worse.does + ".")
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
		return run.read(c.recipeSource(dir, nil, vars), c.path(files[0]), task.s), dir
	}
	for at := range c.taskFolders(run) {
		// A file that is not there yet may be written by the line before the task starts.
		c.trusted = append(c.trusted, trustedFile{part: c.part, path: at, names: run.files, what: "the task's file"})
		entries, ok := c.listing(at)
		if !ok {
			entries = nil
		}
		for _, file := range run.files {
			if absent(file, entries) || !c.exists(path.Join(at, file)) {
				continue
			}
			next := run.read(c.recipeSource(at, entries, vars), file, task.s)
			if next.Found && !c.inProject(at) {
				c.unsure("The task's file is not part of the project.")
			}
			// mise gathers tasks from every folder, and a workspace's root may lie further up.
			if next.Found || next.Unclear != "" || c.name != "mise" && !slices.Contains(run.files, "nx.json") {
				return next, at
			}
			break
		}
	}
	return r, ""
}

// taskFolders gives the folders in which a runner looks for its file, the nearest first.
func (c *call) taskFolders(run runner) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := c.st.dir; ; at = path.Dir(at) {
			if !yield(at) || !run.climbs {
				return
			}
			if at == path.Dir(at) || !effect.IsAbs(path.Dir(at)) {
				break
			}
		}
		// mise also has the user's own tasks.
		if c.name == "mise" && c.env.Home != "" && !effect.Within(c.st.dir, c.env.Home) {
			yield(c.env.Home)
		}
	}
}

// absent reports whether a folder's entries rule out a name or pattern in it, which saves a look at the disk.
func absent(name string, entries []effect.Entry) bool {
	top, _, _ := strings.Cut(name, "/")
	for i := range entries {
		if len(entries[i].Name) == len(top) && strings.EqualFold(entries[i].Name, top) {
			return false
		}
	}
	return entries != nil && top != "" && top != "." && top != ".." && consistsOf(top, "._-")
}

// recipeSource lets a reader see a folder. The task is trusted no further than each file that is read.
func (c *call) recipeSource(dir string, entries []effect.Entry, vars map[string]string) recipe.Source {
	return recipe.Source{
		Dir: dir, Home: c.env.Home, Vars: vars,
		Read: func(name string) (string, bool) {
			if absent(name, entries) {
				return "", false
			}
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
			if absent(pattern, entries) {
				return nil
			}
			for _, w := range c.expandGlob(literal(pattern), pattern, dir) {
				if p := c.absolute(w.s, dir); !w.known() {
					c.unsure("The task's recipe names more files than can be checked.")
				} else if c.exists(p) && (c.name != "mise" || !c.isFolder(p) || slices.Contains(recipe.MiseFiles, pattern)) {
					names = append(names, w.s)
				}
			}
			return names
		},
	}
}
