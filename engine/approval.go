package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"

	"chaperone/engine/effect"
)

// Scope says how far an approval reaches beyond the call that it was given for.
type Scope string

// The scopes.
const (
	ScopeCommand Scope = "command" // a program and its sub-command, with other arguments
	ScopeScript  Scope = "script"  // one script, with other arguments
	ScopeSite    Scope = "site"    // requests to one site
	ScopeTool    Scope = "tool"    // one MCP tool, or web search, with any input
	ScopePush    Scope = "push"    // pushes of one branch to one remote
	ScopeExact   Scope = "exact"   // the same command, file, address or input
)

// Scopes lists every scope.
var Scopes = []Scope{ScopeCommand, ScopeScript, ScopeSite, ScopeTool, ScopePush, ScopeExact}

// Approval is a person's standing yes to one part of a call, and to later parts that are no worse.
// It holds no credential. Paths in the project count from its root.
type Approval struct {
	Scope Scope  `json:"scope"`
	Tool  string `json:"tool"`
	// Project is the folder in which it holds, with its work copies. Empty means everywhere.
	Project string `json:"project,omitempty"`

	// These must be the same in a later part.

	// Subject is the command, script, site, push or exact text.
	Subject string `json:"subject,omitempty"`
	// With is [effect.Run.With].
	With []string `json:"with,omitempty"`
	// Folder is where the command runs, if that matters and is not the project's root.
	Folder string `json:"folder,omitempty"`
	// Digest stands for a script's content, and for what an exact text leaves out.
	Digest string `json:"digest,omitempty"`

	// Of these a later part may have fewer, and no others.

	Kinds []effect.Kind `json:"kinds"`
	Hosts []string      `json:"hosts,omitempty"`
	// Writes lists the paths that an exact call changes.
	Writes []string `json:"writes,omitempty"`
	// Doubts holds the part's notes.
	Doubts []string `json:"doubts,omitempty"`
	// AgentsCode is true if the code that runs was the agent's work, which it may change again.
	AgentsCode bool `json:"agents_code,omitempty"`
	Publishes  bool `json:"publishes,omitempty"`
}

// ID names the approval by all that it says.
func (a Approval) ID() string {
	return digest(fmt.Sprintf("%q %q %q %q %q %q %q %q %q %q %q %t %t",
		a.Scope, a.Tool, a.Project, a.Subject, a.With, a.Folder, a.Digest, a.Kinds, a.Hosts, a.Writes, a.Doubts, a.AgentsCode, a.Publishes))
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

// covers reports whether a part, described as the approval that it would need, is no worse. It leaves the project aside.
func (a Approval) covers(need Approval) bool {
	sameAct := a.Scope == need.Scope && a.Tool == need.Tool && a.Subject == need.Subject &&
		slices.Equal(a.With, need.With) && a.Folder == need.Folder && a.Digest == need.Digest
	return sameAct && (a.AgentsCode || !need.AgentsCode) && (a.Publishes || !need.Publishes) &&
		subset(need.Kinds, a.Kinds) && subset(need.Hosts, a.Hosts) && subset(need.Writes, a.Writes) && subset(need.Doubts, a.Doubts)
}

func subset[T comparable](some, all []T) bool {
	return !slices.ContainsFunc(some, func(item T) bool { return !slices.Contains(all, item) })
}

// Offer is one way to answer "always": an approval for each part of a call that was not allowed.
type Offer struct {
	Approvals []Approval `json:"approvals"`
	// Portable is true if the approvals would mean the same in any project. See [Offer.Everywhere].
	Portable bool `json:"portable"`
}

// Everywhere returns the approvals as they hold in every project. Those of an offer that is not portable stay in theirs.
func (o Offer) Everywhere() []Approval {
	approvals := slices.Clone(o.Approvals)
	for i := range approvals {
		if o.Portable {
			approvals[i].Project = ""
		}
	}
	return approvals
}
