//go:build linux

package todayzed

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"chaperone/app/testing/scripted"
)

const (
	openHost  = "open.shop.example"
	otherHost = "other.shop.example"
)

// withOpenSandbox returns a desk whose user has opened one host, and the folder "open".
func withOpenSandbox(t *testing.T, mode string) *desk {
	d := newDesk(t, mode, nil)
	d.settings["agent"].(object)["sandbox_permissions"] = object{"network_hosts": []string{openHost}, "write_paths": []string{d.folder("open")}}
	d.Write(d.ZedFile(userFile), d.settings)
	d.Write(filepath.Join(d.Project, ".agents/skills/tidy/SKILL.md"), "---\nname: tidy\ndescription: Tidies up.\n---\nTidy up.\n")
	return d.guard()
}

func hosts(host string) object { return object{"allow_hosts": []string{host}} }

func (d *desk) paths(folder string) object {
	return object{"fs_write_paths": []string{d.folder(folder)}}
}

func fetch(host string) scripted.Call {
	return scripted.Use("fetch", object{"url": "https://" + host + "/page"})
}

func (d *desk) createDirectory(folder string) scripted.Call {
	return scripted.Use("create_directory", object{"path": filepath.Join(d.folder(folder), "new"), "reason": "The task needs it."})
}

var editSkill = scripted.Use("write_file", object{"path": "shop/.agents/skills/tidy/notes.md", "content": "Notes.\n"})

// narrow lists the ways to ask for one host or folder that is not open.
var narrow = map[string]func(*desk) scripted.Call{
	"a host":           func(*desk) scripted.Call { return terminal("echo host", hosts(otherHost)) },
	"a path":           func(d *desk) scripted.Call { return terminal("echo path", d.paths("elsewhere")) },
	"a fetch":          func(*desk) scripted.Call { return fetch(otherHost) },
	"create_directory": func(d *desk) scripted.Call { return d.createDirectory("elsewhere") },
}

// wide lists the arguments that only Zed's own prompt can allow.
var wide = []string{"unsandboxed", "allow_all_hosts", "allow_fs_write_all"}

// wantYes checks a call that the user allowed with one answer. Chaperone cannot see a yes at the
// sandbox's prompt, and where that was not sure to come, the history claims none.
func (d *desk) wantYes(seen turn) {
	d.t.Helper()
	outcome := "approved"
	if slices.Contains(seen.asked, sandboxPrompt) && d.lastRecord().Get("outcome").Str == "unknown" {
		outcome = "unknown"
	}
	d.wantOneAnswer(seen, outcome)
}

func TestWhatTheSandboxCoversIsJudgedAsAnyCall(t *testing.T) {
	d := withOpenSandbox(t, "auto")
	d.want(d.play(user{}, terminal("echo host", hosts(openHost))), "allowed")
	d.want(d.play(user{}, terminal("echo path", d.paths("open/below"))), "allowed")
	d.want(d.play(user{}, fetch(openHost)), "allowed")
	d.want(d.play(user{}, terminal("cat .env", hosts(openHost))), "denied")
	d.want(d.play(user{click: "Allow"}, terminal("./unclear host", hosts(openHost))), "approved", notification)
	d.want(d.play(user{click: handOn, inZed: Deny}, terminal("./unclear path", d.paths("open"))), "refused", rulePrompt)
}

func TestAHostOrPathTakesOneAnswer(t *testing.T) {
	t.Parallel()
	for name, call := range narrow {
		t.Run(name, func(t *testing.T) {
			d := withOpenSandbox(t, "auto")
			d.want(d.play(user{click: "Deny"}, call(d)), "refused", notification)
			d.wantOneAnswer(d.play(user{click: handOn, inZed: Deny}, call(d)), "refused")
			d.newThread()
			d.want(d.play(user{click: "Allow"}, call(d)), "approved", notification)
			d.awaitNoGrant(otherHost, "elsewhere")
			d.newThread()
			d.wantYes(d.play(user{click: handOn, inZed: Once}, call(d)))
		})
	}
}

func TestAnUnclearCommandWithAHostTakesOneAnswer(t *testing.T) {
	d := withOpenSandbox(t, "auto")
	d.wantOneAnswer(d.play(user{click: handOn, inZed: Once}, terminal("./unclear one", hosts(otherHost))), "approved")
	d.want(d.play(user{click: "Allow"}, terminal("./unclear two", hosts(otherHost))), "approved", notification)
}

func TestOnlyZedOpensTheWholeSandbox(t *testing.T) {
	t.Parallel()
	for _, argument := range wide {
		t.Run(argument, func(t *testing.T) {
			d, asks := withOpenSandbox(t, "auto"), object{argument: true}
			d.want(d.play(user{}, terminal("cat .env", asks)), "denied")
			d.want(d.play(user{awaitsNotice: true}, terminal("echo one", asks)), "refused", sandboxPrompt)
			d.want(d.play(user{click: "Allow", inZed: Once}, terminal("./unclear two", asks)), "approved", sandboxPrompt)
			if text := d.Read(d.ZedFile(globalFile)); strings.Contains(text, argument) {
				t.Errorf("Chaperone granted it: %s", text)
			}
		})
	}
}

// Zed then raises no sandbox prompt, and nothing in a request says so.
func TestAfterAllowForThisThread(t *testing.T) {
	t.Parallel()
	for name, asks := range map[string]object{"a host": hosts(otherHost), "all hosts": {"allow_all_hosts": true}, "no sandbox": {"unsandboxed": true}} {
		t.Run(name, func(t *testing.T) {
			d := withOpenSandbox(t, "auto")
			d.wantYes(d.play(user{click: handOn, inZed: ForThread}, terminal("echo first", asks)))
			d.wantOneAnswer(d.play(user{click: handOn, inZed: Deny}, terminal("./unclear one", asks)), "refused")
			d.wantOneAnswer(d.play(user{click: handOn, inZed: Once}, terminal("./unclear two", asks)), "approved")
			seen := d.play(user{click: handOn, inZed: Once}, terminal("echo second", asks))
			if outcome := d.lastRecord().Get("outcome").Str; len(seen.asked) > 1 || len(seen.asked) == 0 && outcome == "approved" {
				t.Errorf("the user answered in %q, and the history says %q", seen.asked, outcome)
			}
		})
	}
}

// Chaperone cannot tell "once" from "for this thread", and must not ask in case.
func TestAfterAllowOnce(t *testing.T) {
	d, asks := withOpenSandbox(t, "auto"), object{"unsandboxed": true}
	d.want(d.play(user{inZed: Once}, terminal("echo first", asks)), "approved", sandboxPrompt)
	d.wantOneAnswer(d.play(user{click: "Allow", inZed: Deny}, terminal("echo second", asks)), "refused")
}

func TestAnEditOfASkillTakesOneAnswer(t *testing.T) {
	d := withOpenSandbox(t, "auto")
	d.want(d.play(user{click: "Allow", inZed: Deny}, editSkill), "refused", rulePrompt)
}

func TestARefusalToRunWithoutBubblewrapIsRecorded(t *testing.T) {
	d := newDesk(t, "auto", nil)
	d.removeBubblewrap()
	d.guard()
	d.want(d.play(user{click: "Allow", inZed: Deny}, terminal("touch one", nil)), "refused", sandboxPrompt)
	// That Zed finds no bubblewrap is only a guess from outside, so no ask is left to that prompt alone.
	d.want(d.play(user{click: "Allow", inZed: Once}, terminal("./unclear two", nil)), "approved", rulePrompt, sandboxPrompt)
}

func TestNeverPromptNeverWaits(t *testing.T) {
	t.Parallel()
	t.Run("at the sandbox", func(t *testing.T) {
		d := withOpenSandbox(t, "never-prompt")
		refused := []scripted.Call{editSkill}
		for _, call := range narrow {
			refused = append(refused, call(d))
		}
		for _, argument := range wide {
			refused = append(refused, terminal("echo wide", object{argument: true}))
		}
		for _, call := range refused {
			d.want(d.play(user{}, call), "denied")
		}
		d.want(d.play(user{}, terminal("echo host", hosts(openHost))), "allowed")
		d.want(d.play(user{}, terminal("echo path", d.paths("open"))), "allowed")
	})
	t.Run("without bubblewrap", func(t *testing.T) {
		d := newDesk(t, "never-prompt", nil)
		d.removeBubblewrap()
		d.want(d.guard().play(user{}, terminal("touch note", nil)), "denied")
	})
}
