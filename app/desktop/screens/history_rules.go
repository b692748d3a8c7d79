package screens

import (
	"cmp"
	"context"
	"errors"

	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/app/setup/rulebook"
	"chaperone/engine"
	"chaperone/engine/zedrules"
)

// NarrowRule is a rule with its meaning in words.
type NarrowRule struct {
	Pattern string `json:"pattern"`
	Words   string `json:"words"`
}

// Suggestions lists approvals for what the user keeps allowing.
func (h *History) Suggestions(ctx context.Context) (views []ApprovalView, err error) {
	suggestions, err := h.env.book().Suggestions(ctx, h.env.History)
	for _, s := range suggestions {
		views = append(views, h.env.viewApproval(s.Approval, history.Use{Count: s.Approved}))
	}
	return views, err
}

// AcceptSuggestion proposes to save an approval, if it is still suggested.
func (h *History) AcceptSuggestion(ctx context.Context, id string) (Proposal, error) {
	suggestions, err := h.env.book().Suggestions(ctx, h.env.History)
	for _, s := range suggestions {
		if s.Approval.ID() == id {
			return h.env.proposePolicy(rulebook.Approve([]engine.Approval{s.Approval}), nil)
		}
	}
	return Proposal{}, cmp.Or(err, errors.New("this approval is no longer suggested"))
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
	return h.env.book().ConfirmRules(record, func() engine.Decision { return h.env.Gate.Try(ctx, gate.Request{Action: record.Action}, false) })
}
