package undo

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// doubt is how far a change may be someone else's, with 0 for not at all. The values are stored.
type doubt int

const (
	// unlessRan is for a late change of a named file. It is sure once the step is known to have run.
	unlessRan doubt = iota + 1
	doubtful
)

// span is an open step's part in a project.
type span struct {
	step             int64
	thread           string
	undo             bool
	phase            phase
	started, expires int64
	scope            scope
}

// credit gives each change that a scan finds to one of the open steps.
type credit struct {
	*project
	// spans are those of the open steps, newest first, and scope is all of theirs.
	spans  []*span
	scope  scope
	prompt time.Duration
	now    int64
	// databases holds the changes of each database's files, until those of its other files are added.
	databases map[string][]change
	recorded  bool
}

func openSteps(db database, p *project, prompt time.Duration) (*credit, error) {
	c := &credit{project: p, prompt: prompt, now: time.Now().UnixNano(), databases: map[string][]change{}}
	var row span
	var named string
	err := each(db, `SELECT id, thread, undoes != 0, phase, started, expires, anywhere, named
		FROM spans JOIN steps ON id = step WHERE open AND root = ? ORDER BY id DESC`, []any{p.root},
		[]any{&row.step, &row.thread, &row.undo, &row.phase, &row.started, &row.expires, &row.scope.anywhere, &named}, func() error {
			open, paths := row, strings.Split(named, "\x00")
			open.scope.add(paths[:len(paths)-1]...)
			c.scope.add(paths[:len(paths)-1]...)
			c.spans, c.scope.anywhere = append(c.spans, &open), c.scope.anywhere || open.scope.anywhere
			return nil
		})
	return c, err
}

// draftStart begins the names under which an undo writes files, before it moves them into place.
func draftStart(step int64) string { return fmt.Sprintf(".chaperone-undo-%d-", step) }

// drafts are those of undos that were cut short. One that still runs would hold the project's lock.
func (c *credit) drafts() (starts []string) {
	for _, s := range c.spans {
		if s.undo {
			starts = append(starts, draftStart(s.step))
		}
	}
	return starts
}

func (c *credit) soon(s *span, at int64) bool { return at <= s.started+int64(c.prompt) }

// claim ranks a step as the cause of a change at a time. With 0 it cannot be.
func (c *credit) claim(s *span, p string, at int64) int {
	named := s.scope.concerns(p)
	switch {
	case !named && !s.scope.anywhere, at > s.expires:
		return 0
	case s.phase == prepared:
		return 1
	}
	return 2 + 2*int(bit(c.soon(s, at))) + int(bit(named))
}

// record notes a change, unless it can be no step's.
func (c *credit) record(tx *transaction, p string, before, after version, at int64) error {
	var best *span
	rank, contested := 0, false
	for _, s := range c.spans {
		if claim := c.claim(s, p, at); claim > rank {
			best, rank, contested = s, claim, false
		} else if claim == rank && rank > 0 {
			contested = contested || s.thread != best.thread && !best.undo
		}
	}
	if best == nil {
		return nil
	}
	named := best.scope.concerns(p)
	// Builds come and go. Only where a call names one for deletion is that worth a word.
	if (before.omitted == isOutput || after.omitted == isOutput) && (after.kind != absent || !best.scope.paths[p]) && (before.kind == absent || before.omitted == isOutput) {
		return nil
	}
	ch := change{step: best.step, root: c.root, path: p, before: before, after: after}
	switch {
	case contested || !c.soon(best, at) && !named:
		ch.doubt = doubtful
	case !c.soon(best, at):
		ch.doubt = unlessRan
	}
	if name := stem(p); before.database || after.database || name != p && c.index.find(name).database {
		c.databases[name] = append(c.databases[name], ch)
	}
	return c.insert(tx, ch)
}

func (c *credit) insert(tx *transaction, ch change) error {
	c.recorded = true
	// The step may have been discarded while the scan ran.
	return tx.exec("INSERT INTO changes (step, root, path, before, after, doubt) SELECT id, ?, ?, ?, ?, ? FROM steps WHERE id = ?",
		ch.root, []byte(ch.path), ch.before, ch.after, ch.doubt, ch.step)
}

// recordDatabases notes the unchanged files of each changed database. Only with them as they were can it be put back.
func (c *credit) recordDatabases(tx *transaction) error {
	for name, changes := range c.databases {
		for _, suffix := range databaseFiles {
			if p := name + suffix; !slices.ContainsFunc(changes, func(ch change) bool { return ch.path == p }) {
				now := c.index.find(p).version
				if err := c.insert(tx, change{step: changes[0].step, root: c.root, path: p, before: now, after: now}); err != nil {
					return err
				}
			}
		}
	}
	clear(c.databases)
	return nil
}

func (c *credit) over(s *span) bool { return s.phase == ended || s.expires < c.now }

func (c *credit) anyOver() bool { return slices.ContainsFunc(c.spans, c.over) }

func (c *credit) closeOver(tx *transaction) error {
	for _, s := range c.spans {
		if c.over(s) {
			if err := tx.exec("UPDATE spans SET open = 0, named = x'' WHERE step = ? AND root = ?", s.step, c.root); err != nil {
				return err
			}
		}
	}
	return nil
}
