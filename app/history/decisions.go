package history

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"chaperone/engine"
)

// maxRequest bounds the user's message in a record, in bytes. It is stored
// again with every call of a turn, and may be a pasted log.
const maxRequest = 2000

const insertSQL = `INSERT INTO decisions
	(id, time, outcome, agent, tool, mode, step, thread, roots, reason, request, subject, note, reviewer, action, decision)
	VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`

// Add stores a record and returns its ID, which is never used again. Once it
// returns, the record survives the process being killed. A zero Time is now.
// A Request of more than 2,000 bytes is shortened.
func (s *Store) Add(r Record) (int64, error) {
	values, err := r.values()
	if err != nil {
		return 0, err
	}
	var id int64
	err = s.submit(write{bare: true, apply: func(ctx context.Context, db *database) error {
		s.newest++
		id, values[0] = s.newest, s.newest
		_, err := db.insert.ExecContext(ctx, values...)
		return err
	}})
	if err != nil {
		return 0, err
	}
	return id, nil
}

// values gives the arguments of insertSQL, less the ID.
func (r Record) values() ([]any, error) {
	if r.Time.IsZero() {
		r.Time = time.Now()
	}
	if len(r.Request) > maxRequest {
		r.Request = strings.ToValidUTF8(r.Request[:maxRequest], "") + "…"
	}
	action, err := json.Marshal(r.Action)
	if err != nil {
		// The input is not JSON. The call was refused for that, and is kept as text.
		if r.Action.Input, err = json.Marshal(string(r.Action.Input)); err != nil {
			return nil, err
		}
		return r.values()
	}
	reason := r.Decision.Reason
	r.Decision.Reason = ""
	decision, err := json.Marshal(r.Decision)
	return []any{
		nil, r.Time.UnixNano(), string(r.Outcome), cmp.Or(r.Action.Agent, engine.AgentZed), r.Action.Tool,
		r.Decision.Mode, string(r.Decision.Step), r.Thread, strings.Join(r.Action.Workspace, "\n"),
		reason, r.Request, r.Subject, r.Note, r.Reviewer, string(action), string(decision),
	}, err
}

// Finish replaces a record's outcome and note. It may be called again, as when
// an allowed call turns out not to have run: counts and filters follow the last
// call. It does nothing if the record has been deleted meanwhile.
func (s *Store) Finish(id int64, outcome Outcome, note string) error {
	return s.submit(write{apply: func(ctx context.Context, db *database) error {
		return finish(ctx, db.conn, id, outcome, note)
	}})
}

func finish(ctx context.Context, conn *sql.Conn, id int64, outcome Outcome, note string) error {
	indexed, err := entries(ctx, conn, "WHERE id = ? AND id <= (SELECT through FROM indexed)", id)
	if err != nil {
		return err
	}
	if len(indexed) > 0 {
		if err := unindex(ctx, conn, indexed); err != nil {
			return err
		}
		indexed[0].outcome = outcome
		if err := index(ctx, conn, indexed); err != nil {
			return err
		}
	}
	_, err = conn.ExecContext(ctx, "UPDATE decisions SET outcome = ?, note = ? WHERE id = ?", outcome, note, id)
	return err
}

func cancelWaiting(ctx context.Context, conn *sql.Conn) error {
	waiting, err := entries(ctx, conn, "WHERE outcome = 'waiting'")
	for _, e := range waiting {
		if err := finish(ctx, conn, e.id, Cancelled, "Chaperone stopped before anyone answered."); err != nil {
			return err
		}
	}
	return err
}

// Get returns one record, or [ErrNotFound].
func (s *Store) Get(ctx context.Context, id int64) (record Record, err error) {
	err = s.read(ctx, func(q querier) error {
		record, err = load(ctx, q, id)
		return err
	})
	return record, err
}

func load(ctx context.Context, q querier, id int64) (Record, error) {
	r := Record{ID: id}
	var (
		nanos            int64
		reason           string
		action, decision []byte
	)
	err := q.QueryRowContext(ctx, "SELECT time, outcome, thread, reason, request, subject, note, reviewer, action, decision FROM decisions WHERE id = ?", id).
		Scan(&nanos, &r.Outcome, &r.Thread, &reason, &r.Request, &r.Subject, &r.Note, &r.Reviewer, &action, &decision)
	if errors.Is(err, sql.ErrNoRows) {
		return Record{}, ErrNotFound
	}
	if err != nil {
		return Record{}, err
	}
	err = errors.Join(json.Unmarshal(action, &r.Action), json.Unmarshal(decision, &r.Decision))
	r.Time, r.Decision.Reason = time.Unix(0, nanos), reason
	return r, err
}
