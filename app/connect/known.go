package connect

import (
	"slices"
	"strings"

	"chaperone/settingswatch"
)

var unroutableTitles = map[string]string{
	"zed.dev":        "Zed's hosted models",
	"copilot_chat":   "GitHub Copilot Chat",
	"amazon-bedrock": "Amazon Bedrock",
}

// makers maps a word in a model's name to the provider that offers it directly.
var makers = map[string]string{"claude": "anthropic", "gpt": "openai", "gemini": "google", "grok": "x_ai"}

var providerUnseen = []string{
	"Zed's own sandbox prompts, which only you can answer.",
	"Tools that the provider runs on its own servers, such as its web search.",
}

// agentFacts is what is known about one external agent.
type agentFacts struct {
	title string
	// ids are its names in Zed's registry, and word appears in a command that starts it.
	ids    []string
	word   string
	unseen []string
}

var knownAgents = []agentFacts{
	{"Claude Agent", []string{"claude-acp", "claude"}, "claude", []string{
		"Hooks and plugins that Claude runs by itself.",
	}},
	{"Codex", []string{"codex-acp", "codex"}, "codex", []string{
		"Commands that Codex runs inside its sandbox. It does not ask first, and they can read any file, secrets included.",
		"Web searches, which run on OpenAI's servers.",
	}},
	{"Gemini CLI", []string{"gemini"}, "gemini", []string{
		"A few commands that Gemini holds to be harmless, such as echo. It does not ask first.",
		"The end of a long web address, which Gemini cuts off when it asks.",
	}},
	{"OpenCode", []string{"opencode"}, "opencode", []string{
		"Plugins that OpenCode runs by itself.",
	}},
}

func knownAgent(a settingswatch.AgentServer) agentFacts {
	line := strings.ToLower(a.Command + " " + strings.Join(a.Args, " "))
	for _, facts := range knownAgents {
		if slices.Contains(facts.ids, a.ID) || strings.Contains(line, facts.word) {
			return facts
		}
	}
	return agentFacts{unseen: []string{"Whatever this agent does without asking. Chaperone does not know how to make it ask more."}}
}
