package wire

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// responses is OpenAI's Responses.
type responses struct{}

func (responses) list() string { return "input" }

func (responses) readSettings(r *Request, root fields) {
	r.Thread, r.System = root.get("prompt_cache_key").Str, root.get("instructions").Str
	r.Tools = names(root.get("tools").Get("#.name"))
	r.ToolsOff = root.get("tool_choice").Str == "none"
}

func (responses) readMessage(m *Message, item fields) {
	switch item.get("type").Str {
	case "function_call", "custom_tool_call":
		m.Role, m.Calls = Agent, []Call{itemCall("", item)}
	case "function_call_output", "custom_tool_call_output":
		m.Results = []Result{{ID: item.get("call_id").Str, content: item["output"]}}
	case "message", "":
		m.readContent(item, "content", nil)
		m.readRole(item.get("role").Str)
	}
}

// itemCall reads a call. A custom tool takes plain text, which becomes {"input": text}.
func itemCall(path string, item fields) Call {
	id := cmp.Or(item.get("call_id").Str, item.get("id").Str)
	c := Call{ID: id, Mark: id, Name: item.get("name").Str, Input: arguments(item.get("arguments")), at: path}
	if item.get("type").Str == "custom_tool_call" {
		c.Input = `{"input":` + quote(item.get("input").Str) + `}`
	}
	return c
}

func (responses) setCall(document string, c Call) string {
	if gjson.Get(document, at(c.at, "type")).Str == "custom_tool_call" {
		if gjson.Get(document, at(c.at, "name")).Str == c.Name {
			return set(document, at(c.at, "input"), quote(gjson.Get(c.Input, "input").Str))
		}
		document = set(remove(document, at(c.at, "input")), at(c.at, "type"), `"function_call"`)
	}
	return set(document, at(c.at, "name"), quote(c.Name), at(c.at, "arguments"), quote(c.Input))
}

func (responses) setResult(message string, _ Result, text string) string {
	return set(message, "output", quote(text))
}

// isCall reports whether an output item is a call for the client to run.
func isCall(item gjson.Result) (bool, error) {
	switch item.Get("type").Str {
	case "function_call", "custom_tool_call":
		return true, nil
	case "local_shell_call", "shell_call", "apply_patch_call", "computer_call":
		return false, errUnknownCall
	}
	return false, checkObjects(item, "@this")
}

func (responses) replyCalls(reply gjson.Result) (calls []Call, cut bool, err error) {
	for i, item := range items(reply.Get("output")) {
		if call, err := isCall(item); err != nil {
			return nil, false, err
		} else if call {
			calls = append(calls, itemCall(at("output", i), members(item.Raw)))
		}
	}
	status := reply.Get("status").Str
	return calls, status != "" && status != "completed", checkObjects(reply, "@this")
}

func (responses) stream() translator { return &responsesStream{} }

// responsesStream meets each call up to five times: as it starts, in deltas, as
// its arguments and then its item end, and in the closing response, from which
// Zed also runs calls. The fullest account counts, and all five are written anew.
type responsesStream struct {
	queue
	gathered []*responsesCall
	// sequence is the number of the next event.
	sequence int64
}

type responsesCall struct {
	// item is the latest output item, and index its place in the output.
	item, index string
	// position is the number of held events before it.
	position int
	// text holds the input as far as it was streamed.
	text strings.Builder
}

func (c *responsesCall) get(key string) string { return gjson.Get(c.item, key).Str }

// inputKey names the field that holds the input.
func (c *responsesCall) inputKey() string {
	if c.get("type") == "custom_tool_call" {
		return "input"
	}
	return "arguments"
}

// find returns the call with the item's IDs. Some servers change an item's ID from event to event.
func (s *responsesStream) find(callID, itemID, index string) *responsesCall {
	for _, key := range [][2]string{{"call_id", callID}, {"id", itemID}} {
		if i := slices.IndexFunc(s.gathered, func(c *responsesCall) bool { return key[1] != "" && c.get(key[0]) == key[1] }); i >= 0 {
			return s.gathered[i]
		}
		if callID != "" {
			return nil
		}
	}
	if i := slices.IndexFunc(s.gathered, func(c *responsesCall) bool { return c.index == index }); i >= 0 {
		return s.gathered[i]
	}
	return nil
}

func (s *responsesStream) gather(item gjson.Result, index string) {
	c := s.find(item.Get("call_id").Str, item.Get("id").Str, index)
	if c == nil {
		c = &responsesCall{index: index, position: len(s.held)}
		s.holding, s.gathered = true, append(s.gathered, c)
	}
	c.item = item.Raw
	c.replace(item.Get(c.inputKey()).String())
}

func (c *responsesCall) replace(text string) {
	if text != "" {
		c.text.Reset()
		c.text.WriteString(text)
	}
}

func (s *responsesStream) take(e event, data gjson.Result) ([]event, error) {
	kind, index := data.Get("type").Str, strconv.FormatInt(data.Get("output_index").Int(), 10)
	if call, err := isCall(data.Get("item")); err != nil {
		return nil, err
	} else if call {
		s.gather(data.Get("item"), index)
		return nil, nil
	}
	if strings.HasPrefix(kind, "response.function_call_arguments.") || strings.HasPrefix(kind, "response.custom_tool_call_input.") {
		c := s.find("", data.Get("item_id").Str, index)
		if c == nil {
			return nil, fmt.Errorf("it has a %s for no call", kind)
		}
		c.text.WriteString(data.Get("delta").Str)
		c.replace(data.Get(c.inputKey()).Str)
		return nil, nil
	}
	listed, cut, err := responses{}.replyCalls(data.Get("response"))
	if err != nil {
		return nil, err
	}
	switch kind {
	case "response.completed", "response.incomplete":
		s.finished, s.cut = true, cut || kind == "response.incomplete"
		for _, c := range listed {
			s.gather(data.Get(at("response", c.at)), strings.TrimPrefix(c.at, "output."))
		}
		return s.next(e), nil
	case "response.failed", "response.error", "error":
		s.failed = true
	}
	for _, c := range slices.Backward(listed) {
		e.data = remove(e.data, at("response", c.at))
	}
	if s.failed = s.failed || present(data.Get("error")); s.failed {
		return []event{e}, nil
	}
	if !s.holding {
		s.sequence = data.Get("sequence_number").Int() + 1
	}
	return s.next(e), nil
}

func (s *responsesStream) calls() (calls []Call) {
	for _, c := range s.gathered {
		c.item = set(c.item, c.inputKey(), quote(c.text.String()))
		calls = append(calls, itemCall("", members(c.item)))
	}
	return calls
}

func (s *responsesStream) numbered(events ...event) []event {
	for i, e := range events {
		if e.data != done {
			events[i].data = set(e.data, "sequence_number", strconv.FormatInt(s.sequence, 10))
			s.sequence++
		}
	}
	return events
}

// say starts no item, at which Zed would start a new message and so part the calls from their reasoning.
func (s *responsesStream) say(text string) []event {
	const delta = `{"type":"response.output_text.delta","item_id":"msg_chaperone","output_index":%s,"content_index":0,"delta":%s}`
	return s.numbered(typed(fmt.Sprintf(delta, s.gathered[0].index, quote(text))))
}

func (s *responsesStream) release(calls []Call) (events []event) {
	written := map[*responsesCall]string{}
	for i, c := range s.gathered {
		// Zed follows a call by the ID of its item.
		id := quote(cmp.Or(c.get("id"), "fc_"+strconv.Itoa(i)))
		written[c] = responses{}.setCall(set(c.item, "id", id), calls[i])
	}
	next := 0
	for position, e := range s.held {
		for ; next < len(calls) && s.gathered[next].position == position; next++ {
			events = append(events, itemEvents(written[s.gathered[next]], s.gathered[next].index)...)
		}
		response := gjson.Get(e.data, "response")
		listed, _, _ := responses{}.replyCalls(response)
		for _, c := range slices.Backward(listed) {
			item, path := response.Get(c.at), at("response", c.at)
			if known := s.find(item.Get("call_id").Str, item.Get("id").Str, strings.TrimPrefix(c.at, "output.")); known != nil {
				e.data = set(e.data, path, written[known])
			} else {
				e.data = remove(e.data, path)
			}
		}
		events = append(events, e)
	}
	return s.numbered(events...)
}

func itemEvents(item, index string) []event {
	kind, key := "function_call_arguments", "arguments"
	if gjson.Get(item, "type").Str == "custom_tool_call" {
		kind, key = "custom_tool_call_input", "input"
	}
	id, input := gjson.Get(item, "id").Raw, gjson.Get(item, key).Raw
	head := `{"type":"response.%s","output_index":` + index + `,%s}`
	return []event{
		typed(fmt.Sprintf(head, "output_item.added", `"item":`+set(item, key, `""`, "status", `"in_progress"`))),
		typed(fmt.Sprintf(head, kind+".delta", `"item_id":`+id+`,"delta":`+input)),
		typed(fmt.Sprintf(head, kind+".done", `"item_id":`+id+`,"`+key+`":`+input)),
		typed(fmt.Sprintf(head, "output_item.done", `"item":`+item)),
	}
}
