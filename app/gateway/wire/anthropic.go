package wire

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// anthropic is Anthropic's Messages.
type anthropic struct{}

func (anthropic) list() string { return "messages" }

func (anthropic) readSettings(r *Request, root fields) {
	r.System = plainText(root.get("system"))
	r.Tools = names(root.get("tools").Get("#.name"))
	r.ToolsOff = root.get("tool_choice").Get("type").Str == "none"
}

func (anthropic) readMessage(m *Message, message fields) {
	m.readContent(message, "content", func(path string, block fields) bool {
		switch block.get("type").Str {
		case "tool_use":
			m.Calls = append(m.Calls, toolUse(path, block))
		case "tool_result":
			m.Results = append(m.Results, Result{ID: block.get("tool_use_id").Str, content: block["content"], at: path})
		default:
			return false
		}
		return true
	})
	m.readRole(message.get("role").Str)
}

func toolUse(path string, block fields) Call {
	return Call{ID: block.get("id").Str, Mark: block.get("id").Str, Name: block.get("name").Str, Input: orEmptyObject(block.get("input").Raw), at: path}
}

func (anthropic) setCall(document string, c Call) string {
	return set(document, at(c.at, "name"), quote(c.Name), at(c.at, "input"), asObject(c.Input))
}

func (anthropic) setResult(message string, r Result, text string) string {
	return set(message, at(r.at, "content"), quote(text))
}

func (anthropic) replyCalls(reply gjson.Result) (calls []Call, cut bool, err error) {
	for i, block := range items(reply.Get("content")) {
		if block.Get("type").Str == "tool_use" {
			calls = append(calls, toolUse(at("content", i), members(block.Raw)))
		}
	}
	return calls, anthropicCut(reply.Get("stop_reason").Str), checkObjects(reply, "content.*")
}

func anthropicCut(reason string) bool {
	return reason == "max_tokens" || reason == "refusal" || reason == "model_context_window_exceeded"
}

func (anthropic) stream() translator { return &anthropicStream{open: map[int64]*anthropicCall{}} }

// anthropicStream keeps the blocks in their order, as signed thoughts must come
// back unchanged. Added text goes before the first call and moves the rest along.
type anthropicStream struct {
	queue
	gathered []*anthropicCall
	open     map[int64]*anthropicCall
	// said counts the added blocks.
	said int64
}

type anthropicCall struct {
	Call
	index int64
	// position is that of its start among the held events.
	position int
	deltas   strings.Builder
}

func (s *anthropicStream) take(e event, data gjson.Result) ([]event, error) {
	if err := checkObjects(data, "content_block", "message", "message.content.*"); err != nil {
		return nil, err
	}
	index := data.Get("index").Int()
	open := s.open[index]
	switch data.Get("type").Str {
	case "message_start":
		if calls, _, _ := (anthropic{}).replyCalls(data.Get("message")); len(calls) > 0 {
			return nil, errUnknownCall
		}
	case "content_block_start":
		if open != nil {
			return nil, errors.New("it starts a block inside a tool call")
		}
		if block := members(data.Get("content_block").Raw); block.get("type").Str == "tool_use" {
			c := &anthropicCall{Call: toolUse("", block), index: index, position: len(s.held)}
			s.holding, s.open[index], s.gathered = true, c, append(s.gathered, c)
		}
	case "content_block_delta":
		if open != nil {
			open.deltas.WriteString(data.Get("delta.partial_json").Str)
			return nil, nil
		}
	case "content_block_stop":
		if open != nil {
			delete(s.open, index)
			return nil, nil
		}
	case "message_delta":
		s.cut = s.cut || anthropicCut(data.Get("delta.stop_reason").Str)
	case "message_stop":
		s.finished, s.cut = true, s.cut || len(s.open) > 0
	case "error":
		s.failed = true
		return []event{e}, nil
	case "ping":
		return []event{e}, nil
	}
	return s.next(e), nil
}

func (s *anthropicStream) calls() (calls []Call) {
	for _, c := range s.gathered {
		// Zed reads the deltas. Some servers put the whole input in the start instead.
		if c.deltas.Len() > 0 {
			c.Input = c.deltas.String()
		}
		calls = append(calls, c.Call)
	}
	return calls
}

// block returns a whole content block.
func block(start event, index int64, delta string) []event {
	return []event{
		start.with(set(start.data, "index", strconv.FormatInt(index, 10))),
		typed(fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":%s}`, index, delta)),
		typed(fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, index)),
	}
}

func (s *anthropicStream) say(text string) []event {
	start := typed(`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`)
	s.said++
	return block(start, s.gathered[0].index+s.said-1, `{"type":"text_delta","text":`+quote(text)+`}`)
}

func (s *anthropicStream) release(calls []Call) (events []event) {
	next := 0
	for position, e := range s.held {
		index := gjson.Get(e.data, "index")
		if next < len(calls) && s.gathered[next].position == position {
			c := calls[next]
			start := e.with(set(e.data, "content_block.name", quote(c.Name), "content_block.input", "{}"))
			events = append(events, block(start, index.Int()+s.said, `{"type":"input_json_delta","partial_json":`+quote(c.Input)+`}`)...)
			next++
			continue
		}
		if index.Exists() && index.Int() > s.gathered[0].index {
			e.data = set(e.data, "index", strconv.FormatInt(index.Int()+s.said, 10))
		}
		events = append(events, e)
	}
	return events
}
