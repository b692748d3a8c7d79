// Package engine decides whether a coding agent's action may run.
//
// It is pure: a decision follows from the action, the policy and the facts that
// the caller supplies. Errors and unknown input never allow.
package engine

import (
	"encoding/json"

	"chaperone/engine/effect"
	"chaperone/engine/zedrules"
)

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
	// Sample is true if the roots are made up, as in the window's tester. They then count as empty folders, not as remote.
	Sample bool `json:"-"`
	// MayBe lists the "mcp:server:tool" keys that Tool might stand for, when a
	// bare name could not be mapped with certainty. Their rules only tighten.
	MayBe []string `json:"may_be,omitempty"`
	// Unclear, if set, says why the way in could not read the whole call. Such a
	// call is never allowed unasked.
	Unclear string `json:"unclear,omitempty"`
	// Editor is set by the gateway and the gate. No request can state it.
	Editor Editor `json:"-"`
}

// Editor is what is known of the Zed that will run a call of its own agent.
// The zero value is today's Zed, of whose sandbox nothing is known.
type Editor struct {
	Version zedrules.Version
	// Sandboxed is true if the terminal tool takes the sandbox's arguments.
	Sandboxed bool
	// Unconfined is true if the user has turned the sandbox off for this thread.
	Unconfined bool
	// MayHave holds the wide permissions that the user may have given this thread at
	// a prompt of Zed's, which does not tell "once" from "for this thread".
	MayHave Sandbox
	// SandboxFault says why Zed cannot start its sandbox. It then prompts at each command.
	SandboxFault string
	// IgnoresModel is true if its spawn_agent takes no model, as in older releases.
	IgnoresModel bool
	// Models says what a sub-agent or a new thread may run on.
	Models Models

	// Container is set where the command can be wrapped on its way to Zed.
	Container Container
	// FailedContained is true if this very command has failed in the thread, likely because it was contained.
	FailedContained bool
	// Unrestorable is true if no complete restore point can be had, which tight containment needs.
	Unrestorable bool
	// Beside is how closely the calls that Zed starts at the same time are contained, if any is.
	Beside effect.Containment
}

// Native reports whether the action comes from Zed's own agent.
func (a Action) Native() bool { return a.Agent == "" || a.Agent == AgentZed }
