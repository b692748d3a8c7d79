package rulebook

import (
	"context"
	"slices"

	"chaperone/app/gate/facts"
	"chaperone/app/history"
	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/engine/rulekit"
)

// These bound the distinct past actions that are judged again.
const (
	replayed            = 500
	replayedInEveryMode = 300
)

// Impact is what edits would have made of the recent decisions.
type Impact struct {
	// Total counts the decisions that were judged again, and Changed those with another verdict.
	Total   int `json:"total"`
	Changed int `json:"changed"`
	// Shifts holds the changed actions, the most frequent first.
	Shifts []Shift `json:"shifts"`
}

// Shift is an action whose verdict would change.
type Shift struct {
	Subject string         `json:"subject"`
	Count   int            `json:"count"`
	From    engine.Verdict `json:"from"`
	To      engine.Verdict `json:"to"`
}

// Replay judges the recent actions with the saved rules and with the edited ones,
// both in today's mode and with today's files. It asks no reviewer.
func (b Book) Replay(ctx context.Context, store *history.Store, edits []rulekit.Edit) (impact Impact, err error) {
	policies := []*engine.Policy{engine.NewPolicy(b.Settings.Sources), engine.NewPolicy(Sources(b.Settings, edits...))}
	impact.Total, err = b.replay(ctx, store, replayed, policies, func(r history.Repeat, verdicts []engine.Verdict) {
		if from, to := verdicts[0], verdicts[1]; from != to {
			impact.Changed += r.Count
			impact.Shifts = append(impact.Shifts, Shift{r.Record.Subject, r.Count, from, to})
		}
	})
	slices.SortStableFunc(impact.Shifts, func(a, b Shift) int { return b.Count - a.Count })
	return impact, err
}

// replay gives each of the latest distinct actions its verdict under each policy, and counts their decisions.
func (b Book) replay(ctx context.Context, store *history.Store, most int, policies []*engine.Policy, each func(history.Repeat, []engine.Verdict)) (total int, err error) {
	repeats, err := store.Recent(ctx, most)
	disk := facts.New().For(nil)
	for _, r := range repeats {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		projects, _ := b.Projects.For(b.Settings, r.Record.Action.Workspace...)
		var verdicts []engine.Verdict
		for _, policy := range policies {
			verdicts = append(verdicts, engine.Decide(r.Record.Action, policy.With(projects...), disk).Verdict)
		}
		each(r, verdicts)
		total += r.Count
	}
	return total, err
}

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
func (b Book) TableShares() ModeShares {
	shares := ModeShares{Total: len(effect.Kinds)}
	for _, mode := range b.Settings.Policy.AllModes() {
		share := ModeShare{mode.Name, map[engine.Verdict]int{}}
		for _, kind := range effect.Kinds {
			share.Verdicts[mode.Answer(kind)]++
		}
		shares.Modes = append(shares.Modes, share)
	}
	return shares
}

// HistoryShares judges the user's recent calls again in every mode, with today's
// rules and files. It asks no reviewer, and counts bypass as if it were unlocked.
func (b Book) HistoryShares(ctx context.Context, store *history.Store) (shares ModeShares, err error) {
	sources := b.Settings.Sources
	sources.Config.BypassEnabled = true
	policy := engine.NewPolicy(sources)
	var policies []*engine.Policy
	for _, mode := range policy.Modes() {
		policies = append(policies, policy.InMode(mode.Name))
		shares.Modes = append(shares.Modes, ModeShare{mode.Name, map[engine.Verdict]int{}})
	}
	shares.Total, err = b.replay(ctx, store, replayedInEveryMode, policies, func(r history.Repeat, verdicts []engine.Verdict) {
		for i, verdict := range verdicts {
			shares.Modes[i].Verdicts[verdict] += r.Count
		}
	})
	return shares, err
}
