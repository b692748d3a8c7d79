//go:build linux

package todayzed

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"chaperone/app/testing/scripted"
	"chaperone/app/testing/testkit"
)

func TestAllowedCallsMeetNoPrompt(t *testing.T) {
	d := newDesk(t, "auto", nil).guard()
	var calls []scripted.Call
	for i := range 6 {
		calls = append(calls, terminal(fmt.Sprint("touch note", i), nil))
	}
	// The grants of one turn are gone before the next, so that each turn needs the file followed anew.
	for range 3 {
		d.want(d.play(user{}, calls...), "allowed")
		d.awaitNoGrant()
	}

	// Without Chaperone, each must prompt again.
	d.Chaperone("disconnect", "--yes")
	d.stopService()
	d.awaitDirect()
	for _, call := range []scripted.Call{calls[0], calls[len(calls)-1]} {
		if seen := d.play(user{}, call); len(seen.asked) != 1 {
			t.Errorf("a grant stayed in force: %+v", seen)
		}
	}
}

func TestDenialsAndNotifications(t *testing.T) {
	d := newDesk(t, "auto", nil).guard()
	seen := d.play(user{}, terminal("cat .env", nil))
	if d.want(seen, "denied"); !strings.Contains(seen.result, "Chaperone did not run this call") {
		t.Errorf("the model was told: %s", seen.result)
	}
	d.want(d.play(user{click: "Allow"}, terminal("./unclear one", nil)), "approved", notification)
	d.want(d.play(user{click: "Deny"}, terminal("./unclear two", nil)), "refused", notification)
	d.want(d.play(user{click: handOn, inZed: Once}, terminal("./unclear three", nil)), "approved", rulePrompt)
	d.awaitNoGrant()
}

// Until Chaperone is sure that a grant is gone it keeps the ask. From then on Zed must prompt.
func TestAnAskLeftToZedPromptsRightAfterItsGrant(t *testing.T) {
	t.Parallel()
	for name, call := range map[string]scripted.Call{"a command": terminal("./unclear again", nil), "a host": terminal("echo again", hosts(otherHost))} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, "auto", nil)
			d.Write(d.ZedFile(globalFile), "{}")
			d.guard()
			d.want(d.play(user{click: "Allow"}, call), "approved", notification)
			d.Wait("the ask to be left to Zed", func() bool {
				d.newThread()
				seen := d.play(user{click: handOn, inZed: Deny}, call)
				d.wantOneAnswer(seen, "refused")
				return t.Failed() || seen.asked[0] != notification
			})
		})
	}
}

func TestDisconnectRemovesTheGrantOfAKilledService(t *testing.T) {
	d := newDesk(t, "auto", nil).guard()
	// A frozen editor returns no result, so the grant lasts.
	d.onRequest = func() { d.onRequest, _ = nil, d.zed.Process.Signal(syscall.SIGSTOP) }
	call := terminal("touch granted", nil)
	d.do(Input{Send: d.plan(call)})
	d.Wait("the grant", func() bool { return strings.Contains(d.Read(d.ZedFile(globalFile)), "touch granted") })
	testkit.Must(t, d.service.Process.Kill())
	d.stopService()
	testkit.Must(t, d.zed.Process.Signal(syscall.SIGCONT))

	d.Chaperone("disconnect", "--yes")
	if text := d.Read(d.ZedFile(globalFile)); strings.Contains(text, "touch granted") {
		t.Fatalf("the grant is still there: %s", text)
	}
	d.attend(user{})
	d.awaitDirect()
	if seen := d.play(user{}, call); len(seen.asked) != 1 {
		t.Errorf("the grant stayed in force: %+v", seen)
	}
}

func TestSubAgents(t *testing.T) {
	t.Parallel()
	spawn := func(d *desk, model string) turn {
		input := object{"label": "Look", "message": d.plan(terminal("cat .env", nil))}
		if model != "" {
			input["model"] = model
		}
		return d.play(user{}, scripted.Use("spawn_agent", input))
	}
	wantRefusal := func(d *desk, seen turn, told string) {
		d.t.Helper()
		if d.want(seen, "denied"); len(d.other.Requests()) > 0 || !strings.Contains(seen.result, told+"/"+scripted.ModelName) {
			d.t.Errorf("the unguarded model got %d requests, and the agent was told: %s", len(d.other.Requests()), seen.result)
		}
	}
	t.Run("by argument", func(t *testing.T) {
		d := newDesk(t, "auto", nil).guard()
		wantRefusal(d, spawn(d, "other/"+scripted.ModelName), "main")
		d.want(spawn(d, ""), "denied")
		if subject := d.lastRecord().Get("subject").Str; subject != "cat .env" {
			t.Errorf("the call of a guarded sub-agent was not the one denied, but %q", subject)
		}
	})
	t.Run("by setting", func(t *testing.T) {
		d := newDesk(t, "auto", object{"subagent_model": object{"provider": "other", "model": scripted.ModelName}}).guard()
		wantRefusal(d, spawn(d, ""), "other")
	})
}
