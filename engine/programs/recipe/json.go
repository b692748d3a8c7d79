package recipe

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

var jsonFiles = memo{unmarshal: func(data []byte, v any) error {
	data, err := hujson.Standardize(data)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, v)
}}

func (r *Recipe) load(m *memo, src Source, name string) any {
	if text, ok := src.Read(name); ok {
		return m.parse(text, r)
	}
	return nil
}

// Package reads a script of package.json, with its pre and post scripts. A task may hold a *, as npm-run-all's do.
func Package(src Source, task string) Recipe {
	r := Recipe{Name: task}
	r.packageScript(src, ".", task)
	return r
}

func (r *Recipe) packageScript(src Source, dir, task string) {
	scripts, _ := at(r.load(&jsonFiles, src, path.Join(dir, "package.json")), "scripts").(map[string]any)
	for _, name := range matching(scripts, task) {
		r.Found = true
		for _, step := range []string{"pre" + name, name, "post" + name} {
			for _, text := range r.texts(scripts[step]) {
				r.Steps = append(r.Steps, Step{Script: text, Dir: dir, TakesArgs: step == name})
			}
		}
	}
}

// matching gives the tasks that a name or a pattern may stand for.
func matching[T any](tasks map[string]T, pattern string) []string {
	if !strings.Contains(pattern, "*") {
		if _, ok := tasks[pattern]; ok {
			return []string{pattern}
		}
		return nil
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(tasks)), func(name string) bool { return !standsFor(pattern, name) })
}

// standsFor reports whether a name or a pattern may stand for a task. What follows a * is not looked at.
func standsFor(pattern, task string) bool {
	start, _, isPattern := strings.Cut(pattern, "*")
	return task == pattern || isPattern && strings.HasPrefix(task, start)
}

// Composer reads a script of composer.json.
func Composer(src Source, task string) Recipe {
	r := Recipe{Name: task}
	scripts := at(r.load(&jsonFiles, src, "composer.json"), "scripts")
	r.Found = at(scripts, task) != nil
	// Composer runs the last two before any command.
	for _, script := range []string{task, "init", "pre-command-run"} {
		for _, text := range r.texts(at(scripts, script)) {
			rest, marked := strings.CutPrefix(text, "@")
			switch name, _, _ := strings.Cut(rest, " "); {
			case text == `Composer\Config::disableProcessTimeout`, strings.HasPrefix(text, `Illuminate\Foundation\ComposerScripts::`) && !strings.Contains(text, " "):
			case marked && name == "putenv":
				r.Steps = append(r.Steps, Step{Script: "export" + rest[len(name):]})
			case marked && name != "php" && name != "composer":
				r.Steps = append(r.Steps, Step{Script: "composer run-script " + strings.Replace(rest, " ", " -- ", 1)})
			default:
				r.Steps = append(r.Steps, Step{Script: rest, TakesArgs: script == task})
			}
		}
	}
	return r
}

// Deno reads a task of deno.json, or else a script of package.json.
func Deno(src Source, task string) Recipe {
	r := Recipe{Name: task}
	for _, file := range []string{"deno.json", "deno.jsonc"} {
		tasks := at(r.load(&jsonFiles, src, file), "tasks")
		r.Found = r.Found || at(tasks, task) != nil
		for queue := []string{task}; len(queue) > 0; queue = queue[1:] {
			command := at(tasks, queue[0])
			if !r.visit(file + queue[0]) {
				continue
			}
			if table, ok := command.(map[string]any); ok {
				command, queue = table["command"], append(queue, r.texts(table["dependencies"])...)
			}
			for _, text := range r.texts(command) {
				r.Steps = append(r.Steps, Step{Script: text, TakesArgs: queue[0] == task})
			}
		}
	}
	if !r.Found {
		r.packageScript(src, ".", task)
	}
	return r
}

// ComposerInstall reads the scripts that Composer runs when it installs. Without a lock file it runs those of an update.
func ComposerInstall(src Source, locked bool) Recipe {
	events := []string{"pre-install-cmd", "post-install-cmd", "pre-autoload-dump", "post-autoload-dump", "pre-operations-exec", "pre-pool-create",
		"pre-package-install", "post-package-install", "pre-package-update", "post-package-update", "pre-package-uninstall", "post-package-uninstall",
		"pre-file-download", "post-file-download"}
	if !locked {
		events = append(events, "pre-update-cmd", "post-update-cmd")
	}
	var r Recipe
	for _, event := range events {
		next := Composer(src, event)
		r.Steps, r.Unclear = append(r.Steps, next.Steps...), cmp.Or(r.Unclear, next.Unclear)
	}
	return r
}

// DependsOn reports whether the text of a package.json lists a package.
func DependsOn(packageJSON, name string) bool {
	doc := jsonFiles.parse(packageJSON, &Recipe{})
	return at(doc, "devDependencies", name) != nil || at(doc, "dependencies", name) != nil
}

// ProgramOf gives the program that npx runs for an installed package, from the text of its package.json, or "".
func ProgramOf(packageJSON string) string {
	doc := jsonFiles.parse(packageJSON, &Recipe{})
	name, _ := at(doc, "name").(string)
	programs := table(at(doc, "bin"))
	if _, single := at(doc, "bin").(string); single || programs[path.Base(name)] != nil {
		return path.Base(name)
	}
	if len(programs) == 1 {
		return slices.Collect(maps.Keys(programs))[0]
	}
	return ""
}

// PythonDependsOn reports whether the text of a pyproject.toml lists a package among its dependencies, of any group.
func PythonDependsOn(pyproject, name string) bool {
	doc := tomlFiles.parse(pyproject, &Recipe{})
	lists := []any{at(doc, "project", "dependencies"), at(doc, "tool", "uv", "dev-dependencies")}
	for _, groups := range []any{at(doc, "project", "optional-dependencies"), at(doc, "dependency-groups")} {
		lists = slices.AppendSeq(lists, maps.Values(table(groups)))
	}
	return slices.ContainsFunc(new(Recipe).texts(lists), func(requirement string) bool {
		rest, ok := strings.CutPrefix(strings.ToLower(requirement), name)
		return ok && (rest == "" || strings.ContainsAny(rest[:1], " [<>=~!;"))
	})
}
