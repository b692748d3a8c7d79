package rulekit

import (
	"maps"
	"slices"

	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/engine/effect/factstest"
	"chaperone/engine/rustregex"
	"chaperone/engine/zedrules"
)

// promise is what the words of a mend or a preset say, as calls of one tool: its
// rules decide each of the hits and none of the misses. The engine is the judge.
type promise struct{ hits, misses []string }

// Examples are judged in an imaginary project.
const sampleRoot = "/project"

var (
	sampleMachine = engine.Machine{Home: "/home/user"}
	sampleProject = factstest.World{Files: map[string]string{sampleRoot + "/file": ""}, Repos: []effect.Repo{{Root: sampleRoot}}}
)

func sampleAction(tool, text, root string) engine.Action {
	call, _ := CallOf(tool, text, text)
	// Zed refuses its own agent a substitution before any rule is tried.
	return engine.Action{Agent: "external", Call: call, Workspace: []string{root}, Sample: true}
}

var listVerdicts = map[zedrules.List]engine.Verdict{zedrules.AlwaysAllow: engine.Allow, zedrules.AlwaysConfirm: engine.Ask, zedrules.AlwaysDeny: engine.Deny}

// keptBy tries the rules that the edits add to a tool's list, alone and in a mode that leaves everything to
// the reviewer. Any other answer is then theirs.
func (p promise) keptBy(tool string, list zedrules.List, edits []Edit) bool {
	var added []Edit
	for _, e := range edits {
		if e.New != nil && e.Tool == tool && e.List == list {
			added = append(added, Add("", tool, list, *e.New))
		}
	}
	rules := Layers{{}}.Apply(added...)[0].Permissions
	cells := map[string]engine.Verdict{}
	for _, kind := range effect.Kinds {
		cells[string(kind)] = engine.Review
	}
	config := engine.Config{Mode: "trial", Modes: map[string]map[string]engine.Verdict{"trial": cells}, ToolPermissions: rules}
	policy := engine.NewPolicy(engine.Sources{Config: config, Machine: sampleMachine})
	decided := func(text string) bool {
		if subject := SubjectOf(tool); engine.Known(tool) && subject != Skills {
			switch d := engine.Decide(sampleAction(tool, text, sampleRoot), policy, sampleProject); {
			case d.Verdict == engine.Review:
				return false
			case slices.Contains([]engine.Step{engine.StepZed, engine.StepConfirm, engine.StepAllowRule}, d.Step):
				return d.Verdict == listVerdicts[list]
			}
		}
		// An earlier step answers for a secret, and no call can be made up from a skill's path.
		return zedrules.Compile(rules).DecideTrusting(tool, []string{text}).List == list
	}
	return len(p.hits) > 0 && !slices.ContainsFunc(p.hits, func(text string) bool { return !decided(text) }) && !slices.ContainsFunc(p.misses, decided)
}

// wellFormed holds what a text of each subject looks like in a real call.
var wellFormed = map[Subject]zedrules.Rule{
	Commands:  {Pattern: `^[a-z./>][!-~]*( [!-~]+)*$`},
	Paths:     {Pattern: `^[!-~]([ -~]*[!-.0-~])?$`},
	Addresses: {Pattern: `^https?://[a-z0-9][!-~]*$`},
}

// sampleOf gives a text of a real call that a rule matches and none of the others do.
func sampleOf(subject Subject, rule zedrules.Rule, others ...zedrules.Rule) (string, rustregex.Result) {
	compile := func(rules ...zedrules.Rule) (all []*rustregex.Regexp) {
		for _, rule := range rules {
			if re, err := rule.Regexp(); err == nil {
				all = append(all, re)
			}
		}
		return all
	}
	if text, found := rustregex.Find(compile(rule, wellFormed[subject]), compile(others...)); found == rustregex.Yes {
		return text, found
	}
	return rustregex.Find(compile(rule), compile(others...))
}

// keeps reports whether a mend does what it says. One that does not is never offered.
func (l *linter) keeps(m Fix) bool {
	if len(m.Ask) > 0 {
		mode := l.Mode
		mode.Cells = maps.Clone(mode.Cells)
		return !slices.ContainsFunc(m.Ask, func(kind effect.Kind) bool {
			mode.Cells[kind] = engine.Ask
			return mode.Answer(kind) != engine.Ask
		})
	}
	for _, edit := range m.Edits {
		if edit.Default != "" && !l.defaultHolds(edit, m.Edits) || edit.New != nil && !l.ruleWorks(edit, m) {
			return false
		}
	}
	return true
}

// defaultHolds reports whether an edit's default is the one that answers once all the edits are made.
func (l *linter) defaultHolds(edit Edit, all []Edit) bool {
	i := slices.IndexFunc(l.Layers, func(layer Layer) bool { return layer.Name == edit.Layer })
	return i >= 0 && zedrules.Compile(l.Layers.Apply(all...).Merged(l.Layers[i].Reader)).Default(edit.Tool) == edit.Default
}

// ruleWorks reports whether a mend's new rule is sound and decides what the mend promises, or at least some real call.
func (l *linter) ruleWorks(edit Edit, m Fix) bool {
	e := newEntry(&Layer{Reader: ByZed}, edit.Tool, edit.List, *edit.New)
	if e.err != nil || m.promise != nil && (l.misread(e) != nil || l.neverMatches(e) != nil) {
		return false
	}
	var p promise
	if m.promise != nil {
		p = *m.promise
	}
	if len(p.hits) == 0 {
		sample, _ := sampleOf(SubjectOf(e.tool), e.rule)
		p.hits = []string{sample}
	}
	return p.keptBy(edit.Tool, edit.List, m.Edits)
}
