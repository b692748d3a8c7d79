// Package instance keeps the window single: a second start brings up the first.
//
// It rests on files, since Wails's own lock lets two run where there is no
// session bus. A second start leaves a file, which the first removes in answer.
package instance

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/fsnotify/fsnotify"
	"github.com/gofrs/flock"
)

// knockPatience is how long a second start waits for the first window to answer or to end.
const knockPatience = 10 * time.Second

// First is the claim to be the user's only window.
type First struct {
	lock *flock.Flock
	// knock is the file that asks for the window, and ping the one that only asks whether it runs.
	knock, ping string
}

// Claim returns nil if a window is running already, having brought it up if show is set.
// The lock alone does not prove that: on a busy machine it outlasts its program by seconds.
func Claim(dir string, show bool) (*First, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	f := &First{flock.New(filepath.Join(dir, "lock")), filepath.Join(dir, "knock"), filepath.Join(dir, "ping")}
	question := f.ping
	if show {
		question = f.knock
	}
	for start, knocked := time.Now(), false; time.Since(start) < knockPatience; time.Sleep(20 * time.Millisecond) {
		switch first, err := f.lock.TryLock(); {
		case err != nil:
			return nil, err
		case first:
			f.takeKnock()
			return f, nil
		case !knocked:
			if err := os.WriteFile(question, nil, 0o600); err != nil {
				return nil, err
			}
			knocked = true
		}
		if _, err := os.Stat(question); errors.Is(err, fs.ErrNotExist) {
			return nil, nil
		}
	}
	return nil, ErrNoAnswer
}

// ErrNoAnswer means that the first window hangs.
var ErrNoAnswer = errors.New("the window is running but does not answer: end chaperone-desktop and start it again")

// takeKnock answers the later starts, and reports whether one asked for the window.
func (f *First) takeKnock() bool {
	_ = os.Remove(f.ping)
	return os.Remove(f.knock) == nil
}

// Answer calls show for each later start, until stop is called.
func (f *First) Answer(show func()) (stop func(), err error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, fmt.Errorf("watch for a second start: %w", err)
	}
	if err := watcher.Add(filepath.Dir(f.knock)); err != nil {
		return nil, errors.Join(fmt.Errorf("watch for a second start: %w", err), watcher.Close())
	}
	go func() {
		for open := true; open; {
			if f.takeKnock() {
				show()
			}
			select {
			case _, open = <-watcher.Events:
			case _, open = <-watcher.Errors:
			}
		}
	}()
	return func() { watcher.Close() }, nil
}

// Release lets another window start.
func (f *First) Release() { f.lock.Close() }
