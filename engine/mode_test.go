package engine_test

import (
	"strings"
	"testing"

	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/engine/zedrules"
)

func TestEveryCellOfTheTable(t *testing.T) {
	modes := strings.Fields("plan default accept-edits auto autonomous never-prompt bypass")
	for _, r := range []struct {
		kind   effect.Kind
		action engine.Action
		want   string
	}{
		{effect.Read, on("read_file", "shop/README.md"), "allow allow allow allow allow allow allow"},
		{effect.Edit, on("edit_file", "shop/README.md"), "deny ask allow allow allow allow allow"},
		{effect.Build, run("go test ./..."), "deny ask ask allow allow allow allow"},
		{effect.Command, run("frobnicate"), "deny ask ask review allow allow allow"},
		{effect.Destroy, on("delete_path", "shop/notes.txt"), "deny ask ask review ask deny allow"},
		{effect.Outside, on("create_directory", "/opt/tool"), "deny ask ask review ask deny allow"},
		{effect.Tool, call("mcp:tracker:create_issue"), "deny ask ask review ask deny allow"},
		{effect.Lookup, call("fetch", "url", "https://github.com/acme/shop/issues/1"), "deny deny deny allow deny deny allow"},
		{effect.Network, call("fetch", "url", "https://example.com"), "deny deny deny review deny deny allow"},
	} {
		for i, want := range strings.Fields(r.want) {
			d := engine.Decide(r.action, policy(bypass, "").InMode(modes[i]), world())
			if string(d.Verdict) != want || d.Mode != modes[i] || len(d.Kinds) != 1 || d.Kinds[0] != r.kind {
				t.Errorf("%s in %s: got %s %v in %s, want %s", r.kind, modes[i], d.Verdict, d.Kinds, d.Mode, want)
			}
		}
	}
}

func TestChangedAndCustomModes(t *testing.T) {
	p := policy(`{"modes":{"default":{"network":"ask","edit":"yes"},"night":{"read":"allow"}}}`, "")
	check(t, p, world(), []row{
		{"a changed cell", call("fetch", "url", "https://example.com"), engine.Ask, engine.StepTable},
		{"an invalid cell", on("edit_file", "README.md"), engine.Deny, engine.StepTable},
		{"an unchanged cell", run("frobnicate"), engine.Ask, engine.StepTable},
	})
	check(t, p.InMode("night"), world(), []row{
		{"a given cell", on("read_file", "README.md"), engine.Allow, engine.StepTable},
		{"a missing cell", run("frobnicate"), engine.Deny, engine.StepTable},
	})
}

func TestChoiceOfMode(t *testing.T) {
	const trusting = `"projects":{"/home/user/shop":{"trusted":"abc"}}`
	for _, r := range []struct {
		name, config, file, digest string
		zedDefault                 zedrules.Mode
		want                       string
	}{
		{name: "nothing chosen", want: "default"},
		{name: "Zed allows everything", zedDefault: zedrules.Allow, want: "autonomous"},
		{name: "the user before Zed", config: `{"mode":"plan"}`, zedDefault: zedrules.Allow, want: "plan"},
		{name: "an unknown name", config: `{"mode":"yolo"}`, zedDefault: zedrules.Allow, want: "default"},
		{name: "locked bypass", config: `{"mode":"bypass"}`, want: "default"},
		{name: "the folder before the file", config: `{"mode":"auto","projects":{"~/shop/":{"mode":"autonomous"}}}`, file: "plan", want: "autonomous"},
		{name: "a strict folder above", config: `{"mode":"auto","projects":{"/home/user":{"mode":"plan"}}}`, want: "plan"},
		{name: "a loose folder above", config: `{"mode":"plan","projects":{"/home/user":{"mode":"auto"}}}`, want: "plan"},
		{name: "a folder with a like name", config: `{"mode":"auto","projects":{"/home/user/sho":{"mode":"plan"}}}`, want: "auto"},
		{name: "a stricter file", config: auto, file: "plan", want: "plan"},
		{name: "a looser file", file: "auto", want: "default"},
		{name: "a file with one looser cell", config: auto, file: "autonomous", want: "auto"},
		{name: "a trusted file", config: `{` + trusting + `}`, file: "auto", digest: "abc", want: "auto"},
		{name: "a file changed since it was trusted", config: `{` + trusting + `}`, file: "auto", digest: "xyz", want: "default"},
		{name: "a trusted file that asks for bypass", config: `{"mode":"plan","bypass_enabled":true,` + trusting + `}`, file: "bypass", digest: "abc", want: "plan"},
	} {
		p := engine.NewPolicy(engine.Sources{Config: parse[engine.Config](r.config), Zed: zedrules.Permissions{Default: r.zedDefault}, Machine: machine})
		p = p.With(engine.Project{Root: shop, Mode: r.file, Digest: r.digest})
		if got := engine.Decide(run("ls"), p, world()).Mode; got != r.want {
			t.Errorf("%s: got %s, want %s", r.name, got, r.want)
		}
	}
}

func TestSeveralRootsTakeTheStrictestCell(t *testing.T) {
	p := policy(`{"mode":"auto","bypass_enabled":true,"projects":{"/a":{"mode":"autonomous"},"/b":{"mode":"bypass"}}}`, "")
	check(t, p, world(), []row{
		{"Auto's cell", in(run("frobnicate"), shop, "/a"), engine.Review, engine.StepTable},
		{"Autonomous's cell", in(call("fetch", "url", "https://example.com"), shop, "/a"), engine.Deny, engine.StepTable},
		{"bypass in one root only", in(on("edit_file", "/b/.zed/tasks.json"), "/b", shop), engine.Ask, engine.StepProtected},
	})
}

func TestNeverPrompt(t *testing.T) {
	p := policy(`{"mode":"never-prompt","artifact_stores":["releases"]}`, `{"terminal":{"always_confirm":[{"pattern":"^make"}]}}`)
	escalation := call("terminal", "command", "ls", "unsandboxed", true)
	check(t, p, world(), []row{
		{"a confirm rule", run("make"), engine.Deny, engine.StepConfirm},
		{"a protected path", on("edit_file", ".zed/settings.json"), engine.Deny, engine.StepProtected},
		{"a sandbox prompt", escalation, engine.Deny, engine.StepZed},
		{"an external agent meets no prompt of Zed's", external(on("read_file", "away/diary.txt")), engine.Allow, engine.StepTable},
		{"nor can it leave its own sandbox", external(escalation), engine.Deny, engine.StepZed},
		{"an artifact store still asks", on("read_file", "releases/v1.tgz"), engine.Ask, engine.StepArtifacts},
	})
}
