package scripted

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/tidwall/gjson"
)

// read takes a call from its first sign on, as Zed starts some tools on partial input.
func (a *Agent) read(body io.Reader, statuses bool) (entry Entry, err error) {
	r := &reading{Entry: &entry, onText: a.OnText, byKey: map[string]int{}}
	take := map[Dialect]func(gjson.Result){Chat: r.chat, Responses: r.responses, Anthropic: r.anthropic, Ollama: r.chat, Google: r.google}[a.Dialect]
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, 128<<20)
	ended := !statuses
	for lines.Scan() {
		line, isData := strings.CutPrefix(lines.Text(), "data: ")
		if !isData && !a.Whole && !a.Hosted && a.Dialect != Ollama {
			continue
		}
		event := gjson.Parse(line)
		if a.Hosted && !gjson.Valid(line) || statuses && (ended || len(event.Map()) != 1) {
			return entry, errors.New("this line does not belong here: " + line)
		}
		if failure := event.Get("status.failed.message"); statuses && failure.Exists() {
			return entry, errors.New(failure.Str)
		}
		if statuses {
			ended, event = event.Get("status").Str == "stream_ended", event.Get("event")
		}
		if failure := event.Get("error"); failure.Type != gjson.Null {
			return entry, errors.New(failure.String())
		}
		take(event)
	}
	if !ended && lines.Err() == nil {
		return entry, errors.New("the stream has no ending")
	}
	return entry, lines.Err()
}

type reading struct {
	*Entry
	onText func(string)
	// byKey finds a call by what its deltas name it.
	byKey map[string]int
}

func (r *reading) text(text string) {
	if r.Text += text; text != "" && r.onText != nil {
		r.onText(text)
	}
}

func (r *reading) call(key, id, name, input string) {
	i, known := r.byKey[key]
	if !known || key == "" {
		i, r.Calls = len(r.Calls), append(r.Calls, Call{})
		r.byKey[key] = i
	}
	c := &r.Calls[i]
	c.ID, c.Name, c.Input = c.ID+id, c.Name+name, c.Input+input
}

func (r *reading) chat(event gjson.Result) {
	for _, message := range []gjson.Result{event.Get("choices.0.delta"), event.Get("choices.0.message"), event.Get("message")} {
		r.Thinking += message.Get("reasoning_content").Str + message.Get("thinking").Str
		r.text(message.Get("content").Str)
		for _, c := range message.Get("tool_calls").Array() {
			r.call(c.Get("index").Raw, c.Get("id").Str, c.Get("function.name").Str, c.Get("function.arguments").String())
		}
	}
}

func (r *reading) responses(event gjson.Result) {
	item := func(item gjson.Result) {
		if _, known := r.byKey[item.Get("id").Str]; item.Get("type").Str == "function_call" && !known {
			r.call(item.Get("id").Str, item.Get("call_id").Str, item.Get("name").Str, item.Get("arguments").Str)
		}
	}
	switch event.Get("type").Str {
	case "response.output_text.delta":
		r.text(event.Get("delta").Str)
	case "response.reasoning_summary_text.delta":
		r.Thinking += event.Get("delta").Str
	case "response.output_item.added":
		item(event.Get("item"))
	case "response.function_call_arguments.delta":
		r.call(event.Get("item_id").Str, "", "", event.Get("delta").Str)
	}
	for _, output := range event.Get("response.output").Array() {
		item(output)
	}
	for _, output := range event.Get("output").Array() {
		r.text(text(output.Get("content")))
		item(output)
	}
}

func (r *reading) anthropic(event gjson.Result) {
	index := event.Get("index").Raw
	for _, block := range append(event.Get("content").Array(), event.Get("content_block"), event.Get("delta")) {
		r.Thinking, r.Signature = r.Thinking+block.Get("thinking").Str, r.Signature+block.Get("signature").Str
		r.text(block.Get("text").Str)
		switch kind := block.Get("type").Str; {
		case kind == "tool_use" && index == "":
			r.call("", block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw)
		case kind == "tool_use", kind == "input_json_delta":
			r.call(index, block.Get("id").Str, block.Get("name").Str, block.Get("partial_json").Str)
		}
	}
}

func (r *reading) google(event gjson.Result) {
	for _, part := range event.Get("candidates.0.content.parts").Array() {
		r.Signature += part.Get("thoughtSignature").Str
		if c := part.Get("functionCall"); c.Exists() {
			r.call("", "", c.Get("name").Str, c.Get("args").Raw)
		} else if part.Get("thought").Bool() {
			r.Thinking += part.Get("text").Str
		} else {
			r.text(part.Get("text").Str)
		}
	}
}
