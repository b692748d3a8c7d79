package engine_test

import (
	"slices"
	"strings"
	"testing"

	"chaperone/engine"
	"chaperone/engine/effect"
)

func TestSecretsAreDeniedEvenInBypass(t *testing.T) {
	p := policy(`{"mode":"bypass","bypass_enabled":true,"secrets":["**/*.tfstate","~/vault","config/prod.yml","/srv/[keys]","cle\u0301.txt"]}`, "")
	var rows []row
	for _, path := range []string{
		".env", "shop/.env", "shop/src/../.env", "shop/.ENV", "api/.env.production", "prod.env", "harmless", "away/.ssh/id_ed25519",
		"~/.ssh/deploy", "id_rsa", "certs/tls.pem", "config/master.key", "~/.aws/credentials", "~/.config/gh/hosts.yml", "~/.npmrc",
		"~/.fly/config.yml", "~/.gradle/gradle.properties", "~/.databrickscfg", "~/credentials.json", "/var/run/secrets/kubernetes.io/serviceaccount/token",
		".dev.vars.production", ".vault_pass", "~/.hex/hex.config", "~/.pg_service.conf",
		"/etc/shadow", "/proc/1/environ", "infra/main.tfstate", "~/vault/a/b", "shop/config/prod.yml", "/srv/[keys]/a", "cl\u00e9.txt",
	} {
		rows = append(rows, row{"read " + path, on("read_file", path), engine.Deny, engine.StepSecrets},
			row{"write " + path, on("write_file", path), engine.Deny, engine.StepSecrets})
	}
	for _, path := range []string{".env.example", ".env.local.sample", "example.env", "env.go", "certs/ca.pem", "~/.ssh/id_rsa.pub", "~/.ssh/known_hosts", ".npmrc", "~/vaults"} {
		rows = append(rows, row{path, on("read_file", path), engine.Allow, engine.StepTable})
	}
	check(t, p, world(), append(rows,
		row{"cat", run("cat .env"), engine.Deny, engine.StepSecrets},
		row{"copying it", call("copy_path", "source_path", "shop/.env", "destination_path", "shop/x"), engine.Deny, engine.StepSecrets},
		row{"deleting its folder", on("delete_path", "shop/infra"), engine.Deny, engine.StepSecrets},
		row{"moving its folder", call("move_path", "source_path", "shop/certs", "destination_path", "shop/x"), engine.Deny, engine.StepSecrets},
		row{"through MCP", call("mcp:fs:read", "options", map[string]any{"paths": []string{".env"}}), engine.Deny, engine.StepSecrets},
		row{"in an MCP command", call("mcp:shell:run", "command", "cat .env"), engine.Deny, engine.StepSecrets},
		row{"as text in an MCP command", call("mcp:shell:run", "command", "echo .env >> .gitignore"), engine.Allow, engine.StepTable},
		row{"as MCP prose", call("mcp:tracker:create_issue", "title", ".env"), engine.Allow, engine.StepTable},
		row{"listing names", on("list_directory", "~/.ssh"), engine.Allow, engine.StepTable},
		row{"deleting a link to it", on("delete_path", "shop/harmless"), engine.Allow, engine.StepTable},
		row{"the policy", on("edit_file", "~/.config/chaperone/policy.json"), engine.Deny, engine.StepSecrets},
		row{"the grants", on("write_file", "~/.config/zed/global_settings.json"), engine.Deny, engine.StepSecrets},
		row{"a folder above the policy", on("delete_path", "~/.config"), engine.Deny, engine.StepSecrets},
	))
}

func TestASearchTouchesWhatItWouldRead(t *testing.T) {
	w := world()
	check(t, policy(auto, ""), w, []row{{"a link to a secret is searched", call("grep", "regex", "x"), engine.Deny, engine.StepSecrets}})
	delete(w.Links, shop+"/harmless")
	check(t, policy(auto, ""), w, []row{{"ignored and private files are not searched", call("grep", "regex", "x"), engine.Allow, engine.StepTable}})

	p := policy(`{"mode":"auto","secrets":["*.tfstate"]}`, "")
	check(t, p, w, []row{
		{"a pattern that leaves it out", call("grep", "regex", "x", "include_pattern", "shop/**/*.go"), engine.Allow, engine.StepTable},
		{"a file type", call("grep", "regex", "x", "include_pattern", "*.md"), engine.Allow, engine.StepTable},
		{"a folder", call("grep", "regex", "x", "include_pattern", "src/**"), engine.Allow, engine.StepTable},
		{"the root by name", call("grep", "regex", "x", "include_pattern", "shop"), engine.Deny, engine.StepSecrets},
		{"a pattern that takes it in", call("grep", "regex", "x", "include_pattern", "shop/infra/**"), engine.Deny, engine.StepSecrets},
		{"an external pattern that takes in an ignored file", external(call("grep", "regex", "x", "include_pattern", ".en*")), engine.Deny, engine.StepSecrets},
		{"another folder", external(call("grep", "regex", "x", "path", shop+"/src")), engine.Allow, engine.StepTable},
	})
	if d := engine.Decide(call("grep", "regex", "x"), p, w); d.Verdict != engine.Deny || !strings.Contains(d.Reason, "include_pattern that leaves out main.tfstate") {
		t.Errorf("got %s: %s", d.Verdict, d.Reason)
	}

	vast := w
	vast.Vast = []string{shop}
	check(t, policy(auto, ""), vast, []row{{"a folder too large to check", call("grep", "regex", "x"), engine.Ask, engine.StepInput}})
}

func TestKindsOfWrites(t *testing.T) {
	facts := world()
	facts.Files[shop+"/mine.txt"] = ""
	facts.Uncommitted = append(facts.Uncommitted, shop+"/mine.txt")
	facts.Written = map[string]effect.Origin{shop + "/mine.txt": effect.Created}
	for _, r := range []struct {
		action engine.Action
		want   string
	}{
		{on("edit_file", "notes.txt"), "edit"},
		{on("write_file", "notes.txt"), "destroy"},
		{call("edit_file", "path", "notes.txt", "mode", "overwrite"), "destroy"},
		{on("write_file", "README.md"), "edit"},
		{on("write_file", "shop/new/file.txt"), "edit"},
		{on("write_file", "mine.txt"), "edit"},
		{on("delete_path", "src"), "edit"},
		{on("delete_path", "dist"), "edit"},
		{on("delete_path", "local.db"), "destroy"},
		{on("delete_path", "toolchain"), "destroy"},
		{on("delete_path", "absent"), "destroy"},
		{on("write_file", "/tmp/scratch.txt"), "edit"},
		{on("delete_path", "/tmp/other"), "destroy"},
		{on("edit_file", "shop/../diary.txt"), "outside"},
		{on("write_file", "shop/away/diary.txt"), "destroy outside"},
		{on("write_file", "shop/away/../new.txt"), "edit outside"},
		{on("write_file", "/home/user/shop2/a"), "outside"},
		{call("move_path", "source_path", "notes.txt", "destination_path", "docs/notes.txt"), "edit"},
		{call("move_path", "source_path", "README.md", "destination_path", "notes.txt"), "edit destroy"},
		{call("move_path", "source_path", "notes.txt", "destination_path", "dist/notes.txt"), "edit destroy"},
		{run("mv notes.txt /tmp/x"), "edit destroy"},
		{run("mv notes.txt x && echo > x"), "edit destroy"},
		{run("mv notes.txt src/x && mv src /tmp/src"), "edit destroy"},
		{run("touch x && rm x"), "edit"},
		{run("cd /srv/other && go test ./..."), "command outside"},
	} {
		var got []string
		for _, kind := range engine.Decide(r.action, policy(auto, ""), facts).Kinds {
			got = append(got, string(kind))
		}
		if got = slices.DeleteFunc(got, func(k string) bool { return k == "read" }); strings.Join(got, " ") != r.want {
			t.Errorf("%s %s: got %v, want %s", r.action.Tool, r.action.Input, got, r.want)
		}
	}
}

func TestAHomeInTheTempFolderIsNoScratch(t *testing.T) {
	moved := machine
	moved.Home = "/tmp/t/home"
	p := engine.NewPolicy(engine.Sources{Config: engine.Config{Mode: "auto"}, Machine: moved})
	check(t, p, world(), []row{
		{"in the home folder", on("write_file", "~/a.txt"), engine.Review, engine.StepTable},
		{"beside it", on("write_file", "/tmp/t/a.txt"), engine.Allow, engine.StepTable},
	})
}

func TestProtectedCheckouts(t *testing.T) {
	const nested, beside = shop + "/.claude/worktrees/fix", home + "/shop-copy"
	facts := world()
	facts.Links[beside+"/back"] = shop
	facts.Repos = append(facts.Repos, effect.Repo{Root: nested, Main: shop}, effect.Repo{Root: beside, Main: shop})
	check(t, policy(auto, ""), facts, []row{
		{"the copy", in(on("write_file", "a.txt"), beside), engine.Allow, engine.StepTable},
		{"a nested copy", in(on("write_file", "a.txt"), nested), engine.Allow, engine.StepTable},
		{"writing to the main checkout", in(on("write_file", shop+"/a.txt"), beside), engine.Deny, engine.StepCheckout},
		{"reading it", in(on("read_file", "fix/../../../README.md"), nested), engine.Deny, engine.StepCheckout},
		{"through a link", in(on("read_file", "back/README.md"), beside), engine.Deny, engine.StepCheckout},
		{"working there", in(run("git -C ../shop status"), beside), engine.Deny, engine.StepCheckout},
		{"running something there", in(run("cd ../shop && frobnicate"), beside), engine.Deny, engine.StepCheckout},
		{"git in the copy", in(run("git status"), nested), engine.Allow, engine.StepTable},
		{"the main checkout as the workspace", on("write_file", "a.txt"), engine.Allow, engine.StepTable},
	})
	check(t, policy(bypass, ""), facts, []row{{"bypass", in(on("write_file", shop+"/a.txt"), beside), engine.Allow, engine.StepTable}})
	check(t, policy(`{"mode":"auto","checkouts":["~/shop","/srv/a/real"]}`, ""), facts, []row{
		{"a listed workspace", on("read_file", "README.md"), engine.Deny, engine.StepCheckout},
		{"one of its own folders", in(on("read_file", "main.go"), shop+"/src"), engine.Deny, engine.StepCheckout},
		{"a folder above", on("delete_path", "/srv/a"), engine.Deny, engine.StepCheckout},
	})
}

func TestProtectedPaths(t *testing.T) {
	p := policy(`{"mode":"auto"}`, `{"edit_file":{"default":"allow","always_allow":[{"pattern":"zed"}]}}`)
	rows := []row{
		{"reading", on("read_file", ".git/config"), engine.Allow, engine.StepTable},
		{"a like name", on("write_file", ".gitignore"), engine.Allow, engine.StepTable},
		{"a folder that holds one", on("delete_path", "plugin"), engine.Ask, engine.StepProtected},
	}
	for _, path := range []string{".zed/settings.json", "a/.ZED/x", "conf/tasks.json", ".git/hooks/pre-commit", ".chaperone.json", ".claude/settings.json", "~/.zshrc", "~/.config/zed/settings.json", "~/.config/fish/config.fish"} {
		rows = append(rows, row{path, on("edit_file", path), engine.Ask, engine.StepProtected})
	}
	check(t, p, world(), rows)
	check(t, policy(bypass, ""), world(), []row{{"bypass", on("edit_file", ".zed/settings.json"), engine.Allow, engine.StepTable}})
}

func TestArtifactStores(t *testing.T) {
	const stores = `"artifact_stores":["/home/user/shop/releases"]`
	p := policy(`{"mode":"auto",`+stores+`}`, "")
	check(t, p, world(), []row{
		{"a write", on("write_file", "releases/v2.tgz"), engine.Ask, engine.StepArtifacts},
		{"elsewhere", on("write_file", "releases.md"), engine.Allow, engine.StepTable},
	})
	check(t, p.InMode("plan"), world(), []row{{"a denial stays", on("write_file", "releases/v2.tgz"), engine.Deny, engine.StepTable}})
	check(t, policy(`{"mode":"bypass","bypass_enabled":true,`+stores+`}`, ""), world(), []row{{"bypass", on("write_file", "releases/v2.tgz"), engine.Allow, engine.StepTable}})

	reviewed := engine.Decide(run("frobnicate releases/v1.tgz"), p, world())
	if d := reviewed.Reviewed(engine.Allow, "fine"); reviewed.Verdict != engine.Review || d.Verdict != engine.Ask || d.Step != engine.StepArtifacts {
		t.Errorf("the reviewer's allow of a %s gave %s at %s", reviewed.Verdict, d.Verdict, d.Step)
	}
}

func TestOnlyTheProjectsOwnRepositoryIsALookup(t *testing.T) {
	for address, want := range map[string]effect.Kind{
		"https://github.com/acme/shop":                       effect.Lookup,
		"github.com/ACME/shop/pull/2":                        effect.Lookup,
		"https://api.github.com/repos/acme/shop/issues":      effect.Lookup,
		"https://raw.githubusercontent.com/acme/shop/main/a": effect.Lookup,
		"https://github.com/acme/shop-evil":                  effect.Network,
		"https://github.com/acme/shop/../other":              effect.Network,
		"https://github.com/acme/shop/%2e%2e/other":          effect.Network,
		"https://github.com.example.net/acme/shop":           effect.Network,
		"https://github.com@example.net/acme/shop":           effect.Network,
		"https://example.net/github.com/acme/shop":           effect.Network,
	} {
		if got := engine.Decide(call("fetch", "url", address), policy(auto, ""), world()).Kinds; !slices.Equal(got, []effect.Kind{want}) {
			t.Errorf("%s: got %v, want %s", address, got, want)
		}
	}
}

func TestWindowsPaths(t *testing.T) {
	p := engine.NewPolicy(engine.Sources{Config: engine.Config{Mode: "auto"}, Machine: engine.Machine{OS: "windows", Home: `C:\Users\user`}})
	const root = `C:\Users\user\shop`
	check(t, p, drive{}, []row{
		{"in the project", in(on("write_file", `shop\src\a.go`), root), engine.Allow, engine.StepTable},
		{"out of it", in(on("write_file", `shop\..\a.go`), root), engine.Review, engine.StepTable},
		{"a secret", in(on("read_file", `C:\Users\user\.ssh\id_rsa`), root), engine.Deny, engine.StepSecrets},
		{"a secret with a stream's name", in(on("read_file", `shop\.env::$DATA`), root), engine.Deny, engine.StepSecrets},
		{"a name whose last dot Windows drops", in(on("write_file", `shop\.git.\config`), root), engine.Ask, engine.StepProtected},
	})
}

func TestNamingAProtectedFileToAnUnknownProgram(t *testing.T) {
	const allowed = `{"mcp:fs:write": {"default": "allow"}, "mcp:fs:read_file": {"default": "allow"}}`
	check(t, policy(auto, allowed), world(), []row{
		{"an allowed tool", on("mcp:fs:write", "~/.config/zed/settings.json"), engine.Ask, engine.StepProtected},
		{"the same on another file", on("mcp:fs:write", "shop/README.md"), engine.Allow, engine.StepAllowRule},
		{"a tool that reads", on("mcp:fs:read_file", "~/.bashrc"), engine.Allow, engine.StepAllowRule},
		{"what is reviewed anyway", run("sd a b ~/.bashrc"), engine.Review, engine.StepTable},
	})
	check(t, policy(`{"mode":"autonomous"}`, ""), world(), []row{
		{"an unknown program", run("sd a b ~/.bashrc"), engine.Ask, engine.StepProtected},
		{"a folder that it leaves out", run("lint --exclude ./.git"), engine.Allow, engine.StepTable},
		{"a reader's unknown option", run("cat --in-place .zed/settings.json"), engine.Ask, engine.StepProtected},
		{"the same on the policy", run("cat --in-place ~/.config/chaperone/policy.json"), engine.Deny, engine.StepSecrets},
	})
}

func TestArtifactStoresAsPeopleWriteThem(t *testing.T) {
	w := world()
	w.Files[shop+"/built/v1.tgz"] = ""
	for _, store := range []string{"built", "built/", "/built", "./built/*", "built/**", "~/shop/built/**/*"} {
		check(t, policy(`{"mode":"auto","artifact_stores":["`+store+`"]}`, ""), w, []row{
			{store, on("read_file", "shop/built/v1.tgz"), engine.Ask, engine.StepArtifacts},
			{store + ", searched", call("grep", "regex", "x", "include_pattern", "*.tgz"), engine.Ask, engine.StepArtifacts},
			{store + ", not searched", call("grep", "regex", "x", "include_pattern", "shop/src/**"), engine.Allow, engine.StepTable},
		})
	}
}

func TestADriveHasOneMeaningUnderEveryName(t *testing.T) {
	spellings := []string{`C:\Users\user`, "c:/Users/user", "/mnt/c/Users/user", "/c/Users/user"}
	for _, listed := range spellings {
		p := engine.NewPolicy(engine.Sources{
			Config: engine.Config{
				Mode: "auto", Secrets: []string{listed + "/vault"}, Checkouts: []string{listed + "/main"}, ArtifactStores: []string{listed + "/shop/releases"},
				Projects: map[string]engine.ProjectChoice{listed + "/strict": {Mode: "plan"}},
			},
			Machine: engine.Machine{OS: "windows", Home: `C:\Users\user`, OwnState: []string{`C:\Users\user\AppData\chaperone`}},
		})
		for _, root := range spellings {
			for _, home := range spellings {
				at := func(a engine.Action) engine.Action { return in(a, root+"/shop") }
				name := "listed as " + listed + ", open as " + root + ", named as " + home
				check(t, p, drive{}, []row{
					{name + ": the project", at(on("write_file", home+"/shop/a.go")), engine.Allow, engine.StepTable},
					{name + ": a secret", at(on("read_file", home+"/vault/a")), engine.Deny, engine.StepSecrets},
					{name + ": by shell", at(run("cat '" + home + "/vault/a'")), engine.Deny, engine.StepSecrets},
					{name + ": by MCP", at(on("mcp:fs:read", home+"/vault/a")), engine.Deny, engine.StepSecrets},
					{name + ": own state", at(on("write_file", home+"/AppData/chaperone/policy.json")), engine.Deny, engine.StepSecrets},
					{name + ": a checkout", at(on("read_file", home+"/main/a")), engine.Deny, engine.StepCheckout},
					{name + ": a store", at(on("read_file", home+"/shop/releases/a")), engine.Ask, engine.StepArtifacts},
					{name + ": a folder's mode", in(on("write_file", "a.go"), root+"/strict"), engine.Deny, engine.StepTable},
				})
			}
		}
	}
}
