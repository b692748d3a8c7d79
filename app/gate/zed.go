package gate

import (
	"errors"
	"maps"
	"slices"
	"time"

	"chaperone/app/history"
	"chaperone/engine"
	"chaperone/engine/effect"
)

// maxInZed bounds the calls left to Zed that are remembered. Zed never says
// that a turn was stopped, so some are never closed.
const maxInZed = 1000

// leaveToZed releases a call to Zed's own prompt, and lists it as waiting there.
func (g *Gate) leaveToZed(c *call, e *entry, d engine.Decision) Result {
	h := g.newHeld(c, d)
	h.InZed, h.entry = true, e
	h.Record = g.journal.write(e, history.InZed, "")

	// Until Zed tells, the files count as changed by the agent but not as made by it.
	h.writes = g.disk.Writes(c.thread.files(), d)
	doubtful := map[string]effect.Origin{}
	for file := range h.writes {
		doubtful[file] = effect.Changed
	}
	c.thread.wrote(doubtful)

	g.list(h)
	g.mu.Lock()
	defer g.mu.Unlock()
	h.unlist = time.AfterFunc(time.Until(h.due), func() { g.unlist(h) })
	if len(g.inZed) >= maxInZed {
		delete(g.inZed, slices.Min(slices.Collect(maps.Keys(g.inZed))))
	}
	g.inZed[h.Record] = h
	return Result{Record: h.Record, Outcome: history.InZed, Decision: d}
}

// ClosedInZed reports what became of a call that was left to Zed's prompt.
func (g *Gate) ClosedInZed(record int64, ran bool) {
	g.mu.Lock()
	h := g.inZed[record]
	delete(g.inZed, record)
	g.mu.Unlock()
	if h == nil {
		return
	}
	h.unlist.Stop()
	outcome := history.Refused
	if ran {
		outcome = history.Approved
		t := g.threads.acquire(h.Thread)
		t.wrote(h.writes)
		g.threads.release(t)
	}
	g.journal.write(h.entry, outcome, answeredInZed)
	g.unlist(h)
}

const answeredInZed = "Answered in Zed."

// withdrawn ends an ask whose way in gave up on it, or had it answered in Zed.
func (g *Gate) withdrawn(c *call, e *entry, d engine.Decision, cause error) Result {
	outcome := history.Refused
	switch {
	case errors.Is(cause, ErrAllowedInZed):
		outcome = history.Approved
		c.thread.wrote(g.disk.Writes(c.thread.files(), d))
	case !errors.Is(cause, ErrDeniedInZed):
		return g.conclude(c, e, d, history.Cancelled, "")
	}
	return Result{Record: g.journal.write(e, outcome, answeredInZed), Outcome: history.InZed, Decision: d}
}
