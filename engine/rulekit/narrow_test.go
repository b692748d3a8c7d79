package rulekit

import (
	"slices"
	"testing"

	"chaperone/engine"
	"chaperone/engine/zedrules"
)

func mode(name string) engine.Mode {
	modes := engine.BuiltinModes()
	return modes[slices.IndexFunc(modes, func(m engine.Mode) bool { return m.Name == name })]
}

// decide judges a call in Default mode, changed to ask about the network.
func decide(tool, text string, rules zedrules.Permissions) (engine.Action, engine.Decision) {
	call, _ := CallOf(tool, text, "project/b")
	action := engine.Action{Call: call, Workspace: []string{"/project"}}
	config := engine.Config{ArtifactStores: []string{"/project/releases"}, Modes: map[string]map[string]engine.Verdict{"default": {"network": engine.Ask}}}
	return action, engine.Decide(action, engine.NewPolicy(engine.Sources{Config: config, Zed: rules, Machine: engine.Machine{Home: "/home/user"}}), sampleProject)
}

func TestNarrowAllowsTheCallAndNotItsNeighbour(t *testing.T) {
	for _, c := range [][3]string{
		{"terminal", "git -C dir commit -m 'a (b)'", "git -C dir push"},
		{"terminal", "mytool --dry-run > /opt/out", "mytool > /opt/out"},
		{"terminal", "cat file | mytool", "MYTOOL"},
		{"terminal", "python3 tool.py", "python3 tool.py x"},
		{"edit_file", "project/./file", "project/file2"},
		{"move_path", "project/file", "project/c"},
		{"fetch", "https://docs.rs/serde", "https://docs.rs.evil.example/"},
		{"fetch", "docs.rs/serde", "docs.rs.evil.example"},
		{"search_web", "go generics", "go generics leak"},
		{"mcp:tracker:list", `{"a":1}`, ""},
	} {
		tool, rules, ok := Narrow(decide(c[0], c[1], zedrules.Permissions{}))
		saved := zedrules.Permissions{Tools: map[string]zedrules.ToolRules{tool: {AlwaysAllow: rules}}}
		if _, d := decide(c[0], c[1], saved); !ok || d.Verdict != engine.Allow {
			t.Errorf("%s: with %v it is %s", c[1], rules, d.Verdict)
		}
		if _, d := decide(c[0], c[2], saved); c[2] != "" && d.Verdict == engine.Allow {
			t.Errorf("%v also allows %s", rules, c[2])
		}
	}
}

func TestNarrowDeclines(t *testing.T) {
	confirming := zedrules.Permissions{Tools: map[string]zedrules.ToolRules{"terminal": {AlwaysConfirm: rules("^deploy")}}}
	for _, c := range [][2]string{
		{"terminal", "deploy"},
		{"terminal", "python3 - <<E\nprint(1)\nE"},
		{"terminal", "cat file | sh"},
		{"terminal", "cat file | sudo /bin/bash -s arg"},
		{"terminal", "cat file | xargs mytool"},
		{"terminal", "mytool $X"},
		{"terminal", "mytool '$X'"},
		{"terminal", "cd /opt/scratch && rm -rf *"},
		{"terminal", "rm -rf /"},
		{"terminal", "PGPASSWORD=fake ./migrate"},
		{"terminal", "git push https://me:fake@git.example/a.git"},
		{"terminal", "cargo login fake"},
		{"write_file", "project/releases/a"},
		{"edit_file", "project/.zed/settings.json"},
		{"read_file", "project/file"},
		{"unknown_tool", "{}"},
	} {
		if _, rules, ok := Narrow(decide(c[0], c[1], confirming)); ok {
			t.Errorf("%q: got %v", c[1], rules)
		}
	}
}
