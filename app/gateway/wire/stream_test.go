package wire_test

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tidwall/gjson"

	"chaperone/app/gateway/wire"
)

const (
	chat      = "/v1/chat/completions"
	responses = "/v1/responses"
	anthropic = "/v1/messages"
	ollama    = "/api/chat"
	google    = "/v1beta/models/m:streamGenerateContent"
)

func endpoint(path string) wire.Endpoint {
	e, _ := wire.Route(path, "alt=sse")
	return e
}

func events(payloads ...string) string {
	return "data: " + strings.Join(payloads, "\n\ndata: ") + "\n\n"
}

func delta(fields string) string {
	return `{"id":"c","choices":[{"index":0,"delta":{` + fields + `}}]}`
}

const (
	chatCall  = `"tool_calls":[{"index":0,"id":"a","function":{"name":"run","arguments":"{\"x\":1}"}}]`
	chatEnd   = `{"choices":[{"index":0,"delta":{},"finish_reason":"tool_calls"}]}`
	toolStart = `{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"run","input":{},"caller":{"type":"direct"}}}`
	toolDelta = `{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{\"x\":1}"}}`
	toolStop  = `{"type":"content_block_stop","index":0}`
	stop      = `{"type":"message_stop"}`
	item      = `{"type":"function_call","id":"fc","call_id":"a","name":"run","arguments":"{\"x\":1}"}`
	added     = `{"type":"response.output_item.added","output_index":0,"item":{"type":"function_call","id":"fc","call_id":"a","name":"run","arguments":""}}`
	completed = `{"type":"response.completed","response":{"status":"completed","output":[]}}`
	part      = `{"functionCall":{"name":"run","args":{"x":1}},"thoughtSignature":"sig"}`
	run       = `run {"x":1}`
)

func candidate(parts, more string) string {
	return `{"candidates":[{"content":{"role":"model","parts":[` + parts + `]}` + more + `}]}`
}

// streams holds the shapes that servers really send, and some that none should.
var streams = []struct {
	name, path, stream string
	// calls lists each call as its name and input.
	calls []string
	cut   bool
	// fails is a part of the error.
	fails string
	// early must pass before the release, and kept by its end.
	early, kept string
}{
	{name: "a call in the closing chunk, with text", path: chat, calls: []string{run}, kept: `"total_tokens":3`,
		stream: events(`{"choices":[{"delta":{"content":"Hi",`+chatCall+`},"finish_reason":"tool_calls"}],"usage":{"total_tokens":3}}`, "[DONE]")},
	{name: "text beside a call", path: chat, calls: []string{run}, early: "Hi", stream: events(delta(`"content":"Hi",`+chatCall), chatEnd)},
	{name: "interleaved calls", path: chat, calls: []string{`run {"x":1}`, `look {"y":2}`}, stream: events(
		delta(`"tool_calls":[{"index":0,"id":"a","function":{"name":"run","arguments":"{\"x\""}},{"index":1,"id":"b","function":{"name":"look"}}]`),
		delta(`"tool_calls":[{"index":1,"id":"","function":{"name":"","arguments":"{\"y\":2}"}},{"index":0,"function":{"arguments":":1}"}}]`), chatEnd)},
	{name: "calls without an index, and signed", path: chat, calls: []string{run, "look {}"}, kept: `"extra_content":{"google":{"thought_signature":"sig"}}`, stream: events(
		delta(`"tool_calls":[{"id":"a","function":{"name":"run","arguments":{"x":1}},"extra_content":{"google":{"thought_signature":"sig"}}}]`),
		delta(`"tool_calls":[{"id":"b","function":{"name":"look","arguments":""}}]`), `{"choices":[{"delta":{},"finish_reason":"stop"}]}`)},
	{name: "an escaped key", path: chat, calls: []string{run}, stream: events(strings.Replace(delta(chatCall), "tool_calls", `tool\u005fcalls`, 1), chatEnd)},
	{name: "CRLF, comments and no space", path: chat, calls: []string{run}, early: ": PROCESSING", stream: ": PROCESSING\r\n\r\ndata:" + delta(chatCall) + "\r\n\r\ndata:" + chatEnd},
	{name: "lines that are no events", path: chat, calls: []string{run}, stream: "keep-alive\nid: 1\n" + events(delta(chatCall)) + delta(chatCall) + "\n" + events(chatEnd)},
	{name: "arguments after the end", path: chat, calls: []string{`run {"x":1}{}`}, stream: events(delta(chatCall), chatEnd, delta(`"tool_calls":[{"index":0,"function":{"arguments":"{}"}}]`))},
	{name: "out of tokens", path: chat, calls: []string{run}, cut: true, stream: events(delta(chatCall), strings.Replace(chatEnd, "tool_calls", "length", 1))},
	{name: "the provider's error", path: chat, early: "overloaded", stream: events(delta(chatCall), `{"error":{"message":"overloaded"}}`, chatEnd)},
	{name: "a plain error", path: chat, fails: "no such model", stream: `{"error":{"message":"no such model"}}`},
	{name: "a repeated key", path: chat, fails: "repeated", stream: events(`{"choices":[{"delta":{},"delta":{`+chatCall+`}}]}`, chatEnd)},
	{name: "a renamed call", path: chat, fails: "two names", stream: events(delta(chatCall), delta(`"tool_calls":[{"index":0,"function":{"name":"other"}}]`), chatEnd)},
	{name: "a second choice", path: chat, fails: "does not know", stream: events(`{"choices":[{"delta":{}},{"index":1,"delta":{`+chatCall+`}}]}`, chatEnd)},
	{name: "the old function_call", path: chat, fails: "does not know", stream: events(delta(`"function_call":{"name":"run"}`), chatEnd)},
	{name: "a delta as a list", path: chat, fails: "in place of an object", stream: events(`{"choices":[{"delta":["assistant",null,[{"index":0}]]}]}`, chatEnd)},
	{name: "a choice as a list", path: chat, fails: "in place of an object", stream: events(`{"choices":[[0,{`+chatCall+`}]]}`, chatEnd)},
	{name: "a block as a list", path: anthropic, fails: "in place of an object", stream: events(`{"type":"content_block_start","content_block":["tool_use","a","run",{}]}`, stop)},
	{name: "an item as a list", path: responses, fails: "in place of an object", stream: events(strings.Replace(completed, "[]", `[["function_call","fc"]]`, 1))},
	{name: "a message as a list", path: ollama, fails: "in place of an object", stream: `{"message":["assistant","",[]],"done":true}`},
	{name: "a content as a list", path: google, fails: "in place of an object", stream: events(`{"candidates":[{"content":[[` + part + `],"model"]}]}`)},
	{name: "half a line", path: chat, fails: "not a JSON object", stream: events(delta(chatCall)) + "data: " + chatEnd[:30]},

	{name: "unknown fields and events", path: anthropic, calls: []string{run}, early: "ping", kept: `"caller":{"type":"direct"}`,
		stream: events(toolStart, `{"type":"ping"}`, toolDelta, toolStop, `{"type":"new_event"}`, stop)},
	{name: "the input in the start", path: anthropic, calls: []string{run}, stream: events(strings.Replace(toolStart, `"input":{}`, `"input":{"x":1}`, 1), toolStop, stop)},
	{name: "the provider's own tool", path: anthropic, early: "partial_json", stream: events(strings.Replace(toolStart, "tool_use", "server_tool_use", 1), toolDelta, toolStop, stop)},
	{name: "a block that never stops", path: anthropic, calls: []string{run}, cut: true, stream: events(toolStart, toolDelta, stop)},
	{name: "a refusal", path: anthropic, calls: []string{run}, cut: true, stream: events(toolStart, toolDelta, toolStop, `{"type":"message_delta","delta":{"stop_reason":"refusal"}}`, stop)},
	{name: "the provider's error", path: anthropic, early: "overloaded_error", stream: events(toolStart, toolDelta, toolStop, `{"type":"error","error":{"type":"overloaded_error"}}`)},
	{name: "a call in message_start", path: anthropic, fails: "does not know", stream: events(`{"type":"message_start","message":{"content":[{"type":"tool_use","name":"run"}]}}`, stop)},

	{name: "a call only in the closing response", path: responses, calls: []string{run}, stream: events(strings.Replace(completed, "[]", "["+item+"]", 1))},
	{name: "deltas that the end contradicts", path: responses, calls: []string{run}, stream: events(added,
		`{"type":"response.function_call_arguments.delta","item_id":"fc","delta":"{\"x\":2}"}`,
		`{"type":"response.function_call_arguments.done","item_id":"fc","arguments":"{\"x\":1}"}`, completed)},
	{name: "an item whose ID changes", path: responses, calls: []string{run}, stream: events(added,
		`{"type":"response.function_call_arguments.delta","item_id":"other","output_index":0,"delta":"{\"x\":1}"}`,
		strings.Replace(completed, "[]", "["+strings.Replace(item, `"fc"`, `"third"`, 1)+"]", 1), "[DONE]")},
	{name: "a custom tool", path: responses, calls: []string{`run {"input":"a\nb"}`}, kept: `"type":"custom_tool_call"`, stream: events(
		`{"type":"response.output_item.added","item":{"type":"custom_tool_call","id":"ct","call_id":"a","name":"run","input":""}}`,
		`{"type":"response.custom_tool_call_input.delta","item_id":"ct","delta":"a\nb"}`, completed)},
	{name: "incomplete", path: responses, calls: []string{"run {}"}, cut: true, stream: events(added, `{"type":"response.incomplete","response":{}}`)},
	{name: "failed", path: responses, early: "server_error", stream: events(added, `{"type":"response.failed","response":{"error":{"code":"server_error"},"output":[`+item+`]}}`)},
	{name: "a shell call", path: responses, fails: "does not know", stream: events(`{"type":"response.output_item.added","item":{"type":"local_shell_call"}}`, completed)},

	{name: "two calls in the closing line", path: ollama, calls: []string{run, "look {}"}, kept: `"eval_count":5`,
		stream: `{"message":{"content":"","tool_calls":[{"function":{"name":"run","arguments":{"x":1}}},{"function":{"name":"look"}}]},"done":true,"eval_count":5}`},
	{name: "the provider's error", path: ollama, early: "out of memory",
		stream: `{"message":{"tool_calls":[{"function":{"name":"run"}}]}}` + "\n" + `{"error":"out of memory"}`},

	{name: "text and calls in one chunk", path: google, calls: []string{run, "look {}"}, early: "Hi", kept: `"thoughtSignature":"sig"`,
		stream: events(candidate(`{"text":"Hi"},`+part+`,{"functionCall":{"name":"look"}}`, `,"finishReason":"STOP"`))},
	{name: "blocked", path: google, calls: []string{run}, cut: true, stream: events(candidate(part, ""), candidate("", `,"finishReason":"SAFETY"`))},
	{name: "arguments in pieces", path: google, fails: "does not know", stream: events(candidate(`{"functionCall":{"name":"run","willContinue":true}}`, `,"finishReason":"STOP"`))},
	{name: "another spelling", path: google, fails: "does not know", stream: events(candidate(`{"function_call":{"name":"run"}},`+part, `,"finishReason":"STOP"`))},
}

func spelled(calls []wire.Call) (all []string) {
	for _, c := range calls {
		all = append(all, c.Name+" "+c.Input)
	}
	return all
}

func TestStreams(t *testing.T) {
	for _, row := range streams {
		t.Run(row.path+" "+row.name, func(t *testing.T) {
			var out strings.Builder
			s := endpoint(row.path).NewStream(&out)
			calls, cut, err := s.Relay(iotest.OneByteReader(strings.NewReader(row.stream)))
			if (err == nil) != (row.fails == "") || err != nil && !strings.Contains(err.Error(), row.fails) {
				t.Fatalf("got the error %v, want %q", err, row.fails)
			}
			if !slices.Equal(spelled(calls), row.calls) || cut != row.cut {
				t.Errorf("got %q, cut: %v", spelled(calls), cut)
			}
			if !strings.Contains(out.String(), row.early) || len(calls) > 0 && strings.Contains(out.String(), `"run"`) {
				t.Errorf("passed before the release:\n%s", &out)
			}
			if len(calls) > 0 && (s.Release(calls) != nil || !strings.Contains(out.String(), row.kept)) {
				t.Errorf("passed in all:\n%s", &out)
			}
		})
	}
}

// FuzzStream checks two laws: no call passes before the release, and after it
// there are exactly the calls that were released.
func FuzzStream(f *testing.F) {
	paths := []string{chat, responses, anthropic, ollama, google}
	for _, row := range streams {
		f.Add(uint8(slices.Index(paths, row.path)), row.stream)
	}
	f.Fuzz(func(t *testing.T, dialect uint8, stream string) {
		e := endpoint(paths[int(dialect)%len(paths)])
		var out strings.Builder
		s := e.NewStream(&out)
		calls, _, _ := s.Relay(strings.NewReader(stream))
		if early, _, err := e.NewStream(io.Discard).Relay(strings.NewReader(out.String())); len(early) > 0 || err != nil {
			t.Fatalf("%q, %v before the release:\n%s", spelled(early), err, &out)
		}
		if len(calls) == 0 {
			return
		}
		for i := range calls {
			calls[i].Name, calls[i].Input = "judged", `{"n":"`+strings.Repeat("i", i)+`"}`
		}
		if s.Say("a notice") != nil || s.Release(calls) != nil {
			t.Fatal("cannot write")
		}
		if got, _, err := e.NewStream(io.Discard).Relay(strings.NewReader(out.String())); !slices.Equal(spelled(got), spelled(calls)) {
			t.Fatalf("%q, %v after the release of %q:\n%s", spelled(got), err, spelled(calls), &out)
		}
	})
}

func TestAnthropicBlocksKeepTheirOrderAndAreNumberedInTurn(t *testing.T) {
	thought := func(index string) []string {
		return []string{
			`{"type":"content_block_start","index":` + index + `,"content_block":{"type":"thinking"}}`,
			`{"type":"content_block_delta","index":` + index + `,"delta":{"type":"signature_delta","signature":"sig"}}`,
			`{"type":"content_block_stop","index":` + index + `}`,
		}
	}
	call := strings.ReplaceAll(events(toolStart, toolDelta, toolStop), `"index":0`, `"index":1`)
	var out strings.Builder
	s := endpoint(anthropic).NewStream(&out)
	calls, _, err := s.Relay(strings.NewReader(events(thought("0")...) + call + events(thought("2")...) + events(stop)))
	if err != nil || s.Say("one") != nil || s.Say("two") != nil || s.Release(calls) != nil {
		t.Fatal(err)
	}
	var got []string
	for line := range strings.Lines(out.String()) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			got = append(got, gjson.Get(data, "index").Raw+gjson.Get(data, "content_block.type").Str)
		}
	}
	if want := "0thinking 0 0 1text 1 1 2text 2 2 3tool_use 3 3 4thinking 4 4 "; strings.Join(got, " ") != want {
		t.Errorf("got %q", got)
	}
}

func TestACallPastTheLimitIsRefused(t *testing.T) {
	piece := events(delta(`"tool_calls":[{"index":0,"function":{"arguments":"` + strings.Repeat("a", 1<<20) + `"}}]`))
	stream := events(delta(chatCall)) + strings.Repeat(piece, wire.MaxReply>>20) + events(chatEnd)
	if calls, _, err := endpoint(chat).NewStream(io.Discard).Relay(strings.NewReader(stream)); len(calls) > 0 || err == nil || !strings.Contains(err.Error(), "32 MB") {
		t.Errorf("got %d calls, %v", len(calls), err)
	}
}
