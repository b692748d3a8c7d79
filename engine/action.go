// Package engine decides whether a coding agent's action may run.
//
// It is pure: a decision follows from the action, the policy and the facts that
// the caller supplies. Errors and unknown input never allow.
package engine

import "encoding/json"

// AgentZed is Zed's own agent. Any other name is an external agent.
const AgentZed = "zed"

// Call is a tool call. Tools and their inputs have Zed's names, whatever the
// agent; an MCP tool is "mcp:server:tool".
type Call struct {
	Tool  string          `json:"tool"`
	Input json.RawMessage `json:"input"`
}

// Action is a call with its surroundings. It cannot state its own kinds or places.
type Action struct {
	// Agent is AgentZed when empty.
	Agent string `json:"agent,omitempty"`
	Call
	// Workspace holds the absolute project roots.
	Workspace []string `json:"workspace"`
	// Shell is the program that runs terminal commands, such as "fish" or
	// "powershell". Empty means a POSIX shell.
	Shell string `json:"shell,omitempty"`
	// Remote is true if the way in can tell that the roots are on another computer.
	Remote bool `json:"remote,omitempty"`
	// MayBe lists the "mcp:server:tool" keys that Tool might stand for, when a
	// bare name could not be mapped with certainty. Their rules only tighten.
	MayBe []string `json:"may_be,omitempty"`
	// Unclear, if set, says why the way in could not read the whole call. Such a
	// call is never allowed unasked.
	Unclear string `json:"unclear,omitempty"`
}

// Native reports whether the action comes from Zed's own agent.
func (a Action) Native() bool { return a.Agent == "" || a.Agent == AgentZed }
