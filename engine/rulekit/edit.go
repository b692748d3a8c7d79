package rulekit

import (
	"cmp"
	"maps"
	"slices"

	"chaperone/engine/zedrules"
)

// Reader says who reads a layer's rules.
type Reader string

// The readers.
const (
	ByZed       Reader = "zed"       // Zed's settings, which both Zed and Chaperone obey
	ByChaperone Reader = "chaperone" // Chaperone's own policy
	ByProject   Reader = "project"   // a project's file: Chaperone obeys its deny and confirm rules
)

// Layer is one place that holds rules.
type Layer struct {
	Name   string
	Reader Reader
	// Active is false for the block of another system, channel or settings profile.
	Active      bool
	Permissions zedrules.Permissions
}

// Layers holds every layer, lowest first.
type Layers []Layer

// Merged joins the active layers of one reader. Each rule names its layer.
func (l Layers) Merged(reader Reader) zedrules.Permissions {
	var active []zedrules.Permissions
	for _, layer := range l {
		if layer.Active && layer.Reader == reader {
			active = append(active, layer.Permissions)
		}
	}
	return zedrules.Merge(active...)
}

// Edit is one change to a layer. It names rules by their content, so it still
// applies after the layer was changed elsewhere.
type Edit struct {
	Layer string `json:"layer"`
	// Tool is empty for the global default.
	Tool string `json:"tool"`
	// With a List, Old is removed and New is added, in Old's place if there are both.
	List zedrules.List  `json:"list,omitempty"`
	Old  *zedrules.Rule `json:"old,omitempty"`
	New  *zedrules.Rule `json:"new,omitempty"`
	// Without a List, Default becomes the default. Empty unsets it.
	Default zedrules.Mode `json:"default,omitempty"`
}

// Add is the edit that adds a rule to a list.
func Add(layer, tool string, list zedrules.List, rule zedrules.Rule) Edit {
	return Edit{Layer: layer, Tool: tool, List: list, New: &rule}
}

func same(a, b zedrules.Rule) bool {
	return a.Pattern == b.Pattern && a.CaseSensitive == b.CaseSensitive
}

// lastIndex finds a rule. Of duplicates, edits take the last.
func lastIndex(rules []zedrules.Rule, rule *zedrules.Rule) int {
	for i := len(rules) - 1; i >= 0 && rule != nil; i-- {
		if same(rules[i], *rule) {
			return i
		}
	}
	return -1
}

// Apply returns the layers as the edits leave them. It never adds a rule twice,
// and skips an edit of a project's layer or of one that is gone.
func (l Layers) Apply(edits ...Edit) Layers {
	edited, copied := slices.Clone(l), map[int]bool{}
	for _, e := range edits {
		i := slices.IndexFunc(edited, func(layer Layer) bool { return layer.Name == e.Layer && layer.Reader != ByProject })
		if i < 0 {
			continue
		}
		p := &edited[i].Permissions
		if !copied[i] {
			*p, copied[i] = zedrules.Merge(*p), true
		}
		if e.Tool == "" {
			p.Default = e.Default
			continue
		}
		tool := p.Tools[e.Tool]
		switch e.List {
		case zedrules.AlwaysAllow:
			tool.AlwaysAllow = e.applyTo(tool.AlwaysAllow)
		case zedrules.AlwaysConfirm:
			tool.AlwaysConfirm = e.applyTo(tool.AlwaysConfirm)
		case zedrules.AlwaysDeny:
			tool.AlwaysDeny = e.applyTo(tool.AlwaysDeny)
		default:
			tool.Default = e.Default
		}
		p.Tools[e.Tool] = tool
	}
	return edited
}

func (e Edit) applyTo(rules []zedrules.Rule) []zedrules.Rule {
	at := lastIndex(rules, e.Old)
	if at >= 0 {
		rules = slices.Delete(rules, at, at+1)
	} else {
		at = len(rules)
	}
	if e.New == nil || lastIndex(rules, e.New) >= 0 {
		return rules
	}
	return slices.Insert(rules, at, zedrules.Rule{Pattern: e.New.Pattern, CaseSensitive: e.New.CaseSensitive, Layer: e.Layer})
}

// Net returns the fewest edits that do what the given ones do: none for a rule
// that was added and removed again.
func (l Layers) Net(edits ...Edit) []Edit {
	net, origin := []Edit{}, origins(edits)
	for i, after := range l.Apply(edits...) {
		before := l[i].Permissions
		if before.Default != after.Permissions.Default {
			net = append(net, Edit{Layer: after.Name, Default: after.Permissions.Default})
		}
		for _, name := range slices.Sorted(maps.Keys(after.Permissions.Tools)) {
			was, is := before.Tools[name], after.Permissions.Tools[name]
			if was.Default != is.Default {
				net = append(net, Edit{Layer: after.Name, Tool: name, Default: is.Default})
			}
			for _, list := range zedrules.Lists {
				net = appendDifference(net, Edit{Layer: after.Name, Tool: name, List: list}, was.Rules(list), is.Rules(list), origin)
			}
		}
	}
	return net
}

// placed is a rule in its list, whatever layer it was labelled with.
type placed struct {
	layer, tool string
	list        zedrules.List
	rule        zedrules.Rule
}

func (e Edit) place(rule zedrules.Rule) placed {
	rule.Layer = ""
	return placed{e.Layer, e.Tool, e.List, rule}
}

// origins maps each rule that took another's place to the first one that stood there.
func origins(edits []Edit) map[placed]placed {
	origin := map[placed]placed{}
	for _, e := range edits {
		if e.Old != nil && e.New != nil {
			origin[e.place(*e.New)] = cmp.Or(origin[e.place(*e.Old)], e.place(*e.Old))
		}
	}
	return origin
}

// appendDifference adds the edits that turn one state of base's list into another.
func appendDifference(net []Edit, base Edit, was, is []zedrules.Rule, origin map[placed]placed) []Edit {
	surplus := map[placed]int{}
	for _, rule := range is {
		surplus[base.place(rule)]++
	}
	for _, rule := range was {
		surplus[base.place(rule)]--
	}
	for _, rule := range is {
		if added, e := base.place(rule), base; surplus[added] > 0 {
			e.New = &added.rule
			if old := origin[added]; surplus[old] < 0 {
				e.Old = &old.rule
				surplus[old]++
			}
			net = append(net, e)
		}
	}
	for _, rule := range was {
		if removed, e := base.place(rule), base; surplus[removed] < 0 {
			e.Old = &removed.rule
			surplus[removed]++
			net = append(net, e)
		}
	}
	return net
}
