package screens

import (
	"context"

	"chaperone/app/gate/facts"
	"chaperone/engine"
	"chaperone/engine/effect"
)

// replayedActions bounds the distinct past actions that are judged again in every mode.
const replayedActions = 300

// ModeShares counts the verdicts that each mode gives to one set of actions.
type ModeShares struct {
	Total int         `json:"total"`
	Modes []ModeShare `json:"modes"`
}

// ModeShare is one mode's part of [ModeShares].
type ModeShare struct {
	Mode     string                 `json:"mode"`
	Verdicts map[engine.Verdict]int `json:"verdicts"`
}

// TableShares counts each kind of action once.
func (m *Modes) TableShares() ModeShares {
	shares := ModeShares{Total: len(effect.Kinds)}
	for _, row := range m.Table().Rows {
		share := ModeShare{row.Name, map[engine.Verdict]int{}}
		for _, kind := range effect.Kinds {
			share.Verdicts[effectiveCell(row.Mode, kind)]++
		}
		shares.Modes = append(shares.Modes, share)
	}
	return shares
}

// HistoryShares judges the user's recent calls again in every mode, with today's
// rules and files. It asks no reviewer, and counts bypass as if it were unlocked.
func (m *Modes) HistoryShares(ctx context.Context) (ModeShares, error) {
	repeats, err := m.env.History.Recent(ctx, replayedActions)
	if err != nil {
		return ModeShares{}, err
	}
	sources := m.env.Settings.Current().Sources
	sources.Config.BypassEnabled = true
	policy, disk := engine.NewPolicy(sources), facts.New().For(nil)

	var shares ModeShares
	for _, mode := range policy.Modes() {
		shares.Modes = append(shares.Modes, ModeShare{mode.Name, map[engine.Verdict]int{}})
	}
	for _, repeat := range repeats {
		if err := ctx.Err(); err != nil {
			return ModeShares{}, err
		}
		action := repeat.Record.Action
		var projects []engine.Project
		for _, root := range action.Workspace {
			project, _ := m.env.Gate.Projects.Read(root)
			projects = append(projects, project)
		}
		inWorkspace := policy.With(projects...)
		for _, share := range shares.Modes {
			share.Verdicts[engine.Decide(action, inWorkspace.InMode(share.Mode), disk).Verdict] += repeat.Count
		}
		shares.Total += repeat.Count
	}
	return shares, nil
}
