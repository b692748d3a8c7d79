package reviewer

import (
	"bytes"
	"cmp"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// directReply gathers a reply of [Client.chatDirect]. A whole reply is read as a stream of one event.
type directReply struct {
	// input is that of the forced tool.
	text, input               string
	ended, cut, declined      bool
	promptTokens, replyTokens int
}

var errDeclined = &Failure{BadReply, "the reviewer declined to judge the call"}

func (r directReply) answer() (string, error) {
	answer := cmp.Or(r.input, r.text)
	switch {
	case r.declined:
		return "", errDeclined
	case r.cut, !r.ended && answer != "":
		return "", errCutReply
	}
	return answer, nil
}

// readDirect takes one JSON value, server-sent events, or the hosted service's lines with or without statuses.
func readDirect(d dialect, body []byte) (r directReply, err error) {
	take := map[dialect]func(gjson.Result){chatAPI: r.chat, responsesAPI: r.responses, messagesAPI: r.messages, googleAPI: r.google}[d]
	lines := [][]byte{body}
	if !gjson.ValidBytes(body) {
		lines = bytes.Split(body, []byte("\n"))
	}
	events := 0
	for _, line := range lines {
		if line = bytes.TrimPrefix(line, []byte("data:")); !gjson.ValidBytes(line) {
			continue
		}
		event := gjson.ParseBytes(line)
		if inner := event.Get("event"); inner.IsObject() {
			event = inner
		}
		if err := streamedError(event); err != nil {
			return r, err
		}
		take(event)
		events++
	}
	if events == 0 && len(bytes.TrimSpace(body)) > 0 {
		return r, errors.New("it is not JSON")
	}
	return r, nil
}

// streamedError finds an error that came after the status 200, and gives it the status that it stands for.
func streamedError(event gjson.Result) error {
	for _, path := range []string{"status.failed", "error", "response.error"} {
		failure := event.Get(path)
		if !failure.IsObject() {
			continue
		}
		status := http.StatusBadGateway
		kind := cmp.Or(failure.Get("code").String(), failure.Get("type").Str)
		if number, err := strconv.Atoi(kind[strings.LastIndexByte(kind, '_')+1:]); err == nil { // as in upstream_http_529
			status = number
		} else if strings.Contains(kind, "overloaded") {
			status = statusOverloaded
		} else if strings.Contains(kind, "rate_limit") {
			status = http.StatusTooManyRequests
		}
		return newStatusError(status, []byte(failure.Raw))
	}
	return nil
}

func (r *directReply) messages(event gjson.Result) {
	for _, block := range event.Get("content").Array() {
		r.text += block.Get("text").Str
		if block.Get("type").Str == "tool_use" {
			r.input += block.Get("input").Raw
		}
	}
	r.text += event.Get("delta.text").Str
	r.input += event.Get("delta.partial_json").Str
	if stop := cmp.Or(event.Get("stop_reason").Str, event.Get("delta.stop_reason").Str); stop != "" {
		r.ended, r.declined = true, stop == "refusal"
		r.cut = stop != "end_turn" && stop != "tool_use"
	}
	for _, usage := range []gjson.Result{event.Get("usage"), event.Get("message.usage")} {
		prompt := usage.Get("input_tokens").Int() + usage.Get("cache_creation_input_tokens").Int() + usage.Get("cache_read_input_tokens").Int()
		r.count(prompt, usage.Get("output_tokens").Int())
	}
}

// count takes running totals.
func (r *directReply) count(prompt, reply int64) {
	r.promptTokens, r.replyTokens = max(r.promptTokens, int(prompt)), max(r.replyTokens, int(reply))
}

// responses prefers the last event's copy of the text to the deltas before it.
func (r *directReply) responses(event gjson.Result) {
	if event.Get("type").Str == "response.output_text.delta" {
		r.text += event.Get("delta").Str
	}
	if inner := event.Get("response"); inner.IsObject() {
		event = inner
	}
	status := event.Get("status").Str
	if status != "completed" && status != "incomplete" {
		return
	}
	r.ended, r.cut = true, status == "incomplete"
	whole := ""
	for _, part := range event.Get(`output.#(type=="message")#.content|@flatten`).Array() {
		whole += part.Get("text").Str
		r.declined = r.declined || part.Get("type").Str == "refusal"
	}
	r.text = cmp.Or(whole, r.text)
	r.count(event.Get("usage.input_tokens").Int(), event.Get("usage.output_tokens").Int())
}

func (r *directReply) google(event gjson.Result) {
	for _, part := range event.Get("candidates.0.content.parts").Array() {
		if !part.Get("thought").Bool() {
			r.text += part.Get("text").Str
		}
	}
	if stop := cmp.Or(event.Get("candidates.0.finishReason").Str, event.Get("promptFeedback.blockReason").Str); stop != "" {
		r.ended, r.cut, r.declined = true, stop == "MAX_TOKENS", stop != "STOP" && stop != "MAX_TOKENS"
	}
	usage := event.Get("usageMetadata")
	r.count(usage.Get("promptTokenCount").Int(), usage.Get("candidatesTokenCount").Int()+usage.Get("thoughtsTokenCount").Int())
}

func (r *directReply) chat(event gjson.Result) {
	r.text += event.Get("choices.0.delta.content").Str
	if stop := event.Get("choices.0.finish_reason").Str; stop != "" {
		r.ended, r.cut, r.declined = true, stop == "length", stop == "content_filter"
	}
	r.count(event.Get("usage.prompt_tokens").Int(), event.Get("usage.completion_tokens").Int())
}
