package grants

import (
	"context"
	"errors"
	"os"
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

// awaitZed waits until Zed has had time to load the entries.
func (g *Grants) awaitZed(ctx context.Context, entries []mark.Entry) error {
	// Looking at Zed's process takes a moment, which passes while Zed reloads.
	state := g.zed.Tend(lookAge).Global.State
	for ctx.Err() == nil {
		if state >= reload.Pending {
			state = g.zed.Tend(0).Global.State
		}
		if state == reload.Blind {
			return ErrNotFollowing
		}
		if state == reload.Pending {
			g.restartWait(entries)
			time.Sleep(zedBatch)
			continue
		}
		wait, read, err := g.remaining(entries, state)
		if err != nil {
			return err
		}
		if wait == 0 {
			return g.conclude(read)
		}
		time.Sleep(min(wait, lookEvery))
	}
	return ctx.Err()
}

// restartWait counts the entries as written now, for a Zed that has yet to find the file.
func (g *Grants) restartWait(entries []mark.Entry) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, entry := range entries {
		if p := g.written[entry]; p != nil {
			p.written = time.Now().Add(zedBatch)
		}
	}
}

func (g *Grants) remaining(entries []mark.Entry, state reload.State) (wait time.Duration, read bool, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.noteRead()
	read = true
	for _, entry := range entries {
		p := g.written[entry]
		if p == nil {
			return 0, false, errors.New("no grant is written while Chaperone is stopping")
		}
		ready := p.ready(g.reader.expected)
		if state == reload.Polls {
			ready = p.written.Add(reload.PollEvery + 2*ReloadWait)
		}
		wait, read = max(wait, time.Until(ready)), read && !p.read.IsZero()
	}
	return wait, read, nil
}

// conclude ends a wait. After waiting for a read in vain, none is expected until one
// is seen again. Zed may merely be slow, unless there is a reason for it to be blind.
func (g *Grants) conclude(read bool) error {
	maxAge := 2 * lookAge // the look at the start of the wait serves, unless that was in vain
	g.mu.Lock()
	if !read && g.reader.expected {
		maxAge = 0
	}
	g.mu.Unlock()
	state := g.zed.Tend(maxAge).Global.State

	g.mu.Lock()
	defer g.mu.Unlock()
	if read {
		g.reader.of, _ = os.Stat(g.path)
	} else {
		g.reader.silent, g.reader.expected = g.reader.silent || g.reader.expected, false
	}
	if state == reload.Blind || state == reload.Unknown && g.reader.silent && g.replaced() {
		return ErrNotFollowing
	}
	return nil
}
