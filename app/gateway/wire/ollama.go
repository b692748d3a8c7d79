package wire

import "github.com/tidwall/gjson"

// ollama is Ollama's native chat. Its messages are those of OpenAI, but a call's
// arguments are an object, and a result names its tool in place of its call.
type ollama struct{ chat }

func (o ollama) readSettings(r *Request, root fields) {
	o.chat.readSettings(r, root)
	r.Stream = root.get("stream").Type != gjson.False
}

func (ollama) setCall(document string, c Call) string {
	return set(document, at(c.at, "function.name"), quote(c.Name), at(c.at, "function.arguments"), asObject(c.Input))
}

func (ollama) setResult(message string, r Result, text string) string {
	return set(message, "tool_name", quote(r.Name), "content", quote(text))
}

// A call is listed only once the server has parsed the whole of it, so none is ever cut.
func (ollama) replyCalls(reply gjson.Result) ([]Call, bool, error) {
	list := reply.Get("message.tool_calls")
	for _, c := range list.Array() {
		if !list.IsArray() || !c.Get("function").IsObject() {
			return nil, false, errUnknownCall
		}
	}
	return functionCalls("message.tool_calls", list), false, checkObjects(reply, "message")
}

func (ollama) stream() translator { return &ollamaStream{} }

type ollamaStream struct {
	queue
	// frame is the line of the first call, as the pattern of those that are added.
	frame    string
	gathered []Call
	raw      []string
}

func (s *ollamaStream) take(e event, data gjson.Result) ([]event, error) {
	calls, _, err := ollama{}.replyCalls(data)
	if err != nil {
		return nil, err
	}
	for _, c := range calls {
		s.holding, s.raw = true, append(s.raw, data.Get(c.at).Raw)
		c.at = ""
		s.gathered = append(s.gathered, c)
	}
	if len(calls) > 0 {
		s.frame = set(`{"model":"","created_at":"","done":false}`, "model", quote(data.Get("model").Str), "created_at", quote(data.Get("created_at").Str))
		e.data = remove(e.data, "message.tool_calls")
	}
	switch {
	case present(data.Get("error")):
		s.failed = true
	case data.Get("done").Bool():
		s.finished = true
		return s.next(e), nil
	case len(calls) > 0 && !says(gjson.Get(e.data, "message")):
		return nil, nil
	}
	return []event{e}, nil
}

func (s *ollamaStream) calls() []Call { return s.gathered }

func (s *ollamaStream) line(fields string) event {
	return event{data: set(s.frame, "message", `{"role":"assistant",`+fields+`}`)}
}

func (s *ollamaStream) say(text string) []event { return []event{s.line(`"content":` + quote(text))} }

// release gives each call a line, as Zed reads only the first call of each.
func (s *ollamaStream) release(calls []Call) (events []event) {
	for i, c := range calls {
		events = append(events, s.line(`"content":"","tool_calls":`+array(ollama{}.setCall(s.raw[i], c))))
	}
	return append(events, s.held...)
}
