package connect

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

// agentTitles holds the names that Zed shows for the agents in its registry.
var agentTitles = map[string]string{"claude-acp": "Claude Agent", "codex-acp": "Codex", "gemini": "Gemini CLI", "opencode": "OpenCode"}
