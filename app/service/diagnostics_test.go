package service_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chaperone/app/gate"
	"chaperone/app/logbook"
	"chaperone/engine"
)

// Every text that an agent or a user supplies here has the word "private" in it.
func TestTheLogAndTheDiagnosticsHoldNobodysText(t *testing.T) {
	// The reviewer's server fails, and quotes the end of what it was sent.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		_, quoted, _ := strings.Cut(string(body), "./")
		http.Error(w, "cannot read "+quoted, http.StatusBadRequest)
	}))
	defer server.Close()
	s := newScene(t, fmt.Sprintf(`{"mode": "auto", "reviewer": {"provider": "openai", "url": %q, "model": "m"}}`, server.URL))
	running := s.start()
	root := filepath.Join(s.at.Home, "shop")
	s.check(os.MkdirAll(root, 0o700))

	decide := func(tool string, input any) {
		raw, _ := json.Marshal(input)
		running.Gate.Decide(t.Context(), gate.Request{
			Action: engine.Action{Agent: "private-agent", Call: engine.Call{Tool: tool, Input: raw}, Workspace: []string{root}},
			Thread: "test:private", User: []string{"my private plan, with the token ghp" + "_private0123456789abcdefghij"},
		})
	}
	changes, stop := running.Gate.Subscribe()
	defer stop()
	go func() {
		for {
			select {
			case <-t.Context().Done():
				return
			case <-changes:
				for _, ask := range running.Gate.Asks() {
					_ = running.Gate.Answer(ask.ID, gate.Refuse, "a private note")
				}
			}
		}
	}()
	for _, command := range []string{"ls private", "cat ~/.ssh/private", "echo private0pw | sudo -S ./private", "./private 1", "./private 2", "./private 3"} {
		decide("terminal", map[string]string{"command": command})
	}
	decide("mcp:private:private", map[string]string{"password": "private", "file": "./private"})
	decide("write_file", map[string]string{"path": "shop/private.txt", "content": "private"})
	decide("private", []string{"private"})
	s.write(s.at.Policy, `{"mode": "auto", "note": "private" oops}`)

	path := filepath.Join(s.at.DataDir, logbook.Name)
	read := func() string { content, _ := os.ReadFile(path); return string(content) }
	s.await("the problem in the log", func() bool { return strings.Contains(read(), "problem=") && strings.Contains(read(), "broken=true") })
	diagnostics := running.Diagnostics(t.Context())
	t.Log(diagnostics)
	for name, text := range map[string]string{"log": read(), "diagnostics": diagnostics} {
		for _, unwanted := range []string{"private", s.at.Home, running.Connections.Secret()} {
			if strings.Contains(strings.ToLower(text), strings.ToLower(unwanted)) {
				t.Errorf("%q is in the %s", unwanted, name)
			}
		}
		for _, wanted := range []string{"msg=started", "outcome=allowed verdict=allow step=table kinds=read", "outcome=denied verdict=deny step=secrets", "failure=server"} {
			if !strings.Contains(text, wanted) {
				t.Errorf("%q is not in the %s", wanted, name)
			}
		}
	}
	if !strings.Contains(diagnostics, "fault Policy: ~") {
		t.Error("the doctor's finding is missing")
	}
	for _, shown := range s.notifications() {
		if strings.Contains(shown, "private0pw") {
			t.Errorf("a notification shows the password: %s", shown)
		}
	}
}
