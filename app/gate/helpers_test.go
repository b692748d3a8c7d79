package gate_test

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/app/testing/scripted"
	"chaperone/app/testing/testkit"
	"chaperone/engine"
	"chaperone/reviewer/reviewing"
	"chaperone/settingswatch"
)

type object = map[string]any

// bench is a gate with real settings and history, and a scripted reviewer.
type bench struct {
	*gate.Gate
	t         *testing.T
	locations settingswatch.Locations
	watcher   *settingswatch.Watcher
	project   string
	model     *httptest.Server
	grants    grants

	mu      sync.Mutex
	judge   func(prompt string) string
	reviews []string
	// weighing, if set, runs while the reviewer is asked whether a message sets a limit.
	weighing func()
}

// grants notes what the gate grants.
type grants struct {
	mu   sync.Mutex
	live []*engine.Grant
}

func (g *grants) Add(_ context.Context, grant engine.Grant) (func(), error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.live = append(g.live, &grant)
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.live = slices.DeleteFunc(g.live, func(other *engine.Grant) bool { return other == &grant })
	}, nil
}

func (g *grants) Covers(engine.Grant) bool { return false }

var must = testkit.Must

func newBench(t *testing.T, policy object) *bench {
	home := t.TempDir()
	b := &bench{t: t, locations: settingswatch.LocateIn(home), project: filepath.Join(home, "shop")}
	must(t, os.Mkdir(b.project, 0o700))
	b.reviewer(func(string) string { return "ask" })
	b.model = httptest.NewServer(scripted.NewReviewer(func(prompt string) (string, string) {
		if strings.HasPrefix(prompt, "BOUNDARY QUESTION") {
			b.mu.Lock()
			meanwhile := b.weighing
			b.mu.Unlock()
			if meanwhile != nil {
				meanwhile()
			}
			return "allow", "No opinion."
		}
		b.mu.Lock()
		judge := b.judge
		b.reviews = append(b.reviews, prompt)
		b.mu.Unlock()
		return judge(prompt), "The script says so."
	}))
	t.Cleanup(b.model.Close)
	var err error
	b.watcher, err = settingswatch.Watch(b.locations)
	must(t, err)
	t.Cleanup(func() { _ = b.watcher.Close() })
	b.restart()
	b.policy(policy)
	return b
}

func (b *bench) restart() {
	if b.Gate != nil {
		must(b.t, b.History.Close())
	}
	store, err := history.Open(b.locations.Database)
	must(b.t, err)
	b.t.Cleanup(func() { _ = store.Close() })
	b.Gate = gate.New(gate.Options{Settings: b.watcher.Current, Reviewer: reviewing.New(b.locations.DataDir), History: store, Grants: &b.grants})
}

// policy puts Auto mode with the scripted reviewer in force, and the given keys over that.
func (b *bench) policy(keys object) {
	policy := object{"mode": "auto", "reviewer": object{"provider": "openai", "url": b.model.URL, "model": "scripted", "allow_unsafe": "scripted"}}
	maps.Copy(policy, keys)
	text, err := json.Marshal(policy)
	must(b.t, err)
	must(b.t, settingswatch.WritePrivate(b.locations.Policy, text))
	b.watcher.Reload()
	if problems := b.watcher.Current().Problems; len(problems) > 0 {
		b.t.Fatal(problems)
	}
}

func (b *bench) reviewer(judge func(prompt string) string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.judge = judge
}

func (b *bench) reviewed() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.reviews
}

func always(decision string) func(string) string { return func(string) string { return decision } }

func denying(pattern string) object {
	return object{"tool_permissions": object{"tools": object{"terminal": object{"always_deny": []object{{"pattern": pattern}}}}}}
}

func (b *bench) call(tool string, input object, words ...string) gate.Request {
	raw, err := json.Marshal(input)
	must(b.t, err)
	return gate.Request{
		Action: engine.Action{Call: engine.Call{Tool: tool, Input: raw}, Workspace: []string{b.project}},
		Thread: "test:1", User: words,
	}
}

func (b *bench) run(command string, words ...string) gate.Request {
	return b.call("terminal", object{"command": command}, words...)
}

// viaGateway marks a request as one of Zed's own agent, for [bench.decide].
func viaGateway(req gate.Request, gated bool) gate.Request {
	req.ID, req.MayBeUngated = "call_1", !gated
	return req
}

// decide takes the end of ctx for the answer in Zed's prompt, if its cause says so.
func (b *bench) decide(ctx context.Context, req gate.Request) gate.Result {
	batch := gate.Batch{Requests: []gate.Request{req}, Prompt: ctx}
	if req.ID != "" {
		batch.Conversation = req.Thread
	}
	turn, stop := context.WithCancel(b.t.Context())
	defer stop()
	context.AfterFunc(ctx, func() {
		if !errors.Is(context.Cause(ctx), gate.ErrAllowedInZed) {
			stop()
		}
	})
	return b.DecideBatch(turn, batch).Results[0]
}

const patience = 30 * time.Second

// expect decides a request that must not wait for a person.
func (b *bench) expect(req gate.Request, want history.Outcome) gate.Result {
	b.t.Helper()
	ctx, cancel := context.WithCancel(b.t.Context())
	defer cancel()
	req.OnAsk = func(gate.Ask) { cancel() }
	result := b.decide(ctx, req)
	if result.Outcome != want {
		b.t.Fatalf("%s: got %s (%s), want %s", req.Input, result.Outcome, result.Decision.Reason, want)
	}
	return result
}

// pending is a call that waits for a person.
type pending struct {
	gate.Ask
	b      *bench
	result chan gate.Result
	cancel context.CancelCauseFunc
}

func (b *bench) hold(req gate.Request) pending {
	b.t.Helper()
	ctx, cancel := context.WithCancelCause(b.t.Context())
	p, asked := pending{b: b, result: make(chan gate.Result, 1), cancel: cancel}, make(chan gate.Ask, 1)
	req.OnAsk = func(shown gate.Ask) {
		if shown.ID != "" {
			b.t.Error("the way in was shown the approval's ID")
		}
		for _, ask := range b.Asks() {
			if ask.Record == shown.Record {
				asked <- ask
			}
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		p.result <- b.decide(ctx, req)
	}()
	b.t.Cleanup(func() { <-done })
	select {
	case ask := <-asked:
		held := p
		held.Ask = ask
		return held
	case <-done:
		// A short wait may be over before this goroutine runs again.
		if len(asked) > 0 {
			held := p
			held.Ask = <-asked
			return held
		}
		result := <-p.result
		b.t.Fatalf("%s did not wait: %s (%s)", req.Input, result.Outcome, result.Decision.Reason)
	case <-time.After(patience):
		b.t.Fatalf("%s was never asked about", req.Input)
	}
	return pending{}
}

// ends waits for the result, and checks that the history agrees with it.
func (p pending) ends(want history.Outcome) gate.Result {
	t := p.b.t
	t.Helper()
	select {
	case result := <-p.result:
		if result.Outcome != want || want != history.InZed && p.b.record(result.Record).Outcome != want {
			t.Fatalf("got %s, recorded as %s, want %s", result.Outcome, p.b.record(result.Record).Outcome, want)
		}
		return result
	case <-time.After(patience):
		t.Fatal("the call still waits")
	}
	return gate.Result{}
}

func (b *bench) record(id int64) history.Record {
	b.t.Helper()
	record, err := b.History.Get(b.t.Context(), id)
	must(b.t, err)
	return record
}
