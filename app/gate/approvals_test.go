package gate_test

import (
	"errors"
	"strings"
	"testing"

	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/app/setup/rulebook"
	"chaperone/engine"
)

// savesApprovals gives the gate what the service does.
func (b *bench) savesApprovals() {
	b.SaveApprovals = func(approvals []engine.Approval) error {
		_, err := b.locations.EditPolicy(rulebook.Approve(approvals).Edits...)
		b.watcher.Reload()
		b.SettingsChanged()
		return err
	}
}

func (b *bench) book() rulebook.Book {
	return rulebook.Book{Locations: b.locations, Settings: b.watcher.Current(), Projects: &b.Projects}
}

func inThread(thread string, req gate.Request) gate.Request {
	req.Thread = thread
	return req
}

func TestAlwaysReleasesTheCallsThatItCovers(t *testing.T) {
	b := newBench(t, nil)
	answered, alike, worse := b.hold(b.run("frob list a")), b.hold(inThread("test:2", b.run("frob list b"))), b.hold(b.run("frob list --force"))

	b.SaveApprovals = func([]engine.Approval) error { return errors.New("the disk is full") }
	if b.Answer(answered.ID, gate.AllowAlways, "") == nil || len(b.Asks()) != 3 {
		t.Fatal("an approval that was not saved ended the ask")
	}
	b.savesApprovals()
	must(t, b.Answer(answered.ID, gate.AllowAlways, ""))
	answered.ends(history.Approved)
	alike.ends(history.Approved)
	if asks := b.Asks(); len(asks) != 1 || asks[0].ID != worse.ID {
		t.Fatalf("the call that does more should still wait: %+v", asks)
	}
	must(t, b.Answer(worse.ID, gate.Refuse, ""))
	worse.ends(history.Refused)

	b.restart()
	id, reviews := b.watcher.Current().Policy.Approvals[0].ID(), len(b.reviewed())
	before, err := b.History.Uses(t.Context())
	must(t, err)
	b.expect(b.run("frob list c"), history.Allowed)
	after, err := b.History.Uses(t.Context())
	if must(t, err); before[id].Count == 0 || after[id].Count != before[id].Count+1 || len(b.reviewed()) != reviews {
		t.Errorf("uses went from %+v to %+v, with %d reviews", before, after, len(b.reviewed())-reviews)
	}

	edit, err := b.book().Revoke(id)
	must(t, err)
	_, err = b.locations.EditPolicy(edit.Edits...)
	must(t, err)
	b.watcher.Reload()
	b.hold(b.run("frob list c"))
}

func TestAScopeForTheThread(t *testing.T) {
	b := newBench(t, nil)
	answered, alike, elsewhere := b.hold(b.run("frob list a")), b.hold(b.run("frob list b")), b.hold(inThread("test:2", b.run("frob list b")))
	if err := b.AnswerForThread(answered.ID, 9); !errors.Is(err, gate.ErrNoSuchOffer) {
		t.Fatalf("a made-up offer gave %v", err)
	}
	must(t, b.AnswerForThread(answered.ID, 0))
	answered.ends(history.Approved)
	alike.ends(history.Approved)
	must(t, b.Answer(elsewhere.ID, gate.Refuse, ""))
	elsewhere.ends(history.Refused)

	b.restart()
	b.expect(b.run("frob list c"), history.Allowed)
	if saved := b.watcher.Current().Policy.Approvals; len(saved) > 0 {
		t.Errorf("the policy has %+v", saved)
	}
}

func TestABoundaryHoldsAnApprovedCall(t *testing.T) {
	b := newBench(t, nil)
	b.savesApprovals()
	p := b.hold(b.run("git push origin feature", "fix the cart"))
	must(t, b.Answer(p.ID, gate.AllowAlways, ""))
	p.ends(history.Approved)
	b.expect(b.run("git push -u origin feature", "fix the cart"), history.Allowed)
	if held := b.hold(b.run("git push origin feature", "fix the cart", "Do not push again.")); len(held.Offers) > 0 {
		t.Errorf("Always is offered where it would change nothing: %+v", held.Offers)
	}
}

func TestAnApprovedCallIsGrantedInZed(t *testing.T) {
	b := newBench(t, nil)
	b.savesApprovals()
	p := b.hold(b.run("frob list a"))
	must(t, b.Answer(p.ID, gate.AllowAlways, ""))
	p.ends(history.Approved)
	b.expect(viaGateway(b.run("frob list b"), true), history.Allowed)
	b.wantGrants(engine.Grant{Tool: "terminal", Texts: []string{"frob list b"}})
}

func TestSuggestionsTakeEffect(t *testing.T) {
	b := newBench(t, object{"artifact_stores": []string{"releases"}})
	answer := func(choice gate.Choice, want history.Outcome, commands ...string) {
		for _, command := range commands {
			p := b.hold(b.run(command))
			must(t, b.Answer(p.ID, choice, ""))
			p.ends(want)
		}
	}
	for _, name := range []string{"a", "b", "c"} {
		answer(gate.AllowOnce, history.Approved, "frob list "+name, "disputed list "+name, "pack list releases/"+name, "touch ../outside", "seldom "+name)
	}
	answer(gate.Refuse, history.Refused, "disputed list d", "frob list --force")

	suggestions, err := b.book().Suggestions(t.Context(), b.History)
	if must(t, err); len(suggestions) != 1 || suggestions[0].Approved != 3 || !strings.Contains(suggestions[0].Approval.Words(), "“frob list”") {
		t.Fatalf("got %+v", suggestions)
	}
	b.savesApprovals()
	must(t, b.SaveApprovals([]engine.Approval{suggestions[0].Approval}))
	b.expect(b.run("frob list d"), history.Allowed)
	if suggestions, _ = b.book().Suggestions(t.Context(), b.History); len(suggestions) > 0 {
		t.Errorf("still suggested: %+v", suggestions)
	}
}

// Version 0.1.0 saved Always as an allow rule.
func TestARuleThatAlwaysOnceSavedStillHolds(t *testing.T) {
	rule := object{"pattern": `^frob one$`, "case_sensitive": true}
	b := newBench(t, object{"tool_permissions": object{"tools": object{"terminal": object{"always_allow": []object{rule}}}}})
	b.savesApprovals()
	p := b.hold(b.run("frob one && frob list"))
	must(t, b.Answer(p.ID, gate.AllowAlways, ""))
	p.ends(history.Approved)
	b.expect(b.run("frob one"), history.Allowed)
	if saved := b.watcher.Current().Policy.Approvals; len(saved) != 1 {
		t.Errorf("want one approval, for the part that asked: %+v", saved)
	}
}
