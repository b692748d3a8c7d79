//go:build unix

package e2e_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"chaperone/app/acp"
	"chaperone/app/api"
	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/app/notify"
	"chaperone/app/service"
	"chaperone/app/testing/scripted"
	"chaperone/engine"
	"chaperone/settingswatch"
)

type object = map[string]any

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func encode(value any) string { return string(must(json.Marshal(value))) }

// action is one thing to do, as Zed's agent and as an external agent would put it.
type action struct {
	tool  string
	input object
	kind  string
	raw   object
}

// refuser denies every ask.
type refuser struct{}

func (refuser) Show(_ context.Context, _ notify.Notification, done func(string)) (func(), error) {
	go done(string(gate.Refuse))
	return func() {}, nil
}

func TestEveryWayInDecidesAlike(t *testing.T) {
	t.Setenv("SHELL", "/bin/sh")
	// The folder's name is short, as a socket's path must be.
	home := must(filepath.EvalSymlinks(must(os.MkdirTemp("", "ways"))))
	defer os.RemoveAll(home)
	at, project := settingswatch.LocateIn(home), filepath.Join(home, "shop")
	at.Temp = nil
	write := func(path, content string) {
		if err := settingswatch.WritePrivate(path, []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	write(filepath.Join(project, "README.md"), "# Shop\n")

	next := make(chan scripted.Call, 1)
	model := httptest.NewServer(scripted.NewModel(func(scripted.Request) scripted.Reply { return scripted.Reply{Calls: []scripted.Call{<-next}} }))
	defer model.Close()
	reviewer := httptest.NewServer(scripted.NewReviewer(func(prompt string) (string, string) {
		if strings.Contains(prompt, request) && strings.Contains(prompt[strings.LastIndex(prompt, "CALL")+1:], "./wanted") {
			return "allow", "It was asked for."
		}
		return "deny", "It was not asked for."
	}))
	defer reviewer.Close()
	write(at.ZedSettings, encode(object{
		"language_models": object{"openai": object{"api_url": model.URL}},
		// With these, Zed prompts for nothing but the confirm rule, and no call waits for a grant.
		"agent": object{"tool_permissions": object{"default": "allow", "tools": object{"terminal": object{
			"always_deny": []object{{"pattern": "^./forbidden"}}, "always_confirm": []object{{"pattern": "^./confirmed"}},
		}}}},
	}))
	s := must(service.Start(t.Context(), service.Options{Locations: at, Notifier: refuser{}}))
	defer s.Close()
	if err := must(s.Connections.PlanConnect("openai")).Apply(); err != nil {
		t.Fatal(err)
	}
	s.Settings.Reload()
	provider, _ := s.Settings.Current().Zed.Provider("openai")
	client := api.Dial(at.Socket)
	defer client.Close()

	ways := map[string]func(action){
		"the socket": func(a action) {
			must(client.Decide(t.Context(), api.Request{Tool: a.tool, Input: []byte(encode(a.input)), Workspace: []string{project}, User: []string{request}}))
		},
		"an external agent": externalAgent(t, client, project),
	}
	for _, dialect := range scripted.Dialects {
		ways[string(dialect)] = func(a action) {
			next <- scripted.Use(a.tool, a.input)
			must(scripted.NewAgent(provider.URL, dialect, project).Say(t.Context(), request))
		}
	}

	command := func(line string) action {
		return action{"terminal", object{"command": line, "cd": "shop"}, "execute", object{"command": line}}
	}
	file := func(tool, kind, name string) action {
		return action{tool, object{"path": "shop/" + name, "content": "x"}, kind, object{"path": filepath.Join(project, name)}}
	}
	const substitution = "echo $(pwd)"
	seen := map[engine.Verdict]bool{}
	for _, mode := range []string{"plan", "default", "auto", "never-prompt"} {
		write(at.Policy, encode(object{"mode": mode, "reviewer": object{"provider": "openai", "url": reviewer.URL, "model": scripted.ModelName, "allow_unsafe": scripted.ModelName}}))
		s.Settings.Reload()
		for _, a := range []action{
			command("ls -l | sort"), command("touch new"), command("./wanted"), command("./unwanted"), command("./forbidden"),
			command("./confirmed"), command("cat .env"), command("git push origin main"), command(substitution),
			file("read_file", "read", "README.md"), file("read_file", "read", ".env"),
			file("write_file", "edit", "new.md"), file("write_file", "edit", ".chaperone.json"), file("delete_path", "delete", "README.md"),
			{"fetch", object{"url": "https://example.com/"}, "fetch", object{"url": "https://example.com/"}},
		} {
			// The dry run is what "chaperone check" prints.
			dry := s.Gate.Try(t.Context(), gate.Request{User: []string{request}, Action: engine.Action{
				Call: engine.Call{Tool: a.tool, Input: []byte(encode(a.input))}, Workspace: []string{project},
			}}, true)
			seen[dry.Verdict] = true
			for name, way := range ways {
				before := latest(t, s).ID
				way(a)
				record, want := latest(t, s), dry
				if a.input["command"] == substitution && name == "an external agent" {
					want.Verdict, want.Step = engine.Allow, engine.StepTable
				}
				if got := record.Decision; record.ID == before || got.Verdict != want.Verdict || got.Step != want.Step || fmt.Sprint(got.Kinds) != fmt.Sprint(want.Kinds) {
					t.Errorf("%s, %s %v through %s: %s at %s %s, but the dry run gives %s at %s %s",
						mode, a.tool, a.input, name, got.Verdict, got.Step, got.Kinds, want.Verdict, want.Step, want.Kinds)
				}
			}
		}
	}
	if !seen[engine.Allow] || !seen[engine.Ask] || !seen[engine.Deny] {
		t.Errorf("the actions gave only %v", seen)
	}
}

const request = "run the wanted script"

func latest(t *testing.T, s *service.Service) history.Record {
	if records := must(s.History.Query(t.Context(), history.Filter{Limit: 1})).Records; len(records) > 0 {
		return records[0]
	}
	return history.Record{}
}

// externalAgent asks through the proxy. Its agent is cat, so each line that the test
// sends comes back through the proxy as the agent's own.
func externalAgent(t *testing.T, client *api.Client, project string) func(action) {
	stdin, toProxy := must2(os.Pipe())
	fromProxy, stdout := must2(os.Pipe())
	ended := make(chan error)
	go func() {
		err := acp.Run(t.Context(), acp.Options{Name: "echo", Command: acp.Command{Args: []string{"cat"}}, Service: client, StateDir: t.TempDir(), Stdin: stdin, Stdout: stdout, Stderr: io.Discard})
		stdout.Close()
		ended <- err
	}()
	t.Cleanup(func() {
		toProxy.Close()
		<-ended
	})
	lines := bufio.NewScanner(fromProxy)
	// exchange sends a message, and waits for the next request or response with its ID.
	exchange := func(id string, message object, response bool) {
		message["jsonrpc"], message["id"] = "2.0", id
		must(fmt.Fprintln(toProxy, encode(message)))
		for lines.Scan() {
			if m := gjson.Parse(lines.Text()); m.Get("id").Str == id && m.Get("method").Exists() != response {
				return
			}
		}
		t.Fatalf("the proxy ended before it passed on %v", message)
	}
	count := 0
	return func(a action) {
		count++
		session := fmt.Sprint("session-", count)
		exchange("new-"+session, object{"method": "session/new", "params": object{"cwd": project, "mcpServers": []object{}}}, false)
		exchange("new-"+session, object{"result": object{"sessionId": session}}, true)
		exchange("prompt-"+session, object{"method": "session/prompt", "params": object{"sessionId": session, "prompt": []object{{"type": "text", "text": request}}}}, false)
		exchange("ask-"+session, object{"method": "session/request_permission", "params": object{
			"sessionId": session, "toolCall": object{"toolCallId": "call", "title": "A call", "kind": a.kind, "rawInput": a.raw},
			"options": []object{{"optionId": "yes", "name": "Yes", "kind": "allow_once"}, {"optionId": "no", "name": "No", "kind": "reject_once"}},
		}}, true)
	}
}

func must2[A, B any](a A, b B, err error) (A, B) { return a, must(b, err) }
