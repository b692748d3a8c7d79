package engine

import (
	"slices"
	"strings"
)

// Model names one of a provider's models, as Zed's settings do.
type Model struct {
	Provider string `json:"provider"`
	Model    string `json:"model"`
}

// Models says which models and external agents act through Chaperone. The zero value guards none.
type Models struct {
	// Providers are those that Zed's settings lead through the gateway.
	Providers []GuardedProvider
	// Agents are the IDs of the external agents that Zed starts through Chaperone.
	Agents []string
	// OtherAgents is true if Zed also has an external agent that is not among them.
	OtherAgents bool
	// Default is the model of a new thread. Subagent is zero where a sub-agent takes its parent's.
	Default, Subagent Model
	// Profiles holds the model of each agent profile that names one.
	Profiles map[string]Model
}

// GuardedProvider is a provider whose requests pass through the gateway.
type GuardedProvider struct {
	ID string
	// Models are the IDs of its guarded models that Zed's settings name. There may be more.
	Models []string
	// Bypassing names its models that have an address of their own, and so go round the gateway.
	Bypassing []string
}

// Guards reports whether the tool calls of a model pass through Chaperone.
func (m Models) Guards(provider, model string) bool {
	i := slices.IndexFunc(m.Providers, func(p GuardedProvider) bool { return p.ID == provider })
	// OpenCode's IDs put a subscription before the name, as in "zen/name". Without a name, any may be meant.
	return i >= 0 && !slices.ContainsFunc(m.Providers[i].Bypassing, func(name string) bool {
		return model == "" || strings.HasSuffix("/"+model, "/"+name)
	})
}

// GuardsAgent reports whether the external agent with this ID starts through Chaperone.
func (m Models) GuardsAgent(id string) bool { return slices.Contains(m.Agents, id) }

// Choices lists the guarded models that are known by name, each as "provider/model", which is how Zed's tools take one.
func (m Models) Choices() (ids []string) {
	for _, p := range m.Providers {
		for _, model := range p.Models {
			ids = append(ids, p.ID+"/"+model)
		}
	}
	return ids
}

// Words lists what is guarded, for a model to choose from, as in "any model of
// ollama (such as ollama/qwen3); any model of openai". It is empty if nothing is.
func (m Models) Words() string {
	const examples = 5
	var parts []string
	for _, p := range m.Providers {
		words := "any model of " + p.ID
		if len(p.Bypassing) > 0 {
			words += " but " + strings.Join(p.Bypassing, ", ")
		}
		if known := p.Models[:min(len(p.Models), examples)]; len(known) > 0 {
			words += " (such as " + p.ID + "/" + strings.Join(known, ", "+p.ID+"/") + ")"
		}
		parts = append(parts, words)
	}
	return strings.Join(parts, "; ")
}
