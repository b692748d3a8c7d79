package rulekit

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/engine/rustregex"
	"chaperone/engine/zedrules"
)

// Fault is a kind of finding.
type Fault string

// The faults.
const (
	Invalid      Fault = "invalid"        // Zed rejects the pattern, and denies the whole tool
	NeverMatches Fault = "never-matches"  // it cannot match what it was written for
	Misread      Fault = "misread"        // it was typed as for a shell, and matches what was not meant
	Shadowed     Fault = "shadowed"       // another rule always answers first
	TooBroad     Fault = "too-broad"      // an allow that covers more than it seems to
	NoEffect     Fault = "no-effect"      // the mode answers the same with or without it
	IgnoredByZed Fault = "ignored-by-zed" // Zed does not read it or does not act on it
	StopsAuto    Fault = "stops-auto"     // it answers in the reviewer's place; only from [Conflicts]
)

// Finding is something to know about a rule or a default.
type Finding struct {
	Fault Fault `json:"fault"`
	// Note is true where nothing is wrong: the setting works, with a limit worth knowing.
	Note  bool   `json:"note"`
	Layer string `json:"layer"`
	// Tool is empty for the global default. List and Rule are empty for any default.
	Tool string         `json:"tool"`
	List zedrules.List  `json:"list,omitempty"`
	Rule *zedrules.Rule `json:"rule,omitempty"`
	// Title names the setting in words, and Message says what is the matter.
	Title   string `json:"title"`
	Message string `json:"message"`
	// Fixes holds the ways to settle it, the best first.
	Fixes []Fix `json:"fixes"`
	// Repeat is true if the same was already found in the rule's copy for another tool.
	Repeat bool `json:"repeat"`
}

// Fix is a change that settles a finding. The engine has tried it before it is offered.
type Fix struct {
	Label string `json:"label"`
	Edits []Edit `json:"edits"`
	// Ask lists kinds whose cell in the mode is to become "ask". Such a mend has no Edits.
	Ask []effect.Kind `json:"ask,omitempty"`

	// promise is set if it writes new patterns.
	promise *promise
}

// Setting is what rules are judged in.
type Setting struct {
	Layers Layers
	Mode   engine.Mode
	// Projects holds the names of the user's project folders, as far as they are known.
	Projects []string
	// Workspaces holds the projects in which a rule may be of use, whatever it does in Mode. Disk has their files.
	Workspaces []Workspace
	Disk       effect.Facts
}

// Workspace is a project with the policy that holds in it.
type Workspace struct {
	Name   string
	Root   string
	Policy *engine.Policy
}

// entry is one rule, or with an empty list one default, in its place.
type entry struct {
	layer *Layer
	tool  string
	list  zedrules.List
	rule  zedrules.Rule
	mode  zedrules.Mode
	re    *rustregex.Regexp
	err   error
	// example is a shortest text that the rule matches, if found is Yes.
	example string
	found   rustregex.Result
}

type linter struct {
	Setting
	entries []*entry
	// inForce holds each tool's valid rules that Chaperone obeys.
	inForce map[string][]*entry
	zed     *zedrules.Set
}

func newLinter(s Setting) *linter {
	l := &linter{Setting: s, inForce: map[string][]*entry{}, zed: zedrules.Compile(s.Layers.Merged(ByZed))}
	for i := range s.Layers {
		layer := &s.Layers[i]
		if layer.Permissions.Default != "" {
			l.entries = append(l.entries, &entry{layer: layer, mode: layer.Permissions.Default})
		}
		for _, tool := range slices.Sorted(maps.Keys(layer.Permissions.Tools)) {
			rules := layer.Permissions.Tools[tool]
			if rules.Default != "" {
				l.entries = append(l.entries, &entry{layer: layer, tool: tool, mode: rules.Default})
			}
			for _, list := range zedrules.Lists {
				for _, rule := range rules.Rules(list) {
					l.add(newEntry(layer, tool, list, rule))
				}
			}
		}
	}
	return l
}

func newEntry(layer *Layer, tool string, list zedrules.List, rule zedrules.Rule) *entry {
	e := &entry{layer: layer, tool: tool, list: list, rule: rule}
	if e.re, e.err = rule.Regexp(); e.err == nil {
		e.example, e.found = e.re.Example()
	}
	return e
}

func (l *linter) add(e *entry) {
	l.entries = append(l.entries, e)
	if e.err == nil && e.layer.Active && !e.projectLoosens() {
		l.inForce[e.tool] = append(l.inForce[e.tool], e)
	}
}

// Lint checks every rule and default, and gives at most one finding for each: the gravest.
func Lint(s Setting) []Finding {
	return joinCopies(newLinter(s).lint())
}

// LintEdit gives the findings that an edit's new rule would get.
func LintEdit(s Setting, edit Edit) []Finding {
	s.Layers = s.Layers.Apply(edit)
	l := newLinter(s)
	l.entries = slices.DeleteFunc(l.entries, func(e *entry) bool {
		return e.layer.Name != edit.Layer || e.tool != edit.Tool || e.list != edit.List || edit.New == nil || !same(e.rule, *edit.New)
	})
	return l.lint()
}

func (l *linter) lint() []Finding {
	return l.run(l.unread, l.invalid, l.unknownTool, l.misread, l.neverMatches, l.shadowed, l.tooBroad, l.noEffect, l.onlyInChaperone)
}

func (l *linter) run(checks ...func(*entry) *Finding) []Finding {
	findings := []Finding{}
	for _, e := range l.entries {
		for _, check := range checks {
			if f := check(e); f != nil {
				f.Fixes = slices.DeleteFunc(f.Fixes, func(m Fix) bool { return !l.keeps(m) })
				findings = append(findings, *f)
				break
			}
		}
	}
	return findings
}

func (e *entry) isDefault() bool { return e.list == "" }
func (e *entry) allows() bool    { return e.list == zedrules.AlwaysAllow || e.mode == zedrules.Allow }

func (e *entry) projectLoosens() bool {
	return e.layer.Reader == ByProject && (e.isDefault() || e.allows())
}

func (e *entry) matches(text string) bool { return e.re.Match(text) == rustregex.Yes }

var verbs = map[string]string{
	string(zedrules.AlwaysAllow): "Allow", string(zedrules.AlwaysConfirm): "Ask", string(zedrules.AlwaysDeny): "Deny",
	string(zedrules.Allow): "Allow", string(zedrules.Confirm): "Ask", string(zedrules.Deny): "Deny",
}

// finding leaves out mends without edits, and all mends of a project's file, which is not the user's to edit here.
func (e *entry) finding(fault Fault, message string, mends ...Fix) *Finding {
	f := &Finding{Fault: fault, Layer: e.layer.Name, Tool: e.tool, List: e.list, Message: message, Fixes: []Fix{}}
	if e.isDefault() {
		f.Title = verbs[string(e.mode)] + " by default: " + cmp.Or(ToolTitle(e.tool), "every tool")
	} else {
		f.Rule, f.Title = &e.rule, verbs[string(e.list)]+": "+Describe(e.tool, e.rule)
	}
	for _, m := range mends {
		if e.layer.Reader != ByProject && len(m.Edits)+len(m.Ask) > 0 {
			f.Fixes = append(f.Fixes, m)
		}
	}
	return f
}

func (e *entry) note(fault Fault, message string, mends ...Fix) *Finding {
	f := e.finding(fault, message, mends...)
	f.Note = true
	return f
}

func (e *entry) removal() Edit {
	if e.isDefault() {
		return Edit{Layer: e.layer.Name, Tool: e.tool}
	}
	return Edit{Layer: e.layer.Name, Tool: e.tool, List: e.list, Old: &e.rule}
}

func (e *entry) remove() Fix { return Fix{Label: "Remove it", Edits: []Edit{e.removal()}} }

// copyTo is the edit that puts the same setting in another layer or under another tool.
func (e *entry) copyTo(layer, tool string) Edit {
	if e.isDefault() {
		return Edit{Layer: layer, Tool: tool, Default: e.mode}
	}
	return Add(layer, tool, e.list, e.rule)
}

// rewrite replaces the rule by others. It has no edits if one of them is invalid or unchanged.
func (e *entry) rewrite(label string, p promise, patterns ...string) Fix {
	m := Fix{Label: label, promise: &p}
	for i, pattern := range patterns {
		rule := zedrules.Rule{Pattern: pattern, CaseSensitive: e.rule.CaseSensitive}
		if rule.Check() != nil || pattern == e.rule.Pattern || e.allows() && rule.Blanket() {
			return Fix{}
		}
		if m.Edits = append(m.Edits, Add(e.layer.Name, e.tool, e.list, rule)); i == 0 {
			m.Edits[0].Old = &e.rule
		}
	}
	return m
}

var escapedWildcard = regexp.MustCompile(`\\[*?{\[]`)

// rebuild replaces the rule by what the builder writes for each text.
func (e *entry) rebuild(label string, p promise, form Form, texts ...string) Fix {
	if e.allows() && escapedWildcard.MatchString(e.rule.Pattern) && slices.ContainsFunc(texts, wildcardsOf(SubjectOf(e.tool), true).holds) {
		return Fix{} // the builder would make a wildcard of it
	}
	patterns := make([]string, len(texts))
	for i, text := range texts {
		patterns[i], _ = Build(e.tool, e.list, Recipe{form, text})
	}
	return e.rewrite(label, p, patterns...)
}

func exampleOf(rule zedrules.Rule) (string, bool) {
	re, err := rule.Regexp()
	if err != nil {
		return "", false
	}
	example, found := re.Example()
	return example, found == rustregex.Yes
}

// shadowed finds a rule that another one covers, in the same or a stricter list.
func (l *linter) shadowed(e *entry) *Finding {
	if e.isDefault() || e.found != rustregex.Yes {
		return nil
	}
	example, rank := rustregex.Prepare(e.example), slices.Index(zedrules.Lists, e.list)
	earlier := true
	for _, other := range l.inForce[e.tool] {
		earlier = earlier && other != e
		if other == e || other.re.MatchText(&example) != rustregex.Yes {
			continue
		}
		sameList := other.list == e.list
		switch {
		case slices.Index(zedrules.Lists, other.list) > rank,
			// Zed alone still needs its own rule, and a blanket allow counts only there.
			e.layer.Reader == ByZed && other.layer.Reader != ByZed && (sameList || !e.allows()),
			other.layer.Reader == ByProject, other.allows() && other.rule.Blanket(),
			!covers(other, e),
			sameList && !earlier && covers(e, other):
			continue
		case sameList && same(e.rule, other.rule):
			return e.finding(Shadowed, "The same rule is already in "+other.layer.Name+".", e.remove())
		case sameList:
			return e.finding(Shadowed, "Another rule already covers all of this: "+Describe(other.tool, other.rule)+".", e.remove())
		}
		return e.finding(Shadowed, fmt.Sprintf("It never applies, because a stricter rule matches all of this first. %s: %s.",
			verbs[string(other.list)], Describe(other.tool, other.rule)), e.remove())
	}
	return nil
}

func covers(outer, inner *entry) bool {
	_, outside := rustregex.Find([]*rustregex.Regexp{inner.re}, []*rustregex.Regexp{outer.re})
	return outside == rustregex.No
}
