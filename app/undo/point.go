package undo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"time"

	"chaperone/engine"
	"chaperone/engine/effect"
)

// phase is how far a step has come. The values are stored, as are those of [Ending] and [Lasting].
type phase string

const (
	prepared phase = "prepared" // it has its point, and is not released yet
	running  phase = "running"
	ended    phase = "ended"
)

// Ending is what is known of how a step ended.
type Ending string

// The endings.
const (
	Unheard     Ending = ""
	Ran         Ending = "ran"
	Interrupted Ending = "interrupted" // it was stopped, and nobody knows when
	NotRun      Ending = "not-run"
)

// Lasting is something that a step did, and that no undo takes back.
type Lasting string

// The lasting effects.
const (
	Commit  Lasting = "commit"
	Push    Lasting = "push"
	Network Lasting = "network"
	Outside Lasting = "outside"
	Tool    Lasting = "tool"
)

// Sentence says for a person what stays.
func (l Lasting) Sentence() string {
	return map[Lasting]string{
		Commit:  "What git committed or moved stays: undo changes no commit, branch or staged file.",
		Push:    "What was pushed or published stays so.",
		Network: "What was sent over the network stays sent.",
		Outside: "Changes outside the project stay.",
		Tool:    "What a tool did elsewhere stays.",
	}[l]
}

// Intent describes calls that are about to run side by side. Paths are absolute, with
// forward slashes and no symlink on the way.
type Intent struct {
	Thread string
	// Runner is the name by which [Store.End] finds the step.
	Runner string
	Roots  []string
	// Named are the paths that the calls say they change. Anywhere is true if they may change others too.
	Named    []string
	Anywhere bool
}

// stepLife is how long a step stays open without word of its end.
const stepLife = time.Hour

// Point is a restore point, taken for one step.
type Point struct {
	// Gap says what the point lacks, other than secrets and build output. It is empty if the point is complete.
	Gap string
	// Lacking holds a few paths below the roots, at or beneath which lies all that Gap stands for. It is nil if no such paths do.
	Lacking []string
	// Err is set if there is no point of some root.
	Err error

	store *Store
	step  int64
}

// Take makes a restore point. Call [Point.Begin] or [Point.Discard] next.
func (s *Store) Take(ctx context.Context, intent Intent) *Point {
	p := &Point{store: s}
	err := s.use(func(db database) (err error) {
		err = db.write(func(tx *transaction) (err error) {
			p.step, err = tx.addStep(intent.Thread, intent.Runner, 0, prepared)
			return err
		})
		for i := 0; err == nil && i < len(intent.Roots); i++ {
			err = p.cover(ctx, db, intent.Roots[i], intent)
		}
		return err
	})
	if err != nil {
		p.fail(err)
	}
	if p.Err != nil || slices.ContainsFunc(intent.Roots, func(root string) bool { return slices.Contains(p.Lacking, root) }) {
		p.Lacking = nil
	}
	return p
}

const noPoint = "There is no restore point. "

func (p *Point) fail(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("the project's files were still being copied")
	}
	p.Err, p.Gap = err, noPoint+engine.Sentence(err.Error())
	return p.Gap
}

func (tx *transaction) addStep(thread, runner string, undoes int64, at phase) (id int64, err error) {
	now := time.Now()
	err = tx.QueryRow("INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?, ?, '', '[]', '[]') RETURNING id",
		thread, runner, undoes, now.UnixNano(), now.Add(stepLife).UnixNano(), at).Scan(&id)
	return id, err
}

func (tx *transaction) addSpan(step int64, root string, open, anywhere bool, named []string, gap string) error {
	if err := tx.exec("UPDATE projects SET used = ? WHERE root = ?", time.Now().UnixNano(), root); err != nil {
		return err
	}
	paths := []byte{}
	for _, p := range named {
		paths = append(append(paths, p...), 0)
	}
	return tx.exec("INSERT INTO spans VALUES (?, ?, ?, ?, ?, ?)", step, root, open, anywhere, paths, gap)
}

// cover scans one root, and only then opens the step there, so that nothing earlier is laid to it.
func (p *Point) cover(ctx context.Context, db database, root string, intent Intent) error {
	var named []string
	for _, name := range intent.Named {
		if rel, ok := effect.Below(name, root); ok {
			named = append(named, rel)
		}
	}
	if len(named) == 0 && !intent.Anywhere {
		return nil
	}
	project, unlock, err := p.store.lock(ctx, root)
	if err == nil {
		defer unlock()
		err = p.store.scan(ctx, db, project, intent.Anywhere, named)
	}
	var gap string
	if err != nil {
		gap = p.fail(err)
	} else {
		wanted := scope{anywhere: intent.Anywhere}
		wanted.add(named...)
		var lacking []string
		gap, lacking = project.index.gap(wanted)
		p.Gap = cmp.Or(p.Gap, gap)
		for _, rel := range lacking {
			p.Lacking = append(p.Lacking, path.Join(root, rel))
		}
	}
	return db.write(func(tx *transaction) error { return tx.addSpan(p.step, root, err == nil, intent.Anywhere, named, gap) })
}

// Release says what became of the calls that a point was taken for.
type Release struct {
	// Records are the calls' IDs in the history.
	Records []int64
	Lasting []Lasting
	// Wait is how long the calls may wait at a prompt before they start.
	Wait time.Duration
}

// Begin says that the step's calls are released. If it fails, their changes are still recorded.
func (p *Point) Begin(r Release) error {
	if p.step == 0 {
		return nil
	}
	defer p.store.changes.Send()
	records, _ := json.Marshal(r.Records) // lists of numbers and strings always encode
	lasting, _ := json.Marshal(r.Lasting)
	now := time.Now()
	return p.store.use(func(db database) error {
		return db.exec("UPDATE steps SET phase = ?, started = ?, expires = ?, records = ?, lasting = ? WHERE id = ? AND phase = ?",
			running, now.UnixNano(), now.Add(r.Wait+stepLife).UnixNano(), string(records), string(lasting), p.step, prepared)
	})
}

// Discard says that the step never ran.
func (p *Point) Discard() error {
	if p.step == 0 {
		return nil
	}
	defer p.store.changes.Send()
	return p.store.use(func(db database) error { return db.exec("DELETE FROM steps WHERE id = ?", p.step) })
}

// End says that a runner's steps are over, and returns their IDs. What they changed is looked at in the background.
func (s *Store) End(runner string, how Ending) (steps []int64, err error) {
	err = s.useIfAny(func(db database) error {
		const its = "runner = ?1 AND phase != 'ended' AND id IN (SELECT step FROM spans WHERE open)"
		if steps, err = column[int64](db, "SELECT id FROM steps WHERE "+its, runner); err != nil || len(steps) == 0 {
			return err
		}
		if how == NotRun {
			defer s.changes.Send()
			return db.exec("DELETE FROM steps WHERE "+its, runner)
		}
		if err := db.exec("UPDATE steps SET phase = 'ended', ending = ?2 WHERE "+its, runner, how); err != nil {
			return err
		}
		s.inBackground(func() {
			// If it fails, the steps stay open for the next scan, which tells the user.
			_ = s.use(func(db database) error { return s.settle(s.ctx, db, "runner = ?1 AND phase = 'ended'", runner) })
		})
		return nil
	})
	return steps, err
}

// settle scans the projects in which a step is open for which a condition holds.
func (s *Store) settle(ctx context.Context, db database, condition string, args ...any) error {
	query := "SELECT DISTINCT root FROM spans JOIN steps ON id = step WHERE open AND " + condition
	roots, err := column[string](db, query, args...)
	for _, root := range roots {
		p, unlock, err := s.lock(ctx, root)
		if err != nil {
			return err
		}
		// Another scan may have come first.
		still, err := column[string](db, query, args...)
		if slices.Contains(still, root) {
			err = s.scan(ctx, db, p, false, nil)
		}
		if unlock(); err != nil {
			return err
		}
	}
	return err
}
