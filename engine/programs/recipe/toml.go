package recipe

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"chaperone/engine/effect"
)

var tomlFiles = memo{unmarshal: toml.Unmarshal}

// MiseFiles are where mise finds tasks: its settings files, then its folders of scripts.
var MiseFiles = []string{
	"mise.toml", ".mise.toml", "mise.local.toml", ".mise.local.toml",
	"mise/config.toml", ".mise/config.toml", ".config/mise.toml", ".config/mise/config.toml",
	"mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks",
}

const miseSettingsFiles = 8

// Mise reads a task of mise.
func Mise(src Source, task string) Recipe {
	r := Recipe{Name: task}
	tables := make([]map[string]any, 0, miseSettingsFiles)
	for _, file := range MiseFiles[:miseSettingsFiles] {
		doc := r.load(&tomlFiles, src, file)
		if doc == nil {
			continue
		}
		if at(doc, "task_config") != nil || at(doc, "hooks") != nil {
			r.Unclear = "has hooks or takes tasks from other files"
		}
		r.settings(at(doc, "env"))
		table, _ := at(doc, "tasks").(map[string]any)
		tables = append(tables, table)
	}
	for queue := []string{task}; len(queue) > 0; queue = queue[1:] {
		wanted, _, hasArgs := strings.Cut(queue[0], " ")
		if hasArgs {
			r.Unclear = "passes arguments to another task"
		}
		if !r.visit(wanted) {
			continue
		}
		steps, defined := len(r.Steps), false
		for _, table := range tables {
			for _, name := range r.miseNames(table, wanted) {
				queue, defined = append(queue, r.miseTask(src, table[name], wanted == task)...), true
			}
		}
		queue = append(queue, r.miseScripts(src, wanted, wanted == task)...)
		if found := defined || len(r.Steps) > steps; wanted == task {
			r.Found = found
		} else if !found {
			r.Unclear = "depends on a task that is not found"
		}
	}
	return r
}

// miseNames gives the tasks of a table that a name or pattern stands for, also by an alias.
func (r *Recipe) miseNames(tasks map[string]any, pattern string) (names []string) {
	fits := func(name string) bool { return standsFor(pattern, name) }
	for name, definition := range tasks {
		if aliases := r.texts(at(definition, "alias")); fits(name) || slices.ContainsFunc(aliases, fits) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// miseTask adds the steps of one definition, and gives the tasks that it depends on.
func (r *Recipe) miseTask(src Source, definition any, takesArgs bool) []string {
	run, dir := definition, ""
	if table, ok := definition.(map[string]any); ok {
		run, dir = table["run"], strings.Join(r.texts(table["dir"]), "")
		r.settings(table["env"])
		if table["shell"] != nil || table["extends"] != nil {
			r.Unclear = "names its own shell or template"
		}
		for _, file := range r.texts(table["file"]) {
			r.Steps = append(r.Steps, Step{Script: "./" + file, TakesArgs: takesArgs})
		}
	}
	known := func(expression string) string {
		if expression == "config_root" {
			return src.Dir
		}
		r.Unclear = "uses a template"
		return Unknown
	}
	for _, text := range r.texts(run) {
		if strings.Contains(text, "{%") || strings.HasPrefix(text, "#!") && !strings.Contains(text[:strings.IndexByte(text+"\n", '\n')], "sh") {
			r.Unclear = "is no plain shell script"
		}
		r.Steps = append(r.Steps, Step{Script: fill(text, known), Dir: fill(dir, known), TakesArgs: takesArgs})
	}
	return append(r.texts(at(definition, "depends")), r.texts(at(definition, "depends_post"))...)
}

// miseScripts adds the scripts that stand for a task, and gives the tasks that they depend on.
func (r *Recipe) miseScripts(src Source, task string, takesArgs bool) (depends []string) {
	name := strings.ReplaceAll(task, ":", "/")
	for _, folder := range MiseFiles[miseSettingsFiles:] {
		if len(src.Glob(folder)) == 0 {
			continue
		}
		for _, pattern := range []string{name, name + ".*", name + "/_default"} {
			for _, file := range src.Glob(folder + "/" + pattern) {
				text, _ := src.Read(file)
				r.Steps = append(r.Steps, Step{Script: "./" + effect.Quote(file), TakesArgs: takesArgs})
				for line := range strings.Lines(text) {
					if _, header, ok := strings.Cut(line, "MISE"); ok && strings.HasPrefix(line, "#") {
						doc := tomlFiles.parse(strings.TrimLeft(header, "] "), r)
						depends = append(depends, r.miseTask(src, doc, false)...)
						if at(doc, "dir") != nil {
							r.Unclear = "runs in another folder"
						}
					}
				}
			}
		}
	}
	return depends
}

// settings adds a table of variables. Loading a file of them, mise's "_", is the project's own affair.
func (r *Recipe) settings(v any) {
	table, ok := v.(map[string]any)
	if !ok {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if name != "_" {
			r.Env = append(r.Env, [2]string{name, fmt.Sprint(table[name])})
		} else if at(table[name], "source") != nil {
			r.Unclear = "runs a script for its variables"
		}
	}
}

// Python reads a task of pdm, poe, hatch or pipenv.
func Python(runner string) func(Source, string) Recipe {
	file, keys := "pyproject.toml", map[string][]string{
		"pdm": {"tool", "pdm", "scripts"}, "poe": {"tool", "poe", "tasks"},
		"hatch": {"tool", "hatch", "envs", "default", "scripts"}, "pipenv": {"scripts"},
	}[runner]
	if runner == "pipenv" {
		file = "Pipfile"
	}
	return func(src Source, task string) Recipe {
		r := Recipe{Name: task}
		tasks := at(r.load(&tomlFiles, src, file), keys...)
		r.Found = at(tasks, task) != nil
		for queue := []string{"pre_" + task, task, "post_" + task}; len(queue) > 0; queue = queue[1:] {
			if !r.visit(queue[0]) {
				continue
			}
			definition := at(tasks, queue[0])
			var commands []string
			if table, ok := definition.(map[string]any); ok {
				for _, key := range slices.Sorted(maps.Keys(table)) {
					switch key {
					case "help":
					case "cmd":
						commands = append(commands, strings.Join(r.texts(table[key]), " "))
					case "shell", "composite", "sequence", "ref", "deps":
						commands = append(commands, r.texts(table[key])...)
					case "env":
						r.settings(table[key])
					default:
						r.Unclear = "has a form that is not understood"
					}
				}
			} else {
				commands = r.texts(definition)
			}
			for _, command := range commands {
				if at(tasks, command) != nil && command != queue[0] {
					queue = append(queue, command)
				} else {
					if before, rest, ok := strings.Cut(command, "{args"); ok {
						fallback, after, _ := strings.Cut(rest, "}")
						command = before + strings.TrimPrefix(fallback, ":") + after
					}
					r.Steps = append(r.Steps, Step{Script: command, TakesArgs: true})
				}
			}
		}
		return r
	}
}
