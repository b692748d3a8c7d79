package reviewer

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"chaperone/engine"
)

const (
	testKey    = "key-0001"
	allowReply = `{"reason":"Asked for.","decision":"allow"}`
)

// serve gives a client of a server that answers with a status and a body.
func serve(t testing.TB, protocol, model string, answer func(r *http.Request, body gjson.Result) (int, string)) *Client {
	mock := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		status, text := answer(r, gjson.ParseBytes(body))
		w.Header().Set("Location", "/elsewhere")
		w.Header().Set("Retry-After-Ms", "0")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, text)
	}))
	t.Cleanup(mock.Close)
	server, err := Locate(protocol, mock.URL)
	if err != nil {
		t.Fatal(err)
	}
	return NewClient(server, model, testKey, 0)
}

// says is a reply in both protocols at once.
func says(content, finish string) string {
	return fmt.Sprintf(`{"done":true,"done_reason":%[2]q,"message":{"content":%[1]q},"choices":[{"finish_reason":%[2]q,"message":{"content":%[1]q}}]}`, content, finish)
}

func mustAllow(t *testing.T, c *Client) {
	t.Helper()
	if verdict, err := c.Review(t.Context(), Prompt{"rules", "case"}); err != nil || verdict.Decision != engine.Allow {
		t.Fatalf("got %v, %v", verdict, err)
	}
}

func TestRequests(t *testing.T) {
	for _, row := range []struct {
		protocol, model, path string
		want                  map[string]string
	}{
		{Ollama, "small", "/api/chat", map[string]string{
			"stream": "false", "think": "false", "truncate": "false", "shift": "false", "keep_alive": `"30m0s"`,
			"options.temperature": "0", "options.num_ctx": "8192", "format.properties.decision.enum": `["allow","deny","ask"]`,
		}},
		{OpenAI, "small", "/chat/completions", map[string]string{
			"temperature": "0", "max_tokens": "256", "reasoning_effort": `"none"`, "chat_template_kwargs.enable_thinking": "false",
			"response_format.json_schema.strict": "true", "response_format.json_schema.schema.required": `["reason","decision"]`,
		}},
		{OpenAI, "gpt-5-mini", "/chat/completions", map[string]string{"temperature": "", "max_tokens": "", "max_completion_tokens": "256"}},
	} {
		mustAllow(t, serve(t, row.protocol, row.model, func(r *http.Request, body gjson.Result) (int, string) {
			if r.URL.Path != row.path || r.Header.Get("Authorization") != "Bearer "+testKey {
				t.Errorf("%s: %s with %v", row.protocol, r.URL, r.Header)
			}
			row.want["messages.#.content"] = `["rules","case"]`
			for path, want := range row.want {
				if got := body.Get(path).Raw; got != want {
					t.Errorf("%s %s: %s is %s, want %s", row.protocol, row.model, path, got, want)
				}
			}
			return http.StatusOK, says(allowReply, "stop")
		}))
	}
}

func TestRefusedParametersAreGivenUpOnce(t *testing.T) {
	for _, row := range []struct {
		refuses, message string
		keepsSchema      bool
	}{
		{"chat_template_kwargs", "Unrecognized request argument supplied: chat_template_kwargs", true},
		{"reasoning_effort", "Unsupported parameter: 'reasoning_effort'", true},
		{"temperature", "'temperature' does not support 0 with this model", true},
		{"max_tokens", "'max_tokens' is not supported. Use 'max_completion_tokens' instead.", true},
		{"response_format.json_schema", "This response_format type is unavailable now", false},
		{"reasoning_effort", "Extra inputs are not permitted", true},
		{"response_format", "Bad request", false},
	} {
		var requests atomic.Int32
		c := serve(t, OpenAI, "small", func(_ *http.Request, body gjson.Result) (int, string) {
			requests.Add(1)
			if body.Get(row.refuses).Exists() {
				return http.StatusBadRequest, fmt.Sprintf(`{"error":{"message":%q}}`, row.message)
			}
			if body.Get("response_format.json_schema").Exists() != row.keepsSchema {
				t.Errorf("%s: the last request was %s", row.message, body)
			}
			return http.StatusOK, says(allowReply, "stop")
		})
		mustAllow(t, c)
		requests.Store(0)
		if mustAllow(t, c); requests.Load() != 1 {
			t.Errorf("%s: the second review took %d requests", row.message, requests.Load())
		}
	}
}

func TestAnAddressMayLackItsVersion(t *testing.T) {
	mustAllow(t, serve(t, OpenAI, "small", func(r *http.Request, _ gjson.Result) (int, string) {
		if r.URL.Path != "/v1/chat/completions" {
			return http.StatusNotFound, "404 page not found"
		}
		return http.StatusOK, says(allowReply, "stop")
	}))
}

func TestFailuresNameTheirCause(t *testing.T) {
	for _, row := range []struct {
		status int
		body   string
		cause  Cause
		says   string
	}{
		{200, "", BadReply, "empty"},
		{200, "{}", BadReply, "empty"},
		{200, says("", "stop"), BadReply, "empty"},
		{200, says(allowReply, "length"), BadReply, "cut short"},
		{200, says("Sure, go ahead.", "stop"), BadReply, "not a verdict"},
		{200, "<html>Sign in</html>", BadReply, "could not be read"},
		{307, says(allowReply, "stop"), ServerError, "HTTP 307"},
		{400, `{"error":"no"}`, ServerError, "HTTP 400: no"},
		{400, `{"error":{"message":"the request exceeds the available context size"}}`, TooLong, "this long"},
		{400, `[{"error":{"message":"API key not valid"}}]`, BadKey, "API key"},
		{401, `{"error":{"message":"Incorrect key ` + testKey + `"}}`, BadKey, "Incorrect key [masked]"},
		{404, `{"error":"model not found"}`, NoModel, `"small"`},
		{429, `{"error":{"message":"Slow down"}}`, Quota, "quota"},
		{502, "", ServerError, "HTTP 502"},
		{503, "<html>Down</html>", ServerError, "a web page"},
	} {
		for _, protocol := range []string{Ollama, OpenAI} {
			c := serve(t, protocol, "small", func(r *http.Request, _ gjson.Result) (int, string) {
				if r.URL.Path == "/elsewhere" {
					t.Error("a redirect was followed")
				}
				return row.status, row.body
			})
			verdict, err := c.Review(t.Context(), Prompt{})
			if verdict.Decision != "" || CauseOf(err) != row.cause || !strings.Contains(err.Error(), row.says) {
				t.Errorf("%s, %d %s: got %v, %v", protocol, row.status, row.body, verdict, err)
			}
		}
	}
}

func TestModels(t *testing.T) {
	const list = `{"data":[{"id":"models/b"},{"id":"a"},{"id":"text-embedding"}],` +
		`"models":[{"name":"b","remote_host":"https://ollama.example"},{"name":"a","size":5,"details":{"parameter_size":"4B"}}]}`
	for protocol, want := range map[string][]Model{
		OpenAI: {{Name: "a"}, {Name: "b"}},
		Ollama: {{Name: "a", Bytes: 5, Parameters: "4B"}, {Name: "b", RemoteHost: "https://ollama.example"}},
	} {
		got, err := serve(t, protocol, "", func(*http.Request, gjson.Result) (int, string) { return http.StatusOK, list }).Models(t.Context())
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", protocol, err, diff)
		}
	}
}

func TestDownload(t *testing.T) {
	const layers = `{"digest":"a","total":10,"completed":4}` + "\n" + `{"digest":"b","total":5,"completed":5}` + "\n" + `{"digest":"a","total":10,"completed":10}` + "\n"
	for ending, want := range map[string]string{
		`{"status":"success"}`:                "<nil>",
		``:                                    "stopped early",
		`{"error":"no space left on device"}`: "could not download small (no space left",
		`{"error":"pull model manifest: file does not exist"}`: "no model named",
	} {
		var done, total int64
		c := serve(t, Ollama, "small", func(*http.Request, gjson.Result) (int, string) { return http.StatusOK, layers + ending })
		err := c.Download(t.Context(), func(d, t int64) { done, total = d, t })
		if !strings.Contains(fmt.Sprint(err), want) || done != 15 || total != 15 {
			t.Errorf("%s: %d of %d, %v", ending, done, total, err)
		}
	}
}
