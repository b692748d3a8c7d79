package history

import (
	"database/sql/driver"
	"encoding/json"
	"strconv"
	"strings"

	"chaperone/reviewer"

	"modernc.org/sqlite"
)

// Up to version 2, links were rows of the threads table, and a thread's answers
// were sentences. The migration converts both, and so does a reader of a file
// that cannot be migrated yet.

const linksAmongThreads = `SELECT id AS key, time, coalesce(state ->> 'link', '') AS thread,
	coalesce(unixepoch(state ->> 'expires') * 1000000000, 0) AS expires FROM threads WHERE id GLOB 'zed-link:*'`

func init() {
	registerConversion("typed_answers", typedAnswers)
}

// registerConversion offers SQL a function from text to text.
func registerConversion(name string, convert func(string) string) {
	sqlite.MustRegisterDeterministicScalarFunction(name, 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		if text, ok := args[0].(string); ok {
			return convert(text), nil
		}
		return args[0], nil
	})
}

// typedAnswers converts a thread's state. One that cannot be read stays as it is.
func typedAnswers(state string) string {
	var old struct {
		Thread
		Sentences []string `json:"answers"`
	}
	if json.Unmarshal([]byte(state), &old) != nil {
		return state
	}
	for _, sentence := range old.Sentences {
		old.Decided = append(old.Decided, parseAnswer(sentence))
	}
	typed, err := json.Marshal(old.Thread)
	if err != nil {
		return state
	}
	return string(typed)
}

// parseAnswer reads a sentence of version 2. One of another form becomes a
// refusal's note, which keeps any limit in it and allows nothing.
func parseAnswer(sentence string) reviewer.Answer {
	start, rest, _ := strings.Cut(sentence, "this call, in the agent's words: ")
	quoted, note, _ := strings.Cut(rest, "\nTheir note: ")
	call, err := strconv.Unquote(quoted)
	if err != nil {
		return reviewer.Answer{Note: sentence}
	}
	tool, subject, _ := strings.Cut(call, ": ")
	return reviewer.Answer{
		Tool: tool, Subject: subject, Note: note,
		Allowed: strings.HasPrefix(start, "The user allowed"), ForThread: start == "The user allowed for this thread ",
	}
}
