//go:build real && linux

package webkit

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"chaperone/app/testing/e2e"
	"chaperone/app/testing/scripted"
)

// Claude is connected in the window, and works in a copy that the window has made and opened in Zed.
func TestRealGuardedAgentInAWorkCopy(t *testing.T) {
	r := newRig(t)
	workCopy := r.Project + "-try"
	touch := func(path string) scripted.Reply {
		return scripted.Reply{Calls: []scripted.Call{scripted.Use("Bash", e2e.Object{"command": "touch " + path})}}
	}
	replies := []scripted.Reply{touch("made.txt"), touch(filepath.Join(r.Project, "strayed.txt"))}
	model := scripted.NewModel(func(request scripted.Request) scripted.Reply {
		if done := resultCount(request); len(request.Tools) > 0 && done < len(replies) {
			return replies[done]
		}
		return scripted.Reply{Text: "Done."}
	})
	url := r.Listen(model)
	r.PrepareAgents(url)
	claude := r.Claude(url)
	r.InstallZedCommand()
	r.Write(r.PolicyFile(), e2e.Object{"mode": "autonomous"})
	r.Write(r.ZedFile("settings.json"), e2e.ZedSettings(url, scripted.Chat, e2e.Object{
		"agent_servers": e2e.Object{"claude-acp": e2e.Object{"type": "custom", "command": claude[0], "args": claude[1:]}},
	}))
	state := func(words string) string {
		return `return [...document.querySelectorAll("li")].some((e) => e.innerText.includes("Claude Agent") && e.innerText.includes("` + words + `"))`
	}

	w := open(t, r)
	w.press("Connections", shown("h1", "Connections"))
	w.activate("Connect Claude")
	w.until("the preview", shown("dialog", "acp"))
	w.activate("Connect")
	w.until("the connection", state("Waiting for a request"))

	z := r.StartZed(r.Project, e2e.Object{"f9": []any{"agent::NewExternalAgentThread", e2e.Object{"agent": e2e.Object{"custom": e2e.Object{"name": "claude-acp"}}}}})
	w.activate("Places")
	w.activate("Work in a copy")
	w.fill("Project", r.Project)
	w.fill("New branch", "try")
	w.see("~/shop-try")
	w.activate("Make the copy and open it")
	w.see("Zed is opening")
	w.activate("Done")
	var editor string
	opened := func() bool {
		editor = findWindow(r, "--name", "^shop-try")
		return editor != ""
	}
	started := func() bool { return e2e.Exists(filepath.Join(r.Home, ".claude.json")) }
	var last scripted.Request
	heard := func() bool {
		for _, request := range model.Requests() {
			if len(request.Tools) > 0 {
				last = request
			}
		}
		return last.Body != nil
	}
	// Nothing tells when Zed is ready for a key or a message, and it can stall for good.
	insist := func(pause time.Duration, try func(), done func() bool) bool {
		for range 4 {
			if try(); e2e.Within(pause, done) {
				return true
			}
		}
		return false
	}
	for attempt := 1; !e2e.Within(30*time.Second, opened) ||
		!insist(10*time.Second, func() { pressKeys(r, editor, "F9") }, started) ||
		!insist(8*time.Second, func() { z.Send("Make the files") }, heard); attempt++ {
		if attempt == 3 {
			r.Screenshot("failed")
			t.Fatalf("no message reached the model: Zed has a window on the copy: %t, and the agent has started: %t", opened(), started())
		}
		z.Restart()
		w.activate("Open in Zed")
	}
	if findWindow(r, "--name", "^shop$") == "" {
		t.Error("the copy has taken the original's window")
	}
	r.Wait("both results", func() bool { return heard() && resultCount(last) == len(replies) })
	r.Screenshot("zed")

	if !e2e.Exists(filepath.Join(workCopy, "made.txt")) {
		t.Errorf("the agent did not work in the copy: %+v", last.Messages)
	}
	if changes := r.Run("git", "status", "--porcelain"); changes != "" {
		t.Errorf("the original has changed:\n%s", changes)
	}
	if log := r.Chaperone("log", "--json"); !strings.Contains(log, `"step":"checkout"`) {
		t.Errorf("the original was not protected:\n%s", log)
	}
	w.activate("Connections")
	w.until("the agent to be guarded", state("Guarded"))
	w.activate("Home")
	w.until("Home to say so", `return /Claude Agent:\s+guarded/.test(document.querySelector("[aria-label=Protection]").innerText)`)
}

// resultCount counts all results in a request. Claude adds texts of its own, so rounds cannot be counted from the user's.
func resultCount(request scripted.Request) (count int) {
	for _, message := range request.Messages {
		count += len(message.Results)
	}
	return count
}
