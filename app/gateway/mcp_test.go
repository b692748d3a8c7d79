package gateway_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"chaperone/app/scripted"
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
