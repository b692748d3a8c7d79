package undo

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	_ "modernc.org/sqlite" // the driver
)

const schemaVersion = 1

// Paths are blobs, as a file's name need not be text. Times are nanoseconds since 1970.
const schema = `
CREATE TABLE blobs (
	sum     BLOB NOT NULL UNIQUE, -- SHA-256 of the content
	chunked INTEGER NOT NULL,
	data    BLOB NOT NULL         -- the content in Zstandard, or the sums of its chunks
);
CREATE TABLE projects (
	root       TEXT PRIMARY KEY,
	id         INTEGER NOT NULL UNIQUE,
	used       INTEGER NOT NULL,
	generation INTEGER NOT NULL,  -- changes with the project's files, so that a copy in memory can be checked
	revision   TEXT NOT NULL      -- of the exclusions
);
CREATE TABLE files (
	project INTEGER NOT NULL REFERENCES projects (id) ON DELETE CASCADE,
	path    BLOB NOT NULL,
	version BLOB NOT NULL,
	stamp   BLOB NOT NULL,
	PRIMARY KEY (project, path)
) WITHOUT ROWID;
CREATE TABLE steps (
	id      INTEGER PRIMARY KEY AUTOINCREMENT,
	thread  TEXT NOT NULL,
	runner  TEXT NOT NULL,
	undoes  INTEGER NOT NULL,     -- 0 for an agent's step
	started INTEGER NOT NULL,
	expires INTEGER NOT NULL,
	phase   TEXT NOT NULL,
	ending  TEXT NOT NULL,
	records TEXT NOT NULL,        -- JSON
	lasting TEXT NOT NULL         -- JSON
);
CREATE INDEX steps_of_thread ON steps (thread);
-- A span is a step's part in one root of its workspace.
CREATE TABLE spans (
	step     INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE,
	root     TEXT NOT NULL,
	open     INTEGER NOT NULL,
	anywhere INTEGER NOT NULL,
	named    BLOB NOT NULL,       -- paths, each ended by a zero byte
	gap      TEXT NOT NULL,
	PRIMARY KEY (step, root)
);
CREATE INDEX open_spans ON spans (root) WHERE open;
CREATE TABLE changes (
	id     INTEGER PRIMARY KEY AUTOINCREMENT,
	step   INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE,
	root   TEXT NOT NULL,
	path   BLOB NOT NULL,
	before BLOB NOT NULL,
	after  BLOB NOT NULL,
	doubt  INTEGER NOT NULL
);
CREATE INDEX changes_of_step ON changes (step);
`

// database is the open store for the length of one operation.
type database struct {
	*sql.DB
	writing *sync.Mutex
}

func openDatabase(file string) (*sql.DB, error) {
	// The folder keeps others out, whatever mode SQLite gives its files.
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return nil, err
	}
	// With a write-ahead log, a killed process or a full disk leaves each transaction whole or not at all.
	options := url.Values{"_txlock": {"immediate"}, "_pragma": {
		"busy_timeout(15000)", "synchronous(NORMAL)", "foreign_keys(ON)", "secure_delete(FAST)", "journal_size_limit(8388608)",
	}}
	// A Windows path needs a slash before its drive letter.
	source := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(file), "/"), RawQuery: options.Encode()}
	db, err := sql.Open("sqlite", source.String())
	if err != nil {
		return nil, err
	}
	if err := migrate(db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func migrate(db *sql.DB) error {
	var version int
	if err := db.QueryRow("PRAGMA user_version").Scan(&version); err != nil || version == schemaVersion {
		return err
	}
	if version > schemaVersion {
		return errors.New("a newer release of Chaperone wrote the restore points")
	}
	if _, err := db.Exec("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return database{db, new(sync.Mutex)}.write(func(tx *transaction) error {
		// Another process may have come first.
		if err := tx.QueryRow("PRAGMA user_version").Scan(&version); err != nil || version != 0 {
			return err
		}
		_, err := tx.Exec(schema + fmt.Sprintf("PRAGMA user_version = %d", schemaVersion))
		return err
	})
}

// transaction prepares each statement once, as a scan repeats a few of them for every file.
type transaction struct {
	*sql.Tx
	prepared map[string]*sql.Stmt
}

func (db database) write(work func(*transaction) error) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	if err := work(&transaction{tx, map[string]*sql.Stmt{}}); err != nil {
		_ = tx.Rollback() // after a full disk, SQLite has rolled back already
		return err
	}
	return tx.Commit()
}

// exec is write for one statement.
func (db database) exec(query string, args ...any) error {
	return db.write(func(tx *transaction) error { return tx.exec(query, args...) })
}

func (tx *transaction) statement(query string) (statement *sql.Stmt, err error) {
	if statement = tx.prepared[query]; statement == nil {
		statement, err = tx.Prepare(query)
		tx.prepared[query] = statement
	}
	return statement, err
}

func (tx *transaction) exec(query string, args ...any) error {
	statement, err := tx.statement(query)
	if err == nil {
		_, err = statement.Exec(args...)
	}
	return err
}

type querier interface {
	Query(query string, args ...any) (*sql.Rows, error)
}

// each runs a query, and calls row for every result once it has been scanned into the given places.
func each(q querier, query string, args, into []any, row func() error) error {
	rows, err := q.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return err
		}
		if err := row(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// column gives the results of a query for one value.
func column[T any](q querier, query string, args ...any) (values []T, err error) {
	var value T
	err = each(q, query, args, []any{&value}, func() error {
		values = append(values, value)
		return nil
	})
	return values, err
}
