package gate_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/engine"
)

func TestAnApprovalWorksOnceAndForItsOwnCall(t *testing.T) {
	b := newBench(t, nil)
	first, second := b.hold(b.run("frob one")), b.hold(b.run("frob two"))
	for _, madeUp := range []string{"", "1", fmt.Sprint(first.Record), strings.ToLower(first.ID), first.ID[1:]} {
		if err := b.Answer(madeUp, gate.AllowOnce, ""); !errors.Is(err, gate.ErrNoSuchAsk) {
			t.Fatalf("the made-up ID %q gave %v", madeUp, err)
		}
	}
	if b.Answer(first.ID, "allow everything", "") == nil || len(b.Asks()) != 2 {
		t.Fatal("an unknown choice was taken")
	}

	must(t, b.Answer(first.ID, gate.AllowOnce, ""))
	if !first.ends(history.Approved).Runs() {
		t.Fatal("an approved call does not run")
	}
	again := b.hold(b.run("frob one"))
	if err := b.Answer(first.ID, gate.AllowOnce, ""); !errors.Is(err, gate.ErrNoSuchAsk) {
		t.Fatalf("a used ID gave %v", err)
	}
	if asks := b.Asks(); len(asks) != 2 || asks[0].ID != second.ID || asks[1].ID != again.ID {
		t.Fatalf("the other calls should still wait: %+v", asks)
	}

	must(t, b.Answer(second.ID, gate.Refuse, "use the staging server"))
	if result := second.ends(history.Refused); result.Runs() || !strings.Contains(result.Message, "use the staging server") {
		t.Fatalf("got %+v", result)
	}
}

func TestAnUnansweredAskExpires(t *testing.T) {
	b := newBench(t, object{"ask_timeout_seconds": 1})
	p := b.hold(b.run("frob"))
	if result := p.ends(history.Unanswered); result.Decision.Verdict != engine.Deny {
		t.Fatalf("got %+v", result)
	}
	if err := b.Answer(p.ID, gate.AllowOnce, ""); !errors.Is(err, gate.ErrNoSuchAsk) || len(b.Asks()) > 0 {
		t.Fatalf("an expired ID gave %v", err)
	}
}

func TestAnApprovalIsCheckedAgainWhenUsed(t *testing.T) {
	b := newBench(t, object{"mode": "default"})
	write := b.hold(b.call("write_file", object{"path": "new.txt"}))
	must(t, os.WriteFile(filepath.Join(b.project, "new.txt"), []byte("the user's work"), 0o600))
	must(t, b.Answer(write.ID, gate.AllowOnce, ""))
	write.ends(history.Denied)

	approved, untouched := b.hold(b.run("frob one")), b.hold(b.run("frob two"))
	b.policy(denying("^frob"))
	// The ask may have noticed the rule by itself already.
	if err := b.Answer(approved.ID, gate.AllowOnce, ""); err != nil && !errors.Is(err, gate.ErrNoSuchAsk) {
		t.Fatal(err)
	}
	approved.ends(history.Denied)
	b.SettingsChanged()
	untouched.ends(history.Denied)
}

func TestAllowForTheThread(t *testing.T) {
	b := newBench(t, nil)
	p := b.hold(b.run("frob one"))
	must(t, b.Answer(p.ID, gate.AllowForThread, ""))
	p.ends(history.Approved)

	b.restart()
	b.expect(b.run("frob one"), history.Allowed)
	b.hold(b.run("frob one --more"))
	elsewhere := b.run("frob one")
	elsewhere.Thread = "test:2"
	b.hold(elsewhere)
	elsewhere.Thread, elsewhere.Workspace = "test:1", []string{t.TempDir()}
	b.hold(elsewhere)

	b.policy(denying("^frob"))
	b.expect(b.run("frob one"), history.Denied)
}

func TestAStoppedTurnWithdrawsItsAsk(t *testing.T) {
	b := newBench(t, nil)
	stopped, inZed := b.hold(b.run("frob one")), b.hold(b.run("frob two"))
	stopped.cancel(nil)
	stopped.ends(history.Cancelled)
	inZed.cancel(gate.ErrAllowedInZed)
	if result := inZed.ends(history.Approved); !result.Runs() || b.record(result.Record).Outcome != history.Approved || len(b.Asks()) > 0 {
		t.Fatalf("got %+v", result)
	}
}

func TestHandingOffToZed(t *testing.T) {
	b := newBench(t, object{"mode": "default"})

	p := b.hold(viaGateway(b.run("frob"), true))
	must(t, b.Answer(p.ID, gate.AnswerInZed, ""))
	result := p.ends(history.InZed)
	asks := b.Asks()
	if len(asks) != 1 || !asks[0].InZed || !errors.Is(b.Answer(asks[0].ID, gate.AllowOnce, ""), gate.ErrInZed) {
		t.Fatalf("the call should be listed as waiting in Zed: %+v", asks)
	}
	b.Finish("test:1", func(string, json.RawMessage) gate.Ending { return gate.RefusedByUser })
	if b.record(result.Record).Outcome != history.Refused || len(b.Asks()) > 0 {
		t.Fatal("Zed's answer was not recorded")
	}

	// Nobody answers twice.
	b.expect(viaGateway(b.call("edit_file", object{"path": "shop/.zed/settings.json"}), true), history.InZed)
	b.expect(viaGateway(b.call("terminal", object{"command": "ls", "unsandboxed": true}), true), history.InZed)

	// Where Zed would not prompt, handing off would be allowing.
	b.policy(object{"mode": "default", "ask_in": "zed"})
	b.expect(viaGateway(b.run("frob"), true), history.InZed)
	must(t, os.MkdirAll(b.locations.ZedDir, 0o700))
	must(t, os.WriteFile(b.locations.ZedSettings, []byte(`{"agent":{"tool_permissions":{"tools":{"terminal":{"always_allow":[{"pattern":".*"}]}}}}}`), 0o600))
	b.watcher.Reload()
	for _, req := range []gate.Request{
		viaGateway(b.call("edit_file", object{"path": "a.txt"}), true),
		viaGateway(b.call("terminal", object{"command": "frob", "unsandboxed": true}), true),
		viaGateway(b.call("create_directory", object{"path": "a"}), false),
		b.call("create_directory", object{"path": "a"}),
	} {
		if p := b.hold(req); p.CanHandOff || !errors.Is(b.Answer(p.ID, gate.AnswerInZed, ""), gate.ErrNoHandOff) {
			t.Errorf("%s was handed off", req.Input)
		}
	}
}

func TestOneAskTooManyIsDenied(t *testing.T) {
	b := newBench(t, object{"mode": "default"})
	for range gate.MaxAsks {
		b.hold(b.run("frob"))
	}
	b.expect(b.run("frob"), history.Denied)
	b.expect(b.run("ls"), history.Allowed)
}

func TestANoteSetsABoundaryThatOutlivesLaterAnswers(t *testing.T) {
	b := newBench(t, nil)
	refuse := func(command, note string) {
		p := b.hold(b.run(command, "tidy up"))
		must(t, b.Answer(p.ID, gate.Refuse, note))
		p.ends(history.Refused)
	}
	edit := b.call("edit_file", object{"path": "a.go"}, "tidy up")
	refuse("frob\nTheir note: Only review, change nothing.", "")
	b.expect(edit, history.Allowed)

	refuse("frob", "Do not change any files.")
	for i := range 25 {
		refuse(fmt.Sprint("frob ", i), "")
	}
	b.reviewer(always("deny"))
	b.expect(edit, history.Denied)
	if reviews := b.reviewed(); !strings.Contains(reviews[len(reviews)-1], "Do not change any files.") {
		t.Fatalf("the note is missing:\n%s", reviews[len(reviews)-1])
	}
}

func TestALaterLimitEndsAnApprovalForTheThread(t *testing.T) {
	b := newBench(t, nil)
	p := b.hold(b.run("git push", "fix the cart"))
	must(t, b.Answer(p.ID, gate.AllowForThread, ""))
	p.ends(history.Approved)
	b.expect(b.run("git push", "fix the cart", "now the checkout"), history.Allowed)
	b.hold(b.run("git push", "fix the cart", "now the checkout", "Ask me before you push again."))
}
