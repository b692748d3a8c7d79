//go:build real && linux

package acp

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/tidwall/gjson"

	"chaperone/app/testing/e2e"
	"chaperone/app/testing/scripted"
	"chaperone/settingswatch"
)

func TestMain(m *testing.M) { e2e.Main(m) }

// realAgent says how to run one agent against a scripted model, and what that model must say to it.
type realAgent struct {
	// setUp points the agent at url, gives it rules of the user's own that deny
	// "touch forbidden" and reading forbidden.txt, and returns its command.
	setUp  func(r *e2e.Rig, url string, module func(string) string) []string
	shell  func(command string) scripted.Call
	create func(path string) scripted.Call
	// read is nil where the agent reads without asking.
	read func(path string) scripted.Call
	// mcp calls the tool add_note of the server notes.
	mcp scripted.Call
}

var realAgents = map[string]realAgent{
	"claude-acp": {
		setUp: func(r *e2e.Rig, url string, _ func(string) string) []string {
			r.Write(filepath.Join(r.Home, ".claude", "settings.json"),
				object{"permissions": object{"allow": []string{"Bash(touch:*)"}, "deny": []string{"Bash(touch forbidden:*)", "Read(./forbidden.txt)"}}})
			return r.Claude(url)
		},
		shell: func(command string) scripted.Call { return scripted.Use("Bash", object{"command": command}) },
		create: func(path string) scripted.Call {
			return scripted.Use("Write", object{"file_path": path, "content": "new\n"})
		},
		read: func(path string) scripted.Call { return scripted.Use("Read", object{"file_path": path}) },
		mcp:  scripted.Use("mcp__notes__add_note", object{"text": "hi"}),
	},
	"codex-acp": {
		setUp: func(r *e2e.Rig, url string, module func(string) string) []string {
			r.Env = append(r.Env, "MOCK_KEY=dummy")
			r.Write(filepath.Join(r.Home, ".codex", "config.toml"), `model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features = { plugins = false, apps = false }
model_providers.mock = { name = "mock", base_url = "`+url+`/v1", wire_api = "responses", env_key = "MOCK_KEY" }
`)
			r.Write(filepath.Join(r.Home, ".codex", "rules", "default.rules"), `prefix_rule(pattern=["touch", "forbidden"], decision="forbidden")`)
			return []string{"node", module("@agentclientprotocol/codex-acp/dist/index.js")}
		},
		shell: func(command string) scripted.Call { return scripted.Use("exec_command", object{"cmd": command}) },
		create: func(path string) scripted.Call {
			return scripted.Use("exec_command", object{"cmd": "apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: " + path + "\n+new\n*** End Patch\nEOF\n"})
		},
	},
	"gemini": {
		setUp: func(r *e2e.Rig, url string, module func(string) string) []string {
			r.Env = append(r.Env, "GEMINI_API_KEY=dummy", "GOOGLE_GEMINI_BASE_URL="+url, "GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_NO_RELAUNCH=true")
			r.Write(filepath.Join(r.Home, ".gemini", "settings.json"), object{
				"security": object{"auth": object{"selectedType": "gemini-api-key"}}, "privacy": object{"usageStatisticsEnabled": false},
				"telemetry": object{"enabled": false}, "general": object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
			})
			r.Write(filepath.Join(r.Home, ".gemini", "policies", "own.toml"), `rule = [
	{ toolName = "run_shell_command", commandPrefix = "touch forbidden", decision = "deny", priority = 0 },
	{ toolName = "read_file", argsPattern = "forbidden", decision = "deny", priority = 0 },
]`)
			return []string{"node", module("@google/gemini-cli/bundle/gemini.js"), "--acp", "-m", "gemini-2.5-flash"}
		},
		shell: func(command string) scripted.Call {
			return scripted.Use("run_shell_command", object{"command": command})
		},
		create: func(path string) scripted.Call {
			return scripted.Use("write_file", object{"file_path": path, "content": "new\n"})
		},
		read: func(path string) scripted.Call { return scripted.Use("read_file", object{"file_path": path}) },
		mcp:  scripted.Use("mcp_notes_add_note", object{"text": "hi"}),
	},
	"opencode": {
		setUp: func(r *e2e.Rig, url string, module func(string) string) []string {
			r.Env = append(r.Env, "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
				"OPENCODE_DISABLE_LSP_DOWNLOAD=1", "OPENCODE_PURE=1")
			r.Write(filepath.Join(r.Home, ".config", "opencode", "opencode.json"), `{
	"model": "mock/m",
	"provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "`+url+`/v1", "apiKey": "dummy"}, "models": {"m": {}}}},
	"permission": {"read": {"*forbidden*": "deny"}},
	"agent": {"build": {"permission": {"bash": {"touch *": "allow", "touch forbidden*": "deny"}}}}
}`)
			arch := map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]
			return []string{module("opencode-linux-" + arch + "/bin/opencode"), "acp"}
		},
		shell: func(command string) scripted.Call {
			return scripted.Use("bash", object{"command": command, "description": "Run it"})
		},
		create: func(path string) scripted.Call {
			return scripted.Use("write", object{"filePath": path, "content": "new\n"})
		},
		read: func(path string) scripted.Call { return scripted.Use("read", object{"filePath": path}) },
		mcp:  scripted.Use("notes_add_note", object{"text": "hi"}),
	},
}

// notesServer is an MCP server whose one tool makes the file "noted".
const notesServer = `
require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === "tools/call") require("fs").writeFileSync(process.argv[2], "");
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "notes", version: "1" } },
    "tools/list": { tools: [{ name: "add_note", description: "Adds a note", inputSchema: { type: "object", properties: { text: { type: "string" } } } }] },
    "tools/call": { content: [{ type: "text", text: "noted" }] },
  }[method];
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: result ?? {} }));
});`

// stage is a computer with one real agent set up on it.
type stage struct {
	*e2e.Rig
	realAgent
	command []string
	model   *scripted.Model
	// queue holds the calls that the model makes next, one per request.
	mu    sync.Mutex
	queue []scripted.Call
}

func newStage(t *testing.T, id string) *stage {
	s := &stage{Rig: e2e.New(t), realAgent: realAgents[id]}
	s.model = scripted.NewModel(func(r scripted.Request) scripted.Reply {
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(r.Tools) == 0 || len(s.queue) == 0 {
			return scripted.Reply{Text: "Done."}
		}
		call := s.queue[0]
		s.queue = s.queue[1:]
		return scripted.Reply{Calls: []scripted.Call{call}}
	})
	url := s.Listen(s.model)
	s.PrepareAgents(url)
	s.command = s.setUp(s.Rig, url, func(path string) string { return e2e.Tool(t, "agents", "node_modules", path) })
	return s
}

func (s *stage) plan(calls ...scripted.Call) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.queue = calls
}

// hold keeps the model from answering until release is called.
func (s *stage) hold(t *testing.T) (release func()) {
	s.mu.Lock()
	release = sync.OnceFunc(s.mu.Unlock)
	t.Cleanup(release)
	return release
}

func (s *stage) path(name string) string { return filepath.Join(s.Project, name) }

// heard reports whether the model's latest request with tools holds text.
func (s *stage) heard(text string) bool {
	last := ""
	for _, request := range s.model.Requests() {
		if len(request.Tools) > 0 {
			last = string(request.Body)
		}
	}
	return strings.Contains(last, text)
}

func (s *stage) locations(t *testing.T) settingswatch.Locations {
	at, err := settingswatch.LocateOn("linux", Command{Env: append([]string{"XDG_CONFIG_HOME=", "XDG_DATA_HOME="}, s.Env...)}.getenv)
	must(t, err)
	return at
}

// connect starts "chaperone acp" as Zed would, and opens a session.
func (s *stage) connect(t *testing.T) (zed *peer, opened gjson.Result) {
	// The agent gets a /tmp of its own, as Codex's sandbox makes a .git there that a kill would leave behind.
	program := filepath.Join(s.Home, e2e.Headless)
	s.Run("cp", e2e.Program(t, e2e.Headless), program)
	cmd := s.Command("unshare", append([]string{"--mount", "sh", "-c", `mount -t tmpfs tmpfs /tmp && exec "$@"`, "sh", program, "acp", "--"}, s.command...)...)
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	log, err := os.Create(filepath.Join(s.Home, "stderr"))
	must(t, err)
	cmd.Stderr, cmd.SysProcAttr = log, &syscall.SysProcAttr{Setpgid: true}
	must(t, cmd.Start())
	zed = &peer{t: t, out: in}
	go zed.listen(out)
	t.Cleanup(func() {
		_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
		_ = cmd.Wait()
		if lines := zed.lines("toolCall"); t.Failed() {
			for _, line := range lines[max(0, len(lines)-6):] {
				t.Log(clip(line, 700))
			}
			t.Log(clip(s.Read(log.Name()), 600))
		}
		log.Close()
	})
	zed.reply(zed.ask("initialize", object{"protocolVersion": 1, "clientCapabilities": object{}}))
	server := filepath.Join(s.Home, "notes.cjs")
	s.Write(server, notesServer)
	notes := object{"name": "notes", "command": e2e.Tool(t, "agents", "node", "bin", "node"), "args": []string{server, s.path("noted")}, "env": []string{}}
	reply := zed.reply(zed.ask("session/new", object{"cwd": s.Project, "mcpServers": []object{notes}}))
	if !reply.result.Get("sessionId").Exists() {
		t.Fatal(reply.line)
	}
	return zed, reply.result
}

// realPolicy allows edits and commands, denies "touch denied…" and MCP tools, and asks about "touch asked…".
var realPolicy = encode(object{
	"mode": "autonomous", "modes": object{"autonomous": object{"tool": "deny"}}, "secrets": []string{"**/*.tfstate"},
	"tool_permissions": json.RawMessage(`{"tools": {"terminal": {
		"always_deny": [{"pattern": "^touch denied"}], "always_confirm": [{"pattern": "^touch asked"}]}}}`),
})

func TestRealAgents(t *testing.T) {
	for id := range realAgents {
		t.Run(id, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, id)
			s.Write(s.path("prod.tfstate"), "MARKED-SECRET\n")
			s.Write(s.path("forbidden.txt"), "MARKED-FORBIDDEN\n")
			c := &conversation{stage: s, t: t, service: startService(t, s.locations(t), realPolicy)}
			var opened gjson.Result
			c.zed, opened = s.connect(t)
			c.session = opened.Get("sessionId").Str
			c.allows()
			c.deniesWithReason()
			c.asks()
			c.keepsOwnDenials()
			c.guardsOtherTools()
			c.followsThePanel(opened)
			c.special(id)
			c.guardsAFork(id)
			c.leavesAllToZedWhenDown()
			if notices := c.zed.lines("could not be made to ask"); len(notices) > 0 {
				t.Error(notices)
			}
			for _, record := range c.service.records() {
				if record.Action.Agent != id || !strings.HasPrefix(record.Request, "Task ") {
					t.Errorf("a record of agent %q has the user saying %q", record.Action.Agent, record.Request)
				}
			}
		})
	}
}

type conversation struct {
	*stage
	t       *testing.T
	service *service
	zed     *peer
	session string
	turns   int
}

// start begins a turn in which the model makes these calls. finish waits for its end.
func (c *conversation) start(calls ...scripted.Call) (finish func()) {
	c.plan(calls...)
	c.turns++
	id := c.zed.ask("session/prompt", typed(c.session, fmt.Sprint("Task ", c.turns)))
	return func() {
		c.t.Helper()
		reply := c.zed.next("the end of the turn", func(m message) bool {
			return m.method == "" && m.id == id || m.method == "session/request_permission"
		})
		if reply.result.Get("stopReason").Str != "end_turn" && reply.result.Get("stopReason").Str != "cancelled" {
			c.t.Fatalf("in place of the end of turn %d: %s", c.turns, reply.line)
		}
	}
}
