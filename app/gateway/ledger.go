package gateway

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"chaperone/app/gateway/wire"
	"chaperone/app/history"
	"chaperone/engine"
	"chaperone/engine/zedrules"
)

// promptLife is how long a call counts as waiting in Zed's prompt. Zed does not
// tell when a thread is closed with its prompt open.
const promptLife = 24 * time.Hour

var errWaiting = errors.New("the same call waits in Zed's prompt, and would run too")

// ledger follows the calls that have a grant, or wait in Zed's prompt, until their
// results come. It keeps the two apart: newer releases of Zed close an open prompt
// as soon as the settings allow its call, in whichever thread it waits.
type ledger struct {
	grants Grants
	store  *history.Store

	// saving keeps an older list from being stored over a newer.
	saving sync.Mutex

	mu       sync.Mutex // guards the rest
	entries  []*entry
	restored bool
}

func newLedger(grants Grants, store *history.Store) *ledger {
	l := &ledger{grants: grants, store: store}
	_ = l.restore() // tried again before any grant
	return l
}

type entry struct {
	thread string
	call   wire.Call
	until  time.Time
	// grant is set for a call that has one, and remove once it is written.
	grant  *engine.Grant
	remove func()
	// waits is set for a call in Zed's prompt. Any one of needs would close that prompt.
	waits  bool
	needs  []engine.Grant
	record int64
	// barred is set for a call that was left to Zed before a restart. It is the digest
	// of one part of the call's needs. As the rest is unknown, no grant may have that part.
	barred string
}

// needsOf lists the grants that would remove a call's prompt.
func needsOf(action engine.Action, decision engine.Decision) []engine.Grant {
	switch {
	case decision.Verdict == engine.Allow:
		return nil // a grant that closes an allowed call's prompt does no harm
	case decision.Release.Grant != nil:
		return []engine.Grant{*decision.Release.Grant}
	case zedrules.IsMCP(action.Tool):
		return wholeTools([]string{action.Tool})
	}
	return wholeTools(action.MayBe)
}

func wholeTools(keys []string) (grants []engine.Grant) {
	for _, key := range keys {
		grants = append(grants, engine.Grant{Tool: key})
	}
	return grants
}

// add keeps an entry, and forgets those past their time. The caller holds mu.
func (l *ledger) add(e *entry) {
	l.entries = append(slices.DeleteFunc(l.entries, func(old *entry) bool { return time.Now().After(old.until) }), e)
}

// held reports whether Zed may have, or is about to get, a part of a grant. The caller holds mu.
func (l *ledger) held(grant engine.Grant) bool {
	return l.grants.Covers(grant) || slices.ContainsFunc(l.entries, func(e *entry) bool {
		return e.grant != nil && e.remove == nil && overlaps(*e.grant, grant)
	})
}

func overlaps(a, b engine.Grant) bool {
	return a.Tool == b.Tool && (len(a.Texts) == 0 || slices.ContainsFunc(a.Texts, func(text string) bool { return slices.Contains(b.Texts, text) }))
}

// clear reports whether Zed would prompt now for a call with these needs.
func (l *ledger) clear(needs []engine.Grant) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return !slices.ContainsFunc(needs, l.held)
}

// handOff notes that a call goes to Zed's prompt, and waits until no grant could
// let it past. That ends by itself, as no new grant may cover the call.
func (l *ledger) handOff(ctx context.Context, e *entry) bool {
	e.waits, e.until = true, time.Now().Add(promptLife)
	l.mu.Lock()
	l.add(e)
	l.mu.Unlock()
	if len(e.needs) > 0 {
		l.save(e.thread)
	}
	ctx, cancel := context.WithTimeout(ctx, 16*time.Second)
	defer cancel()
	for !l.clear(e.needs) {
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return false
		}
	}
	return true
}

// grant writes an entry's grant, unless it would cover a call in Zed's prompt.
func (l *ledger) grant(ctx context.Context, e *entry, rules zedrules.Permissions) error {
	e.until = time.Now().Add(time.Minute)
	if err := l.reserve(e, rules); err != nil {
		return err
	}
	remove, err := l.grants.Add(ctx, *e.grant)
	if err != nil {
		l.take(func(other *entry) bool { return other == e })
		return err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	e.remove = remove
	return nil
}

// reserve keeps the entry of a grant that is about to be written, if no waiting call stands against it.
func (l *ledger) reserve(e *entry, rules zedrules.Permissions) error {
	parts := digests(*e.grant)
	completes := func(need engine.Grant) bool { return l.completes(*e.grant, need, rules) }
	l.mu.Lock()
	defer l.mu.Unlock()
	if err := l.restore(); err != nil {
		return err
	}
	for _, other := range l.entries {
		if time.Now().Before(other.until) && (slices.Contains(parts, other.barred) || slices.ContainsFunc(other.needs, completes)) {
			return errWaiting
		}
	}
	l.add(e)
	return nil
}

// completes reports whether Zed would have all that a waiting call needs, with one
// more grant beside the others and the user's own rules.
func (l *ledger) completes(grant, need engine.Grant, rules zedrules.Permissions) bool {
	if !overlaps(grant, need) {
		return false
	}
	set := zedrules.Compile(rules)
	return !slices.ContainsFunc(need.Texts, func(text string) bool {
		_, hit := set.Match(need.Tool, zedrules.AlwaysAllow, text)
		return hit == zedrules.Miss && !slices.Contains(grant.Texts, text) && !l.held(engine.Grant{Tool: need.Tool, Texts: []string{text}})
	})
}

// take removes entries of one thread, and ends their grants.
func (l *ledger) take(match func(*entry) bool) (taken []entry) {
	l.mu.Lock()
	l.entries = slices.DeleteFunc(l.entries, func(e *entry) bool {
		if match(e) {
			taken = append(taken, *e)
			return true
		}
		return false
	})
	l.mu.Unlock()
	for _, e := range taken {
		if e.remove != nil {
			e.remove()
		}
	}
	if slices.ContainsFunc(taken, func(e entry) bool { return len(e.stored()) > 0 }) {
		l.save(taken[0].thread)
	}
	return taken
}

// settle ends a thread's released calls: Zed sends its next request only once all are over.
func (g *Gateway) settle(t *thread) {
	for _, e := range g.released.take(func(e *entry) bool { return e.thread == t.id }) {
		if e.waits {
			g.options.Gate.ClosedInZed(e.record, t.ran(e.call))
		}
	}
}

// ran reports whether a call of the last round got past Zed's prompt. It counts one
// whose result was compacted away, so that the gate takes its files as written.
func (t *thread) ran(c wire.Call) bool {
	round := t.lastRound()
	i := slices.IndexFunc(round, func(past pastCall) bool { return c.ID != "" && past.ID == c.ID })
	if i < 0 {
		i = slices.IndexFunc(round, func(past pastCall) bool { return past.Name == c.Name && canonical(past.Input) == canonical(c.Input) })
	}
	if i < 0 {
		return t.summary != ""
	}
	// Some dialects wrap Zed's words in JSON.
	result := round[i].result.Text()
	start := result[:min(len(result), 60)]
	return !strings.Contains(start, "denied by user") && !strings.Contains(start, "Tool canceled by user")
}
