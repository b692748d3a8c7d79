//go:build real && linux

package acp

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"chaperone/app/testing/e2e"
	"chaperone/app/testing/scripted"
)

// Claude, installed from Zed's registry and connected with "chaperone connect", works under the real service in real Zed.
func TestRealClaudeInZed(t *testing.T) {
	s := newStage(t, "claude-acp")
	s.Write(s.PolicyFile(), realPolicy)
	s.Write(s.ZedFile("settings.json"), e2e.ZedSettings("http://127.0.0.1:9", scripted.Chat, object{
		"agent_servers": object{"claude-acp": object{"type": "registry", "default_mode": "acceptEdits", "env": object{"ANTHROPIC_API_KEY": "dummy"}}},
	}))
	installInZed(t, s)
	s.Chaperone("connect", "claude-acp", "--yes")
	// Zed starts a login by adding to the command.
	if out := s.Chaperone("acp", "--agent", "claude-acp", "--cli", "--version"); !strings.Contains(out, "Claude Code") {
		t.Errorf("in place of Claude's own program: %s", out)
	}
	s.Desktop()
	stop := s.Start(s.Command(e2e.Program(t, e2e.Headless), "serve"))
	z := s.StartZed(s.Project, object{"f9": []any{"agent::NewExternalAgentThread", object{"agent": object{"custom": object{"name": "claude-acp"}}}}})

	logged := func(text string) bool { return strings.Contains(s.Chaperone("log", "--json"), text) }
	// Nothing tells when Zed is ready for a key, or the thread for text: try until it shows.
	retry := func(what string, wait time.Duration, try func(), done func() bool) {
		t.Helper()
		s.Wait(what, func() bool {
			try()
			for end := time.Now().Add(wait); !done() && time.Now().Before(end); {
				time.Sleep(100 * time.Millisecond)
			}
			return done()
		})
	}
	retry("the agent to start", 10*time.Second, func() { z.Press("F9") }, func() bool { return e2e.Exists(filepath.Join(s.Home, ".claude.json")) })
	exists := func(name string) func() bool { return func() bool { return e2e.Exists(s.path(name)) } }
	closed := func() bool { return s.Notifications() == 0 }
	shown := func() bool { return s.Notifications() == 1 }

	// One turn, so that Zed's readiness matters once. Each call waits for the one before it.
	const message = "Make the files"
	s.plan(s.shell("touch allowed"), s.shell("touch denied"),
		s.shell("touch asked-notification"), s.shell("touch asked-refused"), s.shell("touch asked-zed"), s.shell("touch asked-down"))
	retry("the message to reach the model", 10*time.Second, func() { z.Send(message) }, func() bool { return s.heard(message) })
	s.Wait("the first ask", shown)
	if !exists("allowed")() || exists("denied")() || exists("asked-notification")() || !s.heard("^touch denied") {
		t.Fatal("before the first ask, only the allowed command should have run, and the model should know why the other did not")
	}
	s.Screenshot("asking")
	s.Click("Allow")
	s.Wait("the command allowed on the notification", exists("asked-notification"))

	s.Wait("the second ask", func() bool { return logged("touch asked-refused") && shown() })
	s.Click("Deny")
	s.Wait("the model to hear of the refusal", func() bool { return s.heard("The user denied this") })

	s.Wait("the third ask", func() bool { return logged("touch asked-zed") && shown() })
	// A press too many would answer the next ask, so the model waits.
	release := s.hold(t)
	z.Focus()
	z.PressUntil(e2e.KeyAllow, "the command allowed in Zed", exists("asked-zed"))
	s.Wait("the notification to close", closed)
	s.Screenshot("answered")

	stop()
	release()
	z.PressUntil(e2e.KeyAllow, "the command allowed in Zed with the service down", exists("asked-down"))
	if exists("asked-refused")() {
		t.Error("the refused command ran")
	}
}

// installInZed lays out Zed's data folder as Zed leaves it after installing the agent and Node.
func installInZed(t *testing.T, s *stage) {
	const name = "@agentclientprotocol/claude-agent-acp"
	data := s.locations(t).ZedData
	version := strings.TrimSpace(s.Run(e2e.Tool(t, "agents", "node", "bin", "node"), "-p", "require('"+e2e.Tool(t, "agents", "node_modules", name, "package.json")+"').version"))
	s.Write(filepath.Join(data, "external_agents", "registry", "registry.json"), object{"version": "1.0.0", "agents": []object{{
		"id": "claude-acp", "name": "Claude", "version": version, "description": "", "distribution": object{"npx": object{"package": name + "@" + version}},
	}}})
	for link, target := range map[string]string{
		filepath.Join(data, "external_agents", "registry", "npx", "claude-acp", "node_modules"): e2e.Tool(t, "agents", "node_modules"),
		filepath.Join(data, "node", "node-v22", "bin", "node"):                                  e2e.Tool(t, "agents", "node", "bin", "node"),
	} {
		must(t, os.MkdirAll(filepath.Dir(link), 0o700))
		must(t, os.Symlink(target, link))
	}
}
