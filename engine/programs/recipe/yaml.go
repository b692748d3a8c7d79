package recipe

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

var yamlFiles = memo{unmarshal: yaml.Unmarshal}

// Taskfile reads a task of go-task from the named file.
func Taskfile(src Source, file, task string) Recipe {
	r := Recipe{Name: task}
	doc := r.load(&yamlFiles, src, file)
	tasks, _ := at(doc, "tasks").(map[string]any)
	r.settings(at(doc, "env"))
	r.dynamicVars(at(doc, "vars"))
	r.Found = tasks[task] != nil
	for queue := []string{task}; len(queue) > 0; queue = queue[1:] {
		if !r.visit(queue[0]) {
			continue
		}
		definition, found := tasks[queue[0]]
		if !found {
			r.Unclear = "is not among the file's own tasks"
		}
		r.settings(at(definition, "env"))
		r.dynamicVars(at(definition, "vars"))
		value := func(expression string) string {
			name := strings.TrimPrefix(expression, ".")
			switch name {
			case "CLI_ARGS":
				return `"$@"`
			case "ROOT_DIR", "TASKFILE_DIR":
				return src.Dir
			}
			if given, ok := src.Vars[name]; ok {
				return given
			}
			for _, v := range []any{at(definition, "vars", name), at(doc, "vars", name)} {
				if _, dynamic := v.(map[string]any); v != nil && !dynamic && !strings.Contains(fmt.Sprint(v), "{{") {
					return fmt.Sprint(v)
				} else if v != nil {
					break
				}
			}
			r.Unclear = "uses a template"
			return Unknown
		}
		dir := fill(strings.Join(r.texts(at(definition, "dir")), ""), value)
		commands := []any{definition}
		if table, ok := definition.(map[string]any); ok {
			commands = []any{table["cmd"], table["cmds"], table["status"], table["preconditions"], table["if"]}
			deps, _ := table["deps"].([]any)
			for _, dep := range deps {
				if name, ok := dep.(string); ok {
					dep = map[string]any{"task": name}
				}
				commands = append(commands, dep)
			}
		}
		for ; len(commands) > 0; commands = commands[1:] {
			switch command := commands[0].(type) {
			case string:
				r.Steps = append(r.Steps, Step{Script: fill(command, value), Dir: dir})
			case []any:
				commands = append(commands, command...)
			case map[string]any:
				commands = append(commands, command["cmd"], command["sh"], command["defer"], command["if"])
				queue = append(queue, r.texts(command["task"])...)
				if command["vars"] != nil || command["for"] != nil {
					r.Unclear = "passes variables to another task"
				}
			}
		}
	}
	return r
}

// dynamicVars adds the commands whose output becomes a variable.
func (r *Recipe) dynamicVars(v any) {
	table, _ := v.(map[string]any)
	for _, name := range matching(table, "*") {
		for _, text := range r.texts(at(table[name], "sh")) {
			r.Steps = append(r.Steps, Step{Script: text})
		}
	}
}

// Kustomization gives the files, folders and addresses that a kustomization takes in.
// It reports false if the text is broken, or names plugins or charts, which may take in more.
func Kustomization(text string) (names []string, plain bool) {
	var r Recipe
	table, _ := yamlFiles.parse(text, &r).(map[string]any)
	paths := func(key, field string) {
		list, _ := table[key].([]any)
		for _, item := range list {
			names = append(names, r.texts(at(item, field))...)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		switch key {
		case "resources", "bases", "components", "crds", "configurations":
			names = append(names, r.texts(table[key])...)
		case "patchesStrategicMerge":
			// A patch of several lines stands in the file itself.
			names = append(names, slices.DeleteFunc(r.texts(table[key]), func(s string) bool { return strings.Contains(s, "\n") })...)
		case "patches", "patchesJson6902", "replacements":
			paths(key, "path")
		case "openapi":
			names = append(names, r.texts(at(table[key], "path"))...)
		case "configMapGenerator", "secretGenerator":
			from := len(names)
			for _, field := range []string{"files", "envs", "env"} {
				paths(key, field)
			}
			for i, name := range names[from:] {
				names[from+i] = name[strings.IndexByte(name, '=')+1:]
			}
		case "apiVersion", "kind", "metadata", "namespace", "namePrefix", "nameSuffix", "labels", "commonLabels", "commonAnnotations",
			"images", "replicas", "vars", "generatorOptions", "sortOptions", "buildMetadata":
		default:
			return names, false
		}
	}
	return names, table != nil && r.Unclear == ""
}
