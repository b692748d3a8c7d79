package screens

import (
	"context"
	"errors"
	"slices"
	"strings"

	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/app/setup/rulebook"
	"chaperone/engine"
	"chaperone/engine/mask"
	"chaperone/engine/rulekit"
	"chaperone/engine/zedrules"
	"chaperone/settingswatch/policy"
)

// Suggestions lists allow rules for what the user keeps approving.
func (h *History) Suggestions(ctx context.Context) ([]rulekit.Suggestion, error) {
	return rulebook.Suggestions(ctx, h.env.History, h.env.Settings.Current())
}

// AcceptSuggestion proposes to add a suggested rule to the policy, where it
// does not loosen Zed while Chaperone is disconnected.
func (h *History) AcceptSuggestion(ctx context.Context, tool, pattern string) (Proposal, error) {
	suggestions, err := h.Suggestions(ctx)
	if err != nil {
		return Proposal{}, err
	}
	i := slices.IndexFunc(suggestions, func(s rulekit.Suggestion) bool { return s.Tool == tool && s.Rule.Pattern == pattern })
	if i < 0 {
		return Proposal{}, errors.New("this rule is no longer suggested")
	}
	return h.planRules("Saved. Such calls now run without asking.", tool, zedrules.AlwaysAllow, suggestions[i].Rule)
}

// planRules proposes to add rules to one of a tool's lists in the policy.
func (h *History) planRules(summary, tool string, list zedrules.List, rules ...zedrules.Rule) (Proposal, error) {
	var edits []rulekit.Edit
	for _, rule := range rules {
		edits = append(edits, rulekit.Add(policy.Layer, tool, list, rule))
	}
	changes, err := rulebook.Plan(h.env.Locations, h.env.Settings.Current(), edits)
	if err != nil {
		return Proposal{}, err
	}
	return h.env.Propose(summary, changes...), nil
}

// AskNextTime proposes confirm rules that bring a call which the reviewer denied
// to the user. They go in the policy, so that a notification can answer them.
func (h *History) AskNextTime(ctx context.Context, id int64) (Proposal, error) {
	record, err := h.env.History.Get(ctx, id)
	if err != nil {
		return Proposal{}, err
	}
	rules, _ := h.confirmRules(ctx, record)
	if len(rules) == 0 {
		return Proposal{}, errors.New("no rule would bring this call to you")
	}
	return h.planRules("Saved. You will be asked about such calls.", record.Action.Tool, zedrules.AlwaysConfirm, rules...)
}

// confirmRules returns narrow rules for the parts of a call that the reviewer
// denied. There are none if a rule would ask about the call already, or deny it.
func (h *History) confirmRules(ctx context.Context, record history.Record) (rules []zedrules.Rule, asksNow bool) {
	if record.Outcome != history.Denied || record.Decision.Step != engine.StepReviewer {
		return nil, false
	}
	now := h.env.Gate.Try(ctx, gate.Request{Action: record.Action}, false)
	if now.Step == engine.StepConfirm || now.Verdict == engine.Deny && now.Step != engine.StepTable {
		return nil, now.Verdict == engine.Ask
	}
	reviewed := record.Decision
	reviewed.Verdict = engine.Review
	_, rules, ok := rulekit.Narrow(record.Action, reviewed)
	if !ok {
		// What is too vague to be allowed for good can still be asked about.
		rules = exactRules(record)
	}
	// Whatever token stood in the call, the next one asks too.
	for i := range rules {
		rules[i].Pattern = strings.ReplaceAll(rules[i].Pattern, zedrules.Escape(mask.Hidden), ".*")
	}
	return slices.DeleteFunc(rules, func(rule zedrules.Rule) bool { return rule.Check() != nil }), false
}

// exactRules matches each reviewed part of a command, or the subject of another call.
func exactRules(record history.Record) []zedrules.Rule {
	if record.Action.Tool != zedrules.Terminal {
		subject := record.Subject
		if subject == record.Action.Tool { // rules see such a call as empty text
			subject = ""
		}
		return []zedrules.Rule{{Pattern: zedrules.Exact(subject), CaseSensitive: true}}
	}
	var rules []zedrules.Rule
	// A boundary has the whole call reviewed, though each part is allowed.
	whole := !slices.ContainsFunc(record.Decision.Parts, func(p engine.PartDecision) bool { return p.Verdict != engine.Allow })
	for _, part := range record.Decision.Parts {
		rule := zedrules.Rule{Pattern: zedrules.Exact(part.Text), CaseSensitive: true}
		if (whole || part.Verdict != engine.Allow) && !slices.Contains(rules, rule) {
			rules = append(rules, rule)
		}
	}
	return rules
}
