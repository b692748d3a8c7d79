// Package away keeps the Away switch, a log of what agents did while it was on, and the
// approvals that the user gives on their return. It decides nothing: the gate does.
package away

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
)

// Switch is an empty file that exists while Away is on, in the data folder, where no agent
// may write. So every process sees a change at once, and a restart or a full disk loses none.
type Switch struct{ path string }

// SwitchIn returns the switch of a data folder.
func SwitchIn(dataDir string) Switch { return Switch{filepath.Join(dataDir, "away", "on")} }

// Since says when Away was switched on. It is the zero time while Away is off.
func (s Switch) Since() time.Time {
	info, err := os.Stat(s.path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// On reports whether Away is on.
func (s Switch) On() bool { return !s.Since().IsZero() }

// Set switches Away on or off. It changes nothing if it is so already.
func (s Switch) Set(on bool) error {
	if !on {
		if err := os.Remove(s.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("cannot switch Away off: %w", err)
		}
		return nil
	}
	err := os.MkdirAll(filepath.Dir(s.path), 0o700)
	if err == nil && !s.On() {
		err = os.WriteFile(s.path, nil, 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot switch Away on: %w", err)
	}
	return nil
}

// Watch calls changed whenever any process has used the switch, until ctx ends.
func (s Switch) Watch(ctx context.Context, changed func()) error {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	if err := watcher.Add(filepath.Dir(s.path)); err != nil {
		return err
	}
	changed() // it may have been used before the watch began
	for {
		select {
		case <-ctx.Done():
			return nil
		case event := <-watcher.Events:
			if event.Name == s.path {
				changed()
			}
		case <-watcher.Errors:
			changed()
		}
	}
}
