package settingswatch

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"chaperone/engine"
	"chaperone/settingswatch/jsonc"
	"chaperone/settingswatch/policy"
	"chaperone/settingswatch/zed"
)

func TestPolicyReadsLikeStandardJSON(t *testing.T) {
	const text = `{
		"mode": "night", "bypass_enabled": true, "modes": {"default": {"network": "ask"}, "night": {"read": "allow"}},
		"projects": {"/shop": {"mode": "plan", "trusted": "abc"}}, "secrets": ["**/*.tfstate"], "checkouts": ["/real"],
		"artifact_stores": null, "boundaries": ["Never push."], "ask_in": "zed", "ask_timeout_seconds": 60,
		"tool_permissions": {"tools": {"terminal": {"always_confirm": [{"pattern": "^git\\s+push", "case_sensitive": true}]}}},
		"reviewer": {"provider": "ollama", "url": "http://127.0.0.1:11434", "model": "m", "timeout_seconds": 30}}`
	var want policy.Policy
	check(t, json.Unmarshal([]byte(text), &want))
	r := jsonc.Report{}
	if diff := cmp.Diff(want, policy.Read(&r, []byte(text))); diff != "" || len(r.Problems) > 0 {
		t.Error(diff, r.Problems)
	}
}

func TestPolicyFaults(t *testing.T) {
	for _, c := range []struct {
		member, words string
		broken        bool
	}{
		{`"mdoe": "auto"`, `Did you mean "mode"?`, true},
		{`"Mode": "auto"`, `Did you mean "mode"?`, true},
		{`"bypassEnabled": true`, `Did you mean "bypass_enabled"?`, true},
		{`"reviewer": {"timeout": 3}`, `Did you mean "timeout_seconds"?`, true},
		{`"something_else": 1`, "the nearest is", true},
		{`"modes": {"auto": {"netwrk": "deny"}}`, `Did you mean "network"?`, true},
		{`"projects": {"/a": {"mod": "plan"}}`, `Did you mean "mode"?`, true},
		{`"tool_permissions": {"tools": {"termnal": {}}}`, `Did you mean "terminal"?`, true},
		{`"tool_permissions": {"tools": {"fetch": {"always_deny": ["a"]}}}`, `{ "pattern"`, true},
		{`"tool_permissions": {"tools": {"fetch": {"always_deny": [{}]}}}`, "no pattern", true},
		{`"tool_permissions": {"tools": {"fetch": {"default": "ask"}}}`, `"confirm"`, true},
		{`"secrets": ["a"], "secrets": ["b"]`, "twice", true},
		{`"secrets": "**/*.key"`, "a list", true},
		{`"secrets": ["*.{a,b"]`, "not a valid file pattern", true},
		{`"checkouts": ["~/a", "C:\\b", "/c", "shop"]`, `"shop" is not a full path`, true},
		{`"projects": {"shop": {"mode": "plan"}}`, "not a full path", true},
		{`"secrets": ["$HOME/keys"]`, "not expanded", true},
		{`"artifact_stores": ["a/**", "b/*", "c/**/*", "*/dist"]`, `"*/dist" is a pattern`, true},
		{`"checkouts": ["~/sh*"]`, "is a pattern", true},
		{`"bypass_enabled": "false"`, "true or false", true},
		{`"ask_timeout_seconds": -1`, "whole number", true},
		{`"history_days": 9999999`, "Write 0", true},
		{`"ask_in": "Zed"`, `"zed"`, true},
		{`"modes": {"auto": {"network": "yes"}}`, "counts as deny", false},
		{`"modes": {"auto": {"network": null}}`, "counts as deny", false},
		{`"mode": "atuo"`, `Did you mean "auto"?`, false},
		{`"mode": "bypass"`, "locked", false},
	} {
		t.Run(c.member, func(t *testing.T) {
			r := jsonc.Report{}
			policy := policy.Read(&r, []byte("{\n"+c.member+"}"))
			if wantProblem(t, r.Problems, 2, c.words); r.Broken != c.broken {
				t.Errorf("broken is %v", r.Broken)
			}
			if c.words == "counts as deny" && policy.Modes["auto"]["network"] != engine.Deny {
				t.Errorf("the cell is %v", policy.Modes)
			}
		})
	}
}

func TestProjectFilesOnlyTighten(t *testing.T) {
	root := t.TempDir()
	save(t, filepath.Join(root, policy.ProjectFile), `{"mode": "plan", "secrets": ["a"], "artifact_stores": ["dist"],
		"bypass_enabled": true,
		"tool_permissions": {"default": "allow",
			"tools": {"terminal": {"always_deny": [{"pattern": "own"}], "always_allow": [{"pattern": "."}]}}}}`)
	save(t, filepath.Join(root, zed.ProjectFile), `{"private_files": ["b"], "context_servers": {"db": {}},`+
		strings.Replace(denying("zed")[1:], `"always_deny"`, `"default": "allow", "always_deny"`, 1))
	var projects Projects
	project, problems := projects.Read(root)
	terminal := project.Rules.Tools["terminal"]
	if project.Mode != "plan" || strings.Join(project.Secrets, " ") != "a b" || project.ArtifactStores[0] != "dist" || project.Unread != "" ||
		denied(project.Rules) != "own zed" || terminal.AlwaysDeny[1].Layer != zed.ProjectFile ||
		project.Rules.Default != "" || terminal.Default != "" || len(terminal.AlwaysAllow) > 0 {
		t.Errorf("%+v", project)
	}
	var lines []int
	for _, problem := range problems {
		if strings.Contains(problem.Message, "ignored") && !problem.Broken {
			lines = append(lines, problem.Line)
		}
	}
	if diff := cmp.Diff([]int{2, 3, 4, 1}, lines); diff != "" {
		t.Error(diff, problems)
	}
	if servers, _ := projects.Zed(root); len(servers) != 1 || servers[0].ID != "db" {
		t.Errorf("servers: %v", servers)
	}
}

func TestProjectFileIsFollowed(t *testing.T) {
	root := t.TempDir()
	file := filepath.Join(root, policy.ProjectFile)
	var projects Projects
	read := func(text string) engine.Project {
		save(t, file, text)
		project, _ := projects.Read(root)
		return project
	}
	if got := read(`{"secrts": []}`); got.Unread != file {
		t.Errorf("broken from the start: %+v", got)
	}
	first, second := read(`{"mode": "plan"}`), read(`{"mode": "auto"}`)
	if first.Mode != "plan" || second.Mode != "auto" || first.Digest == second.Digest {
		t.Errorf("%+v, then %+v", first, second)
	}
	if diff := cmp.Diff(second, read(`{"mode": `)); diff != "" {
		t.Errorf("the last good version is not in force: %s", diff)
	}
	check(t, os.Remove(file))
	if got, problems := projects.Read(root); got.Digest != "" || got.Mode != "" || len(problems) > 0 {
		t.Errorf("after the removal: %+v", got)
	}
}

func BenchmarkProjectRead(b *testing.B) {
	root := b.TempDir()
	save(b, filepath.Join(root, zed.ProjectFile), denying("sudo"))
	var projects Projects
	for b.Loop() {
		projects.Read(root)
	}
}
