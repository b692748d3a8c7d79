//go:build !linux

package reload

import "time"

// Tracker knows nothing here.
type Tracker struct{}

// Track returns a tracker that knows nothing.
func Track(_, _ string) *Tracker { return &Tracker{} }

// Look finds no Zed.
func (*Tracker) Look() Status { return Status{} }

// Tend finds no Zed.
func (*Tracker) Tend(time.Duration) Status { return Status{} }

// Ring does nothing.
func (*Tracker) Ring() {}

// Heard does nothing.
func (*Tracker) Heard(_, _ string) {}

// Close does nothing.
func (*Tracker) Close() {}

// InUse is false here, as Zed finds a file again that was deleted.
func InUse(string) bool { return false }

// NoteChange does nothing.
func NoteChange(string) {}

// ReadsShow is false here, as Chaperone's own reads leave the same trace as Zed's.
func ReadsShow(string) bool { return false }

// WasRead is false here, as reads do not show.
func WasRead(string) bool { return false }
