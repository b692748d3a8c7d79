package undo

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// indexLife is how long an index stays in memory after its last use.
const indexLife = 10 * time.Minute

// project is one root folder. Only the holder of its lock scans or changes it.
type project struct {
	root string
	turn chan struct{}
	// index is nil until it is loaded, and after a scan that failed.
	index  *index
	forget *time.Timer
}

// index is a project's rows of the table "files", as a tree.
type index struct {
	id, generation int64
	revision       string
	top            entry
	// entries and bytes count towards the limits.
	entries, bytes int64
	// optional holds [Exclusions.Optional] as of the last scan, from the root.
	optional scope
}

// entry is a name in a folder, as it was last seen.
type entry struct {
	name string
	version
	// stamp is that of a file's content or a folder's listing.
	stamp stamp
	// children are sorted by name. They are all that a folder has, unless it is omitted.
	children []*entry
}

func (e *entry) child(name string) *entry {
	if i, found := slices.BinarySearchFunc(e.children, name, func(c *entry, name string) int { return strings.Compare(c.name, name) }); found {
		return e.children[i]
	}
	return nil
}

// find gives the entry at a path, which is empty if there is none.
func (x *index) find(p string) *entry {
	at := &x.top
	for p != "" {
		var name string
		name, p, _ = strings.Cut(p, "/")
		if at = at.child(name); at == nil {
			return &entry{}
		}
	}
	return at
}

// lock waits until no other goroutine or process works on a project.
func (s *Store) lock(ctx context.Context, root string) (p *project, unlock func(), err error) {
	s.mu.Lock()
	if p = s.projects[root]; p == nil {
		p = &project{root: root, turn: make(chan struct{}, 1)}
		p.forget = time.AfterFunc(indexLife, func() {
			p.turn <- struct{}{}
			p.index = nil
			<-p.turn
		})
		s.projects[root] = p
	}
	s.mu.Unlock()
	select {
	case p.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	name := sha256.Sum256([]byte(root))
	lock := flock.New(filepath.Join(s.dir, fmt.Sprintf("%x.lock", name[:8])))
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		<-p.turn
		return nil, nil, err
	}
	return p, func() {
		_ = lock.Close() // closing the file drops the lock in any case
		p.forget.Reset(indexLife)
		<-p.turn
	}, nil
}

// load makes the index in memory that of the database.
func (p *project) load(db database, revision string) error {
	x := &index{top: entry{version: version{kind: folder}}}
	err := db.QueryRow("SELECT id, generation, revision FROM projects WHERE root = ?", p.root).Scan(&x.id, &x.generation, &x.revision)
	if errors.Is(err, sql.ErrNoRows) {
		x.generation, x.revision = rand.Int64(), revision
		err = db.write(func(tx *transaction) error {
			return tx.QueryRow("INSERT INTO projects SELECT ?, coalesce(max(id), 0) + 1, ?, ?, ? FROM projects RETURNING id",
				p.root, time.Now().UnixNano(), x.generation, revision).Scan(&x.id)
		})
	}
	if err != nil || p.index != nil && p.index.generation == x.generation {
		return err
	}
	var (
		name   string
		row    entry
		dir    string
		within = &x.top
	)
	// In this order a folder comes before its entries, and those are sorted.
	err = each(db, "SELECT path, version, stamp FROM files WHERE project = ? ORDER BY path", []any{x.id}, []any{&name, &row.version, &row.stamp}, func() error {
		if parent(name) != dir {
			dir, within = parent(name), x.find(parent(name))
		}
		within.children = append(within.children, &entry{name: strings.Clone(path.Base(name)), version: row.version, stamp: row.stamp})
		x.entries, x.bytes = x.entries+1, x.bytes+row.weight()
		return nil
	})
	if err == nil {
		p.index = x
	}
	return err
}
