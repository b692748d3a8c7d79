package connect

import (
	"slices"
	"strings"
	"testing"
)

func TestGuardedModelsFollowTheSettings(t *testing.T) {
	r := newRig(t, `{
  "agent": {"default_model": {"provider": "opencode", "model": "zen/own"}, "profiles": {"ask": {"default_model": {"provider": "opencode", "model": "zen/plain"}}}},
  "agent_servers": {"a": {"command": "a"}, "b": {"command": "b"}},
  "language_models": {"opencode": {"available_models": [{"name": "plain", "custom_model_api_url": ""}, {"name": "own", "custom_model_api_url": "https://own.example"}]}}
}`)
	if models := r.store.GuardedModels(r.zed()); models.Guards("opencode", "zen/plain") || models.GuardsAgent("a") || models.Words() != "" {
		t.Errorf("guarded before connecting: %+v", models)
	}
	r.connect("provider:opencode")
	r.connect("a")
	r.store.Seen("opencode")
	models := r.store.GuardedModels(r.zed())
	for model, want := range map[string]bool{"zen/plain": true, "zen/grown": true, "zen/own": false, "go/own": false, "own": false, "": false} {
		if models.Guards("opencode", model) != want {
			t.Errorf("Guards(%q) is not %v", model, want)
		}
	}
	if models.Guards("openai", "gpt") || !models.GuardsAgent("a") || models.GuardsAgent("b") || !models.OtherAgents {
		t.Errorf("wrong providers or agents: %+v", models)
	}
	if !slices.Equal(models.Choices(), []string{"opencode/zen/plain"}) || models.Words() != "any model of opencode but own (such as opencode/zen/plain)" {
		t.Errorf("offers %q, %q", models.Choices(), models.Words())
	}
	if guard := r.store.Guard(r.zed()); guard.Guarded || guard.Connection.Connected() || !strings.Contains(guard.Fix, "custom_model_api_url") {
		t.Errorf("a model with its own address: %+v", guard)
	}
	if c := r.wantState("opencode", Guarded); !strings.Contains(c.Status, "own") {
		t.Errorf("the status hides the model that goes round: %s", c.Status)
	}
	r.replace(r.ZedGlobal, r.store.Secret(), strings.Repeat("0", 32))
	if r.store.GuardedModels(r.zed()).Guards("opencode", "zen/plain") {
		t.Error("another gateway's address counts as guarded")
	}
}

func TestAVariableTakesTheHostedModelsRoundTheGateway(t *testing.T) {
	r := newRig(t, "{}")
	r.connect("zed.dev")
	if !r.store.GuardedModels(r.zed()).Guards("zed.dev", "any") {
		t.Error("not guarded after connecting")
	}
	t.Setenv("ZED_SERVER_URL", "https://own.example")
	if r.store.GuardedModels(r.zed()).Guards("zed.dev", "any") {
		t.Error("guarded although Zed goes elsewhere")
	}
}
