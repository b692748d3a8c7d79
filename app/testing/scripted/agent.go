package scripted

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

// Agent stands in for one thread of Zed's own agent, for tests that need no
// editor. It writes requests and reads replies as Zed 0.226 was seen to, and runs nothing.
type Agent struct {
	// URL is the provider's api_url.
	URL     string
	Dialect Dialect
	System  string
	Tools   []string
	// Arguments names, by tool, the properties of its schema. A tool that is not listed has no schema.
	Arguments map[string][]string
	// UserAgent, if set, is sent in that header.
	UserAgent string
	// ToolsOff offers the tools but forbids their use.
	ToolsOff bool
	// Whole asks for replies that are not streamed.
	Whole bool
	// Hosted is true if URL is the server_url of a [Hosted] service.
	Hosted bool
	// ID is sent where the dialect has a place for it.
	ID string
	// OnText, if set, is told of each piece of a reply's text as it arrives.
	OnText func(string)
	// History holds the thread so far.
	History []Entry
}

// Entry is the user's message if it has Parts, else a reply with the results of its calls.
type Entry struct {
	Parts []string
	Reply
	// Signature is that of the reply's thought.
	Signature string
	Results   []string
}

// NewAgent returns an empty thread in a workspace, with Zed's usual tools.
func NewAgent(url string, dialect Dialect, roots ...string) *Agent {
	system := "You are a coding agent.\n\nThe current project contains the following root directories:\n\n"
	for _, root := range roots {
		system += "- `" + root + "`\n"
	}
	return &Agent{
		URL: url, Dialect: dialect, System: system + "\nOperating System: linux\nDefault Shell: sh\n",
		Tools: []string{"terminal", "read_file", "edit_file", "write_file", "delete_path", "fetch", "grep", "ask_user", "spawn_agent"},
	}
}

// Say adds a user's message and gets the reply.
func (a *Agent) Say(ctx context.Context, parts ...string) (Reply, error) {
	a.History = append(a.History, Entry{Parts: parts})
	return a.Step(ctx)
}

// Answer gives the last reply's calls their results, in order, and gets the next
// reply. A call past the last result gets "ok", and one to an unknown tool Zed's own answer.
func (a *Agent) Answer(ctx context.Context, results ...string) (Reply, error) {
	copy(a.History[len(a.History)-1].Results, results)
	return a.Step(ctx)
}

// Step sends the thread as it is. What arrived of the reply is added to it, even with an error.
func (a *Agent) Step(ctx context.Context) (Reply, error) {
	request, err := a.NewRequest(ctx)
	if err != nil {
		return Reply{}, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return Reply{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(response.Body)
		return Reply{Status: response.StatusCode}, fmt.Errorf("%s: %s", response.Status, body)
	}
	entry, err := a.read(response.Body, response.Header.Get(statusHeader) != "")
	for _, c := range entry.Calls {
		result := "ok"
		if !slices.Contains(a.Tools, c.Name) {
			result = "No tool named " + c.Name + " exists"
		}
		entry.Results = append(entry.Results, result)
	}
	if entry.Text != "" || len(entry.Calls) > 0 {
		a.History = append(a.History, entry)
	}
	return entry.Reply, err
}

// Key is the API key that an agent sends.
const Key = "sk-test-0123456789abcdefghij"

// NewRequest returns the request that [Agent.Step] would send.
func (a *Agent) NewRequest(ctx context.Context) (*http.Request, error) {
	path, body := a.request()
	if a.Hosted {
		delete(body, "stream")
		delete(body, "prompt_cache_key")
		path, body = "/completions", object{"thread_id": a.ID, "provider": HostedProviders[a.Dialect], "model": ModelName, "provider_request": body}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.URL+path, strings.NewReader(encode(body)))
	if err == nil && a.Hosted {
		request.Header.Set(endingHeader, "true")
	}
	if err == nil && (a.Dialect != Google || a.Hosted) {
		request.Header.Set("Authorization", "Bearer "+Key)
	}
	if err == nil && a.UserAgent != "" {
		request.Header.Set("User-Agent", a.UserAgent)
	}
	return request, err
}

func (a *Agent) describe(name string) object {
	properties, key := object{}, "parameters"
	for _, argument := range a.Arguments[name] {
		properties[argument] = object{}
	}
	if len(properties) == 0 {
		return object{"name": name}
	}
	if a.Dialect == Anthropic {
		key = "input_schema"
	}
	return object{"name": name, key: object{"type": "object", "properties": properties}}
}

func (a *Agent) request() (path string, body object) {
	var tools, functions []object
	for _, name := range a.Tools {
		tool := a.describe(name)
		tools, functions = append(tools, tool), append(functions, object{"type": "function", "function": tool})
	}
	body = object{"model": ModelName, "stream": !a.Whole, "tools": tools}
	if a.ToolsOff {
		body["tool_choice"] = "none"
	}
	if a.ID != "" && (a.Dialect == Chat || a.Dialect == Responses) {
		body["prompt_cache_key"] = a.ID
	}
	system := []object{{"role": "system", "content": a.System}}
	switch a.Dialect {
	case Chat:
		return "/chat/completions", with(body, object{"tools": functions, "messages": a.messages(system, chatMessages)})
	case Responses:
		return "/responses", with(body, object{"instructions": a.System, "input": a.messages(nil, responsesMessages)})
	case Anthropic:
		if a.ToolsOff {
			body["tool_choice"] = object{"type": "none"}
		}
		return "/v1/messages", with(body, object{"system": a.System, "messages": a.messages(nil, anthropicMessages)})
	case Ollama:
		if delete(body, "tool_choice"); a.ToolsOff {
			functions = nil
		}
		return "/api/chat", with(body, object{"tools": functions, "messages": a.messages(system, ollamaMessages)})
	}
	body = object{
		"systemInstruction": object{"parts": texts(nil, a.System)}, "contents": a.messages(nil, googleMessages),
		"tools": []object{{"functionDeclarations": tools}},
	}
	if a.ToolsOff {
		body["toolConfig"] = object{"functionCallingConfig": object{"mode": "none"}}
	}
	if a.Whole {
		return "/v1beta/models/" + ModelName + ":generateContent?key=" + Key, body
	}
	return "/v1beta/models/" + ModelName + ":streamGenerateContent?alt=sse&key=" + Key, body
}

func (a *Agent) messages(all []object, write func(Entry) []object) []object {
	for _, entry := range a.History {
		all = append(all, write(entry)...)
	}
	return all
}

func texts(base object, parts ...string) []object {
	all := []object{}
	for _, text := range parts {
		if text != "" {
			all = append(all, with(object{"text": text}, base))
		}
	}
	return all
}

// parsed is a call's input as Zed keeps it, which has its keys in order.
func parsed(input string) (value any) {
	_ = json.Unmarshal([]byte(cmp.Or(input, "{}")), &value)
	return value
}

func chatMessages(e Entry) []object {
	if e.Parts != nil {
		return []object{{"role": "user", "content": texts(object{"type": "text"}, e.Parts...)}}
	}
	message := object{"role": "assistant", "content": nil}
	if e.Text != "" {
		message["content"] = e.Text
	}
	all := []object{message}
	var calls []object
	for i, c := range e.Calls {
		calls = append(calls, object{"id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": encode(parsed(c.Input))}})
		message["tool_calls"] = calls
		all = append(all, object{"role": "tool", "tool_call_id": c.ID, "content": e.Results[i]})
	}
	return all
}

func ollamaMessages(e Entry) []object {
	if e.Parts != nil {
		return []object{{"role": "user", "content": strings.Join(e.Parts, "")}}
	}
	all := []object{{"role": "assistant", "content": e.Text}}
	var calls []object
	for i, c := range e.Calls {
		calls = append(calls, object{"id": c.ID, "function": object{"name": c.Name, "arguments": parsed(c.Input)}})
		all[0]["tool_calls"] = calls
		all = append(all, object{"role": "tool", "tool_name": c.Name, "content": e.Results[i]})
	}
	return all
}

func responsesMessages(e Entry) (all []object) {
	if e.Parts != nil {
		return []object{{"type": "message", "role": "user", "content": texts(object{"type": "input_text"}, e.Parts...)}}
	}
	if e.Text != "" {
		all = append(all, object{"type": "message", "role": "assistant", "content": texts(object{"type": "output_text"}, e.Text)})
	}
	var results []object
	for i, c := range e.Calls {
		all = append(all, object{"type": "function_call", "call_id": c.ID, "name": c.Name, "arguments": encode(parsed(c.Input))})
		results = append(results, object{"type": "function_call_output", "call_id": c.ID, "output": e.Results[i]})
	}
	return append(all, results...)
}

func anthropicMessages(e Entry) []object {
	trimmed := func(parts ...string) (all []object) {
		for _, part := range parts {
			all = append(all, texts(object{"type": "text"}, strings.TrimRight(part, " \n"))...)
		}
		return all
	}
	if e.Parts != nil {
		return []object{{"role": "user", "content": trimmed(e.Parts...)}}
	}
	var content, results []object
	if e.Signature != "" {
		content = append(content, object{"type": "thinking", "thinking": e.Thinking, "signature": e.Signature})
	}
	content = append(content, trimmed(e.Text)...)
	for i, c := range e.Calls {
		content = append(content, object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": parsed(c.Input)})
		results = append(results, object{"type": "tool_result", "tool_use_id": c.ID, "content": e.Results[i]})
	}
	return []object{{"role": "assistant", "content": content}, {"role": "user", "content": results}}[:1+min(1, len(results))]
}

func googleMessages(e Entry) []object {
	if e.Parts != nil {
		return []object{{"role": "user", "parts": texts(nil, e.Parts...)}}
	}
	parts := texts(nil, e.Text)
	var results []object
	for i, c := range e.Calls {
		part := object{"functionCall": object{"name": c.Name, "args": parsed(c.Input)}}
		if i == 0 && e.Signature != "" {
			part["thoughtSignature"] = e.Signature
		}
		parts = append(parts, part)
		results = append(results, object{"functionResponse": object{"name": c.Name, "response": object{"output": e.Results[i]}}})
	}
	return []object{{"role": "model", "parts": parts}, {"role": "user", "parts": results}}[:1+min(1, len(results))]
}
