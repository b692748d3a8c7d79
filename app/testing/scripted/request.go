package scripted

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"
)

// Request is a completion request, read into a form that all dialects share.
type Request struct {
	Dialect Dialect
	URL     *url.URL
	Header  http.Header
	Body    []byte
	Stream  bool
	System  string
	// Tools names the tools on offer. It is empty when they are switched off.
	Tools    []string
	Messages []Message
}

// Message is one entry of the conversation.
type Message struct {
	// Assistant is true for the model's own messages.
	Assistant bool
	Text      string
	Calls     []Call
	Results   []Result
}

// Result is what a tool returned. ID is the tool's name where the dialect has no IDs.
type Result struct{ ID, Text string }

// Prompt returns the text of the latest user message.
func (r Request) Prompt() string {
	if i := r.promptIndex(); i >= 0 {
		return r.Messages[i].Text
	}
	return ""
}

// Results returns the tool results that came after the latest user message.
func (r Request) Results() []Result {
	var results []Result
	for _, m := range r.Messages[r.promptIndex()+1:] {
		results = append(results, m.Results...)
	}
	return results
}

// Round counts the rounds of tool results since the latest user message.
func (r Request) Round() int {
	rounds, called := 0, false
	for _, m := range r.Messages[r.promptIndex()+1:] {
		called = called || len(m.Calls) > 0
		if called && len(m.Results) > 0 {
			rounds, called = rounds+1, false
		}
	}
	return rounds
}

// promptIndex skips text that comes with tool results, as some agents add reminders there.
func (r Request) promptIndex() int {
	for i := len(r.Messages) - 1; i >= 0; i-- {
		if m := r.Messages[i]; !m.Assistant && m.Text != "" && len(m.Results) == 0 {
			return i
		}
	}
	return -1
}

func parseRequest(dialect Dialect, from *http.Request, body []byte) Request {
	root := gjson.ParseBytes(body)
	r := Request{Dialect: dialect, URL: from.URL, Header: from.Header, Body: body, Stream: root.Get("stream").Bool()}
	tools, choice := "tools.#.name", root.Get("tool_choice").String()
	switch dialect {
	case Chat, Ollama:
		tools = "tools.#.function.name"
		r.Stream = r.Stream || dialect == Ollama && !root.Get("stream").Exists()
		r.readChat(root)
	case Responses:
		r.readResponses(root)
	case Anthropic:
		choice = root.Get("tool_choice.type").String()
		r.readAnthropic(root)
	case Google:
		tools, choice = "tools.#.functionDeclarations.#.name|@flatten", root.Get("toolConfig.functionCallingConfig.mode").String()
		r.Stream = strings.HasSuffix(from.URL.Path, ":streamGenerateContent")
		r.readGoogle(root)
	}
	if !strings.EqualFold(choice, "none") {
		for _, name := range root.Get(tools).Array() {
			r.Tools = append(r.Tools, name.Str)
		}
	}
	return r
}

func (r *Request) readChat(root gjson.Result) {
	for _, m := range root.Get("messages").Array() {
		content := text(m.Get("content"))
		switch role := m.Get("role").Str; role {
		case "system", "developer":
			r.System += content
		case "tool":
			id := m.Get("tool_call_id").Str + m.Get("tool_name").Str
			r.Messages = append(r.Messages, Message{Results: []Result{{id, content}}})
		default:
			message := Message{Assistant: role == "assistant", Text: content}
			for _, c := range m.Get("tool_calls").Array() {
				message.Calls = append(message.Calls, Call{c.Get("id").Str, c.Get("function.name").Str, c.Get("function.arguments").String()})
			}
			r.Messages = append(r.Messages, message)
		}
	}
}

func (r *Request) readResponses(root gjson.Result) {
	r.System = root.Get("instructions").Str
	for _, item := range root.Get("input").Array() {
		id, role := item.Get("call_id").Str, item.Get("role").Str
		switch kind := item.Get("type").Str; {
		case item.Type == gjson.String:
			r.Messages = append(r.Messages, Message{Text: item.Str})
		case kind == "function_call", kind == "custom_tool_call":
			call := Call{id, item.Get("name").Str, item.Get("arguments").Str + item.Get("input").Str}
			r.Messages = append(r.Messages, Message{Assistant: true, Calls: []Call{call}})
		case strings.HasSuffix(kind, "_call_output"):
			r.Messages = append(r.Messages, Message{Results: []Result{{id, text(item.Get("output"))}}})
		case role == "system", role == "developer":
			r.System += text(item.Get("content"))
		case role != "":
			r.Messages = append(r.Messages, Message{Assistant: role == "assistant", Text: text(item.Get("content"))})
		}
	}
}

func (r *Request) readAnthropic(root gjson.Result) {
	r.System = text(root.Get("system"))
	for _, m := range root.Get("messages").Array() {
		if m.Get("role").Str == "system" {
			r.System += text(m.Get("content"))
			continue
		}
		message := Message{Assistant: m.Get("role").Str == "assistant", Text: text(m.Get("content"))}
		for _, block := range m.Get("content").Array() {
			switch block.Get("type").Str {
			case "tool_use":
				message.Calls = append(message.Calls, Call{block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw})
			case "tool_result":
				message.Results = append(message.Results, Result{block.Get("tool_use_id").Str, text(block.Get("content"))})
			}
		}
		r.Messages = append(r.Messages, message)
	}
}

func (r *Request) readGoogle(root gjson.Result) {
	r.System = text(root.Get("systemInstruction.parts"))
	for _, m := range root.Get("contents").Array() {
		message := Message{Assistant: m.Get("role").Str == "model", Text: text(m.Get("parts"))}
		for _, part := range m.Get("parts").Array() {
			if c := part.Get("functionCall"); c.Exists() {
				message.Calls = append(message.Calls, Call{c.Get("id").Str, c.Get("name").Str, c.Get("args").Raw})
			}
			if c := part.Get("functionResponse"); c.Exists() {
				message.Results = append(message.Results, Result{c.Get("name").Str, c.Get("response.output").Str + c.Get("response.error").Str})
			}
		}
		r.Messages = append(r.Messages, message)
	}
}

// text joins the text of a string or of a list of parts.
func text(content gjson.Result) string {
	var all strings.Builder
	for _, part := range content.Array() {
		all.WriteString(part.Str + part.Get("text").Str)
	}
	return all.String()
}
