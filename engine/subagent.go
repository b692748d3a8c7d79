package engine

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"chaperone/engine/effect"
)

// StartsAgent reports whether the decision on a tool needs [Editor.Models].
func StartsAgent(name string) bool {
	tool, _ := ToolNamed(name)
	return tool.Has(startsAgent)
}

// readSpawn reads the start of a sub-agent. Its calls pass through the gate one by
// one, but only if its model is guarded.
func (j *judge) readSpawn(in input) (reading, error) {
	r := single(effect.Part{Kinds: []effect.Kind{effect.Read}, Does: "starts a sub-agent"}, in.get("label").Str)
	chosen, err := in.optional("model")
	if !j.action.Native() {
		return r, err
	}
	editor := j.action.Editor
	if chosen != "" {
		r.limit = j.refuseUnguarded(modelNamed(chosen), "Leave out model, or name a guarded one")
	}
	// An earlier sub-agent, named by session_id, most likely began with this model too.
	if set := editor.Models.Subagent; set != (Model{}) && (chosen == "" || editor.IgnoresModel) {
		advice := "Start a new sub-agent with a guarded model"
		if editor.IgnoresModel {
			advice = ""
		}
		r.limit.raise(j.refuseUnguarded(set, advice))
	}
	return r, err
}

// readNewThread reads create_thread, whose thread may run under any agent and model.
func (j *judge) readNewThread(in input) (reading, error) {
	r := single(effect.Part{Kinds: []effect.Kind{effect.Tool}, Does: "starts a new thread"}, in.get("title").Str)
	agent, errAgent := in.optional("agent")
	chosen, errModel := in.optional("model")
	models := j.action.Editor.Models
	agentAdvice := "Set agent to " + strings.Join(slices.Concat([]string{"Zed Agent"}, models.Agents), ", or to ") + "."
	switch own := slices.Contains([]string{"", "zed", "zed agent", "zed-agent"}, strings.ToLower(agent)); {
	case !j.action.Native() || !own && models.GuardsAgent(agent):
	case !own:
		r.limit = finding{Deny, StepUnguarded, "The agent " + agent + " is not guarded by Chaperone. " + agentAdvice, nil}
	case agent == "" && models.OtherAgents:
		r.limit = finding{Deny, StepUnguarded, "Zed would take the agent that is chosen in its panel, which may not be guarded. " + agentAdvice, nil}
	case slices.Contains(models.Choices(), chosen):
	default:
		// Zed takes the default in place of a model that it does not have.
		if r.limit = j.refuseUnguardedDefault(); r.limit == (finding{}) && chosen != "" {
			r.limit = j.refuseUnguarded(modelNamed(chosen), "Name a guarded model")
		}
	}
	return r, cmp.Or(errAgent, errModel)
}

// refuseUnguardedDefault denies a new thread whose model is left to Zed, unless each that Zed may take
// is guarded. Zed's files do not tell which profile the thread gets.
func (j *judge) refuseUnguardedDefault() finding {
	models := j.action.Editor.Models
	defaults := []Model{models.Default}
	for _, name := range slices.Sorted(maps.Keys(models.Profiles)) {
		defaults = append(defaults, models.Profiles[name])
	}
	i := slices.IndexFunc(defaults, func(m Model) bool { return !models.Guards(m.Provider, m.Model) })
	if i < 0 {
		return finding{}
	}
	advice := doItYourself
	if choices := models.Choices(); len(choices) > 0 {
		advice = "Name one of these models exactly: " + strings.Join(choices, ", ") + "."
	}
	return finding{Deny, StepUnguarded, "This could run on " + unguarded(defaults[i]) + advice, nil}
}

const doItYourself = "Do the work yourself, in this thread."

func unguarded(m Model) string {
	return cmp.Or(strings.Trim(m.Provider+"/"+m.Model, "/"), "Zed's own model") + ", which Chaperone does not guard. "
}

// modelNamed reads "provider/model" as Zed does.
func modelNamed(id string) Model {
	provider, model, _ := strings.Cut(id, "/")
	return Model{provider, model}
}

// refuseUnguarded denies work on a model whose calls would go round the gate. The
// advice, if any, says how the agent can choose another.
func (j *judge) refuseUnguarded(m Model, advice string) finding {
	models := j.action.Editor.Models
	if models.Guards(m.Provider, m.Model) {
		return finding{}
	}
	reason := "This would run on " + unguarded(m)
	if advice == "" || models.Words() == "" {
		return finding{Deny, StepUnguarded, reason + doItYourself, nil}
	}
	return finding{Deny, StepUnguarded, reason + advice + ": " + models.Words() + ".", nil}
}
