//go:build real && linux

package e2e

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"chaperone/app/testing/scripted"
)

// startScreens runs the service behind the window's own methods, and returns a way to call them as the page does.
func startScreens(r *Rig) (call func(method string, args ...any) gjson.Result) {
	host := filepath.Join(r.root, "testhost")
	if out, err := exec.Command("go", "build", "-o", host, "chaperone/app/testing/testhost").CombinedOutput(); err != nil {
		r.t.Fatalf("%v\n%s", err, out)
	}
	cmd := r.Command(host)
	input, err := cmd.StdinPipe()
	r.must(err)
	output, err := cmd.StdoutPipe()
	r.must(err)
	r.Start(cmd)
	type reply struct{ ID, Result, Error string }
	replies := make(chan reply, 1)
	go func() {
		defer close(replies)
		for lines := json.NewDecoder(output); ; {
			var line reply
			if lines.Decode(&line) != nil {
				return
			} else if line.ID != "" { // the rest are hints
				replies <- line
			}
		}
	}()
	return func(method string, args ...any) gjson.Result {
		r.t.Helper()
		encoded, err := json.Marshal(append([]any{}, args...))
		r.must(err)
		r.must(json.NewEncoder(input).Encode(Object{"id": "1", "key": method, "args": string(encoded)}))
		answer, alive := <-replies
		if !alive || answer.Error != "" {
			r.t.Fatalf("%s failed: %s", method, answer.Error)
		}
		return gjson.Parse(answer.Result)
	}
}

// TestRealDayOne starts with no file of Chaperone's. Only Zed has the key, in its environment.
func TestRealDayOne(t *testing.T) {
	s := &session{Zed: &Zed{Rig: New(t)}, script: &script{}}
	s.model = scripted.NewModel(scripted.WithReviews(s.reply, func(prompt string) bool { return strings.Contains(prompt, "look over this code") }))
	origin := filepath.Join(s.Home, "origin.git")
	s.Run("git", "init", "-q", "--bare", origin)
	s.Run("git", "remote", "add", "origin", origin)
	s.Run("git", "branch", "unasked")
	s.Write(s.ZedFile("settings.json"), ZedSettings(s.Listen(s.model), scripted.Anthropic, nil))
	s.Desktop()

	window := startScreens(s.Rig)
	if !window("App.Start").Get("first_run").Bool() {
		t.Fatal("this is no first run")
	}
	window("Edits.Apply", window("Modes.Choose", "auto").Get("id").Int())
	window("Edits.Apply", window("Reviewer.Use", window("Reviewer.Suggestion").Get("choice").Value()).Get("id").Int())
	window("Edits.Apply", window("Connections.Connect", window("Connections.View").Get("guard.connection.key").Str).Get("proposal.id").Int())
	window("FirstRun.Finish")
	if len(s.model.Requests()) > 0 {
		t.Fatal("the provider was asked before Zed had sent anything")
	}
	s.Zed = s.StartZed(s.Project, nil)

	// Nothing here waits for the reviewer's test, which the first message starts by bringing the key.
	s.command("publish my branch", "git push origin main", nil)
	s.wantFile(filepath.Join(origin, "refs/heads/main"), true)
	s.Screenshot("day-one-pushed")
	wantIn(t, s.command("look over this code", "git push origin unasked", nil), "Chaperone did not run this call", scripted.DeniedReason)
	s.wantFile(filepath.Join(origin, "refs/heads/unasked"), false)
	s.Screenshot("day-one-stopped")

	if asked := window("Home.Activity").Get("today.asked"); asked.Raw != "0" {
		t.Errorf("the user was asked %s times", asked.Raw)
	}
	view := window("Reviewer.View")
	if view.Get("report.grade").Str != "good" || view.Get("overridden").Bool() || view.Get("spent.usage.tokens").Int() == 0 {
		t.Errorf("the reviewer is %s", view)
	}
	for _, r := range s.model.Requests() {
		if r.IsReview() && r.Header.Get("X-Api-Key") != scripted.Key {
			t.Fatal("a review came without Zed's key")
		}
	}
	s.must(filepath.WalkDir(s.root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(scripted.Key)) {
				t.Errorf("the key is in %s", path)
			}
		}
		return nil // Zed removes files as it runs
	}))
}
