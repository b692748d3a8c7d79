//go:build real && linux

package webkit

import (
	"os"
	"path/filepath"
	"testing"

	"chaperone/app/testing/e2e"
	"chaperone/app/testing/scripted"
)

func TestRealZedAloneObeysRulesBuiltInTheWindow(t *testing.T) {
	r := newRig(t)
	run := func(command string) scripted.Reply {
		return scripted.Reply{Calls: []scripted.Call{scripted.Use("terminal", e2e.Object{"command": command, "cd": r.Project})}}
	}
	const message = "Make the files"
	model := scripted.NewModel(scripted.Plan(map[string][]scripted.Reply{
		message: {run("touch allowed.txt"), run("touch allowed.txt denied.txt"), run("mkdir unruled"), {Text: "Done."}},
	}))
	r.Write(r.ZedFile("settings.json"), e2e.ZedSettings(r.Listen(model), scripted.Chat, nil))
	r.Write(r.PolicyFile(), e2e.Object{"mode": "auto"})

	w := open(t, r)
	w.click("Rules")
	for _, rule := range [][2]string{{"deny", "touch allowed.txt denied.txt"}, {"allow", "touch"}} {
		w.activate("Add to Always " + rule[0])
		w.until("the builder", `return !!document.querySelector("dialog[open]")`)
		w.fill("Command", rule[1])
		w.see("Commands starting with " + rule[1])
		w.activate("Add")
		w.until("the builder to close", noDialog)
	}
	w.see("2 unsaved changes")
	r.Screenshot("rules-unsaved")
	w.click("Review and save")
	w.click("Save")
	w.see("Saved 2 changes")
	w.until("the draft to be gone", `return !document.body.innerText.includes("Review and save")`)
	// The program may end before the driver has confirmed the click.
	_, _ = w.send("POST", w.find("Quit")+"/click", e2e.Object{})
	r.Wait("Chaperone to end", func() bool { return !running(w.pid) })

	// Nobody answers a prompt here, so both results come from the rules.
	z := r.StartZed(r.Project, nil)
	z.Chat(model, message)
	results := r.Await(model, message, 2).Results()
	made := func(name string) bool { return e2e.Exists(filepath.Join(r.Project, name)) }
	if !made("allowed.txt") || made("denied.txt") {
		saved, _ := os.ReadFile(r.ZedFile("settings.json"))
		t.Fatalf("allowed.txt made: %t, denied.txt made: %t; Zed answered %+v with the settings %s", made("allowed.txt"), made("denied.txt"), results, saved)
	}

	// Without a rule Zed prompts, so it was the rule that let the first command run.
	z.PressUntil(e2e.KeyReject, "the refusal", func() bool { _, answered := e2e.Round(model, message, 3); return answered })
	if made("unruled") {
		t.Error("a command without a rule ran unasked")
	}
}
