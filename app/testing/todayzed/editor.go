//go:build linux

package todayzed

import (
	"encoding/json"
	"log"
	"os"
	"path/filepath"
	"sync"

	"chaperone/app/testing/scripted"
)

// ProgramName is the name under which [Main] must run, as Chaperone looks for Zed among the processes.
const ProgramName = "zed-editor"

// The answers to a prompt. That of the rules takes only Once and Deny.
const (
	Once      = "allow"
	ForThread = "allow_thread"
	Always    = "allow_always"
	Deny      = "deny"
)

// Input is one thing that the user does.
type Input struct {
	Send      string `json:"send,omitempty"`
	NewThread bool   `json:"new_thread,omitempty"`
	// Answer is the ID of the prompt that gets Option.
	Answer *int   `json:"answer,omitempty"`
	Option string `json:"option,omitempty"`
}

// Event is one thing that the user sees.
type Event struct {
	// Ready says that an empty thread is open.
	Ready bool `json:"ready,omitempty"`
	// Prompt is the ID of a new prompt, which is the rules' unless Sandbox is set.
	Prompt  *int `json:"prompt,omitempty"`
	Sandbox bool `json:"sandbox,omitempty"`
	// Closed is the ID of a prompt that the settings came to cover.
	Closed *int `json:"prompt_closed,omitempty"`
	// TurnEnd is [Finished], or an error.
	TurnEnd string `json:"turn_end,omitempty"`
}

// Finished is the end of a turn that met no error.
const Finished = "end_turn"

type editor struct {
	root     string
	settings *settings

	mu sync.Mutex
	// prompts holds, by its ID, where each prompt's answer goes.
	prompts []chan string
}

// Main opens the project that the program's argument names. It reads an [Input] from
// each line of standard input until that ends, and prints an [Event] to a line.
func Main() {
	e := &editor{root: os.Args[1], settings: followSettings(filepath.Join(os.Getenv("HOME"), ".config", "zed"))}
	var current *thread
	lines := json.NewDecoder(os.Stdin)
	for input := (Input{NewThread: true}); ; {
		switch {
		case input.NewThread:
			current = e.newThread("")
			e.show(Event{Ready: true})
		case input.Answer != nil:
			e.mu.Lock()
			e.prompts[*input.Answer] <- input.Option
			e.mu.Unlock()
		default:
			go func(t *thread, message string) { e.show(Event{TurnEnd: t.turn(message)}) }(current, input.Send)
		}
		if input = (Input{}); lines.Decode(&input) != nil {
			return
		}
	}
}

func (e *editor) show(event Event) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err := json.NewEncoder(os.Stdout).Encode(event); err != nil {
		log.Fatal(err)
	}
}

// ask prompts for as long as settled gives no answer for the settings, and returns the first answer of either.
func (e *editor) ask(sandbox bool, settled func(layers) string) string {
	now, changed := e.settings.now()
	if answer := settled(now); answer != "" {
		return answer
	}
	answers := make(chan string, 1)
	e.mu.Lock()
	id := len(e.prompts)
	e.prompts = append(e.prompts, answers)
	e.mu.Unlock()
	e.show(Event{Prompt: &id, Sandbox: sandbox})
	for {
		select {
		case answer := <-answers:
			return answer
		case <-changed:
			now, changed = e.settings.now()
			if answer := settled(now); answer != "" {
				e.show(Event{Closed: &id})
				return answer
			}
		}
	}
}

func unsettled(layers) string { return "" }

func (e *editor) newThread(provider string) *thread {
	agent := scripted.NewAgent("", scripted.Chat, e.root)
	agent.Tools, agent.UserAgent = tools, "Zed/1.30.0+stable (linux; x86_64)"
	return &thread{editor: e, agent: agent, provider: provider}
}
