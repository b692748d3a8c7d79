package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"chaperone/engine/effect"
	"chaperone/engine/shell/catalog"
)

// part is an effect.Part in the making. A command in a loop or after a branch is
// walked more than once, and its part gathers the effects of all those runs.
type part struct {
	effect.Part
	class catalog.Class
	// rank is the class of what Does describes.
	rank catalog.Class
}

// add records a class. The part is described by its most far-reaching command.
func (p *part) add(class catalog.Class, does string) {
	p.class |= class
	if class == catalog.Files {
		class |= catalog.Read
	}
	if does != "" && class > p.rank {
		p.Does, p.rank = does, class
	}
}

// maxNotes keeps the reviewer's prompt short.
const maxNotes = 8

func (p *part) note(sentence string) {
	if len(p.Notes) < maxNotes && !slices.Contains(p.Notes, sentence) {
		p.Notes = append(p.Notes, sentence)
	}
}

// doubt makes the part a command for someone to look at, and says why.
func (p *part) doubt(sentence string) {
	p.class |= catalog.Command
	p.note(sentence)
}

// begin makes the part of a node current, unless the node lies inside a wrapper.
func (a *analyzer) begin(n syntax.Node, text func() string) {
	if a.wrapped > 0 {
		return
	}
	if a.part = a.byNode[n]; a.part == nil {
		a.part = &part{Part: effect.Part{Text: text()}}
		a.parts, a.byNode[n] = append(a.parts, a.part), a.part
	}
}

// puzzle reports syntax whose effect is unknown, as a part of its own.
func (a *analyzer) puzzle(n syntax.Node, does string) {
	current := a.part
	a.begin(n, func() string { return a.text(n) })
	a.part.add(catalog.Command, does)
	if current != nil {
		a.part = current
	}
}

// alias records another spelling of the current part for deny and confirm rules.
func (a *analyzer) alias(name string, args []word) {
	text := []byte(name)
	for _, w := range args {
		text = append(append(text, ' '), w.shown()...)
	}
	if a.spend(len(text)/64) && string(text) != a.part.Text {
		a.part.Aliases = append(a.part.Aliases, string(text))
	}
}

var kindOfClass = []struct {
	class catalog.Class
	kind  effect.Kind
}{
	{catalog.Build, effect.Build}, {catalog.Command, effect.Command}, {catalog.Destroy, effect.Destroy},
	{catalog.Outside, effect.Outside}, {catalog.Lookup, effect.Lookup}, {catalog.Network, effect.Network},
}

func (a *analyzer) report(command string) []effect.Part {
	if len(a.parts) == 0 {
		return []effect.Part{{Text: command, Kinds: []effect.Kind{effect.Read}, Does: "runs no program"}}
	}
	parts := make([]effect.Part, len(a.parts))
	for i, p := range a.parts {
		if p.class&catalog.Command != 0 {
			p.class &^= catalog.Build
		}
		for _, k := range kindOfClass {
			if p.class&k.class != 0 {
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

// show spells a word for a sentence. A path starts at the project or at ~, and keeps its end if it is long.
func (a *analyzer) show(w word) string {
	s := withoutUser(w.shown())
	if s == "." {
		return "the working folder"
	}
	for _, root := range a.env.Roots {
		if below, ok := effect.Below(s, root); ok && len(a.env.Roots) == 1 {
			s = cmp.Or(below, "the project")
		}
	}
	if below, ok := effect.Below(s, a.env.Home); ok {
		s = strings.TrimSuffix("~/"+below, "/")
	}
	if at := strings.IndexByte(s[max(0, len(s)-maxShown):], '/'); len(s) > maxShown && at >= 0 && !strings.ContainsAny(s, " \n:") {
		return "…" + s[len(s)-maxShown+at:]
	}
	return brief(s)
}

// maxShown is how much of a word a sentence holds.
const maxShown = 60

// brief shortens an agent's text for use in a sentence.
func brief(s string) string {
	line, _, cut := strings.Cut(s, "\n")
	if len(line) > maxShown {
		line, cut = strings.ToValidUTF8(line[:maxShown], ""), true
	}
	if cut {
		return line + "…"
	}
	return line
}
