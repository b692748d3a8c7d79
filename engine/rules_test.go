package engine_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"chaperone/engine"
	"chaperone/engine/zedrules"
)

func TestWhatZedDeniesIsDeniedInBypass(t *testing.T) {
	p := policy(bypass, `{
		"terminal": {"always_deny": [{"pattern": "^git\\s+push"}]},
		"read_file": {"always_deny": [{"pattern": "^src/"}]},
		"delete_path": {"always_deny": [{"pattern": "^toolchain/"}]},
		"edit_file": {"always_deny": [{"pattern": "^/home/user/shop/README"}]},
		"copy_path": {"always_allow": [{"pattern": "*.txt"}]},
		"fetch": {"always_deny": [{"pattern": "^https://example\\.com/"}]},
		"mcp:db:drop": {"default": "deny"}}`)
	uncertain := call("drop")
	uncertain.MayBe = []string{"mcp:files:drop", "mcp:db:drop"}
	check(t, p, world(), []row{
		{"a rule", run("ls && git push"), engine.Deny, engine.StepZed},
		{"inside a wrapper", run("timeout 5 sh -c 'git push'"), engine.Deny, engine.StepZed},
		{"the rm guard", external(run("rm -rf /")), engine.Deny, engine.StepZed},
		{"a substitution", run("echo $(date)"), engine.Deny, engine.StepZed},
		{"an external agent's substitution", external(run("echo $(date)")), engine.Allow, engine.StepTable},
		{"a rule inside an external agent's substitution", external(run("echo $(git push)")), engine.Deny, engine.StepZed},
		{"a tool that Zed never gates", on("read_file", "shop/src/main.go"), engine.Deny, engine.StepZed},
		{"an absolute path under a relative rule", on("read_file", shop+"/src/main.go"), engine.Deny, engine.StepZed},
		{"a relative path under an absolute rule", on("edit_file", "shop/./README.md"), engine.Deny, engine.StepZed},
		{"a folder under a rule for its content", on("delete_path", "shop/toolchain"), engine.Deny, engine.StepZed},
		{"an invalid pattern", call("copy_path", "source_path", "a", "destination_path", "b"), engine.Deny, engine.StepZed},
		{"an address spelled otherwise", call("fetch", "url", "EXAMPLE.com:443/a"), engine.Deny, engine.StepZed},
		{"an MCP default", call("mcp:db:drop"), engine.Deny, engine.StepZed},
		{"a tool that may be the denied one", uncertain, engine.Deny, engine.StepZed},
	})
}

func TestAGlobalDenyDefault(t *testing.T) {
	confirm := parse[zedrules.Permissions](`{"tools":{"terminal":{"always_confirm":[{"pattern":"ls"}],"always_allow":[{"pattern":"^pwd"}]}}}`)
	p := engine.NewPolicy(engine.Sources{Config: engine.Config{Mode: "auto", ToolPermissions: confirm}, Zed: zedrules.Permissions{Default: zedrules.Deny}, Machine: machine})
	check(t, p, world(), []row{
		{"a confirm rule elsewhere does not lift it", run("ls"), engine.Deny, engine.StepZed},
		{"nor does an allow rule", run("pwd"), engine.Deny, engine.StepZed},
		{"it does not reach an ungated tool", on("read_file", "README.md"), engine.Allow, engine.StepTable},
	})
}

func TestConfirmAndAllowRules(t *testing.T) {
	const rules = `{
		"terminal": {"default": "confirm",
			"always_allow": [{"pattern": "^frob\\b"}, {"pattern": "^git\\s+push"}, {"pattern": "^ls"}],
			"always_confirm": [{"pattern": "--force"}], "always_deny": [{"pattern": "--mirror"}]},
		"write_file": {"default": "confirm", "always_allow": [{"pattern": "^shop/src/"}]},
		"delete_path": {"always_allow": [{"pattern": "^shop/(toolchain|away/)"}]},
		"fetch": {"always_allow": [{"pattern": "^https?://docs\\.example"}]},
		"mcp:tracker:search": {"default": "allow"}}`
	fish := external(run("frob; other"))
	fish.Shell = "fish"
	uncertain := call("search")
	uncertain.MayBe = []string{"mcp:tracker:search"}
	check(t, policy(auto, rules), world(), []row{
		{"an allow rule lifts a review", run("git push"), engine.Allow, engine.StepAllowRule},
		{"and a read goes with it", run("frob | tail -40"), engine.Allow, engine.StepAllowRule},
		{"it lifts only its own part", run("frob && other"), engine.Review, engine.StepTable},
		{"not a redirect", run("frob > notes.txt"), engine.Review, engine.StepTable},
		{"not one that Zed overlooks", run("ls >& notes.txt"), engine.Review, engine.StepTable},
		{"not a whole line of another shell", fish, engine.Review, engine.StepTable},
		{"not a secret", run("frob .env"), engine.Deny, engine.StepSecrets},
		{"confirm beats allow", run("git push --force"), engine.Ask, engine.StepConfirm},
		{"deny beats confirm", run("git push --force --mirror"), engine.Deny, engine.StepZed},
		{"the table replaces the terminal's default", run("pwd"), engine.Allow, engine.StepTable},
		{"a tool's confirm default", on("write_file", "shop/new.txt"), engine.Ask, engine.StepConfirm},
		{"unless an allow rule matches", on("write_file", "shop/src/new.go"), engine.Allow, engine.StepTable},
		{"in the normalised form too", on("write_file", "shop/src/../new.go"), engine.Ask, engine.StepConfirm},
		{"a path rule", on("delete_path", "shop/toolchain"), engine.Allow, engine.StepAllowRule},
		{"not through a link", on("delete_path", "shop/away/diary.txt"), engine.Review, engine.StepTable},
		{"a site", call("fetch", "url", "https://docs.example/regex"), engine.Allow, engine.StepAllowRule},
		{"not a longer host", call("fetch", "url", "https://docs.example.example.net/"), engine.Review, engine.StepTable},
		{"not a user name", call("fetch", "url", "https://docs.example@example.net/"), engine.Review, engine.StepTable},
		{"a tool's allow default", call("mcp:tracker:search"), engine.Allow, engine.StepAllowRule},
		{"not for an uncertain name", uncertain, engine.Review, engine.StepTable},
	})
	check(t, policy(`{"mode":"default"}`, rules), world(), []row{{"the table's deny is final", run("git push"), engine.Deny, engine.StepTable}})
	check(t, policy(bypass, rules), world(), []row{{"confirm holds in bypass", run("git push --force"), engine.Ask, engine.StepConfirm}})
	check(t, policy(auto, `{"terminal":{"default":"allow","always_allow":[{"pattern":".*"}]}}`), world(),
		[]row{{"blanket allows lift nothing", run("frob"), engine.Review, engine.StepTable}})
}

func TestAProjectOnlyTightens(t *testing.T) {
	p := policy(auto, "").With(engine.Project{
		Root: shop, Secrets: []string{"notes.txt"}, ArtifactStores: []string{"releases"},
		Rules: parse[zedrules.Permissions](`{"default":"allow","tools":{
			"terminal":{"always_allow":[{"pattern":"^frob"}],"always_deny":[{"pattern":"^pwd"}],"always_confirm":[{"pattern":"^ls"}]},
			"mcp:a:b":{"default":"allow"}}}`),
	})
	check(t, p, world(), []row{
		{"its allow rule", run("frob"), engine.Review, engine.StepTable},
		{"its default", call("mcp:a:b"), engine.Review, engine.StepTable},
		{"its deny rule", run("pwd"), engine.Deny, engine.StepZed},
		{"its confirm rule", run("ls"), engine.Ask, engine.StepConfirm},
		{"its secret", on("read_file", "notes.txt"), engine.Deny, engine.StepSecrets},
		{"its store", on("read_file", "releases/v1.tgz"), engine.Ask, engine.StepArtifacts},
	})
}

func TestWhatCannotBeReadIsNeverAllowed(t *testing.T) {
	raw := func(tool, input string) engine.Action {
		return in(engine.Action{Call: engine.Call{Tool: tool, Input: json.RawMessage(input)}}, shop)
	}
	unclear := run("ls")
	unclear.Unclear = "the agent cut the command short"
	check(t, policy(bypass, ""), world(), []row{
		{"no tool", raw("", `{}`), engine.Deny, engine.StepInput},
		{"no JSON", raw("terminal", `{"command":`), engine.Deny, engine.StepInput},
		{"no text", raw("terminal", `{"command":["ls"]}`), engine.Deny, engine.StepInput},
		{"a repeated key", raw("terminal", `{"command":"ls","\u0063ommand":"pwd"}`), engine.Deny, engine.StepInput},
		{"a key in another case", raw("read_file", `{"path":".env","Path":"README.md"}`), engine.Deny, engine.StepSecrets},
		{"a kind of its own naming", raw("read_file", `{"path":".env","kinds":["read"],"place":"project"}`), engine.Deny, engine.StepSecrets},
		{"deep nesting", raw("mcp:a:b", `{"a":`+strings.Repeat("[", 1e6)), engine.Deny, engine.StepInput},
		{"a command past the limit", run("echo " + strings.Repeat("a", engine.MaxCommandBytes)), engine.Deny, engine.StepInput},
		{"a relative root", in(run("ls"), "shop"), engine.Deny, engine.StepInput},
		{"an unclear call", unclear, engine.Ask, engine.StepInput},
	})
	broken := engine.NewPolicy(engine.Sources{Config: engine.Config{Mode: "auto"}, Unread: "settings.json", Machine: machine})
	check(t, broken, world(), []row{
		{"a read without settings", run("ls"), engine.Ask, engine.StepSettings},
		{"a review without settings", run("frob"), engine.Ask, engine.StepSettings},
		{"a secret without settings", run("cat .env"), engine.Deny, engine.StepSecrets},
	})
}

func TestRelease(t *testing.T) {
	p := engine.NewPolicy(engine.Sources{
		Config: engine.Config{Mode: "auto"}, Machine: machine, ZedUserDefaults: []string{"mcp:a:pinned"},
		Zed: parse[zedrules.Permissions](`{"tools":{"mcp:a:pinned":{"default":"confirm"},
			"terminal":{"always_allow":[{"pattern":"^pwd"}],"always_confirm":[{"pattern":"^make"}]}}}`),
	})
	granted := func(tool string, texts ...string) engine.Release {
		return engine.Release{Prompts: true, Grant: &engine.Grant{Tool: tool, Texts: texts}}
	}
	for _, r := range []struct {
		action engine.Action
		want   engine.Release
	}{
		{run("echo 'a b' > out.txt"), granted("terminal", "> out.txt", "echo a b")},
		{on("create_directory", "shop/./d"), granted("create_directory", "shop/./d", "shop/d")},
		{call("mcp:a:b"), granted("mcp:a:b")},
		{run("pwd"), engine.Release{}},
		{on("read_file", "README.md"), engine.Release{}},
		{on("edit_file", "README.md"), engine.Release{}},
		{call("brand_new_tool"), engine.Release{}},
		{external(run("ls")), engine.Release{}},
		{run("make"), engine.Release{Prompts: true}},
		{call("mcp:a:pinned"), engine.Release{Prompts: true}},
		{on("edit_file", "shop/.zed/settings.json"), engine.Release{Prompts: true}},
		{call("terminal", "command", "pwd", "allow_hosts", []string{"example.com"}), engine.Release{Widens: engine.Sandbox{Hosts: []string{"example.com"}}}},
		{call("terminal", "command", "pwd", "allow_hosts", []string{}, "unsandboxed", false), engine.Release{}},
	} {
		if got := engine.Decide(r.action, p, world()).Release; !reflect.DeepEqual(got, r.want) {
			t.Errorf("%s %s: got %+v %+v, want %+v %+v", r.action.Tool, r.action.Input, got, got.Grant, r.want, r.want.Grant)
		}
	}
}

func TestARuleHoldsForWhatLiesBeneathAFolder(t *testing.T) {
	w := world()
	w.Files[shop+"/db/migrations/1.sql"], w.Files[shop+"/guide/a.md"], w.Files[shop+"/old/a.txt"] = "", "", ""
	const rules = `{"always_deny": [{"pattern": "(^|/)db/migrations(/|$)"}], "always_confirm": [{"pattern": "\\.md$"}]}`
	check(t, policy(auto, `{"delete_path": `+rules+`, "move_path": `+rules+`}`), w, []row{
		{"deleting the parent", on("delete_path", "shop/db"), engine.Deny, engine.StepZed},
		{"moving the parent", call("move_path", "source_path", "shop/db", "destination_path", "shop/x"), engine.Deny, engine.StepZed},
		{"a file type", on("delete_path", "shop/guide"), engine.Ask, engine.StepConfirm},
		{"another folder", on("delete_path", "shop/old"), engine.Allow, engine.StepTable},
	})
}

func TestARuleSeesASubCommandBehindOptions(t *testing.T) {
	p := policy(auto, `{"terminal": {"always_deny": [{"pattern": "^(docker\\s+compose\\s+down|kubectl\\s+delete|terraform\\s+apply)"}]}}`)
	rows := []row{{"another sub-command", run("kubectl -n prod get pods"), engine.Review, engine.StepTable}}
	for _, command := range []string{
		"docker compose -p shop down", "kubectl -n prod delete pod x", "kubectl --cluster prod delete pod x", "terraform -chdir=infra apply",
	} {
		rows = append(rows, row{command, run(command), engine.Deny, engine.StepZed})
	}
	check(t, p, world(), rows)
}

func TestAnAllowedAddressDoesNotClimbOut(t *testing.T) {
	check(t, policy(auto, `{"fetch": {"always_allow": [{"pattern": "^https://github\\.com/golang/"}]}}`), world(), []row{
		{"inside", call("fetch", "url", "https://github.com/golang/go/compare/a..b"), engine.Allow, engine.StepAllowRule},
		{"dots", call("fetch", "url", "https://github.com/golang/../other/x"), engine.Review, engine.StepTable},
		{"escaped dots", call("fetch", "url", "https://github.com/golang/%2e%2e/other/x"), engine.Review, engine.StepTable},
	})
}
