package acp

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/engine"
)

const allowsTouch = `{"mode":"auto","tool_permissions":{"tools":{"terminal":{"always_allow":[{"pattern":"^touch "}]}}}}`

// hookInput is what Codex gives the hook for a command. The transcript holds the arguments, unless they are nil.
func (l *link) hookInput(command string, arguments object) string {
	transcript := filepath.Join(l.at.Home, "transcript.jsonl")
	lines := encode(object{"type": "response_item", "payload": object{"call_id": "c", "arguments": encode(object{"cmd": command})}}) + "\n" +
		encode(object{"type": "response_item", "payload": object{"call_id": "c", "output": "of an earlier call"}}) + "\n"
	if arguments != nil {
		arguments["cmd"] = command
		lines += encode(object{"type": "response_item", "payload": object{"call_id": "c", "arguments": encode(arguments)}}) + "\n"
	}
	write(l.t, transcript, lines)
	return encode(object{"session_id": sid, "tool_use_id": "c", "cwd": l.project, "transcript_path": transcript,
		"tool_name": "Bash", "tool_input": object{"command": command}})
}

func (l *link) runHook(command string, arguments object) <-chan error {
	input, done := l.hookInput(command, arguments), make(chan error, 1)
	go func() { done <- RunHook(l.hook, strings.NewReader(input)) }()
	return done
}

func (l *link) codexAsks(command string) string {
	return l.agent.ask("session/request_permission", object{"sessionId": sid, "options": usualOptions,
		"toolCall": object{"toolCallId": "c", "kind": "execute", "title": command, "rawInput": object{"command": command, "cwd": l.project}}})
}

func TestHookGetsTheVerdictAndItsReason(t *testing.T) {
	l, _ := started(t, hookedCodex, allowsTouch)
	must(t, <-l.runHook("touch a", nil))
	if err := <-l.runHook("cat .env", nil); err == nil || !strings.Contains(err.Error(), "secret") {
		t.Errorf("the hook ends with %v", err)
	}
	if RunHook(l.hook, strings.NewReader("not JSON\n")) == nil || RunHook(l.hook+"-gone", strings.NewReader("{}")) == nil {
		t.Error("a call that was not checked may run")
	}
}

func TestLeavingTheSandboxIsAskedOnce(t *testing.T) {
	for _, down := range []bool{false, true} {
		l, _ := started(t, hookedCodex, allowsTouch)
		if down {
			must(t, l.server.Close())
		}
		done := l.runHook("touch a", object{"sandbox_permissions": "require_escalated"})
		l.zed.choose(l.zed.gets("session/request_permission"), "allow_once")
		must(t, <-done)
		l.wantAnswer(l.codexAsks("touch a"), "yes")
		if records := l.records(); !down && (len(records) != 1 || records[0].Outcome != history.Approved) {
			t.Errorf("%+v", records)
		}
	}
}

func TestCodexsOwnAskIsClearedOnlyByTheTranscript(t *testing.T) {
	l, _ := started(t, hookedCodex, allowsTouch)
	must(t, <-l.runHook("touch a", object{}))
	l.wantAnswer(l.codexAsks("touch a"), "yes")

	must(t, <-l.runHook("touch b", nil))
	id := l.codexAsks("touch b")
	l.zed.choose(l.zed.gets("session/request_permission"), "reject_once")
	l.wantAnswer(id, "no")
	eventually(t, "records that say it did not run", func() bool {
		records := l.records()
		return records[0].Outcome == history.Refused && records[1].Outcome == history.Cancelled
	})
}

func TestACommandForAnotherInterpreterNeedsAPerson(t *testing.T) {
	l, _ := started(t, hookedCodex, allowsTouch)
	must(t, <-l.runHook("touch a", object{"shell": "/bin/bash"}))
	for _, command := range []string{"touch a", "apply_patch <<'EOF'\n*** Add File: a\nEOF"} {
		done := l.runHook(command, object{"shell": "tools/bash"})
		l.zed.choose(l.zed.gets("session/request_permission"), "reject_once")
		if <-done == nil {
			t.Errorf("%q may run", command)
		}
	}
}

func TestARepeatedAskMeetsTheRulesOfNow(t *testing.T) {
	l, _ := started(t, hookedCodex, allowsTouch)
	must(t, <-l.runHook("touch a", object{}))
	l.setPolicy(`{"mode":"plan"}`)
	l.wantAnswer(l.codexAsks("touch a"), "no")
}

func TestAStoppedHookEndsItsAsk(t *testing.T) {
	l, _ := started(t, hookedCodex, asking)
	conn, err := net.Dial("unix", l.hook)
	must(t, err)
	_, err = io.WriteString(conn, l.hookInput("touch a", nil))
	must(t, err)
	l.zed.gets("session/request_permission")
	conn.Close()
	l.zed.gets("$/cancel_request")
	l.wantOutcome(history.Cancelled)
}

func TestAnApprovalThatZedsPromptThenRefusesDidNotRun(t *testing.T) {
	l, _ := started(t, general, asking)
	id := l.agent.ask("session/request_permission", object{"sessionId": sid,
		"toolCall": object{"toolCallId": "r", "kind": "read", "locations": []object{{"path": "a.txt"}}},
		"options":  []object{{"optionId": "one", "kind": "allow_once"}, {"optionId": "two", "kind": "allow_once"}, {"optionId": "no", "kind": "reject_once"}}})
	prompt := l.zed.gets("session/request_permission")
	must(t, l.Answer(l.waiting().ID, gate.AllowOnce, ""))
	l.wantOutcome(history.Approved)
	l.zed.choose(prompt, "reject_once")
	l.wantAnswer(id, "no")
	eventually(t, "a record that says it did not run", func() bool {
		outcome := l.records()[0].Outcome
		return outcome == history.Cancelled || outcome == history.Refused
	})
}

func TestHookReadsPatches(t *testing.T) {
	const body = "*** Begin Patch\n*** Add File: a\n+*** Delete File: text\n*** Update File: b\n*** Move to: c\n@@\n-x\n+y\n  *** Delete File: /p/d \r\n*** End Patch\n"
	const files = "write_file /p/sub/a; edit_file /p/sub/b; move_path /p/sub/b /p/sub/c; delete_path /p/d"
	for _, c := range [][3]string{
		{"apply_patch", body, files},
		{"apply_patch", "no patch", "agent:unclear?"},
		{"Bash", "apply_patch <<'EOF'\n" + body + "EOF\n", files},
		{"Bash", "apply_patch <<'EOF' >x\n" + body + "EOF\n", "terminal"},
		{"Bash", "apply_patch <<'EOF'\n" + body + "EOF\nrm x", "terminal"},
		{"Bash", "apply_patch <<EOF\n" + body + "$(rm x)\nEOF\n", "terminal"},
	} {
		h := hookCall{Tool: c[0], Dir: "/p/sub"}
		h.Input.Command = c[1]
		r, _ := h.read(view{session: &session{roots: []string{"/p"}}}, false)
		if got := strings.ReplaceAll(summary(r, "/p"), " → ", " "); !strings.HasPrefix(got, c[2]) {
			t.Errorf("%q reads as %s", c[1], got)
		}
	}
}

func TestAPatchBeyondCodexsSandboxNeedsAPerson(t *testing.T) {
	root := t.TempDir()
	if err := os.Symlink("/etc", filepath.Join(root, "link")); err != nil {
		t.Skip(err)
	}
	v := view{session: &session{roots: []string{root}}}
	for path, person := range map[string]bool{"new/a": false, "/tmp/a": false, "/etc/a": true, "link/new/a": true, ".git/config": true} {
		if r := leaveToPerson(does(v.writeFile(path, "")), v.session); (r.calls[0].Unclear != "") != person {
			t.Errorf("%s: %+v", path, r)
		}
	}
}

func TestAsksToWidenASandboxSaySo(t *testing.T) {
	const geminiCommand = `"toolCall":{"toolCallId":"run_shell_command__1","kind":"execute","title":"ls"}`
	for _, c := range []struct {
		agent  *agent
		params string
		widens bool
	}{
		{claude, `"toolCall":{"name":"Bash","rawInput":{"command":"ls","dangerouslyDisableSandbox":true}}`, true},
		{claude, `"toolCall":{"name":"Bash","rawInput":{"command":"ls","dangerouslyDisableSandbox":"true"}}`, true},
		{claude, `"toolCall":{"name":"Bash","rawInput":{"command":"ls","dangerouslyDisableSandbox":false}}`, false},
		{codex, `"toolCall":{"kind":"execute","rawInput":{"command":"ls"}}`, true},
		{codex, `"toolCall":{"kind":"execute","rawInput":{"command":"ls","url":"https://example.com"}}`, true},
		{gemini, geminiCommand + `,"options":[{"kind":"allow_once"}]`, true},
		{gemini, geminiCommand + `,"options":` + string(usualOptions), false},
	} {
		r := c.agent.readAsk(&session{roots: []string{"/p"}}, new(toolCall), gjson.Parse("{"+c.params+"}"))
		if engine.SandboxAsked(r.calls[0].Call).Empty() == c.widens {
			t.Errorf("%s reads as %s", c.params, r.calls[0].Input)
		}
	}
}
