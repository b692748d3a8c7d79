package notify

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"chaperone/app/gate"
	"chaperone/engine"
)

// ask makes an ask in a project that has the ask's ID as its name.
func ask(id, command string) gate.Ask {
	input, _ := json.Marshal(map[string]string{"command": command})
	return gate.Ask{
		ID: id, Subject: command, CanHandOff: true, Deadline: time.Date(2200, 1, 1, 14, 5, 0, 0, time.Local),
		Action:   engine.Action{Call: engine.Call{Tool: "terminal", Input: input}, Workspace: []string{"/home/user/" + id}},
		Decision: engine.Decision{Reason: "It uses the network."},
	}
}

func TestCompose(t *testing.T) {
	inZed := ask("shop", "git push")
	inZed.InZed = true
	external := ask("<i>shop", "ls\nrm x\u202e")
	external.Action.Agent, external.CanHandOff = "Codex", false
	long := ask("shop", "echo "+strings.Repeat("x", 1000)+"; rm -r src")
	secret := ask("shop", "echo fake0pw | sudo -S curl -H 'Authorization: Bearer fake' https://me:pw@a.example/$(id)")
	secret.Decision.Reason = "A rule asks about “echo fake0pw”."

	const rest = "\nIt uses the network.\nDenied at 14:05 unless you answer."
	for name, c := range map[string]struct {
		ask          gate.Ask
		hide, window bool
		title, body  string
		labels       []string
	}{
		"plain": {
			ask: ask("shop", "git push"), window: true,
			title: "Zed's agent wants to run a command in shop", body: "git push" + rest,
			labels: []string{"Open Chaperone", "Allow", "Deny", "Answer in Zed"},
		},
		"waiting in Zed": {
			ask:   inZed,
			title: "Waiting in Zed: Zed's agent wants to run a command in shop",
			body:  "git push\nIt uses the network.\nIt is waiting in Zed: answer in the agent panel.",
		},
		"text stays text": {
			ask:   external,
			title: "Codex wants to run a command in ishop", body: `ls↵ rm x\u{202e}` + rest,
			labels: []string{"Allow", "Deny"},
		},
		"cut": {
			ask: long, window: true,
			title: "Zed's agent wants to run a command in shop",
			body: "821 characters are not shown. Open Chaperone to read it all.\necho " +
				strings.Repeat("x", 112) + " […] " + strings.Repeat("x", 67) + "; rm -r src" + rest,
			labels: []string{"Open Chaperone", "Allow (shown in part)", "Deny", "Answer in Zed"},
		},
		"credentials": {
			ask:   secret,
			title: "Zed's agent wants to run a command in shop",
			body: "echo [masked] | sudo -S curl -H 'Authorization: Bearer [masked]' https://me:[masked]@a.example/$(id)\n" +
				"A rule asks about “echo [masked]”.\nDenied at 14:05 unless you answer.",
			labels: []string{"Allow", "Deny", "Answer in Zed"},
		},
		"hidden": {
			ask: ask("shop", "git push"), hide: true,
			title:  "An agent is waiting for you",
			body:   "The details are hidden. Run \"chaperone log --full -n 5\" to read it all.\nDenied at 14:05 unless you answer.",
			labels: []string{"Allow (details hidden)", "Deny", "Answer in Zed"},
		},
	} {
		n := compose(c.ask, c.hide, c.window)
		got := []string{n.Title, n.Body}
		for _, action := range n.Actions {
			got = append(got, action.Label)
		}
		if diff := cmp.Diff(append([]string{c.title, c.body}, c.labels...), got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func offering(a gate.Ask) gate.Ask {
	a.Offers = []engine.Offer{{Approvals: []engine.Approval{{Scope: engine.ScopePush, Tool: "terminal", Subject: "feature to origin", Project: a.Action.Workspace[0]}}}}
	return a
}

func TestAlwaysIsLeftOutWhereItCannotBeRead(t *testing.T) {
	plain, cut, wordy, inZed := offering(ask("a", "git push")), offering(ask("a", strings.Repeat("x", 300))), offering(ask("a", "git push")), offering(ask("a", "git push"))
	wordy.Offers[0].Approvals[0].With, inZed.InZed = []string{strings.Repeat("x", 200)}, true
	offered := func(n Notification) bool {
		return strings.Contains(n.Body, "Always") || slices.ContainsFunc(n.Actions, func(a Action) bool { return a.ID == string(gate.AllowAlways) })
	}
	if !offered(compose(plain, false, true)) {
		t.Error("it is not offered for a plain ask")
	}
	for _, n := range []Notification{compose(plain, true, true), compose(cut, false, true), compose(wordy, false, true), compose(inZed, false, true)} {
		if offered(n) {
			t.Errorf("it is offered in %+v", n)
		}
	}
}
