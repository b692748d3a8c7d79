package api

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/engine"
)

// threadPrefix keeps socket clients out of the threads of the other ways in.
const threadPrefix = "socket:"

// maxCalls is the most calls in one [Step].
const maxCalls = 2000

// Session names a conversation with an external agent.
type Session struct {
	// Agent is the agent's name in Zed's settings.
	Agent string `json:"agent"`
	// ID is the agent's own name for the conversation.
	ID string `json:"session"`
	// Key is the client's secret. The agent knows the ID, so only the key keeps its
	// commands from speaking as the user. Without one, nothing is remembered.
	Key string `json:"key"`
	// Reopened is true for a session that began before this client did.
	Reopened bool `json:"reopened,omitempty"`
}

// family starts the name of each client's thread for the session.
func (s Session) family() string { return threadPrefix + s.Agent + ":" + s.ID + "#" }

// thread names the client's own thread, and does not give away its key.
func (s Session) thread() string {
	if s.ID == "" || s.Key == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(s.Key))
	return fmt.Sprintf("%s%x", s.family(), sum[:16])
}

// Prompt is what the user has typed in a session, oldest first.
type Prompt struct {
	Session
	Words []string `json:"words"`
}

// Step is one permission request of an external agent. Its calls, such as the
// files of one patch, run together or not at all.
type Step struct {
	Prompt
	// Token is the client's random name for this step, by which it reports Zed's answer.
	Token     string        `json:"token"`
	Workspace []string      `json:"workspace"`
	Calls     []StepCall    `json:"calls"`
	Earlier   []engine.Call `json:"earlier,omitempty"`
	// Mode is the one chosen in Zed's panel, if any.
	Mode string `json:"mode,omitempty"`
}

// StepCall is a call with the fields of [engine.Action] that depend on the agent.
type StepCall struct {
	engine.Call
	Shell   string   `json:"shell,omitempty"`
	MayBe   []string `json:"may_be,omitempty"`
	Unclear string   `json:"unclear,omitempty"`
}

// StepResult is the end of a [Step].
type StepResult struct {
	Runs bool `json:"runs"`
	// Reason says why the step does not run, and Message tells the agent that and
	// what to do next. Both are empty if the user refused in Zed.
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// Denied is the verdict for a reason that does not come from the gate's own answer.
func Denied(reason string) StepResult {
	return StepResult{Reason: reason, Message: "Chaperone did not run this call. " + reason}
}

// event is a line of the reply to a step: at most one with Asking, then one with Result.
type event struct {
	// Asking is why a person is asked.
	Asking *string     `json:"asking,omitempty"`
	Result *StepResult `json:"verdict,omitempty"`
}

// closing reports the answer that a step got in Zed's prompt. It changes the
// verdict for no one but the client that made the step, which could ignore it anyway.
type closing struct {
	Token   string `json:"token"`
	Allowed bool   `json:"allowed"`
}

func (s *Server) noteWords(w http.ResponseWriter, r *http.Request) {
	var prompt Prompt
	if !readJSON(w, r, &prompt) {
		return
	}
	s.seen(prompt.Agent)
	s.carryOver(prompt.Session)
	if prompt.thread() != "" && len(prompt.Words) > 0 {
		s.options.Gate.NoteWords(prompt.thread(), prompt.Words)
	}
	reply(w, http.StatusOK, struct{}{})
}

// carryOver keeps the user's earlier words, and their boundaries, in a reopened session.
func (s *Server) carryOver(session Session) {
	if thread := session.thread(); thread != "" && session.Reopened {
		s.options.Gate.CarryOver(thread, session.family())
	}
}

func (s *Server) seen(agent string) {
	if s.options.Seen != nil {
		s.options.Seen(agent)
	}
}

func (s *Server) closedInZed(w http.ResponseWriter, r *http.Request) {
	var c closing
	if !readJSON(w, r, &c) {
		return
	}
	if answer, ok := s.steps.Load(c.Token); ok {
		cause := gate.ErrDeniedInZed
		if c.Allowed {
			cause = gate.ErrAllowedInZed
		}
		answer.(context.CancelCauseFunc)(cause)
	}
	reply(w, http.StatusOK, struct{}{})
}

func (s *Server) step(w http.ResponseWriter, r *http.Request) {
	var step Step
	if !readJSON(w, r, &step) {
		return
	}
	if len(step.Calls) == 0 || len(step.Calls) > maxCalls {
		refuse(w, http.StatusBadRequest, fmt.Errorf("a step has from 1 to %d calls", maxCalls))
		return
	}
	if (engine.Action{Agent: step.Agent}).Native() {
		refuse(w, http.StatusBadRequest, errors.New("a step needs the name of an external agent"))
		return
	}
	zed, answer := context.WithCancelCause(context.Background())
	defer answer(nil)
	if _, taken := s.steps.LoadOrStore(step.Token, answer); taken {
		refuse(w, http.StatusBadRequest, errors.New("the token is in use"))
		return
	}
	defer s.steps.Delete(step.Token)
	s.carryOver(step.Session)

	w.Header().Set("Content-Type", "application/x-ndjson")
	told := false
	asking := func(reason string) {
		if !told {
			told = true
			writeLine(w, event{Asking: &reason})
			_ = http.NewResponseController(w).Flush() // a client that has left cancels the context
		}
	}
	verdict := StepResult{Runs: true}
	for _, request := range s.strictestFirst(r.Context(), step.requests()) {
		if verdict = s.decideBeside(r.Context(), zed, request, asking); !verdict.Runs {
			break
		}
	}
	writeLine(w, event{Result: &verdict})
}

func (step Step) requests() []gate.Request {
	requests, thread := make([]gate.Request, len(step.Calls)), step.thread()
	for i, c := range step.Calls {
		requests[i] = gate.Request{
			Action: engine.Action{
				Agent: step.Agent, Call: c.Call, Workspace: step.Workspace,
				Shell: c.Shell, MayBe: c.MayBe, Unclear: c.Unclear,
			},
			Thread: thread, User: step.Words, Earlier: step.Earlier, Mode: step.Mode,
		}
	}
	return requests
}

// strictestFirst orders a step's calls so that nobody is asked about a step that
// is then denied, and no call is recorded as allowed in a step that never runs.
func (s *Server) strictestFirst(ctx context.Context, requests []gate.Request) []gate.Request {
	if len(requests) == 1 {
		return requests
	}
	order := []engine.Verdict{engine.Review, engine.Ask, engine.Allow}
	ranked := make([][]gate.Request, 1+len(order))
	for _, request := range requests {
		rank := 1 + slices.Index(order, s.options.Gate.Try(ctx, request, false).Verdict)
		ranked[rank] = append(ranked[rank], request)
	}
	return slices.Concat(ranked...)
}

// decideBeside decides one call while Zed's prompt may be open for its whole
// step. The context zed ends when that prompt is answered.
func (s *Server) decideBeside(ctx, zed context.Context, request gate.Request, asking func(reason string)) StepResult {
	call, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// Zed's answer stands in for a person's only: it must not cut a review short.
	request.OnAsk = func(ask gate.Ask) {
		asking(ask.Decision.Reason)
		context.AfterFunc(zed, func() { cancel(context.Cause(zed)) })
	}
	result := s.options.Gate.Decide(call, request)
	switch {
	case errors.Is(context.Cause(zed), gate.ErrDeniedInZed):
		return StepResult{}
	case result.Runs():
		return StepResult{Runs: true}
	case result.Outcome != history.InZed || !errors.Is(context.Cause(zed), gate.ErrAllowedInZed):
		return StepResult{Reason: result.Decision.Reason, Message: result.Message}
	}
	// The policy may have changed while the prompt was open.
	if now := s.options.Gate.Try(ctx, request, false); now.Verdict.Strictness() > engine.Ask.Strictness() {
		return Denied(now.Reason)
	}
	return StepResult{Runs: true}
}
