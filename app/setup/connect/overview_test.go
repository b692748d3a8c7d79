package connect

import (
	"strings"
	"testing"

	"chaperone/engine"
	"chaperone/settingswatch"
	"chaperone/settingswatch/jsonc"
)

func TestNothingThatIsCutOffIsCalledGuarded(t *testing.T) {
	r := newRig(t, `{
  "agent": {"default_model": {"provider": "ollama", "model": "m"}},
  "language_models": {"ollama": {"api_url": "https://llm.example.com"}},
  "agent_servers": {"gemini": {"type": "registry"}}
}`)
	r.connect("ollama")
	r.connect("gemini")
	r.store.Seen("ollama")
	r.store.SeenAgent("gemini")
	good := r.read(r.ZedSettings)
	with := func(setting string) string { return strings.Replace(good, `"agent": {`, `"agent": {`+setting+",", 1) }
	const other = `{"provider": "anthropic", "model": "claude"}`
	for _, c := range []struct {
		name, text, faultIn, guarded, why string
		whole                             bool
	}{
		{"all is well", good, "", "ollama gemini", "pass through", true},
		{"the gateway", good, r.store.Path(), "gemini", "It failed.", false},
		{"the socket", good, r.Socket, "ollama", "pass through", true},
		{"a byte-order mark", jsonc.BOM + good, "", "", "Zed ignores its settings.json", false},
		{"a syntax error", good + "oops", "", "", "settings.json cannot be read", false},
		{"sub-agents", with(`"subagent_model": ` + other), "", "ollama gemini", "Sub-agents use anthropic/claude", false},
		{"a profile", with(`"profiles": {"deep": {"default_model": ` + other + `}}`), "", "ollama gemini", `"deep" uses anthropic/claude`, false},
	} {
		r.write(r.ZedSettings, c.text)
		overview := r.store.Overview(settingswatch.Load(r.Locations), []engine.Problem{{File: c.faultIn, Message: "It failed."}})
		var guarded []string
		for _, connection := range overview.Connections {
			if connection.State == Guarded {
				guarded = append(guarded, connection.Name)
			}
		}
		g := overview.Guard
		if strings.Join(guarded, " ") != c.guarded || !strings.Contains(g.Why, c.why) || c.whole != (g.Guarded && !g.Partly) || g.Offer != nil {
			t.Errorf("%s: %q are guarded, and the guard is %+v", c.name, guarded, g)
		}
	}
}

func TestAKeyThatZedStillHasIsNotAskedForAgain(t *testing.T) {
	const first = "https://first.example"
	r := newRig(t, `{"language_models": {"openai": {"api_url": "`+first+`"}}}`)
	r.connect("openai")
	r.check(r.disconnect("openai").Undo())
	if !r.wantState("openai", Waiting).NeedsKey {
		t.Error("no key was ever entered, and none is asked for")
	}
	r.store.Seen("openai")
	r.check(r.disconnect("openai").Undo())
	if c := r.wantState("openai", Waiting); c.NeedsKey || strings.Contains(c.Fix, "key") {
		t.Errorf("after Undo: %s", c.Fix)
	}
	r.disconnect("openai")
	r.replace(r.ZedSettings, first, "https://second.example")
	r.connect("openai")
	if !r.wantState("openai", Waiting).NeedsKey {
		t.Error("another server's key passes for this one's")
	}
}
