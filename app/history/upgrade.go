package history

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"chaperone/engine"
	"chaperone/engine/mask"
	"chaperone/reviewer"

	"modernc.org/sqlite"
)

// Up to version 2, links were rows of the threads table, a thread's answers were
// sentences, and fewer credentials were masked. The migration converts links and
// threads, and so does a reader of a file that cannot be migrated yet.

const linksAmongThreads = `SELECT id AS key, time, coalesce(state ->> 'link', '') AS thread,
	coalesce(unixepoch(state ->> 'expires') * 1000000000, 0) AS expires FROM threads WHERE id GLOB 'zed-link:*'`

func init() {
	sqlite.MustRegisterDeterministicScalarFunction("upgraded_thread", 1, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		if state, ok := args[0].(string); ok {
			return upgradedThread(state), nil
		}
		return args[0], nil
	})
}

// upgradedThread converts a thread's state. One that cannot be read stays as it is.
func upgradedThread(state string) string {
	var old struct {
		Thread
		Sentences []string `json:"answers"`
	}
	if json.Unmarshal([]byte(state), &old) != nil {
		return state
	}
	for i, text := range old.Words {
		old.Words[i] = mask.Text(text)
	}
	for _, sentence := range old.Sentences {
		answer := parseAnswer(sentence)
		answer.Subject, answer.Note = mask.Text(answer.Subject), mask.Text(answer.Note)
		old.Decided = append(old.Decided, answer)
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

// maskAgain masks the next batch of the decisions above one ID and up to another.
// It rewrites only those that change, and leaves one that cannot be read as it is.
func maskAgain(ctx context.Context, conn *sql.Conn, after, upTo int64) error {
	batch, err := entries(ctx, conn, "WHERE id > ? AND id <= ? ORDER BY id LIMIT ?", after, upTo, indexBatch)
	for i := 0; err == nil && i < len(batch); i++ {
		r, unreadable := load(ctx, conn, batch[i].id)
		if code(unreadable) != 0 {
			return unreadable
		}
		before, _ := r.values()
		masked := engine.Mask(r.Action, r.Decision)
		r.Action, r.Decision = masked.Action, masked.Decision
		r.Subject, r.Request, r.Note = mask.Text(r.Subject), mask.Text(r.Request), mask.Text(r.Note)
		if now, unwritable := r.values(); errors.Join(unreadable, unwritable) == nil && !slices.Equal(now, before) {
			now[0] = r.ID
			_, err = conn.ExecContext(ctx, "REPLACE"+strings.TrimPrefix(insertSQL, "INSERT"), now...)
		}
	}
	return err
}
