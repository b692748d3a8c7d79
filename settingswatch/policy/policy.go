// Package policy reads policy.json and a project's .chaperone.json, strictly.
package policy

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
	HistoryDays int                     `json:"history_days,omitempty"`
	Reviewer    engine.ReviewerSettings `json:"reviewer,omitzero"`
	// ZedChannel and ZedProfile say which channel block ("stable" by default) and
	// which settings profile of Zed's settings.json apply. The file does not tell.
	ZedChannel string `json:"zed_channel,omitempty"`
	ZedProfile string `json:"zed_profile,omitempty"`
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
