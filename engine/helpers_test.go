package engine_test

import (
	"encoding/json"
	"path"
	"testing"

	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/engine/effect/factstest"
	"chaperone/engine/zedrules"
)

const (
	home = "/home/user"
	shop = home + "/shop"
)

var machine = engine.Machine{
	OS: "linux", Home: home, Temp: []string{"/tmp"},
	ZedDirs:  []string{home + "/.config/zed"},
	OwnState: []string{home + "/.config/chaperone", home + "/.local/share/chaperone", home + "/.config/zed/global_settings.json"},
}

func world() factstest.World {
	return factstest.World{
		Files: map[string]string{
			shop + "/README.md":               "",
			shop + "/src/main.go":             "",
			shop + "/notes.txt":               "",
			shop + "/toolchain/cc":            "",
			shop + "/dist/app.js":             "",
			shop + "/local.db":                "",
			shop + "/.env":                    "",
			shop + "/.env.example":            "",
			shop + "/.git/config":             "",
			shop + "/certs/ca.pem":            "-----BEGIN CERTIFICATE-----",
			shop + "/certs/tls.pem":           "-----BEGIN EC PRIVATE KEY-----",
			shop + "/releases/v1.tgz":         "",
			shop + "/infra/main.tfstate":      "",
			shop + "/plugin/.zed/tasks.json":  "",
			home + "/.ssh/id_ed25519":         "",
			home + "/.config/zed/keymap.json": "",
			home + "/diary.txt":               "",
			"/tmp/other/data":                 "",
		},
		Links:       map[string]string{shop + "/harmless": shop + "/.env", shop + "/away": home, shop + "/conf": shop + "/plugin/.zed"},
		Uncommitted: []string{shop + "/notes.txt", shop + "/toolchain", home + "/diary.txt", "/tmp"},
		Ignore:      []string{shop + "/dist", shop + "/local.db", shop + "/.env", shop + "/certs/tls.pem"},
		Repos:       []effect.Repo{{Root: shop, Branch: "main", Remotes: map[string]string{"origin": "git@github.com:acme/shop.git"}}},
	}
}

// call takes the input as alternating keys and values.
func call(tool string, pairs ...any) engine.Action {
	input := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		input[pairs[i].(string)] = pairs[i+1]
	}
	raw, err := json.Marshal(input)
	if err != nil {
		panic(err)
	}
	return engine.Action{Call: engine.Call{Tool: tool, Input: raw}, Workspace: []string{shop}}
}

func run(command string) engine.Action { return call("terminal", "command", command) }

func on(tool, file string) engine.Action { return call(tool, "path", file) }

func external(a engine.Action) engine.Action {
	a.Agent = "claude"
	return a
}

func in(a engine.Action, roots ...string) engine.Action {
	a.Workspace = roots
	return a
}

func parse[T any](text string) T {
	var value T
	if text != "" {
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			panic(err)
		}
	}
	return value
}

// policy takes policy.json, and the "tools" of Zed's tool_permissions.
func policy(config, zedTools string) *engine.Policy {
	return engine.NewPolicy(engine.Sources{
		Config: parse[engine.Config](config), Machine: machine,
		Zed: zedrules.Permissions{Tools: parse[map[string]zedrules.ToolRules](zedTools)},
	})
}

const (
	auto   = `{"mode":"auto"}`
	bypass = `{"mode":"bypass","bypass_enabled":true}`
)

type row struct {
	name    string
	action  engine.Action
	verdict engine.Verdict
	step    engine.Step
}

func check(t *testing.T, p *engine.Policy, facts effect.Facts, rows []row) {
	t.Helper()
	for _, r := range rows {
		d := engine.Decide(r.action, p, facts)
		if d.Verdict != r.verdict || d.Step != r.step || d.Reason == "" || d.Mode == "" {
			t.Errorf("%s: got %s at %s in %s (%s), want %s at %s", r.name, d.Verdict, d.Step, d.Mode, d.Reason, r.verdict, r.step)
		}
	}
}

// drive is an empty disk whose paths begin with a drive letter.
type drive struct{ factstest.World }

func (drive) Resolve(p string) string { return path.Clean(p) }
