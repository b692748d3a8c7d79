package programs

import (
	"cmp"
	"iter"
	"path"
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/programs/recipe"
	"chaperone/engine/shell"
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
	return runner{[]string{"package.json"}, true, anyFile(recipe.Package)}
}

// runSteps judges a recipe's scripts, and reports whether one of them was given the arguments.
func (c *call) runSteps(r recipe.Recipe, dir string, args []shell.Word) (forwarded bool) {
	defer c.enterTask(r.Name, args)()
	st := c.st.Child(append([]shell.Word{shell.Literal("sh")}, args...))
	for _, setting := range r.Env {
		value := shell.Literal(setting[1])
		if strings.ContainsAny(value.Text, "${") {
			value = shell.Unknown(shell.Wild)
		}
		if c.SteersShell(setting[0]) {
			st = c.SetVariable(st, setting[0], value, true)
		} else {
			st = st.Set(setting[0], value, true)
		}
	}
	c.trustPackageTools()
	for _, step := range r.Steps {
		text := step.Script
		if step.TakesArgs && len(args) > 0 {
			text = strings.TrimRight(text, " \n") + ` "$@"`
		}
		if strings.Contains(text, recipe.Cut) {
			c.Part.Uncheck("the task's recipe is too large")
		}
		forwarded = forwarded || strings.Contains(text, `"$@"`)
		if st.Dir = c.Absolute(cmp.Or(step.Dir, "."), dir); strings.Contains(step.Dir, "$") {
			st.Dir = ""
		}
		c.Inner(text, st, shell.Stream{})
	}
	return forwarded
}

// inFile walks commands that stand in a recipe or a script, unless that one is being walked already.
// They add their kinds and files to the part, but no sentences, which would hold the file's content.
func (c *call) inFile(key string, walk func()) {
	if slices.Contains(c.Recipes, key) {
		return
	}
	own, trusted := c.Part, len(c.trusted)
	steps := &shell.Part{Class: own.Class & shell.Command}
	c.Part, c.Recipes = steps, append(c.Recipes, key)
	walk()
	c.Part, c.Recipes, c.stdout = own, c.Recipes[:len(c.Recipes)-1], shell.Stream{}
	for i := range c.trusted[trusted:] {
		c.trusted[trusted+i].part = own
	}
	absorb(own, steps)
}

// absorb takes in the effects of a recipe.
func absorb(p, steps *shell.Part) {
	p.Class |= steps.Class
	p.Publishes = p.Publishes || steps.Publishes
	p.Traits.Known = p.Traits.Known || steps.Traits.Known
	p.Files, p.Hosts, p.Aliases = append(p.Files, steps.Files...), append(p.Hosts, steps.Hosts...), append(p.Aliases, steps.Aliases...)
	p.Veto, p.Unchecked = cmp.Or(p.Veto, steps.Veto), cmp.Or(p.Unchecked, steps.Unchecked)
	for _, note := range steps.Notes {
		if strings.HasPrefix(note, "The agent ") {
			p.Note(note)
		}
	}
	for _, worse := range []struct {
		class shell.Class
		does  string
	}{
		{shell.Command, "runs a command that is not a known build step"}, {shell.Network, "uses the network"},
		{shell.Outside, "changes the system"}, {shell.Destroy, "destroys data"},
	} {
		if steps.Class&worse.class != 0 && (worse.class != shell.Command || len(p.Notes) == 0) {
			p.Note("Its recipe or script " + worse.does + ".")
		}
	}
}

// trustPackageTools covers the folder that Node's package managers put first on the PATH.
func (c *call) trustPackageTools() {
	if strings.HasSuffix(c.entry.Family, "node") && c.st.Dir != "" {
		c.trustUpwards("node_modules/.bin")
	}
}

// findRecipe reads the task from the nearest folder that has the runner's file. The folder is empty if there is none.
func (c *call) findRecipe(task shell.Word, vars map[string]string) (r recipe.Recipe, dir string) {
	run := c.runner()
	if c.st.Dir == "" || !task.Known() {
		return r, ""
	}
	if files := c.values("-f"); len(files) > 0 {
		if c.config(files[0]); len(files) > 1 || c.path(files[0]) == "" || !c.Exists(c.path(files[0])) {
			c.unsure("The file of the task is not known.")
			return r, ""
		}
		if dir = c.st.Dir; run.climbs {
			dir = path.Dir(c.path(files[0]))
		}
		return run.read(c.recipeSource(dir, nil, vars), c.path(files[0]), task.Text), dir
	}
	for at := range c.taskFolders(run) {
		// A file that is not there yet may be written by the line before the task starts.
		c.trusted = append(c.trusted, trustedFile{part: c.Part, path: at, names: run.files, what: "the task's file"})
		entries, ok := c.Listing(at)
		if !ok {
			entries = nil
		}
		for _, file := range run.files {
			if absent(file, entries) || !c.Exists(path.Join(at, file)) {
				continue
			}
			next := run.read(c.recipeSource(at, entries, vars), file, task.Text)
			if next.Found && !c.InProject(at) {
				c.unsure("The task's file is not part of the project.")
			}
			// mise gathers tasks from every folder.
			if next.Found || next.Unclear != "" || c.name != "mise" {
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
		for at := c.st.Dir; ; at = path.Dir(at) {
			if !yield(at) || !run.climbs {
				return
			}
			if at == path.Dir(at) || !effect.IsAbs(path.Dir(at)) {
				break
			}
		}
		// mise also has the user's own tasks.
		if c.name == "mise" && c.Env.Home != "" && !effect.Within(c.st.Dir, c.Env.Home) {
			yield(c.Env.Home)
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
	return entries != nil && top != "" && top != "." && top != ".." && shell.ConsistsOf(top, "._-")
}

// recipeSource lets a reader see a folder. The task is trusted no further than each file that is read.
func (c *call) recipeSource(dir string, entries []effect.Entry, vars map[string]string) recipe.Source {
	return recipe.Source{
		Dir: dir, Home: c.Env.Home, Vars: vars,
		Read: func(name string) (string, bool) {
			if absent(name, entries) {
				return "", false
			}
			p := c.Absolute(name, dir)
			if !c.Exists(p) {
				return "", false
			}
			c.trust(p, "the task's file")
			c.vouching.files = append(c.vouching.files, p)
			text, ok := c.codeIn(p)
			if !ok {
				c.unsure("The task's file " + shell.Brief(path.Base(p)) + " cannot be read.")
			}
			return text, c.Spend(len(text)/256) && ok
		},
		Glob: func(pattern string) []string {
			var names []string
			if absent(pattern, entries) {
				return nil
			}
			for _, w := range c.ExpandGlob(shell.Literal(pattern), pattern, dir) {
				if p := c.Absolute(w.Text, dir); !w.Known() {
					c.Part.Uncheck("the task's recipe names too many files")
				} else if c.Exists(p) && (c.name != "mise" || !c.IsFolder(p) || slices.Contains(recipe.MiseFiles, pattern)) {
					names = append(names, w.Text)
				}
			}
			return names
		},
	}
}
