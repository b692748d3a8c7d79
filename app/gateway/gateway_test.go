package gateway_test

import (
	"compress/gzip"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"chaperone/app/gateway"
	"chaperone/app/testing/scripted"
)

const withTools = `{"messages":[],"tools":[{"function":{"name":"terminal"}}]}`

func send(t *testing.T, request *http.Request) (status int, body string) {
	t.Helper()
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func post(url, body string) *http.Request {
	return must(http.NewRequest(http.MethodPost, url, strings.NewReader(body)))
}

func TestRefusedRequestsReachNoProvider(t *testing.T) {
	t.Parallel()
	w := newWorld(t, object{})
	var reached atomic.Bool
	w.serve(func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	chat := w.url + "/chat/completions"
	for _, row := range []struct {
		name, url, body, header, value string
		status                         int
	}{
		{"a page's request", chat, withTools, "Origin", "https://example.com", 403},
		{"a page's navigation", chat, withTools, "Sec-Fetch-Site", "none", 403},
		{"a name that is rebound to loopback", chat, withTools, "Host", "example.com", 403},
		{"a wrong secret", strings.Replace(chat, secret, "0123456789abcdee", 1), withTools, "", "", 404},
		{"no secret", strings.Replace(chat, secret, "", 1), withTools, "", "", 404},
		{"an unknown connection", strings.Replace(chat, "provider", "other", 1), withTools, "", "", 404},
		{"a path that climbs out", w.url + "/%2e%2e/admin", "", "", "", 400},
		{"tools on an unknown path", w.url + "/v2/agent", withTools, "", "", 400},
		{"tools within a wrapper", w.url + "/v2/agent", `{"request":` + withTools + `}`, "", "", 400},
		{"no JSON on an unknown path", w.url + "/v2/agent", "\x0a\x05tools", "", "", 400},
		{"Google's stream of another kind", w.url + "/models/m:streamGenerateContent", withTools, "", "", 400},
		{"a compressed request", chat, withTools, "Content-Encoding", "gzip", 415},
		{"a WebSocket", w.url + "/responses", "", "Upgrade", "websocket", 501},
		{"a cut request", chat, withTools[:20], "", "", 400},
		{"a request nested without end", chat, `{"a":` + strings.Repeat("[", 1<<20), "", "", 400},
		{"a tool named as the stand-in", chat, strings.Replace(withTools, "terminal", standIn, 1), "", "", 400},
	} {
		request := post(row.url, row.body)
		if row.header == "Host" {
			request.Host = row.value
		} else if row.header != "" {
			request.Header.Set(row.header, row.value)
		}
		if status, body := send(t, request); status != row.status || !strings.Contains(body, "Chaperone") || strings.Contains(body, secret) || reached.Load() {
			t.Errorf("%s: got %d %s; reached the provider: %v", row.name, status, body, reached.Load())
		}
	}
}

func TestOtherRequestsPassAndOnlyAModelsCountsAsSeen(t *testing.T) {
	t.Parallel()
	w := newWorld(t, object{})
	for _, request := range []*http.Request{
		must(http.NewRequest(http.MethodGet, w.url+"/api/tags", nil)),
		post(w.url+"/api/show", `{"model":"about \"tools\""}`),
		post(w.url+"/v1/messages/count_tokens", withTools),
	} {
		if status, body := send(t, request); status != http.StatusOK {
			t.Errorf("%s: %d %s", request.URL, status, body)
		}
	}
	must(w.agent(scripted.Ollama).Say(t.Context(), "hello"))
	if !slices.Equal(w.seen, []string{"provider"}) {
		t.Errorf("seen: %q", w.seen)
	}
}

func TestRepliesThatCannotBeCheckedReleaseNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, object{"mode": "bypass", "bypass_enabled": true})
	for want, handler := range map[string]http.HandlerFunc{
		"follows no redirect": func(rw http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/moved:streamGenerateContent" {
				w.model.ServeHTTP(rw, r)
				return
			}
			http.Redirect(rw, r, w.upstream+"/moved:streamGenerateContent?"+r.URL.RawQuery, http.StatusTemporaryRedirect)
		},
		"compressed": func(rw http.ResponseWriter, r *http.Request) {
			plain := httptest.NewRecorder()
			w.model.ServeHTTP(plain, r)
			rw.Header().Set("Content-Encoding", "gzip")
			packer := gzip.NewWriter(rw)
			must(plain.Body.WriteTo(packer))
			packer.Close()
		},
		"not a stream of events": func(rw http.ResponseWriter, _ *http.Request) { must(io.WriteString(rw, "<html>Sign in</html>")) },
		"cannot reach":           func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		w.serve(handler)
		w.willCall(terminal("ls"))
		reply, err := w.agent(scripted.Google).Say(t.Context(), "go")
		if err == nil || len(reply.Calls) > 0 || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), scripted.Key) {
			t.Errorf("%s: got %+v, %v", want, reply, err)
		}
	}
}

func TestKeysAreNotStored(t *testing.T) {
	eachDialect(t, func(t *testing.T, dialect scripted.Dialect) {
		w := newWorld(t, object{"mode": "auto"})
		a := w.agent(dialect)
		w.probe(a, "hello")
		w.probe(a)
		w.stop()
		for _, file := range must(filepath.Glob(filepath.Join(w.locations.DataDir, "*"))) {
			if content, _ := os.ReadFile(file); strings.Contains(string(content), scripted.Key) {
				t.Errorf("the key is in %s", file)
			}
		}
	})
}

func TestALargeRequestWorks(t *testing.T) {
	w := newWorld(t, object{"mode": "auto"})
	a := w.agent(scripted.Anthropic)
	w.willCall(readFile(".env"))
	must(a.Say(t.Context(), "look"))
	small := string(must(io.ReadAll(must(a.NewRequest(t.Context())).Body)))
	image := `{"type":"image","source":{"type":"base64","data":"` + strings.Repeat("A", 64<<20) + `"}},`
	var size int64
	w.serve(func(rw http.ResponseWriter, r *http.Request) {
		size = must(io.Copy(io.Discard, r.Body))
		r.Body = io.NopCloser(strings.NewReader(small))
		w.model.ServeHTTP(rw, r)
	})
	w.willCall(readFile("README.md"))
	status, body := send(t, post(w.url+"/v1/messages", strings.Replace(small, `"content":[`, `"content":[`+image, 1)))
	if status != http.StatusOK || size < 64<<20 || !strings.Contains(body, `"read_file"`) {
		t.Errorf("forwarded %d bytes, and got %d %s", size, status, body)
	}
}

func TestARequestPastTheLimitIsRefusedUnread(t *testing.T) {
	t.Parallel()
	w := newWorld(t, object{})
	never, writer := io.Pipe()
	defer writer.Close()
	request := must(http.NewRequest(http.MethodPost, w.url+"/v1/messages", never))
	request.ContentLength = gateway.MaxRequest + 1
	request.Header.Set("Expect", "100-continue")
	if status, body := send(t, request); status != http.StatusRequestEntityTooLarge || !strings.Contains(body, "100 MB") {
		t.Errorf("got %d %s", status, body)
	}
}
