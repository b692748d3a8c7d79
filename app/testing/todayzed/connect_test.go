//go:build linux

package todayzed

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"chaperone/app/testing/scripted"
)

// probe reports whether the editor's requests reach the model, and whether they pass Chaperone.
func (d *desk) probe() (works, guarded bool) {
	d.newThread()
	seen := d.play(user{}, scripted.Use("read_file", object{"path": "shop/.env"}))
	return seen.end == Finished, strings.Contains(seen.result, "Chaperone")
}

func (d *desk) awaitDirect() {
	d.t.Helper()
	d.Wait("the editor to reach its provider", func() bool { works, guarded := d.probe(); return works && !guarded })
}

func (d *desk) toldToRestart() bool {
	out, _ := d.Command(d.program(), "doctor", "--json").Output() // a fault makes it fail
	return strings.Contains(strings.ToLower(gjson.GetBytes(out, `findings.#(level=="fault")#`).Raw), "restart zed")
}

// follow restarts the editor if doctor says so, and waits until a change of connection is in force.
func (d *desk) follow(connected bool) {
	d.t.Helper()
	restarted := false
	d.Wait("the change to take effect, or doctor to ask for a restart", func() bool {
		if !restarted && d.toldToRestart() {
			d.t.Log("doctor says to restart")
			d.quit()
			d.open()
			restarted = true
		}
		works, guarded := d.probe()
		return works && guarded == connected
	})
	d.Wait("doctor to ask for no restart", func() bool { return !d.toldToRestart() })
}

// saveInZed replaces settings.json as the editor does, and waits until it has read that.
func (d *desk) saveInZed() {
	call := terminal("echo saved", object{"allow_hosts": []string{"saved.shop.example"}})
	d.play(user{click: handOn, inZed: Always}, call)
	d.Wait("the save", func() bool { return strings.Contains(d.Read(d.ZedFile(userFile)), "saved.shop.example") })
	d.Wait("the editor to read its save", func() bool {
		return !slices.Contains(d.play(user{click: "Allow", inZed: Once}, call).asked, sandboxPrompt)
	})
}

func TestConnectingUnderARunningZed(t *testing.T) {
	t.Parallel()
	for name, before := range map[string]func(*desk){
		"that has saved nothing":          func(d *desk) { d.open(); d.serve() },
		"that saved while Chaperone ran":  func(d *desk) { d.open(); d.serve(); d.saveInZed() },
		"that saved before Chaperone ran": func(d *desk) { d.open(); d.saveInZed(); d.serve() },
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, "auto", nil)
			before(d)
			d.Chaperone("connect", "main", "--yes")
			d.follow(true)
			d.want(d.play(user{}, terminal("touch note", nil)), "allowed")
			d.Chaperone("disconnect", "--yes")
			d.stopService()
			d.follow(false)
		})
	}
}

func TestAlwaysAtTheSandboxPromptLeavesChaperoneInCharge(t *testing.T) {
	d := newDesk(t, "auto", nil).guard()
	d.saveInZed()
	d.want(d.play(user{}, terminal("echo again", object{"allow_hosts": []string{"saved.shop.example"}})), "allowed")
	d.Chaperone("disconnect", "--yes")
	d.stopService()
	d.follow(false)
	if text := d.Read(d.ZedFile(userFile)); !strings.Contains(text, "saved.shop.example") {
		t.Errorf("the user's host is gone: %s", text)
	}
}

func TestZedOutlivesTheServiceAndTheConnection(t *testing.T) {
	d := newDesk(t, "auto", nil).guard()
	d.want(d.play(user{}, terminal("touch one", nil)), "allowed")
	d.stopService()
	d.serve()
	d.want(d.play(user{}, terminal("touch two", nil)), "allowed")

	d.Chaperone("disconnect", "--yes")
	d.stopService()
	d.awaitDirect()
	d.serve()
	d.Chaperone("connect", "main", "--yes")
	d.follow(true)
	d.want(d.play(user{}, terminal("touch three", nil)), "allowed")
}

// The file is replaced with a grant in it, so that Zed reads the grant and never its removal.
func TestAGrantThatZedKeptAnswersNoAsk(t *testing.T) {
	d, call := newDesk(t, "auto", nil), terminal("./unclear kept", nil)
	d.Write(d.ZedFile(globalFile), "{}")
	d.open()
	d.Write(d.ZedFile(globalFile), object{"agent": object{"tool_permissions": object{"tools": object{"terminal": object{
		"always_allow": []object{{"pattern": `^\./unclear kept$`, "case_sensitive": true, "chaperone_grant": 0}},
	}}}}})
	d.Wait("the editor to read the grant", func() bool { return len(d.play(user{}, call).asked) == 0 })
	d.serve()
	d.Chaperone("connect", "main", "--yes")
	d.Wait("the connection", func() bool { _, guarded := d.probe(); return guarded })
	d.awaitNoGrant()
	d.wantOneAnswer(d.play(user{click: handOn, inZed: Deny}, call), "refused")
	d.follow(true)
	d.want(d.play(user{}, terminal("touch note", nil)), "allowed")
}
