// Package grants keeps short-lived permissions in Zed's global_settings.json,
// so that Zed does not prompt for a call that Chaperone has let through.
package grants

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"chaperone/engine"
	"chaperone/settingswatch"
	"chaperone/settingswatch/grants/mark"
	"chaperone/settingswatch/reload"
)

const (
	// Life is how long a grant lasts if nobody removes it.
	Life = 8 * time.Second

	// linger is how long a removed grant counts as still in force. On a busy computer Zed
	// is as slow to drop one as to take it up, and would run a call that was left to its prompt.
	linger = 5 * time.Second
	// retryEvery is how often a removal that failed is tried again.
	retryEvery = time.Second
)

// Grants keeps short-lived allow rules in Zed's global_settings.json. One
// process may have them open at a time. It is safe for concurrent use.
type Grants struct {
	path         string
	life, linger time.Duration
	zed          *reload.Tracker

	// flushing is held for a whole write. Grants that arrive meanwhile share the next.
	flushing sync.Mutex

	mu     sync.Mutex // guards the rest
	wanted map[mark.Entry]int
	// written holds the grants in the file.
	written map[mark.Entry]*progress
	writing bool
	// fading holds the grants that have left the file. Zed takes a moment to notice.
	fading map[mark.Entry]removal
	reader reader
	// behind is when Zed was last seen to go by an older text of its settings.
	behind  time.Time
	trouble error
	retry   *time.Timer
	closed  bool
}

// Open clears the grants that a crash left behind. If that fails, the Grants still
// works, and says why in [Grants.Trouble].
func Open(l settingswatch.Locations) (*Grants, error) {
	if l.ZedGlobal == "" {
		return nil, errors.New("the location of Zed's settings is unknown")
	}
	g := &Grants{
		path: l.ZedGlobal, life: Life, linger: linger, zed: reload.Track(l.ZedSettings, l.ZedGlobal),
		wanted: map[mark.Entry]int{}, written: map[mark.Entry]*progress{}, fading: map[mark.Entry]removal{},
	}
	_ = g.flush()
	return g, nil
}

// Add writes a grant, and returns once Zed has had time to read it. The grant
// ends when remove is called, which may be done more than once, or after
// [Life]. Equal grants are counted, so one call's end does not end another's.
// After an error, such as [ErrNotFollowing], nothing is granted, and Zed will prompt.
func (g *Grants) Add(ctx context.Context, grant engine.Grant) (remove func(), err error) {
	defer func(start time.Time) {
		slog.Debug("granted", "took", time.Since(start), "texts", len(grant.Texts), "error", err)
	}(time.Now())
	if err := validate(grant); err != nil {
		return nil, err
	}
	keys := entriesOf(grant)
	g.count(keys, +1)
	release := sync.OnceFunc(func() {
		g.count(keys, -1)
		_ = g.flush() // a failure is kept as the trouble, and tried again
	})
	if err := g.flush(); err != nil {
		g.count(keys, -1)
		return nil, err
	}
	if err := g.awaitZed(ctx, keys); err != nil {
		release()
		return nil, err
	}
	expiry := time.AfterFunc(g.life, release)
	return func() {
		expiry.Stop()
		release()
	}, nil
}

// Covers reports whether Zed may hold a grant for any of this one's texts, hosts or
// paths. One is enough, as the user's own rules may allow the others. While Zed may
// have missed a change of its settings, that is so for every grant, until Zed restarts.
func (g *Grants) Covers(grant engine.Grant) bool {
	entries := entriesOf(grant)
	if len(entries) == 0 {
		return false
	}
	status := g.zed.Tend(lookAge)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.inDoubt(status) {
		return true
	}
	held := slices.AppendSeq(slices.Collect(maps.Keys(g.written)), maps.Keys(g.wanted))
	for entry, r := range g.fading {
		if !g.withdrawn(r) {
			held = append(held, entry)
		}
	}
	return slices.ContainsFunc(entries, func(wanted mark.Entry) bool {
		return slices.ContainsFunc(held, func(entry mark.Entry) bool { return covers(entry, wanted) })
	})
}

// Trouble returns why the last write failed, as a [engine.Problem], or nil if it worked.
func (g *Grants) Trouble() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.trouble
}

// Close removes every grant.
func (g *Grants) Close() error {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	defer g.zed.Close()
	return g.flush()
}

func (g *Grants) count(keys []mark.Entry, delta int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, key := range keys {
		if g.wanted[key] += delta; g.wanted[key] == 0 {
			delete(g.wanted, key)
		}
	}
}

// flush makes the file hold exactly the wanted grants.
func (g *Grants) flush() error {
	g.flushing.Lock()
	defer g.flushing.Unlock()
	g.mu.Lock()
	g.noteRead()
	g.writing = true
	var wanted []mark.Entry
	if !g.closed {
		wanted = slices.Collect(maps.Keys(g.wanted))
	}
	g.mu.Unlock()

	found, at, err := write(g.path, wanted)
	g.zed.Ring()

	g.mu.Lock()
	defer g.mu.Unlock()
	g.writing, g.trouble = false, err
	if err == nil {
		written := map[mark.Entry]*progress{}
		for _, key := range wanted {
			if written[key] = g.written[key]; written[key] == nil || !slices.Contains(found, key) {
				written[key] = &progress{written: at}
			}
		}
		maps.DeleteFunc(g.fading, func(_ mark.Entry, r removal) bool { return g.withdrawn(r) })
		// What was found in the file may be a crash's.
		for _, key := range slices.AppendSeq(found, maps.Keys(g.written)) {
			p := g.written[key]
			g.fading[key] = removal{time.Now(), p == nil || !p.read.IsZero() || g.fading[key].taken}
		}
		g.written = written
	}
	g.scheduleRetry(err != nil)
	return err
}

// scheduleRetry follows each write. An idle Grants has no timer.
func (g *Grants) scheduleRetry(failed bool) {
	if g.retry != nil {
		g.retry.Stop()
	}
	if failed && !g.closed {
		g.retry = time.AfterFunc(retryEvery, g.retryRemoval)
	}
}

// retryRemoval keeps at a file that still holds grants. Without any, the trouble
// stays on show until the next grant works.
func (g *Grants) retryRemoval() {
	if text, err := settingswatch.ReadZed(g.path); err != nil || strings.Contains(string(text), mark.Name) {
		_ = g.flush()
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	maps.DeleteFunc(g.written, func(key mark.Entry, _ *progress) bool { return g.wanted[key] == 0 })
}
