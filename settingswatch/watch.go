package settingswatch

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"chaperone/engine"

	"github.com/fsnotify/fsnotify"
)

const (
	// settle lets the steps of one save pass before the file is read.
	settle = 15 * time.Millisecond
	// pollEvery is how often files are read where the system will not watch them.
	pollEvery = 150 * time.Millisecond
)

// Watcher follows the policy and Zed's settings, and stores their last good
// versions for the next start. It is safe for concurrent use.
type Watcher struct {
	current atomic.Pointer[Snapshot]
	// notifier is nil where the system has no watches left.
	notifier       *fsnotify.Watcher
	changes, files Signal

	mu     sync.Mutex // guards the rest
	loader *loader
	// paths holds each file, each symlink on the way to one, and their folders.
	paths  map[string]bool
	timer  *time.Timer
	due    time.Time
	closed bool
}

// Watch reads the settings and follows them until Close. The files and their
// folders may come and go, be replaced by a rename, and be symlinks.
func Watch(l Locations) (*Watcher, error) {
	if l.Policy == "" || l.ZedSettings == "" || l.ZedGlobal == "" || l.DataDir == "" {
		return nil, errors.New("the locations of the settings are unknown")
	}
	w := &Watcher{loader: newLoader(l)}
	for _, path := range []string{l.ZedGlobal, l.ZedSettings, l.Policy, w.loader.lastGoodPath()} {
		sweepTemps(path)
	}
	if notifier, err := fsnotify.NewWatcher(); err == nil {
		w.notifier = notifier
		go w.listen()
	}
	w.Reload()
	return w, nil
}

// Current returns the settings in force. It is the same pointer until they or their problems change.
func (w *Watcher) Current() *Snapshot { return w.current.Load() }

// Subscribe returns a channel that is signalled after each change. Signals that
// are not taken merge into one.
func (w *Watcher) Subscribe() (changed <-chan struct{}, cancel func()) { return w.changes.Subscribe() }

// SubscribeFiles is [Watcher.Subscribe] for every event of the files, also one that changes no setting.
func (w *Watcher) SubscribeFiles() (changed <-chan struct{}, cancel func()) {
	return w.files.Subscribe()
}

// Reload reads the files now, so that an edit just made is in force when it returns.
func (w *Watcher) Reload() { w.reload(true) }

// Close stops following the files.
func (w *Watcher) Close() error {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	if w.notifier == nil {
		return nil
	}
	return w.notifier.Close()
}

func (w *Watcher) listen() {
	for {
		var name string
		select {
		case event, ok := <-w.notifier.Events:
			if !ok {
				return
			}
			name = filepath.Clean(event.Name)
		case _, ok := <-w.notifier.Errors: // events were lost
			if !ok {
				return
			}
		}
		// On its own goroutine, as a reload may be waiting for the notifier, and that for this loop.
		go func() {
			w.mu.Lock()
			defer w.mu.Unlock()
			if name == "" || w.paths[name] {
				w.reloadIn(settle)
			}
		}()
	}
}

// reloadIn arranges a reload, unless one is due sooner.
func (w *Watcher) reloadIn(wait time.Duration) {
	due := time.Now().Add(wait)
	if w.timer != nil {
		if w.due.Before(due) {
			return
		}
		w.timer.Stop()
	}
	w.timer, w.due = time.AfterFunc(wait, func() { w.reload(false) }), due
}

func (w *Watcher) reload(trustMissing bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return
	}
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
	}
	// Watching comes before reading, so that no change falls between the two.
	if !w.watch() {
		w.reloadIn(pollEvery)
	}
	defer w.files.Send()
	next, again := w.loader.load(trustMissing)
	if again > 0 {
		w.reloadIn(again)
	}
	if problem, ok := errors.AsType[engine.Problem](w.loader.remember()); ok {
		next.Problems = append(next.Problems, problem)
	}
	same := func(a, b engine.Problem) bool { return a.Error() == b.Error() }
	if last := w.Current(); last != nil && last.Revision == next.Revision && slices.EqualFunc(last.Problems, next.Problems, same) {
		return
	}
	w.current.Store(next)
	w.changes.Send()
}

// watch watches the folder of each file and of each symlink on the way to one,
// as a save replaces the file itself. It reports whether every change will be seen.
func (w *Watcher) watch() bool {
	if w.notifier == nil {
		return false
	}
	paths, folders := w.watchList()
	w.paths = paths
	for _, folder := range w.notifier.WatchList() {
		if !folders[folder] {
			_ = w.notifier.Remove(folder) // it may be gone already
		}
	}
	for folder := range folders {
		if w.notifier.Add(folder) != nil {
			return false
		}
	}
	_, now := w.watchList()
	return maps.Equal(folders, now)
}

// watchList gives the paths whose events matter, and the folders that report
// them. For a missing folder, the nearest one above it stands in.
func (w *Watcher) watchList() (paths, folders map[string]bool) {
	paths, folders = map[string]bool{}, map[string]bool{}
	l := w.loader.locations
	for _, file := range []string{l.Policy, l.ZedSettings, l.ZedGlobal} {
		target, links := follow(file)
		for _, path := range append(links, target) {
			for paths[path] = true; path != filepath.Dir(path); {
				path = filepath.Dir(path)
				paths[path] = true
				if info, err := os.Stat(path); err == nil && info.IsDir() {
					folders[path] = true
					break
				}
			}
		}
	}
	return paths, folders
}
