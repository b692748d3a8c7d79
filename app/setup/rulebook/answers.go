package rulebook

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"chaperone/app/gate/facts"
	"chaperone/app/history"
	"chaperone/engine"
	"chaperone/engine/mask"
	"chaperone/engine/rulekit"
	"chaperone/engine/zedrules"
	"chaperone/settingswatch/policy"
)

// addRules puts rules in Chaperone's own policy. There a notification can answer a confirm rule.
func (b Book) addRules(summary, tool string, list zedrules.List, rules ...zedrules.Rule) (PolicyEdit, error) {
	edit := PolicyEdit{Summary: summary}
	var additions []rulekit.Edit
	for _, rule := range rules {
		if err := rule.Check(); err != nil {
			return PolicyEdit{}, fmt.Errorf("the rule %.80q cannot be saved: %w", rule.Pattern, err)
		}
		additions = append(additions, rulekit.Add(policy.Layer, tool, list, rule))
	}
	for _, e := range Layers(b.Settings).Net(additions...) {
		edit.Edits = append(edit.Edits, fileEdit([]string{"tool_permissions"}, e))
	}
	return edit, nil
}

// AskNextTime saves what [Book.ConfirmRules] gave.
func (b Book) AskNextTime(tool string, rules []zedrules.Rule) (PolicyEdit, error) {
	if len(rules) == 0 {
		return PolicyEdit{}, errors.New("no rule would bring this call to you")
	}
	return b.addRules("Saved. You will be asked about such calls.", tool, zedrules.AlwaysConfirm, rules...)
}

// ConfirmRules returns narrow rules for the parts of a call that the reviewer denied.
// There are none if, by today's decision, a rule would ask about the call already, or deny it,
// or if with them the engine would not ask, as in a mode that refuses instead.
func (b Book) ConfirmRules(record history.Record, today func() engine.Decision) (rules []zedrules.Rule, asksNow bool) {
	if record.Outcome != history.Denied || record.Decision.Step != engine.StepReviewer {
		return nil, false
	}
	if now := today(); now.Step == engine.StepConfirm || now.Verdict == engine.Deny && now.Step != engine.StepTable {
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
	rules = slices.DeleteFunc(rules, func(rule zedrules.Rule) bool { return rule.Check() != nil })
	if !b.asksWith(rules, record.Action) {
		return nil, false
	}
	return rules, false
}

// asksWith tries further confirm rules on a call, in today's mode and with today's files.
func (b Book) asksWith(rules []zedrules.Rule, action engine.Action) bool {
	var additions []rulekit.Edit
	for _, rule := range rules {
		additions = append(additions, rulekit.Add(policy.Layer, action.Tool, zedrules.AlwaysConfirm, rule))
	}
	projects, _ := b.Projects.For(b.Settings, action.Workspace...)
	edited := engine.NewPolicy(Sources(b.Settings, additions...)).With(projects...)
	return engine.Decide(action, edited, facts.New().For(nil)).Verdict == engine.Ask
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
