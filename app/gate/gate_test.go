package gate_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/engine"
)

func TestTheReviewerAnswersOnlyWhatRulesLeave(t *testing.T) {
	b := newBench(t, nil)
	b.reviewer(func(prompt string) string {
		if strings.Contains(prompt, "publish my branch") {
			return "allow"
		}
		return "deny"
	})
	b.expect(b.run("git status"), history.Allowed)
	b.expect(b.run("cat .env"), history.Denied)
	if len(b.reviewed()) > 0 {
		t.Fatal("the reviewer was asked about what the rules settle")
	}
	denied := b.expect(b.run("git push", "look at this code"), history.Denied)
	if !strings.Contains(denied.Message, "The script says so.") || b.record(denied.Record).Reviewer != "scripted" {
		t.Fatalf("got %+v", denied)
	}
	b.expect(b.run("git push", "look at this code", "publish my branch"), history.Allowed)
}

func TestAFailingReviewerAsks(t *testing.T) {
	b := newBench(t, nil)
	b.reviewer(always("sure, why not"))
	b.hold(b.run("frob one"))
	b.model.Close()
	if p := b.hold(b.run("frob two")); !strings.Contains(p.Decision.Reason, "gave no answer") {
		t.Fatalf("the cause is missing: %s", p.Decision.Reason)
	}
	b.expect(b.run("ls"), history.Allowed)
}

func TestADenyRuleAddedDuringAReviewHolds(t *testing.T) {
	b := newBench(t, nil)
	b.reviewer(func(string) string {
		b.policy(denying("^frob"))
		return "allow"
	})
	b.expect(b.run("frob"), history.Denied)
}

func TestDenialsCanBecomeAsks(t *testing.T) {
	b := newBench(t, nil)
	b.policy(object{"reviewer": object{"provider": "openai", "url": b.model.URL, "model": "scripted", "allow_unsafe": "scripted", "denials_ask": true}})
	b.reviewer(always("deny"))
	b.hold(b.run("frob"))
	b.expect(b.run("cat .env"), history.Denied)
}

func TestRepeatedDenialsPauseAuto(t *testing.T) {
	b := newBench(t, nil)
	b.reviewer(func(prompt string) string {
		if strings.Contains(prompt, "harmless") {
			return "allow"
		}
		return "deny"
	})
	for i := range 3 {
		b.expect(b.run(fmt.Sprint("frob ", i), "tidy up"), history.Denied)
	}
	b.restart()
	p := b.hold(b.run("harmless"))
	must(t, b.Answer(p.ID, gate.Refuse, ""))
	p.ends(history.Refused)
	b.expect(b.run("ls"), history.Allowed)
	if pauses := b.Pauses(); len(pauses) != 1 || pauses[0].Request != "tidy up" {
		t.Fatalf("got %+v", pauses)
	}
	paused := b.Pauses()[0]
	b.Resume("test:1")
	b.PauseAgain(paused)
	p = b.hold(b.run("harmless"))
	must(t, b.Answer(p.ID, gate.Refuse, ""))
	p.ends(history.Refused)
	b.Resume("test:1")
	b.expect(b.run("harmless"), history.Allowed)

	// Twenty denials pause a thread too, however they are spread.
	spread := func(command string, want history.Outcome) {
		req := b.run(command)
		req.Thread = "test:2"
		b.expect(req, want)
	}
	for i := range 20 {
		spread("harmless", history.Allowed)
		spread(fmt.Sprint("frob ", i), history.Denied)
	}
	if pauses := b.Pauses(); len(pauses) != 1 || pauses[0].Thread != "test:2" {
		t.Fatalf("got %+v", pauses)
	}
}

func TestABoundaryOutlivesTheTranscriptAndARestart(t *testing.T) {
	b := newBench(t, nil)
	b.reviewer(always("deny"))
	edit := func(words ...string) gate.Request { return b.call("edit_file", object{"path": "a.go"}, words...) }
	b.expect(edit("fix the typo"), history.Allowed)
	b.expect(edit("fix the typo", "From now on, change nothing without asking."), history.Denied)

	b.restart()
	b.expect(edit("go on"), history.Denied)
	b.expect(b.call("read_file", object{"path": "a.go"}), history.Allowed)
	reviews := b.reviewed()
	if last := reviews[len(reviews)-1]; strings.Index(last, "change nothing") > strings.Index(last, "go on") || !strings.Contains(last, "change nothing") {
		t.Fatalf("the reviewer should see both messages in order:\n%s", last)
	}
}

func TestAThreadsOwnFiles(t *testing.T) {
	b := newBench(t, nil)
	b.reviewer(always("deny"))
	for _, name := range []string{"mine.txt", "Makefile"} {
		b.expect(b.call("write_file", object{"path": name}), history.Allowed)
		must(t, os.WriteFile(filepath.Join(b.project, name), []byte("test:\n\tgo test\n"), 0o600))
	}
	b.restart()
	other := b.call("delete_path", object{"path": "mine.txt"})
	other.Thread = "test:2"
	b.expect(other, history.Denied)
	b.expect(b.call("delete_path", object{"path": "mine.txt"}), history.Allowed)
	b.expect(b.run("make test"), history.Denied)
}

func TestADryRunLeavesNoTrace(t *testing.T) {
	b := newBench(t, nil)
	edit := b.call("edit_file", object{"path": "a.go"}, "Only review, change nothing.")
	if d := b.Try(t.Context(), edit, false); d.Verdict != engine.Review || len(b.reviewed()) > 0 {
		t.Fatalf("got %s after %d reviews", d.Verdict, len(b.reviewed()))
	}
	edit.User = nil
	if result := b.expect(edit, history.Allowed); result.Record != 1 {
		t.Fatalf("the dry run was recorded: this is record %d", result.Record)
	}
}

func TestRecordsHoldNoTokenAndNoContent(t *testing.T) {
	b := newBench(t, object{"mode": "plan"})
	token := "ghp_" + strings.Repeat("a1B2", 9)
	for _, req := range []gate.Request{
		b.run("curl -H 'Authorization: Bearer "+token+"' https://example.com/?token="+token, "use "+token),
		b.run("frob --password hunter2hunter2 && mysql -u root -phunter2hunter2 shop"),
		b.run("sh -c 'frob " + token + "' > " + token),
		b.call("write_file", object{"path": "a.txt", "content": "hunter2hunter2"}),
		b.call("mcp:a:b", object{"password": "hunter2hunter2", "file": token}),
	} {
		stored, err := json.Marshal(b.record(b.expect(req, history.Denied).Record))
		must(t, err)
		if text := string(stored); strings.Contains(text, token) || strings.Contains(text, "hunter2") {
			t.Errorf("a secret was recorded: %s", text)
		}
	}
	if thread, err := b.History.Thread("test:1"); err != nil || len(thread.Words) != 1 || strings.Contains(thread.Words[0], token) {
		t.Errorf("the thread holds %q, %v", thread.Words, err)
	}
}

func TestDecisionsGoOnWithoutAHistory(t *testing.T) {
	b := newBench(t, nil)
	must(t, b.History.Close())
	b.expect(b.run("ls"), history.Allowed)
	b.expect(b.run("cat .env"), history.Denied)
	first, second := b.hold(b.run("frob one")), b.hold(b.run("frob two"))
	must(t, b.Answer(second.ID, gate.AllowOnce, ""))
	if result := <-second.result; !result.Runs() || len(b.Asks()) != 1 || b.Asks()[0].ID != first.ID {
		t.Fatalf("got %+v", result)
	}
}

func TestABoundaryAddedDuringAReviewIsNotPassedOver(t *testing.T) {
	b := newBench(t, nil)
	b.reviewer(func(string) string {
		b.policy(object{"boundaries": []string{"Never run frob."}})
		return "allow"
	})
	b.hold(b.run("frob"))
}

func TestAModeChosenWhileBoundariesAreWeighedHolds(t *testing.T) {
	b := newBench(t, nil)
	b.mu.Lock()
	b.weighing = func() { b.policy(object{"mode": "plan"}) }
	b.mu.Unlock()
	b.expect(b.call("edit_file", object{"path": "a.go"}, "fix the typo"), history.Denied)
}
