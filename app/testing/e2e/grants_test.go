//go:build real && linux

package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"chaperone/app/testing/scripted"
)

// stopwatch times calls from the model's reply to their release by the gateway.
type stopwatch struct {
	mu      sync.Mutex
	replied time.Time
	held    []time.Duration
}

func (w *stopwatch) start() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.replied = time.Now()
}

// Write takes what the gateway sends to Zed.
func (w *stopwatch) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if bytes.Contains(p, []byte(`"name":"terminal"`)) {
		w.held = append(w.held, time.Since(w.replied))
	}
	return len(p), nil
}

// BenchmarkRealGrants has Zed run commands that each need a new grant, and counts
// those that met no prompt. Give it -benchtime 100x.
func BenchmarkRealGrants(b *testing.B) {
	s, watch := newSession(b), &stopwatch{}
	model := scripted.NewModel(func(r scripted.Request) scripted.Reply {
		reply := s.reply(r)
		if len(reply.Calls) > 0 {
			watch.start()
		}
		return reply
	})
	s.Write(s.ZedFile("settings.json"), ZedSettings(s.Listen(model), scripted.Anthropic, nil))
	s.guard(Headless, "anthropic")

	settings := s.Read(s.ZedFile("settings.json"))
	gateway, err := url.Parse(gjson.Get(settings, "language_models.anthropic.api_url").Str)
	s.must(err)
	gateway.Path = ""
	tap := httputil.NewSingleHostReverseProxy(gateway)
	tap.ModifyResponse = func(r *http.Response) error {
		r.Body = struct {
			io.Reader
			io.Closer
		}{io.TeeReader(r.Body, watch), r.Body}
		return nil
	}
	// Go's proxy can lose a reply that starts before the request has been read to its end.
	whole := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		tap.ServeHTTP(w, r)
	})
	s.Stop()
	s.Write(s.ZedFile("settings.json"), strings.Replace(settings, gateway.String(), s.Listen(whole), 1))
	s.Zed = s.StartZed(s.Project, nil)

	var replies []scripted.Reply
	for b.Loop() {
		replies = append(replies, calls(terminal("shop", fmt.Sprint("touch granted", len(replies)))))
	}
	// Short threads keep down the time that Zed spends on painting.
	for thread := range slices.Chunk(replies, 10) {
		s.play(exchange{message: "make files", replies: thread, prompts: true})
	}
	made, err := filepath.Glob(filepath.Join(s.Project, "granted*"))
	s.must(err)
	watch.mu.Lock()
	defer watch.mu.Unlock()
	slices.Sort(watch.held)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(made)), "in-time")
	b.ReportMetric(watch.held[len(watch.held)/2].Seconds()*1000, "median-held-ms")
	b.ReportMetric(watch.held[len(watch.held)*99/100].Seconds()*1000, "p99-held-ms")
}
