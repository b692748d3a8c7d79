package screens

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"chaperone/app/history"
	"chaperone/app/setup/rulebook"
	"chaperone/engine"
	"chaperone/engine/rulekit"
	"chaperone/engine/zedrules"
	"chaperone/settingswatch"
)

// Rules serves the Rules screen and its tester.
type Rules struct {
	env    *Env
	tester tester
}

// Draft is the unsaved state of the editor. It holds edits and no copy of the
// rules, so it lies over whatever the files say at the moment.
type Draft struct {
	Edits []rulekit.Edit `json:"edits"`
	// Project is the root whose own rules are shown and tested too. It may be empty.
	Project string `json:"project"`
	// Mode is the one that the rules are checked in. Empty stands for the user's.
	Mode string `json:"mode,omitempty"`
}

// RulesView is the rules as they are with a draft.
type RulesView struct {
	Layers []RuleLayer `json:"layers"`
	// Tools begins with the entry named "", which holds the global default.
	Tools []RuleTool `json:"tools"`
	// Changes counts what saving the draft would change.
	Changes int `json:"changes"`
	// OldPresets is true if a preset that tightens is on in a former version, which covers less.
	OldPresets bool             `json:"old_presets"`
	Problems   []engine.Problem `json:"problems"`
}

// RuleLayer is a place that holds rules.
type RuleLayer struct {
	Name   string         `json:"name"`
	Reader rulekit.Reader `json:"reader"`
	Active bool           `json:"active"`
}

// RuleTool is one tool with its defaults and rules from every layer.
type RuleTool struct {
	Name    string          `json:"name"`
	Title   string          `json:"title"`
	Subject rulekit.Subject `json:"subject"`
	Forms   []rulekit.Form  `json:"forms"`
	// Home is the layer that its new rules go to unless the user chooses another.
	Home     string        `json:"home"`
	Defaults []RuleDefault `json:"defaults"`
	Rules    []RuleRow     `json:"rules"`
	// Kin lists the other tools that can change the same files.
	Kin []string `json:"kin"`
	// Unsaved is true if the draft changes any of it.
	Unsaved bool `json:"unsaved"`
}

// RuleDefault is a default in one layer.
type RuleDefault struct {
	Layer string        `json:"layer"`
	Mode  zedrules.Mode `json:"mode"`
}

// RuleState says what the draft does to a rule.
type RuleState string

// The states.
const (
	RuleSaved   RuleState = "saved"
	RuleAdded   RuleState = "added"
	RuleChanged RuleState = "changed"
	RuleRemoved RuleState = "removed"
)

// RuleRow is one rule.
type RuleRow struct {
	Layer string        `json:"layer"`
	List  zedrules.List `json:"list"`
	Rule  zedrules.Rule `json:"rule"`
	Words rulekit.Words `json:"words"`
	State RuleState     `json:"state"`
	// Also lists the other tools that hold a copy. The copies are one rule to the user.
	Also []string `json:"also"`
}

func (r *Rules) layers(snapshot *settingswatch.Snapshot, project string) rulekit.Layers {
	files, _ := r.env.Gate.Projects.For(snapshot, project)
	return rulebook.Layers(snapshot, files...)
}

// View lists Zed's tools, the MCP tools that the settings name, those that have
// rules, and the further ones given.
func (r *Rules) View(draft Draft, further []string) RulesView {
	snapshot := r.env.Settings.Current()
	saved := r.layers(snapshot, draft.Project)
	net := saved.Net(draft.Edits...)
	layers := saved.Apply(net...)
	view := RulesView{Changes: len(rulekit.Together(net)), Problems: r.env.shortened(snapshot.Problems)}
	view.OldPresets = slices.ContainsFunc(rulekit.Presets(), func(p rulekit.Preset) bool {
		return p.List != zedrules.AlwaysAllow && len(p.State(layers, rulebook.UserLayer).Update) > 0
	})

	names := append([]string{""}, rulekit.CommonTools()...)
	further = slices.Clone(further)
	for _, layer := range layers {
		view.Layers = append(view.Layers, RuleLayer{layer.Name, layer.Reader, layer.Active})
		further = slices.AppendSeq(further, maps.Keys(layer.Permissions.Tools))
	}
	for _, server := range snapshot.Zed.ContextServers {
		for _, tool := range server.Tools {
			further = append(further, zedrules.MCPKey(server.ID, tool))
		}
	}
	slices.Sort(further)
	for _, name := range further {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		view.Tools = append(view.Tools, ruleTool(name, saved, layers, slices.DeleteFunc(slices.Clone(net), func(e rulekit.Edit) bool { return e.Tool != name })))
	}
	return view
}

// ruleTool gathers a tool's settings from the edited layers. The edits are that tool's own.
func ruleTool(name string, saved, layers rulekit.Layers, edits []rulekit.Edit) RuleTool {
	subject := rulekit.SubjectOf(name)
	tool := RuleTool{Name: name, Title: rulekit.ToolTitle(name), Subject: subject, Forms: subject.Forms(), Home: rulebook.HomeOf(name), Unsaved: len(edits) > 0}
	tool.Kin = rulekit.Kin(name)
	for i, layer := range layers {
		rules := layer.Permissions.Tools[name]
		if name == "" {
			rules = zedrules.ToolRules{Default: layer.Permissions.Default}
		}
		if rules.Default != "" {
			tool.Defaults = append(tool.Defaults, RuleDefault{layer.Name, rules.Default})
		}
		for _, list := range zedrules.Lists {
			add := func(rule zedrules.Rule, state RuleState) {
				also := layer.Copies(name, list, rule)
				if state == RuleRemoved {
					also = slices.DeleteFunc(saved[i].Copies(name, list, rule), func(other string) bool { return slices.Contains(also, other) })
				}
				tool.Rules = append(tool.Rules, RuleRow{layer.Name, list, rule, rulekit.InWords(name, rule), state, also})
			}
			states := map[zedrules.Rule]RuleState{}
			var removed []zedrules.Rule
			for _, e := range edits {
				switch {
				case e.Layer != layer.Name || e.List != list:
				case e.New == nil:
					removed = append(removed, *e.Old)
				case e.Old == nil:
					states[*e.New] = RuleAdded
				default:
					states[*e.New] = RuleChanged
				}
			}
			for _, rule := range rules.Rules(list) {
				rule.Layer = ""
				add(rule, cmp.Or(states[rule], RuleSaved))
			}
			for _, rule := range removed {
				add(rule, RuleRemoved)
			}
		}
	}
	return tool
}

// SeenInHistory is what agents have used so far.
type SeenInHistory struct {
	// Projects holds the folders that still exist, that of the latest decision first.
	Projects []string `json:"projects"`
	MCPTools []string `json:"mcp_tools"`
	// Servers holds the MCP servers in Zed's settings.
	Servers []string `json:"servers"`
}

// Seen lists the projects and MCP tools that the screen can offer.
func (r *Rules) Seen(ctx context.Context) (SeenInHistory, error) {
	overview, err := r.env.History.Overview(ctx)
	if err != nil {
		return SeenInHistory{}, err
	}
	var seen SeenInHistory
	latest, err := r.env.History.Query(ctx, history.Filter{Limit: 1})
	for _, record := range latest.Records {
		overview.Projects = slices.Concat(record.Action.Workspace, overview.Projects)
	}
	for _, root := range overview.Projects {
		if rulebook.IsFolder(root) && !slices.Contains(seen.Projects, root) {
			seen.Projects = append(seen.Projects, root)
		}
	}
	seen.MCPTools = slices.DeleteFunc(overview.Tools, func(tool string) bool { return !zedrules.IsMCP(tool) })
	for _, server := range r.env.Settings.Current().Zed.ContextServers {
		seen.Servers = append(seen.Servers, server.ID)
	}
	return seen, err
}
