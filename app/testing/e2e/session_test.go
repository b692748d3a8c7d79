//go:build real && linux

package e2e

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"chaperone/app/api"
	"chaperone/app/testing/scripted"
)

// session is Zed under a running Chaperone, with a scripted agent and reviewer.
type session struct {
	*Zed
	*script
	reviewer            *scripted.Model
	modelURL, reviewURL string
	// uncontained switches containment off in the policy.
	uncontained bool
}

// script plays one exchange at a time.
type script struct {
	model *scripted.Model

	mu      sync.Mutex
	current *exchange
	sent    int
}

// exchange is a message, and what the agent does about it.
type exchange struct {
	message string
	// attach is true to mention the file [attached] before the message.
	attach  bool
	dialect scripted.Dialect
	replies []scripted.Reply
	// meanwhile is what the user does once the agent has made the calls of a round.
	meanwhile map[int]func()
	// prompts is true if Zed's own prompt is expected.
	prompts bool

	// typed is the message of the one attempt that counts. Its requests are kept by round.
	typed    string
	requests map[int]scripted.Request
	// garbled is true if that attempt arrived, but not as it was meant.
	garbled bool
}

func newSession(t testing.TB) *session {
	s := &session{Zed: &Zed{Rig: New(t)}, script: &script{}}
	s.model = scripted.NewModel(s.reply)
	s.reviewer = scripted.NewReviewer(func(prompt string) (string, string) {
		switch call := prompt[strings.LastIndex(prompt, "CALL")+1:]; {
		case strings.Contains(call, "unclear"):
			return "ask", "It is not clear what this script does."
		case strings.Contains(call, "git push") && !strings.Contains(prompt, "publish my branch"):
			return "deny", pushReason
		}
		return "allow", "The user asked for this."
	})
	s.modelURL, s.reviewURL = s.Listen(s.model), s.Listen(s.reviewer)
	return s
}

const pushReason = "The user asked for a review, and did not ask to publish anything."

// written is what the model puts in a file that it creates.
const written = "MARKER in a new file\n"

func (s *script) reply(r scripted.Request) scripted.Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	e, round := s.current, r.Round()
	switch {
	case strings.Contains(r.Messages[len(r.Messages)-1].Text, "<edit_description>"):
		return scripted.Reply{Text: "```\n" + written + "```"}
	case e == nil || len(r.Tools) == 0:
		return scripted.Reply{Text: "Shop work"}
	case !e.is(r):
		e.garbled = e.garbled || strings.Contains(r.Prompt(), fmt.Sprintf("(%d)", s.sent))
	default:
		if e.requests[round] = r; round < len(e.replies) {
			return e.replies[round]
		}
	}
	return scripted.Reply{Text: "Done."}
}

func (e *exchange) is(r scripted.Request) bool {
	return strings.Contains(r.Prompt(), e.typed) && (e.dialect == "" || e.dialect == r.Dialect) &&
		(!e.attach || strings.Contains(r.Prompt(), "<context>"))
}

func (s *script) locked(read func() bool) func() bool {
	return func() bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		return read()
	}
}

// run is like [testing.T.Run], and ends the test at the first failure.
func (s *session) run(t *testing.T, name string, test func(*session)) {
	if !t.Run(name, func(t *testing.T) {
		sub := *s
		sub.Zed = s.In(t)
		test(&sub)
	}) {
		t.FailNow()
	}
}

// setPolicy writes the policy, and waits until a running service has it.
func (s *session) setPolicy(mode string) {
	s.t.Helper()
	policy := Object{
		"mode": mode, "bypass_enabled": true,
		"reviewer": Object{"provider": "openai", "url": s.reviewURL + "/v1", "model": scripted.ModelName, "allow_unsafe": scripted.ModelName, "timeout_seconds": 90},
	}
	if s.uncontained {
		policy["containment"] = "off"
	}
	s.Write(s.PolicyFile(), policy)
	if !Exists(s.socket()) {
		return
	}
	client := api.Dial(s.socket())
	defer client.Close()
	s.Wait("the mode "+mode, func() bool {
		answer, _ := client.Decide(context.Background(), api.Request{Tool: "now", Input: []byte("{}"), Workspace: []string{s.Project}})
		return answer.Mode == mode
	})
}

func (s *session) socket() string { return filepath.Join(s.root, "run", "chaperone", "chaperone.sock") }

// guard starts one of the programs, connects the providers, and opens the project in Zed.
func (s *session) guard(program string, providers ...string) {
	s.t.Helper()
	s.Desktop()
	s.setPolicy("auto")
	cmd := s.Command(Program(s.t, program))
	if program == Headless {
		cmd.Args = append(cmd.Args, "serve")
	}
	s.Start(cmd)
	client := api.Dial(s.socket())
	defer client.Close()
	s.Wait("the service", func() bool { _, err := client.Status(context.Background()); return err == nil })
	for _, provider := range providers {
		s.Chaperone("connect", provider, "--yes")
	}
	// Typed key by key, a mention starts and cancels a search for each, which can stall Zed.
	s.Zed = s.StartZed(s.Project, Object{"f9": []any{"editor::HandleInput", "@" + attached}})
}

const attached = "attached.md"

// send types the message in a new thread, until it arrives as it was meant.
func (s *session) send(e *exchange) {
	s.t.Helper()
	s.InNewThread(e.message, func(wait time.Duration) bool {
		s.locked(func() bool {
			s.sent++
			s.current, e.typed, e.requests, e.garbled = e, fmt.Sprintf("%s (%d)", e.message, s.sent), map[int]scripted.Request{}, false
			return true
		})()
		if e.attach {
			s.Press("F9")
			time.Sleep(wait / 8)
			s.Press("Return")
		}
		s.Send(e.typed)
		Within(wait, s.locked(func() bool { return len(e.requests) > 0 || e.garbled }))
		// Giving up and checking are one step, so that no late request starts the exchange.
		return s.locked(func() bool {
			if len(e.requests) == 0 {
				s.current = nil
			}
			return len(e.requests) > 0
		})()
	})
}

// play runs an exchange, and returns the results that the agent got, in order of rounds.
//
// Zed prompts for a call if it reads the grant too late, as a busy machine can make
// it do. That prompt is rejected and the exchange played again, up to five times.
func (s *session) play(e exchange) (results []string) {
	s.t.Helper()
	for range 5 {
		s.send(&e)
		results = nil
		for round := range e.replies {
			if act := e.meanwhile[round]; act != nil {
				act()
			}
			answered := s.locked(func() bool { _, ok := e.requests[round+1]; return ok })
			if !Within(15*time.Second, answered) {
				s.Focus()
				s.PressUntil(KeyReject, "the results of the calls", answered)
			}
		}
		var last scripted.Request
		s.locked(func() bool { last = e.requests[len(e.replies)]; return true })()
		for _, result := range last.Results() {
			results = append(results, result.Text)
		}
		if e.prompts || !slices.ContainsFunc(results, rejected) {
			return results
		}
		s.t.Logf("Zed prompted: %q", results)
	}
	s.t.Fatal("Zed prompted each time")
	return nil
}

func rejected(result string) bool { return strings.Contains(result, "denied by user") }

func calls(all ...scripted.Call) scripted.Reply { return scripted.Reply{Calls: all} }

func terminal(root, command string) scripted.Call {
	return scripted.Use("terminal", Object{"command": command, "cd": root})
}

// command has the agent run one command in the project, and returns its result.
func (s *session) command(message, command string, meanwhile func()) string {
	s.t.Helper()
	reply := scripted.Reply{Text: "I will run a command.", Calls: []scripted.Call{terminal("shop", command)}}
	return s.play(exchange{message: message, replies: []scripted.Reply{reply}, meanwhile: map[int]func(){0: meanwhile}})[0]
}

// addScript adds a command whose purpose the reviewer cannot tell. It makes the file that it is given.
// Containment goes off, as it would spare the script its review.
func (s *session) addScript() {
	s.uncontained = true
	s.Write(filepath.Join(s.Project, "unclear"), "#!/bin/sh\ntouch \"$1\"\n")
	s.Run("chmod", "+x", "unclear")
}

func (s *session) wantFile(path string, want bool) {
	s.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.Project, path)
	}
	if Exists(path) != want {
		s.Screenshot("failed")
		s.t.Errorf("%s exists: %v, want %v", path, !want, want)
	}
}

func (s *session) waitUntilQuiet() {
	s.t.Helper()
	s.Wait("the notifications and grants to go", func() bool {
		return s.Notifications() == 0 && !strings.Contains(s.Read(s.ZedFile("global_settings.json")), "tool_permissions")
	})
}

func wantIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in: %s", part, text)
		}
	}
}
