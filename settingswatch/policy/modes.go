package policy

import (
	"fmt"
	"slices"
	"strings"

	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/settingswatch/jsonc"
)

// readModes checks the modes and the choices of one, and gives each choice its mode's own name.
func readModes(r *jsonc.Report, root *jsonc.Node, config *engine.Config) {
	keys := []string{engine.AsksKey}
	for _, kind := range effect.Kinds {
		keys = append(keys, string(kind))
	}
	for _, mode := range root.Get("modes").Members() {
		for _, cell := range mode.Members() {
			if !slices.Contains(keys, cell.Key) {
				failUnknown(r, cell, keys)
			} else if asks := config.Modes[mode.Key][cell.Key]; cell.Key == engine.AsksKey && asks != engine.Ask && asks != engine.Deny {
				r.Warn(cell, `Use "ask" or "deny".`, "No mode answers its asks with %q, so this counts as deny.", asks)
			}
		}
	}
	modes, chosen := config.AllModes(), map[string]bool{}
	choose := func(at *jsonc.Node) string {
		name, problem := modeMeant(modes, at.Text())
		if problem != nil {
			r.Warn(at, problem.Fix, "%s", problem.Message)
		} else if name == engine.ModeBypass && !config.BypassEnabled {
			r.Warn(at, "Unlock it under Modes, or choose another mode.", `Bypass is locked, so "default" applies.`)
		}
		chosen[name] = true
		return name
	}
	for _, project := range root.Get("projects").Members() {
		choice := config.Projects[project.Key]
		choice.Mode = choose(project.Get("mode"))
		config.Projects[project.Key] = choice
	}
	config.Mode = choose(root.Get("mode"))

	// A mode of one's own may be named "Auto". If nothing chooses it, the built-in one was meant.
	for _, mode := range root.Get("modes").Members() {
		builtin, ok := engine.FindMode(engine.BuiltinModes(), mode.Key)
		if !ok || builtin.Name == mode.Key || chosen[mode.Key] {
			continue
		}
		r.Warn(mode, fmt.Sprintf("Did you mean %q?", builtin.Name),
			"%.40q makes a new mode, which nothing uses. Only its stricter cells are applied to %s.", mode.Key, builtin.Title)
		builtin, _ = engine.FindMode(config.AllModes(), builtin.Name)
		for kind, cell := range config.Modes[mode.Key] {
			if kind == engine.AsksKey && cell != engine.Ask || cell.Strictness() > builtin.Cell(effect.Kind(kind)).Strictness() {
				if config.Modes[builtin.Name] == nil {
					config.Modes[builtin.Name] = map[string]engine.Verdict{}
				}
				config.Modes[builtin.Name][kind] = cell
			}
		}
	}
}

// modeMeant returns the name of the mode that is written. An unknown one is a problem, and
// stays as it is unless it looks like Plan: the one guess that cannot loosen anything.
func modeMeant(modes []engine.Mode, written string) (string, *engine.Problem) {
	if mode, ok := engine.FindMode(modes, written); ok || written == "" {
		return mode.Name, nil
	}
	var names []string
	for _, mode := range modes {
		names = append(names, mode.Name)
	}
	nearest, _ := jsonc.Nearest(written, names)
	name, outcome := written, `"default" applies, or whatever is stricter`
	_, nearPlan := jsonc.Mistyped(written, []string{engine.ModePlan})
	if lower := strings.ToLower(written); nearPlan || strings.HasPrefix(lower, engine.ModePlan) || strings.HasPrefix(lower, "read") {
		name, nearest, outcome = engine.ModePlan, engine.ModePlan, `"plan" applies`
	}
	return name, &engine.Problem{Message: fmt.Sprintf("There is no mode %.40q, so %s.", written, outcome), Fix: fmt.Sprintf("Did you mean %q?", nearest)}
}

// ModeAmong returns the name of the mode that a project asks for, and its problem if it has one.
func (p Project) ModeAmong(modes []engine.Mode) (string, *engine.Problem) {
	name, problem := modeMeant(modes, p.Mode)
	if name == engine.ModeBypass {
		problem = &engine.Problem{Message: "A project cannot turn on bypass, so this mode is ignored.", Fix: "Choose another mode.", Err: jsonc.ErrRefused}
	}
	if problem != nil {
		problem.Line = p.ModeLine
	}
	return name, problem
}
