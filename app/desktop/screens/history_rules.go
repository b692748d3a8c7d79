package screens

import (
	"context"

	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/app/setup/rulebook"
	"chaperone/engine"
	"chaperone/engine/rulekit"
	"chaperone/engine/zedrules"
)

// Suggestions lists allow rules for what the user keeps approving.
func (h *History) Suggestions(ctx context.Context) ([]rulekit.Suggestion, error) {
	return rulebook.Suggestions(ctx, h.env.History, h.env.Settings.Current())
}

// AcceptSuggestion proposes to add a suggested rule.
func (h *History) AcceptSuggestion(ctx context.Context, tool, pattern string) (Proposal, error) {
	return h.env.proposePolicy(h.env.book().AcceptSuggestion(ctx, h.env.History, tool, pattern))
}

// AskNextTime proposes confirm rules that bring a call which the reviewer denied
// to the user.
func (h *History) AskNextTime(ctx context.Context, id int64) (Proposal, error) {
	record, err := h.env.History.Get(ctx, id)
	if err != nil {
		return Proposal{}, err
	}
	rules, _ := h.confirmRules(ctx, record)
	return h.env.proposePolicy(h.env.book().AskNextTime(record.Action.Tool, rules))
}

func (h *History) confirmRules(ctx context.Context, record history.Record) (rules []zedrules.Rule, asksNow bool) {
	return rulebook.ConfirmRules(record, func() engine.Decision { return h.env.Gate.Try(ctx, gate.Request{Action: record.Action}, false) })
}
