package grants

import (
	"context"
	"errors"
	"time"

	"chaperone/settingswatch/grants/mark"
	"chaperone/settingswatch/reload"
)

const (
	// ReloadWait is the least time that Zed gets to read a grant. Its watcher batches for zedBatch.
	ReloadWait = 150 * time.Millisecond
	zedBatch   = 100 * time.Millisecond
	// applyWait is the time that Zed gets from reading the file to applying it.
	applyWait = 30 * time.Millisecond
	// maxReloadWait bounds the wait for a Zed that is slow to read.
	maxReloadWait = 2 * time.Second
	lookEvery     = 5 * time.Millisecond
)

// progress is when a grant got into the file, and when another program was first seen to have read it.
type progress struct{ written, read time.Time }

// ready says when Zed can be trusted to hold the grant. Any program may have been
// the reader, so a read only ever lengthens the wait, and by more if it came late.
func (p progress) ready(expectRead bool) time.Time {
	switch took := p.read.Sub(p.written); {
	case !p.read.IsZero():
		return p.written.Add(max(ReloadWait, took+applyWait+max(took-zedBatch, 0)/2))
	case expectRead:
		return p.written.Add(maxReloadWait)
	}
	return p.written.Add(ReloadWait)
}

// ExpectZed says that Zed is running. On a busy computer a fixed wait is too short
// for it, so from now on a grant waits for Zed's read, where that can be seen.
func (g *Grants) ExpectZed() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.zed {
		g.zed, g.reader = true, reload.ReadsShow(g.path)
	}
}

// awaitZed waits until Zed has had time to load the keys. After waiting for a
// read in vain, it expects none until one is seen again.
func (g *Grants) awaitZed(ctx context.Context, keys []mark.Entry) error {
	for ctx.Err() == nil {
		wait, err := g.remaining(keys)
		if wait <= 0 {
			return err
		}
		time.Sleep(min(wait, lookEvery))
	}
	return ctx.Err()
}

func (g *Grants) remaining(keys []mark.Entry) (wait time.Duration, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.noteRead()
	read := true
	for _, key := range keys {
		p := g.written[key]
		if p == nil {
			return 0, errors.New("no grant is written while Chaperone is stopping")
		}
		wait = max(wait, time.Until(p.ready(g.reader)))
		read = read && !p.read.IsZero()
	}
	if !read && wait == 0 {
		g.reader = false
	}
	return wait, nil
}

// noteRead marks the written grants as read if the file has been since it was written.
func (g *Grants) noteRead() {
	if len(g.written) == 0 || !reload.WasRead(g.path) {
		return
	}
	g.reader = g.zed
	for _, p := range g.written {
		if p.read.IsZero() {
			p.read = time.Now()
		}
	}
}
