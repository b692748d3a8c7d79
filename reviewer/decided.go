package reviewer

import (
	"fmt"
	"slices"
)

// Answer is what a person decided on one ask. Tool and Subject are the agent's
// words, and Note is the person's own.
type Answer struct {
	Tool    string `json:"tool"`
	Subject string `json:"subject"`
	Allowed bool   `json:"allowed,omitempty"`
	// ForThread is true for an approval that holds for the whole thread.
	ForThread bool `json:"for_thread,omitempty"`
	// Note is what the person wrote with a refusal.
	Note string `json:"note,omitempty"`
	// After is how many messages came before the note, or 0 if that is not known.
	After int `json:"after,omitempty"`
	// Lifted is the sentence of a boundary that the person lifted. Such an answer is about no call.
	Lifted string `json:"lifted,omitempty"`
}

// String words the answer for the model. It stands among the person's own words,
// so the agent's part is quoted, and holds no line break to start a note with.
func (a Answer) String() string {
	call := fmt.Sprintf("this call, in the agent's words: %q", clip(a.Tool, earlierBytes)+": "+a.Subject)
	switch {
	case a.Lifted != "":
		return "The user has since lifted this limit, so it no longer holds: " + a.Lifted
	case a.Allowed && a.ForThread:
		return "The user allowed for this thread " + call
	case a.Allowed:
		return "The user allowed, that one time only, " + call
	case a.Note != "":
		return "The user denied " + call + "\nTheir note: " + a.Note
	}
	return "The user denied " + call
}

// Answers are a thread's answers, oldest first.
type Answers []Answer

// Sentences words each answer for the model.
func (answers Answers) Sentences() (sentences []string) {
	for _, a := range answers {
		sentences = append(sentences, a.String())
	}
	return sentences
}

// Notes returns what the person wrote themselves.
func (answers Answers) Notes() (notes []string) {
	for _, a := range answers {
		if a.Note != "" {
			notes = append(notes, a.Note)
		}
	}
	return notes
}

// Thin returns the answers without the one that is missed least: the oldest
// approval, or else the oldest bare refusal. A note may set a limit, so it
// reports false once only answers with a note are left.
func (answers Answers) Thin() (Answers, bool) {
	i := slices.IndexFunc(answers, func(a Answer) bool { return a.Allowed })
	if i < 0 {
		i = slices.IndexFunc(answers, func(a Answer) bool { return a.Note == "" })
	}
	if i < 0 {
		return answers, false
	}
	return slices.Concat(answers[:i], answers[i+1:]), true
}
