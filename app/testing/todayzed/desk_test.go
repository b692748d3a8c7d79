//go:build linux

package todayzed

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"chaperone/app/testing/e2e"
	"chaperone/app/testing/scripted"
	"chaperone/app/testing/testkit"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == ProgramName {
		Main()
		return
	}
	_ = flag.Set("test.parallel", "6") // the tests mostly wait
	e2e.MainOnHost(m)
}

type object = e2e.Object

// linked holds the programs that a desk has under other names. As no command runs, any program can be bubblewrap.
var linked = map[string]string{ProgramName: os.Args[0], "bwrap": "true"}

// desk is a computer with the editor, Chaperone and scripted models.
type desk struct {
	*e2e.Rig
	t *testing.T
	// model is the provider "main", which gets connected, and other the provider "other", which does not.
	model, other, reviewer *scripted.Model
	// settings is what the user wrote in settings.json.
	settings object
	bin      string

	service, zed      *exec.Cmd
	stopService, quit func()
	inputs            *json.Encoder
	events            chan Event

	mu    sync.Mutex
	plans map[string][]scripted.Reply
	// onRequest, if set, is called before the model answers.
	onRequest func()
}

// newDesk starts only the models and dunst. agent holds more of the user's agent settings.
func newDesk(t *testing.T, mode string, agent object) *desk {
	t.Parallel()
	d := &desk{Rig: e2e.New(t), t: t, plans: map[string][]scripted.Reply{}}
	d.model, d.other = scripted.NewModel(d.reply), scripted.NewModel(d.reply)
	d.reviewer = scripted.NewReviewer(func(prompt string) (string, string) {
		if strings.Contains(prompt[strings.LastIndex(prompt, "CALL")+1:], "unclear") {
			return "ask", "It is not clear what this script does."
		}
		return "allow", "The user asked for this."
	})
	// The script "unclear" stands for whatever is reviewed, which it would not be if it were contained.
	d.Write(d.PolicyFile(), object{"mode": mode, "containment": "off", "reviewer": object{
		"provider": "openai", "url": d.Listen(d.reviewer) + "/v1", "model": scripted.ModelName, "allow_unsafe": scripted.ModelName, "timeout_seconds": 90,
	}})

	provider := func(model *scripted.Model) object {
		return object{"api_url": d.Listen(model) + "/v1", "available_models": []object{{"name": scripted.ModelName, "max_tokens": 200000}}}
	}
	own := object{"default_model": object{"provider": "main", "model": scripted.ModelName}}
	maps.Copy(own, agent)
	d.settings = object{
		"agent": own, "server_url": "http://127.0.0.1:9", "telemetry": object{"diagnostics": false, "metrics": false},
		"language_models": object{"openai_compatible": object{"main": provider(d.model), "other": provider(d.other)}},
	}
	d.Write(d.ZedFile(userFile), d.settings)

	d.Write(filepath.Join(d.Project, ".env"), "TOKEN=not-a-real-one\n")
	d.Write(filepath.Join(d.Project, "unclear"), "#!/bin/sh\ntouch \"$1\"\n")
	d.Run("chmod", "+x", "unclear")

	d.bin = d.folder("bin")
	for name, program := range linked {
		d.link(name, program)
	}
	d.Env = append(d.Env, "PATH="+d.bin+":/usr/bin:/bin", "MAIN_API_KEY="+scripted.Key, "OTHER_API_KEY="+scripted.Key)
	d.Notifier()
	return d
}

// folder makes a folder outside the project.
func (d *desk) folder(name string) string {
	path := filepath.Join(d.Home, name)
	testkit.Must(d.t, os.MkdirAll(path, 0o700))
	return path
}

func (d *desk) link(name, program string) {
	path, err := exec.LookPath(program)
	testkit.Must(d.t, err)
	path, err = filepath.Abs(path)
	testkit.Must(d.t, err)
	testkit.Must(d.t, os.Symlink(path, filepath.Join(d.bin, name)))
}

// removeBubblewrap must come before the programs start.
func (d *desk) removeBubblewrap() {
	testkit.Must(d.t, os.Remove(filepath.Join(d.bin, "bwrap")))
	for _, program := range []string{"git", "sh", "touch", "dbus-send", "grep", "awk", "sed", "cat"} {
		d.link(program, program)
	}
	d.Env = append(d.Env, "PATH="+d.bin)
}

// guard starts Chaperone, connects the provider and opens the editor.
func (d *desk) guard() *desk {
	d.serve()
	d.Chaperone("connect", "main", "--yes")
	d.open()
	return d
}

func (d *desk) serve() {
	d.service = d.Command(d.program(), "serve")
	d.stopService = d.Start(d.service)
	d.Wait("the service", func() bool { return gjson.Get(d.Chaperone("connect", "--list", "--json"), "running").Bool() })
}

func (d *desk) open() {
	d.zed = d.Command(filepath.Join(d.bin, ProgramName), d.Project)
	in, err := d.zed.StdinPipe()
	testkit.Must(d.t, err)
	out, err := d.zed.StdoutPipe()
	testkit.Must(d.t, err)
	d.quit = d.Start(d.zed)
	events := make(chan Event, 1000)
	d.inputs, d.events = json.NewEncoder(in), events
	go func() {
		for lines := json.NewDecoder(out); ; {
			var event Event
			if lines.Decode(&event) != nil {
				return
			}
			events <- event
		}
	}()
	d.awaitThread()
}

func (d *desk) newThread() {
	d.do(Input{NewThread: true})
	d.awaitThread()
}

func (d *desk) awaitThread() {
	d.Wait("a thread", func() bool {
		for len(d.events) > 0 {
			if (<-d.events).Ready {
				return true
			}
		}
		return false
	})
}

func (d *desk) do(input Input) { testkit.Must(d.t, d.inputs.Encode(input)) }

func (d *desk) reply(r scripted.Request) scripted.Reply {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.onRequest != nil && len(r.Tools) > 0 {
		d.onRequest()
	}
	return scripted.Plan(d.plans)(r)
}

// plan returns a new message, to which the models answer with the calls, one to a reply.
func (d *desk) plan(calls ...scripted.Call) (message string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	message = fmt.Sprintf("Do task %d.", len(d.plans))
	d.plans[message] = nil
	for _, call := range calls {
		d.plans[message] = append(d.plans[message], scripted.Reply{Calls: []scripted.Call{call}})
	}
	return message
}

// user says how each kind of question is answered. An empty answer denies.
type user struct {
	click, inZed string
	// awaitsNotice is true if they look at the editor only once a notification calls them.
	awaitsNotice bool
}

// buttons lists what they would click. Where a question cannot be handed on, they give their answer there.
func (u user) buttons() []string {
	if u.click == handOn && u.inZed != Deny {
		return []string{handOn, "Allow"}
	} else if u.click == handOn {
		return []string{handOn, "Deny"}
	}
	return []string{cmp.Or(u.click, "Deny")}
}

// The places in which the user can be asked.
const (
	notification  = "notification"
	rulePrompt    = "rule prompt"
	sandboxPrompt = "sandbox prompt"
)

// turn is what the user and the model saw of one message.
type turn struct {
	// asked lists where the user had to answer, in order.
	asked []string
	// flashes counts the prompts that closed by themselves, as a busy computer can make a grant late.
	flashes     int
	end, result string
}

// play has the agent make the calls, and answers whatever is asked.
func (d *desk) play(u user, calls ...scripted.Call) turn {
	d.t.Helper()
	return d.send(u, d.plan(calls...))
}

func (d *desk) send(u user, message string) turn {
	d.t.Helper()
	d.do(Input{Send: message})
	seen := d.attend(u)
	for _, r := range d.model.Requests() {
		if results := r.Results(); len(results) > 0 && r.Prompt() == message {
			seen.result = results[len(results)-1].Text
		}
	}
	return seen
}

// attend sits through a turn. Like a person, it answers only once all has been still for a moment.
func (d *desk) attend(u user) (seen turn) {
	d.t.Helper()
	var prompt Event
	var clicked int64
	for deadline := time.Now().Add(e2e.Patience); time.Now().Before(deadline); {
		select {
		case event := <-d.events:
			switch {
			case event.TurnEnd != "":
				seen.end = event.TurnEnd
				return seen
			case event.Prompt != nil:
				prompt = event
			case event.Closed != nil && prompt.Prompt != nil && *event.Closed == *prompt.Prompt:
				prompt, seen.flashes = Event{}, seen.flashes+1
			}
			deadline = time.Now().Add(e2e.Patience)
		case <-time.After(700 * time.Millisecond):
			if prompt.Prompt != nil {
				seen.asked = append(seen.asked, map[bool]string{false: rulePrompt, true: sandboxPrompt}[prompt.Sandbox])
				if u.awaitsNotice {
					d.Wait("a notification of the prompt", func() bool { return d.Notifications() > 0 })
				}
				option := cmp.Or(u.inZed, Deny)
				if !prompt.Sandbox && option != Deny {
					option = Once
				}
				d.do(Input{Answer: prompt.Prompt, Option: option})
				prompt = Event{}
			} else if last := d.lastRecord(); last.Get("outcome").Str == "waiting" && last.Get("id").Int() != clicked {
				clicked = last.Get("id").Int()
				if d.Click(u.buttons()...) != handOn {
					seen.asked = append(seen.asked, notification)
				}
			}
		}
	}
	d.t.Fatalf("the turn never ended: %+v", seen)
	return seen
}

// handOn is the notification's button that gives no answer, and hands the question on.
const handOn = "Answer in Zed"

func (d *desk) lastRecord() gjson.Result { return gjson.Parse(d.Chaperone("log", "--json", "-n", "1")) }

// want checks the outcome that the history gives the last call, and where the user had to answer.
func (d *desk) want(seen turn, outcome string, asked ...string) {
	d.t.Helper()
	if !slices.Equal(seen.asked, asked) || seen.end != Finished {
		d.t.Errorf("the user answered in %q, want %q; the turn came to %q with: %s", seen.asked, asked, seen.end, seen.result)
	}
	d.wantOutcome(seen, outcome)
}

// wantOneAnswer is want for a question that may be put in either place.
func (d *desk) wantOneAnswer(seen turn, outcome string) {
	d.t.Helper()
	if len(seen.asked) != 1 {
		d.t.Errorf("the user answered in %q, want once; the result was: %s", seen.asked, seen.result)
	}
	d.wantOutcome(seen, outcome)
}

// wantOutcome needs no wait: Chaperone has heard a result before the model does, and so before the turn ends.
func (d *desk) wantOutcome(seen turn, outcome string) {
	d.t.Helper()
	if last := d.lastRecord(); last.Get("outcome").Str != outcome {
		d.t.Errorf("the history says %q of %s, want %q; the result was: %s", last.Get("outcome"), last.Get("subject"), outcome, seen.result)
	}
}

// awaitNoGrant waits until Zed's files hold no rule of Chaperone's, and none of the texts.
func (d *desk) awaitNoGrant(texts ...string) {
	d.t.Helper()
	d.Wait("the grants to go", func() bool {
		files := d.Read(d.ZedFile(globalFile)) + d.Read(d.ZedFile(userFile))
		return !slices.ContainsFunc(append(texts, "pattern"), func(text string) bool { return strings.Contains(files, text) })
	})
}

// terminal returns a call of a command that asks the sandbox for what the arguments say.
func terminal(command string, arguments object) scripted.Call {
	input := object{"command": command, "cd": "shop"}
	for key, value := range arguments {
		input[key], input["reason"] = value, "The task needs it."
	}
	return scripted.Use("terminal", input)
}

func (d *desk) program() string { return e2e.Program(d.t, e2e.Headless) }
