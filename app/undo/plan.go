package undo

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// Choice says what an undo does with files that were edited since, or whose change may not be the step's.
type Choice string

// The choices.
const (
	Stop      Choice = ""          // change nothing at all
	Keep      Choice = "keep"      // leave those files, and undo the rest
	Overwrite Choice = "overwrite" // undo them too
)

// Request says what to undo.
type Request struct {
	Step int64 `json:"step"`
	// Since adds all later steps of the same thread.
	Since bool `json:"since"`
	// File, a [File.ID], or Path, an absolute one, narrows the undo to a file or a folder.
	File   int64  `json:"file"`
	Path   string `json:"-"`
	Edited Choice `json:"edited"`
}

// Move is what an undo does with a path.
type Move string

// The moves.
const (
	Restore Move = "restore" // bring back what was deleted
	Revert  Move = "revert"  // put back the earlier content or mode
	Remove  Move = "remove"  // delete what was created
	Leave   Move = "leave"
)

// Item is one path of a [Plan].
type Item struct {
	Root   string `json:"root"`
	Path   string `json:"path"`
	Folder bool   `json:"folder,omitempty"`
	Move   Move   `json:"move"`
	// Edited is true if the path is a matter for the [Choice].
	Edited bool `json:"edited,omitempty"`
	// Why explains Edited, or else why the path is left.
	Why string `json:"why,omitempty"`

	from, to version
	stamp    stamp
	// fromGit is the content to put back, where git keeps it.
	fromGit []byte
}

// Plan is what an undo would do to the files as they are now.
type Plan struct {
	// Steps are those that are taken back, oldest first.
	Steps []int64 `json:"steps"`
	Items []Item  `json:"files"`
	// Stopped is true if edited files keep the undo from starting.
	Stopped bool `json:"stopped"`
	// Notes say what it cannot take back.
	Notes []string `json:"notes"`
	// Digest changes with what the plan would do.
	Digest string `json:"digest"`

	thread string
}

// Acts reports whether the plan changes anything.
func (p Plan) Acts() bool {
	return !p.Stopped && slices.ContainsFunc(p.Items, func(item Item) bool { return item.Move != Leave })
}

// Plan says what a request would do, and changes nothing in the project.
func (s *Store) Plan(ctx context.Context, r Request) (plan Plan, err error) {
	err = s.withPlan(ctx, r, func(_ database, made Plan, _ map[string]*project) error {
		plan = made
		return nil
	})
	return plan, err
}

const selected = "(steps.id = ?1 OR ?2 AND steps.id > ?1 AND thread = (SELECT thread FROM steps WHERE id = ?1))"

// withPlan makes a plan, and holds the locks of its projects while then runs. By then their present content is stored.
func (s *Store) withPlan(ctx context.Context, r Request, then func(database, Plan, map[string]*project) error) error {
	if r.Edited != Stop && r.Edited != Keep && r.Edited != Overwrite {
		return fmt.Errorf("%q is no choice for edited files", r.Edited)
	}
	return s.use(func(db database) error {
		steps, err := loadSteps(db, selected, r.Step, r.Since)
		if err != nil || len(steps) == 0 {
			return cmp.Or(err, ErrGone)
		}
		// Locks are taken in one order, so that two undos cannot wait for each other.
		roots, err := column[string](db, "SELECT DISTINCT root FROM spans JOIN steps ON id = step WHERE "+selected+" ORDER BY root", r.Step, r.Since)
		if err != nil {
			return err
		}
		projects := map[string]*project{}
		var items []Item
		for _, root := range roots {
			p, unlock, err := s.lock(ctx, root)
			if err != nil {
				return err
			}
			defer unlock()
			more, err := s.planIn(ctx, db, p, r)
			if err != nil {
				return err
			}
			projects[root], items = p, append(items, more...)
		}
		return then(db, newPlan(r, steps, items), projects)
	})
}

func (s *Store) planIn(ctx context.Context, db database, p *project, r Request) ([]Item, error) {
	// The first scan settles the open steps. The second looks at their paths, be they in build output.
	if err := s.scan(ctx, db, p, false, nil); err != nil {
		return nil, err
	}
	changes, err := loadChanges(db, selected+" AND root = ?3", r.Step, r.Since, p.root)
	if err != nil {
		return nil, err
	}
	changes = fold(r.narrow(changes))
	var paths []string
	for _, ch := range changes {
		if ch.before.omitted != isOutput {
			paths = append(paths, ch.path)
		}
	}
	if err := s.scan(ctx, db, p, false, paths); err != nil {
		return nil, err
	}
	fromGit := s.fetchFromGit(p.root, changes)
	items := planItems(p.index, changes, r.Edited)
	for i := range items {
		items[i].fromGit = fromGit[items[i].Path]
	}
	return items, nil
}

// fetchFromGit gives the earlier content of each path for which git keeps it. Where git no longer does, it marks the change as lost.
func (s *Store) fetchFromGit(root string, changes []change) map[string][]byte {
	exclusions, contents := sync.OnceValue(func() Exclusions { return s.exclusions(root) }), map[string][]byte{}
	for i, ch := range changes {
		if ch.before.omitted != inGit {
			continue
		}
		var kept bool
		if contents[ch.path], kept = exclusions().Git.Content(join(root, ch.path), ch.before.gitHash(), ch.before.size); !kept {
			changes[i].before.omitted = holdsSecret
		}
	}
	return contents
}

// narrow keeps the changes of the file that is asked for, of the database that it is part of, and of the folders on its way.
func (r Request) narrow(changes []change) []change {
	if r.File == 0 && r.Path == "" {
		return changes
	}
	var wanted scope
	for _, ch := range changes {
		if ch.id == r.File {
			wanted.add(join(ch.root, ch.path))
		}
	}
	if r.Path != "" {
		wanted.add(r.Path)
	}
	databases := databasesIn(changes)
	return slices.DeleteFunc(changes, func(ch change) bool {
		p := join(ch.root, ch.path)
		onTheWay := wanted.leadsTo(p) && !wanted.names(p)
		namesake := p != stem(p) && wanted.names(p) && !wanted.paths[p] && !databases[stem(ch.path)]
		return !wanted.concerns(p) || namesake || onTheWay && ch.before.kind == folder && ch.after.kind == folder
	})
}

func databasesIn(changes []change) map[string]bool {
	databases := map[string]bool{}
	for _, ch := range changes {
		if ch.before.database || ch.after.database {
			databases[ch.path] = true
		}
	}
	return databases
}

const (
	editedSince = "It was edited after the step."
	maybeOthers = "It changed while the step was open, but you or another thread may have changed it."
)

// planItems takes the net changes in one project, sorted by path.
func planItems(x *index, changes []change, choice Choice) []Item {
	items := make([]Item, len(changes))
	for i, ch := range changes {
		now := x.find(ch.path)
		item := Item{Root: ch.root, Path: ch.path, Folder: cmp.Or(ch.before.kind, now.kind) == folder, Move: Revert, from: now.version, to: ch.before, stamp: now.stamp}
		if now.kind == absent {
			item.Move = Restore
		} else if ch.before.kind == absent {
			item.Move = Remove
		}
		// Removing an empty folder or bringing one back loses nobody's work.
		harmless := now.kind == folder && ch.before.kind == absent || now.kind == absent && ch.before.kind == folder
		switch why := ch.lost(now.version); {
		case now.same(ch.before) && (now.same(ch.after) || !now.database):
			item.Move = Leave
		case why != stored:
			item.Move, item.Why = Leave, ch.explain(why)
		case harmless:
		case ch.interleaved || !now.same(ch.after):
			item.Edited, item.Why = true, editedSince
		case ch.unsure && now.kind != absent:
			item.Edited, item.Why = true, maybeOthers
		}
		if now.same(ch.before) {
			item.Move = Leave
		}
		items[i] = item
	}
	items = keepDatabasesWhole(items, databasesIn(changes))
	for i := range items {
		if items[i].Edited && choice == Keep {
			items[i].Move = Leave
		}
	}
	leaveBlocked(x, items)
	return slices.DeleteFunc(items, func(item Item) bool { return item.Move == Leave && item.Why == "" })
}

// keepDatabasesWhole gives the files of a database one fate, as one of them from another time would corrupt it.
func keepDatabasesWhole(items []Item, databases map[string]bool) []Item {
	parts := map[string][]*Item{}
	for i := range items {
		if name := stem(items[i].Path); databases[name] {
			parts[name] = append(parts[name], &items[i])
		}
	}
	for _, files := range parts {
		lost := slices.ContainsFunc(files, func(item *Item) bool {
			return item.Move == Leave && !item.Edited && item.Why != "" || item.to.omitted != stored
		})
		edited := slices.IndexFunc(files, func(item *Item) bool { return item.Edited })
		why := ""
		if edited >= 0 {
			why = files[edited].Why
		}
		for _, item := range files {
			switch {
			case item.Move == Leave && item.Edited:
				item.Edited, item.Why = false, ""
			case item.Move == Leave:
			case lost:
				item.Move, item.Edited, item.Why = Leave, false, "It is part of a database of which there is no whole copy."
			case edited >= 0:
				item.Edited, item.Why = true, why
			}
		}
	}
	return items
}

// leaveBlocked leaves what could only be put back by deleting something that is not the step's.
func leaveBlocked(x *index, items []Item) {
	acting := map[string]*Item{}
	for i := range items {
		if items[i].Move != Leave {
			acting[items[i].Path] = &items[i]
		}
	}
	leave := func(item *Item, why string) {
		item.Move, item.Edited, item.Why = Leave, false, why
		delete(acting, item.Path)
	}
	for i := range slices.Backward(items) {
		item := &items[i]
		if item.Move == Leave || item.from.kind != folder || item.to.kind == folder {
			continue
		}
		stays := func(child *entry) bool {
			other := acting[join(item.Path, child.name)]
			return other == nil || other.Move != Remove
		}
		if item.from.omitted == stored && !slices.ContainsFunc(x.find(item.Path).children, stays) {
			continue
		}
		if item.Move == Remove {
			leave(item, "")
		} else {
			leave(item, "A folder with other files has taken its place.")
		}
	}
	for i := range items {
		item := &items[i]
		for dir := parent(item.Path); item.Move == Restore && dir != ""; dir = parent(dir) {
			will := x.find(dir).version
			if other := acting[dir]; other != nil {
				will = other.to
			}
			if will.kind == file || will.kind == symlink {
				leave(item, "A file or a symlink has taken the place of its folder.")
			} else if will.kind == folder && will.omitted != stored && will.omitted != unseen && x.find(dir).kind == folder {
				leave(item, "Its folder "+will.omitted.because()+".")
			}
		}
	}
}

func newPlan(r Request, steps []Step, items []Item) Plan {
	plan := Plan{Items: append([]Item{}, items...), Notes: []string{}, thread: steps[0].Thread}
	note := func(text string) {
		if text != "" && !slices.Contains(plan.Notes, text) {
			plan.Notes = append(plan.Notes, text)
		}
	}
	for _, step := range steps {
		plan.Steps = append(plan.Steps, step.ID)
		if r.File == 0 && r.Path == "" {
			note(step.Gap)
			for _, lasting := range step.Lasting {
				note(lasting.Sentence())
			}
		}
	}
	digest := sha256.New()
	for _, item := range items {
		plan.Stopped = plan.Stopped || item.Edited && r.Edited == Stop
		if item.Move != Leave {
			fmt.Fprintf(digest, "%q %q %x %x\n", item.Root, item.Path, item.from.sum, item.to.sum)
		}
		if item.Move != Leave && (item.to.database || item.from.database || stem(item.Path)+"-wal" == item.Path) {
			note("Stop any program that has the database open first, or it will go on with the old one.")
		}
	}
	plan.Digest = fmt.Sprintf("%x", digest.Sum(nil)[:16])
	return plan
}

// The reasons for which [Store.Undo] changes nothing.
var (
	ErrStopped = errors.New("nothing was undone, because of files that were edited since or may not be the step's")
	ErrStale   = errors.New("nothing was undone, because the files changed after the plan was shown")
)
