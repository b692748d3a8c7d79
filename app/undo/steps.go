package undo

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"
	"time"
)

// Action is what became of a file.
type Action string

// The actions.
const (
	Created Action = "created"
	Changed Action = "changed"
	Deleted Action = "deleted"
)

// File is the change of one path by a step, or by several.
type File struct {
	// ID stands for the change where a path cannot, as a name need not be text.
	ID   int64  `json:"id"`
	Root string `json:"root"`
	// Path counts from the root, with forward slashes.
	Path   string `json:"path"`
	Action Action `json:"action"`
	Folder bool   `json:"folder,omitempty"`
	// Unsure is true if the user, a program of theirs or another thread may have made the change.
	Unsure bool `json:"unsure,omitempty"`
	Undone bool `json:"undone,omitempty"`
	// Lost says why the earlier state cannot be brought back.
	Lost string `json:"lost,omitempty"`
}

// Step is the calls that an agent ran side by side, or an undo.
type Step struct {
	ID     int64     `json:"id"`
	Time   time.Time `json:"time"`
	Thread string    `json:"thread"`
	// Records are the calls' IDs in the history, which may have been deleted since.
	Records []int64 `json:"records"`
	// Undoes is set for an undo, to the first step that it took back.
	Undoes int64  `json:"undoes,omitempty"`
	Files  []File `json:"files"`
	// Undone is true if all that can be taken back of the step has been.
	Undone bool `json:"undone"`
	// OpenIn lists the roots in which more changes may still be found to be the step's.
	OpenIn []string `json:"-"`
	// Gap says what its restore point lacks. With Uncovered it has none, so what it changed is not known.
	Uncovered bool      `json:"uncovered,omitempty"`
	Gap       string    `json:"gap,omitempty"`
	Lasting   []Lasting `json:"lasting,omitempty"`
}

// change is a row of the table "changes", or a run of them for one path.
type change struct {
	id, step      int64
	root, path    string
	before, after version
	doubt         doubt
	unsure, undo  bool
	// interleaved is true if someone else changed the path between the rows of the run.
	interleaved, undone bool
}

type location struct{ root, path string }

func (ch change) location() location { return location{ch.root, ch.path} }

// loadChanges gives the changes for which a condition holds, oldest first.
func loadChanges(q querier, condition string, args ...any) (changes []change, err error) {
	var ch change
	var ending Ending
	err = each(q, `SELECT changes.id, step, root, path, before, after, doubt, ending, undoes != 0
		FROM changes JOIN steps ON steps.id = step WHERE `+condition+" ORDER BY changes.id", args,
		[]any{&ch.id, &ch.step, &ch.root, &ch.path, &ch.before, &ch.after, &ch.doubt, &ending, &ch.undo}, func() error {
			ch.unsure = ch.doubt == doubtful || ch.doubt == unlessRan && ending != Ran || ending == Interrupted
			changes = append(changes, ch)
			return nil
		})
	return changes, err
}

// fold gives the net change of each path, sorted by path.
func fold(changes []change) []change {
	net := map[location]change{}
	for _, next := range changes {
		if run, seen := net[next.location()]; seen {
			run.interleaved = run.interleaved || !run.after.same(next.before)
			run.after, run.unsure, run.undone = next.after, run.unsure || next.unsure, run.undone && next.undone
			next = run
		}
		net[next.location()] = next
	}
	return slices.SortedFunc(maps.Values(net), func(a, b change) int { return cmp.Or(strings.Compare(a.root, b.root), strings.Compare(a.path, b.path)) })
}

// markUndone follows each path through the undos. One that leads back to a change's start
// undoes it and all later ones. One that leads to an undone change's end does it again.
func markUndone(changes []change) {
	past := map[location][]*change{}
	for i := range changes {
		ch := &changes[i]
		earlier := past[ch.location()]
		if !ch.undo {
			past[ch.location()] = append(earlier, ch)
			continue
		}
		for k, e := range slices.Backward(earlier) {
			if ch.before.same(ch.after) || e.before.same(e.after) {
				continue
			}
			if !e.undone && e.before.same(ch.after) {
				for _, later := range earlier[k:] {
					later.undone = true
				}
				break
			}
			if e.undone && e.after.same(ch.after) {
				for ; k >= 0 && earlier[k].undone && !earlier[k].after.same(ch.before); k-- {
					earlier[k].undone = false
				}
				break
			}
		}
	}
}

func (ch change) file() File {
	f := File{ID: ch.id, Root: ch.root, Path: ch.path, Action: Changed, Folder: cmp.Or(ch.after.kind, ch.before.kind) == folder, Unsure: ch.unsure, Undone: ch.undone}
	if ch.before.kind == absent {
		f.Action = Created
	} else if ch.after.kind == absent {
		f.Action = Deleted
	}
	if why := ch.lost(ch.after); why != stored {
		f.Lost = ch.explain(why)
	}
	return f
}

func (ch change) explain(why omission) string {
	if ch.before.omitted == inGit {
		return "It " + why.because() + ". Git has it as it was."
	}
	return "It " + why.because() + "."
}

// lost says why a path that holds a version cannot be taken back to before the change without a loss.
func (ch change) lost(now version) omission {
	why := ch.before.lacks()
	if ch.before.kind == folder && (now.kind == folder || why == unseen) {
		why = stored
	}
	if why == stored && (now.kind != folder || now.omitted == isRepository) {
		why = now.lacks()
	}
	return why
}

// filesOf leaves out what is as it was, and the folders that only came or went with their files.
func filesOf(changes []change) []File {
	net := slices.DeleteFunc(fold(changes), func(ch change) bool { return ch.before.same(ch.after) })
	filled := map[location]bool{}
	for _, ch := range net {
		filled[location{ch.root, parent(ch.path)}] = true
	}
	files := []File{}
	for _, ch := range net {
		if f := ch.file(); !f.Folder || f.Action == Changed || !filled[ch.location()] {
			files = append(files, f)
		}
	}
	return files
}

// Filter picks steps. Each field that is set must hold.
type Filter struct {
	Step   int64
	Thread string
	// Folder is a project's root or lies in one. Of nested projects, each counts.
	Folder string
	// Since and Until bound when a step started.
	Since, Until time.Time
}

const filtered = `(?1 = '' OR thread = ?1) AND started BETWEEN ?3 AND ?5 AND ?4 IN (0, steps.id) AND (?2 = '' OR steps.id IN
	(SELECT step FROM spans WHERE substr(?2 || '/', 1, length(root) + 1) = root || '/'))`

func (f Filter) args() []any {
	nanos := func(t time.Time, unset int64) int64 {
		if t.IsZero() {
			return unset
		}
		return t.UnixNano()
	}
	return []any{f.Thread, f.Folder, nanos(f.Since, 0), f.Step, nanos(f.Until, math.MaxInt64)}
}

// changes looks at what the filter's open steps have done so far, and gives the changes of all its steps.
func (f Filter) changes(ctx context.Context, s *Store, db database) ([]change, error) {
	// On a full disk, what is recorded can still be shown.
	_ = s.settle(ctx, db, filtered, f.args()...)
	changes, err := loadChanges(db, filtered, f.args()...)
	return changes, errors.Join(err, ctx.Err())
}

// Steps lists steps, oldest first.
func (s *Store) Steps(ctx context.Context, f Filter) (steps []Step, err error) {
	err = s.useIfAny(func(db database) error {
		changes, err := f.changes(ctx, s, db)
		if err != nil {
			return err
		}
		markUndone(changes)
		byStep := map[int64][]change{}
		for _, ch := range changes {
			byStep[ch.step] = append(byStep[ch.step], ch)
		}
		steps, err = loadSteps(db, filtered, f.args()...)
		for i := range steps {
			step := &steps[i]
			step.Files = filesOf(byStep[step.ID])
			step.Undone = slices.ContainsFunc(step.Files, func(f File) bool { return f.Undone }) &&
				!slices.ContainsFunc(step.Files, func(f File) bool { return !f.Undone && f.Lost == "" && !f.Folder })
		}
		return err
	})
	return steps, err
}

// loadSteps leaves out the files.
func loadSteps(q querier, condition string, args ...any) (steps []Step, err error) {
	var (
		row                    Step
		started                int64
		records, lasting, open []byte
	)
	err = each(q, `SELECT id, started, thread, undoes, records, lasting, (SELECT coalesce(max(gap), '') FROM spans WHERE step = id),
		(SELECT json_group_array(root) FROM spans WHERE step = id AND open) FROM steps WHERE `+condition+" ORDER BY id", args, []any{&row.ID, &started, &row.Thread, &row.Undoes, &records, &lasting, &row.Gap, &open}, func() error {
		step := row
		step.Time, step.Uncovered = time.Unix(0, started), strings.HasPrefix(step.Gap, noPoint)
		err := errors.Join(json.Unmarshal(records, &step.Records), json.Unmarshal(lasting, &step.Lasting), json.Unmarshal(open, &step.OpenIn))
		steps = append(steps, step)
		return err
	})
	return steps, err
}

// ChangedBy gives the net change of a thread's steps, undos included, that started between two times. Either may be zero.
func (s *Store) ChangedBy(ctx context.Context, thread string, since, until time.Time) (files []File, err error) {
	if thread == "" {
		return nil, nil
	}
	err = s.useIfAny(func(db database) error {
		changes, err := Filter{Thread: thread, Since: since, Until: until}.changes(ctx, s, db)
		files = filesOf(changes)
		return err
	})
	return files, err
}

// ErrGone means that a step is not among the restore points.
var ErrGone = errors.New("there is no such step: it may be older than restore points are kept")

// Side is a file before or after a step.
type Side struct {
	// Mode is empty if there was nothing, and otherwise as "ls -l" shows it.
	Mode string
	Size int64
	// Content is a symlink's target too. It is nil unless it is stored and within the limit that was asked for.
	Content []byte
}

// Sides gives a file as it was before and after its step. id is a [File.ID].
func (s *Store) Sides(id, limit int64) (before, after Side, err error) {
	err = s.use(func(db database) error {
		changes, err := loadChanges(db, "(step, root, path) = (SELECT step, root, path FROM changes WHERE id = ?)", id)
		if err != nil || len(changes) == 0 {
			return cmp.Or(err, ErrGone)
		}
		ch := fold(changes)[0]
		if before, err = db.side(ch.before, limit); err == nil {
			after, err = db.side(ch.after, limit)
		}
		return err
	})
	return before, after, err
}

func (db database) side(v version, limit int64) (side Side, err error) {
	if v.kind == absent {
		return Side{Content: []byte{}}, nil
	}
	side = Side{Mode: map[kind]string{file: "-", folder: "d", symlink: "l"}[v.kind] + v.mode.Perm().String()[1:], Size: v.size}
	if v.kind != folder && v.omitted == stored && v.size <= limit {
		side.Content, err = db.content(v)
	}
	return side, err
}
