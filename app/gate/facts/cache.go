package facts

import (
	"sync"
	"time"
)

// settling is how long a file must have been left alone before its stamp is
// trusted: a second change within the same tick of the disk's clock leaves no trace.
const settling = 50 * time.Millisecond

// stamp sums up the state of the files from which a value was worked out.
type stamp struct {
	sum uint64
	// racy is true if one of the files changed just now.
	racy bool
}

func stampOf(paths ...string) stamp {
	var s stamp
	for _, p := range paths {
		s = s.with(statusOf(p, true))
	}
	return s
}

// with adds one file to the stamp.
func (s stamp) with(file status) stamp {
	s.sum = s.sum*1099511628211 + 1
	if !file.exists {
		return s
	}
	changed := file.changed
	s.sum += uint64(changed.UnixNano())*31 + uint64(file.size)
	wait := settling
	if changed.Nanosecond() == 0 {
		wait = 2 * time.Second // a disk that keeps whole seconds
	}
	s.racy = s.racy || time.Since(changed).Abs() < wait
	return s
}

type cache[K comparable, V any] struct {
	// limit bounds the entries. A full cache starts afresh.
	limit int

	mu      sync.Mutex
	entries map[K]cached[V]
}

type cached[V any] struct {
	stamp stamp
	value V
}

// get returns the value made under the same stamp, or makes it. A value that
// could not be made, which build reports with false, is not kept.
func (c *cache[K, V]) get(key K, now stamp, build func() (V, bool)) (V, bool) {
	c.mu.Lock()
	entry, ok := c.entries[key]
	c.mu.Unlock()
	if ok && entry.stamp == now {
		return entry.value, true
	}
	value, ok := build()
	if ok && !now.racy {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.entries == nil || len(c.entries) >= c.limit {
			c.entries = map[K]cached[V]{}
		}
		c.entries[key] = cached[V]{now, value}
	}
	return value, ok
}
