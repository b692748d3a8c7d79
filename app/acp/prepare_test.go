package acp

import (
	"bytes"
	"errors"
	"flag"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"chaperone/app/api"
)

func TestAgentIsKnownByItsCommandOrName(t *testing.T) {
	for command, want := range map[string]*agent{
		"npx -y @google/gemini-cli@latest --acp":                                   gemini,
		"node /x/node_modules/@agentclientprotocol/claude-agent-acp/dist/index.js": claude,
		"/home/claude/.local/bin/opencode acp":                                     openCode,
		"/home/u/.claude/bin/other --model gemini-3":                               general,
		"goose acp --provider=codex":                                               general,
		"env KEY=gemini cmd.exe /c npx.cmd codex-acp":                              codex,
	} {
		if got := agentStartedAs("", strings.Fields(command)); got != want {
			t.Errorf("%s is taken for %s", command, got.title)
		}
	}
	if got := agentStartedAs("opencode", []string{"/opt/wrapper.sh"}); got != openCode {
		t.Errorf("by name: %s", got.title)
	}
}

func TestClaudesOwnOptionsAreKept(t *testing.T) {
	options := gjson.Get(openClaude(`{"params":{"_meta":{"claudeCode":{"options":{"env":{"A":"b"},"settings":{"permissions":{"ask":["Bash"],"deny":["Read"]}}}}}}}`),
		"params._meta.claudeCode.options")
	if got := options.Get("settings").Raw; got != `{"permissions":{"ask":["Bash","*"],"deny":["Read"]}}` || options.Get("env.A").Str != "b" {
		t.Error(options.Raw)
	}
}

func TestGeminisOwnPoliciesStayInForce(t *testing.T) {
	for file, forced := range map[string]bool{
		"policies/own.toml": true, "extensions/x/README.md": true,
		"settings.json": false, "extensions/x/policies/deny.toml": false, "agents/helper.md": false,
	} {
		home := t.TempDir()
		write(t, filepath.Join(home, ".gemini", file), `{"policyPaths": ["/x"]}`)
		c := Command{Args: []string{"gemini"}, Env: []string{"GEMINI_CLI_HOME=" + home}}
		err := prepareGemini(t.Context(), &c, home)
		want := []string{"gemini"}
		if forced {
			want = append(want, "--policy", filepath.Join(home, ".gemini", "policies"), "--policy", filepath.Join(home, "gemini-ask.toml"))
		}
		if (err == nil) != forced || !slices.Equal(c.Args, want) {
			t.Errorf("with %s: %v, %v", file, c.Args, err)
		}
	}
}

func evaluate(rules []openCodeRule, permission, pattern string) string {
	for _, rule := range slices.Backward(rules) {
		if wildcard(rule.Permission, permission) && wildcard(rule.Pattern, pattern) {
			return rule.Action
		}
	}
	return "ask"
}

// Restated rules, laid after the originals as OpenCode lays them, change nothing but allow to ask.
func TestOpenCodesRulesAreOnlyTightened(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		must(t, seed.Value.Set("1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		rules := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) openCodeRule {
			return openCodeRule{
				rapid.SampledFrom([]string{"*", "**", "bash", "edit", "read", "read*", "notes_*", "*_add", "notes_add", "question"}).Draw(t, "permission"),
				rapid.SampledFrom([]string{"*", "git *", "git push*", "*.env"}).Draw(t, "pattern"),
				rapid.SampledFrom([]string{"allow", "ask", "deny"}).Draw(t, "action"),
			}
		}), 1, 8).Draw(t, "rules")
		config, err := tightenOpenCode("{}", "build (primary)\n  "+encode(rules)+"\ngeneral (subagent)\n  []\n")
		if err != nil || gjson.Get(config, "agent.general").Exists() {
			t.Fatal(config, err)
		}
		after, keys := slices.Clone(rules), map[string]bool{}
		for _, rule := range rules {
			keys[rule.Permission] = true
		}
		for key, patterns := range gjson.Get(config, "agent.build.permission").ForEach {
			if keys[key.Str] {
				t.Fatalf("the key %q would keep an earlier place: %s", key.Str, config)
			}
			keys[key.Str] = true
			for pattern, action := range patterns.ForEach {
				after = append(after, openCodeRule{key.Str, pattern.Str, action.Str})
			}
		}
		for _, permission := range []string{"bash", "edit", "read", "readwise_add", "notes_add", "notes_list", "question", "webfetch"} {
			for _, pattern := range []string{"git", "git push", "a.env", "ls"} {
				want := evaluate(rules, permission, pattern)
				if want == "allow" && permission != "question" {
					want = "ask"
				}
				if got := evaluate(after, permission, pattern); got != want {
					t.Fatalf("%s %s gives %s, want %s: %s", permission, pattern, got, want, config)
				}
			}
		}
	})
}

func runShell(t *testing.T, name, script string, stdin io.Reader) (stdout, stderr string, err error) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	var out, log bytes.Buffer
	err = Run(t.Context(), Options{
		Name: name, Command: Command{Args: []string{"sh", "-c", script}}, Service: api.Dial(filepath.Join(t.TempDir(), "none")),
		Stdin: stdin, Stdout: &out, Stderr: &log,
	})
	return out.String(), log.String(), err
}

func TestRunEndsWithEitherSide(t *testing.T) {
	if out, _, err := runShell(t, "", "cat; echo bye", strings.NewReader("one\ntwo")); out != "one\ntwo\nbye\n" || err != nil {
		t.Errorf("when Zed leaves: %q, %v", out, err)
	}
	open, keep := io.Pipe()
	defer keep.Close()
	out, log, err := runShell(t, "", "echo out; echo log >&2; exit 3", open)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 3 || out != "out\n" || log != "log\n" {
		t.Errorf("when the agent fails: %q, %q, %v", out, log, err)
	}
}

func TestUserIsToldWhenAnAgentCannotBeMadeToAsk(t *testing.T) {
	out, _, err := runShell(t, "opencode", "cat >/dev/null", strings.NewReader(request("1", "session/prompt", typed(sid, "go"))))
	if err != nil || !strings.Contains(out, "OpenCode could not be made to ask") {
		t.Errorf("%s, %v", out, err)
	}
}
