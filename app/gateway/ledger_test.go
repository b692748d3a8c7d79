package gateway_test

import (
	"os"
	"strings"
	"testing"

	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/app/testing/scripted"
)

func TestAnswerInZed(t *testing.T) {
	eachDialect(t, func(t *testing.T, dialect scripted.Dialect) {
		w := newWorld(t, object{"mode": "default"})
		for result, want := range map[string]history.Outcome{"Permission to run tool denied by user": history.Refused, "output": history.Approved} {
			a := w.agent(dialect)
			w.willCall(terminal("./tool"))
			reply := later(t.Context(), a, "go")
			record := w.ask("./tool").Record
			w.answer("./tool", gate.AnswerInZed)
			wantTools(t, must(reply()), "terminal")
			if w.granted() != "" || !w.ask("./tool").InZed {
				t.Errorf("granted %q, asks %+v", w.granted(), w.gate.Asks())
			}
			must(a.Answer(t.Context(), result))
			if got := w.outcome(record); got != want || len(w.gate.Asks()) > 0 {
				t.Errorf("after %q the record is %s, with asks %+v", result, got, w.gate.Asks())
			}
		}
	})
}

func TestNoGrantCoversACallInZedsPrompt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, object{"mode": "default", "ask_in": "zed"})
	w.write(w.locations.ZedSettings, `{"agent":{"tool_permissions":{"tools":{"terminal":{"always_allow":[{"pattern":"^pwd$"}]}}}}}`)
	waiting := w.agent(scripted.Anthropic)
	w.willCall(terminal("ls && pwd && ./tool"))
	wantTools(t, must(waiting.Say(t.Context(), "first")), "terminal")

	w.write(w.locations.Policy, `{"mode": "autonomous"}`)
	other := w.agent(scripted.Anthropic)
	w.willCall(terminal("ls"))
	must(other.Say(t.Context(), "second"))
	if got := w.granted(); got != "^ls$" {
		t.Errorf("a part of the waiting call alone does no harm, but granted: %q", got)
	}
	w.willCall(terminal("ls && ./tool"))
	reply := must(other.Answer(t.Context()))
	wantTools(t, reply, "terminal")
	wantIn(t, reply.Text, "Zed asks all the same")
	if got := w.granted(); got != "" {
		t.Errorf("granted while a call waits: %q", got)
	}

	must(waiting.Answer(t.Context(), "Permission to run tool denied by user"))
	w.willCall(terminal("./tool"))
	must(other.Answer(t.Context()))
	if got := w.granted(); got != `^\./tool$` {
		t.Errorf("granted once the prompt was closed: %q", got)
	}
}

func TestNoHandOffWhileAGrantCoversTheCall(t *testing.T) {
	t.Parallel()
	w := newWorld(t, object{"mode": "autonomous"})
	w.willCall(terminal("./tool"))
	must(w.agent(scripted.Chat).Say(t.Context(), "first"))

	w.write(w.locations.Policy, `{"mode": "default", "ask_in": "zed"}`)
	w.willCall(terminal("./tool"))
	reply := later(t.Context(), w.agent(scripted.Chat), "second")
	// On a slow machine the grant has expired by now.
	if ask := w.ask("./tool"); w.granted() != "" && (ask.InZed || ask.CanHandOff) {
		t.Errorf("Zed would run this without a prompt: %+v", ask)
	} else if !ask.InZed {
		w.answer("./tool", gate.Refuse)
	}
	must(reply())
}

func TestAnAllowedEscalationLeavesOnlyTheSandboxPrompt(t *testing.T) {
	t.Parallel()
	w := newWorld(t, object{"mode": "autonomous"})
	w.willCall(scripted.Use("terminal", object{"command": "./tool", "cd": "shop", "unsandboxed": true}))
	wantTools(t, must(w.agent(scripted.Chat).Say(t.Context(), "go")), "terminal")
	if w.granted() != `^\./tool$` || !w.ask("./tool").InZed {
		t.Errorf("granted %q, asks %+v", w.granted(), w.gate.Asks())
	}
}

func TestAGrantThatCannotBeWritten(t *testing.T) {
	t.Parallel()
	for mode, want := range map[string]string{"autonomous": "terminal", "never-prompt": standIn} {
		w := newWorld(t, object{"mode": mode})
		w.write(w.locations.ZedGlobal, "{ broken")
		w.willCall(terminal("ls"))
		reply := must(w.agent(scripted.Chat).Say(t.Context(), "go"))
		wantTools(t, reply, want)
		wantIn(t, reply.Text, "settings.json")
	}
}

func TestACallInZedsPromptOutlivesARestart(t *testing.T) {
	t.Parallel()
	for name, call := range map[string]scripted.Call{"terminal": terminal("./tool"), "add": scripted.Use("add", object{})} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, object{"mode": "default", "ask_in": "zed"})
			w.write(w.locations.ZedSettings, `{"context_servers": {"a": {"command": "a"}},
				"agent": {"profiles": {"write": {"context_servers": {"a": {"tools": {"add": true}}}}}}}`)
			waiting, other := w.agent(scripted.Anthropic), w.agent(scripted.Anthropic)
			waiting.Tools, other.Tools = append(waiting.Tools, "add"), append(other.Tools, "add")
			w.willCall(call)
			wantTools(t, must(waiting.Say(t.Context(), "first")), name)

			must(w.history.Clear(t.Context()))
			w.restart(waiting, other)
			w.write(w.locations.Policy, `{"mode": "bypass", "bypass_enabled": true}`)
			w.willCall(call, terminal("ls"))
			wantIn(t, must(other.Say(t.Context(), "second")).Text, "waits in Zed's prompt")
			if got := w.granted(); got != "^ls$" || strings.Contains(string(must(os.ReadFile(w.locations.ZedGlobal))), "mcp:") {
				t.Errorf("granted while a call waits: %s", must(os.ReadFile(w.locations.ZedGlobal)))
			}

			must(waiting.Answer(t.Context(), "Permission to run tool denied by user"))
			for range 2 {
				w.willCall(call)
				if reply := must(other.Answer(t.Context())); reply.Text != "" {
					t.Errorf("once the prompt was closed: %s", reply.Text)
				}
				w.restart(other)
			}
		})
	}
}

func TestNoWiderGrantClosesTheSandboxsPrompt(t *testing.T) {
	t.Parallel()
	for name, r := range map[string]struct{ key, waits, wider string }{
		"the folder above": {"fs_write_paths", "/srv/data/a", "/srv/data"},
		"another case":     {"fs_write_paths", "/srv/data", "/srv/Data"},
		"a wildcard":       {"allow_hosts", "a.b.example.com", "*.example.com"},
	} {
		for _, restarts := range []bool{false, true} {
			w := newWorld(t, object{"mode": "bypass", "bypass_enabled": true})
			asking := func(command, entry string) scripted.Call {
				return scripted.Use("terminal", object{"command": command, "cd": "shop", r.key: []string{entry}, "reason": "It needs that."})
			}
			waiting, other := w.todays(scripted.Anthropic), w.todays(scripted.Anthropic)
			w.willCall(asking("./first", r.waits))
			first := later(t.Context(), waiting, "first")
			w.answer("./first", gate.AnswerInZed)
			wantTools(t, must(first()), "terminal")
			if restarts {
				w.restart(waiting, other)
			}
			w.willCall(asking("./second", r.wider))
			second := later(t.Context(), other, "second")
			w.answer("./second", gate.AllowOnce)
			must(second())
			if granted := string(must(os.ReadFile(w.locations.ZedGlobal))); strings.Contains(granted, `"`+r.wider+`"`) {
				t.Errorf("%s was granted while a call waits (after a restart: %v)", name, restarts)
			}
		}
	}
}
