//go:build unix

package stress

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/tailscale/hujson"

	"chaperone/app/history"
	"chaperone/app/testing/scripted"
	"chaperone/engine"
)

const ownGlobalSettings = "{\n  // Mine.\n  \"theme\": \"One Dark\"\n}\n"

// crash is a "chaperone serve" whose model runs the command that the user's message gives.
type crash struct {
	*home
	url    string
	kill   func()
	global string
	zed    string
}

func newCrash(t *testing.T, policy func(*home) object) *crash {
	c := &crash{home: newHome(t, nil)}
	c.write(c.Policy, encode(policy(c.home)))
	c.write(c.ZedGlobal, []byte(ownGlobalSettings))
	c.url = c.connect(func(r scripted.Request) scripted.Reply {
		return scripted.Reply{Calls: []scripted.Call{scripted.Use("terminal", object{"command": r.Prompt(), "cd": "shop"})}}
	}, object{})
	c.global, c.zed = c.read(c.ZedGlobal), c.read(c.ZedSettings)
	c.restart()
	return c
}

func (c *crash) read(path string) string {
	text, err := os.ReadFile(path)
	must(c.t, err)
	return string(text)
}

// restart starts the service, and wants Zed's settings to be as the user left them.
func (c *crash) restart() {
	c.t.Helper()
	if _, err := hujson.Parse([]byte(c.read(c.ZedGlobal))); err != nil {
		c.t.Fatal("the crash damaged Zed's global settings:", err)
	}
	_, c.kill = c.serve(self(c.t))
	if global, zed := c.read(c.ZedGlobal), c.read(c.ZedSettings); global != c.global || zed != c.zed {
		c.t.Fatalf("after the start, Zed's settings are\n%s\n%s", global, zed)
	}
}

// begin asks for a command in a new thread. released waits for the reply, and reports whether Zed got the call.
func (c *crash) begin(command string) (released func() bool) {
	done := make(chan bool, 1)
	go func() {
		// The gateway listens a moment after the socket does.
		for {
			reply, err := scripted.NewAgent(c.url, scripted.Chat, c.project).Say(c.t.Context(), command)
			if err == nil || !strings.Contains(err.Error(), "connection refused") || c.t.Context().Err() != nil {
				done <- len(reply.Calls) > 0 && reply.Calls[0].Name == "terminal"
				return
			}
		}
	}()
	return func() bool { return <-done }
}

func (c *crash) outcome(subject string) history.Outcome {
	for _, record := range c.records() {
		if record.Subject == subject {
			return record.Outcome
		}
	}
	return ""
}

func mode(name string) func(*home) object { return func(*home) object { return object{"mode": name} } }

func TestKilledDuringAGrant(t *testing.T) {
	t.Parallel()
	c := newCrash(t, mode("autonomous"))
	// A grant lasts seconds. On a machine so slow that it is gone before the kill, try again.
	for try, left := 0, false; !left; try++ {
		if try == 10 {
			t.Fatal("no grant was ever left behind")
		}
		command := fmt.Sprint("./job-number", try)
		released := c.begin(command)
		eventually(t, "the grant", func() bool { return strings.Contains(c.read(c.ZedGlobal), "job-number") })
		// Every other try waits for the release, after which the record must be there.
		ran := try%2 == 1 && released()
		c.kill()
		ran = ran || try%2 == 0 && released()
		left = try > 0 && strings.Contains(c.read(c.ZedGlobal), "job-number")
		c.restart()
		if outcome := c.outcome(command); outcome != history.Allowed && (ran || outcome != "") {
			t.Fatalf("the granted call is recorded as %q", outcome)
		}
	}
}

func TestKilledDuringAReview(t *testing.T) {
	t.Parallel()
	reviewing, end := make(chan struct{}), make(chan struct{})
	begun := sync.OnceFunc(func() { close(reviewing) })
	c := newCrash(t, func(h *home) object {
		url := h.listen(scripted.NewReviewer(func(prompt string) (string, string) {
			if strings.Contains(prompt, "CALL") && !strings.Contains(prompt, "BOUNDARY QUESTION") {
				begun()
				<-end
			}
			return "allow", "Fine."
		}))
		return object{"mode": "auto", "reviewer": object{"provider": "ollama", "url": url, "model": scripted.ModelName, "allow_unsafe": scripted.ModelName, "timeout_seconds": 300}}
	})
	released := c.begin("./deploy")
	<-reviewing
	c.kill()
	close(end)
	if released() {
		t.Error("the call under review reached Zed")
	}
	c.restart()
	if outcome := c.outcome("./deploy"); outcome == history.Allowed {
		t.Error("the call is recorded as allowed")
	}
}

func TestKilledDuringAnAsk(t *testing.T) {
	t.Parallel()
	c := newCrash(t, mode("default"))
	released := c.begin("./deploy")
	answered := make(chan engine.Verdict)
	go func() {
		answer, _ := c.client.Decide(t.Context(), c.terminal("./publish"))
		answered <- answer.Decision
	}()
	eventually(t, "the asks", func() bool {
		return c.outcome("./deploy") == history.Waiting && c.outcome("./publish") == history.Waiting
	})
	c.kill()
	if verdict := <-answered; released() || verdict != "" {
		t.Errorf("a held call was let go; the socket said %q", verdict)
	}
	c.restart()
	if first, second := c.outcome("./deploy"), c.outcome("./publish"); first != history.Cancelled || second != history.Cancelled {
		t.Errorf("the asks are recorded as %q and %q", first, second)
	}
}

// Under traffic, the kill falls at any point of a grant's write or a record's.
func TestKilledAtAnyPoint(t *testing.T) {
	t.Parallel()
	c := newCrash(t, mode("autonomous"))
	var mu sync.Mutex
	var answered []string
	for round := range 6 {
		var clients sync.WaitGroup
		for client := range 8 {
			clients.Go(func() {
				for n := 0; ; n++ {
					command := fmt.Sprintf("./job %d %d %d", round, client, n)
					if client%2 == 0 {
						if _, err := c.client.Decide(t.Context(), c.terminal(command)); err != nil {
							return
						}
					} else if _, err := scripted.NewAgent(c.url, scripted.Chat, c.project).Say(t.Context(), command); err != nil {
						return
					}
					mu.Lock()
					answered = append(answered, command)
					mu.Unlock()
				}
			})
		}
		eventually(t, "traffic", func() bool {
			mu.Lock()
			defer mu.Unlock()
			return len(answered) > 0 && strings.HasPrefix(answered[max(0, len(answered)-20*(round+1))], fmt.Sprint("./job ", round))
		})
		c.kill()
		clients.Wait()
		c.restart()
	}
	recorded := map[string]bool{}
	for _, record := range c.records() {
		recorded[record.Subject] = true
	}
	for _, command := range answered {
		if !recorded[command] {
			t.Errorf("%q was answered, and its record is lost", command)
		}
	}
}
