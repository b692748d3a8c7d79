package engine

import (
	"maps"
	"slices"

	"chaperone/engine/effect"
)

// The names of the built-in modes.
const (
	ModePlan        = "plan"
	ModeDefault     = "default"
	ModeAcceptEdits = "accept-edits"
	ModeAuto        = "auto"
	ModeAutonomous  = "autonomous"
	ModeNeverPrompt = "never-prompt"
	ModeBypass      = "bypass"
)

// AsksKey stands beside the kinds in a mode of [Config.Modes]. Set to anything but Ask, it has
// the mode refuse wherever it would ask, as Never prompt does.
const AsksKey = "asks"

// Mode gives each kind of action a verdict.
type Mode struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	// Description says in plain words what the mode does as it is shipped.
	Description string                  `json:"description"`
	Cells       map[effect.Kind]Verdict `json:"cells"`
	Builtin     bool                    `json:"builtin"`

	// bypass lifts checkouts, protected paths and artifact stores; silent refuses instead of asking.
	bypass, silent bool
}

// table is the one definition of the built-in modes. The cells follow [effect.Kinds]:
// read, edit, build, contained, command, destroy, outside, tool, lookup, install, network.
var table = []struct {
	name, title, description string
	cells                    [11]Verdict
}{
	{ModePlan, "Plan", "Reads and searches. Changes nothing.",
		[...]Verdict{Allow, Deny, Deny, Deny, Deny, Deny, Deny, Deny, Deny, Deny, Deny}},
	{ModeDefault, "Default", "Reads freely, asks before any change, and stays offline.",
		[...]Verdict{Allow, Ask, Ask, Ask, Ask, Ask, Ask, Ask, Deny, Deny, Deny}},
	{ModeAcceptEdits, "Accept edits", "Can edit files, asks before running commands, and stays offline.",
		[...]Verdict{Allow, Allow, Ask, Ask, Ask, Ask, Ask, Ask, Deny, Deny, Deny}},
	{ModeAuto, "Auto", "Edits, builds and tests freely. A reviewer checks the rest against what you asked for.",
		[...]Verdict{Allow, Allow, Allow, Allow, Review, Review, Review, Review, Allow, Allow, Review}},
	{ModeAutonomous, "Autonomous", "Runs any command in the project, asks before anything lasting, and stays offline.",
		[...]Verdict{Allow, Allow, Allow, Allow, Allow, Ask, Ask, Ask, Deny, Deny, Deny}},
	{ModeNeverPrompt, "Never prompt", "Like Autonomous, but refuses instead of asking. For unattended work.",
		[...]Verdict{Allow, Allow, Allow, Allow, Allow, Deny, Deny, Deny, Deny, Deny, Deny}},
	{ModeBypass, "Bypass", "Allows everything but secrets and what your rules deny or confirm.",
		[...]Verdict{Allow, Allow, Allow, Allow, Allow, Allow, Allow, Allow, Allow, Allow, Allow}},
}

// BuiltinModes returns the seven modes as they are shipped, from strict to loose.
func BuiltinModes() []Mode {
	modes := make([]Mode, len(table))
	for i, row := range table {
		modes[i] = Mode{
			Name: row.name, Title: row.title, Description: row.description, Builtin: true,
			Cells:  make(map[effect.Kind]Verdict, len(effect.Kinds)),
			bypass: row.name == ModeBypass, silent: row.name == ModeNeverPrompt,
		}
		for j, kind := range effect.Kinds {
			modes[i].Cells[kind] = row.cells[j]
		}
	}
	return modes
}

// buildModes applies the user's cells to the built-in modes and appends their own, by name.
func buildModes(changes map[string]map[string]Verdict) []Mode {
	modes := BuiltinModes()
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		i := slices.IndexFunc(modes, func(m Mode) bool { return m.Name == name })
		if i < 0 {
			i = len(modes)
			modes = append(modes, Mode{Name: name, Title: name, Description: "A mode of your own.", Cells: map[effect.Kind]Verdict{}})
		}
		if asks, set := changes[name][AsksKey]; set && asks != Ask {
			modes[i].silent = true
		}
		for _, kind := range effect.Kinds {
			if cell, changed := changes[name][string(kind)]; changed {
				modes[i].Cells[kind] = cell
			} else if cell, changed := changes[name][string(kind.Parent())]; changed && kind.Parent() != "" {
				modes[i].Cells[kind] = cell
			}
			modes[i].Cells[kind] = modes[i].Cell(kind)
		}
		// Contained code builds and edits, so a mode that has either looked at does not let it pass unless it says so.
		if _, set := changes[name][string(effect.Contained)]; !set && modes[i].strictestCell([]effect.Kind{effect.Edit, effect.Build}) != Allow {
			modes[i].Cells[effect.Contained] = modes[i].Cell(effect.Command)
		}
	}
	return modes
}

// Cell returns the verdict for a kind. A missing or invalid cell is Deny.
func (m Mode) Cell(kind effect.Kind) Verdict {
	if cell := m.Cells[kind]; cell.Strictness() < Deny.Strictness() {
		return cell
	}
	return Deny
}

// Silent reports whether the mode refuses wherever it would ask.
func (m Mode) Silent() bool { return m.silent }

// refusesInstead says so. A built-in mode, or a join of two, is silent through Never prompt.
func (m Mode) refusesInstead() string {
	if m.Builtin || m.Description == "" {
		return "Never prompt mode refuses instead of asking."
	}
	return m.Title + " mode refuses instead of asking."
}

func (m Mode) strictestCell(kinds []effect.Kind) Verdict {
	cell := Allow
	for _, kind := range kinds {
		cell = stricter(cell, m.Cell(kind))
	}
	return cell
}

// LooserThan reports whether any cell is looser than the other mode's, or
// whether this mode is bypass and the other is not.
func (m Mode) LooserThan(other Mode) bool {
	return m.bypass && !other.bypass || slices.ContainsFunc(effect.Kinds, func(kind effect.Kind) bool {
		return m.Cell(kind).Strictness() < other.Cell(kind).Strictness()
	})
}

// Reviews reports whether the mode sends any kind to the reviewer.
func (m Mode) Reviews() bool {
	return m.Name == ModeAuto || slices.ContainsFunc(effect.Kinds, func(kind effect.Kind) bool { return m.Cells[kind] == Review })
}

// strictest joins the modes of two roots, cell by cell.
func strictest(a, b Mode) Mode {
	switch {
	case !a.LooserThan(b) && (a.silent || !b.silent):
		return a
	case !b.LooserThan(a) && (b.silent || !a.silent):
		return b
	}
	both := Mode{
		Name: a.Name + "+" + b.Name, Title: a.Title + " with " + b.Title,
		Cells: map[effect.Kind]Verdict{}, silent: a.silent || b.silent,
	}
	for _, kind := range effect.Kinds {
		both.Cells[kind] = stricter(a.Cell(kind), b.Cell(kind))
	}
	return both
}

func stricter(a, b Verdict) Verdict {
	if b.Strictness() > a.Strictness() {
		return b
	}
	return a
}
