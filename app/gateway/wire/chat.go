package wire

import (
	"errors"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// chat is OpenAI's chat completions, which most other providers speak too.
type chat struct{}

func (chat) list() string { return "messages" }

func (chat) readSettings(r *Request, root fields) {
	r.Thread = root.get("prompt_cache_key").Str
	r.Tools = names(root.get("tools").Get("#.function.name"))
	r.ToolsOff = root.get("tool_choice").Str == "none"
}

func (chat) readMessage(m *Message, message fields) {
	if message.get("role").Str == "tool" {
		m.Results = []Result{{ID: message.get("tool_call_id").Str, Name: message.get("tool_name").Str, content: message["content"]}}
		return
	}
	m.readContent(message, "content", nil)
	m.Calls = functionCalls("tool_calls", message.get("tool_calls"))
	m.readRole(message.get("role").Str)
}

// functionCalls reads a list of calls in the shape that OpenAI and Ollama share.
func functionCalls(path string, list gjson.Result) (calls []Call) {
	for i, c := range items(list) {
		id := c.Get("id").Str
		calls = append(calls, Call{ID: id, Mark: id, Name: c.Get("function.name").Str, Input: arguments(c.Get("function.arguments")), at: at(path, i)})
	}
	return calls
}

func (chat) setCall(document string, c Call) string {
	return set(document, at(c.at, "function.name"), quote(c.Name), at(c.at, "function.arguments"), quote(c.Input))
}

func (chat) setResult(message string, r Result, text string) string {
	if gjson.Get(message, "name").Exists() {
		message = set(message, "name", quote(r.Name))
	}
	return set(message, "content", quote(text))
}

func (chat) replyCalls(reply gjson.Result) (calls []Call, cut bool, err error) {
	for i, choice := range items(reply.Get("choices")) {
		if err := checkObjects(choice, "@this", "message", "message.tool_calls.*"); err != nil {
			return nil, false, err
		}
		if present(choice.Get("message.function_call")) {
			return nil, false, errUnknownCall
		}
		calls = append(calls, functionCalls(at("choices", i, "message.tool_calls"), choice.Get("message.tool_calls"))...)
		cut = cut || chatCut(choice.Get("finish_reason").Str)
	}
	return calls, cut, nil
}

func chatCut(reason string) bool {
	return reason == "length" || reason == "model_length" || reason == "content_filter" || reason == "error"
}

func (chat) stream() translator { return &chatStream{byIndex: map[int64]*chatCall{}} }

type chatStream struct {
	queue
	// frame is the chunk of the first call, as the pattern of those that are added.
	frame    event
	gathered []*chatCall
	byIndex  map[int64]*chatCall
}

type chatCall struct {
	id, name string
	input    strings.Builder
	// extra holds the deltas' other fields, such as a thought's signature.
	extra string
}

func (s *chatStream) take(e event, data gjson.Result) ([]event, error) {
	if e.data == done {
		s.finished = true
		if s.failed {
			return []event{e}, nil
		}
		return s.next(e), nil
	}
	choices := items(data.Get("choices"))
	for i, choice := range choices {
		if err := checkObjects(choice, "@this", "delta"); err != nil {
			return nil, err
		}
		if present(choice.Get("delta.function_call")) || i > 0 && len(items(choice.Get("delta.tool_calls"))) > 0 {
			return nil, errUnknownCall
		}
		// Some servers repeat the whole message in their last chunk.
		if len(items(choice.Get("message.tool_calls"))) > 0 {
			e.data = remove(e.data, at("choices", i, "message.tool_calls"))
		}
	}
	choice := data.Get("choices.0")
	if deltas := choice.Get("delta.tool_calls"); present(deltas) && deltas.Raw != "[]" {
		if !deltas.IsArray() || choice.Get("index").Int() != 0 {
			return nil, errUnknownCall
		}
		if err := s.gather(e, deltas); err != nil {
			return nil, err
		}
		e.data = remove(e.data, "choices.0.delta.tool_calls")
		if !says(gjson.Get(e.data, "choices.0.delta")) && choice.Get("finish_reason").Str == "" && !present(data.Get("usage")) {
			return nil, nil
		}
	}
	if present(data.Get("error")) {
		s.failed = true
		return []event{e}, nil
	}
	if reason := choice.Get("finish_reason").Str; reason != "" {
		s.finished, s.cut = true, s.cut || chatCut(reason)
	}
	// Text has no place among the calls, so only the ending waits for them.
	if !s.finished {
		return []event{e}, nil
	}
	return s.next(e), nil
}

// says reports whether a delta holds anything but its role.
func says(delta gjson.Result) bool {
	for key, value := range delta.Map() {
		if key != "role" && value.String() != "" {
			return true
		}
	}
	return false
}

func (s *chatStream) gather(e event, deltas gjson.Result) error {
	if !s.holding && len(items(deltas)) > 0 {
		s.holding, s.frame = true, e.with(remove(e.data, "usage"))
	}
	for _, delta := range items(deltas) {
		if !delta.IsObject() || delta.Get("custom").IsObject() {
			return errUnknownCall
		}
		index, id, name := delta.Get("index").Int(), delta.Get("id").Str, delta.Get("function.name").Str
		c := s.byIndex[index]
		// Some servers give every call the same index, or none.
		if c == nil || name != "" && c.name != "" && id != "" && id != c.id {
			c = &chatCall{extra: `{"type":"function","function":{}}`}
			s.byIndex[index], s.gathered = c, append(s.gathered, c)
		}
		if name != "" && c.name != "" && name != c.name {
			return errors.New("it gives one tool call two names")
		}
		if c.id == "" {
			c.id = id
		}
		if c.name == "" {
			c.name = name
		}
		c.input.WriteString(delta.Get("function.arguments").String())
		c.keep("", delta)
		c.keep("function", delta.Get("function"))
	}
	return nil
}

func (c *chatCall) keep(path string, object gjson.Result) {
	object.ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "", "index", "id", "type", "function", "name", "arguments":
		default:
			if present(value) {
				c.extra = set(c.extra, at(path, gjson.Escape(key.Str)), value.Raw)
			}
		}
		return true
	})
}

func (s *chatStream) calls() (calls []Call) {
	for _, c := range s.gathered {
		calls = append(calls, Call{ID: c.id, Mark: c.id, Name: c.name, Input: orEmptyObject(c.input.String())})
	}
	return calls
}

func (s *chatStream) chunk(delta string) event {
	return s.frame.with(set(s.frame.data, "choices", `[{"index":0,"delta":`+delta+`,"finish_reason":null}]`))
}

func (s *chatStream) say(text string) []event {
	return []event{s.chunk(`{"content":` + quote(text) + `}`)}
}

func (s *chatStream) release(calls []Call) (events []event) {
	for i, c := range calls {
		whole := chat{}.setCall(set(s.gathered[i].extra, "index", strconv.Itoa(i), "id", quote(c.ID)), c)
		events = append(events, s.chunk(`{"tool_calls":[`+whole+`]}`))
	}
	return append(events, s.held...)
}
