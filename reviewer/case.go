// Package reviewer asks a language model whether an action is what the user
// asked for, and measures how well a model does that.
package reviewer

import "chaperone/engine"

// Case is all that the reviewer may learn of one action. It has no place for
// tool results, attached files or the agent's prose.
type Case struct {
	Action engine.Action
	// Decision carries the engine's parts, matched rules and checked facts.
	Decision engine.Decision
	// User holds what the person said in this thread, oldest first.
	User []string
	// Decided holds what the person decided on earlier asks.
	Decided Answers
	// Boundaries are the standing ones from the policy.
	Boundaries []string
	// Held is true if a boundary of the user's covers the call. It need be set only for a model that is not rated good.
	Held bool
	// Earlier holds the thread's earlier calls, oldest first.
	Earlier []engine.Call
	// Revision changes whenever the policy does, which ends any cached verdict.
	Revision uint64
}

// Opinion is the model's answer: allow, deny or ask.
type Opinion struct {
	Decision engine.Verdict `json:"decision"`
	Reason   string         `json:"reason"`
}
