package gateway_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"chaperone/app/gate"
	"chaperone/app/testing/scripted"
)

func TestMCPNames(t *testing.T) {
	t.Parallel()
	const (
		one = `"context_servers": {"my-tracker": {"command": "t"}, "off": {"command": "o", "enabled": false}}`
		two = `"context_servers": {"my-tracker": {"command": "t"}, "notes": {"command": "n"}}`
	)
	rule := func(key string) string { return `, "agent": {"tool_permissions": {"tools": {"` + key + `": {}}}}` }
	for _, row := range []struct {
		name, settings, project string
		offered                 []string
		want                    string
		mayBe                   []string
	}{
		{name: "one server", settings: one, offered: []string{"create_issue"}, want: "mcp:my-tracker:create_issue"},
		{name: "a clash with Zed's own", settings: two, offered: []string{"my_tracker_fetch"}, want: "mcp:my-tracker:fetch"},
		{name: "a clash of two servers", settings: two, offered: []string{"notes_add", "my_tracker_add"}, want: "mcp:notes:add"},
		{name: "a name that only looks like a clash", settings: one, offered: []string{"my_tracker_sync"}, want: "mcp:my-tracker:my_tracker_sync"},
		{name: "named by a rule", settings: two + rule("mcp:notes:add.note"), offered: []string{"add_note"}, want: "mcp:notes:add.note"},
		{
			name: "named by a profile", offered: []string{"add"}, want: "mcp:notes:add",
			settings: two + `, "agent": {"profiles": {"write": {"context_servers": {"notes": {"tools": {"add": true}}}}}}`,
		},
		{name: "two servers", settings: two, offered: []string{"add"}, want: "add", mayBe: []string{"mcp:my-tracker:add", "mcp:notes:add"}},
		{name: "a project's server", settings: one, project: `{"context_servers": {"db": {"command": "d"}}}`, offered: []string{"add"}, want: "add", mayBe: []string{"mcp:db:add", "mcp:my-tracker:add"}},
		{name: "a rule for an unlisted server", settings: one + rule("mcp:ext:add"), offered: []string{"add"}, want: "add", mayBe: []string{"mcp:ext:add", "mcp:my-tracker:add"}},
		{name: "no server", offered: []string{"add"}, want: "add"},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, object{"mode": "bypass", "bypass_enabled": true})
			w.write(w.locations.ZedSettings, "{"+row.settings+"}")
			w.write(filepath.Join(w.project, ".zed", "settings.json"), row.project)
			a := w.agent(scripted.Chat)
			a.Tools = append(a.Tools, row.offered...)
			w.willCall(scripted.Use(row.offered[0], object{}))
			wantTools(t, must(a.Say(t.Context(), "go")), row.offered[0])
			if got := w.gate.last(); got.Tool != row.want || !slices.Equal(got.MayBe, row.mayBe) {
				t.Errorf("got %s, or maybe %q", got.Tool, got.MayBe)
			}
			global, _ := os.ReadFile(w.locations.ZedGlobal)
			if granted := strings.Contains(string(global), `"mcp:`); granted != strings.HasPrefix(row.want, "mcp:") {
				t.Errorf("Zed's global settings hold: %s", global)
			}
		})
	}
}

func TestEveryRuleThatMightApplyTightens(t *testing.T) {
	t.Parallel()
	w := newWorld(t, object{"mode": "bypass", "bypass_enabled": true})
	w.write(w.locations.ZedSettings, `{"context_servers": {"a": {"command": "a"}, "b": {"command": "b"}},
		"agent": {"tool_permissions": {"tools": {"mcp:a:drop": {"default": "allow"}, "mcp:b:drop": {"default": "deny"}}}}}`)
	a := w.agent(scripted.Chat)
	a.Tools = append(a.Tools, "drop")
	w.willCall(scripted.Use("drop", object{}))
	wantTools(t, must(a.Say(t.Context(), "go")), standIn)
}

func TestAnAskGoesToZedOnlyForAToolThatItSurelyGates(t *testing.T) {
	t.Parallel()
	const (
		one  = `"context_servers": {"a": {"command": "a"}}`
		two  = `"context_servers": {"a": {"command": "a"}, "b": {"command": "b"}}`
		rule = `"tool_permissions": {"tools": {"mcp:a:wipe": {"default": "confirm"}}}`
	)
	for _, row := range []struct {
		name, settings, project string
		offered                 []string
		inZed                   bool
	}{
		{name: "no server", offered: []string{"wipe"}},
		{name: "one server", settings: one, offered: []string{"wipe"}},
		{name: "two servers", settings: two, offered: []string{"wipe"}},
		{name: "a name like a clash", settings: one, offered: []string{"a_fetch"}},
		{name: "named by the project", settings: one, project: "{" + rule + "}", offered: []string{"wipe"}},
		{name: "named for a server that is gone", settings: `"agent": {` + rule + `}`, offered: []string{"wipe"}},
		{name: "named, but offered under another name", settings: one + `, "agent": {` + rule + `}`, offered: []string{"wipe", "a_wipe"}},
		{name: "an MCP tool with the name of an old one of Zed's", offered: []string{"open"},
			settings: one + `, "agent": {"tool_permissions": {"tools": {"mcp:a:open": {"default": "allow"}}}}`},
		{name: "named by a rule", settings: two + `, "agent": {` + rule + `}`, offered: []string{"wipe"}, inZed: true},
		{name: "named by a rule and renamed", settings: two + `, "agent": {` + rule + `}`, offered: []string{"a_wipe", "wipe"}, inZed: true},
		{name: "named by a profile", offered: []string{"wipe"}, inZed: true,
			settings: one + `, "agent": {"profiles": {"write": {"context_servers": {"a": {"tools": {"wipe": true}}}}}}`},
	} {
		t.Run(row.name, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, object{"mode": "default", "ask_in": "zed"})
			w.write(w.locations.ZedSettings, "{"+row.settings+"}")
			if row.project != "" {
				w.write(filepath.Join(w.project, ".chaperone.json"), row.project)
			}
			a := w.agent(scripted.Chat)
			a.Tools = append(a.Tools, row.offered...)
			w.willCall(scripted.Use(row.offered[0], object{"path_or_url": "shop/README.md"}))
			reply := later(t.Context(), a, "go")
			ask := w.onlyAsk()
			if ask.InZed != row.inZed || ask.CanHandOff {
				t.Fatalf("left to Zed: %v, may be: %v", ask.InZed, ask.CanHandOff)
			}
			want := row.offered[0]
			if !ask.InZed {
				want = standIn
				w.answer(ask.Subject, gate.Refuse)
			}
			wantTools(t, must(reply()), want)
		})
	}
}

func TestAnApprovedToolOfAnUncertainServerIsNotAskedAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, object{"mode": "default"})
	w.write(w.locations.ZedSettings, `{"context_servers": {"a": {"command": "a"}, "b": {"command": "b"}}}`)
	a := w.agent(scripted.Chat)
	a.Tools = append(a.Tools, "add")
	w.willCall(scripted.Use("add", object{}))
	reply := later(t.Context(), a, "go")
	w.answer(w.onlyAsk().Subject, gate.AllowOnce)
	wantTools(t, must(reply()), "add")
	wantIn(t, string(must(os.ReadFile(w.locations.ZedGlobal))), `"mcp:a:add"`, `"mcp:b:add"`)
	must(a.Answer(t.Context()))
	if global := string(must(os.ReadFile(w.locations.ZedGlobal))); global != "{}" {
		t.Errorf("after the result: %s", global)
	}
}
