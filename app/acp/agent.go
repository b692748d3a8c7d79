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
	// word is part of the name of its program.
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
	// asking lists the modes in which it is known to ask, the best first. Another, such
	// as a profile of the user's own, is left as it is, with a warning.
	asking []string
	// readsErrors is true if the text of an error, sent as the answer to an ask, reaches its model.
	readsErrors bool
	// failsOpenAsks is true if a call can fail while its ask is open, which the agent does not withdraw.
	failsOpenAsks bool
	// asksInPart is true if an ask's input is not the call's, and so must not replace it.
	asksInPart bool
	// hooked is true if its calls come through the hook, before it announces them.
	hooked bool
	// patchesInSandbox is true if a change to a file outside the project is an ask to widen its sandbox.
	patchesInSandbox bool
	// unseen says what Chaperone cannot check.
	unseen []string
}

var knownAgents = []*agent{claude, codex, gemini, openCode}

// launchers are the words that may stand before an agent's own program in its command.
var launchers = []string{"node", "npx", "npm", "pnpm", "pnpx", "yarn", "bun", "bunx", "dlx", "exec", "x", "env", "cmd", "c"}

// agentStartedAs finds an agent by its command or, failing that, by its ID in Zed's settings.
func agentStartedAs(id string, command []string) *agent {
	program := ""
	for _, arg := range command {
		// Folders say little: any agent may live under ~/.claude. But a package is named after its agent.
		arg = strings.ToLower(filepath.ToSlash(arg))
		name := arg[strings.LastIndex(arg, "/")+1:]
		if i := strings.LastIndex(arg, "node_modules/"); i >= 0 {
			name = arg[i:]
		}
		if !strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") && !slices.Contains(launchers, strings.TrimSuffix(name, filepath.Ext(name))) {
			program = name
			break
		}
	}
	for _, matches := range []func(*agent) bool{
		func(a *agent) bool { return strings.Contains(program, a.word) },
		func(a *agent) bool { return id == a.id || id == a.word },
	} {
		if i := slices.IndexFunc(knownAgents, matches); i >= 0 {
			return knownAgents[i]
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
// agent, given its ID in Zed's settings and its own command, if it has one.
func BlindSpots(id string, command []string) []string {
	return slices.Clone(agentStartedAs(id, command).unseen)
}

func (a *agent) decides(mode string) bool { return a.deciding != nil && a.deciding.MatchString(mode) }

// doubtful reports whether the agent may act unasked in a mode.
func (a *agent) doubtful(mode string) bool {
	return a.decides(mode) || mode != "" && a.asking != nil && !slices.Contains(a.asking, mode)
}

// askingMode picks among the modes on offer, and gives "" if all of them decide.
func (a *agent) askingMode(offered []string) string {
	for _, mode := range slices.Concat(a.asking, []string{"default"}, offered) {
		if slices.Contains(offered, mode) && !a.decides(mode) {
			return mode
		}
	}
	return ""
}
