package screens

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"chaperone/app/setup/rulebook"
	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/engine/rulekit"
	"chaperone/engine/zedrules"
)

// RuleForm is what the builder's fields hold.
type RuleForm struct {
	Layer         string         `json:"layer"`
	Tool          string         `json:"tool"`
	List          zedrules.List  `json:"list"`
	Recipe        rulekit.Recipe `json:"recipe"`
	CaseSensitive bool           `json:"case_sensitive"`
}

// BuiltRule is the rule that a form makes.
type BuiltRule struct {
	// Rule is nil, and Advice says why, if the form makes none.
	Rule   *zedrules.Rule `json:"rule"`
	Advice string         `json:"advice"`
	Words  rulekit.Words  `json:"words"`
	// Caution names what looks like a wildcard and is taken as text.
	Caution string `json:"caution"`
	// Findings holds what the lint would say of it. One that is invalid cannot be saved.
	Findings []rulekit.Finding `json:"findings"`
}

// Build writes the pattern for a form, reads it back in words and lints it among the draft's rules.
func (r *Rules) Build(ctx context.Context, draft Draft, form RuleForm) BuiltRule {
	if rest, inHome := strings.CutPrefix(form.Recipe.Text, "~/"); inHome && rulekit.SubjectOf(form.Tool) == rulekit.Paths && form.Recipe.Form != rulekit.Raw {
		form.Recipe.Text = r.env.Locations.Home + "/" + rest
	}
	pattern, err := rulekit.Build(form.Tool, form.List, form.Recipe)
	if err != nil {
		return BuiltRule{Advice: err.Error()}
	}
	rule := zedrules.Rule{Pattern: pattern, CaseSensitive: form.CaseSensitive}
	return BuiltRule{
		Rule: &rule, Words: rulekit.InWords(form.Tool, rule), Caution: rulekit.Caution(form.Tool, form.Recipe),
		Findings: rulekit.LintEdit(r.setting(ctx, draft), rulekit.Add(form.Layer, form.Tool, form.List, rule)),
	}
}

// Read gives the builder's fields for a pattern.
func (r *Rules) Read(tool string, list zedrules.List, pattern string) rulekit.Recipe {
	return rulekit.Read(tool, list, pattern)
}

// Words reads a pattern back in words, for wherever a decision names its rule.
func (r *Rules) Words(tool, pattern string) rulekit.Words {
	return rulekit.InWords(tool, zedrules.Rule{Pattern: pattern})
}

// PresetView is a preset, with the edits that switch it on or off.
type PresetView struct {
	Title       string        `json:"title"`
	Description string        `json:"description"`
	List        zedrules.List `json:"list"`
	rulekit.PresetState
	// Limit says where the mode or another rule would answer otherwise than the description says.
	Limit string `json:"limit"`
}

// Presets lists the presets. One is on if Zed's settings, with the draft, hold all of its rules.
func (r *Rules) Presets(draft Draft) []PresetView {
	snapshot := r.env.Settings.Current()
	layers := rulebook.Layers(snapshot).Apply(draft.Edits...)
	var views []PresetView
	for _, preset := range rulekit.Presets() {
		applied := rulebook.Sources(snapshot, slices.Concat(draft.Edits, preset.Edits(rulebook.UserLayer))...)
		views = append(views, PresetView{
			preset.Title, preset.Description, preset.List,
			preset.State(layers, rulebook.UserLayer), preset.Limit(engine.NewPolicy(applied).InMode(draft.Mode)),
		})
	}
	return views
}

// RulesProposal is a draft made ready for saving.
type RulesProposal struct {
	Proposal Proposal        `json:"proposal"`
	Changes  []RuleChange    `json:"changes"`
	Impact   rulebook.Impact `json:"impact"`
	// Trouble is why there is no Impact, if the history cannot be read.
	Trouble string `json:"trouble"`
}

// RuleChange is one change of a draft, for those who read no diff. Without a List it sets or unsets a Default.
type RuleChange struct {
	// Tool names the tools, and empty for the global default.
	Tool    string         `json:"tool"`
	List    zedrules.List  `json:"list,omitempty"`
	Old     *rulekit.Words `json:"old"`
	New     *rulekit.Words `json:"new"`
	Default zedrules.Mode  `json:"default,omitempty"`
}

// changeInWords takes the edits of all the copies of one rule.
func changeInWords(copies []rulekit.Edit) RuleChange {
	e := copies[0]
	var titles []string
	for _, each := range copies {
		titles = append(titles, rulekit.ToolTitle(each.Tool))
	}
	if len(copies) > 1 && len(copies) > len(rulekit.Kin(e.Tool)) {
		titles = []string{"All tools that change files"}
	}
	words := func(rule *zedrules.Rule) *rulekit.Words {
		if rule == nil {
			return nil
		}
		return new(rulekit.InWords(e.Tool, *rule))
	}
	return RuleChange{Tool: strings.Join(titles, ", "), List: e.List, Old: words(e.Old), New: words(e.New), Default: e.Default}
}

// shownShifts bounds the changed actions that are listed.
const shownShifts = 5

// Save proposes the draft's changes, with what they would have made of the recent decisions.
func (r *Rules) Save(ctx context.Context, draft Draft) (RulesProposal, error) {
	r.env.Settings.Reload()
	snapshot := r.env.Settings.Current()
	net := rulekit.Together(rulebook.Layers(snapshot).Net(draft.Edits...))
	count := len(net)
	if count == 0 {
		return RulesProposal{}, errors.New("the files already say all of this")
	}
	var p RulesProposal
	for _, copies := range net {
		p.Changes = append(p.Changes, changeInWords(copies))
	}
	var err error
	if p.Impact, err = r.env.book().Replay(ctx, r.env.History, draft.Edits); err != nil {
		p.Trouble = err.Error()
	}
	p.Impact.Shifts = p.Impact.Shifts[:min(len(p.Impact.Shifts), shownShifts)]
	changes, err := rulebook.Plan(r.env.Locations, snapshot, draft.Edits)
	if err != nil {
		return RulesProposal{}, r.env.notSaved(err)
	}
	summary := fmt.Sprintf("Saved %d changes to the rules.", count)
	if count == 1 {
		summary = "Saved 1 change to the rules."
	}
	p.Proposal = r.env.Propose(summary, changes...)
	return p, nil
}

// AskAbout proposes the mend that makes the mode ask about some kinds instead of refusing them.
func (r *Rules) AskAbout(draft Draft, kinds []effect.Kind) (Proposal, error) {
	if slices.ContainsFunc(kinds, func(kind effect.Kind) bool { return !slices.Contains(effect.Kinds, kind) }) {
		return Proposal{}, fmt.Errorf("%q holds an unknown kind", kinds)
	}
	mode := r.mode(draft)
	changes, err := rulebook.PlanFix(r.env.Locations, r.env.Settings.Current(), mode.Name, rulekit.Fix{Ask: kinds})
	if err != nil {
		return Proposal{}, err
	}
	return r.env.Propose(mode.Title+" mode now asks instead of refusing.", changes...), nil
}
