// Package providers is the one table of the model providers that are built into Zed.
package providers

import "strings"

// Provider is a source of models that Zed knows without any settings.
type Provider struct {
	// ID is its name in agent.default_model.
	ID    string
	Title string
	// Section is its key under language_models, and URL the default of the api_url there.
	// Both are empty for a provider that has no api_url.
	Section, URL string
	// API is the family of its wire format: "openai", "anthropic", "google" or "ollama".
	API string
	// OpenAIPath leads from URL to its OpenAI-compatible API, where that is not URL itself.
	OpenAIPath string
	// KeyEnv lists the environment variables in which Zed looks for its key.
	KeyEnv []string
	// Family is a word in the names of the models that it makes.
	Family string
}

// Hosted is the ID of Zed's own service, which a stock Zed uses. HostedURL is the default of its server_url.
const (
	Hosted    = "zed.dev"
	HostedURL = "https://zed.dev"
)

// All lists them. But for [Hosted], those without an api_url cannot be guarded.
var All = []Provider{
	{"anthropic", "Anthropic", "anthropic", "https://api.anthropic.com", "anthropic", "/v1", []string{"ANTHROPIC_API_KEY"}, "claude"},
	{"openai", "OpenAI", "openai", "https://api.openai.com/v1", "openai", "", []string{"OPENAI_API_KEY"}, "gpt"},
	{"google", "Google AI", "google", "https://generativelanguage.googleapis.com", "google", "/v1beta/openai", []string{"GEMINI_API_KEY", "GOOGLE_AI_API_KEY"}, "gemini"},
	{"ollama", "Ollama", "ollama", "http://localhost:11434", "ollama", "", []string{"OLLAMA_API_KEY"}, ""},
	{"openrouter", "OpenRouter", "open_router", "https://openrouter.ai/api/v1", "openai", "", []string{"OPENROUTER_API_KEY"}, ""},
	{"deepseek", "DeepSeek", "deepseek", "https://api.deepseek.com/v1", "openai", "", []string{"DEEPSEEK_API_KEY"}, ""},
	{"mistral", "Mistral", "mistral", "https://api.mistral.ai/v1", "openai", "", []string{"MISTRAL_API_KEY"}, ""},
	{"x_ai", "xAI", "x_ai", "https://api.x.ai/v1", "openai", "", []string{"XAI_API_KEY"}, "grok"},
	{"lmstudio", "LM Studio", "lmstudio", "http://localhost:1234/api/v0", "openai", "/v1", []string{"LMSTUDIO_API_KEY"}, ""},
	{"llama.cpp", "llama.cpp", "llama.cpp", "http://localhost:8080", "openai", "/v1", []string{"LLAMACPP_API_KEY"}, ""},
	{"vercel_ai_gateway", "Vercel AI Gateway", "vercel_ai_gateway", "https://ai-gateway.vercel.sh/v1", "openai", "", []string{"VERCEL_AI_GATEWAY_API_KEY"}, ""},
	{"opencode", "OpenCode Zen", "opencode", "https://opencode.ai/zen", "openai", "/v1", []string{"OPENCODE_API_KEY"}, ""},
	{ID: Hosted, Title: "Zed's hosted AI"},
	{ID: "openai-subscribed", Title: "ChatGPT sign-in"},
	{ID: "x_ai_subscribed", Title: "SuperGrok sign-in"},
	{ID: "copilot_chat", Title: "GitHub Copilot Chat"},
	{ID: "amazon-bedrock", Title: "Amazon Bedrock"},
}

// Find returns the provider with this ID or section.
func Find(name string) (Provider, bool) {
	for _, p := range All {
		if name != "" && (p.ID == name || p.Section == name) {
			return p, true
		}
	}
	return Provider{}, false
}

// Local reports whether the provider usually runs on this computer, without a key.
func (p Provider) Local() bool { return strings.HasPrefix(p.URL, "http://localhost:") }

// OpenAIAt turns an address or path of the provider, as Zed or a person gives it, into that of its OpenAI-compatible API.
func (p Provider) OpenAIAt(address string) string {
	if p.OpenAIPath == "" {
		return address
	}
	address = strings.TrimSuffix(address, "/api/v0") // LM Studio's own API
	for given := p.OpenAIPath; given != ""; given = given[:strings.LastIndex(given, "/")] {
		if base, ok := strings.CutSuffix(address, given); ok {
			return base + p.OpenAIPath
		}
	}
	return address + p.OpenAIPath
}
