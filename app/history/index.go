package history

import (
	"context"
	"database/sql"
	"strings"
	"time"
)

// Add writes one table and nothing else. What makes reading fast (the search
// index, the tallies and the facets) is built later, a batch at a time. Readers
// use it up to indexed.through, and look at the newer decisions one by one.

const (
	// indexBatch is small enough that a write hardly waits for one.
	indexBatch = 256
	// quarter is the span of a tally. Every time zone's offset is a multiple of it.
	quarter = int64(15 * time.Minute)
)

// entry is the part of a decision that filters look at.
type entry struct {
	id, time                        int64
	outcome                         Outcome
	agent, tool, mode, step, thread string
	roots, reason, request, subject string
}

const entryColumns = "id, time, outcome, agent, tool, mode, step, thread, roots, reason, request, subject"

func (e *entry) scan(rows *sql.Rows) error {
	return rows.Scan(&e.id, &e.time, (*string)(&e.outcome), &e.agent, &e.tool, &e.mode, &e.step, &e.thread, &e.roots, &e.reason, &e.request, &e.subject)
}

func entries(ctx context.Context, q querier, where string, args ...any) ([]entry, error) {
	var found []entry
	err := each(ctx, q, "SELECT "+entryColumns+" FROM decisions "+where, args, func(rows *sql.Rows) (bool, error) {
		var e entry
		err := e.scan(rows)
		found = append(found, e)
		return true, err
	})
	return found, err
}

// text is what a search looks through, in lower case.
func (e *entry) text() string {
	return strings.ToLower(e.subject + " " + e.tool + " " + e.request + " " + e.reason)
}

// facet is a property that a filter can ask for.
type facet struct{ name, value string }

func (e *entry) facets() []facet {
	facets := []facet{{"outcome", string(e.outcome)}, {"agent", e.agent}, {"tool", e.tool}, {"mode", e.mode}, {"step", e.step}, {"thread", e.thread}}
	for root := range strings.SplitSeq(e.roots, "\n") {
		facets = append(facets, facet{"project", root})
	}
	return facets
}

// behind reports whether a batch of decisions waits to be indexed, or any from before an upgrade.
func (s *Store) behind() bool { return s.newest-s.through >= indexBatch || s.through < s.upgraded }

// indexSome indexes the oldest batch of those that are not yet.
func (s *Store) indexSome(ctx context.Context, db *database) error {
	through := s.newest
	err := transact(ctx, db.conn, func() error {
		if err := maskAgain(ctx, db.conn, s.through, s.upgraded); err != nil {
			return err
		}
		batch, err := entries(ctx, db.conn, "WHERE id > ? ORDER BY id LIMIT ?", s.through, indexBatch)
		if err != nil {
			return err
		}
		if len(batch) == indexBatch {
			through = batch[indexBatch-1].id
		}
		if err := index(ctx, db.conn, batch); err != nil {
			return err
		}
		_, err = db.conn.ExecContext(ctx, "UPDATE indexed SET through = ?", through)
		return err
	})
	if err != nil {
		return err
	}
	// What was masked, and the old index, must leave the free pages and the write-ahead log too.
	more := s.through < s.upgraded && through >= s.upgraded
	for s.through = through; more && err == nil; {
		more, err = vacuumSome(ctx, db.conn)
	}
	return err
}

// index adds entries, which are in the order of their IDs, to the derived tables.
func index(ctx context.Context, conn *sql.Conn, batch []entry) error {
	insert, err := conn.PrepareContext(ctx, "INSERT INTO search (rowid, text) VALUES (?, ?)")
	if err != nil {
		return err
	}
	defer insert.Close()
	last := map[facet]int64{}
	for _, e := range batch {
		if _, err := insert.ExecContext(ctx, e.id, e.indexed()); err != nil {
			return err
		}
		for _, f := range e.facets() {
			if f.offered() {
				last[f] = e.id
			}
		}
	}
	for f, id := range last {
		_, err := conn.ExecContext(ctx, "INSERT INTO facets VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET last = max(last, excluded.last)", f.name, f.value, id)
		if err != nil {
			return err
		}
	}
	return tally(ctx, conn, batch, +1)
}

// unindex takes entries out of the search index and the tallies.
func unindex(ctx context.Context, conn *sql.Conn, batch []entry) error {
	remove, err := conn.PrepareContext(ctx, "DELETE FROM search WHERE rowid = ?")
	if err != nil {
		return err
	}
	defer remove.Close()
	for _, e := range batch {
		if _, err := remove.ExecContext(ctx, e.id); err != nil {
			return err
		}
	}
	return tally(ctx, conn, batch, -1)
}

// tally adds sign to the count of each entry's quarter and outcome.
func tally(ctx context.Context, conn *sql.Conn, batch []entry, sign int) error {
	type key struct {
		quarter int64
		outcome Outcome
	}
	type sum struct{ count, first, last int64 }
	sums := map[key]sum{}
	for _, e := range batch {
		k := key{e.time / quarter, e.outcome}
		total, seen := sums[k]
		if !seen {
			total.first = e.id
		}
		sums[k] = sum{total.count + int64(sign), total.first, e.id}
	}
	for k, total := range sums {
		_, err := conn.ExecContext(ctx, `INSERT INTO tallies VALUES (?, ?, ?, ?, ?) ON CONFLICT DO UPDATE
			SET count = count + excluded.count, first = min(first, excluded.first), last = max(last, excluded.last)`,
			k.quarter, k.outcome, total.count, total.first, total.last)
		if err != nil {
			return err
		}
	}
	return nil
}
