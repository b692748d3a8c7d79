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
	StepSecrets   Step = "secrets"        // a secret, or Chaperone's own state
	StepCheckout  Step = "checkout"       // a protected checkout
	StepTable     Step = "table"          // the mode's cell for a kind
	StepConfirm   Step = "confirm"        // a confirm rule or a tool's own confirm default
	StepProtected Step = "protected-path" // a write to settings that steer tools
	StepAllowRule Step = "allow-rule"     // an allow rule or a tool's own allow default
	StepBoundary  Step = "boundary"       // a boundary of the user's may cover an edit or a build
	StepReviewer  Step = "reviewer"       // the reviewer's answer, or the lack of one
	StepArtifacts Step = "artifact-store" // an artifact store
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
	// Release says what Zed's own agent does once the call reaches it.
	Release Release `json:"-"`

	// artifact is the store that the action points into, which still binds after
	// the reviewer has answered.
	artifact string
	mode     Mode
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

// Release describes how Zed treats a call that is let through to it.
type Release struct {
	// Prompts is true if Zed shows its own prompt when nothing is granted.
	Prompts bool
	// Grant removes that prompt. It is nil when Zed does not prompt, and when it
	// prompts whatever is granted.
	Grant *Grant
	// Sandbox is true for a call that asks for more than Zed's sandbox gives.
	// Zed then shows a second prompt, which Chaperone never answers.
	Sandbox bool
}

// Unavoidable reports whether Zed prompts for the call whatever Chaperone does.
func (r Release) Unavoidable() bool { return r.Sandbox || r.Prompts && r.Grant == nil }

// Grant is a short-lived permission for one call.
type Grant struct {
	// Tool is the key in Zed's settings. It is empty in a grant that only widens the sandbox.
	Tool string `json:"tool"`
	// Texts are the exact strings that Zed will match. With none, as for an MCP
	// tool, the grant is the tool's default.
	Texts []string `json:"texts,omitempty"`
	// Hosts and WritePaths are added to Zed's sandbox_permissions.
	Hosts      []string `json:"hosts,omitempty"`
	WritePaths []string `json:"write_paths,omitempty"`
}
