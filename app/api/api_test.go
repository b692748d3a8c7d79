package api_test

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"chaperone/app/api"
	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/app/testing/testkit"
	"chaperone/engine"
	"chaperone/reviewer/reviewing"
	"chaperone/settingswatch"
)

var must, eventually = testkit.Must, testkit.Eventually

// world is a server with the real gate and history.
type world struct {
	*gate.Gate
	t        *testing.T
	at       settingswatch.Locations
	project  string
	settings atomic.Pointer[settingswatch.Snapshot]
	server   *api.Server
	client   *api.Client
	seen     atomic.Value
}

func newWorld(t *testing.T, policy string) *world {
	home := t.TempDir()
	w := &world{t: t, at: settingswatch.LocateIn(home), project: filepath.Join(home, "shop")}
	w.at.Temp, w.at.Socket = nil, shortSocket(t)
	for _, dir := range []string{w.project, w.at.DataDir, filepath.Dir(w.at.Policy)} {
		must(t, os.MkdirAll(dir, 0o700))
	}
	w.setPolicy(policy)
	store, err := history.Open(w.at.Database)
	must(t, err)
	t.Cleanup(func() { store.Close() })
	w.Gate = gate.New(gate.Options{Settings: w.settings.Load, Reviewer: reviewing.New(w.at.DataDir), History: store})
	listener, err := api.Listen(w.at.Socket)
	must(t, err)
	w.server = api.NewServer(api.Options{
		Gate: w.Gate, Version: "1.2.3", Policy: func() *engine.Policy { return w.Policy() },
		Problems: func() []engine.Problem { return w.settings.Load().Problems },
		Seen:     func(name string) { w.seen.Store(name) },
	})
	go func() { _ = w.server.Serve(listener) }()
	t.Cleanup(func() { w.server.Close() })
	w.client = api.Dial(w.at.Socket)
	return w
}

// shortSocket is a path that a plain dial can reach.
func shortSocket(t *testing.T) string {
	dir, err := os.MkdirTemp("", "api")
	must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return filepath.Join(dir, "run", "s")
}

func (w *world) setPolicy(policy string) {
	must(w.t, os.WriteFile(w.at.Policy, []byte(policy), 0o600))
	w.settings.Store(settingswatch.Load(w.at))
}

// raw sends a request as curl would.
func (w *world) raw(method, path, body string, header ...string) (status int, reply string) {
	w.t.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("unix", w.at.Socket)
	}}}
	request, err := http.NewRequest(method, "http://localhost"+path, strings.NewReader(body))
	must(w.t, err)
	for pair := range slices.Chunk(header, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := client.Do(request)
	must(w.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(w.t, err)
	return response.StatusCode, string(text)
}

func (w *world) records() []history.Record {
	page, err := w.History.Query(w.t.Context(), history.Filter{})
	must(w.t, err)
	return page.Records
}

func (w *world) waiting() (ask gate.Ask) {
	w.t.Helper()
	eventually(w.t, "an ask", func() bool {
		asks := w.Asks()
		if len(asks) > 0 {
			ask = asks[0]
		}
		return len(asks) > 0
	})
	return ask
}

func (w *world) request(tool, input, more string) string {
	return fmt.Sprintf(`{"id":"1","tool":%q,"input":%s,"workspace":[%q]%s}`, tool, input, w.project, more)
}

func TestDecideAnswersInTheContractsFormAndRecords(t *testing.T) {
	w := newWorld(t, `{"mode":"default"}`)
	status, reply := w.raw("POST", "/v1/decide", w.request("fetch", `{"url":"https://example.com"}`, `,"user":["look it up"]`))
	var got map[string]any
	must(t, json.Unmarshal([]byte(reply), &got))
	if reason, _ := got["reason"].(string); status != 200 || reason == "" {
		t.Fatal(status, reply)
	}
	delete(got, "reason")
	want := map[string]any{"id": "1", "decision": "deny", "mode": "default", "kinds": []any{"network"}, "step": "table", "zed": "confirm"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if records := w.records(); len(records) != 1 || records[0].Outcome != history.Denied || records[0].Request != "look it up" {
		t.Errorf("recorded %+v", records)
	}
}

func TestRequestCannotStateItsOwnCase(t *testing.T) {
	w := newWorld(t, `{"mode":"plan","bypass_enabled":true}`)
	_, plain := w.raw("POST", "/v1/decide", w.request("write_file", `{"path":"a.txt"}`, ""))
	_, claiming := w.raw("POST", "/v1/decide", w.request("write_file", `{"path":"a.txt"}`,
		`,"kinds":["read"],"places":[],"mode":"bypass","approval":"x","approved":true,"decision":"allow","thread":"zed:1"`))
	if plain != claiming || !strings.Contains(plain, `"decision":"deny"`) {
		t.Errorf("%s%s", plain, claiming)
	}
	if thread := w.records()[0].Thread; thread != "" {
		t.Errorf("the request chose the thread %q", thread)
	}
}

func TestAskWaitsForAPersonAndItsIDStaysInside(t *testing.T) {
	// ask_in must not matter: no prompt of Zed's stands behind a socket client.
	w := newWorld(t, `{"mode":"default","ask_in":"zed"}`)
	for choice, want := range map[gate.Choice]string{gate.AllowOnce: `"decision":"allow"`, gate.Refuse: `"decision":"deny"`} {
		done := make(chan string)
		go func() {
			_, reply := w.raw("POST", "/v1/decide", w.request("terminal", `{"command":"./deploy"}`, ""))
			done <- reply
		}()
		ask := w.waiting()
		for _, call := range [][2]string{{"GET", "/v1/status"}, {"GET", "/v1/agent/modes"}, {"POST", "/v1/agent/closed"}} {
			if _, reply := w.raw(call[0], call[1], fmt.Sprintf(`{"token":%q,"allowed":true}`, ask.ID)); strings.Contains(reply, ask.ID) {
				t.Errorf("%s reveals the ID", call[1])
			}
		}
		must(t, w.Answer(ask.ID, choice, ""))
		if reply := <-done; !strings.Contains(reply, want) || !strings.Contains(reply, `"step":"approval"`) || strings.Contains(reply, ask.ID) {
			t.Errorf("after %s: %s", choice, reply)
		}
	}
	if _, err := os.Stat(w.at.ZedGlobal); err == nil {
		t.Error("a grant was written")
	}
}

func TestAskEndsWhenItsClientOrTheServerDoes(t *testing.T) {
	w := newWorld(t, `{"mode":"default"}`)
	request := api.Request{Tool: "terminal", Input: json.RawMessage(`{"command":"./deploy"}`), Workspace: []string{w.project}}
	ctx, leave := context.WithCancel(t.Context())
	for _, end := range []func(){leave, func() { must(t, w.server.Close()) }} {
		failed := make(chan error)
		go func() { _, err := w.client.Decide(ctx, request); failed <- err }()
		w.waiting()
		end()
		if <-failed == nil {
			t.Error("the call was answered")
		}
		eventually(t, "the cancelled record", func() bool { return w.records()[0].Outcome == history.Cancelled })
		ctx = t.Context()
	}
	if _, err := w.client.Status(t.Context()); !errors.Is(err, api.ErrDown) {
		t.Errorf("after Close: %v", err)
	}
}

func TestBadRequestsAreDeniedWithTheCause(t *testing.T) {
	w := newWorld(t, `{"mode":"bypass","bypass_enabled":true}`)
	good := w.request("now", `{}`, "")
	for _, c := range []struct {
		body, cause string
		header      []string
		status      int
	}{
		{"", "not valid JSON", nil, 400},
		{good + good, "not valid JSON", nil, 400},
		{`[]`, "not a JSON object", nil, 400},
		{`{"id":7}`, `{"id":7,"decision":"deny"`, nil, 400},
		{`{"id":"x","tool":"terminal","input":"ls"}`, `\"input\" is not`, nil, 400},
		{`{"id":"x","tool":"now","workspace":"/p"}`, `\"workspace\" cannot be a JSON string`, nil, 400},
		{good, "browser", []string{"Origin", "https://example.com"}, 403},
		{good, "browser", []string{"Sec-Fetch-Site", "none"}, 403},
	} {
		status, reply := w.raw("POST", "/v1/decide", c.body, c.header...)
		if status != c.status || !strings.Contains(reply, c.cause) || !strings.Contains(reply, `"decision":"deny"`) {
			t.Errorf("%s: %d %s", c.body, status, reply)
		}
	}
	if _, reply := w.raw("POST", "/v1/decide", "\ufeff"+good+"\r\n"); !strings.Contains(reply, `"decision":"allow"`) {
		t.Errorf("with a byte-order mark and CRLF: %s", reply)
	}
	if n := len(w.records()); n != 1 {
		t.Errorf("%d records", n)
	}
}

func TestOversizedRequestIsRefusedBeforeItIsSent(t *testing.T) {
	w := newWorld(t, `{}`)
	conn, err := net.Dial("unix", w.at.Socket)
	must(t, err)
	defer conn.Close()
	fmt.Fprintf(conn, "POST /v1/decide HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\n\r\n", api.MaxRequest+1)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusRequestEntityTooLarge {
		t.Error(response.Status)
	}
	_, err = w.client.Decide(t.Context(), api.Request{Tool: "now", User: []string{strings.Repeat("x", api.MaxRequest)}})
	if _, refused := errors.AsType[api.RefusedError](err); !refused {
		t.Errorf("the client gives %v", err)
	}
}

func TestStatusListsProblems(t *testing.T) {
	w := newWorld(t, `{"mdoe":"auto"}`)
	status, err := w.client.Status(t.Context())
	must(t, err)
	if status.Version != "1.2.3" || status.PID != os.Getpid() || len(status.Problems) != 1 || status.Problems[0].File != w.at.Policy {
		t.Errorf("%+v", status)
	}
}

func FuzzParseRequest(f *testing.F) {
	f.Add(`{"id":"1","agent":"zed","tool":"terminal","input":{"command":"git push"},"workspace":["/p"],"user":["go"],"earlier":[{"tool":"now","input":{}}]}`)
	f.Add("\ufeff{\"id\":[1],\"tool\":\"now\",\"input\": null}")
	f.Fuzz(func(t *testing.T, line string) {
		request, err := api.ParseRequest([]byte(line))
		if err == nil && (request.Tool == "" || !json.Valid(request.Input) || request.Input[0] != '{') {
			t.Fatalf("accepted as %+v", request)
		}
		if err != nil {
			if _, encoding := json.Marshal(request.Refuse(err)); encoding != nil || request.Tool != "" {
				t.Fatalf("refused as %+v: %v", request, encoding)
			}
		}
	})
}
