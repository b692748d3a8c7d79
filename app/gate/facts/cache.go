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
	// limit bounds the entries, or the sum of their sizes if size is set. A full cache starts afresh.
	limit int
	size  func(V) int

	mu      sync.Mutex
	entries map[K]cached[V]
	used    int
}

type cached[V any] struct {
	stamp stamp
	value V
}

// get returns the value made under the same stamp, or makes it. A value that
// could not be made, which build reports with false, is not kept.
func (c *cache[K, V]) get(key K, now stamp, build func() (V, bool)) (V, bool) {
	if value, ok := c.lookUp(key, now); ok {
		return value, true
	}
	value, ok := build()
	if ok {
		c.keep(key, now, value)
	}
	return value, ok
}

func (c *cache[K, V]) lookUp(key K, now stamp) (value V, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry, ok := c.entries[key]; ok && entry.stamp == now {
		return entry.value, true
	}
	return value, false
}

func (c *cache[K, V]) keep(key K, now stamp, value V) {
	if now.racy {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, ok := c.entries[key]; ok {
		c.used -= c.sizeOf(old.value)
	}
	if c.entries == nil || c.used >= c.limit {
		c.entries, c.used = map[K]cached[V]{}, 0
	}
	c.entries[key] = cached[V]{now, value}
	c.used += c.sizeOf(value)
}

func (c *cache[K, V]) sizeOf(value V) int {
	if c.size == nil {
		return 1
	}
	return c.size(value)
}
