// Package recipe reads the files of task runners for the shell commands that a task would run.
package recipe

import (
	"strings"
	"sync"
)

// Unknown stands in a script for text that the runner fills in and that cannot be worked out.
const Unknown = "${unknown}"

// Cut stands in a script for text that expands past a limit.
const Cut = "${unknown_past_a_limit}"

// maxSteps bounds the commands of one task with all that it depends on.
const maxSteps = 2000

// Source is the folder in which a runner finds its files. Names are relative to it, or absolute.
type Source struct {
	// Read gives a file's text, and false if there is none.
	Read func(name string) (string, bool)
	// Glob gives the names that match a shell pattern.
	Glob func(pattern string) []string
	// Dir is the folder itself, and Home the user's.
	Dir, Home string
	// Vars are the variables that the command line sets.
	Vars map[string]string
}

// Step is one script of a task.
type Step struct {
	Script string
	// Dir is where it runs, relative to the source.
	Dir string
	// TakesArgs is true if the task's arguments are added to its end.
	TakesArgs bool
}

// Recipe is what a task runs.
type Recipe struct {
	// HoldsArgs is true if the task's arguments have been written into the steps.
	HoldsArgs bool
	// Name is the task, which the file chooses where none was asked for.
	Name  string
	Found bool
	// Steps hold those of the tasks that it depends on too.
	Steps []Step
	// Env are the variables that the steps are given.
	Env [][2]string
	// Generated is true for a file that a tool wrote and that is not meant to be read.
	Generated bool
	// Unclear, if set, says in a phrase why the steps may not be all.
	Unclear string
	// TooLarge is true if the steps are not all because a limit was passed.
	TooLarge bool

	visited map[string]bool
}

// visit reports whether a task is met for the first time, within the limit.
func (r *Recipe) visit(task string) bool {
	if len(r.Steps) > maxSteps || len(r.visited) > maxSteps {
		r.Unclear, r.TooLarge = "has too many steps", true
		return false
	}
	if r.visited == nil {
		r.visited = map[string]bool{}
	}
	first := !r.visited[task]
	r.visited[task] = true
	return first
}

// texts gives a value that is a string or a list of strings, and notes any other.
func (r *Recipe) texts(v any) []string {
	switch v := v.(type) {
	case nil:
		return nil
	case string:
		return []string{v}
	case []any:
		var all []string
		for _, item := range v {
			all = append(all, r.texts(item)...)
		}
		return all
	}
	r.Unclear = "has a form that is not understood"
	return nil
}

// at follows keys through nested tables.
func at(v any, keys ...string) any {
	for _, key := range keys {
		table, _ := v.(map[string]any)
		v = table[key]
	}
	return v
}

// fill replaces each {{ ... }} by what value gives for it.
func fill(text string, value func(expression string) string) string {
	var b strings.Builder
	for b.Len() < maxText {
		before, rest, opened := strings.Cut(text, "{{")
		expression, after, closed := strings.Cut(rest, "}}")
		if !opened || !closed {
			return b.String() + text
		}
		b.WriteString(before + value(strings.TrimSpace(expression)))
		text = after
	}
	return Cut
}

// maxText bounds what variables may expand to.
const maxText = 1 << 18

// memo keeps the last few parsed files, as an agent runs the same tasks again and again.
type memo struct {
	unmarshal func([]byte, any) error

	mu     sync.Mutex
	parsed map[string]any
}

// parse gives the document, which must not be changed. A broken one makes the recipe unclear.
func (m *memo) parse(text string, r *Recipe) any {
	const size = 64
	m.mu.Lock()
	defer m.mu.Unlock()
	doc, ok := m.parsed[text]
	if !ok {
		if err := m.unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &doc); err != nil {
			r.Unclear = "cannot be parsed"
			return nil
		}
		if m.parsed == nil || len(m.parsed) >= size {
			m.parsed = map[string]any{}
		}
		m.parsed[text] = doc
	}
	return doc
}
