package shell

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"chaperone/engine/effect"
)

// Part is an effect.Part in the making. A command in a loop or after a branch is
// walked more than once, and its part gathers the effects of all those runs.
type Part struct {
	effect.Part
	Class Class
	// rank is the class of what Does describes.
	rank Class
}

// Add records a class. The part is described by its most far-reaching command.
func (p *Part) Add(class Class, does string) {
	p.Class |= class
	if class == Files {
		class |= Read
	}
	if class&Install != 0 {
		class = class&^Install | Lookup
	}
	if does != "" && class > p.rank {
		p.Does, p.rank = does, class
	}
}

// maxNotes keeps the reviewer's prompt short.
const maxNotes = 8

// Note adds a checked fact for the reviewer.
func (p *Part) Note(sentence string) {
	if len(p.Notes) < maxNotes && !slices.Contains(p.Notes, sentence) {
		p.Notes = append(p.Notes, sentence)
	}
}

// Doubt makes the part a command for someone to look at, and says why.
func (p *Part) Doubt(sentence string) {
	p.Class |= Command
	p.Note(sentence)
}

// begin makes the part of a node current, unless the node lies inside a wrapper.
func (a *Analyzer) begin(n syntax.Node, text func() string) {
	if a.wrapped > 0 {
		return
	}
	if a.Part = a.byNode[n]; a.Part == nil {
		a.Part = &Part{Part: effect.Part{Text: text()}}
		a.parts, a.byNode[n] = append(a.parts, a.Part), a.Part
	}
}

// puzzle reports syntax whose effect is unknown, as a part of its own.
func (a *Analyzer) puzzle(n syntax.Node, does string) {
	current := a.Part
	a.begin(n, func() string { return a.text(n) })
	a.Part.Add(Command, does)
	if current != nil {
		a.Part = current
	}
}

// Alias records another spelling of the current part for deny and confirm rules.
func (a *Analyzer) Alias(name string, args []Word) {
	text := []byte(name)
	for _, w := range args {
		text = append(append(text, ' '), w.Shown()...)
	}
	if a.Spend(len(text)/64) && string(text) != a.Part.Text {
		a.Part.Aliases = append(a.Part.Aliases, string(text))
	}
}

var kindOfClass = []struct {
	class Class
	kind  effect.Kind
}{
	{Build, effect.Build}, {Command, effect.Command}, {Destroy, effect.Destroy},
	{Outside, effect.Outside}, {Lookup, effect.Lookup}, {Install, effect.Install}, {Network, effect.Network},
}

// Report gives the parts that were found, of which there is at least one. A line past a limit has a Veto.
func (a *Analyzer) Report() []effect.Part {
	if a.refusal != "" {
		return Refused(a.line, a.refusal+", so split it into simpler ones")
	}
	if len(a.parts) == 0 {
		return []effect.Part{{Text: a.line, Kinds: []effect.Kind{effect.Read}, Does: "runs no program"}}
	}
	parts := make([]effect.Part, len(a.parts))
	for i, p := range a.parts {
		if p.Class&Command != 0 {
			p.Class &^= Build
		}
		// An install about which there is any doubt may fetch anything.
		if p.Class&Install != 0 && p.Class&(Command|Network) != 0 {
			p.Class = p.Class&^Install | Network
		}
		for _, k := range kindOfClass {
			if p.Class&k.class != 0 {
				p.Kinds = append(p.Kinds, k.kind)
			}
		}
		if len(p.Kinds) == 0 && !slices.ContainsFunc(p.Files, func(f effect.Access) bool { return f.Op.Writes() }) {
			p.Kinds = []effect.Kind{effect.Read}
		}
		if p.Does == "" {
			p.Does = "runs a command"
		}
		p.Files, p.Aliases, p.Hosts = unique(p.Files), unique(p.Aliases), unique(p.Hosts)
		parts[i] = p.Part
	}
	return parts
}

// unique drops repeats and keeps the order.
func unique[T comparable](list []T) []T {
	seen := map[T]bool{}
	return slices.DeleteFunc(list, func(v T) bool {
		repeat := seen[v]
		seen[v] = true
		return repeat
	})
}

// Show spells a word for a sentence. A path starts at the project or at ~, and keeps its end if it is long.
func (a *Analyzer) Show(w Word) string {
	s := withoutUser(w.Shown())
	if s == "." {
		return "the working folder"
	}
	for _, root := range a.Env.Roots {
		if below, ok := effect.Below(s, root); ok && len(a.Env.Roots) == 1 {
			s = cmp.Or(below, "the project")
		}
	}
	if below, ok := effect.Below(s, a.Env.Home); ok {
		s = strings.TrimSuffix("~/"+below, "/")
	}
	if at := strings.IndexByte(s[max(0, len(s)-maxShown):], '/'); len(s) > maxShown && at >= 0 && !strings.ContainsAny(s, " \n:") {
		return "…" + s[len(s)-maxShown+at:]
	}
	return Brief(s)
}

// maxShown is how much of a word a sentence holds.
const maxShown = 60

// Brief shortens an agent's text for use in a sentence.
func Brief(s string) string {
	line, _, cut := strings.Cut(s, "\n")
	if len(line) > maxShown {
		line, cut = strings.ToValidUTF8(line[:maxShown], ""), true
	}
	if cut {
		return line + "…"
	}
	return line
}

// withoutUser takes the name and password out of a URL.
func withoutUser(s string) string {
	scheme, rest, ok := strings.Cut(s, "://")
	authority, _, _ := strings.Cut(rest, "/")
	if at := strings.LastIndexByte(authority, '@'); ok && at >= 0 {
		return scheme + "://" + rest[at+1:]
	}
	return s
}

// Reach records a host that the current part connects to, if it is known.
func (a *Analyzer) Reach(host string) {
	if host != "" && len(host) < 256 && !strings.Contains(host, Gap) {
		a.Part.Hosts = append(a.Part.Hosts, host)
	}
}

// Enumerate names a few words for a sentence.
func (a *Analyzer) Enumerate(words []Word) string {
	names := make([]string, 0, 3)
	count := 0
	for _, w := range words {
		if w.IsFiller() {
			continue
		}
		if count++; count <= 3 {
			names = append(names, a.Show(w))
			if w.Files != nil {
				names[count-1] = "files in " + names[count-1]
			}
		}
	}
	switch count {
	case 0, 1:
		return strings.Join(names, "")
	case 2, 3:
		return strings.Join(names[:count-1], ", ") + " and " + names[count-1]
	}
	return fmt.Sprintf("%s, %s and %d more", names[0], names[1], count-2)
}

// Refused is the report of a line that cannot be checked.
func Refused(command, why string) []effect.Part {
	return []effect.Part{{Text: command, Kinds: []effect.Kind{effect.Command}, Does: "cannot be checked", Veto: why}}
}
