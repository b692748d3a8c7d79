package connect

import (
	"strings"
	"testing"
)

func TestRelianceEndsWithTheConnection(t *testing.T) {
	for _, agent := range []string{``, `, "sandbox_permissions": {}`, `, "sandbox_permissions": {"allow_unsandboxed": false /* mine */}`} {
		own := `{"agent": {"default_model": {"provider": "ollama", "model": "m"}` + agent + "}}\n"
		r := newRig(t, own)
		if _, err := r.store.PlanRely(true); err == nil {
			t.Fatal("Zed's sandbox may go although its model is not guarded")
		}
		r.connect("ollama")
		connected := r.read(r.ZedSettings)
		r.apply(r.store.PlanRely(true))
		if !r.zed().Sandbox.Unsandboxed || !r.open().Relying(r.zed()) {
			t.Fatalf("it is not in force in %s", r.read(r.ZedSettings))
		}
		r.apply(r.store.PlanRely(false))
		r.want(r.ZedSettings, connected)

		r.apply(r.store.PlanRely(true))
		r.store = r.open()
		r.disconnect("")
		r.want(r.ZedSettings, own)
	}
}

func TestRelianceNeedsEveryModelGuarded(t *testing.T) {
	for _, other := range []string{
		`, "subagent_model": {"provider": "copilot_chat", "model": "m"}}`,
		`, "profiles": {"p": {"name": "P", "default_model": {"provider": "anthropic", "model": "m"}}}}`,
		`}, "language_models": {"lmstudio": {"api_url": "http://localhost:9/api/v0"}}`,
	} {
		r := newRig(t, `{"agent": {"default_model": {"provider": "ollama", "model": "m"}`+other+`}`)
		r.connect("ollama")
		if _, err := r.store.PlanRely(true); err == nil || !strings.Contains(err.Error(), "through Chaperone") {
			t.Errorf("%s: %v", other, err)
		}
	}
}

func TestTheUsersOwnSwitchIsLeftAlone(t *testing.T) {
	own := `{"agent": {"default_model": {"provider": "ollama", "model": "m"}, "sandbox_permissions": {"allow_unsandboxed": true}}}`
	r := newRig(t, own)
	r.connect("ollama")
	if _, err := r.store.PlanRely(true); err == nil || r.store.Relying(r.zed()) {
		t.Error("the user's setting is taken for Chaperone's")
	}
	r.disconnect("")
	r.want(r.ZedSettings, own)
}
