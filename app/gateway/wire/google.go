package wire

import (
	"slices"

	"github.com/tidwall/gjson"
)

// google is the Gemini API's generateContent.
type google struct{}

func (google) list() string { return "contents" }

func (google) readSettings(r *Request, root fields) {
	r.System = plainText(root.get("systemInstruction").Get("parts"))
	r.Tools = names(root.get("tools").Get("#.functionDeclarations.#.name|@flatten"))
	mode := root.get("toolConfig").Get("functionCallingConfig.mode").Str
	r.ToolsOff = mode == "NONE" || mode == "none"
}

func (google) readMessage(m *Message, message fields) {
	m.readContent(message, "parts", func(path string, part fields) bool {
		if result := members(part["functionResponse"]); len(result) > 0 {
			m.Results = append(m.Results, Result{ID: result.get("id").Str, Name: result.get("name").Str, content: members(result["response"])["output"], at: path})
		} else if present(part.get("functionCall")) {
			m.Calls = append(m.Calls, functionCall(path, part))
		} else {
			return false
		}
		return true
	})
	m.readRole(message.get("role").Str)
}

// functionCall marks a call by its thought's signature, as Zed drops IDs or makes up its own.
func functionCall(path string, part fields) Call {
	c := members(part["functionCall"])
	return Call{ID: c.get("id").Str, Mark: part.get("thoughtSignature").Str, Name: c.get("name").Str, Input: orEmptyObject(c.get("args").Raw), at: path}
}

func (google) setCall(document string, c Call) string {
	return set(document, at(c.at, "functionCall.name"), quote(c.Name), at(c.at, "functionCall.args"), asObject(c.Input))
}

func (google) setResult(message string, r Result, text string) string {
	return set(message, at(r.at, "functionResponse.name"), quote(r.Name), at(r.at, "functionResponse.response"), `{"output":`+quote(text)+`}`)
}

func (google) replyCalls(reply gjson.Result) (calls []Call, cut bool, err error) {
	for i, candidate := range items(reply.Get("candidates")) {
		if err := checkObjects(candidate, "@this", "content", "content.parts.*"); err != nil {
			return nil, false, err
		}
		for j, element := range items(candidate.Get("content.parts")) {
			part := members(element.Raw)
			c := part.get("functionCall")
			if present(part.get("function_call")) || present(c) && (!c.IsObject() || present(c.Get("partialArgs")) || c.Get("willContinue").Bool()) {
				return nil, false, errUnknownCall
			}
			if present(c) {
				calls = append(calls, functionCall(at("candidates", i, "content.parts", j), part))
			}
		}
		reason := candidate.Get("finishReason").Str
		cut = cut || reason != "" && reason != "STOP"
	}
	return calls, cut, nil
}

func (google) stream() translator { return &googleStream{} }

// googleStream changes calls in place. Each comes whole, and its signature belongs to its position.
type googleStream struct {
	queue
	gathered []Call
	// chunks holds each call's position among the held events.
	chunks []int
}

func (s *googleStream) take(e event, data gjson.Result) (pass []event, err error) {
	// Text that shares a chunk with the first call need not wait for it.
	const path = "candidates.0.content.parts"
	parts := items(data.Get(path))
	if first := slices.IndexFunc(parts, func(part gjson.Result) bool { return present(part.Get("functionCall")) }); first > 0 && !s.holding {
		var raw []string
		for _, part := range parts {
			raw = append(raw, part.Raw)
		}
		text := modelChunk(raw[:first]...)
		if _, _, err := (google{}).replyCalls(gjson.Parse(text.data)); err != nil {
			return nil, err
		}
		pass = []event{text}
		e.data = set(e.data, path, array(raw[first:]...))
		data = gjson.Parse(e.data)
	}
	calls, cut, err := google{}.replyCalls(data)
	if err != nil {
		return nil, err
	}
	for _, c := range calls {
		s.holding, s.gathered, s.chunks = true, append(s.gathered, c), append(s.chunks, len(s.held))
	}
	if present(data.Get("error")) && len(calls) == 0 {
		s.failed = true
		return []event{e}, nil
	}
	s.finished, s.cut = s.finished || data.Get("candidates.0.finishReason").Str != "", s.cut || cut
	return append(pass, s.next(e)...), nil
}

func modelChunk(parts ...string) event {
	return event{data: `{"candidates":[{"index":0,"content":{"role":"model","parts":` + array(parts...) + `}}]}`}
}

func (s *googleStream) calls() []Call { return s.gathered }

func (s *googleStream) say(text string) []event {
	return []event{modelChunk(`{"text":` + quote(text) + `}`)}
}

func (s *googleStream) release(calls []Call) []event {
	for i, c := range calls {
		chunk := &s.held[s.chunks[i]]
		chunk.data = google{}.setCall(chunk.data, c)
	}
	return s.held
}
