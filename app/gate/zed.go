package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"chaperone/app/history"
	"chaperone/engine"
	"chaperone/engine/zedrules"
)

// handOff is the way to leave an ask to one prompt of Zed's.
type handOff struct {
	// grant, if set, takes the call past Zed's rules to the prompt of its sandbox.
	grant *engine.Grant
	// needs lists the grants, any of which would remove the prompt.
	needs []engine.Grant
}

// planHandOff returns nil unless Zed really prompts for the call, as it would otherwise run unasked.
func planHandOff(c *call, d engine.Decision) *handOff {
	release := d.Release
	var widening []engine.Grant
	if grant := release.Widening(); grant != nil {
		widening = append(widening, *grant)
	}
	switch {
	case c.batch.Conversation == "" || c.MayBeUngated || c.settles:
		return nil
	case release.Prompts && release.Grant == nil:
		// No grant removes this prompt, but [Grants.Covers] also tells of a Zed that has missed the rule behind it.
		needs := []engine.Grant{{Tool: c.Tool, Texts: []string{engine.Subject(c.Call)}}}
		if zedrules.IsMCP(c.Tool) {
			needs = wholeTools([]string{c.Tool})
		} else if len(c.MayBe) > 0 {
			needs = wholeTools(c.MayBe)
		}
		return &handOff{needs: append(needs, widening...)}
	case release.Prompts && release.Widens.Empty():
		return &handOff{needs: []engine.Grant{*release.Grant}}
	case release.SandboxPrompts, d.Step == engine.StepSandbox:
		// Where the sandbox is the only question, Zed skips it only for what the user has allowed this thread.
		return &handOff{grant: release.Grant, needs: widening}
	}
	return nil
}

func wholeTools(keys []string) (grants []engine.Grant) {
	for _, key := range keys {
		grants = append(grants, engine.Grant{Tool: key})
	}
	return grants
}

// canHandOff reports whether the ask could be left to Zed now, which it cannot while a grant covers it.
func (g *Gate) canHandOff(c *call, d engine.Decision) bool {
	plan := planHandOff(c, d)
	return plan != nil && g.ledger.clear(plan.needs)
}

// handOff leaves an ask to Zed's prompt, if it can. From then on no grant may cover the call.
func (g *Gate) handOff(c *call) bool {
	plan := planHandOff(c, c.decision)
	if plan == nil || !g.ledger.await(c, plan.needs) {
		return false
	}
	c.outcome, c.inZed = history.InZed, plan
	return true
}

// prepareZed writes the grants that keep Zed from asking what is answered already.
func (g *Gate) prepareZed(ctx context.Context, c *call) {
	release, grants := c.decision.Release, grantsFor(c)
	var err error
	if c.zedIsBehind && c.decision.Silent() && restsOnSettings(c) {
		err = errZedIsBehind
	} else {
		for _, grant := range grants {
			err = cmp.Or(err, g.ledger.grant(ctx, c, grant, g.Settings().Sources.Zed))
		}
	}
	switch {
	case c.inZed != nil || ctx.Err() != nil:
	case err != nil && c.decision.Silent():
		d := c.decision
		d.Verdict, d.Step, d.Reason = engine.Deny, engine.StepZed, "Zed would prompt, and this mode never does. "+engine.Sentence(err.Error())
		g.refuse(c, d, history.Denied, "")
	case err != nil, release.Sandbox, release.Unavoidable() && len(grants) == 0:
		if c.warning = release.Why; err != nil {
			c.warning = engine.Sentence(err.Error())
		}
		// A grant that closes an allowed call's prompt does no harm, so the call needs nothing.
		c.outcome = history.InZed
		g.ledger.await(c, nil)
	}
}

var errZedIsBehind = errors.New("it has missed a change of its settings, and the user must restart it")

// restsOnSettings reports whether it is one of the user's rules, or their sandbox, that spares a call Zed's prompt.
func restsOnSettings(c *call) bool {
	// A grant stands for the rule where the command is wrapped.
	byRule := engine.NeedsRule(c.Tool) && c.decision.Zed == zedrules.Allow && c.decision.Release.Grant == nil
	return byRule || c.Editor.Sandboxed && (c.Tool == "fetch" || !engine.SandboxAsked(c.Call).Empty())
}

// grantsFor lists what to write for a call. A tool of an uncertain server is granted
// under each key that it may have, if a person has answered already.
func grantsFor(c *call) []engine.Grant {
	release := c.decision.Release
	grant, widening := release.Grant, release.Widening()
	if c.inZed != nil {
		grant, widening = c.inZed.grant, nil
	}
	switch {
	case grant != nil && widening != nil:
		return []engine.Grant{{Tool: grant.Tool, Texts: grant.Texts, Hosts: widening.Hosts, WritePaths: widening.WritePaths}}
	case grant != nil || widening != nil:
		return []engine.Grant{*cmp.Or(grant, widening)}
	case release.Prompts && c.outcome == history.Approved:
		return wholeTools(c.MayBe)
	}
	return nil
}

// listInZed shows a released call among the waiting ones, until Zed tells its result or an ask would have run out.
func (g *Gate) listInZed(c *call) {
	h := g.newHeld(c)
	h.InZed, h.Record = true, c.entry.id
	c.listed = h
	g.list(h)
	time.AfterFunc(time.Until(h.due), func() { g.unlist(h) })
}

// Ending is what Zed's next request tells of a call.
type Ending int

// The endings.
const (
	NotSeen       Ending = iota // its result is missing, or says that Zed failed before any prompt
	Ran                         // it got past Zed's prompts
	RefusedByUser               // the user refused it at one of them
	Stopped                     // the user stopped the turn first
)

// Finish ends the released calls of a conversation, as Zed sends its next request only
// once all are over. Their grants go, and their records follow what ending says of each.
func (g *Gate) Finish(conversation string, ending func(id string, input json.RawMessage) Ending) {
	g.endSteps(conversation, ending)
	for _, c := range g.ledger.drop(func(cl *claim) bool { return cl.conversation == conversation && cl.released() }) {
		g.finish(c, ending(c.ID, c.Input))
	}
}

const (
	answeredInZed = "Answered in Zed."
	ranInZed      = "Zed ran this, and does not tell whether it asked first."
)

// finish names a person's answer only where one was seen, or must have been given.
func (g *Gate) finish(c *call, ending Ending) {
	defer g.changes.Send()
	if c.listed != nil {
		defer g.unlist(c.listed)
	}
	t := g.threads.acquire(c.Thread)
	defer g.threads.release(t)
	g.ending.Lock()
	defer g.ending.Unlock()
	release := c.decision.Release
	surelyAsked := release.SandboxPrompts || release.Prompts && !c.MayBeUngated && (release.Grant == nil || c.inZed != nil && c.inZed.grant == nil)
	switch {
	case !c.live():
		return
	case ending == RefusedByUser:
		t.wrote(asChanged(c.writes))
		c.outcome, c.note = history.Refused, answeredInZed
	case c.outcome != history.InZed:
		return
	case ending == Stopped:
		c.outcome, c.note = history.Cancelled, ""
	case ending == NotSeen:
		c.outcome, c.note = history.Unknown, ""
	case surelyAsked:
		c.outcome, c.note = history.Approved, answeredInZed
	case c.choice == AllowOnce || c.choice == AllowForThread:
		c.outcome = history.Approved
	case c.inZed != nil:
		c.outcome, c.note = history.Unknown, ranInZed
	default:
		c.outcome, c.note = history.Allowed, ranInZed
	}
	if ending == Ran {
		t.wrote(c.writes)
	}
	g.record(c)
}
