package connect

var providerUnseen = []string{
	"Zed's own prompt for leaving its sandbox, which only you can answer.",
	"Tools that the provider runs on its own servers, such as its web search.",
}

// agentTitles holds the names that Zed shows for the agents in its registry.
var agentTitles = map[string]string{"claude-acp": "Claude Agent", "codex-acp": "Codex", "gemini": "Gemini CLI", "opencode": "OpenCode"}
