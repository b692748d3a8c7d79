// Package gate owns a call's life. It consults the engine, the reviewer and a person
// in turn, checks the answer again, prepares Zed, and records what became of the call.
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

	// ID is the model's name for the call, which [Gate.Finish] hands back.
	ID string
	// MayBeUngated is true for a tool that may be one of a later Zed, which need not prompt for it.
	MayBeUngated bool
	// SandboxWorks is true if Zed has been seen to confine a command in this thread.
	SandboxWorks bool
	// OnAsk, if set, is called once when the call starts to wait for a person.
	OnAsk func(Ask)

	// zedIsBehind is true if the Zed that runs the call has missed a change of its settings.
	zedIsBehind bool
}

// Result is the gate's answer.
type Result struct {
	// Record is the ID of the decision in the history.
	Record int64
	// Outcome is never history.Waiting. With history.InZed the call goes on to Zed's prompt.
	Outcome history.Outcome
	// Decision has the final verdict, Allow or Deny. With history.InZed it is Ask,
	// or Allow for a call at which Zed prompts all the same.
	Decision engine.Decision
	// Message tells the agent why a call did not run and what to do next.
	Message string
	// Warning says why Zed will prompt for a call that was allowed, if the user can mend that.
	Warning string
	// Halts is true if the agent's turn must end, as it keeps trying what is refused while Away is on.
	Halts bool
}

// Runs reports whether the call may run.
func (r Result) Runs() bool { return r.Outcome == history.Allowed || r.Outcome == history.Approved }

// The causes with which [Batch.Prompt] ends.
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
	// Offers lists the ways to approve such calls from now on, the useful one first.
	Offers []engine.Offer `json:"-"`
	// CanHandOff is true if [AnswerInZed] is on offer.
	CanHandOff bool `json:"can_hand_off"`
	// InZed is true for a call that waits in Zed's own prompt, and takes no answer here.
	InZed bool `json:"in_zed"`
	// Holding names the boundaries that hold the call. With Settles, the answer counts for them in the whole thread.
	Holding []string `json:"holding,omitempty"`
	Settles bool     `json:"settles,omitempty"`
}

// Choice is a person's answer to an ask.
type Choice string

// The choices. AllowForThread holds for exactly this call, and AllowAlways saves the ask's first offer.
const (
	AllowOnce      Choice = "once"
	AllowForThread Choice = "thread"
	AllowAlways    Choice = "always"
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
