package history

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"chaperone/engine"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// Errors that callers can test for.
var (
	ErrNewer    = errors.New("it was written by a newer Chaperone")
	ErrClosed   = errors.New("the history is closed")
	ErrReadOnly = errors.New("the history was opened for reading only")
	ErrNotFound = errors.New("the history has no such decision")
)

// code returns SQLite's primary result code for err, or 0.
func code(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

func corrupt(err error) bool {
	return code(err) == sqlite3.SQLITE_CORRUPT || code(err) == sqlite3.SQLITE_NOTADB
}

func full(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code() == sqlite3.SQLITE_IOERR_SHMSIZE ||
		code(err) == sqlite3.SQLITE_FULL || errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}

// unwritable reports whether the disk or the folder takes no writes, whatever the file holds.
func unwritable(err error) bool {
	_, system := errors.AsType[*fs.PathError](err)
	_, renaming := errors.AsType[*os.LinkError](err)
	c := code(err)
	return system || renaming || full(err) || c == sqlite3.SQLITE_IOERR || c == sqlite3.SQLITE_READONLY || c == sqlite3.SQLITE_CANTOPEN
}

// explain turns an error that the user can mend into a [engine.Problem].
func explain(path string, err error) error {
	var what, mend string
	switch c := code(err); {
	case errors.Is(err, ErrNewer):
		what, mend = "cannot be opened: "+err.Error(), "Update Chaperone, or move the file away to start a new history."
	case corrupt(err):
		what, mend = "is damaged", "Start Chaperone again: it sets the file aside and begins a new history."
	case c == sqlite3.SQLITE_BUSY || c == sqlite3.SQLITE_LOCKED:
		what, mend = "is locked by another program", "Close the database browser or backup tool that has it open."
	case full(err):
		what, mend = "cannot grow, as the disk is full", "Free some space on that disk."
	case c == sqlite3.SQLITE_IOERR:
		what, mend = "cannot be used, as the disk reports an error", "Check that the disk is connected and not full."
	case unwritable(err):
		what, mend = "cannot be opened for writing", "Check that the file and its folder belong to you and are not read-only."
	default:
		return err
	}
	return engine.Problem{File: path, Message: "The history " + what + ".", Fix: mend, Err: err}
}
