// Package history keeps decisions and per-thread state in SQLite.
package history

import (
	"time"

	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/reviewer"
)

// Outcome is what became of a call.
type Outcome string

// The outcomes. Waiting and InZed are replaced once the wait is over.
const (
	Allowed    Outcome = "allowed"    // it ran without a person
	Denied     Outcome = "denied"     // it was refused without a person
	Waiting    Outcome = "waiting"    // it is held for a person
	InZed      Outcome = "in-zed"     // it was left to Zed's own prompt
	Approved   Outcome = "approved"   // a person allowed it
	Refused    Outcome = "refused"    // a person denied it
	Unanswered Outcome = "unanswered" // nobody answered in time
	Cancelled  Outcome = "cancelled"  // the turn or the service stopped first
	Unknown    Outcome = "unknown"    // it was left to Zed's prompt, and no answer was seen
)

// Outcomes lists every outcome.
var Outcomes = []Outcome{Allowed, Denied, Waiting, InZed, Approved, Refused, Unanswered, Cancelled, Unknown}

// Record is one decision. The gate masks tokens and passwords in it and leaves
// out the content of edits before it is stored.
type Record struct {
	ID     int64         `json:"id"`
	Time   time.Time     `json:"time"`
	Thread string        `json:"thread"`
	Action engine.Action `json:"action"`
	// Subject is the command, path, URL or tool name that a person knows the call by.
	Subject string `json:"subject"`
	// Request is the user's latest message in the thread.
	Request string `json:"request,omitempty"`
	// Decision is the answer of the rules and the reviewer, before any person's.
	Decision engine.Decision `json:"decision"`
	Outcome  Outcome         `json:"outcome"`
	// Note is what a person, or the lack of one, added.
	Note string `json:"note,omitempty"`
	// Reviewer names the model, if one was asked.
	Reviewer string `json:"reviewer,omitempty"`
}

// Thread is what is remembered of a conversation across restarts.
type Thread struct {
	// Words holds the user's own messages, oldest first.
	Words []string `json:"words,omitempty"`
	// Decided holds what the user decided on asks.
	Decided reviewer.Answers `json:"decided,omitempty"`
	// Files holds the paths that the agent wrote.
	Files map[string]effect.Origin `json:"files,omitempty"`
	// Approved holds the fingerprints of actions allowed for the whole thread.
	Approved []string `json:"approved,omitempty"`
	// Approvals holds what the user approved for the thread, by scope.
	Approvals []engine.Approval `json:"approvals,omitempty"`
	// Lifted holds the IDs of the boundaries that the user lifted in the window or by an answer.
	Lifted []string `json:"lifted,omitempty"`
	// Upheld holds the IDs of uncertain boundaries that the user upheld, each with the number of messages then.
	Upheld map[string]int `json:"upheld,omitempty"`
	// Streak and Denials count the reviewer's denials: in a row, and in all.
	Streak  int  `json:"streak,omitempty"`
	Denials int  `json:"denials,omitempty"`
	Paused  bool `json:"paused,omitempty"`
}
