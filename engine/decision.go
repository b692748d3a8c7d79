package engine

import (
	"chaperone/engine/effect"
	"chaperone/engine/zedrules"
)

// Verdict is an answer to an action. Any value but the four below counts as Deny.
type Verdict string

// The verdicts, from loose to strict.
const (
	Allow  Verdict = "allow"
	Review Verdict = "review"
	Ask    Verdict = "ask"
	Deny   Verdict = "deny"
)

// Strictness orders verdicts, from 0 for Allow to 3 for Deny.
func (v Verdict) Strictness() int {
	switch v {
	case Allow:
		return 0
	case Review:
		return 1
	case Ask:
		return 2
	default:
		return 3
	}
}

// Step names the stage of the decision that gave the answer.
type Step string

// The steps, in the order in which they are taken.
const (
	StepInput     Step = "input"          // the call is malformed, incomplete or past a limit
	StepZed       Step = "zed"            // a deny rule, or a denial built into Zed
	StepUnguarded Step = "unguarded"      // work for a model or agent whose calls would not be checked
	StepSecrets   Step = "secrets"        // a secret, or Chaperone's own state
	StepCheckout  Step = "checkout"       // a protected checkout
	StepTable     Step = "table"          // the mode's cell for a kind
	StepConfirm   Step = "confirm"        // a confirm rule or a tool's own confirm default
	StepProtected Step = "protected-path" // a write to settings that steer tools
	StepAllowRule Step = "allow-rule"     // an allow rule or a tool's own allow default
	StepBoundary  Step = "boundary"       // a boundary of the user's may cover a call that the rules allow
	StepReviewer  Step = "reviewer"       // the reviewer's answer, or the lack of one
	StepArtifacts Step = "artifact-store" // an artifact store
	StepSandbox   Step = "sandbox"        // a request for more than the sandbox gives, by a call that is otherwise allowed
	StepSettings  Step = "settings"       // no readable settings, so nothing runs unasked
	StepApproval  Step = "approval"       // a person's answer
)

// Decision is a verdict with its explanation.
type Decision struct {
	Verdict Verdict       `json:"decision"`
	Mode    string        `json:"mode"`
	Kinds   []effect.Kind `json:"kinds"`
	Step    Step          `json:"step"`
	// Reason says why, in plain sentences, for the user and the agent alike.
	Reason string `json:"reason"`
	// Zed is the verdict of Zed's rule engine alone.
	Zed zedrules.Mode `json:"zed"`
	// Summary is one sentence on what the action would do.
	Summary string         `json:"summary,omitempty"`
	Parts   []PartDecision `json:"parts,omitempty"`
	// Facts are sentences for the reviewer on what was checked: the branch, the
	// remotes, whether a target is tracked. They are filled only for a Review.
	Facts []string `json:"facts,omitempty"`
	// Approvals holds the IDs of the approvals that covered a part.
	Approvals []string `json:"-"`
	// Remote is true if the project is not on this computer, so that its files could not be checked.
	Remote bool `json:"remote,omitempty"`
	// Contained says how the command's unseen code runs, if it is contained.
	Contained effect.Containment `json:"contained,omitempty"`
	// Release says what Zed's own agent does once the call reaches it.
	Release Release `json:"-"`

	// artifact is the store that the action points into, which still binds after
	// the reviewer has answered.
	artifact string
	// widens is the reason to ask about the sandbox, which binds likewise.
	widens string
	mode   Mode
}

// PartDecision is the verdict on one part. Its Kinds include those that follow from its files.
type PartDecision struct {
	effect.Part
	Verdict Verdict `json:"decision"`
	Step    Step    `json:"step"`
	Reason  string  `json:"reason"`
	// Rule is the rule that matched the part, if any.
	Rule *RuleMatch `json:"rule,omitempty"`
}

// RuleMatch points at a rule.
type RuleMatch struct {
	Tool    string        `json:"tool"`
	List    zedrules.List `json:"list"`
	Pattern string        `json:"pattern"`
	Layer   string        `json:"layer,omitempty"`
}
