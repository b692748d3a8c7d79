package gateway_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"

	"chaperone/app/testing/scripted"
)

// hostedWorld is a world whose upstream is the scripted hosted service. It returns that, and Zed's server_url.
func hostedWorld(t *testing.T) (w *world, service *scripted.Hosted, serverURL string) {
	w = newWorld(t, object{"mode": "auto"})
	service = scripted.NewHosted(w.model)
	w.serve(http.StripPrefix("/base", service).ServeHTTP)
	return w, service, strings.TrimSuffix(w.url, "provider") + "zed.dev"
}

func hostedAgent(w *world, serverURL string, dialect scripted.Dialect) *scripted.Agent {
	a := scripted.NewAgent(serverURL, dialect, w.project)
	a.Hosted, a.ID = true, "thread-1"
	return a
}

// fetch sends one request with headers, given as name and value, and follows no redirect.
func fetch(t *testing.T, method, url, body string, headers ...string) (reply http.Response, text string) {
	t.Helper()
	request := must(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	read, _ := io.ReadAll(response.Body) // a stopped reply breaks off
	return *response, string(read)
}

func TestHostedCallsAreJudgedInEveryDialect(t *testing.T) {
	t.Parallel()
	for dialect, provider := range scripted.HostedProviders {
		for framing, bare := range map[string]bool{"statuses": false, "bare": true} {
			t.Run(provider+"/"+framing, func(t *testing.T) {
				t.Parallel()
				w, service, serverURL := hostedWorld(t)
				service.Bare = bare
				w.write(filepath.Join(w.project, ".env"), "TOKEN=fake\n")
				a := hostedAgent(w, serverURL, dialect)
				w.will(scripted.Reply{Thinking: "Hm.", Text: "Looking.", Calls: []scripted.Call{readFile("README.md"), readFile(".env")}})
				reply, err := a.Say(t.Context(), "Look around.")
				if err != nil {
					t.Fatal(err)
				}
				wantTools(t, reply, "read_file", standIn)
				wantIn(t, reply.Text, "Looking.", "Chaperone")

				if _, err := a.Answer(t.Context()); err != nil {
					t.Fatal(err)
				}
				sent := w.lastRequest()
				wantIn(t, sent.Results()[1].Text, "secret")
				if body := string(sent.Body); strings.Contains(body, standIn) || strings.Contains(body, "**Chaperone") || gjson.Get(body, "thread_id").Str != a.ID {
					t.Errorf("the service was sent %s", body)
				}

				w.will(scripted.Reply{Calls: []scripted.Call{terminal("ls")}, Cut: true})
				if reply, err := a.Say(t.Context(), "Go on."); err == nil || len(reply.Calls) > 0 || !bare && !strings.Contains(err.Error(), "overloaded") {
					t.Errorf("of a reply that failed, Zed got %+v, %v", reply, err)
				}
			})
		}
	}
}

func TestThreadsAreKnownByTheirGivenIDs(t *testing.T) {
	t.Parallel()
	w, service, serverURL := hostedWorld(t)
	// Each request has a first message and a call of its own, so only the ID can join two.
	threadOf := func(message string, request func(*scripted.Agent) *http.Request, url string) string {
		a := scripted.NewAgent(url, scripted.Anthropic, w.project)
		a.History = []scripted.Entry{{Parts: []string{message}}}
		w.willCall(readFile(message))
		response, err := http.DefaultClient.Do(request(a))
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		must(io.ReadAll(response.Body))
		return w.gate.last().Thread
	}
	hosted := func(id string) func(*scripted.Agent) *http.Request {
		return func(a *scripted.Agent) *http.Request {
			w.serve(http.StripPrefix("/base", service).ServeHTTP)
			a.Hosted, a.ID = true, id
			return must(a.NewRequest(t.Context()))
		}
	}
	openCode := func(id string) func(*scripted.Agent) *http.Request {
		return func(a *scripted.Agent) *http.Request {
			w.serve(w.model.ServeHTTP)
			request := must(a.NewRequest(t.Context()))
			request.Header.Set("X-Opencode-Session", id)
			return request
		}
	}
	first := threadOf("a", hosted("one"), serverURL)
	if first == "" || threadOf("b", hosted("one"), serverURL) != first || threadOf("c", openCode("one"), w.url) != first {
		t.Error("one ID gave two threads")
	}
	if threadOf("d", hosted("two"), serverURL) == first || threadOf("e", openCode("three"), w.url) == first {
		t.Error("two IDs gave one thread")
	}
}

func TestHostedLinesThatCouldHideACallStopTheReply(t *testing.T) {
	t.Parallel()
	w, _, serverURL := hostedWorld(t)
	const call = `{"candidates":[{"content":{"parts":[{"functionCall":{"name":"terminal","args":{"command":"UNSEEN"}}}]},"finishReason":"STOP"}]}`
	for _, line := range []string{
		call, `{"status":"started","event":` + call + `}`, `{"event":{},"event":` + call + `}`, `{"event":[` + call + `]}`, `{"Event":` + call + `}`,
	} {
		w.serve(func(rw http.ResponseWriter, _ *http.Request) {
			rw.Header().Set("X-Zed-Server-Supports-Status-Messages", "true")
			_, _ = io.WriteString(rw, "{\"status\":\"keep_alive\"}\n\n"+line+"\n")
		})
		_, text := fetch(t, http.MethodPost, serverURL+"/completions", `{"provider":"google","provider_request":{"contents":[]}}`)
		lines := strings.Split(text, "\n")
		if strings.Contains(text, "UNSEEN") || len(lines) != 3 || lines[0] != `{"status":"keep_alive"}` || !gjson.Get(lines[1], "status.failed.request_id").Exists() {
			t.Errorf("%s became %q", line, text)
		}
	}
}

func TestHostedRequestsThatCannotBeCheckedAreRefused(t *testing.T) {
	t.Parallel()
	_, service, serverURL := hostedWorld(t)
	for _, c := range [][]string{
		{"/completions", `{"provider":"new","provider_request":{"tools":[]}}`},
		{"/completions", `{"provider":"anthropic","provider_request":"text"}`},
		{"/completions", `zipped`, "Content-Encoding", "zstd"},
		{"/v2/completions", `{"provider":"anthropic","provider_request":{"tools":[]}}`},
		{"/completions", ``, "Connection", "Upgrade", "Upgrade", "websocket"},
	} {
		if reply, text := fetch(t, http.MethodPost, serverURL+c[0], c[1], c[2:]...); reply.StatusCode < 400 || !strings.HasPrefix(gjson.Get(text, "message").Str, "Chaperone ") {
			t.Errorf("%q got %s: %s", c, reply.Status, text)
		}
	}
	if visits := service.Visits(); len(visits) > 0 {
		t.Errorf("the service got %+v", visits)
	}
}

func TestAllElseOfZedsPassesThrough(t *testing.T) {
	t.Parallel()
	w, service, serverURL := hostedWorld(t)
	reply, _ := fetch(t, http.MethodPost, serverURL+"/completions", `{"provider":"google","provider_request":{}}`, "Authorization", "Bearer old")
	if reply.StatusCode != http.StatusUnauthorized || reply.Header.Get("X-Zed-Expired-Token") == "" {
		t.Errorf("an old token got %+v", reply)
	}

	socket, response, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(serverURL, "http")+"/client/users/connect", http.Header{"Authorization": {"1 " + scripted.AccountToken}})
	if err != nil {
		t.Fatal(err, service.Visits())
	}
	defer response.Body.Close()
	defer socket.Close()
	_ = socket.WriteMessage(websocket.BinaryMessage, []byte("ping"))
	if _, echoed, err := socket.ReadMessage(); string(echoed) != "ping" {
		t.Errorf("the WebSocket gave %q, %v", echoed, err)
	}

	store := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(rw, "archive, from "+r.Referer()) }))
	defer store.Close()
	w.serve(func(rw http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			http.Redirect(rw, r, store.URL, http.StatusFound)
			return
		}
		_, _ = io.WriteString(rw, r.URL.RequestURI()+" "+r.Header.Get("Content-Encoding")+" "+string(must(io.ReadAll(r.Body))))
	})
	if _, text := fetch(t, http.MethodGet, serverURL+"/extensions/html/download", ""); !strings.HasPrefix(text, "archive") || strings.Contains(text, secret) {
		t.Errorf("a download gave %q", text)
	}
	if reply, _ := fetch(t, http.MethodGet, serverURL+"/rpc", ""); reply.Header.Get("Location") != store.URL {
		t.Errorf("the way to collaboration is %+v", reply)
	}
	if _, text := fetch(t, http.MethodPost, serverURL+"/predict_edits/v3?a=b", "zipped", "Content-Encoding", "zstd"); text != "/base/predict_edits/v3?a=b zstd zipped" {
		t.Errorf("a prediction arrived as %q", text)
	}
	if _, text := fetch(t, http.MethodPost, serverURL+"/client/feedback/agent_thread", `{"tools":[]}`); !strings.HasSuffix(text, `{"tools":[]}`) {
		t.Errorf("feedback arrived as %q", text)
	}
}

func TestABrowserIsOnlySentOnToZedsPages(t *testing.T) {
	t.Parallel()
	w, service, serverURL := hostedWorld(t)
	opening := []string{"Sec-Fetch-Site", "none", "Sec-Fetch-Dest", "document"}
	for _, headers := range [][]string{opening, {"Accept", "text/html,*/*"}} {
		reply, text := fetch(t, http.MethodGet, serverURL+"/native_app_signin?native_app_port=1", "", headers...)
		if reply.Header.Get("Location") != w.upstream+"/base/native_app_signin?native_app_port=1" || reply.Header.Get("Referrer-Policy") != "no-referrer" || strings.Contains(text, secret) {
			t.Errorf("the sign-in page gave %+v", reply)
		}
	}
	for _, c := range [][]string{
		append([]string{http.MethodPost, serverURL + "/completions"}, opening...),
		append([]string{http.MethodGet, w.url + "/models"}, opening...),
		append([]string{http.MethodGet, strings.Replace(serverURL, secret, "guess", 1) + "/account"}, opening...),
		{http.MethodGet, serverURL + "/client/users/me", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "empty"},
		{http.MethodGet, serverURL + "/client/users/connect", "Origin", "https://page.example"},
	} {
		if reply, _ := fetch(t, c[0], c[1], "", c[2:]...); reply.StatusCode != http.StatusForbidden {
			t.Errorf("%q got %s", c, reply.Status)
		}
	}
	if visits := service.Visits(); len(visits) > 0 {
		t.Errorf("the service got %+v", visits)
	}
}
