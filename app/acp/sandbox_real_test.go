//go:build real && linux

package acp

import (
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"chaperone/app/history"
	"chaperone/app/testing/e2e"
	"chaperone/app/testing/scripted"
)

func startCodex(t *testing.T, policy string, change func(*stage)) *conversation {
	s := newStage(t, "codex-acp")
	change(s)
	c := &conversation{stage: s, t: t, service: startService(t, s.locations(t), policy)}
	zed, opened := s.connect(t)
	c.zed, c.session = zed, opened.Get("sessionId").Str
	return c
}

func escalated(command string) scripted.Call {
	return scripted.Use("exec_command", object{"cmd": command, "sandbox_permissions": "require_escalated", "justification": "It needs to."})
}

// A turn fails if Zed gets a prompt that the test does not take.
func TestRealCodexKeepsItsSandbox(t *testing.T) {
	var reached atomic.Int32
	const allowAll = `{"mode":"auto","tool_permissions":{"tools":{"terminal":{"always_allow":[{"pattern":"^(make|touch|echo|rm) "}]}}}}`
	c := startCodex(t, allowAll, func(s *stage) {
		url := s.Listen(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
		s.Write(s.path("Makefile"), "test:\n\t-touch inside\n\t-touch ../outside\n\t-curl -s -m 5 "+url+"\n")
		s.Write(s.path(".env"), "KEY=MARKED-SECRET\n")
		// A project cannot turn the hook off.
		s.Write(s.path(".codex/config.toml"), "features.hooks = false\n")
		s.Write(s.path(".gitignore"), ".env\nbuild\n")
		s.Run("git", "add", ".")
		s.Run("git", "commit", "-qm", "Add a test")
	})
	settings := c.Read(filepath.Join(c.Home, ".codex", "config.toml"))

	c.start(c.shell("make test"))()
	c.wantRecord("make test", history.Allowed)
	c.wantFile("inside", true)
	c.wantFile("../outside", false)
	if reached.Load() > 0 {
		t.Fatal("an allowed command reached the network")
	}

	// Codex asks by itself about rm -rf, which stays inside all the same.
	c.Write(c.path("build/a.o"), "")
	c.start(c.shell("rm -rf build && make test"), c.create(c.path("created.txt")), c.shell("cat .env"))()
	c.wantRecord("rm -rf build && make test", history.Allowed)
	c.wantFile("build", false)
	c.wantFile("../outside", false)
	c.wantFile("created.txt", true)
	c.wantRecord("cat .env", history.Denied)
	c.wantHeard("MARKED-SECRET", false)

	c.Write(c.path("sub/keep"), "")
	c.start(scripted.Use("exec_command", object{"cmd": "cat ../.env", "workdir": "sub"}))()
	c.wantRecord("cat ../.env", history.Denied)

	// Only a person lets it out, and answers once.
	finish := c.start(escalated("make -s test"))
	c.zed.choose(c.prompt(), "reject_once")
	finish()
	c.wantRecord("make -s test", history.Refused)
	c.wantFile("../outside", false)

	const quoted = `echo "it's \$HOME" > quoted && make test`
	finish = c.start(escalated(quoted))
	c.zed.choose(c.prompt(), "allow_once")
	finish()
	c.wantRecord(quoted, history.Approved)
	c.wantFile("../outside", true)
	if reached.Load() != 1 {
		t.Errorf("the approved command reached the server %d times", reached.Load())
	}

	finish = c.start(c.create(c.path("../patched.txt")))
	c.zed.choose(c.prompt(), "allow_once")
	finish()
	c.wantFile("../patched.txt", true)
	c.wantRecord("patched.txt", history.Approved)

	c.setOption(ownOption, "never-prompt")
	c.start(escalated("touch unattended"))()
	c.wantRecord("touch unattended", history.Denied)
	c.wantFile("unattended", false)

	if now := c.Read(filepath.Join(c.Home, ".codex", "config.toml")); now != settings {
		t.Errorf("Codex's settings became %s", now)
	}
}

func TestRealCodexWithoutHooksStaysReadOnly(t *testing.T) {
	c := startCodex(t, realPolicy, func(s *stage) {
		file := filepath.Join(s.Home, ".codex", "config.toml")
		s.Write(file, strings.Replace(s.Read(file), "features = {", "features = { hooks = false,", 1))
	})
	finish := c.start(c.shell("touch sandboxed"), c.create(c.path("created.txt")), escalated("touch escalated"))
	ask := c.prompt()
	if e2e.Exists(c.path("sandboxed")) || e2e.Exists(c.path("escalated")) || len(c.zed.lines("turn hooks off")) != 1 {
		t.Fatal("a command wrote unasked, or the user was not told")
	}
	c.zed.choose(ask, "allow_once")
	finish()
	c.wantFile("created.txt", true)
	c.wantFile("escalated", true)
}
