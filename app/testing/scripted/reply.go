package scripted

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

const created = "2026-01-01T00:00:00Z"

// formats writes a reply whole, or as a stream's events and those that end it.
var formats = map[Dialect]struct {
	whole  func(Reply) object
	stream func(Reply) (events, ending []string)
}{
	Chat:      {chatWhole, chatStream},
	Responses: {responsesWhole, responsesStream},
	Anthropic: {anthropicWhole, anthropicStream},
	Ollama:    {ollamaWhole, ollamaStream},
	Google:    {googleWhole, googleStream},
}

func data(v object) string  { return "data: " + encode(v) + "\n\n" }
func named(v object) string { return fmt.Sprintf("event: %s\n", v["type"]) + data(v) }

// pieces cuts text into up to three deltas, as real models never send it whole.
func pieces(text string) []string {
	var all []string
	runes := []rune(text)
	for piece := range slices.Chunk(runes, len(runes)/3+1) {
		all = append(all, string(piece))
	}
	return all
}

func with(base, more object) object {
	joined := maps.Clone(base)
	maps.Copy(joined, more)
	return joined
}

// stop picks a stop reason.
func (r Reply) stop(plain, calling string) string {
	if len(r.Calls) > 0 {
		return calling
	}
	return plain
}

var (
	chatHead  = object{"id": "chatcmpl-1", "created": 1, "model": ModelName}
	chatUsage = object{"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 15}
)

func chatWhole(r Reply) object {
	message := object{"role": "assistant", "content": r.Text}
	var calls []object
	for _, c := range r.Calls {
		calls = append(calls, object{"id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": c.Input}})
		message["tool_calls"] = calls
	}
	choice := object{"index": 0, "message": message, "finish_reason": r.stop("stop", "tool_calls")}
	return with(chatHead, object{"object": "chat.completion", "choices": []object{choice}, "usage": chatUsage})
}

func chatStream(r Reply) (events, ending []string) {
	head := with(chatHead, object{"object": "chat.completion.chunk"})
	chunk := func(delta object, finish any) string {
		return data(with(head, object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}}))
	}
	events = append(events, chunk(object{"role": "assistant", "content": ""}, nil))
	for _, piece := range pieces(r.Thinking) {
		events = append(events, chunk(object{"reasoning_content": piece}, nil))
	}
	for _, piece := range pieces(r.Text) {
		events = append(events, chunk(object{"content": piece}, nil))
	}
	for i, c := range r.Calls {
		first := object{"index": i, "id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": ""}}
		events = append(events, chunk(object{"tool_calls": []object{first}}, nil))
		for _, piece := range pieces(c.Input) {
			events = append(events, chunk(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}}, nil))
		}
	}
	return events, []string{
		chunk(object{}, r.stop("stop", "tool_calls")),
		data(with(head, object{"choices": []object{}, "usage": chatUsage})),
		"data: [DONE]\n\n",
	}
}

func responsesItems(r Reply) []object {
	items := []object{}
	if r.Thinking != "" {
		summary := []object{{"type": "summary_text", "text": r.Thinking}}
		items = append(items, object{"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": Signature})
	}
	if r.Text != "" {
		content := []object{{"type": "output_text", "text": r.Text, "annotations": []object{}}}
		items = append(items, object{"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": content})
	}
	for _, c := range r.Calls {
		items = append(items, object{"type": "function_call", "id": "fc_" + c.ID, "call_id": c.ID, "name": c.Name, "arguments": c.Input, "status": "completed"})
	}
	return items
}

func responsesWhole(r Reply) object {
	return object{
		"id": "resp_1", "object": "response", "created_at": 1, "model": ModelName, "status": "completed", "output": responsesItems(r),
		"usage": object{"input_tokens": 10, "output_tokens": 5, "total_tokens": 15},
	}
}

func responsesStream(r Reply) (events, ending []string) {
	event := func(kind string, fields object) string {
		return named(with(fields, object{"type": "response." + kind, "sequence_number": len(events)}))
	}
	whole := responsesWhole(r)
	events = append(events, event("created", object{"response": with(whole, object{"status": "in_progress", "output": []object{}, "usage": nil})}))
	for i, item := range responsesItems(r) {
		add := func(kind string, fields object) {
			events = append(events, event(kind, with(fields, object{"output_index": i, "item_id": item["id"]})))
		}
		switch item["type"] {
		case "reasoning":
			add("output_item.added", object{"item": with(item, object{"summary": []object{}})})
			add("reasoning_summary_text.delta", object{"summary_index": 0, "delta": r.Thinking})
		case "message":
			add("output_item.added", object{"item": with(item, object{"status": "in_progress", "content": []object{}})})
			add("content_part.added", object{"content_index": 0, "part": object{"type": "output_text", "text": "", "annotations": []object{}}})
			for _, piece := range pieces(r.Text) {
				add("output_text.delta", object{"content_index": 0, "delta": piece})
			}
			add("output_text.done", object{"content_index": 0, "text": r.Text})
		default:
			add("output_item.added", object{"item": with(item, object{"status": "in_progress", "arguments": ""})})
			for _, piece := range pieces(item["arguments"].(string)) {
				add("function_call_arguments.delta", object{"delta": piece})
			}
			add("function_call_arguments.done", object{"arguments": item["arguments"]})
		}
		add("output_item.done", object{"item": item})
	}
	return events, []string{event("completed", object{"response": whole})}
}

func anthropicMessage(content []object, stop any) object {
	return object{
		"id": "msg_1", "type": "message", "role": "assistant", "model": ModelName, "content": content,
		"stop_reason": stop, "stop_sequence": nil, "usage": object{"input_tokens": 10, "output_tokens": 5},
	}
}

func anthropicWhole(r Reply) object {
	content := []object{}
	if r.Thinking != "" {
		content = append(content, object{"type": "thinking", "thinking": r.Thinking, "signature": Signature})
	}
	if r.Text != "" {
		content = append(content, object{"type": "text", "text": r.Text})
	}
	for _, c := range r.Calls {
		content = append(content, object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": json.RawMessage(c.Input)})
	}
	return anthropicMessage(content, r.stop("end_turn", "tool_use"))
}

func anthropicStream(r Reply) (events, ending []string) {
	events = append(events, named(object{"type": "message_start", "message": anthropicMessage([]object{}, nil)}))
	index := 0
	block := func(start object, kind, field, text string, last ...object) {
		events = append(events, named(object{"type": "content_block_start", "index": index, "content_block": start}))
		var deltas []object
		for _, piece := range pieces(text) {
			deltas = append(deltas, object{"type": kind, field: piece})
		}
		for _, delta := range append(deltas, last...) {
			events = append(events, named(object{"type": "content_block_delta", "index": index, "delta": delta}))
		}
		events = append(events, named(object{"type": "content_block_stop", "index": index}))
		index++
	}
	if r.Thinking != "" {
		block(object{"type": "thinking", "thinking": ""}, "thinking_delta", "thinking", r.Thinking, object{"type": "signature_delta", "signature": Signature})
	}
	if r.Text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", r.Text)
	}
	for _, c := range r.Calls {
		block(object{"type": "tool_use", "id": c.ID, "name": c.Name, "input": object{}}, "input_json_delta", "partial_json", c.Input)
	}
	delta := object{"stop_reason": r.stop("end_turn", "tool_use"), "stop_sequence": nil}
	return events, []string{
		named(object{"type": "message_delta", "delta": delta, "usage": object{"output_tokens": 5}}),
		named(object{"type": "message_stop"}),
	}
}

func ollamaLine(message object, done bool) object {
	line := object{"model": ModelName, "created_at": created, "message": with(object{"role": "assistant", "content": ""}, message), "done": done}
	if done {
		return with(line, object{"done_reason": "stop", "prompt_eval_count": 10, "eval_count": 5})
	}
	return line
}

func ollamaCalls(r Reply) []object {
	var calls []object
	for i, c := range r.Calls {
		calls = append(calls, object{"id": c.ID, "function": object{"index": i, "name": c.Name, "arguments": json.RawMessage(c.Input)}})
	}
	return calls
}

func ollamaWhole(r Reply) object {
	message := object{"content": r.Text}
	if len(r.Calls) > 0 {
		message["tool_calls"] = ollamaCalls(r)
	}
	return ollamaLine(message, true)
}

func ollamaStream(r Reply) (events, ending []string) {
	add := func(message object) { events = append(events, encode(ollamaLine(message, false))+"\n") }
	for _, piece := range pieces(r.Thinking) {
		add(object{"thinking": piece})
	}
	for _, piece := range pieces(r.Text) {
		add(object{"content": piece})
	}
	for _, call := range ollamaCalls(r) {
		add(object{"tool_calls": []object{call}})
	}
	return events, []string{encode(ollamaLine(nil, true)) + "\n"}
}

func googleParts(r Reply) []object {
	var parts []object
	if r.Thinking != "" {
		parts = append(parts, object{"text": r.Thinking, "thought": true})
	}
	for _, piece := range pieces(r.Text) {
		parts = append(parts, object{"text": piece})
	}
	for i, c := range r.Calls {
		part := object{"functionCall": object{"name": c.Name, "args": json.RawMessage(c.Input)}}
		if i == 0 && r.Thinking != "" {
			part["thoughtSignature"] = Signature
		}
		parts = append(parts, part)
	}
	return parts
}

func googleChunk(parts []object, last bool) object {
	candidate := object{"index": 0, "content": object{"role": "model", "parts": parts}}
	chunk := object{"candidates": []object{candidate}, "modelVersion": ModelName}
	if last {
		candidate["finishReason"] = "STOP"
		chunk["usageMetadata"] = object{"promptTokenCount": 10, "candidatesTokenCount": 5, "totalTokenCount": 15}
	}
	return chunk
}

func googleWhole(r Reply) object { return googleChunk(googleParts(r), true) }

func googleStream(r Reply) (events, ending []string) {
	for _, part := range googleParts(r) {
		events = append(events, data(googleChunk([]object{part}, false)))
	}
	return events, []string{data(googleChunk([]object{{"text": ""}}, true))}
}
