package engine_test

import (
	"reflect"
	"strings"
	"testing"

	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/engine/zedrules"
)

// sandboxed makes a call one of a Zed whose sandbox is on.
func sandboxed(a engine.Action) engine.Action {
	a.Editor.Sandboxed = true
	return a
}

func asking(command string, pairs ...any) engine.Action {
	return sandboxed(call("terminal", append([]any{"command", command, "reason", "It needs that."}, pairs...)...))
}

func withSandbox(config, permissions string) *engine.Policy {
	return engine.NewPolicy(engine.Sources{Config: parse[engine.Config](config), Machine: machine, Sandbox: parse[engine.Sandbox](permissions)})
}

func TestOnlyAPersonWidensTheSandbox(t *testing.T) {
	const given = `{"network_hosts":["*.npmjs.org","github.com"],"write_paths":["/home/user/.npm"]}`
	hosts := func(names ...string) engine.Action { return asking("ls", "allow_hosts", names) }
	paths := func(names ...string) engine.Action { return asking("ls", "fs_write_paths", names) }
	fetch := func(url string) engine.Action { return sandboxed(call("fetch", "url", url)) }
	check(t, withSandbox(auto, given), world(), []row{
		{"no sandbox", asking("ls", "unsandboxed", true), engine.Ask, engine.StepSandbox},
		{"all hosts", asking("ls", "allow_all_hosts", true), engine.Ask, engine.StepSandbox},
		{"all paths, by the old name", asking("ls", "allow_fs_write", true), engine.Ask, engine.StepSandbox},
		{"covered hosts", hosts("Registry.NPMJS.org.", "github.com", "*.a.npmjs.org"), engine.Allow, engine.StepTable},
		{"the parent of a wildcard", hosts("npmjs.org"), engine.Ask, engine.StepSandbox},
		{"a name that only ends alike", hosts("evilnpmjs.org"), engine.Ask, engine.StepSandbox},
		{"all beneath a covered host", hosts("*.github.com"), engine.Ask, engine.StepSandbox},
		{"a covered path", paths("../.npm/_cacache"), engine.Allow, engine.StepTable},
		{"a way out of a covered path", paths(home + "/.npm/../.cache"), engine.Ask, engine.StepSandbox},
		{"a folder of secrets", paths(home + "/.ssh"), engine.Deny, engine.StepSecrets},
		{"a folder above secrets, by a link", paths("away"), engine.Deny, engine.StepSecrets},
		{"a denied command", asking("cat .env", "unsandboxed", true), engine.Deny, engine.StepSecrets},
		{"too many to read", hosts(strings.Fields(strings.Repeat("a.org ", 51))...), engine.Deny, engine.StepInput},
		{"a lookup on a covered host", fetch("https://github.com/acme/shop/issues"), engine.Allow, engine.StepTable},
		{"a lookup on another", fetch("https://api.github.com/repos/acme/shop"), engine.Ask, engine.StepSandbox},
		{"an external agent has not Zed's settings", external(hosts("github.com")), engine.Ask, engine.StepSandbox},
	})
	check(t, withSandbox(bypass, ""), world(), []row{
		{"Bypass", hosts("example.com"), engine.Ask, engine.StepSandbox},
		{"a folder outside", sandboxed(on("create_directory", home+"/new")), engine.Ask, engine.StepSandbox},
		{"one that is there, and holds secrets", sandboxed(on("create_directory", home)), engine.Deny, engine.StepSecrets},
	})
	check(t, withSandbox(`{"mode":"autonomous"}`, ""), world(), []row{{"an offline mode", hosts("example.com"), engine.Deny, engine.StepTable}})
	check(t, withSandbox(`{"mode":"plan"}`, ""), world(), []row{{"Plan", asking("ls", "unsandboxed", true), engine.Deny, engine.StepTable}})
	check(t, withSandbox(auto, `{"allow_unsandboxed":true}`), world(), []row{{"no sandbox to widen", asking("ls", "unsandboxed", true), engine.Allow, engine.StepTable}})

	for _, action := range []engine.Action{asking("frob", "unsandboxed", true), asking("frob", "allow_hosts", []string{"a.org"}), fetch("a.org/x")} {
		d := engine.Decide(action, withSandbox(auto, ""), world())
		if d.Verdict != engine.Review || d.Reviewed(engine.Allow, "Fine.").Verdict != engine.Ask || d.Reviewed(engine.Deny, "No.").Verdict != engine.Deny {
			t.Errorf("%s: the reviewer may deny and never allow, but got %s, then %s", action.Input, d.Verdict, d.Reviewed(engine.Allow, "Fine.").Verdict)
		}
		if reason := d.Reviewed(engine.Ask, "Unsure.").Reason; !strings.Contains(reason, "widen the sandbox") {
			t.Errorf("%s: the question leaves out the sandbox: %s", action.Input, reason)
		}
	}
}

func TestNeverPromptMeetsNoPromptThatCanBeForeseen(t *testing.T) {
	const open = `{"mode":"never-prompt","modes":{"never-prompt":{"network":"allow","outside":"allow"}}}`
	broken := sandboxed(run("ls"))
	broken.Editor.SandboxFault = "Install bubblewrap."
	unconfined := broken
	unconfined.Editor.Unconfined = true
	check(t, withSandbox(open, `{"network_hosts":["docs.rs"],"write_paths":["/home/user/out"]}`), world(), []row{
		{"a fetch", sandboxed(call("fetch", "url", "https://example.com")), engine.Deny, engine.StepSandbox},
		{"a fetch with an address in its query", sandboxed(call("fetch", "url", "example.com/?from=https://docs.rs")), engine.Deny, engine.StepSandbox},
		{"a covered fetch", sandboxed(call("fetch", "url", "docs.rs/regex")), engine.Allow, engine.StepTable},
		{"a fetch without a sandbox", call("fetch", "url", "https://example.com"), engine.Allow, engine.StepTable},
		{"a folder outside", sandboxed(on("create_directory", home+"/new")), engine.Deny, engine.StepSandbox},
		{"a covered folder", sandboxed(on("create_directory", home+"/out/new")), engine.Allow, engine.StepTable},
		{"a skill's file", on("edit_file", ".agents/skills/a/SKILL.md"), engine.Deny, engine.StepProtected},
		{"a covered command", asking("ls", "allow_hosts", []string{"docs.rs"}, "fs_write_paths", []string{home + "/out"}), engine.Allow, engine.StepTable},
		{"no bubblewrap", broken, engine.Deny, engine.StepZed},
		{"no bubblewrap, and none needed", unconfined, engine.Allow, engine.StepTable},
	})
}

func TestTheSandboxsPromptIsForeseen(t *testing.T) {
	w := world()
	w.Files[shop+"/.agents/skills/ship-it/SKILL.md"] = "---\nname: deploy\n---\n"
	p := withSandbox(bypass, `{"network_hosts":["a.org"]}`)
	release := func(a engine.Action) engine.Release { return engine.Decide(a, p, w).Release }

	got := release(asking("ls", "allow_hosts", []string{"a.org", "Bücher.example"}, "fs_write_paths", []string{"../.cache"})).Widening()
	if want := (&engine.Grant{Hosts: []string{"xn--bcher-kva.example"}, WritePaths: []string{home + "/.cache"}}); !reflect.DeepEqual(got, want) {
		t.Errorf("a yes grants %+v, want just %+v", got, want)
	}
	for _, key := range []string{"unsandboxed", "allow_all_hosts", "allow_fs_write_all"} {
		action := asking("ls", key, true)
		if r := release(action); r.Widening() != nil || !r.Unavoidable() || !r.SandboxPrompts {
			t.Errorf("%s is for Zed's prompt alone: %+v", key, r)
		}
		if action.Editor.MayHave = engine.SandboxAsked(action.Call); release(action).SandboxPrompts {
			t.Errorf("%s may be allowed for the thread, so no prompt is sure", key)
		}
	}
	if r := release(sandboxed(on("create_directory", home+"/new"))); r.Prompts || r.Grant != nil || r.Widening() == nil {
		t.Errorf("a folder outside skips Zed's rules: %+v", r)
	}
	skill := on("edit_file", ".agents/skills/ship-it/SKILL.md")
	if !release(skill).Unavoidable() {
		t.Error("Zed always prompts for a skill's file")
	}
	if skill.Editor.Version = (zedrules.Version{Minor: 226}); release(skill).Prompts {
		t.Error("Zed 0.226 knows no skills, and would not prompt")
	}
	if r := release(call("skill", "name", "deploy")); !r.Prompts || r.Grant.Texts[0] != shop+"/.agents/skills/ship-it/SKILL.md" {
		t.Errorf("the grant must name the skill's folder: %+v", r.Grant)
	}
	if release(call("skill", "name", "create-skill")).Prompts {
		t.Error("a built-in skill never prompts")
	}
}

func TestAWritePathCountsWhereItLeads(t *testing.T) {
	p := withSandbox(bypass, `{"write_paths":["/home/user/out"]}`)
	decide := func(link, target string) engine.Decision {
		w := world()
		w.Files[target+"/a.txt"], w.Links[link] = "", target
		return engine.Decide(asking("ls", "fs_write_paths", []string{link}), p, w)
	}
	first, second := decide(shop+"/cache", home+"/cache"), decide(shop+"/cache", home+"/letters")
	if reflect.DeepEqual(first.Release.Widens, second.Release.Widens) {
		t.Errorf("a yes to one folder would hold for another: %+v", first.Release.Widens)
	}
	if first.Step != engine.StepSandbox || !strings.Contains(first.Reason, "write in ~/cache, and only") {
		t.Errorf("the question is %q, of the step %s", first.Reason, first.Step)
	}
	// The gate leaves a question of the sandbox's step to Zed.
	if d := decide(home+"/out/link", home+"/letters"); d.Verdict != engine.Ask || d.Step == engine.StepSandbox || !strings.Contains(d.Reason, "~/letters") {
		t.Errorf("a link out of an open folder: %s by %s: %s", d.Verdict, d.Step, d.Reason)
	}
}

func TestNoHostIsGrantedOnWindows(t *testing.T) {
	sources := engine.Sources{Config: parse[engine.Config](bypass), Machine: engine.Machine{OS: "windows", Home: "C:/Users/a"}}
	w := world()
	w.Files["C:/shop/a.txt"] = ""
	decide := func(a engine.Action) engine.Release {
		return engine.Decide(in(a, `C:\shop`), engine.NewPolicy(sources), effect.Facts(drive{w})).Release
	}
	if r := decide(sandboxed(call("fetch", "url", "https://example.com"))); r.Widening() != nil || !r.Sandbox {
		t.Errorf("a host in the settings would fail every command: %+v", r)
	}
	if !decide(sandboxed(run("ls"))).Sandbox {
		t.Error("Zed warns of a Windows drive")
	}
	if sources.QuietNTFS = true; decide(sandboxed(run("ls"))).Sandbox {
		t.Error("the warning is off")
	}
}

func TestEachVersionIsFollowed(t *testing.T) {
	p := policy(`{"mode":"never-prompt"}`, "")
	decide := func(userAgent, command string) engine.Decision {
		action := run(command)
		action.Editor.Version = zedrules.ParseVersion(userAgent)
		return engine.Decide(action, p, world())
	}
	const old, today = "Zed/0.226.4+stable.1.abc (linux; x86_64)", "Zed/1.30.0+stable (macos; aarch64)"
	for _, r := range []struct{ userAgent, command, granted string }{
		{old, "CI=1 npm run lint", "npm run lint"},
		{old, "A=1 make CC=x", "make"},
		{old, "npm test; echo $?", "echo $?|npm test"},
		{old, "echo $(pwd)", "echo $(pwd)|pwd"},
		{today, "CI=1 npm run lint", "CI=1 npm run lint"},
		{"curl/8", "A=1 make CC=x", "A=1 make CC=x"},
	} {
		if d := decide(r.userAgent, r.command); d.Verdict != engine.Allow || strings.Join(d.Release.Grant.Texts, "|") != r.granted {
			t.Errorf("%s, %s: %s (%s) with %+v, want a grant of %s", r.userAgent, r.command, d.Verdict, d.Reason, d.Release.Grant, r.granted)
		}
	}
	for command, advice := range map[string]string{
		"npm test; echo $?": "Leave out $?",
		"git commit -m \"$(cat <<'EOF'\nMend the cart\n\nIt is round now.\nEOF\n)\"": "git commit -m 'Subject' -m 'Body'",
	} {
		if d := decide(today, command); d.Verdict != engine.Deny || !strings.Contains(d.Reason, advice) {
			t.Errorf("%s: %s (%s)", command, d.Verdict, d.Reason)
		}
	}
}

func TestNoAgentStartsOutsideTheGate(t *testing.T) {
	guarded, hosted := engine.Model{Provider: "ollama", Model: "qwen3"}, engine.Model{Provider: "zed.dev", Model: "big"}
	models := engine.Models{
		Providers: []engine.GuardedProvider{{ID: "ollama", Models: []string{"qwen3"}}, {ID: "opencode", Bypassing: []string{"own"}}},
		Agents:    []string{"claude-acp"}, Default: guarded,
	}
	start := func(tool string, pairs ...any) engine.Action {
		action := call(tool, pairs...)
		action.Editor.Models = models
		return action
	}
	p := policy(bypass, "")
	check(t, p, world(), []row{
		{"the parent's model", start("spawn_agent"), engine.Allow, engine.StepTable},
		{"a guarded model", start("spawn_agent", "model", "ollama/hf.co/a/b"), engine.Allow, engine.StepTable},
		{"another", start("spawn_agent", "model", "zed.dev/big"), engine.Deny, engine.StepUnguarded},
		{"one with its own address", start("spawn_agent", "model", "opencode/zen/own"), engine.Deny, engine.StepUnguarded},
		{"a thread", start("create_thread"), engine.Allow, engine.StepTable},
		{"a thread on any guarded model", start("create_thread", "model", "ollama/other"), engine.Allow, engine.StepTable},
		{"a thread on another model", start("create_thread", "model", "copilot_chat/x"), engine.Deny, engine.StepUnguarded},
		{"a guarded agent", start("create_thread", "agent", "claude-acp"), engine.Allow, engine.StepTable},
		{"another agent", start("create_thread", "agent", "codex-acp", "model", "ollama/qwen3"), engine.Deny, engine.StepUnguarded},
	})
	models.OtherAgents = true
	check(t, p, world(), []row{
		{"the agent that is chosen in the panel", start("create_thread"), engine.Deny, engine.StepUnguarded},
		{"Zed's own by name", start("create_thread", "agent", "Zed Agent"), engine.Allow, engine.StepTable},
	})
	models.Subagent, models.Default, models.OtherAgents = hosted, hosted, false
	ignored := start("spawn_agent", "model", "ollama/qwen3")
	ignored.Editor.IgnoresModel = true
	check(t, p, world(), []row{
		{"subagent_model", start("spawn_agent"), engine.Deny, engine.StepUnguarded},
		{"a choice over it", start("spawn_agent", "model", "ollama/qwen3"), engine.Allow, engine.StepTable},
		{"a choice that Zed ignores", ignored, engine.Deny, engine.StepUnguarded},
		{"the default model", start("create_thread"), engine.Deny, engine.StepUnguarded},
		{"a thread on a model that Zed's settings name", start("create_thread", "model", "ollama/qwen3"), engine.Allow, engine.StepTable},
		{"one that Zed may replace by its default", start("create_thread", "model", "ollama/made-up"), engine.Deny, engine.StepUnguarded},
		{"a provider alone", start("create_thread", "model", "ollama"), engine.Deny, engine.StepUnguarded},
	})
	if reason := engine.Decide(start("spawn_agent"), p, world()).Reason; !strings.Contains(reason, "ollama/qwen3") {
		t.Errorf("the model is not told what it may use: %s", reason)
	}
}
