// Package scripted provides stand-in language models, and an agent, for tests. One server
// speaks the wire formats of OpenAI (chat completions and Responses), Anthropic,
// Ollama and Google, and answers from a Go function.
//
// It shares no code with the gateway, so that each checks the other.
package scripted

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// Dialect is a wire format.
type Dialect string

// The dialects.
const (
	Chat      Dialect = "chat"
	Responses Dialect = "responses"
	Anthropic Dialect = "anthropic"
	Ollama    Dialect = "ollama"
	Google    Dialect = "google"
)

// Dialects lists them all.
var Dialects = []Dialect{Chat, Responses, Anthropic, Ollama, Google}

// ModelName is the one model that the server lists. It answers to any name.
const ModelName = "scripted"

// Call is a tool call. A reply's calls get an ID if they have none.
type Call struct {
	ID   string
	Name string
	// Input is the text of the arguments, sent as it is.
	Input string
}

// Use returns a call whose arguments are input, encoded as JSON.
func Use(name string, input any) Call { return Call{Name: name, Input: encode(input)} }

// Reply is what the model says.
type Reply struct {
	// Thinking is sent first, with [Signature] where the dialect signs thoughts.
	Thinking string
	Text     string
	Calls    []Call
	// Status, if set, makes the reply an HTTP error with Text as its message.
	Status int
	// Cut ends a stream after its calls, before the events that complete it.
	Cut bool
}

// Signature is the signature of every thought.
const Signature = "c2lnbmVk"

// Model is an [http.Handler] that picks the dialect by the end of the path, so
// it works under any base URL.
type Model struct {
	script func(Request) Reply
	calls  atomic.Int64

	mu       sync.Mutex
	requests []Request
}

// NewModel returns a model that answers with script, which may be called from
// several goroutines at once.
func NewModel(script func(Request) Reply) *Model { return &Model{script: script} }

// Plan returns a script. When the latest user message contains a key of turns,
// and tools are on offer, it gives that key's replies in order, one per round
// of tool results. To all else it says "Done.". The longest key wins.
func Plan(turns map[string][]Reply) func(Request) Reply {
	return func(r Request) Reply {
		best, prompt := "", r.Prompt()
		for key := range turns {
			if len(key) > len(best) && strings.Contains(prompt, key) {
				best = key
			}
		}
		if round := r.Round(); len(r.Tools) > 0 && round < len(turns[best]) {
			return turns[best][round]
		}
		return Reply{Text: "Done."}
	}
}

// NewReviewer returns a model that answers as a reviewer does. judge gets the
// text of every message but the system prompt.
func NewReviewer(judge func(prompt string) (decision, reason string)) *Model {
	return NewModel(func(r Request) Reply {
		var prompt strings.Builder
		for _, m := range r.Messages {
			prompt.WriteString(m.Text + "\n")
		}
		decision, reason := judge(prompt.String())
		return Reply{Text: encode(object{"decision": decision, "reason": reason})}
	})
}

// Requests returns the completion requests so far, oldest first.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	dialect, ok := dialectOf(r.URL.Path)
	if !ok || r.Method != http.MethodPost {
		serveCatalogue(w, r)
		return
	}
	request := parseRequest(dialect, r, body)
	reply := m.answer(request)
	w.Header().Set("X-Ratelimit-Remaining-Requests", "99")
	if reply.Status != 0 {
		w.Header().Set("Retry-After", "7")
		writeJSON(w, reply.Status, object{"type": "error", "error": object{"type": "api_error", "message": reply.Text}})
		return
	}
	format := formats[dialect]
	if !request.Stream {
		writeJSON(w, http.StatusOK, format.whole(reply))
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	if dialect == Ollama {
		w.Header().Set("Content-Type", "application/x-ndjson")
	}
	events, ending := format.stream(reply)
	if !reply.Cut {
		events = append(events, ending...)
	}
	for _, event := range events {
		_, _ = io.WriteString(w, event)
		_ = http.NewResponseController(w).Flush()
	}
}

func (m *Model) answer(request Request) Reply {
	m.mu.Lock()
	m.requests = append(m.requests, request)
	m.mu.Unlock()
	reply := m.script(request)
	reply.Calls = slices.Clone(reply.Calls)
	for i := range reply.Calls {
		if reply.Calls[i].ID == "" {
			reply.Calls[i].ID = fmt.Sprintf("call_%d", m.calls.Add(1))
		}
	}
	return reply
}

func dialectOf(path string) (Dialect, bool) {
	switch {
	case strings.HasSuffix(path, "/chat/completions"):
		return Chat, true
	case strings.HasSuffix(path, "/responses"):
		return Responses, true
	case strings.HasSuffix(path, "/messages"):
		return Anthropic, true
	case strings.HasSuffix(path, "/api/chat"):
		return Ollama, true
	case strings.HasSuffix(path, ":streamGenerateContent"), strings.HasSuffix(path, ":generateContent"):
		return Google, true
	}
	return "", false
}

// serveCatalogue answers what clients ask besides completions.
func serveCatalogue(w http.ResponseWriter, r *http.Request) {
	details := object{"format": "gguf", "family": "llama", "families": []string{"llama"}, "parameter_size": "1B", "quantization_level": "Q4_0"}
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/api/tags"):
		writeJSON(w, http.StatusOK, object{"models": []object{{
			"name": ModelName, "model": ModelName, "modified_at": created, "size": 1, "digest": "0", "details": details,
		}}})
	case strings.HasSuffix(path, "/api/show"):
		writeJSON(w, http.StatusOK, object{
			"capabilities": []string{"completion", "tools"}, "details": details,
			"model_info": object{"general.architecture": "llama", "llama.context_length": 131072},
		})
	case strings.HasSuffix(path, "/models"):
		writeJSON(w, http.StatusOK, object{"object": "list", "data": []object{{"id": ModelName, "object": "model"}}})
	case strings.HasSuffix(path, "/count_tokens"), strings.HasSuffix(path, ":countTokens"):
		writeJSON(w, http.StatusOK, object{"input_tokens": 10, "totalTokens": 10})
	default:
		writeJSON(w, http.StatusNotFound, object{"error": object{"message": "the scripted model has no " + path}})
	}
}

type object = map[string]any

func encode(v any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(fmt.Sprintf("scripted: %v", err))
	}
	return strings.TrimSuffix(text.String(), "\n")
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, encode(v))
}
