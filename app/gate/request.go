// Package gate is the one place to ask about an action: it gathers the facts,
// consults the engine, the reviewer and a person in turn, and records the answer.
package gate

import (
	"errors"
	"time"

	"chaperone/app/history"
	"chaperone/engine"
)

// Request asks whether one action may run.
type Request struct {
	engine.Action
	// Thread identifies the conversation. Each way in uses a prefix of its own,
	// so that no socket client can speak in the name of a gateway thread.
	// Without one, nothing is remembered.
	Thread string
	// User holds the person's own words as far as the way in has them now,
	// oldest first. The gate adds those that it remembers for the thread.
	User    []string
	Earlier []engine.Call
	// Mode, if set, is the mode that the user chose for this thread in Zed's panel.
	Mode string

	// HandOff is set by a way in that can release a call to Zed's own prompt. It
	// reports whether that is safe now, which it is not while a grant covers the call.
	HandOff func(engine.Decision) bool
	// OnAsk, if set, is called once when the call starts to wait for a person.
	OnAsk func(Ask)
}

// Result is the gate's answer.
type Result struct {
	// Record is the ID of the decision in the history.
	Record int64
	// Outcome is never history.Waiting. After history.InZed, call [Gate.ClosedInZed].
	Outcome history.Outcome
	// Decision has the final verdict, Allow or Deny. With history.InZed it is Ask,
	// or Allow for a call at which Zed prompts all the same.
	Decision engine.Decision
	// Message tells the agent why a call did not run and what to do next.
	Message string
}

// Runs reports whether the call may run.
func (r Result) Runs() bool { return r.Outcome == history.Allowed || r.Outcome == history.Approved }

// A way in that shows an ask in Zed's prompt as well cancels the context of
// [Gate.Decide] with one of these causes when Zed's answer comes first. They
// only close the ask and label its record: the Result is history.InZed, and
// needs no [Gate.ClosedInZed].
var (
	ErrAllowedInZed = errors.New("allowed in Zed")
	ErrDeniedInZed  = errors.New("denied in Zed")
)

// Ask is a call that waits for a person.
type Ask struct {
	// ID is random, works once, and never leaves the service's own window and notifications.
	ID       string          `json:"id"`
	Record   int64           `json:"record"`
	Thread   string          `json:"thread"`
	Action   engine.Action   `json:"action"`
	Subject  string          `json:"subject"`
	Request  string          `json:"request"`
	Decision engine.Decision `json:"decision"`
	Since    time.Time       `json:"since"`
	// Deadline is when the call is denied as unanswered. A call in Zed waits on,
	// and is only no longer listed.
	Deadline time.Time `json:"deadline"`
	// CanHandOff is true if [AnswerInZed] is on offer.
	CanHandOff bool `json:"can_hand_off"`
	// InZed is true for a call that waits in Zed's own prompt, and takes no answer here.
	InZed bool `json:"in_zed"`
}

// Choice is a person's answer to an ask.
type Choice string

// The choices. "Always" is a rule saved to the policy, followed by AllowOnce.
const (
	AllowOnce      Choice = "once"
	AllowForThread Choice = "thread"
	Refuse         Choice = "deny"
	AnswerInZed    Choice = "zed"
)

// Pause is a thread in which reviews have become asks, after repeated denials.
type Pause struct {
	Thread    string   `json:"thread"`
	Workspace []string `json:"workspace"`
	Request   string   `json:"request"`
	Denials   int      `json:"denials"`
}
