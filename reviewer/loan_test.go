package reviewer

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"
)

const customSecret = "tenant-0002"

// borrow gives a client that has a loan from Zed's request to path.
func borrow(t *testing.T, connection, path, model string, answer func(http.ResponseWriter, *http.Request, gjson.Result)) *Client {
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		answer(w, r, gjson.ParseBytes(body))
	}))
	t.Cleanup(mock.Close)
	target, _ := url.Parse(mock.URL + path)
	header := http.Header{"Authorization": {"Bearer " + testKey}, "X-Tenant": {customSecret}, "Anthropic-Beta": {"for-the-agent"}}
	loan := NewLoan(target, header, `{"model":"coder","options":{"num_ctx":65536}}`)
	if text := fmt.Sprintf("%v %+[1]v %#[1]v", loan); strings.Contains(text, testKey) {
		t.Errorf("a loan prints as %s", text)
	}
	return NewBorrowingClient(Connected(connection, mock.URL), model, 0, loan, func() (*Loan, error) { return loan, nil })
}

// allowsInAll is a whole reply in every dialect, of 15 tokens.
var allowsInAll = fmt.Sprintf(`{"done":true,"message":{"content":%[1]q},"prompt_eval_count":15,"choices":[{"message":{"content":%[1]q}}],
	"content":[{"type":"tool_use","input":%[1]s}],"stop_reason":"tool_use","usage":{"total_tokens":15,"input_tokens":10,"output_tokens":5},
	"status":"completed","output":[{"type":"reasoning"},{"type":"message","content":[{"text":%[1]q}]}],
	"candidates":[{"finishReason":"STOP","content":{"parts":[{"thought":true,"text":"Hm."},{"text":%[1]q}]}}],"usageMetadata":{"promptTokenCount":15}}`, allowReply)

func TestEachProviderIsAskedInItsOwnWay(t *testing.T) {
	const required = `["reason","decision"]`
	for _, row := range []struct {
		connection, zeds, model, ours string
		want                          map[string]string
	}{
		{"anthropic", "/v1/messages", "claude-haiku-4-5", "/v1/messages", map[string]string{
			"tool_choice.name": `"verdict"`, "tools.0.input_schema.required": required, "system.0.cache_control.type": `"ephemeral"`, "temperature": "0",
		}},
		{"openai", "/v1/responses", "gpt-5.4-mini", "/v1/responses", map[string]string{
			"text.format.strict": "true", "text.format.schema.required": required, "prompt_cache_key": `"chaperone-verdict"`, "store": "false",
		}},
		{"openai", "/v1/chat/completions?api-version=1", "small", "/v1/chat/completions?api-version=1", map[string]string{
			"response_format.json_schema.schema.required": required, "prompt_cache_key": `"chaperone-verdict"`,
		}},
		{"groq", "/v1/chat/completions", "openai/gpt-oss-20b", "/v1/chat/completions", map[string]string{
			"reasoning_effort": `"low"`, "max_tokens": "2048", "prompt_cache_key": "",
		}},
		{"google", "/v1beta/models/gemini-3-pro:streamGenerateContent?alt=sse&key=" + testKey, "gemini-3.1-flash-lite",
			"/v1beta/models/gemini-3.1-flash-lite:generateContent?key=" + testKey, map[string]string{
				"generationConfig.responseJsonSchema.required": required, "generationConfig.thinkingConfig.thinkingLevel": `"MINIMAL"`,
			}},
		{"ollama", "/api/chat", "coder", "/api/chat", map[string]string{"options.num_ctx": "65536", "think": "false"}},
		{"ollama", "/api/chat", "gpt-oss:20b", "/api/chat", map[string]string{"options.num_ctx": "8192", "think": `"low"`, "options.num_predict": "2048"}},
		{"opencode", "/zen/v1/chat/completions", "claude-haiku-4-5", "/zen/v1/messages", map[string]string{"tool_choice.type": `"tool"`}},
	} {
		c := borrow(t, row.connection, row.zeds, row.model, func(w http.ResponseWriter, r *http.Request, body gjson.Result) {
			if r.RequestURI != row.ours || r.Header.Get("Authorization") != "Bearer "+testKey || r.Header.Get("X-Tenant") != customSecret || r.Header.Get("Anthropic-Beta") != "" {
				t.Errorf("%s: %s with %v", row.model, r.RequestURI, r.Header)
			}
			for path, want := range row.want {
				if got := body.Get(path).Raw; got != want {
					t.Errorf("%s: %s is %s, want %s", row.model, path, got, want)
				}
			}
			_, _ = io.WriteString(w, allowsInAll)
		})
		c.Meter = new(Meter)
		if mustAllow(t, c); c.Meter.Usage() != (Usage{1, 15}) {
			t.Errorf("%s used %v", row.model, c.Meter.Usage())
		}
	}
}

func TestAnthropicByKeyUsesItsOwnAPI(t *testing.T) {
	mustAllow(t, serve(t, "anthropic", "claude-large", func(r *http.Request, body gjson.Result) (int, string) {
		if r.URL.Path != "/v1/messages" || r.Header.Get("X-Api-Key") != testKey || r.Header.Get("Anthropic-Version") == "" {
			t.Errorf("%s with %v", r.URL, r.Header)
		}
		switch {
		case body.Get("tool_choice").Exists():
			return http.StatusBadRequest, `{"error":{"message":"tool_choice: forced use is not supported with thinking"}}`
		case body.Get("temperature").Exists():
			return http.StatusBadRequest, `{"error":{"message":"temperature is deprecated for this model"}}`
		case body.Get("output_config.format.type").Str != "json_schema" || !body.Get("system.0.cache_control").Exists():
			t.Errorf("too much was given up: %s", body)
		}
		return http.StatusOK, fmt.Sprintf(`{"content":[{"type":"text","text":%q}],"stop_reason":"end_turn"}`, allowReply)
	}))
}

func TestAnUnfinishedReplyIsNoVerdict(t *testing.T) {
	text := strconv.Quote(allowReply)
	tool := `{"type":"tool_use","input":` + allowReply + `}`
	for _, row := range []struct{ path, reply string }{
		{"/messages", `{"content":[` + tool + `],"stop_reason":"max_tokens"}`},
		{"/messages", `{"content":[` + tool + `],"stop_reason":"refusal"}`},
		{"/messages", `{"content":[` + tool + `,` + tool + `],"stop_reason":"tool_use"}`},
		{"/messages", `data: {"delta":{"partial_json":` + text + "}}\n\n"},
		{"/messages", "<html>Sign in</html>"},
		{"/responses", `{"status":"incomplete","output":[{"type":"message","content":[{"text":` + text + `}]}]}`},
		{"/models/m:generateContent", `{"candidates":[{"finishReason":"SAFETY","content":{"parts":[{"text":` + text + `}]}}]}`},
		{"/models/m:generateContent", ""},
	} {
		c := borrow(t, "any", row.path, "small", func(w http.ResponseWriter, _ *http.Request, _ gjson.Result) { _, _ = io.WriteString(w, row.reply) })
		if opinion, err := c.Review(t.Context(), Prompt{}); CauseOf(err) != BadReply {
			t.Errorf("%s gave %v, %v", row.reply, opinion, err)
		}
	}
}

func TestCredentialsReachNoErrorAndNoOtherServer(t *testing.T) {
	const queryKey = "query-0003"
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	for _, status := range []int{0, http.StatusOK, http.StatusTemporaryRedirect, http.StatusUnauthorized, http.StatusInternalServerError} {
		c := borrow(t, "google", "/models/m:generateContent?key="+queryKey, "small", func(w http.ResponseWriter, r *http.Request, _ gjson.Result) {
			if status == 0 {
				panic(http.ErrAbortHandler)
			}
			w.Header().Set("Location", elsewhere.URL)
			w.WriteHeader(status)
			_, _ = fmt.Fprintf(w, `{"error":{"message":"got %s and %s and %s"}}`, testKey, customSecret, r.FormValue("key"))
		})
		_, err := c.Review(t.Context(), Prompt{})
		for _, secret := range []string{testKey, customSecret, queryKey} {
			if err == nil || strings.Contains(err.Error(), secret) {
				t.Errorf("%d gave %v", status, err)
			}
		}
	}
}

func TestABusyServerIsTriedAgain(t *testing.T) {
	for _, row := range []struct {
		status   int
		header   http.Header
		body     string
		requests int32
		waits    time.Duration
	}{
		{429, http.Header{"Retry-After": {"1"}}, "", 2, time.Second},
		{529, http.Header{"Retry-After-Ms": {"40"}, "Retry-After": {"3000"}}, "", 2, 40 * time.Millisecond},
		{503, http.Header{"Retry-After": {"Mon, 02 Jan 2006 15:04:05 GMT"}}, "", 2, 0},
		{503, nil, "", 2, firstPause / 2},
		{500, http.Header{"X-Should-Retry": {"true"}, "Retry-After": {"0"}}, "", 2, 0},
		{200, nil, `{"status":{"failed":{"code":"upstream_http_529","retry_after":0.04}}}`, 2, 40 * time.Millisecond},
		{500, nil, `{"code":"upstream_http_error","upstream_status":503,"retry_after":0}`, 2, 0},
		{500, nil, "", 1, 0},
		{503, http.Header{"X-Should-Retry": {"false"}}, "", 1, 0},
		{429, http.Header{"Retry-After": {"3000"}}, "", 1, 0},
		{429, nil, `{"error":{"code":"insufficient_quota","message":"Pay."}}`, 1, 0},
	} {
		var requests atomic.Int32
		c := borrow(t, "any", "/messages", "small", func(w http.ResponseWriter, _ *http.Request, _ gjson.Result) {
			if requests.Add(1) > 1 {
				_, _ = io.WriteString(w, allowsInAll)
				return
			}
			for name, values := range row.header {
				w.Header()[name] = values
			}
			w.WriteHeader(row.status)
			_, _ = io.WriteString(w, row.body)
		})
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
		start := time.Now()
		_, err := c.Review(ctx, Prompt{})
		if cancel(); requests.Load() != row.requests || (err == nil) != (row.requests > 1) || CauseOf(err) == Timeout || time.Since(start) < row.waits {
			t.Errorf("%+v took %d requests and %v: %v", row, requests.Load(), time.Since(start), err)
		}
	}
}

func TestPickModel(t *testing.T) {
	for _, row := range []struct{ model, list, want string }{
		{"claude-haiku-4-5", "claude-haiku-4-5-20251001 claude-haiku-5 claude-opus-4-8", "claude-haiku-4-5"},
		{"claude-haiku-4-5", "claude-3-5-haiku-20241022 claude-haiku-5 claude-opus-4-8", "claude-haiku-5"},
		{"gone-mini", "gpt-4o-mini o4-mini gpt-5.4-mini gpt-5.4-mini-2026-03-17 gpt-5.4-nano gpt-6-mini-audio gpt-5.5", "gpt-5.4-mini"},
		{"big", "big gemini-2.5-flash gemini-3.5-flash gemini-4-flash-image gemini-3.1-pro", "gemini-3.5-flash"},
		{"big", "big minimax-m3 claude-opus-4-8-fast", "big"},
		{"gone-mini", "only", "only"},
		{"gone-mini", "large larger", "gone-mini"},
		{"any", "", "any"},
	} {
		var list []Model
		for name := range strings.FieldsSeq(row.list) {
			list = append(list, Model{Name: name})
		}
		if got := PickModel(row.model, list); got != row.want {
			t.Errorf("%+v gave %s", row, got)
		}
	}
}
