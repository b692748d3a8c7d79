package acp

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"chaperone/app/api"
	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/app/testing/testkit"
	"chaperone/engine"
	"chaperone/reviewer/reviewing"
	"chaperone/settingswatch"
)

var must, eventually = testkit.Must, testkit.Eventually

func write(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

// service is the real gate and history behind the real socket.
type service struct {
	*gate.Gate
	t        testing.TB
	at       settingswatch.Locations
	settings atomic.Pointer[settingswatch.Snapshot]
	server   *api.Server
}

func startService(t testing.TB, at settingswatch.Locations, policy string) *service {
	t.Helper()
	s := &service{t: t, at: at}
	s.setPolicy(policy)
	must(t, os.MkdirAll(at.DataDir, 0o700))
	store, err := history.Open(at.Database)
	must(t, err)
	t.Cleanup(func() { store.Close() })
	s.Gate = gate.New(gate.Options{Settings: s.settings.Load, Reviewer: reviewing.New(at.DataDir), History: store})
	s.listen()
	return s
}

func (s *service) listen() {
	listener, err := api.Listen(s.at.Socket)
	must(s.t, err)
	server := api.NewServer(api.Options{Gate: s.Gate, Policy: func() *engine.Policy { return s.Policy() }})
	go func() { _ = server.Serve(listener) }()
	s.server = server
	s.t.Cleanup(func() { server.Close() })
}

func (s *service) setPolicy(policy string) {
	s.t.Helper()
	write(s.t, s.at.Policy, policy)
	snapshot := settingswatch.Load(s.at)
	if len(snapshot.Problems) > 0 {
		s.t.Fatal(snapshot.Problems)
	}
	s.settings.Store(snapshot)
}

// waiting gives the ask that a notification would show.
func (s *service) waiting() gate.Ask {
	s.t.Helper()
	var asks []gate.Ask
	eventually(s.t, "an ask", func() bool { asks = s.Asks(); return len(asks) > 0 })
	return asks[0]
}

// records lists the decisions, newest first.
func (s *service) records() []history.Record {
	s.t.Helper()
	page, err := s.History.Query(s.t.Context(), history.Filter{})
	must(s.t, err)
	return page.Records
}

// peer plays Zed or an agent.
type peer struct {
	t   testing.TB
	out io.WriteCloser
	// serve, if set, sees each message first, and reports whether it has dealt with it.
	serve func(message) bool

	mu     sync.Mutex
	all    []message
	unread []message
	ended  bool
	lastID int
}

func (p *peer) listen(in io.Reader) {
	_ = readLines(in, func(line string) {
		m := parse(line)
		served := p.serve != nil && p.serve(m)
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.all = append(p.all, m); !served {
			p.unread = append(p.unread, m)
		}
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.ended = true
}

func (p *peer) send(line string) { _, _ = io.WriteString(p.out, line+"\n") }

// ask sends a request and returns its ID.
func (p *peer) ask(method string, params object) string {
	p.mu.Lock()
	id := fmt.Sprint(p.lastID)
	p.lastID++
	p.mu.Unlock()
	p.send(request(id, method, params))
	return id
}

// next waits for a message that matches, and takes it.
func (p *peer) next(what string, matches func(message) bool) (m message) {
	p.t.Helper()
	found := false
	eventually(p.t, what, func() bool {
		p.mu.Lock()
		defer p.mu.Unlock()
		if i := slices.IndexFunc(p.unread, matches); i >= 0 {
			m, found = p.unread[i], true
			p.unread = slices.Delete(p.unread, i, i+1)
		}
		return found || p.ended
	})
	if !found {
		p.t.Fatalf("the connection ended before %s", what)
	}
	return m
}

func (p *peer) reply(id string) message {
	p.t.Helper()
	return p.next("the reply to "+id, func(m message) bool { return m.method == "" && m.id == id })
}

func (p *peer) gets(method string) message {
	p.t.Helper()
	return p.next(method, func(m message) bool { return m.method == method })
}

// lines gives the lines so far that contain text.
func (p *peer) lines(text string) []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	var lines []string
	for _, m := range p.all {
		if strings.Contains(m.line, text) {
			lines = append(lines, m.line)
		}
	}
	return lines
}

func typed(session, text string) object {
	return object{"sessionId": session, "prompt": []object{{"type": "text", "text": text}}}
}

// choose answers an ask with its first option of that kind.
func (p *peer) choose(ask message, kind string) {
	p.send(success(ask.id, selected(ask.params.Get(`options.#(kind=="`+kind+`")`))))
}

func texts(list gjson.Result) (values []string) {
	for _, item := range list.Array() {
		values = append(values, item.String())
	}
	return values
}
