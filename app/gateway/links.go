package gateway

import (
	"sync"
	"time"

	"chaperone/app/history"
)

const (
	// cachedLinks bounds the links in memory.
	cachedLinks = 4096
	// refreshEvery keeps a link that is in use from being pruned with the old history.
	refreshEvery = 12 * time.Hour
)

// links lead from the traits of a conversation to the ID of its thread. If the
// history cannot be used, they last until the service stops.
type links struct {
	store *history.Store

	// saving keeps an older value from being stored over a newer.
	saving sync.Mutex

	mu      sync.Mutex // guards the rest
	cache   map[string]link
	unsaved map[string]link
}

type link struct {
	thread         string
	expires, saved time.Time
}

func newLinks(store *history.Store) *links {
	return &links{store: store, cache: map[string]link{}, unsaved: map[string]link{}}
}

// trait returns a key that gives away none of the texts that it is made from.
func trait(texts ...string) string { return "zed-link:" + history.Digest(texts...) }

// get returns the thread that a trait leads to, or "".
func (l *links) get(key string) string {
	l.mu.Lock()
	found, ok := l.cache[key]
	if !ok {
		found, ok = l.unsaved[key]
	}
	l.mu.Unlock()
	if !ok {
		stored, err := l.store.Link(key)
		if err != nil {
			return ""
		}
		l.mu.Lock()
		if found, ok = l.cache[key]; !ok {
			found = link{thread: stored.Thread, expires: stored.Expires}
			l.remember(key, found)
		}
		l.mu.Unlock()
	}
	if !found.expires.IsZero() && time.Now().After(found.expires) {
		return ""
	}
	return found.thread
}

// set takes effect at once, and is stored by the next save. An empty thread ends the link.
func (l *links) set(key, thread string, expires time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if old := l.cache[key]; old.thread != thread || !old.expires.Equal(expires) || time.Since(old.saved) > refreshEvery {
		l.unsaved[key] = link{thread, expires, time.Now()}
		l.remember(key, l.unsaved[key])
	}
}

func (l *links) remember(key string, value link) {
	for other := range l.cache {
		if len(l.cache) < cachedLinks {
			break
		}
		delete(l.cache, other)
	}
	l.cache[key] = value
}

// save stores what has changed. The history reports its own failures to the user.
func (l *links) save() {
	l.saving.Lock()
	defer l.saving.Unlock()
	l.mu.Lock()
	batch := l.unsaved
	l.unsaved = map[string]link{}
	l.mu.Unlock()
	var writes sync.WaitGroup // writes that wait together share a commit
	for key, value := range batch {
		writes.Go(func() { _ = l.store.SaveLink(key, history.Link{Thread: value.thread, Expires: value.expires}) })
	}
	writes.Wait()
}
