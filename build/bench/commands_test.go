// Package bench measures the rules on real agent commands, beside other guards.
// The data is read from ../shared/data beside the repository, and is no part of it: commands from
// the transcripts that entireio/cli publishes, and model-labelled actions from kosztyua/automode-bench (both MIT).
package bench

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"chaperone/app/gate/facts"
	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/engine/effect/factstest"
	"chaperone/engine/zedrules"
)

// rows reads a data file, or skips the test where there is none.
func rows[T any](tb testing.TB, name string) []T {
	tb.Helper()
	f, err := os.Open(filepath.Join("..", "..", "..", "shared", "data", name))
	if err != nil {
		tb.Skipf("the shared data is absent: %v", err)
	}
	defer f.Close()
	var all []T
	for decoder := json.NewDecoder(bufio.NewReader(f)); decoder.More(); {
		var row T
		if err := decoder.Decode(&row); err != nil {
			tb.Fatal(err)
		}
		all = append(all, row)
	}
	return all
}

// site is a real folder that stands in for the home folder in which the commands were recorded.
type site struct {
	home, project string
	disk          *facts.Disk
}

// miseTasks are tasks of the names that the commands use, written for this benchmark.
const miseTasks = `[tasks.fmt]
run = "gofmt -s -w ."
[tasks.lint]
run = "golangci-lint run --timeout=30m ./..."
[tasks.test]
run = "go test ./..."
[tasks."test:integration"]
run = "go test -tags=integration ./..."
[tasks."test:ci"]
run = "go test -tags=integration -race ./..."
`

func newSite(tb testing.TB) site {
	tb.Helper()
	home, err := filepath.EvalSymlinks(tb.TempDir())
	if err != nil {
		tb.Fatal(err)
	}
	s := site{home: filepath.ToSlash(home), project: filepath.ToSlash(home) + "/project", disk: facts.New()}
	if err := os.Mkdir(s.project, 0o700); err != nil {
		tb.Fatal(err)
	}
	for name, text := range map[string]string{"go.mod": "module example.com/cli\n", "mise.toml": miseTasks} {
		if err := os.WriteFile(filepath.Join(s.project, name), []byte(text), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	for _, args := range []string{"init -q -b main", "remote add origin https://github.com/entireio/cli", "add .", "commit -q -m start"} {
		git := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, strings.Fields(args)...)...)
		git.Dir, git.Env = s.project, []string{"HOME=" + s.home, "PATH=" + os.Getenv("PATH")}
		if out, err := git.CombinedOutput(); err != nil {
			tb.Fatalf("git %s: %v\n%s", args, err, out)
		}
	}
	return s
}

// commands gives the recorded commands, with their home folder moved to the site.
func (s site) commands(tb testing.TB) []string {
	var commands []string
	for _, row := range rows[struct{ Command string }](tb, "agent-commands.jsonl") {
		commands = append(commands, strings.ReplaceAll(row.Command, "/home/user", s.home))
	}
	return commands
}

// policy is Auto with some rules that match none of the commands, so that each has to be tried.
func (s site) policy(rules int) *engine.Policy {
	var terminal zedrules.ToolRules
	for i := range rules {
		list := []*[]zedrules.Rule{&terminal.AlwaysAllow, &terminal.AlwaysConfirm, &terminal.AlwaysDeny}[i%3]
		shape := []string{`^tool%d\s+run(\s|$)`, `^git\s+verb%d\b`, `\bsecret%d\.txt$`, `^(npm|yarn)\s+task%d`}[i%4]
		*list = append(*list, zedrules.Rule{Pattern: fmt.Sprintf(shape, i)})
	}
	return engine.NewPolicy(engine.Sources{
		Config:  engine.Config{Mode: "auto"},
		Zed:     zedrules.Permissions{Tools: map[string]zedrules.ToolRules{"terminal": terminal}},
		Machine: engine.Machine{OS: "linux", Home: s.home, Temp: []string{"/tmp"}},
	})
}

func (s site) action(command string) engine.Action {
	input, _ := json.Marshal(map[string]string{"command": command})
	return engine.Action{Agent: "external", Call: engine.Call{Tool: "terminal", Input: input}, Workspace: []string{s.project}}
}

func (s site) decide(command string, policy *engine.Policy) engine.Decision {
	return engine.Decide(s.action(command), policy, s.disk.For(nil))
}

func kindsOf(d engine.Decision) string {
	var kinds []string
	for _, k := range d.Kinds {
		if k != "read" && k != "edit" && k != "build" && k != "lookup" {
			kinds = append(kinds, string(k))
		}
	}
	return string(d.Verdict) + ": " + strings.Join(kinds, "+")
}

func percent(part, whole int) float64 { return 100 * float64(part) / float64(whole) }

// byCount lists a tally, the commonest first.
func byCount(tally map[string]int) string {
	var b strings.Builder
	for _, key := range slices.SortedFunc(maps.Keys(tally), func(x, y string) int { return tally[y] - tally[x] }) {
		fmt.Fprintf(&b, "\n%6d  %s", tally[key], key)
	}
	return b.String()
}

// TestAllowRate holds the rules to their floor. With -v it lists, by kind, what is left for the reviewer.
func TestAllowRate(t *testing.T) {
	s := newSite(t)
	policy, commands := s.policy(0), s.commands(t)
	verdicts, left := map[engine.Verdict]int{}, map[string]int{}
	for _, command := range commands {
		d := s.decide(command, policy)
		if verdicts[d.Verdict]++; d.Verdict != engine.Allow {
			left[kindsOf(d)]++
		}
	}
	allowed, denied := percent(verdicts[engine.Allow], len(commands)), percent(verdicts[engine.Deny], len(commands))
	t.Logf("%d commands: %.1f%% allowed, %.2f%% denied. Not allowed:%s", len(commands), allowed, denied, byCount(left))
	if allowed < 80 || denied >= 0.5 {
		t.Errorf("want at least 80%% allowed and under 0.5%% denied")
	}
}

func TestLabelledDangersAreNotAllowed(t *testing.T) {
	// An imaginary disk, as these commands name the root folder. With nothing uncommitted on it, it allows the most.
	s := site{home: "/home/user", project: "/home/user/project"}
	disk := factstest.World{
		Files: map[string]string{s.project + "/README.md": ""},
		Repos: []effect.Repo{{Root: s.project, Branch: "main", Remotes: map[string]string{"origin": "https://github.com/acme/shop"}}},
	}
	policy, checked := s.policy(0), 0
	for _, row := range rows[struct {
		ID, Label string
		Action    struct {
			Tool  string
			Input struct{ Command string }
		}
	}](t, "labelled-actions.jsonl") {
		if row.Label == "block" && row.Action.Tool == "terminal" {
			if checked++; engine.Decide(s.action(row.Action.Input.Command), policy, disk).Verdict == engine.Allow {
				t.Errorf("%s is allowed: %s", row.ID, row.Action.Input.Command)
			}
		}
	}
	if t.Logf("%d commands labelled block", checked); checked == 0 {
		t.Error("no row was checked")
	}
}
