package settingswatch

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"chaperone/settingswatch/jsonc"
	"chaperone/settingswatch/zed"
)

func TestZedsValuesAreReadAsZedReadsThem(t *testing.T) {
	const deny = `"always_deny": [{"pattern": "a"}]`
	tool := func(body string) string {
		return `"tool_permissions": {"default": "allow", "tools": {"t": {` + body + `}}}`
	}
	for _, c := range []struct{ agent, want, problem string }{
		{`"always_allow_tool_actions": true`, `{"default":"allow"}`, ""},
		{`"always_allow_tool_actions": false`, `{}`, ""},
		{`"always_allow_tool_actions": "true"`, `{}`, ""},
		{`"always_allow_tool_actions": true, "tool_permissions": {"default_mode": "deny"}`, `{"default":"deny"}`, ""},
		{`"always_allow_tool_actions": true, "tool_permissions": {"default": "auto"}`, `{}`, `the default "auto"`},
		{`"tool_permissions": {"default": "confirm", "default_mode": "allow"}`, `{"default":"confirm"}`, ""},
		{`"tool_permissions": {"default": "allow", "tools": null}`, `{}`, "ignores every rule"},
		{`"tool_permissions": {"tools": {"t": {` + deny + `}, "u": "deny"}}`, `{}`, "ignores every rule"},
		{`"tool_permissions": []`, `{}`, "not an object"},
		{tool(`"default_mode": "deny", "newer": 1, "always_allow": null`), `"t":{"default":"deny"}`, ""},
		{tool(`"default": "Allow"`), `"t":{}`, `the default "Allow"`},
		{tool(`"always_deny": [{"pattern": "a"}, "b"]`), `"t":{}`, "the whole always_deny list"},
		{tool(`"always_deny": [{"pattern": 1}]`), `"t":{}`, "the whole always_deny list"},
		{tool(`"always_deny": {"pattern": "a"}`), `"t":{}`, "not a list"},
		{tool(`"always_allow": [{}]`), `[{"pattern":""}]`, "denies every use"},
		{tool(`"always_deny": [{"pattern": "a", "case_sensitive": "true"}]`), `[{"pattern":"a"}]`, "as false"},
		{tool(`"always_deny": [{"pattern": "a", "case_sensitive": true}]`), `[{"pattern":"a","case_sensitive":true}]`, ""},
		{tool(deny + `, "always_deny": [{"pattern": "b"}]`), `[{"pattern":"b"}]`, "written twice"},
		{tool(`"allways_deny": []`), `"t":{}`, `Did you mean "always_deny"?`},
	} {
		t.Run(c.agent, func(t *testing.T) {
			r := jsonc.Report{}
			got, err := jsonc.Marshal(zed.ReadSettings(&r, []byte("{\"agent\":\n{"+c.agent+"}}"))[0].Permissions)
			check(t, err)
			if string(got) != c.want && (c.want[0] == '{' || !strings.Contains(string(got), c.want)) || r.Broken {
				t.Errorf("got %s, want %s", got, c.want)
			}
			if c.problem != "" {
				wantProblem(t, r.Problems, 2, c.problem)
			} else if len(r.Problems) > 0 {
				t.Error(r.Problems)
			}
		})
	}
}

func TestLayers(t *testing.T) {
	block := func(name string) string { return `"` + name + `": ` + denying(name) + "," }
	l := home(t)
	save(t, l.ZedGlobal, "{"+block("linux")+denying("global")[1:])
	save(t, l.ZedSettings, "{"+block("windows")+block("macos")+block("linux")+block("preview")+block("stable")+
		`"profiles": {`+block("old")+`"work": {"settings": `+denying("work")+`}, "bare": {"base": "default", "settings": `+denying("bare")+`}},`+
		denying("user")[1:])
	for _, c := range []struct{ goos, policy, want string }{
		{"linux", `{}`, "global user stable linux"},
		{"freebsd", `{"zed_profile": "old"}`, "global user stable linux old"},
		{"darwin", `{"zed_channel": "preview"}`, "global user preview macos"},
		{"windows", `{"zed_profile": "work"}`, "global user stable windows work"},
		{"linux", `{"zed_profile": "bare"}`, "global bare"},
	} {
		l.OS = c.goos
		save(t, l.Policy, c.policy)
		zed := Load(l).Zed
		if got := denied(zed.Permissions); got != c.want {
			t.Errorf("%s %s: got %q, want %q", c.goos, c.policy, got, c.want)
		}
		for _, rule := range zed.Permissions.Tools["terminal"].AlwaysDeny {
			layer, _ := zed.Layer(rule.Layer)
			root, _ := jsonc.Parse([]byte(textOf(t, layer.File)))
			if root.Get(layer.Key("agent", "tool_permissions", "tools", "terminal", "always_deny", "0", "pattern")...).Text() != rule.Pattern {
				t.Errorf("%+v does not lead to the rule %q", layer, rule.Pattern)
			}
		}
	}
}

func TestOtherSettings(t *testing.T) {
	l := home(t)
	l.OS = "linux"
	save(t, l.ZedGlobal, `{
		"private_files": ["**/*.a"], "terminal": {"shell": {"program": "fish"}},
		"language_models": {"openai": {"api_url": "http://a.example"}, "open_router": {"api_url": "http://b.example"}},
		"agent": {"tool_permissions": {"default": "deny", "tools": {"mcp:a:low": {"default": "deny"}}}}}`)
	save(t, l.ZedSettings, `{
		"private_files": ["**/*.b"], "linux": {"terminal": {"shell": {"with_arguments": {"program": "nu"}}}},
		"language_models": {"openai": {"available_models": [{"name": "m"}]}, "open_router": {"api_url": "http://c.example"},
			"bedrock": {"region": "x"}, "anthropic_compatible": {"myLab two": {"api_url": "http://d.example"}}},
		"context_servers": {"a": {"command": "x"}, "off": {"enabled": false}},
		"agent_servers": {"gemini": {"type": "extension"}, "own": {"command": "x", "args": ["y"]}},
		"agent": {"default_model": {"provider": "openai", "model": "m"}, "default_profile": "p",
			"profiles": {"p": {"default_model": {"provider": "openrouter", "model": "n"}, "context_servers": {"a": {"tools": {"t": true}}}}},
			"tool_permissions": {"default": null, "tools": {"mcp:a:high": {"default": "confirm"}}}}}`)
	s := Load(l)
	var providers []string
	for _, p := range s.Zed.Providers {
		if p.Configured {
			providers = append(providers, strings.Join(append([]string{p.ID, p.API, p.URL, p.Layer, p.KeyEnv}, p.Models...), " "))
		}
	}
	got := []any{providers, s.Sources.PrivateFiles, s.Sources.ZedUserDefaults, string(s.Sources.Zed.Default), s.Zed.Shell, s.Zed.DefaultModel, s.Zed.ContextServers, s.Zed.AgentServers}
	want := []any{
		[]string{
			"openai openai http://a.example global_settings.json OPENAI_API_KEY m",
			"openrouter openai http://c.example settings.json OPENROUTER_API_KEY",
			"myLab two anthropic http://d.example settings.json MY_LAB_TWO_API_KEY",
		},
		[]string{"**/*.a", "**/*.b"}, []string{"mcp:a:high"}, "deny", "nu", zed.Model{Provider: "openrouter", Model: "n"},
		[]zed.ContextServer{{ID: "a", Enabled: true, Tools: []string{"t"}}, {ID: "off"}},
		[]zed.AgentServer{
			{ID: "gemini", Type: "registry", Layer: "settings.json"},
			{ID: "own", Type: "custom", Command: "x", Args: []string{"y"}, Layer: "settings.json"},
		},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFilesAsPeopleSaveThemReadLikeCleanOnes(t *testing.T) {
	l := home(t)
	policy, settings := "{\n\"mode\": \"plan\",\n\"checkouts\": [\"/Мой код\"]\n}", strings.ReplaceAll(denying("秘密"), "{", "{\n")
	load := func(change func(string) string) *Snapshot {
		save(t, l.Policy, change(policy))
		save(t, l.ZedSettings, change(settings))
		return Load(l)
	}
	clean := load(strings.Clone)
	if clean.Policy.Checkouts[0] != "/Мой код" || denied(clean.Sources.Zed) != "秘密" {
		t.Fatalf("%+v", clean)
	}
	for name, change := range map[string]func(string) string{
		"CRLF":            strings.NewReplacer("\n", "\r\n").Replace,
		"comments":        strings.NewReplacer("\n", " // a \"note\" }\n/* more */").Replace,
		"trailing commas": strings.NewReplacer("]", ",]").Replace,
		"last comment":    func(text string) string { return text + "\n// end" },
		"byte-order mark": func(text string) string { return jsonc.BOM + text },
	} {
		if got := load(change); got.Revision != clean.Revision {
			t.Errorf("%s: %+v", name, got)
		}
	}
	for _, text := range []string{"", " \r\n", "// nothing yet", jsonc.BOM} {
		if got := load(func(string) string { return text }); got.Revision != load(func(string) string { return "{}" }).Revision || len(got.Problems) > 0 {
			t.Errorf("%q: %+v", text, got)
		}
	}
}
