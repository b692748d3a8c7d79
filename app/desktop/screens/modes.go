package screens

import (
	"context"
	"maps"
	"slices"
	"strings"

	"chaperone/app/setup/rulebook"
	"chaperone/engine"
	"chaperone/engine/effect"
)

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
	// NeverAsks is true for Never prompt and its copies.
	NeverAsks bool `json:"never_asks"`
}

// Table returns the modes as they are in force.
func (m *Modes) Table() ModeTable {
	snapshot := m.env.Settings.Current()
	policy := engine.NewPolicy(snapshot.Sources)
	table := ModeTable{Kinds: effect.Kinds, Current: policy.UserMode().Mode.Name, BypassUnlocked: snapshot.Policy.BypassEnabled}
	for _, mode := range policy.Modes() {
		row := ModeRow{Mode: mode, NeverAsks: mode.Silent(), Locked: mode.Name == engine.ModeBypass && !table.BypassUnlocked}
		if shipped, builtin := engine.FindMode(engine.BuiltinModes(), mode.Name); builtin && mode.Builtin {
			row.Shipped = shipped.Cells
			maps.DeleteFunc(row.Shipped, func(kind effect.Kind, was engine.Verdict) bool { return was == mode.Cell(kind) })
		}
		// The shipped description would no longer be true.
		if !mode.Builtin || len(row.Shipped) > 0 {
			row.Description = describeCells(mode)
			if mode.Silent() {
				row.Description += " Never asks: what needs you is refused."
			}
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

// describeCells says what a mode does: "Allows read and edit. Denies the rest."
func describeCells(mode engine.Mode) string {
	verbs := [...]string{"Allows", "Reviews", "Asks about", "Denies"}
	var groups [len(verbs)][]string
	for _, kind := range effect.Kinds {
		at := mode.Answer(kind).Strictness()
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

func joinWords(words []string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " and " + words[last]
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

func (e *Env) book() rulebook.Book {
	return rulebook.Book{Locations: e.Locations, Settings: e.Settings.Current(), Projects: &e.Gate.Projects}
}

// proposePolicy offers an edit of the policy, or passes on why there is none.
func (e *Env) proposePolicy(edit rulebook.PolicyEdit, err error) (Proposal, error) {
	if err != nil {
		return Proposal{}, err
	}
	return e.PlanPolicy(edit.Summary, edit.Edits...)
}

// Choose sets the user's mode.
func (m *Modes) Choose(name string) (Proposal, error) {
	return m.env.proposePolicy(m.env.book().ChooseMode(name))
}

// SetCell gives one kind a verdict in one mode.
func (m *Modes) SetCell(name string, kind effect.Kind, verdict engine.Verdict) (Proposal, error) {
	return m.env.proposePolicy(m.env.book().SetCell(name, kind, verdict))
}

// Reset gives a built-in mode its original cells.
func (m *Modes) Reset(name string) (Proposal, error) {
	return m.env.proposePolicy(m.env.book().ResetMode(name))
}

// Add makes a mode of the user's own.
func (m *Modes) Add(title, from string) (Proposal, error) {
	return m.env.proposePolicy(m.env.book().AddMode(title, from))
}

// Delete removes a mode of the user's own.
func (m *Modes) Delete(name string) (Proposal, error) {
	return m.env.proposePolicy(m.env.book().DeleteMode(name))
}

// UnlockBypass makes bypass a mode that can be chosen.
func (m *Modes) UnlockBypass() (Proposal, error) {
	return m.env.proposePolicy(m.env.book().UnlockBypass(), nil)
}

// LockBypass undoes [Modes.UnlockBypass].
func (m *Modes) LockBypass() (Proposal, error) {
	return m.env.proposePolicy(m.env.book().LockBypass(), nil)
}

// ProjectMode is a folder's mode, with its path for display.
type ProjectMode struct {
	rulebook.FolderMode
	Place string `json:"place"`
	// FilePlace is the folder of the project file that is trusted, or waits to be.
	FilePlace string `json:"file_place"`
}

// Projects lists the folders that the policy names, those in which an agent
// has worked and that still exist, and the further ones given.
func (m *Modes) Projects(ctx context.Context, further []string) ([]ProjectMode, error) {
	overview, err := m.env.History.Overview(ctx)
	if err != nil {
		return nil, err
	}
	var projects []ProjectMode
	worked := slices.DeleteFunc(overview.Projects, func(root string) bool { return !rulebook.IsFolder(root) })
	for _, folder := range m.env.book().Folders(slices.Concat(worked, further)) {
		folder.Problems = m.env.shortened(folder.Problems)
		projects = append(projects, ProjectMode{folder, m.env.Tilde(folder.Root), m.env.Tilde(folder.FileIn)})
	}
	return projects, nil
}

// ChooseFor sets a folder's mode. An empty name takes the choice back.
func (m *Modes) ChooseFor(root, name string) (Proposal, error) {
	return m.env.proposePolicy(m.env.book().ChooseFor(root, name))
}

// Trust lets the looser mode of a folder's project file apply.
func (m *Modes) Trust(folder, digest string) (Proposal, error) {
	defer m.env.Hint(TopicSettings) // the file may have changed
	return m.env.proposePolicy(m.env.book().Trust(folder, digest))
}

// Distrust undoes [Modes.Trust].
func (m *Modes) Distrust(folder string) (Proposal, error) {
	return m.env.proposePolicy(m.env.book().Distrust(folder))
}

// TableShares counts each kind of action once.
func (m *Modes) TableShares() rulebook.ModeShares { return m.env.book().TableShares() }

// HistoryShares judges the user's recent calls again in every mode.
func (m *Modes) HistoryShares(ctx context.Context) (rulebook.ModeShares, error) {
	return m.env.book().HistoryShares(ctx, m.env.History)
}
