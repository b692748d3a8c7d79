package connect

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"chaperone/settingswatch"
	"chaperone/settingswatch/jsonc"
	"chaperone/settingswatch/zed"
)

const settings = `// My settings
{
  "agent": { "default_model": { "provider": "anthropic", "model": "claude-sonnet-4-5" } },
  "language_models": {
    "ollama": { "api_url": "http:\/\/localhost:11500" }, // the big machine
    "openai": { },
    "google": null,
    "openai_compatible": {
      "My Lab": {
        "api_url": "https://lab.example/v1",
        "available_models": [{ "name": "m", "max_tokens": 1000 }]
      }
    }
  },
  "linux": { "language_models": { "mistral": { "api_url": "https://eu.example/v1" } } },
  "agent_servers": {
    "claude-acp": { "type": "registry", "env": { "A": "b" }, "default_mode": "plan" },
    "opencode": {
      "type": "extension", // old name
    },
    "gemini": {},
    "mine": {
      "type": "custom",
      "command": "\u002fbin/agent",
      "args": [
        "--acp", // needed
        "--", "x"
      ]
    },
    "bare": { "command": "agent" },
    "empty": { "type": "custom", "command": "agent", "args": [ ] }
  }
}
`

var names = []string{
	"anthropic", "ollama", "openai", "google", "My Lab", "mistral", "open_router", "provider:opencode",
	"claude-acp", "agent:opencode", "gemini", "mine", "bare", "empty",
}

func TestAnyOrderOfConnectsAndDisconnectsRestoresEveryByte(t *testing.T) {
	globals := []string{
		missing, "", "\n", "{}", "{ }\n", "{\r\n}\r\n", "// none", "{ /* none */ }", jsonc.BOM + "{\"a\":1}",
		`{"language_models":null}`, "{\n\t\"language_models\": {\n\t\t// soon\n\t},\n}", "{\n  \"a\": 1 // one\n}", "{\n  \"a\": 1}",
	}
	home := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		user := strings.ReplaceAll(settings, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "eol"))
		global := rapid.SampledFrom(globals).Draw(t, "global")
		if err := os.RemoveAll(home); err != nil {
			t.Fatal(err)
		}
		r := rigIn(t, home, user, global)
		chosen := rapid.Permutation(names).Draw(t, "names")[:rapid.IntRange(1, 4).Draw(t, "count")]
		for _, name := range chosen {
			r.connect(name)
			r.wantState(name, Waiting)
		}
		for _, name := range rapid.Permutation(chosen).Draw(t, "order") {
			plan, err := r.store.PlanDisconnect(name)
			r.check(err)
			// Removing a file waits for Zed, and is tested on its own.
			if change := &plan.changes[slices.IndexFunc(plan.changes, func(c settingswatch.Change) bool { return c.Path == r.ZedGlobal })]; change.After == nil {
				r.check(os.RemoveAll(r.ZedGlobal))
				change.Before = nil
			}
			r.check(plan.Apply())
			r.wantState(name, Off)
		}
		r.want(r.ZedSettings, user)
		r.want(r.ZedGlobal, global)
		if st := r.store.current(); len(st.Records)+len(st.Files) > 0 {
			t.Fatalf("the store still holds %+v", st)
		}
	})
}

func TestCurrentProviderGoesIntoTheGlobalFile(t *testing.T) {
	t.Parallel()
	r := newRig(t, settings)
	service := r.open()
	plan, err := r.store.PlanConnect("")
	r.check(err)
	r.want(r.ZedGlobal, missing)
	if diff := plan.Preview().Files[0].Diff; !strings.Contains(diff, "/(secret)/anthropic") || !strings.Contains(plan.notes[0], "once more") {
		t.Errorf("the preview is %s %q", diff, plan.notes)
	}

	r.check(plan.Apply())
	r.want(r.ZedSettings, settings)
	r.want(r.ZedGlobal, "{\n  \"language_models\": {\n    \"anthropic\": {\n      \"api_url\": \""+service.current().url("anthropic")+"\"\n    }\n  }\n}\n")
	if upstream, _ := service.Upstream("anthropic"); upstream != "https://api.anthropic.com" || service.Providers(r.zed())[0].URL != upstream {
		t.Errorf("the real URL is %q", upstream)
	}
	if r.store.Guard(r.zed()).Guarded || !r.connect("").Empty() {
		t.Error("guarded before any request, or connected twice")
	}
	changed, cancel := service.Subscribe()
	defer cancel()
	service.Seen("anthropic")
	<-changed
	if c := r.wantState("anthropic", Guarded); c.LastSeen.IsZero() || !r.store.Guard(r.zed()).Guarded {
		t.Errorf("not seen: %+v", c)
	}

	r.disconnect("")
	r.want(r.ZedGlobal, missing)
	if _, ok := service.Upstream("anthropic"); ok {
		t.Error("the gateway still forwards")
	}
	r.connect("")
	r.wantState("anthropic", Waiting)
}

func TestURLIsReplacedWhereItTakesEffect(t *testing.T) {
	r := newRig(t, settings)
	for name, want := range map[string]string{"ollama": "http://localhost:11500", "My Lab": "https://lab.example/v1"} {
		plan := r.connect(name)
		provider, _ := r.zed().Provider(name)
		if upstream, _ := r.store.Upstream(filepath.Base(provider.URL)); upstream != want || strings.Contains(provider.URL, " ") {
			t.Errorf("%s: %s leads to %q", name, provider.URL, upstream)
		}
		if notes := strings.Join(plan.notes, " "); !strings.Contains(notes, "shared dotfiles") || strings.Contains(notes, "once more") != (name != "ollama") {
			t.Errorf("%s: %s", name, notes)
		}
	}
	r.want(r.ZedGlobal, settingswatch.Placeholder)
}

func TestAgentsAreWrapped(t *testing.T) {
	r := newRig(t, settings)
	for name, want := range map[string]string{"claude-acp": "acp --agent claude-acp", "mine": "acp --agent mine -- /bin/agent --acp -- x"} {
		r.connect(name)
		agents := r.zed().AgentServers
		agent := agents[slices.IndexFunc(agents, func(a zed.AgentServer) bool { return a.ID == name })]
		if agent.Type != "custom" || !filepath.IsAbs(agent.Command) || strings.Join(agent.Args, " ") != want {
			t.Errorf("%+v", agent)
		}
		r.store.SeenAgent(name)
		r.wantState(name, Guarded)
	}
	if !strings.Contains(r.read(r.ZedSettings), `"env": { "A": "b" }, "default_mode": "plan"`) || strings.Contains(r.read(r.store.path), "--acp") {
		t.Errorf("the entry lost something, or the store copied arguments:\n%s", r.read(r.ZedSettings))
	}
}

func TestDisconnectKeepsEditsMadeSince(t *testing.T) {
	r := newRig(t, settings)
	for _, name := range []string{"anthropic", "ollama", "mine", "claude-acp"} {
		r.connect(name)
	}
	want := settings
	for old, with := range map[string]string{"// My settings": "// Ours", `"--acp", // needed`: `"--acp", "-v",`, `"plan"`: `"ask"`} {
		r.replace(r.ZedSettings, old, with)
		want = strings.Replace(want, old, with, 1)
	}
	r.replace(r.ZedSettings, r.store.current().url("ollama"), "http://localhost:1")
	want = strings.Replace(want, `http:\/\/localhost:11500`, "http://localhost:1", 1)
	r.replace(r.ZedGlobal, "{\n", "{\n  \"theme\": \"One\",\n")
	r.wantState("ollama", Broken)

	r.disconnect("")
	r.want(r.ZedSettings, want)
	r.want(r.ZedGlobal, "{\n  \"theme\": \"One\"\n}\n")
}

func TestConnectingAgainAdoptsAChangedAddress(t *testing.T) {
	t.Parallel()
	r := newRig(t, "{}")
	r.connect("ollama")
	r.store.Seen("ollama")
	const changed = `{"language_models": {"ollama": {"api_url": "http://localhost:2"}}}`
	r.write(r.ZedSettings, changed)
	r.wantState("ollama", Broken)

	r.connect("ollama")
	r.wantState("ollama", Waiting)
	r.want(r.ZedGlobal, settingswatch.Placeholder)
	if upstream, _ := r.store.Upstream("ollama"); upstream != "http://localhost:2" {
		t.Errorf("the real URL is %q", upstream)
	}
	r.disconnect("ollama")
	r.want(r.ZedSettings, changed)
}

func TestDamagedStoreIsSetAsideAndItsAddressesCanBeMended(t *testing.T) {
	r := newRig(t, settings)
	for _, name := range []string{"anthropic", "openai", "My Lab", "mine"} {
		r.connect(name)
	}
	r.write(r.store.path, `{"version": 1, "por`)
	r.store = r.open()
	if aside, _ := filepath.Glob(r.store.path + damagedMark + "*"); len(aside) != 1 {
		t.Fatalf("set aside: %q", aside)
	}

	r.wantState("anthropic", Broken)
	r.connect("anthropic")
	if upstream, _ := r.store.Upstream("anthropic"); upstream != "https://api.anthropic.com" {
		t.Errorf("the real URL is %q", upstream)
	}
	_, err := r.store.PlanConnect("My Lab")
	r.wantError(err, "does not know the real address")
	if notes := r.disconnect("").notes; !strings.Contains(strings.Join(notes, " "), "real address of My Lab") {
		t.Errorf("notes: %q", notes)
	}
	for _, name := range []string{"anthropic", "openai", "mine"} {
		r.wantState(name, Off)
	}
}

func TestStoreOfANewerReleaseIsLeftAlone(t *testing.T) {
	r := newRig(t, settings)
	r.write(r.store.path, `{"version": 2, "port": "elsewhere"}`)
	_, err := Open(r.Locations)
	r.wantError(err, "Update Chaperone")
	r.want(r.store.path, `{"version": 2, "port": "elsewhere"}`)
}

func TestStalePlanChangesNothing(t *testing.T) {
	r := newRig(t, settings)
	for _, meanwhile := range []func(){
		func() { r.replace(r.ZedSettings, "My settings", "Ours") },
		func() { r.apply(r.open().PlanConnect("google")) },
	} {
		plan, err := r.store.PlanConnect("ollama")
		r.check(err)
		meanwhile()
		if err := plan.Apply(); !errors.Is(err, settingswatch.ErrChanged) {
			t.Fatalf("got %v", err)
		}
		r.wantState("ollama", Off)
	}
	r.wantState("google", Waiting)
}

func TestRefusalsNameTheCause(t *testing.T) {
	r := newRig(t, settings)
	for name, words := range map[string]string{"antropic": `did you mean "anthropic"`, "copilot_chat": "no way", "nothing like it": "add it in Zed"} {
		_, err := r.store.PlanConnect(name)
		r.wantError(err, words)
	}
	r.check(os.Chmod(r.ZedSettings, 0o444))
	_, err := r.store.PlanConnect("ollama")
	r.wantError(err, "read-only")
	r.connect("anthropic")

	r.check(os.Chmod(r.ZedSettings, 0o644))
	r.write(r.ZedSettings, "{\n,}")
	_, err = r.store.PlanDisconnect("")
	r.wantError(err, "settings.json:2")
}

func TestNameOfBothKindsMeansTheOneInUse(t *testing.T) {
	r := newRig(t, settings)
	if target := r.connect("opencode").Targets[0]; target.Kind != Agent {
		t.Errorf("connected %+v", target)
	}
	r.connect("provider:opencode")
	_, err := r.store.PlanDisconnect("opencode")
	r.wantError(err, "provider:opencode or agent:opencode")
}

func TestUnroutableModelGetsAnOffer(t *testing.T) {
	r := newRig(t, `{"agent": {"default_model": {"provider": "copilot_chat", "model": "gemini-3-pro"}}}`)
	if g := r.store.Guard(r.zed()); g.Guarded || g.Offer.Name != "google" || !strings.Contains(g.Why, "cannot be routed") {
		t.Errorf("%+v", g)
	}
	_, err := r.store.PlanConnect("")
	r.wantError(err, "Connect Google AI")
	r.connect("ollama")
	if g := r.store.Guard(r.zed()); g.Offer.Name != "ollama" || !strings.HasPrefix(g.Fix, "Choose a model of Ollama") {
		t.Errorf("%+v", g)
	}
}

func TestWithoutAModelTheAgentInUseIsOffered(t *testing.T) {
	r := newRig(t, `{"agent_servers": {"gemini": {"type": "registry"}}}`)
	if g := r.store.Guard(r.zed()); g.Connection != nil || g.Offer.Key != "agent:gemini" {
		t.Errorf("%+v", g)
	}
}

func TestPortMovesOnlyWhileNothingIsConnected(t *testing.T) {
	r := newRig(t, settings)
	first, err := r.store.Listen()
	r.check(err)
	defer first.Close()
	second, err := r.store.Listen()
	r.check(err)
	defer second.Close()
	port := r.store.Port()
	r.connect("")
	_, err = r.store.Listen()
	r.wantError(err, "Another program uses port")
	if again := r.open(); again.Port() != port || again.Secret() != r.store.Secret() {
		t.Errorf("the address moved to port %d", again.Port())
	}
}

func TestOwnProviderWithABuiltInNameIsTheOneConnected(t *testing.T) {
	r := newRig(t, `{"language_models": {"openai_compatible": {"deepseek": {"api_url": "https://lab.example"}}, "deepseek": {"api_url": "https://b.example"}}}`)
	r.connect("deepseek")
	if upstream, _ := r.store.Upstream("deepseek"); upstream != "https://lab.example" || strings.Contains(r.read(r.ZedSettings), upstream) {
		t.Errorf("the real URL is %q in %s", upstream, r.read(r.ZedSettings))
	}
}
