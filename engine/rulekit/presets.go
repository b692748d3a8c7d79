package rulekit

import (
	"slices"
	"strings"
	"sync"

	"chaperone/engine"
	"chaperone/engine/zedrules"
)

// Preset is a ready set of rules for a common wish.
type Preset struct {
	Title       string
	Description string
	// List is the list that its rules go to.
	List zedrules.List
	now  ruleSet
	// former is what the first release saved for it, if that differs. It still counts as the preset.
	former ruleSet
	// promise spells the description out, for each tool.
	promise map[string]promise
}

// ruleSet holds each tool's patterns.
type ruleSet []toolPatterns

type toolPatterns struct{ tools, patterns []string }

func (s ruleSet) edits(layer string, list zedrules.List) (edits []Edit) {
	for _, each := range s {
		for _, tool := range each.tools {
			for _, pattern := range each.patterns {
				edits = append(edits, Add(layer, tool, list, zedrules.Rule{Pattern: pattern}))
			}
		}
	}
	return edits
}

// Presets returns the presets that keep their promise before the engine, those that tighten first.
func Presets() []Preset { return slices.Clone(provenPresets()) }

var provenPresets = sync.OnceValue(func() []Preset {
	return slices.DeleteFunc(allPresets(), func(p Preset) bool {
		for tool, promised := range p.promise {
			if !promised.keptBy(tool, p.List, p.Edits("")) {
				return true
			}
		}
		return len(p.promise) == 0
	})
})

// Edits returns the edits that add the preset's rules to a layer.
func (p Preset) Edits(layer string) []Edit { return p.now.edits(layer, p.List) }

// PresetState is how a layer stands to a preset.
type PresetState struct {
	// On is true if the layer holds all its rules, of today or of a former release.
	On bool `json:"on"`
	// Switch holds the edits that turn it the other way.
	Switch []Edit `json:"switch"`
	// Update holds those that replace the former rules by today's, if it is on by those.
	Update []Edit `json:"update"`
}

// State looks for the preset in a layer.
func (p Preset) State(layers Layers, layer string) PresetState {
	now, former := p.Edits(layer), p.former.edits(layer, p.List)
	var removals []Edit
	for _, e := range slices.Concat(former, now) {
		e.Old, e.New = e.New, nil
		removals = append(removals, e)
	}
	switch missing := layers.Net(now...); {
	case len(missing) == 0:
		return PresetState{On: true, Switch: layers.Net(removals...)}
	case len(former) > 0 && len(layers.Net(former...)) == 0:
		return PresetState{On: true, Switch: layers.Net(removals...), Update: layers.Net(slices.Concat(removals, now)...)}
	default:
		return PresetState{Switch: missing}
	}
}

// Limit says where a policy that holds the preset's rules answers otherwise than the preset promises,
// because of its mode or of other rules. It is empty if it never does.
func (p Preset) Limit(policy *engine.Policy) string {
	outcomes := map[engine.Verdict]string{engine.Allow: "is allowed", engine.Review: "goes to the reviewer", engine.Ask: "still asks", engine.Deny: "is refused"}
	for _, each := range p.now {
		tool := each.tools[0]
		for _, text := range p.promise[tool].hits {
			if d := engine.Decide(sampleAction(tool, text, sampleRoot), policy, sampleProject); d.Verdict != listVerdicts[p.List] {
				return "With your mode and rules, “" + text + "” " + outcomes[d.Verdict] + ". " + reasonInWords(d)
			}
		}
	}
	return ""
}

// reasonInWords gives a decision's reason, with a rule's words in place of its pattern.
func reasonInWords(d engine.Decision) string {
	for _, part := range d.Parts {
		if rule := part.Rule; rule != nil && strings.Contains(d.Reason, "("+rule.Pattern+")") {
			return strings.Replace(d.Reason, " ("+rule.Pattern+")", ": "+Describe(rule.Tool, zedrules.Rule{Pattern: rule.Pattern}), 1)
		}
	}
	return d.Reason
}
