package providers

// quickModels goes by ID. Local servers have only what their user installed.
var quickModels = map[string]string{
	"anthropic":         "claude-haiku-4-5",
	"openai":            "gpt-5.4-mini",
	"google":            "gemini-3.1-flash-lite",
	"openrouter":        "anthropic/claude-haiku-4.5",
	"deepseek":          "deepseek-v4-flash",
	"mistral":           "mistral-small-latest",
	"x_ai":              "grok-4.20-0309-non-reasoning",
	"vercel_ai_gateway": "anthropic/claude-haiku-4.5",
	"opencode":          "claude-haiku-4-5",
	Hosted:              "claude-haiku-4-5",
}

// QuickModel names a small, quick model that the provider is known to have offered, or gives "".
// It stands in until the provider's own list can be read, which mostly takes a key.
func (p Provider) QuickModel() string { return quickModels[p.ID] }
