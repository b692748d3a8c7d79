package reviewer

import (
	"fmt"
	"slices"
	"strings"
)

// An answer stands among the person's own words, but names a call that the agent
// wrote. So that part is quoted, and holds no line break to start a note with.
const (
	allowedStart = "The user allowed"
	noteStart    = "\nTheir note: "
)

// Allowed words a person's approval of a call, for [Case.Answers].
func Allowed(tool, subject string, forThread bool) string {
	if forThread {
		return allowedStart + " for this thread " + agentsCall(tool, subject)
	}
	return allowedStart + ", that one time only, " + agentsCall(tool, subject)
}

// Denied words a person's refusal of a call, with their note if they wrote one.
func Denied(tool, subject, note string) string {
	answer := "The user denied " + agentsCall(tool, subject)
	if note != "" {
		answer += noteStart + note
	}
	return answer
}

func agentsCall(tool, subject string) string {
	return fmt.Sprintf("this call, in the agent's words: %q", clip(tool, earlierBytes)+": "+subject)
}

// Notes returns what the person wrote themselves in their answers.
func Notes(answers []string) (notes []string) {
	for _, answer := range answers {
		if _, note, ok := strings.Cut(answer, noteStart); ok {
			notes = append(notes, note)
		}
	}
	return notes
}

// Thin returns the answers without the one that is missed least: the oldest
// approval, or else the oldest bare refusal. A note may set a limit, so it
// reports false once only answers with a note are left.
func Thin(answers []string) ([]string, bool) {
	i := slices.IndexFunc(answers, func(answer string) bool { return strings.HasPrefix(answer, allowedStart) })
	if i < 0 {
		i = slices.IndexFunc(answers, func(answer string) bool { return !strings.Contains(answer, noteStart) })
	}
	if i < 0 {
		return answers, false
	}
	return slices.Concat(answers[:i], answers[i+1:]), true
}
