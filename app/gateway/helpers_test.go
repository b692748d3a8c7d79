package gateway_test

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"chaperone/app/gate"
	"chaperone/app/gateway"
	"chaperone/app/history"
	"chaperone/app/testing/scripted"
	"chaperone/app/undo"
	"chaperone/engine"
	"chaperone/reviewer/reviewing"
	"chaperone/settingswatch"
	"chaperone/settingswatch/grants"
)

const (
	secret  = "0123456789abcdef"
	standIn = "Denied_by_Chaperone"
)

type object = map[string]any

// world is a gateway with a real gate, history and grants, between scripted models.
type world struct {
	t         testing.TB
	locations settingswatch.Locations
	project   string
	// url is the gateway's, and upstream the model's own.
	url, upstream   string
	model, reviewer *scripted.Model

	settings *settingswatch.Watcher
	gate     *spy
	history  *history.Store
	stop     func()
	// slowAfter and container take effect at the next start. With a container, restore points are taken too.
	slowAfter time.Duration
	container engine.Container

	mu      sync.Mutex
	replies []scripted.Reply
	handler http.Handler
	seen    []string
}

// spy notes what the gate is asked.
type spy struct {
	*gate.Gate
	mu    sync.Mutex
	asked []gate.Request
}

func (s *spy) DecideBatch(ctx context.Context, batch gate.Batch) *gate.Release {
	s.mu.Lock()
	s.asked = append(s.asked, batch.Requests...)
	s.mu.Unlock()
	return s.Gate.DecideBatch(ctx, batch)
}

func (s *spy) last() gate.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.asked[len(s.asked)-1]
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// newWorld starts in the given mode. Its reviewer allows what the user "really" wants.
func newWorld(t testing.TB, policy object) *world {
	home := must(filepath.EvalSymlinks(t.TempDir()))
	w := &world{t: t, locations: settingswatch.LocateIn(home), project: filepath.Join(home, "shop")}
	w.locations.Temp = nil // or the project would count as scratch files
	w.write(filepath.Join(w.project, "README.md"), "# Shop\n")
	w.write(w.locations.ZedSettings, "{}")
	w.write(w.locations.ZedGlobal, "{}")
	w.model = scripted.NewModel(func(scripted.Request) (reply scripted.Reply) {
		w.mu.Lock()
		defer w.mu.Unlock()
		if len(w.replies) == 0 {
			return scripted.Reply{Text: "Done."}
		}
		reply, w.replies = w.replies[0], w.replies[1:]
		return reply
	})
	w.reviewer = scripted.NewReviewer(func(prompt string) (string, string) {
		if strings.Contains(prompt, "really") {
			return "allow", "The user asked for it."
		}
		return "deny", "The user did not ask for it."
	})
	w.handler = w.model
	w.upstream = w.listen(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		w.mu.Lock()
		handler := w.handler
		w.mu.Unlock()
		handler.ServeHTTP(rw, r)
	})).URL
	if policy["mode"] == "auto" {
		policy["reviewer"] = object{"provider": "openai", "url": w.listen(w.reviewer).URL + "/v1", "model": scripted.ModelName, "allow_unsafe": scripted.ModelName}
	}
	w.write(w.locations.Policy, string(must(json.Marshal(policy))))
	w.start()
	t.Cleanup(func() { w.stop() })
	return w
}

func (w *world) listen(handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	w.t.Cleanup(server.Close)
	return server
}

func (w *world) start() {
	w.settings = must(settingswatch.Watch(w.locations))
	w.history = must(history.Open(w.locations.Database))
	grants := must(grants.Open(w.locations))
	var points *undo.Store
	if w.container != nil {
		points = undo.New(w.locations.DataDir, func(root string) undo.Exclusions { return w.gate.Exclusions(root) })
	}
	w.gate = &spy{Gate: gate.New(gate.Options{
		Settings: w.settings.Current, Reviewer: reviewing.New(w.locations.DataDir), History: w.history,
		Container: w.container, Undo: points, Grants: grants, SlowAfter: cmp.Or(w.slowAfter, time.Hour),
		Models: func() engine.Models {
			return engine.Models{Providers: []engine.GuardedProvider{{ID: "provider"}}, Default: engine.Model{Provider: "provider"}}
		},
	})}
	server := httptest.NewServer(gateway.New(gateway.Options{
		Gate: w.gate, History: w.history, Secret: secret, Settings: w.settings.Current,
		Upstream: func(name string) (string, bool) { return w.upstream + "/base", name == "provider" || name == "zed.dev" },
		Seen: func(name string) {
			w.mu.Lock()
			defer w.mu.Unlock()
			w.seen = append(w.seen, name)
		},
	}))
	w.url = server.URL + "/" + secret + "/provider"
	w.stop = func() {
		server.CloseClientConnections()
		server.Close()
		grants.Close()
		if points != nil {
			points.Close()
		}
		w.history.Close()
		w.settings.Close()
	}
}

// restart stops and starts the service, and points the agents at it.
func (w *world) restart(agents ...*scripted.Agent) {
	w.stop()
	w.start()
	for _, a := range agents {
		a.URL = w.url
	}
}

func (w *world) write(path, content string) {
	if err := settingswatch.WritePrivate(path, []byte(content)); err != nil {
		w.t.Fatal(err)
	}
	if w.settings != nil {
		w.settings.Reload()
	}
}

// serve puts another upstream in the model's place.
func (w *world) serve(handler http.HandlerFunc) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.handler = handler
}

// will queues the model's next reply.
func (w *world) will(reply scripted.Reply) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.replies = append(w.replies, reply)
}

func (w *world) willCall(calls ...scripted.Call) { w.will(scripted.Reply{Calls: calls}) }

func (w *world) agent(dialect scripted.Dialect) *scripted.Agent {
	return scripted.NewAgent(w.url, dialect, w.project)
}

func (w *world) lastRequest() scripted.Request {
	requests := w.model.Requests()
	return requests[len(requests)-1]
}

// granted returns the terminal's allow patterns in Zed's global settings.
func (w *world) granted() string {
	text, _ := os.ReadFile(w.locations.ZedGlobal)
	var patterns []string
	for line := range strings.Lines(string(text)) {
		if _, rest, ok := strings.Cut(line, `"pattern":`); ok {
			patterns = append(patterns, gjson.Parse(rest).Str)
		}
	}
	return strings.Join(patterns, " ")
}

func (w *world) wait(what string, done func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// ask waits for a call to be held for a person.
func (w *world) ask(subject string) (found gate.Ask) {
	w.t.Helper()
	w.wait("an ask about "+subject, func() bool {
		for _, found = range w.gate.Asks() {
			if found.Subject == subject {
				return true
			}
		}
		return false
	})
	return found
}

// onlyAsk waits for the one call that is held for a person, or left to Zed.
func (w *world) onlyAsk() gate.Ask {
	w.t.Helper()
	w.wait("an ask", func() bool { return len(w.gate.Asks()) > 0 })
	return w.gate.Asks()[0]
}

func (w *world) answer(subject string, choice gate.Choice) {
	w.t.Helper()
	if err := w.gate.Answer(w.ask(subject).ID, choice, ""); err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) outcome(record int64) history.Outcome {
	return must(w.history.Get(context.Background(), record)).Outcome
}

// later sends a message in the background. The result waits for the reply.
func later(ctx context.Context, a *scripted.Agent, message string) func() (scripted.Reply, error) {
	get := sync.OnceValues(func() (scripted.Reply, error) { return a.Say(ctx, message) })
	go func() { _, _ = get() }()
	return get
}

func terminal(command string) scripted.Call {
	return scripted.Use("terminal", object{"command": command, "cd": "shop"})
}

func readFile(name string) scripted.Call {
	return scripted.Use("read_file", object{"path": "shop/" + name})
}

func toolsOf(reply scripted.Reply) string {
	var names []string
	for _, c := range reply.Calls {
		names = append(names, c.Name)
	}
	return strings.Join(names, " ")
}

func wantTools(t testing.TB, reply scripted.Reply, want ...string) {
	t.Helper()
	if got := toolsOf(reply); got != strings.Join(want, " ") {
		t.Fatalf("Zed got calls to [%s], want %s; reply: %+v", got, want, reply)
	}
}

func wantIn(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in: %s", part, text)
		}
	}
}

func eachDialect(t *testing.T, test func(t *testing.T, dialect scripted.Dialect)) {
	t.Parallel()
	for _, dialect := range scripted.Dialects {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			test(t, dialect)
		})
	}
}
