package gateway

import (
	"hash/maphash"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"chaperone/app/contain"
	"chaperone/app/gateway/wire"
	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/engine/zedrules"
)

// The note on a result that containment has likely spoilt. What was closed stands between its halves.
const (
	containedNoteStart = "\n\nChaperone ran this command contained. "
	containedNoteEnd   = " If it failed for that and you need more, make exactly the same call again: that asks for running it without containment."
)

// refusalStart begins the result of a call that the gate has refused.
const refusalStart = "Chaperone did not run this call."

// failure matches how Zed's result of a command that did not succeed goes on after the command.
var failure = regexp.MustCompile(`^" (?:failed with exit code|timed out)`)

// background matches the sign by which a line leaves a command running.
var background = regexp.MustCompile(`[^&<>|]&(?:[^&>]|$)`)

func commandOf(c wire.Call) string { return gjson.Get(c.Input, "command").Str }

// containedCall is a past call that went to Zed with another command than the model's.
type containedCall struct {
	id, wrapped, command string
	level                effect.Containment
}

// unwrap makes a request read as if no command had been wrapped, and tells the model where containment
// is the likely cause of a failure. It rests on the request alone, so the provider's prompt cache holds.
func (g *Gateway) unwrap(request *wire.Request) {
	var open []containedCall
	answered := false
	for n := range request.Len() {
		if len(open) == 0 && !request.Mentions(n, " "+contain.Command+" ") {
			continue
		}
		m := request.Message(n)
		if m.Role == wire.Agent && answered {
			open, answered = nil, false
		}
		for i, c := range m.Calls {
			if c.Name != zedrules.Terminal {
				continue
			}
			wrapped := commandOf(c)
			if command, level := contain.Strip(wrapped); level != "" {
				m.SetCall(i, c.Name, wire.WithText(c.Input, "command", command))
				open, answered = append(open, containedCall{c.ID, wrapped, command, level}), false
			}
		}
		for i, result := range m.Results {
			answered = true
			text := pastCall{result: result}.text()
			if found := findContained(open, result, text); found >= 0 {
				if told := g.explanations.retell(open[found], text); told != text {
					m.SetResult(i, zedrules.Terminal, told)
				}
				open = slices.Delete(open, found, found+1)
			}
		}
	}
}

// findContained gives the call that a result answers. Without IDs, only a failure names its command.
func findContained(open []containedCall, result wire.Result, text string) int {
	if result.ID != "" {
		return slices.IndexFunc(open, func(c containedCall) bool { return c.id == result.ID })
	}
	if result.Name != zedrules.Terminal || len(open) == 0 {
		return -1
	}
	if strings.HasPrefix(text, `Command "`) {
		return slices.IndexFunc(open, func(c containedCall) bool { return strings.HasPrefix(text, `Command "`+c.wrapped+`"`) })
	}
	// A call that may fail unseen goes first, and one that is left can still be found by its command.
	return slices.IndexFunc(open, func(c containedCall) bool { return mayHideFailure(c.command) })
}

// mayHideFailure reports whether a line can succeed although a command in it has failed.
func mayHideFailure(command string) bool { return strings.ContainsAny(command, "|;\n") }

// explanations remembers what was found in each output, as every request of a thread holds them all.
type explanations struct {
	mu     sync.Mutex
	closed map[uint64]string
}

const maxExplanations = 20_000

var explanationSeed = maphash.MakeSeed()

// retell gives a contained command's result as the model is to read it.
func (e *explanations) retell(c containedCall, text string) string {
	output, named := strings.CutPrefix(text, `Command "`+c.wrapped)
	exitCode := 0
	if named && failure.MatchString(output) || mayHideFailure(c.command) {
		exitCode = 1
	}
	text = strings.Replace(text, c.wrapped, c.command, 1)
	key := maphash.Comparable(explanationSeed, [...]string{c.wrapped, text})
	e.mu.Lock()
	closed, known := e.closed[key]
	e.mu.Unlock()
	if !known {
		closed, _ = contain.Explain(c.level, output, exitCode)
		e.mu.Lock()
		if e.closed == nil || len(e.closed) >= maxExplanations {
			e.closed = map[uint64]string{}
		}
		e.closed[key] = closed
		e.mu.Unlock()
	}
	if closed == "" && strings.Contains(output, contain.EndedLine) && background.MatchString(c.command) {
		closed = "What it started in the background was ended with it."
	}
	if closed == "" {
		return text
	}
	return text + containedNoteStart + closed + containedNoteEnd
}

// failedContained reports whether a call repeats a command that containment has likely spoilt in this thread. After an
// edit or a refusal, it is only the next try, unless the command has already been let out. So that a cause which
// shows no sign leads to no loop, it also does for the third try in a row of one that fails.
func (t *thread) failedContained(c wire.Call) bool {
	if c.Name != zedrules.Terminal || len(t.calls) == 0 {
		return false
	}
	command, dir := commandOf(c), gjson.Get(c.Input, "cd").Str
	noted := func(past pastCall) bool { return strings.HasSuffix(past.text(), containedNoteEnd) }
	last, failures, spoiltIn := t.calls[len(t.calls)-1].round, 0, -1
	for _, past := range t.calls {
		if tool, _ := engine.ToolNamed(past.Name); tool.Has(engine.ChangesFiles) && past.round > spoiltIn {
			spoiltIn = -1
		}
		if past.Name != c.Name || commandOf(past.Call) != command || gjson.Get(past.Input, "cd").Str != dir {
			continue
		}
		switch {
		case noted(past) || past.ambiguous && slices.ContainsFunc(t.calls, func(other pastCall) bool { return other.round == past.round && noted(other) }):
			spoiltIn = past.round
		case strings.HasPrefix(past.text(), refusalStart):
			spoiltIn = -1
		case spoiltIn >= 0 && past.round > spoiltIn:
			return true
		}
		if rest, named := strings.CutPrefix(past.text(), `Command "`+command); named && failure.MatchString(rest) && past.round >= last-1 {
			failures++
		}
	}
	onlyCalls := len(t.calls) < 3 || t.calls[len(t.calls)-3].round < last-1
	return spoiltIn >= 0 || failures == 2 && onlyCalls && !t.fresh
}
