package gate

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"chaperone/app/history"
	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/engine/mask"
	"chaperone/engine/printable"
	"chaperone/reviewer"
	"chaperone/reviewer/boundary"
)

// MaxAsks is how many calls may wait for a person at once. One more is denied.
const MaxAsks = 200

// The errors of [Gate.Answer], worded for the person who answered.
var (
	ErrNoSuchAsk = errors.New("this call no longer waits: it was answered, stopped or ran out of time")
	ErrNoHandOff = errors.New("this call cannot be passed on, as Zed would not ask you about it; answer it here")
	ErrInZed     = errors.New("this call waits in Zed; answer it there")
)

// held is a call that waits for a person, here or in Zed.
type held struct {
	Ask
	call *call
	// due is the deadline on the monotonic clock; Deadline is on the wall clock.
	due time.Time
	// answers takes the one answer, and recheck a signal that the settings changed.
	answers chan answer
	recheck chan struct{}

	// A call in Zed has its record, what it will write if it runs, and the timer that unlists it.
	entry  *entry
	writes map[string]effect.Origin
	unlist *time.Timer
}

type answer struct {
	choice Choice
	note   string
}

func (g *Gate) newHeld(c *call, d engine.Decision) *held {
	now := time.Now()
	due := now.Add(g.Settings().Policy.AskTimeout())
	return &held{
		Ask: Ask{
			ID: rand.Text(), Thread: c.Thread, Action: c.Action, Subject: engine.Subject(c.Call),
			Request: c.thread.latest(), Decision: d, Since: now, Deadline: due.Round(0),
		},
		call: c, due: due, answers: make(chan answer, 1), recheck: make(chan struct{}, 1),
	}
}

// expired consults both clocks: the monotonic one stands still while the
// computer sleeps, and the wall clock can be set back.
func (h *held) expired() bool {
	now := time.Now()
	return !now.Before(h.due) || !now.Before(h.Deadline)
}

// list adds a call to the waiting ones, unless there are too many.
func (g *Gate) list(h *held) bool {
	defer g.changes.Send()
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.waiting) >= MaxAsks {
		return false
	}
	g.waiting = append(g.waiting, h)
	return true
}

// unlist removes a call from the waiting ones. It reports true to one caller
// only, who thereby has the say on how the wait ends.
func (g *Gate) unlist(h *held) bool {
	defer g.changes.Send()
	g.mu.Lock()
	defer g.mu.Unlock()
	i := slices.Index(g.waiting, h)
	if i >= 0 {
		g.waiting = slices.Delete(g.waiting, i, i+1)
	}
	return i >= 0
}

// Asks lists the calls that wait for a person, oldest first.
func (g *Gate) Asks() []Ask {
	g.mu.Lock()
	defer g.mu.Unlock()
	asks := make([]Ask, len(g.waiting))
	for i, h := range g.waiting {
		asks[i] = h.Ask
	}
	return asks
}

// Answer gives a person's answer to the one call that the ID was made for. The
// note goes to the agent with a refusal. Only the window and notifications may call it.
func (g *Gate) Answer(id string, choice Choice, note string) error {
	g.mu.Lock()
	var h *held
	if i := slices.IndexFunc(g.waiting, func(h *held) bool { return h.ID == id }); i >= 0 {
		h = g.waiting[i]
	}
	g.mu.Unlock()
	switch {
	case h == nil || h.expired():
		return ErrNoSuchAsk
	case h.InZed:
		return ErrInZed
	case choice == AnswerInZed && !canHandOff(h.call, g.rules(h.call)):
		return ErrNoHandOff
	case !slices.Contains([]Choice{AllowOnce, AllowForThread, Refuse, AnswerInZed}, choice):
		return fmt.Errorf("%q is no answer to an ask", choice)
	case !g.unlist(h):
		return ErrNoSuchAsk
	}
	h.answers <- answer{choice, note}
	return nil
}

// SettingsChanged ends the asks that the new settings deny, so that nobody is asked in vain.
func (g *Gate) SettingsChanged() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, h := range g.waiting {
		nudge(h.recheck)
	}
}

// ask holds a call until a person answers.
func (g *Gate) ask(ctx context.Context, c *call, d engine.Decision) Result {
	h, e := g.newHeld(c, d), g.entry(c, d)
	h.CanHandOff = canHandOff(c, d)
	c.thread.save(g.History)
	h.Record = g.journal.write(e, history.Waiting, "")
	if !g.list(h) {
		d.Reason = fmt.Sprintf("%d calls are already waiting for an answer.", MaxAsks)
		return g.conclude(c, e, d, history.Denied, d.Reason)
	}
	nudge(h.recheck)
	if c.OnAsk != nil {
		shown := h.Ask
		shown.ID = "" // a way in has no business with it
		c.OnAsk(shown)
	}
	// Waking now and then notices a deadline that passed while the computer slept.
	const nap = 5 * time.Second
	timer := time.NewTimer(min(nap, time.Until(h.due)))
	defer timer.Stop()
	for {
		select {
		case a := <-h.answers:
			return g.answered(c, e, d, a)
		case <-h.recheck:
			if now := g.rules(c); now.Verdict == engine.Deny && g.unlist(h) {
				return g.conclude(c, e, now, history.Denied, now.Reason)
			}
		case <-timer.C:
			if h.expired() && g.unlist(h) {
				return g.conclude(c, e, d, history.Unanswered, "Nobody answered in time.")
			}
			timer.Reset(max(time.Millisecond, min(nap, time.Until(h.due))))
		case <-ctx.Done():
			if !g.unlist(h) {
				return g.answered(c, e, d, <-h.answers)
			}
			return g.withdrawn(c, e, d, context.Cause(ctx))
		}
	}
}

func nudge(changed chan<- struct{}) {
	select {
	case changed <- struct{}{}:
	default:
	}
}

// answered carries out a person's answer, after checking the policy once more.
func (g *Gate) answered(c *call, e *entry, asked engine.Decision, a answer) Result {
	subject, _ := printable.Shorten(e.record.Subject, 300)
	if a.choice == Refuse {
		c.thread.answered(reviewer.Denied(c.Tool, subject, mask.Text(a.note)))
		return g.conclude(c, e, asked, history.Refused, a.note)
	}
	now := g.rules(c)
	asked.Release = now.Release
	switch {
	case now.Verdict == engine.Deny:
		return g.conclude(c, e, now, history.Denied, now.Reason)
	case doesMore(now, asked), a.choice == AnswerInZed && !canHandOff(c, asked):
		asked.Reason = "Things changed while the call waited, so the answer no longer fits. Try the call again."
		return g.conclude(c, e, asked, history.Denied, asked.Reason)
	case a.choice == AnswerInZed:
		return g.leaveToZed(c, e, asked)
	case a.choice == AllowForThread:
		c.thread.approve(g.fingerprint(c, asked))
		c.thread.answered(reviewer.Allowed(c.Tool, subject, true))
		return g.conclude(c, e, asked.Approved("You allowed this for the whole thread."), history.Approved, "Allowed for the thread.")
	}
	c.thread.answered(reviewer.Allowed(c.Tool, subject, false))
	return g.conclude(c, e, asked.Approved("You allowed this."), history.Approved, "")
}

// doesMore reports whether an action has a kind now that it had not before.
func doesMore(now, before engine.Decision) bool {
	return slices.ContainsFunc(now.Kinds, func(kind effect.Kind) bool {
		return kind != effect.Read && kind != effect.Edit && !slices.Contains(before.Kinds, kind)
	})
}

// fingerprint identifies an action for "allow for this thread": the same call
// with the same kinds, in the same workspace. For an edit that is the file, whatever is written.
// Where it stands in for a review, it ends when the user may have set another limit.
func (g *Gate) fingerprint(c *call, d engine.Decision) string {
	action := c.Action
	what := gjson.GetBytes(action.Input, `@pretty:{"sortKeys":true}`).Raw
	switch action.Tool {
	case "edit_file", "write_file":
		what = engine.Subject(action.Call)
	case "terminal":
		what = engine.Subject(action.Call) + "\x00" + gjson.GetBytes(action.Input, "cd").Str
	}
	if d.Step == engine.StepReviewer {
		words, answers := c.thread.said()
		what += fmt.Sprintf("\x00%q %q %q", latestLimit(words), reviewer.Notes(answers), g.Settings().Policy.Boundaries)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q %q", action.Agent, action.Tool, what, action.Workspace, d.Kinds, action.Unclear))
	return hex.EncodeToString(sum[:16])
}

// latestLimit returns the last message that might limit anything, or "".
func latestLimit(words []string) string {
	for _, message := range slices.Backward(words) {
		for sentence := range boundary.Sentences(message) {
			if boundary.Possible(sentence) {
				return message
			}
		}
	}
	return ""
}
