package acp

import (
	"context"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// agent is what the proxy knows about one kind of agent.
type agent struct {
	// id is its ID in Zed's registry, and self the name that it gives at initialize.
	id, title, self string
	// word is part of each name and command by which it is started.
	word string
	// read translates a call.
	read func(view) reading
	// prepare, if set, changes the agent's command so that it asks as much as it can.
	// It never loosens the agent's own rules. With an error, the command is unchanged.
	prepare func(ctx context.Context, c *Command, stateDir string) error
	// open, if set, does the same to a request that begins a session.
	open func(line string) string
	// deciding matches the modes in which it acts without asking.
	deciding *regexp.Regexp
	// asking is the mode in which it asks most.
	asking string
	// readsErrors is true if the text of an error, sent as the answer to an ask, reaches its model.
	readsErrors bool
	// failsOpenAsks is true if a call can fail while its ask is open, which the agent does not withdraw.
	failsOpenAsks bool
	// unseen says what Chaperone cannot check.
	unseen []string
}

var knownAgents = []*agent{claude, codex, gemini, openCode}

// agentStartedAs finds an agent by its name in Zed's settings or by its command.
func agentStartedAs(name string, command []string) *agent {
	// Folders say little: any agent may live under ~/.claude, but its package is named after it.
	var parts []string
	for _, arg := range command {
		if arg = filepath.ToSlash(arg); strings.HasPrefix(arg, "-") {
			break
		}
		if i := strings.LastIndex(arg, "node_modules/"); i >= 0 {
			parts = append(parts, arg[i:])
		} else {
			parts = append(parts, arg[strings.LastIndex(arg, "/")+1:])
		}
	}
	for _, part := range append(parts, name) {
		for _, a := range knownAgents {
			if strings.Contains(strings.ToLower(part), a.word) {
				return a
			}
		}
	}
	return general
}

// agentCalling finds an agent by the name that it gives itself, or returns nil.
func agentCalling(self string) *agent {
	if i := slices.IndexFunc(knownAgents, func(a *agent) bool { return a.self == self }); i >= 0 {
		return knownAgents[i]
	}
	return nil
}

// BlindSpots says in plain sentences what Chaperone cannot see or check of an
// agent, given its ID in Zed's registry or its command line.
func BlindSpots(idOrCommand string) []string {
	return slices.Clone(agentStartedAs("", strings.Fields(idOrCommand)).unseen)
}

func (a *agent) decides(mode string) bool { return a.deciding != nil && a.deciding.MatchString(mode) }

// askingMode picks among the modes on offer, and gives "" if all of them decide.
func (a *agent) askingMode(offered []string) string {
	for _, mode := range slices.Concat([]string{a.asking, "default"}, offered) {
		if mode != "" && slices.Contains(offered, mode) && !a.decides(mode) {
			return mode
		}
	}
	return ""
}
