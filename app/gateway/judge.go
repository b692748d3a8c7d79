package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"chaperone/app/gate"
	"chaperone/app/gateway/wire"
	"chaperone/app/history"
	"chaperone/engine"
)

const (
	// maxCalls is how many calls of one reply are judged. The rest are refused.
	maxCalls = 128
	// maxEarlier is how many of a thread's earlier calls the gate is told of.
	maxEarlier = 50
)

// Gate is what the gateway needs of a [gate.Gate].
type Gate interface {
	Decide(context.Context, gate.Request) gate.Result
	Try(ctx context.Context, request gate.Request, review bool) engine.Decision
	NoteWords(thread string, words []string)
	ClosedInZed(record int64, ran bool)
}

// Grants is what the gateway needs of a [settingswatch.Grants].
type Grants interface {
	Add(context.Context, engine.Grant) (remove func(), err error)
	Covers(engine.Grant) bool
}

// held is a call that waits to be released.
type held struct {
	wire.Call
	request gate.Request
	result  gate.Result
	// rules is what the rules alone said before anything in the reply was decided.
	rules engine.Decision
	// refusal is set for a call that will not run, and tells the agent why.
	refusal string
}

// judge returns the calls that Zed gets in place of a reply's own. ok is false if
// the turn was stopped.
//
// Zed starts each call as it arrives, so none is released until all are answered.
// Their order holds, they share one wait for their grants, and no grant ages while
// a person thinks about another call.
func (t *turn) judge(calls []wire.Call, cut bool) (release []wire.Call, ok bool) {
	if len(calls) == 0 {
		return nil, true
	}
	thread := t.thread()
	all := make([]*held, len(calls))
	for i, c := range calls {
		all[i] = &held{Call: c, refusal: t.fault(c, i, cut)}
	}
	if open := slices.DeleteFunc(slices.Clone(all), func(h *held) bool { return h.refusal != "" }); len(open) > 0 {
		thread.begin(calls)
		t.prepare(thread, open)
		t.decide(open)
		t.clearWay(thread, open)
	}
	if t.ctx.Err() != nil {
		return nil, false
	}
	for _, h := range all {
		if h.refusal != "" {
			h.Call = replaceWithStandIn(h.Call, h.refusal)
		} else {
			thread.starts(h.Call)
		}
		release = append(release, h.Call)
	}
	return release, true
}

// fault says why a call is not worth the gate's time, as Zed could not run it as meant.
func (t *turn) fault(c wire.Call, position int, cut bool) string {
	switch {
	case t.thread() == nil:
		return "This call was not run: no tools are on offer in this request."
	case cut:
		return "This call was not run: your reply was cut off before its end. Make the call again, in smaller steps if it is large."
	case position >= maxCalls:
		return fmt.Sprintf("This call was not run: one reply may hold up to %d calls. Make it again in your next reply.", maxCalls)
	case !slices.Contains(t.request.Tools, c.Name):
		return fmt.Sprintf("This call was not run: no tool named %.80q is on offer.", c.Name)
	}
	if err := wire.CheckInput(c.Input); err != nil {
		return fmt.Sprintf("This call was not run, because its input cannot be read: %v. Mend it and make the call again.", err)
	}
	return ""
}

func (t *turn) prepare(thread *thread, calls []*held) {
	names := sync.OnceValue(func() toolNames { return t.toolNames(t.request.Tools, t.roots) })
	action := func(c wire.Call) engine.Action {
		a := engine.Action{Agent: engine.AgentZed, Call: engine.Call{Tool: c.Name, Input: []byte(c.Input)}, Workspace: t.roots, Shell: t.shell}
		if !engine.Known(c.Name) {
			a.Tool, a.MayBe = names().resolve(c.Name)
		}
		return a
	}
	var earlier []engine.Call
	for _, past := range thread.calls[max(0, len(thread.calls)-maxEarlier):] {
		if json.Valid([]byte(past.Input)) {
			earlier = append(earlier, action(past.Call).Call)
		}
	}
	for _, h := range calls {
		h.request = gate.Request{
			Action: action(h.Call), Thread: thread.key(), User: thread.words, Earlier: slices.Clip(earlier),
			HandOff: func(d engine.Decision) bool {
				return names().certain(h.Name) && t.released.clear(needsOf(h.request.Action, d))
			},
			OnAsk: func(ask gate.Ask) {
				if !ask.InZed {
					t.say(askNotice(ask))
				}
			},
		}
		earlier = append(earlier, h.request.Call)
	}
}

// decide asks the gate about all calls at once. An answer can go stale before the
// release: another call may rewrite the script that this one runs, or the user may
// tighten the policy while a person is asked. Such a call is decided again.
func (t *turn) decide(calls []*held) {
	rules := func(h *held) engine.Decision { return t.options.Gate.Try(t.ctx, h.request, false) }
	if len(calls) > 1 {
		for _, h := range calls {
			h.rules = rules(h)
		}
	}
	for pending := calls; len(pending) > 0 && t.ctx.Err() == nil; {
		each(pending, func(h *held) {
			h.result = t.options.Gate.Decide(t.ctx, h.request)
			if !h.result.Runs() && h.result.Outcome != history.InZed {
				t.deny(h)
			}
		})
		// The gate itself checks a lone call again when its answer comes.
		if len(calls) == 1 {
			return
		}
		pending = nil
		for _, h := range calls {
			if h.refusal != "" {
				continue
			}
			// A verdict can get stricter only three times, and a reply writes only so many files, so this ends.
			if now := rules(h); h.stale(now) {
				t.unwait(h)
				h.rules, pending = now, append(pending, h)
			}
		}
	}
}

// stale reports whether the rules are stricter now, or call for a review of
// something that they did not know when the call was allowed without a person.
func (h *held) stale(now engine.Decision) bool {
	if now.Verdict.Strictness() > h.rules.Verdict.Strictness() {
		return true
	}
	if now.Verdict != engine.Review || h.result.Decision.Verdict != engine.Allow || h.result.Outcome == history.Approved {
		return false
	}
	before := findings(h.rules)
	return slices.ContainsFunc(findings(now), func(finding string) bool { return !slices.Contains(before, finding) })
}

// findings lists a decision's kinds and its notes for the reviewer.
func findings(d engine.Decision) (all []string) {
	for _, kind := range d.Kinds {
		all = append(all, string(kind))
	}
	for _, part := range d.Parts {
		all = append(all, part.Notes...)
	}
	return all
}

func each(calls []*held, do func(*held)) {
	var group sync.WaitGroup
	for _, h := range calls[1:] {
		group.Go(func() { do(h) })
	}
	do(calls[0])
	group.Wait()
}

// deny refuses a call as the gate has, and tells the user why, unless it was their own answer.
func (t *turn) deny(h *held) {
	h.refusal = cmp.Or(h.result.Message, "Chaperone denied this call.")
	switch h.result.Outcome {
	case history.Denied:
		t.say(notice("denied", h.request.Call, h.result.Decision.Reason))
	case history.Unanswered:
		t.say(notice("denied", h.request.Call, "Nobody answered in time."))
	}
}

// unwait tells the gate that a call which it left to Zed's prompt will not get there.
func (t *turn) unwait(h *held) {
	if h.result.Outcome == history.InZed {
		t.options.Gate.ClosedInZed(h.result.Record, false)
	}
	h.result.Outcome = history.Cancelled
}

// clearWay sees to it that Zed prompts for the calls that are left to its prompt, and for no others.
func (t *turn) clearWay(thread *thread, calls []*held) {
	each(calls, func(h *held) {
		if h.result.Outcome != history.InZed {
			return
		}
		e := &entry{thread: thread.id, call: h.Call, record: h.result.Record, needs: needsOf(h.request.Action, h.result.Decision)}
		if !t.released.handOff(t.ctx, e) {
			t.released.take(func(other *entry) bool { return other == e })
			t.unwait(h)
			h.refusal = "This call was not run: it needs the user's answer, and Zed could not be made to ask. Make it again."
		}
	})
	each(calls, func(h *held) {
		decision := h.result.Decision
		if h.refusal != "" || decision.Verdict != engine.Allow || t.ctx.Err() != nil {
			return
		}
		switch err := t.grant(thread, h); {
		case err == nil:
		case decision.Silent():
			h.refusal = "This call was not run: Zed would prompt for it, and this mode never waits for a person."
			t.say(notice("denied", h.request.Call, "Zed would prompt, and this mode never does: "+err.Error()))
		default:
			t.say(notice("allowed", h.request.Call, "Zed asks all the same: "+err.Error()))
		}
	})
}

// grant writes what keeps Zed from prompting for an allowed call. A tool of an uncertain
// server is granted under each key that it may have, if a person has answered already.
func (t *turn) grant(thread *thread, h *held) error {
	var grants []engine.Grant
	if release := h.result.Decision.Release; release.Grant != nil {
		grants = append(grants, *release.Grant)
	} else if release.Prompts && h.result.Outcome == history.Approved {
		grants = wholeTools(h.request.MayBe)
	}
	errs := make([]error, len(grants))
	var writes sync.WaitGroup
	for i := range grants {
		e := &entry{thread: thread.id, call: h.Call, grant: &grants[i]}
		writes.Go(func() { errs[i] = t.released.grant(t.ctx, e, t.options.Settings().Sources.Zed) })
	}
	writes.Wait()
	return cmp.Or(errs...)
}

// withdraw ends the grants and prompts of calls that were never released.
func (t *turn) withdraw() {
	thread := t.thread()
	if thread == nil {
		return
	}
	for _, e := range t.released.take(func(e *entry) bool { return e.thread == thread.id }) {
		if e.waits {
			t.options.Gate.ClosedInZed(e.record, false)
		}
	}
}
