package gateway_test

import (
	"strings"
	"testing"

	"chaperone/app/gate"
	"chaperone/app/testing/scripted"
)

// todays returns an agent as today's Zed would be, with its sandbox on.
func (w *world) todays(dialect scripted.Dialect) *scripted.Agent {
	a := w.agent(dialect)
	a.UserAgent = "Zed/1.30.0+stable.1.abc (linux; x86_64)"
	a.Arguments = map[string][]string{"terminal": {"command", "cd", "unsandboxed"}, "spawn_agent": {"label", "message", "model"}}
	return a
}

func unsandboxed(command string) scripted.Call {
	return scripted.Use("terminal", object{"command": command, "cd": "shop", "unsandboxed": true, "reason": "It needs that."})
}

func TestAnAskIsLeftToTheSandboxsPromptOnlyWhileThatIsSure(t *testing.T) {
	const output, forThread = "```\nok\n```", "Note: this command ran WITHOUT an OS sandbox because the user allowed it.\n\n```\nok\n```"
	past := func(results []string, calls ...scripted.Call) scripted.Entry {
		for i := range calls {
			calls[i].ID = "call_" + strings.Repeat("x", i+1)
		}
		return scripted.Entry{Reply: scripted.Reply{Calls: calls}, Results: results}
	}
	left, confined := past([]string{output}, unsandboxed("git add .")), past([]string{output}, terminal("ls"))
	eachDialect(t, func(t *testing.T, dialect scripted.Dialect) {
		for name, row := range map[string]struct {
			history []scripted.Entry
			sure    bool
		}{
			"at first":                {nil, true},
			"after a refusal":         {[]scripted.Entry{past([]string{"Command cancelled: user denied permission"}, unsandboxed("git add ."))}, true},
			"after a yes":             {[]scripted.Entry{confined, left}, false},
			"after a yes for once":    {[]scripted.Entry{left, confined}, true},
			"after a yes for all":     {[]scripted.Entry{left, past([]string{forThread}, terminal("ls"))}, false},
			"after a yes beside":      {[]scripted.Entry{past([]string{output, output}, unsandboxed("git add ."), terminal("ls"))}, false},
			"after a failed command":  {[]scripted.Entry{left, past([]string{"`cd` directory \"x\" was not in any worktree"}, terminal("ls"))}, false},
			"after a denied command":  {[]scripted.Entry{left, past([]string{"Chaperone did not run this call."}, terminal("cat .env"))}, false},
			"after a denied request":  {[]scripted.Entry{past([]string{"Chaperone did not run this call."}, unsandboxed("cat .env"))}, true},
			"after its start is gone": {[]scripted.Entry{{Parts: []string{summary + "Earlier."}}, {Reply: scripted.Reply{Text: "Yes."}}}, false},
		} {
			w := newWorld(t, object{"mode": "default"})
			a := w.todays(dialect)
			a.History = append([]scripted.Entry{{Parts: []string{"commit"}}}, row.history...)
			w.willCall(unsandboxed("./tool"))
			reply := later(t.Context(), a, "go on")
			ask := w.onlyAsk()
			if !ask.InZed {
				w.answer("./tool", gate.Refuse)
			}
			if must(reply()); ask.InZed != row.sure || (w.granted() != "") != row.sure {
				t.Errorf("%s: in Zed %v, granted %q", name, ask.InZed, w.granted())
			}
		}
	})
}

func TestARewindDoesNotHideAPermissionOfTheThread(t *testing.T) {
	t.Parallel()
	w := newWorld(t, object{"mode": "default"})
	a := w.todays(scripted.Anthropic)
	w.probe(a, "look")
	w.willCall(unsandboxed("./first"))
	must(a.Answer(t.Context()))
	a.History = a.History[:2]
	w.willCall(unsandboxed("./second"))
	reply := later(t.Context(), a, "try another way")
	if w.ask("./second").InZed {
		t.Fatal("the ask was left to a prompt that may not come")
	}
	w.answer("./second", gate.Refuse)
	must(reply())
}

func TestAnEditOfTheFirstMessageDoesNotHideAPermissionOfTheThread(t *testing.T) {
	t.Parallel()
	for result, sure := range map[string]bool{"```\nok\n```": false, "Command cancelled: user denied permission": true} {
		w := newWorld(t, object{"mode": "default"})
		a := w.todays(scripted.Anthropic)
		w.willCall(unsandboxed("./first"))
		must(a.Say(t.Context(), "commit"))
		must(a.Answer(t.Context(), result))

		a.History = nil
		w.willCall(unsandboxed("./second"))
		reply := later(t.Context(), a, "commit and push")
		ask := w.ask("./second")
		if !ask.InZed {
			w.answer("./second", gate.Refuse)
		}
		if must(reply()); ask.InZed != sure {
			t.Errorf("after %q, the ask is left to Zed: %v", result, ask.InZed)
		}
	}
}

func TestOnlyTheSchemaShowsASandbox(t *testing.T) {
	eachDialect(t, func(t *testing.T, dialect scripted.Dialect) {
		w := newWorld(t, object{"mode": "auto"})
		if got := w.probe(w.todays(dialect), "look"); !got.Editor.Sandboxed || got.Editor.IgnoresModel || got.Remote {
			t.Errorf("today's Zed is taken for %+v", got.Action)
		}
		old := w.agent(dialect)
		old.UserAgent, old.Arguments = "Zed/0.226.4+stable (linux; x86_64)", map[string][]string{"terminal": {"command", "cd"}}
		old.System += "\n## Terminal sandbox\n"
		if got := w.probe(old, "look"); got.Editor.Sandboxed || got.Remote || !got.Editor.Version.Before(0, 229) {
			t.Errorf("Zed 0.226 is taken for %+v", got.Action)
		}
	})
}

func TestAProjectWithoutASandboxIsElsewhere(t *testing.T) {
	t.Parallel()
	w := newWorld(t, object{"mode": "never-prompt"})
	a := w.todays(scripted.Chat)
	a.Arguments["terminal"] = []string{"command", "cd"}
	w.willCall(terminal("grep -r token ."))
	reply := must(a.Say(t.Context(), "search"))
	wantTools(t, reply, standIn)
	wantIn(t, reply.Text, "not on this computer")

	w.write(w.locations.ZedSettings, `{"agent": {"sandbox_permissions": {"allow_unsandboxed": true}}}`)
	w.willCall(terminal("grep -r token ."))
	wantTools(t, must(a.Answer(t.Context())), "terminal")
}

func TestASlowDecisionIsSaidInTheChat(t *testing.T) {
	t.Parallel()
	w := newWorld(t, object{"mode": "auto"})
	said := make(chan struct{})
	reviewer := w.listen(scripted.NewReviewer(func(string) (string, string) {
		<-said
		return "allow", "Fine."
	}))
	w.write(w.locations.Policy, `{"mode": "auto", "reviewer": {"provider": "openai", "url": "`+reviewer.URL+`/v1", "model": "`+scripted.ModelName+`", "allow_unsafe": "`+scripted.ModelName+`"}}`)
	w.slowAfter = 1
	w.restart()
	a := w.agent(scripted.Anthropic)
	a.OnText = func(string) { close(said) }
	w.willCall(terminal("./tool"))
	reply := must(a.Say(t.Context(), "go"))
	wantTools(t, reply, "terminal")
	wantIn(t, reply.Text, "**Chaperone is checking** `./tool`")
	a.OnText = nil
	if must(a.Answer(t.Context())); strings.Contains(string(w.lastRequest().Body), "is checking") {
		t.Error("the model sees the line")
	}
}
