package screens

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/settingswatch"
)

const maxModeName = 24

// Modes serves the Modes screen, and the mode picker wherever it appears.
type Modes struct{ env *Env }

// ModeTable is every mode with its cells.
type ModeTable struct {
	Kinds []effect.Kind `json:"kinds"`
	Rows  []ModeRow     `json:"rows"`
	// Current is the user's mode.
	Current        string `json:"current"`
	BypassUnlocked bool   `json:"bypass_unlocked"`
}

// ModeRow is one mode in a [ModeTable].
type ModeRow struct {
	engine.Mode
	// Shipped holds the original of each cell that the user changed in a built-in mode.
	Shipped map[effect.Kind]engine.Verdict `json:"shipped"`
	Locked  bool                           `json:"locked"`
}

// Table returns the modes as they are in force.
func (m *Modes) Table() ModeTable {
	snapshot := m.env.Settings.Current()
	policy := engine.NewPolicy(snapshot.Sources)
	table := ModeTable{Kinds: effect.Kinds, Current: policy.UserMode().Mode.Name, BypassUnlocked: snapshot.Policy.BypassEnabled}
	for _, mode := range policy.Modes() {
		row := ModeRow{Mode: mode, Locked: mode.Name == engine.ModeBypass && !table.BypassUnlocked}
		if shipped, builtin := findMode(engine.BuiltinModes(), mode.Name); builtin {
			row.Shipped = shipped.Cells
			maps.DeleteFunc(row.Shipped, func(kind effect.Kind, was engine.Verdict) bool { return was == mode.Cell(kind) })
		}
		// The shipped description would no longer be true.
		if !mode.Builtin || len(row.Shipped) > 0 {
			row.Description = describeCells(mode)
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func findMode(modes []engine.Mode, name string) (engine.Mode, bool) {
	i := slices.IndexFunc(modes, func(mode engine.Mode) bool { return mode.Name == name })
	if i < 0 {
		return engine.Mode{}, false
	}
	return modes[i], true
}

// describeCells says what a mode does: "Allows read and edit. Denies the rest."
func describeCells(mode engine.Mode) string {
	verbs := [...]string{"Allows", "Reviews", "Asks about", "Denies"}
	var groups [len(verbs)][]string
	for _, kind := range effect.Kinds {
		at := effectiveCell(mode, kind).Strictness()
		groups[at] = append(groups[at], string(kind))
	}
	var sentences []string
	for i, left := 0, len(effect.Kinds); i < len(verbs); i++ {
		switch group := groups[i]; {
		case len(group) == len(effect.Kinds):
			return verbs[i] + " every kind of action."
		case len(group) == left && left > 2:
			sentences = append(sentences, verbs[i]+" the rest.")
		case len(group) > 0:
			sentences = append(sentences, verbs[i]+" "+joinWords(group)+".")
		}
		left -= len(groups[i])
	}
	return strings.Join(sentences, " ")
}

// effectiveCell is a mode's cell once never-prompt has turned its asks into denials.
func effectiveCell(mode engine.Mode, kind effect.Kind) engine.Verdict {
	if cell := mode.Cell(kind); cell != engine.Ask || mode.Name != engine.ModeNeverPrompt {
		return cell
	}
	return engine.Deny
}

func joinWords(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " and " + words[last]
}

// modeTitle gives a mode's name as the page shows it: "accept-edits" is "Accept edits".
func modeTitle(name string) string {
	first, size := utf8.DecodeRuneInString(name)
	return string(unicode.ToUpper(first)) + strings.ReplaceAll(name[size:], "-", " ")
}

// Choices lists the modes that can be chosen now.
func (m *Modes) Choices() []engine.Mode {
	var modes []engine.Mode
	for _, row := range m.Table().Rows {
		if !row.Locked {
			modes = append(modes, row.Mode)
		}
	}
	return modes
}

func (m *Modes) choosable(name string) (engine.Mode, error) {
	mode, found := findMode(m.Choices(), name)
	switch {
	case found:
		return mode, nil
	case name == engine.ModeBypass:
		return mode, errors.New("unlock Bypass first, on the Modes screen")
	default:
		return mode, fmt.Errorf("there is no mode named %q", name)
	}
}

// Choose sets the user's mode.
func (m *Modes) Choose(name string) (Proposal, error) {
	if _, err := m.choosable(name); err != nil {
		return Proposal{}, err
	}
	return m.env.PlanPolicy("The mode is now "+modeTitle(name)+".", settingswatch.Set([]string{"mode"}, name))
}

// SetCell gives one kind a verdict in one mode.
func (m *Modes) SetCell(name string, kind effect.Kind, verdict engine.Verdict) (Proposal, error) {
	if _, err := m.choosable(name); err != nil {
		return Proposal{}, err
	}
	edit := settingswatch.Set([]string{"modes", name, string(kind)}, verdict)
	// A cell that is back at its original leaves the file, and so follows later releases again.
	if shipped, builtin := findMode(engine.BuiltinModes(), name); builtin && shipped.Cells[kind] == verdict {
		changed := m.env.Settings.Current().Policy.Modes[name]
		if _, there := changed[string(kind)]; there && len(changed) == 1 {
			edit = m.removeEntry(name)
		} else {
			edit = settingswatch.Remove([]string{"modes", name, string(kind)})
		}
	}
	return m.env.PlanPolicy(fmt.Sprintf("%s: %s is now set to %s.", modeTitle(name), kind, verdict), edit)
}

// removeEntry removes a mode from the policy, and leaves no empty "modes" behind.
func (m *Modes) removeEntry(name string) settingswatch.Edit {
	if modes := m.env.Settings.Current().Policy.Modes; len(modes) == 1 && modes[name] != nil {
		return settingswatch.Remove([]string{"modes"})
	}
	return settingswatch.Remove([]string{"modes", name})
}

// Reset gives a built-in mode its original cells.
func (m *Modes) Reset(name string) (Proposal, error) {
	if _, builtin := findMode(engine.BuiltinModes(), name); !builtin {
		return Proposal{}, fmt.Errorf("%q is not a built-in mode", name)
	}
	return m.env.PlanPolicy(modeTitle(name)+" has its original cells again.", m.removeEntry(name))
}

// Add makes a mode of the user's own, as a copy of another.
func (m *Modes) Add(title, from string) (Proposal, error) {
	name := strings.Join(strings.Fields(strings.ToLower(title)), "-")
	odd := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) && r != '-' && r != '_' }
	switch {
	case name == "":
		return Proposal{}, errors.New("give the mode a name")
	case strings.ContainsFunc(name, odd) || utf8.RuneCountInString(name) > maxModeName:
		return Proposal{}, fmt.Errorf("a name has up to %d letters, digits, spaces and dashes", maxModeName)
	case slices.ContainsFunc(m.Table().Rows, func(row ModeRow) bool { return strings.EqualFold(row.Name, name) }):
		return Proposal{}, fmt.Errorf("there is already a mode named %s", modeTitle(name))
	}
	base, err := m.choosable(from)
	if err != nil {
		return Proposal{}, err
	}
	var edits []settingswatch.Edit
	for _, kind := range effect.Kinds {
		edits = append(edits, settingswatch.Set([]string{"modes", name, string(kind)}, effectiveCell(base, kind)))
	}
	return m.env.PlanPolicy("Added the mode "+modeTitle(name)+".", edits...)
}

// Delete removes a mode of the user's own. Whatever used it goes to the default mode.
func (m *Modes) Delete(name string) (Proposal, error) {
	if mode, err := m.choosable(name); err != nil || mode.Builtin {
		return Proposal{}, fmt.Errorf("%q is not a mode of your own", name)
	}
	return m.retire(name, "Deleted the mode "+modeTitle(name)+".", m.removeEntry(name))
}

// UnlockBypass makes bypass a mode that can be chosen, and never puts it in force by itself.
func (m *Modes) UnlockBypass() (Proposal, error) {
	// A choice of bypass that was left in the file has meant default so far.
	return m.retire(engine.ModeBypass, "Bypass is unlocked.", settingswatch.Set([]string{"bypass_enabled"}, true))
}

// LockBypass undoes [Modes.UnlockBypass].
func (m *Modes) LockBypass() (Proposal, error) {
	return m.retire(engine.ModeBypass, "Bypass is locked.", settingswatch.Remove([]string{"bypass_enabled"}))
}

// retire proposes an edit together with those that move every use of a mode to the default mode.
func (m *Modes) retire(name, summary string, edit settingswatch.Edit) (Proposal, error) {
	policy, edits := m.env.Settings.Current().Policy, []settingswatch.Edit{edit}
	if policy.Mode == name {
		edits = append(edits, settingswatch.Set([]string{"mode"}, engine.ModeDefault))
	}
	for root, choice := range policy.Projects {
		if choice.Mode == name {
			edits = append(edits, settingswatch.Set([]string{"projects", root, "mode"}, engine.ModeDefault))
		}
	}
	if len(edits) > 1 {
		summary += " Default takes its place where it was chosen."
	}
	return m.env.PlanPolicy(summary, edits...)
}
