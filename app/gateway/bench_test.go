package gateway_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"chaperone/app/testing/scripted"
)

// longThread gives an agent a history of about the given size, with a denied call in it.
func longThread(w *world, a *scripted.Agent, size int) {
	w.willCall(readFile(".env"))
	must(a.Say(w.t.Context(), "tidy the code"))
	source := strings.Repeat("\tif err := run(\"step\"); err != nil {\n\t\treturn err\n\t}\n", 80)
	for i := range size / len(source) {
		call := readFile(fmt.Sprint(i, ".go"))
		call.ID = fmt.Sprint("past_", i)
		a.History = append(a.History, scripted.Entry{Reply: scripted.Reply{Text: "Reading on.", Calls: []scripted.Call{call}}, Results: []string{source}})
	}
}

// replay makes the provider answer at once with a reply that was written beforehand.
func replay(w *world, a *scripted.Agent, reply scripted.Reply) {
	recorded := httptest.NewRecorder()
	w.will(reply)
	w.model.ServeHTTP(recorded, must(a.NewRequest(w.t.Context())))
	w.serve(func(rw http.ResponseWriter, r *http.Request) {
		must(io.Copy(io.Discard, r.Body))
		_, _ = rw.Write(recorded.Body.Bytes())
	})
}

// timeTo sends a request, and returns how long it took until some text had arrived.
func timeTo(b *testing.B, url, body, text string) (took time.Duration) {
	start := time.Now()
	response, err := http.DefaultClient.Do(post(url, body))
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	var got strings.Builder
	for buffer := make([]byte, 4096); err == nil && !strings.Contains(got.String(), text); took = time.Since(start) {
		var n int
		n, err = response.Body.Read(buffer)
		got.Write(buffer[:n])
	}
	if !strings.Contains(got.String(), text) {
		b.Fatalf("no %q in %s", text, &got)
	}
	must(io.Copy(io.Discard, response.Body))
	return took
}

// compare takes turns between a direct connection and the gateway, and reports their medians.
func compare(b *testing.B, w *world, a *scripted.Agent, text string, before func(round int)) {
	request := must(a.NewRequest(b.Context()))
	url, body := request.URL.String(), string(must(io.ReadAll(request.Body)))
	var direct, guarded []time.Duration
	for b.Loop() {
		before(len(direct))
		direct = append(direct, timeTo(b, strings.Replace(url, w.url, w.upstream, 1), body, text))
		guarded = append(guarded, timeTo(b, url, body, text))
	}
	slices.Sort(direct)
	slices.Sort(guarded)
	middle := len(direct) / 2
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(direct[middle].Seconds()*1000, "direct-ms")
	b.ReportMetric((guarded[middle]-direct[middle]).Seconds()*1000, "added-ms")
}

func BenchmarkFirstText(b *testing.B) {
	for _, dialect := range scripted.Dialects {
		for _, size := range []int{100 << 10, 800 << 10} {
			b.Run(fmt.Sprintf("%s/%dKB", dialect, size>>10), func(b *testing.B) {
				w := newWorld(b, object{"mode": "auto"})
				a := w.agent(dialect)
				longThread(w, a, size)
				replay(w, a, scripted.Reply{Text: "¶ And now the rest."})
				compare(b, w, a, "¶", func(int) {})
			})
		}
	}
}

func BenchmarkCallWithoutGrant(b *testing.B) {
	w := newWorld(b, object{"mode": "auto"})
	a := w.agent(scripted.Anthropic)
	longThread(w, a, 100<<10)
	replay(w, a, scripted.Reply{Calls: []scripted.Call{readFile("README.md")}})
	compare(b, w, a, `"read_file"`, func(int) {})
}

// BenchmarkCallWithGrant runs without a Zed that reads the grant. BenchmarkRealGrants in app/testing/e2e has one.
func BenchmarkCallWithGrant(b *testing.B) {
	w := newWorld(b, object{"mode": "autonomous"})
	a := w.agent(scripted.Anthropic)
	longThread(w, a, 100<<10)
	compare(b, w, a, `"terminal"`, func(round int) {
		replay(w, a, scripted.Reply{Calls: []scripted.Call{terminal(fmt.Sprint("echo ", round))}})
	})
}
