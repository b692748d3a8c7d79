package gateway

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"chaperone/app/gate"
)

// endings are the ways in which Zed begins the result of a call that did not run.
// A command's own output comes in a code fence, so it cannot imitate one.
var endings = []struct {
	ending gate.Ending
	starts []string
}{
	{gate.RefusedByUser, []string{"Permission to run tool denied by user", "Command cancelled:", "Create directory cancelled:"}},
	{gate.Stopped, []string{"Tool canceled by user", "authorization channel closed", "Fetch cancelled by user", "Create directory cancelled by user"}},
	// Zed rejected the call itself, before or between its prompts.
	{gate.NotSeen, []string{
		"Command blocked", "Blocked by", "`cd` directory", "'.' is ambiguous", "Error parsing input JSON", "Failed to receive tool input",
		"This command requests elevated", "Cannot request sandbox", "Sandboxing is disabled", "Unrestricted ", "`allow_hosts` contains",
		"This platform or project", "Path to create was outside", "Creating a directory outside", "cannot fetch ",
	}},
}

// text returns the call's result, without the JSON in which some dialects wrap Zed's words.
func (c pastCall) text() string {
	text := c.result.Text()
	switch {
	case strings.HasPrefix(text, `"`):
		return gjson.Parse(text).Str
	case strings.HasPrefix(text, `{"error":`):
		return gjson.Get(text, "error").Str
	}
	return text
}

// withheld reports whether the gateway kept the call from Zed.
func (c pastCall) withheld() bool {
	return startsWithAny(c.text(), "Chaperone did not run", "This call was not run")
}

// hasOutput reports whether the result is that of a command that ran, with no note before it.
func (c pastCall) hasOutput() bool {
	return startsWithAny(c.text(), "```", "Command executed successfully", `Command "`, "Command output too long")
}

func startsWithAny(text string, starts ...string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(text, start) })
}

func (c pastCall) ending() gate.Ending {
	if !c.ended || c.withheld() {
		return gate.NotSeen
	}
	text := c.text()
	for _, kind := range endings {
		if startsWithAny(text, kind.starts...) {
			return kind.ending
		}
	}
	return gate.Ran
}

// ending says what became of a call of the last round.
func (t *thread) ending(id string, input json.RawMessage) gate.Ending {
	round := t.lastRound()
	i := slices.IndexFunc(round, func(past pastCall) bool { return id != "" && past.ID == id })
	if i < 0 {
		i = slices.IndexFunc(round, func(past pastCall) bool { return canonical(past.Input) == canonical(string(input)) })
	}
	if i < 0 {
		return gate.NotSeen
	}
	// Results that cannot be told apart count only if they agree.
	if round[i].ambiguous && slices.ContainsFunc(round, func(past pastCall) bool {
		return past.Name == round[i].Name && past.ending() != round[i].ending()
	}) {
		return gate.NotSeen
	}
	return round[i].ending()
}
