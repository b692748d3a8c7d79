package rulebook

import (
	"context"
	"slices"
	"strings"

	"chaperone/app/history"
	"chaperone/engine/rulekit"
	"chaperone/engine/zedrules"
	"chaperone/reviewer/mask"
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
