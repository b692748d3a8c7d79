// Package settingswatch finds, reads, follows and edits Zed's settings and
// Chaperone's policy, and keeps the short-lived grants in Zed's global settings.
package settingswatch

import (
	"time"

	"chaperone/engine"
)

// Policy is the content of policy.json. Every key is optional.
type Policy struct {
	engine.Config
	// AskIn is "notification" (the default) or "zed".
	AskIn             string `json:"ask_in,omitempty"`
	AskTimeoutSeconds int    `json:"ask_timeout_seconds,omitempty"`
	// HideDetails keeps commands and paths out of notifications.
	HideDetails bool `json:"hide_details,omitempty"`
	// HistoryDays is how long decisions are kept. Zero keeps them all.
	HistoryDays int      `json:"history_days,omitempty"`
	Reviewer    Reviewer `json:"reviewer,omitzero"`
	// ZedChannel and ZedProfile say which channel block ("stable" by default) and
	// which settings profile of Zed's settings.json apply. The file does not tell.
	ZedChannel string `json:"zed_channel,omitempty"`
	ZedProfile string `json:"zed_profile,omitempty"`
}

// Reviewer chooses the reviewer model. Without a Model there is no reviewer.
type Reviewer struct {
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
	// AllowUnsafe names a model that may allow actions although it was rated unsafe.
	AllowUnsafe string `json:"allow_unsafe,omitempty"`
}

// AskInZed is the value of AskIn that leaves asks to Zed's own prompt.
const AskInZed = "zed"

// AskTimeout is how long an ask waits for a person.
func (p Policy) AskTimeout() time.Duration {
	if p.AskTimeoutSeconds <= 0 {
		return 5 * time.Minute
	}
	return time.Duration(p.AskTimeoutSeconds) * time.Second
}
