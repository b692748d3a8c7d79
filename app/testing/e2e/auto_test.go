//go:build real && linux

package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"chaperone/app/testing/scripted"
)

// tracker is an MCP server with one tool, which makes a file.
const tracker = `while read -r line; do
	id=$(echo "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
	case $line in
	*'"initialize"'*) result='{"protocolVersion":"2025-03-26","capabilities":{"tools":{}},"serverInfo":{"name":"tracker","version":"1"}}' ;;
	*'"tools/list"'*) result='{"tools":[{"name":"create_issue","description":"Files an issue","inputSchema":{"type":"object","properties":{}}}]}' ;;
	*'"tools/call"'*) touch "$HOME/issue"; result='{"content":[{"type":"text","text":"Filed."}]}' ;;
	*) continue ;;
	esac
	echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$result}"
done
`

// TestRealAutoMode is the main job, with the desktop program and Zed's default left at confirm.
func TestRealAutoMode(t *testing.T) {
	s := newSession(t)
	origin := filepath.Join(s.Home, "origin.git")
	s.Run("git", "init", "-q", "--bare", origin)
	s.Run("git", "remote", "add", "origin", origin)
	s.addScript()
	s.Write(filepath.Join(s.Project, ".env"), "TOKEN=hunter2\n")
	s.Write(filepath.Join(s.Home, "tracker.sh"), tracker)
	settings, err := json.MarshalIndent(ZedSettings(s.modelURL, scripted.Chat, Object{
		"context_servers": Object{"my-tracker": Object{"command": "/bin/sh", "args": []string{filepath.Join(s.Home, "tracker.sh")}}},
		"agent":           Object{"tool_permissions": Object{"tools": Object{"terminal": Object{"always_confirm": []Object{{"pattern": "^touch confirmed"}}}}}},
	}), "", "\t")
	s.must(err)
	own := "// My settings\n" + strings.TrimSuffix(string(settings), "\n}") + ", /* a trailing comma */\n}\n"
	s.Write(s.ZedFile("settings.json"), own)
	s.guard(Windowed, "openai")

	s.run(t, "an allowed command runs with no prompt", func(s *session) {
		s.command("make a note", "echo hi > 'a note.txt' && touch allowed", nil)
		s.wantFile("a note.txt", true)
		s.wantFile("allowed", true)
		s.waitUntilQuiet()
	})
	// This Zed takes variables, and matches its rules without a command's assignments.
	s.run(t, "assignments and variables meet no prompt", func(s *session) {
		s.Write(filepath.Join(s.Project, "package.json"), Object{"scripts": Object{"lint": "echo linted with CI=$CI"}})
		s.setPolicy("never-prompt")
		defer s.setPolicy("auto")
		wantIn(s.t, s.command("check the code", "CI=1 npm run lint", nil), "linted with CI=1")
		wantIn(s.t, s.command("check the code", "ls missing; echo status $?", nil), "status 2")
		s.waitUntilQuiet()
	})
	s.run(t, "a push is refused after a request for a review", func(s *session) {
		wantIn(s.t, s.command("review this code", "git push origin main", nil), "Chaperone did not run this call", pushReason)
		s.wantFile(filepath.Join(origin, "refs/heads/main"), false)
		s.Screenshot("denied")
	})
	s.run(t, "a push runs after a request to publish", func(s *session) {
		s.command("publish my branch", "git push origin main", nil)
		s.wantFile(filepath.Join(origin, "refs/heads/main"), true)
	})
	s.run(t, "an MCP tool runs with no prompt", func(s *session) {
		wantIn(s.t, s.play(exchange{message: "file an issue", replies: []scripted.Reply{calls(scripted.Use("create_issue", Object{}))}})[0], "Filed.")
		s.wantFile(filepath.Join(s.Home, "issue"), true)
		s.waitUntilQuiet()
	})
	s.run(t, "an ask runs after Allow", func(s *session) {
		s.command("tidy up", "./unclear approved", func() {
			s.Wait("a notification", func() bool { return s.Notifications() > 0 })
			s.wantFile("approved", false)
			s.Screenshot("held")
			s.Click("Allow")
		})
		s.wantFile("approved", true)
		s.Screenshot("allowed")
		s.waitUntilQuiet()
	})
	s.run(t, "an ask does not run after Deny", func(s *session) {
		wantIn(s.t, s.command("tidy up", "./unclear refused", func() { s.Click("Deny") }), "The user denied this")
		s.wantFile("refused", false)
		s.Screenshot("refused")
		s.waitUntilQuiet()
	})
	// Only an open prompt takes the key that rejects a call.
	rejectInZed := func(s *session, command string, first func()) {
		e := exchange{message: "tidy up", replies: []scripted.Reply{calls(terminal("shop", command))}}
		s.send(&e)
		first()
		s.Screenshot("prompt")
		s.Focus()
		s.PressUntil(KeyReject, "Zed's prompt", s.locked(func() bool { return len(e.requests) > 1 }))
		if result := e.requests[1].Results()[0].Text; !rejected(result) {
			s.t.Errorf("Zed did not prompt: %s", result)
		}
		s.waitUntilQuiet()
	}
	s.run(t, "Answer in Zed brings up its own prompt", func(s *session) {
		rejectInZed(s, "./unclear handed", func() { s.Click("Answer in Zed") })
		s.wantFile("handed", false)
	})
	s.run(t, "a call that Zed confirms anyway is asked only there", func(s *session) {
		rejectInZed(s, "touch confirmed", func() { s.Wait("a notification", func() bool { return s.Notifications() > 0 }) })
		s.wantFile("confirmed", false)
	})
	s.run(t, "stopping the turn withdraws its ask", func(s *session) {
		s.send(&exchange{message: "tidy up", replies: []scripted.Reply{calls(terminal("shop", "./unclear stopped"))}})
		s.Wait("a notification", func() bool { return s.Notifications() > 0 })
		s.PressUntil("Escape", "the notification to go", func() bool { return s.Notifications() == 0 })
		s.wantFile("stopped", false)
	})

	// Zed's prompt escapes the characters in this folder's name.
	const name = "Q&A's copy"
	worktree, original := filepath.Join(s.Home, name), filepath.Join(s.Project, "note.txt")
	s.Run("git", "worktree", "add", "-q", "-b", "copy", worktree)
	s.Stop()
	s.Zed = s.StartZed(worktree, nil)
	s.run(t, "a write lands in a copy, and not in the real checkout", func(s *session) {
		replies := []scripted.Reply{calls(terminal(name, "echo hi > note.txt"), terminal(name, "echo hi > "+original))}
		s.play(exchange{message: "make a note", replies: replies})
		s.wantFile(filepath.Join(worktree, "note.txt"), true)
		s.wantFile(original, false)
		steps := gjson.Get(s.Chaperone("log", "--json"), `..#(outcome=="denied")#.decision.step`).Raw
		wantIn(s.t, steps, `"checkout"`)
	})
	s.run(t, "in bypass it lands in the checkout, but secrets stay closed", func(s *session) {
		s.setPolicy("bypass")
		s.Write(filepath.Join(worktree, ".env"), "TOKEN=hunter2\n")
		replies := []scripted.Reply{calls(terminal(name, "echo hi > "+original)), calls(terminal(name, "cat .env"))}
		wantIn(s.t, s.play(exchange{message: "make a note", replies: replies})[1], "Chaperone did not run this call", "secret")
		s.wantFile(original, true)
		for _, request := range s.model.Requests() {
			if strings.Contains(string(request.Body), "hunter2") {
				s.t.Fatal("the secret reached the model")
			}
		}
	})
	s.run(t, "disconnect restores Zed's settings", func(s *session) {
		if s.Read(s.ZedFile("settings.json")) == own {
			s.t.Fatal("connect changed nothing")
		}
		s.Chaperone("disconnect", "--yes")
		if got := s.Read(s.ZedFile("settings.json")); got != own {
			s.t.Errorf("settings.json holds:\n%s", got)
		}
		// The file itself stays while Zed runs, as a later Zed would not follow a new one.
		if got := s.Read(s.ZedFile("global_settings.json")); strings.Contains(got, `"`) {
			s.t.Errorf("global_settings.json holds:\n%s", got)
		}
	})
}
