package acp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"chaperone/app/api"
)

// ask is one permission request of the agent's.
type ask struct {
	message
	session *session
	callID  string
	call    *toolCall
	token   string
	// stop ends the wait for the service.
	stop context.CancelFunc

	// deciding is true while the service has a say.
	deciding bool
	// inZed is true while Zed has the request and owes an answer.
	inZed bool
	// zedAnswer is that answer, while it is held for the service to confirm.
	zedAnswer *message
	// closed is true once the agent has its answer. Any later one is dropped.
	closed bool
}

// lateFacts is how long an ask waits for facts that the agent sends after it.
const lateFacts = 20 * time.Second

const cancelled = `{"outcome":{"outcome":"cancelled"}}`

func selected(option gjson.Result) string {
	return `{"outcome":{"outcome":"selected","optionId":` + option.Get("optionId").Raw + `}}`
}

// options lists the ask's options of one kind. Their order and IDs vary by agent.
func (a *ask) options(kind string) []gjson.Result {
	return slices.DeleteFunc(a.params.Get("options").Array(), func(option gjson.Result) bool {
		return option.Get("kind").Str != kind || option.Get("optionId").Type != gjson.String
	})
}

// onceOnly is the request without its "always" options, which would let the
// agent skip Chaperone from then on. They stay if nothing else can allow.
func (a *ask) onceOnly() string {
	if len(a.options("allow_once")) == 0 {
		return a.line
	}
	var kept []string
	for _, option := range a.params.Get("options").Array() {
		if option.Get("kind").Str != "allow_always" {
			kept = append(kept, option.Raw)
		}
	}
	return set(a.line, "params.options", jsonArray(kept))
}

// allows reports whether Zed's answer picks an option that allows.
func (a *ask) allows(answer message) bool {
	outcome := answer.result.Get("outcome")
	return outcome.Get("outcome").Str == "selected" &&
		slices.ContainsFunc(slices.Concat(a.options("allow_once"), a.options("allow_always")), func(option gjson.Result) bool {
			return option.Get("optionId").Str == outcome.Get("optionId").Str
		})
}

func (p *proxy) permission(m message) {
	if !json.Valid([]byte(m.line)) {
		p.toZed.send(m.line)
		return
	}
	if p.asks[m.id] != nil {
		// Zed's answer to the earlier request could be taken for this one's.
		p.toAgent.send(failure(m.id, invalidParams, "Chaperone: this request's ID is still in use."))
		return
	}
	ctx, stop := context.WithCancel(p.ctx)
	a := &ask{message: m, session: p.sessionOf(m), token: rand.Text(), stop: stop, deciding: true}
	asked := m.params.Get("toolCall")
	a.callID = asked.Get("toolCallId").Str
	if a.session.calls[a.callID] == nil && asked.IsObject() && a.callID != "" {
		// Zed would have learnt of the call from this request, which it may never get.
		card := set(asked.Raw, "sessionUpdate", `"tool_call"`)
		if asked.Get("title").Type != gjson.String {
			card = set(card, "title", `"Tool call"`)
		}
		p.toZed.send(notification("session/update", object{"sessionId": a.session.id, "update": json.RawMessage(card)}))
	}
	a.call = a.session.call(a.callID)
	p.asks[m.id] = a
	if a.call.status == "failed" && p.agent.failsOpenAsks {
		p.withdraw(a)
		return
	}
	p.working.Go(func() { p.decide(ctx, a) })
}

// decide takes an ask to its end, or to Zed's prompt.
func (p *proxy) decide(ctx context.Context, a *ask) {
	p.mu.Lock()
	defer p.mu.Unlock()
	r := p.readWhole(ctx, a)
	s := a.session.owner()
	key := ""
	if r.repeats {
		key = encode(r.calls)
	}
	verdict, err := api.StepResult{Runs: true}, error(nil)
	if !a.closed && len(r.calls) > 0 && (key == "" || key != a.call.approved) {
		step := api.Step{
			Prompt: p.promptOf(s), Token: a.token, Workspace: a.session.roots,
			Calls: r.calls, Earlier: slices.Clone(s.earlier), Mode: s.panel.mode,
		}
		told := s.told
		p.mu.Unlock()
		if told != nil {
			<-told
		}
		verdict, err = p.service.Step(ctx, step, api.StepEvents{Asking: func(reason string) { p.asking(a, reason) }})
		p.mu.Lock()
	}
	a.deciding = false
	var refused api.RefusedError
	if errors.As(err, &refused) {
		verdict, err = api.Denied("It could not be checked: "+refused.Reason+"."), nil
	}
	switch {
	case a.closed || ctx.Err() != nil:
	case a.zedAnswer != nil && (err != nil || verdict.Runs):
		a.call.approved = key
		p.passOn(a, *a.zedAnswer)
	case err != nil && a.inZed:
		// The prompt is open already, and now decides alone.
	case err != nil:
		p.sayOnce(s, "The service is not running, so Zed asks you about each action. Start Chaperone to have it decide.")
		p.showInZed(a, a.line)
	case !verdict.Runs:
		p.deny(a, r, verdict)
	case r.question || len(a.options("allow_once")) != 1:
		// Only a person can choose among these options.
		p.showInZed(a, a.onceOnly())
	default:
		a.call.approved = key
		if s.turn != nil {
			s.turn.fruitless = 0
		}
		p.answer(a, success(a.id, selected(a.options("allow_once")[0])), "in_progress")
	}
}

// readWhole translates an ask, and waits a while for facts that are still to come.
func (p *proxy) readWhole(ctx context.Context, a *ask) reading {
	ctx, cancel := context.WithTimeout(ctx, lateFacts)
	defer cancel()
	for {
		r := p.agent.readAsk(a.session, a.call, a.params)
		if !r.early || ctx.Err() != nil {
			// What is remembered of the call once it has run includes what only the ask said.
			if !p.agent.asksInPart {
				*a.call = a.call.patch(a.params.Get("toolCall"))
			}
			return r
		}
		if a.call.updated == nil {
			a.call.updated = make(chan struct{})
		}
		updated := a.call.updated
		p.mu.Unlock()
		select {
		case <-updated:
		case <-ctx.Done():
		}
		p.mu.Lock()
	}
}

// asking opens Zed's prompt beside the notification.
func (p *proxy) asking(a *ask, reason string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !a.closed {
		p.say(a.session, reason)
		p.showInZed(a, a.onceOnly())
	}
}

func (p *proxy) showInZed(a *ask, line string) {
	if !a.inZed {
		a.inZed = true
		p.toZed.send(line)
	}
}

// answeredInZed takes Zed's answer. A refusal holds at once. An approval waits
// for the service, which knows whether a denial came first.
func (p *proxy) answeredInZed(a *ask, answer message) {
	if !a.inZed {
		return
	}
	a.inZed = false
	allowed := a.allows(answer)
	switch {
	case a.closed:
		delete(p.asks, a.id)
	case !a.deciding:
		p.passOn(a, answer)
	case answer.result.Get("outcome.outcome").Str != "selected":
		p.passOn(a, answer)
	default:
		stop := a.stop
		if allowed {
			a.zedAnswer = &answer
		} else {
			a.stop = func() {} // the service must hear of the refusal before it sees the call dropped
			p.passOn(a, answer)
		}
		p.working.Go(func() {
			ctx, cancel := context.WithTimeout(p.ctx, quickCall)
			defer cancel()
			if p.service.ClosedInZed(ctx, a.token, allowed) != nil || !allowed {
				p.abandon(a, stop)
			}
		})
	}
}

// abandon stops waiting for the service. An approval that it could not confirm is dropped.
func (p *proxy) abandon(a *ask, stop context.CancelFunc) {
	// The service's own end of the step comes at once if it is alive or dead, and never if it hangs.
	time.AfterFunc(quickCall, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.withdraw(a)
		stop()
	})
}

// passOn gives the agent the user's own answer. After a refusal the agent does as it would without Chaperone.
func (p *proxy) passOn(a *ask, answer message) {
	if t := a.session.owner().turn; t != nil && a.allows(answer) {
		t.fruitless = 0
	} else if t != nil {
		t.stopped = true
	}
	p.answer(a, answer.line, "")
}

// deny refuses an ask, and sees to it that the agent learns why.
func (p *proxy) deny(a *ask, r reading, verdict api.StepResult) {
	line := success(a.id, cancelled)
	if refusals := a.options("reject_once"); len(refusals) > 0 {
		// Codex's "decline" goes on with the turn, where its "cancel" ends it.
		best := max(0, slices.IndexFunc(refusals, func(option gjson.Result) bool { return option.Get("optionId").Str == "decline" }))
		line = success(a.id, selected(refusals[best]))
	}
	if t := a.session.owner().turn; p.agent.readsErrors {
		line = failure(a.id, internalError, verdict.Message)
	} else if t != nil && (p.agent != general || t.isNew(r)) {
		t.reasons = append(t.reasons, "Denied: "+clip(a.call.patch(a.params.Get("toolCall")).title, 200)+"\n"+verdict.Message)
	}
	p.say(a.session, "Not run. "+verdict.Reason)
	p.answer(a, line, "failed")
}

// withdraw ends an ask that nobody is to answer any more.
func (p *proxy) withdraw(a *ask) { p.answer(a, success(a.id, cancelled), "failed") }

// answer sends the agent its one answer. If Zed's prompt is still open, it
// closes it, and shows the call with the given status.
func (p *proxy) answer(a *ask, line, status string) {
	if a.closed {
		return
	}
	a.closed = true
	a.stop()
	if a.inZed {
		// Newer versions of Zed close a prompt on the first of these, older ones on the second.
		p.toZed.send(notification("$/cancel_request", object{"requestId": json.RawMessage(a.id)}))
		p.updateZed(a.session, object{"sessionUpdate": "tool_call_update", "toolCallId": a.callID, "status": status})
	} else {
		delete(p.asks, a.id)
	}
	p.toAgent.send(line)
}

func clip(text string, runes int) string {
	for i := range text {
		if runes--; runes < 0 {
			return text[:i] + "…"
		}
	}
	return text
}
