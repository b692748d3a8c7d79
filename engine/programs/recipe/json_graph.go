package recipe

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// job is a task in one member. asked is false for one that runs only because another depends on it.
type job struct {
	member *Member
	task   string
	asked  bool
}

func jobsFor(members []*Member, task string, asked bool) []job {
	jobs := make([]job, len(members))
	for i, m := range members {
		jobs[i] = job{m, task, asked}
	}
	return jobs
}

// walk reads each job once. read adds a job's steps, and gives the jobs that it depends on.
func (w *Workspace) walk(r *Recipe, queue []job, read func(job) []job) {
	r.Unclear = cmp.Or(r.Unclear, w.Unclear)
	for seen := map[job]bool{}; len(queue) > 0 && !r.TooLarge; queue = queue[1:] {
		if j := queue[0]; !seen[j] && !seen[job{j.member, j.task, true}] {
			seen[j] = true
			found, from := r.Found, len(r.Steps)
			queue = append(queue, read(j)...)
			for i := from; i < len(r.Steps) && !j.asked; i++ {
				r.Steps[i].TakesArgs = false
			}
			r.Found = found || j.asked && r.Found
		}
	}
}

// turboTasks gives the tasks of a member's turbo.json.
func (r *Recipe) turboTasks(src Source, dir string) map[string]any {
	doc := r.load(&jsonFiles, src, path.Join(dir, "turbo.json"))
	if doc == nil {
		doc = r.load(&jsonFiles, src, path.Join(dir, "turbo.jsonc"))
	}
	if slices.ContainsFunc(r.texts(at(doc, "extends")), func(base string) bool { return base != "//" }) {
		r.Unclear = "takes its settings from another package"
	}
	if tasks := table(at(doc, "tasks")); tasks != nil {
		return tasks
	}
	return table(at(doc, "pipeline"))
}

// Turbo reads a task of Turborepo in some members, with the tasks that turbo.json runs before or beside it.
func (w *Workspace) Turbo(members []*Member, task string) Recipe {
	r := Recipe{Name: task}
	shared, links := r.turboTasks(w.tree.Source, "."), w.links()
	root := w.Members[0]
	// The root's own scripts are tasks only where turbo.json says so, or where there is no other package.
	if shared["//#"+task] == nil && len(w.Members) > 1 && shared != nil {
		members = slices.DeleteFunc(slices.Clone(members), func(m *Member) bool { return m == root })
	}
	w.walk(&r, jobsFor(members, task, true), func(j job) (next []job) {
		r.memberScript(w, j.member, j.task)
		definitions := []any{shared[j.task], shared["//#"+j.task]}
		if j.member != root {
			definitions[1] = r.turboTasks(w.tree.Source, j.member.Dir)[j.task]
		}
		for _, name := range j.member.Names {
			definitions = append(definitions, shared[name+"#"+j.task])
		}
		for _, definition := range definitions {
			for _, other := range r.texts([]any{at(definition, "dependsOn"), at(definition, "with")}) {
				if name, task, ok := strings.Cut(other, "#"); ok {
					next = append(next, jobsFor(w.Select([]string{name}, "."), task, false)...)
				} else if task, ok := strings.CutPrefix(other, "^"); ok {
					next = append(next, jobsFor(reached(links, []*Member{j.member}), task, false)...)
				} else {
					next = append(next, job{j.member, other, false})
				}
			}
		}
		return next
	})
	return r
}

// Nx reads a target of Nx in some projects, with those that it depends on. It also gives the executors that
// they use. Nx finds a project's dependencies in its source files, so every project counts as one.
func (w *Workspace) Nx(members []*Member, task string) (r Recipe, executors []string) {
	r.Name = task
	settings := r.load(&jsonFiles, w.tree.Source, "nx.json")
	defaults := table(at(settings, "targetDefaults"))
	everywhere := map[string]bool{}
	inAll := func(task string) []job {
		if everywhere[task] {
			return nil
		}
		everywhere[task] = true
		return jobsFor(w.Members, task, false)
	}
	w.walk(&r, jobsFor(members, task, true), func(j job) (next []job) {
		r.memberScript(w, j.member, j.task)
		definitions := r.nxTargets(w, j.member, j.task)
		own := len(definitions)
		for _, key := range slices.Sorted(maps.Keys(defaults)) {
			uses := func(definition any) bool { return at(definition, "executor") == key }
			if matches, _ := doublestar.Match(key, j.task); matches || slices.ContainsFunc(definitions[:own], uses) {
				definitions = append(definitions, defaults[key])
			}
		}
		if own == 0 && j.asked && at(settings, "plugins") != nil && j.task != "lint" {
			// A plugin may supply the target, and most of those build the dependencies first.
			next = append(inAll("build"), inAll(j.task)...)
		}
		for _, definition := range definitions {
			switch executor, _ := at(definition, "executor").(string); {
			case strings.HasSuffix(executor, ":run-script"):
				for _, script := range r.texts(at(definition, "options", "script")) {
					r.memberScript(w, j.member, script)
				}
			case executor != "" && executor != "nx:noop" && !strings.HasSuffix(executor, ":run-commands") && !slices.Contains(executors, executor):
				executors = append(executors, executor)
			}
			r.Found = r.Found || own > 0
			r.nxCommands(j.member, definition, definitions)
			list, _ := at(definition, "dependsOn").([]any)
			for _, other := range list {
				name, isText := other.(string)
				if !isText {
					name, _ = at(other, "target").(string)
				}
				name, inOthers := strings.CutPrefix(name, "^")
				switch _, target, inProject := strings.Cut(name, ":"); {
				case name == "" || strings.ContainsAny(name, "*{["):
					r.Unclear = "depends on targets that are not named in full"
				case inOthers || at(other, "dependencies") == true || at(other, "projects") != nil && at(other, "projects") != "self":
					next = append(next, inAll(name)...)
				case inProject:
					// "a:b" is the target b of the project a, or this project's target of that name.
					next = append(append(next, inAll(target)...), job{j.member, name, false})
				default:
					next = append(next, job{j.member, name, false})
				}
			}
		}
		return next
	})
	return r, executors
}

// nxTargets gives a project's own definitions of a target.
func (r *Recipe) nxTargets(w *Workspace, m *Member, task string) (definitions []any) {
	for _, place := range [][]string{{"package.json", "nx", "targets", task}, {"project.json", "targets", task}} {
		if at(w.peek(r, m.Dir, place[0]), place[1:]...) != nil {
			definitions = append(definitions, at(r.load(&jsonFiles, w.tree.Source, path.Join(m.Dir, place[0])), place[1:]...))
		}
	}
	return definitions
}

// nxOptions gives a target's options, and those of each of its configurations.
func nxOptions(definition any) []any {
	options := []any{definition, at(definition, "options")}
	configurations := table(at(definition, "configurations"))
	for _, name := range slices.Sorted(maps.Keys(configurations)) {
		options = append(options, configurations[name])
	}
	return options
}

// nxCommands adds the commands of one definition of a target. Nx merges it with the others, so any of them may name the folder.
func (r *Recipe) nxCommands(m *Member, definition any, merged []any) {
	tokens := strings.NewReplacer("{workspaceRoot}/", "", "{workspaceRoot}", ".", "{projectRoot}", m.Dir, "{projectName}", m.Names[len(m.Names)-1], "{args}", `"$@"`)
	var dirs []string
	for _, other := range merged {
		for _, options := range nxOptions(other) {
			dirs = append(dirs, r.texts(at(options, "cwd"))...)
		}
	}
	if !slices.ContainsFunc(merged, func(other any) bool { return at(other, "options", "cwd") != nil }) {
		dirs = append(dirs, ".")
	}
	for _, options := range nxOptions(definition) {
		commands, _ := at(options, "commands").([]any)
		for _, command := range append([]any{at(options, "command")}, commands...) {
			if table(command) != nil {
				command = at(command, "command")
			}
			text := tokens.Replace(strings.Join(r.texts(command), " "))
			if text == "" {
				continue
			}
			r.settings(at(options, "env"))
			if strings.Contains(text, "{args.") {
				r.Unclear = "is filled in by Nx"
			}
			for _, other := range merged {
				text = strings.Join(append([]string{text}, r.texts(at(other, "options", "args"))...), " ")
			}
			for _, dir := range dirs {
				if r.visit(m.Dir + "\n" + dir + "\n" + text) {
					r.Steps = append(r.Steps, Step{Script: text, Dir: tokens.Replace(dir), TakesArgs: !strings.Contains(text, `"$@"`)})
				}
			}
		}
	}
}
