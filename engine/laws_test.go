package engine_test

import (
	"encoding/json"
	"flag"
	"os"
	"testing"

	"pgregory.net/rapid"

	"chaperone/engine"
	"chaperone/engine/zedrules"
)

func TestMain(m *testing.M) {
	// The command line, parsed later, can still ask for another seed or more checks.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000", "rapid.nofailfile": "true"} {
		_ = flag.Set(name, value)
	}
	os.Exit(m.Run())
}

var (
	someTools    = []string{"terminal", "read_file", "edit_file", "write_file", "delete_path", "fetch", "mcp:a:b"}
	somePatterns = []string{"^ls", "git", `^git\s+push`, ".*", "src", `\.txt$`, "^$", "example", "[", "frob", "^rm"}
	someModes    = []zedrules.Mode{"", zedrules.Allow, zedrules.Confirm, zedrules.Deny}
)

func drawAction(t *rapid.T) engine.Action {
	var a engine.Action
	switch tool := rapid.SampledFrom(someTools).Draw(t, "tool"); tool {
	case "terminal":
		commands := rapid.SampledFrom([]string{"ls", "git push", "frob", "rm notes.txt", "cat .env", "echo $HOME", "go test", "echo > releases/a", "touch .zed/x"})
		a = run(commands.Draw(t, "first") + rapid.SampledFrom([]string{" # ", " && ", " | "}).Draw(t, "joint") + commands.Draw(t, "second"))
	case "fetch":
		a = call(tool, "url", "https://example.com")
	default:
		a = on(tool, rapid.SampledFrom([]string{"src/main.go", "notes.txt", ".env", ".zed/x", "../diary.txt", "releases/v1.tgz"}).Draw(t, "path"))
	}
	a.Agent = rapid.SampledFrom([]string{"zed", "claude"}).Draw(t, "agent")
	return a
}

func drawRules(t *rapid.T, tool string) zedrules.Permissions {
	list := rapid.SliceOfN(rapid.Map(rapid.SampledFrom(somePatterns), func(p string) zedrules.Rule { return zedrules.Rule{Pattern: p} }), 0, 1)
	return zedrules.Permissions{
		Default: rapid.SampledFrom(someModes).Draw(t, "global default"),
		Tools: map[string]zedrules.ToolRules{tool: {
			Default:     rapid.SampledFrom(someModes).Draw(t, "default"),
			AlwaysAllow: list.Draw(t, "allow"), AlwaysConfirm: list.Draw(t, "confirm"), AlwaysDeny: list.Draw(t, "deny"),
		}},
	}
}

func drawSources(t *rapid.T, tool string) engine.Sources {
	config := engine.Config{
		Mode:          rapid.SampledFrom(engine.BuiltinModes()).Draw(t, "mode").Name,
		BypassEnabled: true, ArtifactStores: []string{"releases"},
	}
	return engine.Sources{Config: config, Zed: drawRules(t, tool), Machine: machine}
}

func TestNoReviewAndNoApprovalLiftsADeny(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		action := drawAction(t)
		p := engine.NewPolicy(drawSources(t, action.Tool))
		d := engine.Decide(action, p, world())
		reply := engine.Verdict(rapid.OneOf(rapid.SampledFrom([]string{"allow", "ask", "deny", "review", "ALLOW"}), rapid.String()).Draw(t, "reply"))
		reviewed := d.Bounded(action, p, world()).Reviewed(reply, "")
		switch approved := reviewed.Approved(""); {
		case d.Verdict == engine.Deny && approved.Verdict != engine.Deny:
			t.Fatalf("a deny became %s", approved.Verdict)
		case d.Verdict == engine.Ask && reviewed.Verdict != engine.Ask:
			t.Fatalf("the reviewer turned an ask into %s", reviewed.Verdict)
		case d.Verdict == engine.Review && reply != engine.Allow && reviewed.Verdict == engine.Allow:
			t.Fatalf("the reply %q allowed", reply)
		case d.Verdict == engine.Review && reply == engine.Deny && approved.Verdict != engine.Deny:
			t.Fatalf("an approval lifted the reviewer's deny")
		}
	})
}

func TestAddingADenyRuleNeverLoosens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		action := drawAction(t)
		sources := drawSources(t, action.Tool)
		before := engine.Decide(action, engine.NewPolicy(sources), world())

		rule := zedrules.Rule{Pattern: rapid.SampledFrom(somePatterns).Draw(t, "added")}
		added := zedrules.Permissions{Tools: map[string]zedrules.ToolRules{action.Tool: {AlwaysDeny: []zedrules.Rule{rule}}}}
		project := engine.Project{Root: shop}
		switch rapid.IntRange(0, 2).Draw(t, "where") {
		case 0:
			sources.Zed = zedrules.Merge(sources.Zed, added)
		case 1:
			sources.Config.ToolPermissions = added
		default:
			project.Rules = added
		}
		if after := engine.Decide(action, engine.NewPolicy(sources).With(project), world()); after.Verdict.Strictness() < before.Verdict.Strictness() {
			t.Fatalf("%s became %s: %s", before.Verdict, after.Verdict, after.Reason)
		}
	})
}

func TestAProjectFileNeverLoosens(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		action := drawAction(t)
		p := engine.NewPolicy(drawSources(t, action.Tool))
		project := engine.Project{Root: shop, Digest: "d", Mode: rapid.SampledFrom(engine.BuiltinModes()).Draw(t, "its mode").Name, Rules: drawRules(t, action.Tool)}
		before, after := engine.Decide(action, p, world()), engine.Decide(action, p.With(project), world())
		if after.Verdict.Strictness() < before.Verdict.Strictness() {
			t.Fatalf("%s in %s became %s in %s: %s", before.Verdict, before.Mode, after.Verdict, after.Mode, after.Reason)
		}
	})
}

// Whatever the input, there is an explained answer, and Plan mode allows nothing but reads.
func FuzzDecide(f *testing.F) {
	f.Add("terminal", `{"command":"cat a | tee b","cd":"shop"}`)
	f.Add("grep", `{"regex":"a","include_pattern":"[","path":".."}`)
	f.Add("move_path", `{"source_path":"~","destination_path":""}`)
	f.Add("fetch", `{"url":"file:///etc/%zz"}`)
	f.Add("mcp:a:b", `{"files":[{"path":"/"}]}`)
	p := policy(`{"mode":"plan","secrets":["*.x"],"checkouts":["/srv"]}`, "")
	f.Fuzz(func(t *testing.T, tool, input string) {
		d := engine.Decide(in(engine.Action{Call: engine.Call{Tool: tool, Input: json.RawMessage(input)}}, shop), p, world())
		if d.Reason == "" || d.Verdict == engine.Allow && (len(d.Kinds) != 1 || d.Kinds[0] != "read") {
			t.Fatalf("%+v", d)
		}
	})
}
