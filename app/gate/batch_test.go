package gate_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/app/testing/testkit"
	"chaperone/engine"
	"chaperone/settingswatch"
)

// start decides a batch of Zed's own agent in the background.
func (b *bench) start(ctx context.Context, requests ...gate.Request) <-chan *gate.Release {
	released := make(chan *gate.Release, 1)
	go func() { released <- b.DecideBatch(ctx, gate.Batch{Requests: requests, Conversation: "test:1"}) }()
	return released
}

// waiting returns the one ask that is held for a person.
func (b *bench) waiting() (found gate.Ask) {
	b.t.Helper()
	testkit.Eventually(b.t, "an ask", func() bool {
		for _, found = range b.Asks() {
			if !found.InZed {
				return true
			}
		}
		return false
	})
	return found
}

func (b *bench) end(ending gate.Ending) {
	b.Finish("test:1", func(string, json.RawMessage) gate.Ending { return ending })
}

func (b *bench) wantRecords(release *gate.Release, want ...history.Outcome) {
	b.t.Helper()
	for i, result := range release.Results {
		if got := b.record(result.Record).Outcome; got != want[i] {
			b.t.Errorf("call %d is recorded as %s, want %s", i, got, want[i])
		}
	}
}

func (b *bench) wantGrants(want ...engine.Grant) {
	b.t.Helper()
	var got []engine.Grant
	for _, grant := range b.grants.live {
		got = append(got, *grant)
	}
	if !reflect.DeepEqual(got, want) {
		b.t.Errorf("granted %+v, want %+v", got, want)
	}
}

func (b *bench) sandboxed(command string, more object) gate.Request {
	more["command"], more["reason"] = command, "It needs that."
	req := b.call("terminal", more)
	req.Editor.Sandboxed = true
	return req
}

func TestOnlyAReleasedCallIsRecordedAsAllowed(t *testing.T) {
	b := newBench(t, object{"mode": "accept-edits"})
	write := b.call("write_file", object{"path": "new.txt"})
	ctx, stop := context.WithCancel(t.Context())
	released := b.start(ctx, write, b.run("frob"))
	b.waiting()
	stop()
	b.wantRecords(<-released, history.Cancelled, history.Cancelled)

	// A file that the agent never wrote is the user's.
	must(t, os.WriteFile(filepath.Join(b.project, "new.txt"), []byte("the user's work"), 0o600))
	if d := b.Try(t.Context(), write, false); d.Verdict != engine.Ask {
		t.Errorf("overwriting it is %s", d.Verdict)
	}

	release := <-b.start(t.Context(), b.run("ls"))
	b.wantGrants(engine.Grant{Tool: "terminal", Texts: []string{"ls"}})
	release.Withdraw()
	b.wantRecords(release, history.Cancelled)
	b.wantGrants()
}

func TestAnApprovalIsCheckedAgainAtTheReleaseOfItsBatch(t *testing.T) {
	b := newBench(t, object{"mode": "default"})
	released := b.start(t.Context(), b.call("write_file", object{"path": "new.txt"}), b.run("frob"))
	testkit.Eventually(t, "both asks", func() bool { return len(b.Asks()) == 2 })
	asks := b.Asks()
	if asks[0].Subject == "frob" {
		asks[0], asks[1] = asks[1], asks[0]
	}
	must(t, b.Answer(asks[0].ID, gate.AllowForThread, ""))
	must(t, os.WriteFile(filepath.Join(b.project, "new.txt"), []byte("the user's work"), 0o600))
	must(t, b.Answer(asks[1].ID, gate.AllowOnce, ""))
	b.wantRecords(<-released, history.Denied, history.Approved)
}

func TestTheRecordNamesOnlyAnAnswerThatWasSeen(t *testing.T) {
	b := newBench(t, object{"mode": "default", "ask_in": "zed"})
	doubtful := b.sandboxed("ls", object{"unsandboxed": true})
	doubtful.Editor.MayHave.Unsandboxed = true
	for _, row := range []struct {
		req    gate.Request
		ending gate.Ending
		want   history.Outcome
	}{
		{b.run("frob"), gate.Ran, history.Approved},
		{b.run("frob"), gate.RefusedByUser, history.Refused},
		{b.run("frob"), gate.Stopped, history.Cancelled},
		{b.run("frob"), gate.NotSeen, history.Unknown},
		{b.run("ls"), gate.Ran, history.Allowed},
		{b.run("ls"), gate.RefusedByUser, history.Refused}, // the grant came late
		{b.sandboxed("ls", object{"unsandboxed": true}), gate.Ran, history.Approved},
		{b.sandboxed("ls", object{"unsandboxed": true}), gate.RefusedByUser, history.Refused},
		{doubtful, gate.Ran, history.Unknown},
	} {
		release := <-b.start(t.Context(), row.req)
		b.end(row.ending)
		b.wantRecords(release, row.want)
		if b.wantGrants(); len(b.Asks()) > 0 {
			t.Errorf("%s still waits", row.req.Input)
		}
	}
}

func TestTheUserAnswersOnceForACommandAndItsSandbox(t *testing.T) {
	b := newBench(t, nil)
	frob := engine.Grant{Tool: "terminal", Texts: []string{"frob"}}

	// The reviewer's yes widens nothing, and the person's gives just what was asked.
	b.reviewer(always("allow"))
	released := b.start(t.Context(), b.sandboxed("frob", object{"allow_hosts": []string{"example.com"}}))
	ask := b.waiting()
	b.wantGrants()
	must(t, b.Answer(ask.ID, gate.AllowForThread, ""))
	b.wantRecords(<-released, history.Approved)
	b.wantGrants(engine.Grant{Tool: "terminal", Texts: []string{"frob"}, Hosts: []string{"example.com"}})
	b.end(gate.Ran)

	released = b.start(t.Context(), b.sandboxed("frob", object{"allow_hosts": []string{"example.org"}}))
	must(t, b.Answer(b.waiting().ID, gate.Refuse, ""))
	b.wantRecords(<-released, history.Refused)

	// Zed's own prompt is the one answer, also to a question about the command.
	for _, opinion := range []string{"allow", "ask"} {
		b.reviewer(always(opinion))
		req := b.sandboxed("frob", object{"unsandboxed": true})
		req.User = []string{opinion}
		b.wantRecords(<-b.start(t.Context(), req), history.InZed)
		b.wantGrants(frob)
		b.end(gate.Ran)
	}

	// That prompt may not come once the thread could have been allowed to leave the sandbox.
	req := b.sandboxed("frob", object{"unsandboxed": true})
	req.Editor.MayHave.Unsandboxed = true
	released = b.start(t.Context(), req)
	if ask = b.waiting(); ask.CanHandOff {
		t.Error("the ask could be left to a prompt that may not come")
	}
	b.wantGrants()
	must(t, b.Answer(ask.ID, gate.Refuse, ""))
	b.wantRecords(<-released, history.Refused)
}

func TestAHostGrantClosesNoOtherPrompt(t *testing.T) {
	b := newBench(t, object{"ask_in": "zed"})
	b.wantRecords(<-b.start(t.Context(), b.sandboxed("ls", object{"allow_hosts": []string{"api.example.com"}})), history.InZed)
	b.policy(nil)
	released := b.start(t.Context(), b.sandboxed("pwd", object{"allow_hosts": []string{"*.example.com"}}))
	must(t, b.Answer(b.waiting().ID, gate.AllowOnce, ""))
	b.wantRecords(<-released, history.InZed)
	b.wantGrants(engine.Grant{Tool: "terminal", Texts: []string{"ls"}})
}

func TestASandboxThatCannotStartIsForeseen(t *testing.T) {
	b := newBench(t, object{"mode": "never-prompt"})
	b.CheckSandbox = func() string { return "Install bubblewrap." }
	req := b.sandboxed("ls", object{})
	if result := (<-b.start(t.Context(), req)).Results[0]; result.Runs() || !strings.Contains(result.Message, "Install bubblewrap.") {
		t.Errorf("got %+v", result)
	}
	if problems := b.ProjectProblems(); len(problems) != 1 || problems[0].Fix != "Install bubblewrap." {
		t.Errorf("the window is told %+v", problems)
	}
	b.policy(nil)
	b.wantRecords(<-b.start(t.Context(), req), history.InZed)

	req.SandboxWorks = true
	b.wantRecords(<-b.start(t.Context(), req), history.Allowed)
	if problems := b.ProjectProblems(); len(problems) > 0 {
		t.Errorf("the window is still told %+v", problems)
	}
}

func TestNothingRestsOnSettingsThatZedHasMissed(t *testing.T) {
	b := newBench(t, object{"mode": "never-prompt"})
	const rule = `{"agent": {"tool_permissions": {"tools": {"terminal": {"always_allow": [{"pattern": "^ls"}]}}}}}`
	must(t, settingswatch.WritePrivate(b.locations.ZedSettings, []byte(rule)))
	b.watcher.Reload()
	b.Models = func() engine.Models { return engine.Models{Providers: []engine.GuardedProvider{{ID: "ollama"}}} }
	spawn := b.call("spawn_agent", object{"model": "ollama/qwen3"})
	b.wantRecords(<-b.start(t.Context(), b.run("ls"), spawn), history.Allowed, history.Allowed)

	b.ZedIsBehind = func() bool { return true }
	b.wantRecords(<-b.start(t.Context(), b.run("ls"), spawn, b.run("pwd")), history.Denied, history.Denied, history.Allowed)

	b.policy(nil)
	released := b.start(t.Context(), b.sandboxed("frob", object{"allow_all_hosts": true}))
	ask := b.waiting()
	if ask.CanHandOff {
		t.Error("the ask could be left to a prompt that may not come")
	}
	must(t, b.Answer(ask.ID, gate.Refuse, ""))
	b.wantRecords(<-released, history.Refused)
}

func TestASlowDecisionIsAnnouncedOnce(t *testing.T) {
	b := newBench(t, nil)
	b.SlowAfter = time.Millisecond
	announced := make(chan struct{})
	b.reviewer(func(string) string {
		<-announced
		return "allow"
	})
	batch := gate.Batch{Requests: []gate.Request{b.run("frob one"), b.run("frob two")}, OnSlow: func(engine.Call) { close(announced) }}
	b.wantRecords(b.DecideBatch(t.Context(), batch), history.Allowed, history.Allowed)
}

func TestNoWayInIsToldACredential(t *testing.T) {
	b := newBench(t, object{"tool_permissions": object{"tools": object{"terminal": object{"always_deny": []object{{"pattern": "psql"}}}}}})
	if result := b.expect(b.run("PGPASSWORD=hunter2hunter2 psql shop"), history.Denied); strings.Contains(result.Message+result.Decision.Reason, "hunter2") {
		t.Errorf("got %+v", result)
	}
}

func TestTheWindowIsToldOfARemoteProject(t *testing.T) {
	b := newBench(t, object{"mode": "never-prompt"})
	req := b.run("grep -r token .")
	req.Remote = true
	b.wantRecords(<-b.start(t.Context(), req), history.Denied)
	if problems := b.ProjectProblems(); len(problems) != 1 || !strings.Contains(problems[0].Message, "not on this computer") {
		t.Errorf("the window is told %+v", problems)
	}
}
