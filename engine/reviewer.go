package engine

// ReviewerSettings chooses the reviewer model. Without a Model there is no reviewer.
type ReviewerSettings struct {
	// Connection is the ID of a provider in Zed's settings. Reviews then go where Zed's requests
	// to it go, with their credentials, and Provider, URL and KeyEnv are not used.
	Connection string `json:"connection,omitempty"`
	// PickModel lets a small model from the connection's own list take the place of one that is large or not listed.
	PickModel bool `json:"pick_model,omitempty"`
	// DailyTokens caps the tokens that reviews on the connection take in a day, where the usual cap is wrong.
	DailyTokens int `json:"daily_tokens,omitempty"`
	// Provider is "ollama" or "openai", the latter for any compatible server.
	Provider       string `json:"provider,omitempty"`
	URL            string `json:"url,omitempty"`
	Model          string `json:"model,omitempty"`
	TimeoutSeconds int    `json:"timeout_seconds,omitempty"`
	// ContextTokens is the size of the model's context, where the usual one is wrong.
	ContextTokens int `json:"context_tokens,omitempty"`
	// KeyEnv names an environment variable with the API key. Otherwise the key is in the keyring.
	KeyEnv string `json:"key_env,omitempty"`
	// DenialsAsk turns the reviewer's denials into asks.
	DenialsAsk bool `json:"denials_ask,omitempty"`
	// AllowUnsafe names a model that may allow actions whatever its rating, and without one.
	AllowUnsafe string `json:"allow_unsafe,omitempty"`
	// Proxy is Zed's setting of that name, and no part of the policy's file.
	Proxy string `json:"-"`
}
