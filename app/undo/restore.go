package undo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// Undo carries out the plan that has the digest. It returns the ID of the undo, which is a step that can be undone in
// turn, or 0 if there was nothing to do.
//
// What it replaces is in the store first. Then all new content is written beside its place, so that
// a full disk stops it before any file has changed. If it is killed, each file is whole, and it can be run again.
func (s *Store) Undo(ctx context.Context, r Request, digest string) (step int64, err error) {
	defer s.changes.Send()
	err = s.withPlan(ctx, r, func(db database, plan Plan, projects map[string]*project) error {
		switch {
		case plan.Stopped:
			return ErrStopped
		case plan.Digest != digest:
			return ErrStale
		case !plan.Acts():
			return nil
		}
		byRoot := map[string][]Item{}
		for _, item := range plan.Items {
			if item.Move != Leave {
				byRoot[item.Root] = append(byRoot[item.Root], item)
			}
		}
		if step, err = beginUndo(db, plan, byRoot); err != nil {
			return fmt.Errorf("nothing was undone: %w", err)
		}
		touched, err := restoreAll(ctx, db, step, byRoot)
		if err != nil && !touched {
			_ = db.exec("DELETE FROM steps WHERE id = ?", step) // one that stays has no changes
			step = 0
			return fmt.Errorf("nothing was undone: %w", err)
		}
		// Whatever fails here, the step stays open and the next scan records it.
		_ = db.exec("UPDATE steps SET ending = ? WHERE id = ?", Ran, step)
		for root := range byRoot {
			_ = s.scan(context.WithoutCancel(ctx), db, projects[root], false, nil)
		}
		if err != nil {
			return fmt.Errorf("only a part was undone, and nothing is lost; mend this and undo again: %w", err)
		}
		return nil
	})
	return step, err
}

// beginUndo records the undo as a step that has ended. No scan sees that before the locks are free.
func beginUndo(db database, plan Plan, byRoot map[string][]Item) (step int64, err error) {
	err = db.write(func(tx *transaction) error {
		if step, err = tx.addStep(plan.thread, "", plan.Steps[0], ended); err != nil {
			return err
		}
		for root, items := range byRoot {
			var paths []string
			for _, item := range items {
				paths = append(paths, item.Path)
			}
			if err := tx.addSpan(step, root, true, false, paths, ""); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		// This syncs the log, so that the copies outlast a power cut too.
		_, err = db.Exec("PRAGMA wal_checkpoint(FULL)")
	}
	return step, err
}

// restoreAll also reports whether it has changed a file.
func restoreAll(ctx context.Context, db database, step int64, byRoot map[string][]Item) (touched bool, err error) {
	var all []*restoration
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		r := &restoration{items: byRoot[root], drafts: map[string]string{}}
		// A step may have deleted the project's very folder.
		if err := os.MkdirAll(filepath.FromSlash(root), 0o777); err != nil {
			return false, err
		}
		if r.dir, err = os.OpenRoot(filepath.FromSlash(root)); err != nil {
			return false, err
		}
		defer r.close()
		if err := r.draft(ctx, db, draftStart(step)); err != nil {
			return false, err
		}
		all = append(all, r)
	}
	for _, r := range all {
		if slices.ContainsFunc(r.items, func(item Item) bool { return r.check(item) != nil }) {
			return false, errors.New("a file changed meanwhile")
		}
	}
	for _, r := range all {
		if err := r.swap(); err != nil {
			return true, err
		}
	}
	return true, nil
}

// restoration changes one project. Through dir, no symlink can lead it elsewhere.
type restoration struct {
	dir *os.Root
	// items are sorted by path, so a folder comes before its entries.
	items []Item
	// drafts holds the name of each file that is written and not yet in its place.
	drafts map[string]string
	// unlocked are the folders that were made writable, and have not got their mode yet.
	unlocked []Item
}

func (r *restoration) close() {
	for _, name := range r.drafts {
		_ = r.dir.Remove(name) // it holds nothing that the store lacks
	}
	for _, item := range slices.Backward(r.unlocked) {
		_ = r.dir.Chmod(item.Path, item.from.mode)
	}
	r.dir.Close()
}

// draft writes each file's content under another name, in the nearest folder that stays.
func (r *restoration) draft(ctx context.Context, db database, start string) error {
	passing := map[string]bool{}
	for i, item := range r.items {
		if err := ctx.Err(); err != nil {
			return err
		}
		if item.from.kind == folder && item.from.mode&0o700 != 0o700 {
			if err := r.dir.Chmod(item.Path, item.from.mode|0o700); err != nil {
				return err
			}
			r.unlocked = append(r.unlocked, item)
		}
		// A symlink that is to be a folder again must not be written through.
		passing[item.Path] = item.from.kind != folder
		if item.to.kind != file && item.to.kind != symlink {
			continue
		}
		near := parent(item.Path)
		for dir := near; dir != ""; dir = parent(dir) {
			if passing[dir] {
				near = parent(dir)
			} else if info, err := r.dir.Lstat(dir); err != nil || !info.IsDir() {
				near = parent(dir)
			}
		}
		var err error
		content := item.fromGit
		if item.to.omitted != inGit {
			content, err = db.content(item.to)
		}
		if err == nil {
			r.drafts[item.Path] = join(near, start+strconv.Itoa(i))
			err = r.write(r.drafts[item.Path], content, item)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", item.Path, cmp.Or(errors.Unwrap(err), err))
		}
	}
	return nil
}

func (r *restoration) write(name string, content []byte, item Item) error {
	if item.to.kind == symlink {
		return r.dir.Symlink(string(content), name)
	}
	draft, err := r.dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	if _, err = draft.Write(content); err == nil {
		err = draft.Chmod(item.to.mode)
	}
	if err == nil && item.from.kind == file {
		err = draft.Sync()
	}
	return cmp.Or(err, draft.Close())
}

// check fails if a file is no longer the one whose content was stored.
func (r *restoration) check(item Item) error {
	if item.from.kind == folder || item.from.kind == absent && item.to.kind == folder {
		return nil
	}
	info, err := r.dir.Lstat(item.Path)
	found := err == nil
	if item.from.kind == absent && (!found || r.behindSymlink(item.Path)) || found && item.stamp.untouched(stampOf(info)) {
		return nil
	}
	return fmt.Errorf("%s changed meanwhile", item.Path)
}

func (r *restoration) behindSymlink(p string) bool {
	for p = parent(p); p != ""; p = parent(p) {
		if info, err := r.dir.Lstat(p); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return true
		}
	}
	return false
}

// swap removes what must go, deepest first, then moves the drafts into place, and last gives folders their modes.
func (r *restoration) swap() error {
	for _, item := range slices.Backward(r.items) {
		if item.from.kind == absent || item.to.kind != absent && (item.from.kind == folder) == (item.to.kind == folder) {
			continue
		}
		if err := r.check(item); err != nil {
			return err
		}
		// A folder that has been filled meanwhile stays.
		if err := r.dir.Remove(item.Path); err != nil && (item.from.kind != folder || item.to.kind != absent) {
			return err
		}
	}
	for _, item := range r.items {
		if err := r.place(item); err != nil {
			return err
		}
	}
	r.unlocked = nil
	for _, item := range slices.Backward(r.items) {
		if item.to.kind == folder {
			if err := r.dir.Chmod(item.Path, item.to.mode); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *restoration) place(item Item) error {
	if name := stem(item.Path); item.from.database || item.to.database || name+"-wal" == item.Path {
		// The shared memory indexes the log that is being replaced.
		if err := r.dir.Remove(name + sharedMemory); err != nil && !vanished(err) {
			return err
		}
	}
	switch item.to.kind {
	case absent:
		return nil
	case folder:
		return r.dir.MkdirAll(item.Path, item.to.mode.Perm()|0o700)
	}
	if dir := parent(item.Path); dir != parent(r.drafts[item.Path]) {
		if err := r.dir.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	if err := r.check(item); err != nil {
		return err
	}
	if err := r.dir.Rename(r.drafts[item.Path], item.Path); err != nil {
		return err
	}
	delete(r.drafts, item.Path)
	return nil
}
