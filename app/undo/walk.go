package undo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"chaperone/engine/effect"
)

// finding is an entry that may differ from its row. The walk reads no content and writes no row.
type finding struct {
	path  string
	entry *entry
	// now is what the entry is to become. With read, its content is still to be looked at.
	now   version
	stamp stamp
	read  bool
	place
}

// place is what holds for the entries of a folder.
type place struct {
	// whole is true if all entries are looked at, and not only those on the way to a named path.
	whole bool
	// known is true if the index had the folder's entries, so that a difference is a change.
	known bool
	// named and output are true beneath a named path, and in build output.
	named, output bool
	// changed is when the folder's entries last changed.
	changed int64
}

// walker compares a project with its index.
type walker struct {
	ctx   context.Context
	root  string
	scope scope
	began time.Time
	// own is Chaperone's data folder, should it lie in the project.
	own string
	// again has every file looked at anew. steady keeps covered folders covered, as a step is open.
	again, steady bool
	// drafts begin the names of the files that an undo has left behind.
	drafts []string
	// room and namedRoom count down the entries that may still be added.
	room, namedRoom atomic.Int64
	helpers         chan struct{}

	mu         sync.Mutex // guards the rest
	exclusions Exclusions
	err        error
}

// walk returns the findings in an order in which the rows are sound after each.
func (w *walker) walk(root *os.Root, top *entry, known bool) ([]finding, error) {
	w.helpers = make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)-1)
	at := place{whole: w.scope.anywhere, known: known, changed: w.began.UnixNano()}
	if root == nil {
		return w.entries(nil, "", top, nil, at), w.err
	}
	info, err := root.Stat(".")
	if err != nil {
		return nil, err
	}
	names, err := list(root)
	if err != nil {
		return nil, err
	}
	at.changed = stampOf(info).changed
	return w.entries(root, "", top, names, at), w.err
}

func (w *walker) fail(err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.err = err
}

func list(dir *os.Root) ([]string, error) {
	opened, err := dir.Open(".")
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	names, err := opened.Readdirnames(0)
	slices.Sort(names)
	return names, err
}

// vanished reports whether an error only says that the project changed under the scan.
func vanished(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// entries goes through a folder that has the given names now.
func (w *walker) entries(dir *os.Root, p string, of *entry, names []string, at place) (found []finding) {
	if err := w.ctx.Err(); err != nil {
		w.fail(err)
		return nil
	}
	old := of.children
	children := make([]*entry, 0, len(names))
	var below []*[]finding
	var helping sync.WaitGroup
	for _, name := range names {
		for ; len(old) > 0 && old[0].name < name; old = old[1:] {
			found = gone(found, p, old[0], at)
		}
		var e *entry
		if len(old) > 0 && old[0].name == name {
			e, old = old[0], old[1:]
		} else if e = (&entry{name: name}); w.isDraft(name) {
			_ = dir.Remove(name) // its content is in the store, so one that stays is only litter
			continue
		}
		if !at.whole && !w.scope.leadsTo(join(p, name)) {
			if children = append(children, e); e.kind == absent {
				found = append(found, finding{path: join(p, name), entry: e, now: version{kind: file, omitted: unseen, output: at.output}})
			}
			continue
		}
		info, err := dir.Lstat(name)
		var now version
		switch {
		case err == nil:
			now = versionOf(info)
		case errors.Is(err, fs.ErrPermission):
			children = append(children, e)
			found = append(forget(found, join(p, name), e), finding{path: join(p, name), entry: e, now: version{kind: file, omitted: unreadable}})
			continue
		case !vanished(err):
			w.fail(err)
		}
		if now.kind == absent {
			found = gone(found, p, e, at)
			continue
		}
		children = append(children, e)
		if now.kind != folder {
			found = w.file(found, p, e, now, stampOf(info), at)
			continue
		}
		result := new([]finding)
		below = append(below, result)
		select {
		case w.helpers <- struct{}{}:
			helping.Go(func() {
				*result = w.folder(dir, join(p, name), e, now, stampOf(info), at)
				<-w.helpers
			})
		default:
			*result = w.folder(dir, join(p, name), e, now, stampOf(info), at)
		}
	}
	for _, e := range old {
		found = gone(found, p, e, at)
	}
	helping.Wait()
	for _, result := range below {
		found = append(found, *result...)
	}
	of.children = children
	return found
}

func (w *walker) isDraft(name string) bool {
	return slices.ContainsFunc(w.drafts, func(start string) bool { return strings.HasPrefix(name, start) })
}

// gone adds the removal of an entry, after that of all beneath it.
func gone(found []finding, dir string, e *entry, at place) []finding {
	if e.kind == absent {
		return found
	}
	p := join(dir, e.name)
	return append(emptied(found, p, e, at), finding{path: p, entry: e, place: at})
}

func emptied(found []finding, p string, e *entry, at place) []finding {
	for _, child := range e.children {
		found = gone(found, p, child, at)
	}
	e.children = nil
	return found
}

// forget drops a folder's entries from the index, which is no change of the project.
func forget(found []finding, p string, e *entry) []finding {
	if len(e.children) == 0 {
		return found
	}
	// Should the rows be written only in part, the rest must not pass for the whole listing.
	unlisted := e.version
	unlisted.omitted = unseen
	return emptied(append(found, finding{path: p, entry: e, now: unlisted}), p, e, place{})
}

func (w *walker) file(found []finding, dir string, e *entry, now version, seen stamp, at place) []finding {
	unchanged := e.stamp == seen && e.kind == now.kind && !w.again
	if unchanged && (e.omitted == stored || e.omitted == isSecret || e.omitted == tooLarge) {
		return found
	}
	p := join(dir, e.name)
	if unchanged && (e.omitted == holdsSecret || e.omitted == inGit) {
		// A commit or a reset changes what git has, and not the file.
		w.mu.Lock()
		defer w.mu.Unlock()
		if now = e.withSecret(w.exclusions.gitHash(join(w.root, p)), seen); now != e.version {
			found = append(found, finding{path: p, entry: e, now: now, stamp: seen})
		}
		return found
	}
	at.named = at.named || w.scope.names(p)
	if e.omitted == isOutput && e.stamp == seen && !at.named {
		return found
	}
	return append(emptied(found, p, e, at), finding{path: p, entry: e, now: now, stamp: seen, read: true, place: at})
}

// isDependencies reports whether a folder of output is one that an install fills. Naming it does not get it covered.
func isDependencies(name string) bool {
	return effect.IsPackageFolder(name) || slices.Contains([]string{".venv", "venv", ".tox", ".nox", "vendor", "Pods"}, name)
}

func (w *walker) isOutput(p string, e *entry, at place) bool {
	switch {
	case at.output:
		return true
	case w.steady && e.kind == folder && e.omitted == stored && !e.output:
		// A step must not hide what it does to a folder by having git ignore it.
		return false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.exclusions.Output(join(w.root, p), fs.ModeDir)
}

func (w *walker) folder(above *os.Root, p string, e *entry, now version, seen stamp, at place) []finding {
	listed := e.kind == folder && (e.omitted == stored || e.omitted == unreadable && len(e.children) > 0)
	inside := place{
		known: listed || at.known && e.kind != folder && e.omitted != unseen && e.omitted != unreadable,
		named: at.named || w.scope.names(p), changed: seen.changed,
	}
	self := func(why omission, listing stamp) []finding {
		if now.omitted = why; now == e.version && listing == e.stamp {
			return nil
		}
		return []finding{{path: p, entry: e, now: now, stamp: listing, place: at}}
	}
	omit := func(why omission) []finding {
		return append(forget(nil, p, e), self(why, stamp{changed: seen.changed})...)
	}
	if e.name == ".git" {
		now.output = at.output
		return omit(isRepository)
	}
	if join(w.root, p) == w.own {
		return omit(isSecret)
	}
	now.output = w.isOutput(p, e, at)
	inside.output, inside.whole = now.output, at.whole || inside.named
	if now.output {
		inside.whole = (w.scope.names(p) || at.output && at.whole) && !isDependencies(e.name)
	}
	room := &w.room
	if now.output || inside.named && room.Load() <= 0 {
		room = &w.namedRoom
	}
	switch {
	case w.scope.leadsTo(p) && (inside.whole || !isDependencies(e.name) || !w.scope.names(p)):
	case !inside.whole:
		return omit(isOutput)
	case !listed && room.Load() <= 0:
		return omit(pastLimit)
	}

	var names []string
	dir, err := above.OpenRoot(e.name)
	if err == nil {
		defer dir.Close()
		if e.kind == folder && e.omitted == stored && e.stamp == seen {
			names = make([]string, len(e.children))
			for i, child := range e.children {
				names[i] = child.name
			}
		} else {
			names, err = list(dir)
		}
	}
	switch {
	case errors.Is(err, fs.ErrPermission):
		if listed {
			return self(unreadable, stamp{changed: seen.changed})
		}
		return omit(unreadable)
	case err != nil && !vanished(err):
		w.fail(err)
		return nil
	}
	room.Add(int64(len(e.children) - len(names)))
	var found []finding
	if !listed {
		found = self(unseen, stamp{changed: seen.changed})
	}
	found = append(found, w.entries(dir, p, e, names, inside)...)
	return append(found, self(stored, seen.seenAt(w.began))...)
}
