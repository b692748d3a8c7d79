package rulebook

import (
	"context"
	"slices"
	"strings"

	"chaperone/app/gate/facts"
	"chaperone/app/history"
	"chaperone/engine"
	"chaperone/engine/mask"
	"chaperone/engine/rulekit"
	"chaperone/engine/zedrules"
	"chaperone/settingswatch"
)

// Suggestions returns allow rules for what the user keeps approving.
func Suggestions(ctx context.Context, store *history.Store, s *settingswatch.Snapshot) ([]rulekit.Suggestion, error) {
	repeats, err := store.Answered(ctx, 500)
	if err != nil {
		return nil, err
	}
	answers := make([]rulekit.Answered, len(repeats))
	for i, r := range repeats {
		answers[i] = rulekit.Answered{
			Action: r.Record.Action, Decision: r.Record.Decision,
			Approved: r.Outcomes[history.Approved], Refused: r.Outcomes[history.Refused],
		}
	}
	suggestions := rulekit.Suggest(answers, zedrules.Merge(s.Zed.Permissions, s.Policy.ToolPermissions))
	// The history holds no tokens, so a rule made from a masked call would match nothing.
	return slices.DeleteFunc(suggestions, func(s rulekit.Suggestion) bool {
		return strings.Contains(s.Rule.Pattern, zedrules.Escape(mask.Hidden))
	}), nil
}

// replayed bounds the distinct past actions that are judged again.
const replayed = 500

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
func Replay(ctx context.Context, store *history.Store, s *settingswatch.Snapshot, edits []rulekit.Edit) (Impact, error) {
	repeats, err := store.Recent(ctx, replayed)
	if err != nil {
		return Impact{}, err
	}
	saved, edited := engine.NewPolicy(s.Sources), engine.NewPolicy(Sources(s, edits...))
	disk := facts.New().For(nil)
	var reader settingswatch.Projects
	var impact Impact
	for _, r := range repeats {
		if err := ctx.Err(); err != nil {
			return Impact{}, err
		}
		action := r.Record.Action
		projects := make([]engine.Project, len(action.Workspace))
		for i, root := range action.Workspace {
			projects[i], _ = reader.Read(root)
		}
		from, to := engine.Decide(action, saved.With(projects...), disk), engine.Decide(action, edited.With(projects...), disk)
		if impact.Total += r.Count; from.Verdict != to.Verdict {
			impact.Changed += r.Count
			impact.Shifts = append(impact.Shifts, Shift{r.Record.Subject, r.Count, from.Verdict, to.Verdict})
		}
	}
	slices.SortStableFunc(impact.Shifts, func(a, b Shift) int { return b.Count - a.Count })
	return impact, nil
}
