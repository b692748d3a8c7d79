// Package undo takes restore points of a project, records what each step of an
// agent changed, and takes those changes back.
//
// For each project it keeps an index of the files as they were last seen, with their
// content. A scan brings the index up to date. What the scan finds changed is credited to a
// step that is open then, and otherwise is the user's own and is not recorded.
package undo

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"chaperone/settingswatch"
)

// Limits bound what is stored.
type Limits struct {
	// FileBytes is the largest file that is covered.
	FileBytes int64
	// ProjectBytes and ProjectEntries are what is covered of one project.
	ProjectBytes, ProjectEntries int64
	// NamedBytes and NamedEntries are covered on top for what a call names, build output included.
	NamedBytes, NamedEntries int64
	// Past TotalBytes or Age, the oldest steps go.
	TotalBytes int64
	Age        time.Duration
	// Prompt is how soon after a step's start a change counts as surely the step's.
	Prompt time.Duration
}

// DefaultLimits are those of a new [Store].
var DefaultLimits = Limits{
	FileBytes: 100e6, ProjectBytes: 1e9, ProjectEntries: 200_000, NamedBytes: 250e6, NamedEntries: 50_000,
	TotalBytes: 4e9, Age: 14 * 24 * time.Hour, Prompt: 10 * time.Second,
}

// Exclusions say what of a project is not stored. They serve one scan, which makes one call at a
// time. Paths are absolute, with forward slashes.
type Exclusions struct {
	// Secret reports whether a file is a secret.
	Secret func(file string) bool
	// HoldsSecret reports whether content has a secret's value in it.
	HoldsSecret func(content []byte) bool
	// Git, if set, stands in for the store where a file holds a secret's value.
	Git Git
	// Output reports whether a build or an install makes a file or folder again.
	Output func(path string, mode fs.FileMode) bool
	// Optional are folders that are covered within the limits, and make no point incomplete: no call writes there unasked.
	Optional []string
	// Revision changes when Secret may answer otherwise for a file that has not changed.
	Revision string
}

// Git is the content that a project's repositories keep.
type Git interface {
	// Hash gives git's hash of a file that is as in the last commit, and otherwise "".
	Hash(file string) string
	// Content gives what a file held when it had a hash and a size. It reports false if git no longer has that.
	Content(file, hash string, size int64) ([]byte, bool)
}

func (e Exclusions) gitHash(file string) string {
	if e.Git == nil {
		return ""
	}
	return e.Git.Hash(file)
}

// Store holds the restore points of all projects. It is safe for concurrent use, by several processes too.
type Store struct {
	// Limits may be changed before the first use.
	Limits Limits

	dir        string
	exclusions func(root string) Exclusions
	changes    settingswatch.Signal

	// ctx ends the background work, for which work waits.
	ctx  context.Context
	stop context.CancelFunc
	work sync.WaitGroup
	// inUse is held for reading by each operation, so that the database is not closed under it.
	inUse sync.RWMutex
	// writing lets transactions queue here, as SQLite would poll for its lock.
	writing sync.Mutex

	mu       sync.Mutex // guards the rest
	db       *sql.DB
	projects map[string]*project
}

// New returns the store in a data folder. It touches the disk only when it is used, so a full disk is no error yet.
func New(dataDir string, exclusions func(root string) Exclusions) *Store {
	s := &Store{Limits: DefaultLimits, dir: filepath.Join(dataDir, "undo"), exclusions: exclusions, projects: map[string]*project{}}
	s.ctx, s.stop = context.WithCancel(context.Background())
	return s
}

// Subscribe returns a channel that is signalled when a step or its changes are recorded.
func (s *Store) Subscribe() (<-chan struct{}, func()) { return s.changes.Subscribe() }

// Close ends the background work. A step that is still open is settled by a later scan.
func (s *Store) Close() error {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.work.Wait()
	s.inUse.Lock()
	defer s.inUse.Unlock()
	return s.disconnect()
}

// Clear deletes every restore point. It also mends a damaged store.
func (s *Store) Clear() error {
	defer s.changes.Send()
	s.inUse.Lock()
	defer s.inUse.Unlock()
	_ = s.disconnect() // the files go anyway
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Remove(s.file() + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (s *Store) file() string { return filepath.Join(s.dir, "points.db") }

func (s *Store) disconnect() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	db := s.db
	if s.db, s.projects = nil, map[string]*project{}; db == nil {
		return nil
	}
	return db.Close()
}

// use runs one operation on the database, which it creates if need be. Calls do not nest.
func (s *Store) use(operation func(database) error) error {
	s.inUse.RLock()
	defer s.inUse.RUnlock()
	s.mu.Lock()
	var err error
	if s.db == nil && s.ctx.Err() != nil {
		err = fs.ErrClosed
	} else if s.db == nil {
		s.db, err = openDatabase(s.file())
	}
	db := database{s.db, &s.writing}
	s.mu.Unlock()
	if err != nil {
		return err
	}
	return operation(db)
}

// useIfAny is use for an operation that has nothing to do before the first point.
func (s *Store) useIfAny(operation func(database) error) error {
	if _, err := os.Stat(s.file()); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return s.use(operation)
}

// inBackground starts a job, unless the store is closed.
func (s *Store) inBackground(job func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() == nil {
		s.work.Go(job)
	}
}
