package api_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"chaperone/app/api"
	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/engine"
)

// writes is a step that writes these files of the project.
func (w *world) writes(names ...string) api.Step {
	step := api.Step{Token: rand.Text(), Workspace: []string{w.project}}
	step.Agent, step.ID, step.Key = "codex-acp", "s1", "first-key"
	for _, name := range names {
		input := fmt.Sprintf(`{"path":%q}`, filepath.Join(w.project, name))
		step.Calls = append(step.Calls, api.StepCall{Call: engine.Call{Tool: "write_file", Input: json.RawMessage(input)}})
	}
	return step
}

// run decides a step, calling asked if a person is needed.
func (w *world) run(step api.Step, asked func()) api.StepResult {
	w.t.Helper()
	verdict, err := w.client.Step(w.t.Context(), step, api.StepEvents{Asking: func(string) { asked() }})
	must(w.t, err)
	return verdict
}

func (w *world) outcomes() (outcomes []history.Outcome) {
	for _, record := range w.records() {
		outcomes = append(outcomes, record.Outcome)
	}
	return outcomes
}

func TestStepWithADeniedCallAsksNobody(t *testing.T) {
	w := newWorld(t, `{"mode":"default"}`)
	verdict := w.run(w.writes("a.txt", ".env", "b.txt"), func() { t.Fatal("a person was asked") })
	if verdict.Runs || !strings.Contains(verdict.Message, ".env") || !slices.Equal(w.outcomes(), []history.Outcome{history.Denied}) {
		t.Errorf("%+v, %v", verdict, w.outcomes())
	}
}

func TestOneAnswerInZedCoversAWholeStep(t *testing.T) {
	w := newWorld(t, `{"mode":"default"}`)
	step, asks := w.writes("a.txt", "b.txt", "c.txt"), 0
	verdict := w.run(step, func() {
		asks++
		must(t, w.client.ClosedInZed(t.Context(), step.Token, true))
	})
	if want := slices.Repeat([]history.Outcome{history.Approved}, 3); !verdict.Runs || asks != 1 || !slices.Equal(w.outcomes(), want) {
		t.Errorf("%+v after %d asks, %v", verdict, asks, w.outcomes())
	}
}

func TestNotificationMustAllowEachCallOfAStep(t *testing.T) {
	w := newWorld(t, `{"mode":"default"}`)
	verdict := w.run(w.writes("a.txt", "b.txt"), func() {
		must(t, w.Answer(w.waiting().ID, gate.AllowOnce, ""))
		must(t, w.Answer(w.waiting().ID, gate.Refuse, "not b"))
	})
	if verdict.Runs || !strings.Contains(verdict.Message, "not b") {
		t.Errorf("%+v", verdict)
	}
}

func TestFirstAnswerWins(t *testing.T) {
	w := newWorld(t, `{"mode":"default"}`)
	step := w.writes("a.txt")
	verdict := w.run(step, func() {
		must(t, w.Answer(w.waiting().ID, gate.Refuse, ""))
		must(t, w.client.ClosedInZed(t.Context(), step.Token, true))
	})
	if verdict.Runs {
		t.Error("Zed's late answer lifted a refusal")
	}
}

func TestAnswerInZedIsCheckedAgainstTheNewPolicy(t *testing.T) {
	w := newWorld(t, `{"mode":"default"}`)
	step := w.writes("a.txt")
	verdict := w.run(step, func() {
		w.setPolicy(`{"mode":"plan"}`)
		must(t, w.client.ClosedInZed(t.Context(), step.Token, true))
	})
	if verdict.Runs || verdict.Message == "" {
		t.Errorf("%+v", verdict)
	}
}

func TestOnlyAStepsOwnTokenClosesIt(t *testing.T) {
	w := newWorld(t, `{"mode":"default"}`)
	verdict := w.run(w.writes("a.txt"), func() {
		ask := w.waiting()
		for _, token := range []string{"", ask.ID, ask.Thread, fmt.Sprint(ask.Record)} {
			must(t, w.client.ClosedInZed(t.Context(), token, true))
		}
		must(t, w.Answer(ask.ID, gate.Refuse, ""))
	})
	if verdict.Runs {
		t.Error("the step runs")
	}
}

func TestSocketThreadsHaveTheirOwnPrefix(t *testing.T) {
	w := newWorld(t, `{"mode":"accept-edits"}`)
	step := w.writes("a.txt")
	must(t, w.client.NoteWords(t.Context(), api.Prompt{Session: step.Session, Words: []string{"add a file"}}))
	w.run(step, nil)
	if record := w.records()[0]; !strings.HasPrefix(record.Thread, "socket:codex-acp:s1#") || record.Request != "add a file" || w.seen.Load() != "codex-acp" {
		t.Errorf("%+v, seen %v", record, w.seen.Load())
	}
	step.Agent = engine.AgentZed
	if _, err := w.client.Step(t.Context(), step, api.StepEvents{}); err == nil {
		t.Error("a step passed for Zed's own agent")
	}
}

func TestWordsBelongToTheClientThatHasTheKey(t *testing.T) {
	w := newWorld(t, `{"mode":"accept-edits"}`)
	says := func(session api.Session, words ...string) string {
		step := w.writes("a.txt")
		step.Session, step.Words = session, words
		w.run(step, nil)
		record := w.records()[0]
		if session.Key != "" && strings.Contains(fmt.Sprint(record), session.Key) {
			t.Errorf("the record holds the key: %+v", record)
		}
		return strings.Join(w.Case(t.Context(), gate.Request{Thread: record.Thread}).User, ", ")
	}
	for i, row := range []struct {
		id, key   string
		reopened  bool
		say, want string
	}{
		{"s1", "first-key", false, "never push", "never push"},
		{"s1", "", true, "push", ""},
		{"s1", "other-key", false, "push", "push"},
		{"s1", "third-key", true, "push now", "push, push now"},
		{"s1", "first-key", false, "tidy up", "never push, tidy up"},
		{"s10", "first-key", true, "elsewhere", "elsewhere"},
		{"s1", "after-restart", true, "go on", "never push, tidy up, go on"},
		{"s1", "other-key", true, "push again", "push, push again"},
		{"s1", "after-restart", true, "finish", "never push, tidy up, go on, finish"},
	} {
		if got := says(api.Session{Agent: "codex-acp", ID: row.id, Key: row.key, Reopened: row.reopened}, row.say); got != row.want {
			t.Errorf("row %d: the thread holds %q, want %q", i, got, row.want)
		}
	}
}

func TestBypassIsOfferedAndObeyedOnlyOnceUnlocked(t *testing.T) {
	for _, unlocked := range []bool{false, true} {
		w := newWorld(t, fmt.Sprintf(`{"mode":"plan","bypass_enabled":%v,"modes":{"night":{"read":"allow"}}}`, unlocked))
		modes, err := w.client.Modes(t.Context())
		must(t, err)
		offers := func(name string) bool {
			return slices.ContainsFunc(modes, func(m api.Mode) bool { return m.Name == name })
		}
		step := w.writes("a.txt")
		step.Mode = "bypass"
		verdict := w.run(step, func() { must(t, w.client.ClosedInZed(t.Context(), step.Token, false)) })
		if !offers("night") || offers("bypass") != unlocked || verdict.Runs != unlocked {
			t.Errorf("unlocked %v: %+v, %v", unlocked, verdict, modes)
		}
	}
}

func TestAStepThatDidNotRunIsNotRecordedAsAllowed(t *testing.T) {
	w := newWorld(t, `{"mode":"accept-edits"}`)
	step := w.writes("a.txt", "b.txt")
	w.run(step, nil)
	must(t, w.client.Dropped(t.Context(), step.Token))
	if want := []history.Outcome{history.Cancelled, history.Cancelled}; !slices.Equal(w.outcomes(), want) {
		t.Errorf("got %v", w.outcomes())
	}

	w = newWorld(t, `{"mode":"default"}`)
	w.run(w.writes("a.txt", "b.txt"), func() {
		must(t, w.Answer(w.waiting().ID, gate.AllowOnce, ""))
		must(t, w.Answer(w.waiting().ID, gate.Refuse, ""))
	})
	if want := []history.Outcome{history.Refused, history.Cancelled}; !slices.Equal(w.outcomes(), want) {
		t.Errorf("got %v", w.outcomes())
	}
}

func TestARepeatedStepIsCheckedAgainButNotAskedAgain(t *testing.T) {
	w := newWorld(t, `{"mode":"default"}`)
	first, asks := w.writes("a.txt"), 0
	repeat := func(name string) api.StepResult {
		step := w.writes(name)
		step.Repeats = first.Token
		return w.run(step, func() {
			asks++
			must(t, w.Answer(w.waiting().ID, gate.Refuse, ""))
		})
	}
	w.run(first, func() { must(t, w.Answer(w.waiting().ID, gate.AllowOnce, "")) })
	if !repeat("a.txt").Runs || asks > 0 || len(w.records()) != 1 {
		t.Fatalf("%d asks, %v", asks, w.outcomes())
	}
	if repeat("b.txt").Runs || asks != 1 {
		t.Error("another call passed for a repeat")
	}
	w.setPolicy(`{"mode":"plan"}`)
	if repeat("a.txt").Runs || w.outcomes()[1] != history.Denied {
		t.Errorf("the approval outlived the policy: %v", w.outcomes())
	}
}
