package gate

import (
	"context"
	"reflect"
	"slices"

	"chaperone/app/history"
	"chaperone/engine"
	"chaperone/engine/effect"
)

// Release is a batch that has left the gate. The way in passes on the calls that
// may run, or calls [Release.Withdraw].
type Release struct {
	// Results holds the answer to each request, in their order.
	Results []Result

	gate  *Gate
	calls []*call
	point *point
}

// checkAgain is the one check before a release. Reviews and people take time, in
// which the policy and the files may change. A call whose answer no longer fits is
// refused, or opened again if there is to be another round.
func (g *Gate) checkAgain(calls []*call, anotherRound bool) {
	for _, c := range calls {
		if c.open() || !c.live() {
			continue
		}
		now := g.rules(c)
		grew := doesMore(now, c.basis)
		lostPrompt := c.inZed != nil && !reflect.DeepEqual(now.Release, c.decision.Release)
		stricter := caution(now) > caution(c.basis)
		newBoundaries := !slices.Equal(g.Settings().Policy.Boundaries, c.boundaries)
		switch {
		case now.Verdict == engine.Deny:
			g.refuse(c, now, history.Denied, "")
		case !grew && !lostPrompt && (c.choice != "" || !stricter && !newBoundaries && !hasNews(now, c.basis)):
			c.decision.Release, c.decision.Contained = now.Release, now.Contained
		case c.choice != "" || !anotherRound:
			now.Reason = "Things changed while the call waited, so the answer no longer fits. Try the call again."
			g.refuse(c, now, history.Denied, "")
		default:
			reason := "The files changed while the reviewer was checking this."
			if newBoundaries {
				reason = "Your standing boundaries changed while the reviewer was checking this."
			}
			g.reopen(c, now, reason)
		}
	}
}

// reopen has a call answered anew. What the reviewer has seen once goes to a person, with the reason.
func (g *Gate) reopen(c *call, now engine.Decision, reason string) {
	g.ledger.drop(func(cl *claim) bool { return cl.call == c })
	c.outcome, c.inZed = "", nil
	if c.model == "" || now.Verdict != engine.Review {
		c.judged.Store(false)
		return
	}
	c.basis, c.boundaries, c.decision = now, g.Settings().Policy.Boundaries, now.Reviewed(engine.Ask, reason)
}

// caution ranks what the rules say of the call itself, leaving aside a question about the sandbox.
func caution(d engine.Decision) int {
	if d.Step == engine.StepSandbox {
		return engine.Allow.Strictness()
	}
	return d.Verdict.Strictness()
}

// doesMore reports whether an action has a kind now that it had not before, or asks more of the sandbox.
func doesMore(now, before engine.Decision) bool {
	widens := now.Release.Widens
	return !widens.Empty() && !reflect.DeepEqual(widens, before.Release.Widens) || slices.ContainsFunc(now.Kinds, func(kind effect.Kind) bool {
		return kind != effect.Read && kind != effect.Edit && !slices.Contains(before.Kinds, kind)
	})
}

// hasNews reports whether a review would now be told something that it was not before.
func hasNews(now, before engine.Decision) bool {
	notes := func(d engine.Decision) (all []string) {
		for _, part := range d.Parts {
			all = append(all, part.Notes...)
		}
		return all
	}
	known := notes(before)
	return now.Verdict == engine.Review && slices.ContainsFunc(notes(now), func(note string) bool { return !slices.Contains(known, note) })
}

// release records the calls that go ahead. The record comes first, so that a crash loses none that ran.
func (g *Gate) release(ctx context.Context, calls []*call) *Release {
	r := &Release{gate: g, calls: calls}
	live := filter(calls, (*call).live)
	switch {
	case ctx.Err() != nil:
		r.cancel(live, "")
	case calls[0].batch.Together && len(live) < len(calls):
		// The refusal speaks for the calls that nobody has heard of yet.
		r.cancel(filter(live, func(c *call) bool { return c.entry != nil }), "Another part of the same step was refused.")
		for _, c := range filter(live, (*call).live) {
			c.outcome = history.Cancelled
		}
	default:
		for _, c := range live {
			c.writes = g.disk.Writes(c.thread.files(), c.decision)
		}
		for _, c := range live {
			g.letGo(c)
		}
	}
	for _, c := range calls {
		r.Results = append(r.Results, c.result())
		c.released.Store(true)
	}
	return r
}

func (g *Gate) letGo(c *call) {
	g.countUses(c)
	if c.choice == AllowForThread {
		c.thread.approve(g.fingerprint(c, c.asked))
	}
	g.record(c)
	if c.outcome == history.InZed {
		// Until Zed tells, the files count as changed by the agent but not as made by it.
		c.thread.wrote(asChanged(c.writes))
		g.listInZed(c)
		return
	}
	c.thread.wrote(c.writes)
}

func asChanged(writes map[string]effect.Origin) map[string]effect.Origin {
	changed := make(map[string]effect.Origin, len(writes))
	for file := range writes {
		changed[file] = effect.Changed
	}
	return changed
}

// Withdraw says that the calls never reached what runs them.
func (r *Release) Withdraw() {
	r.point.discard()
	defer r.gate.changes.Send()
	r.gate.ending.Lock()
	defer r.gate.ending.Unlock()
	r.cancel(filter(r.calls, (*call).live), "It was allowed, but stopped before it ran.")
}

func (r *Release) cancel(calls []*call, note string) {
	for _, c := range calls {
		r.gate.refuse(c, c.decision, history.Cancelled, note)
	}
}

// Again repeats the check before the release, for an agent that asks twice about the
// same calls. If one no longer may run, none does, and the result is its refusal.
func (r *Release) Again() Result {
	g := r.gate
	t := g.threads.acquire(r.calls[0].Thread)
	defer g.changes.Send()
	defer g.threads.release(t)
	g.ending.Lock()
	defer g.ending.Unlock()
	for _, c := range r.calls {
		// The thread counts the call's own writes by now, so only a denial tells of a change.
		c.thread = t
		if now := g.rules(c); c.live() && now.Verdict == engine.Deny {
			g.refuse(c, now, history.Denied, "")
		}
		if !c.live() {
			r.cancel(filter(r.calls, (*call).live), "Another part of the same step was refused.")
			return c.result()
		}
	}
	return r.calls[0].result()
}

// refuse ends a call that will not run, and records that. d is the decision that it ends on.
func (g *Gate) refuse(c *call, d engine.Decision, outcome history.Outcome, note string) {
	if c.batch.Conversation != "" {
		g.ledger.drop(func(cl *claim) bool { return cl.call == c })
	}
	if c.listed != nil {
		g.unlist(c.listed)
	}
	c.decision, c.outcome, c.note = d, outcome, note
	// The first record keeps the question, so a later denial goes into the note.
	if outcome == history.Denied && c.entry != nil {
		c.note = c.shownReason()
	}
	g.record(c)
}

// result words the call's outcome for the way in.
func (c *call) result() Result {
	result := Result{Outcome: c.outcome, Decision: c.decision}
	if c.entry != nil {
		result.Record = c.entry.id
	}
	if !result.Runs() {
		result.Decision.Reason = c.shownReason()
	}
	if c.live() {
		result.Warning = c.warning
	} else {
		result.Decision, result.Message = refusal(result.Decision, c.outcome, c.note)
	}
	return result
}

// shownReason is the decision's reason as it may appear in a chat.
func (c *call) shownReason() string { return engine.Mask(c.Action, c.decision).Decision.Reason }

// refusal gives the decision and the agent's message for a call that does not run.
func refusal(d engine.Decision, outcome history.Outcome, note string) (engine.Decision, string) {
	const noDetour = " Do not try to reach the same end another way."
	var advice string
	switch d.Verdict = engine.Deny; {
	case outcome == history.Refused && note != "":
		d.Step, d.Reason = engine.StepApproval, "The user denied this, with the note: "+note
	case outcome == history.Refused:
		d.Step, d.Reason = engine.StepApproval, "The user denied this."
		advice = noDetour + " Go on with the rest, or ask the user what they want."
	case outcome == history.Unanswered:
		d.Step, d.Reason = engine.StepApproval, "This needed the user's approval, and nobody answered in time."
		advice = noDetour + " Go on with what you can, and tell the user what is left."
	case outcome == history.Cancelled:
		d.Step, d.Reason = engine.StepApproval, "The turn was stopped before the call could run."
	default:
		advice = " Unless that reason says how to go on, do not try to reach the same end another way: continue with the rest, and tell the user."
	}
	return d, "Chaperone did not run this call. " + d.Reason + advice
}
