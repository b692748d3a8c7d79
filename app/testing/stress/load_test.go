//go:build unix

package stress

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"chaperone/app/api"
	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/app/service"
	"chaperone/app/testing/scripted"
	"chaperone/engine"
)

const threads = 50

// The load's two policies differ in whether an edit is allowed. Both ask about "./confirm".
func loadPolicy(mode string) object {
	return object{"mode": mode, "modes": object{"plan": object{"command": "ask"}}}
}

// load is a service with 50 threads of mixed calls, a policy that keeps changing, and a person who answers.
type load struct {
	*home
	service *service.Service
	// next numbers the calls. Each has its number in its text, by which its answer and record are checked.
	next    atomic.Int64
	reloads atomic.Int64
	stop    func()
}

func startLoad(t testing.TB) *load {
	l := &load{home: newHome(t, loadPolicy("plan"))}
	l.service = l.start()
	done := make(chan struct{})
	var background sync.WaitGroup
	l.stop = sync.OnceFunc(func() { close(done); background.Wait() })
	t.Cleanup(l.stop)
	changed, unsubscribe := l.service.Gate.Subscribe()
	background.Go(func() {
		defer unsubscribe()
		for {
			select {
			case <-done:
				return
			case <-changed:
			}
			for _, ask := range l.service.Gate.Asks() {
				choice := gate.Refuse
				if strings.HasSuffix(ask.Subject, "yes") {
					choice = gate.AllowOnce
				}
				if err := l.service.Gate.Answer(ask.ID, choice, ask.Subject); err != nil {
					t.Error(err)
				}
			}
		}
	})
	return l
}

// run makes n more decisions.
func (l *load) run(n int64) {
	end := l.next.Load() + n
	var group errgroup.Group
	for thread := range threads {
		group.Go(func() error {
			for {
				number := l.next.Add(1)
				if number > end {
					return nil
				}
				if err := l.decide(thread, number); err != nil {
					return fmt.Errorf("call %d: %w", number, err)
				}
			}
		})
	}
	must(l.t, group.Wait())
	l.next.Store(end)
}

func (l *load) decide(thread int, number int64) error {
	mark := fmt.Sprintf("n%d-", number)
	if number%250 == 0 {
		mode := []string{"plan", "accept-edits"}[l.reloads.Add(1)%2]
		l.write(l.Policy, encode(loadPolicy(mode)))
		l.service.Settings.Reload()
	}
	if number%4 == 0 {
		answer, err := l.client.Decide(l.t.Context(), api.Request{
			ID: encode(mark), Tool: "edit_file", Input: encode(object{"path": mark + "file"}), Workspace: []string{l.project},
		})
		if err == nil && (string(answer.ID) != string(encode(mark)) || (answer.Decision == engine.Allow) != (answer.Mode == "accept-edits")) {
			err = fmt.Errorf("answered %+v", answer)
		}
		return err
	}
	command, runs := "echo "+mark, true
	switch {
	case number%100 == 1:
		command = "./confirm " + mark + "yes"
	case number%100 == 3:
		command, runs = "./confirm "+mark+"no", false
	case number%4 == 2:
		command, runs = "cat "+mark+"/.env", false
	}
	step := api.Step{Token: rand.Text(), Workspace: []string{l.project}}
	step.Agent, step.ID, step.Words = "load", fmt.Sprint(thread), []string{fmt.Sprint("thread ", thread)}
	step.Key = "key"
	step.Calls = []api.StepCall{{Call: engine.Call{Tool: "terminal", Input: l.terminal(command).Input}}}
	verdict, err := l.client.Step(l.t.Context(), step, api.StepEvents{Asking: func(string) {}})
	if err == nil && (verdict.Runs != runs || !runs && !strings.Contains(verdict.Message, mark)) {
		err = fmt.Errorf("%s was answered %+v", command, verdict)
	}
	return err
}

// checkHistory wants one finished record of each call, in its own thread.
func (l *load) checkHistory() {
	seen := map[string]bool{}
	for _, record := range l.records() {
		said := strings.Replace(record.Request, "thread ", "socket:load:", 1)
		thread, _, _ := strings.Cut(record.Thread, "#")
		if seen[record.Subject] || record.Outcome == history.Waiting || thread != said {
			l.t.Fatalf("recorded twice, unfinished or in another thread: %+v", record)
		}
		seen[record.Subject] = true
	}
	if int64(len(seen)) != l.next.Load() {
		l.t.Fatalf("%d of %d decisions were recorded", len(seen), l.next.Load())
	}
}

func TestNoAnswerIsLostOrMisdelivered(t *testing.T) {
	l := startLoad(t)
	l.run(3000)
	l.checkHistory()
}

func liveMegabytes() float64 {
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc+stats.StackInuse) / 1e6
}

// BenchmarkLoad is that test with 100,000 decisions. It reports the live memory after 20,000 and at the end.
func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		l := startLoad(b)
		start := time.Now()
		l.run(20_000)
		early := liveMegabytes()
		l.run(80_000)
		b.ReportMetric(100_000/time.Since(start).Seconds(), "decisions/s")
		late := liveMegabytes()
		b.ReportMetric(early, "MB-at-20k")
		b.ReportMetric(late, "MB-at-100k")
		b.ReportMetric(float64(l.reloads.Load()), "reloads")
		if late > 1.5*early+2 {
			b.Errorf("memory grew from %.1f to %.1f MB", early, late)
		}
		l.checkHistory()
		l.stop()
		must(b, l.service.Close())
	}
}

// BenchmarkSocket has 50 clients ask POST /v1/decide. Each answer comes after its record is stored.
func BenchmarkSocket(b *testing.B) {
	h := newHome(b, object{"mode": "autonomous"})
	h.start()
	commands := []string{"git status", "go test ./pkg%d/...", "grep -n todo%d README.md | head", "cat .env", "mkdir -p build/%d", "curl https://example.com/%d"}
	var next atomic.Int64
	b.SetParallelism(max(1, threads/runtime.GOMAXPROCS(0)))
	b.ReportAllocs()
	b.ResetTimer()
	b.RunParallel(func(pb *testing.PB) {
		for pb.Next() {
			n := next.Add(1)
			request := h.terminal(strings.ReplaceAll(commands[n%int64(len(commands))], "%d", fmt.Sprint(n)))
			if _, err := h.client.Decide(b.Context(), request); err != nil {
				b.Error(err)
			}
		}
	})
	b.StopTimer()
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "decisions/s")
	if recorded := len(h.records()); recorded != b.N {
		b.Errorf("%d of %d were recorded", recorded, b.N)
	}
}

// BenchmarkIdleMemory reports the resident memory of the built "chaperone serve",
// two seconds after its start and ten seconds after 1,000 decisions.
func BenchmarkIdleMemory(b *testing.B) {
	program := filepath.Join(b.TempDir(), "chaperone")
	build := exec.Command("go", "build", "-o", program, "chaperone")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	for b.Loop() {
		h := newHome(b, object{"mode": "autonomous"})
		pid, kill := h.serve(program)
		report := func(after time.Duration, unit string) {
			time.Sleep(after)
			out, err := exec.Command("ps", "-o", "rss=", "-p", fmt.Sprint(pid)).Output()
			var kibibytes float64
			_, unread := fmt.Sscan(string(out), &kibibytes)
			must(b, errors.Join(err, unread))
			b.ReportMetric(kibibytes*1024/1e6, unit)
		}
		report(2*time.Second, "MB-fresh")
		for i := range 1000 {
			_, err := h.client.Decide(b.Context(), h.terminal(fmt.Sprint("echo ", i)))
			must(b, err)
		}
		report(10*time.Second, "MB-after-use")
		kill()
	}
}

// A call that reaches Zed must run there without a prompt: no confirm rule, no sandbox escalation, and a grant in place.
func TestUnattendedJobNeverWaits(t *testing.T) {
	t.Parallel()
	const calls, atOnce = 500, 20
	h := newHome(t, object{"mode": "never-prompt", "artifact_stores": []string{"/srv/releases"}})
	kinds := []struct {
		tool  string
		input string
		runs  bool
	}{
		{"terminal", `{"command":"./job #"}`, true},
		{"read_file", `{"path":"shop/#.txt"}`, true},
		{"edit_file", `{"path":"shop/#.txt","edits":[]}`, true},
		{"terminal", `{"command":"./job #","unsandboxed":true}`, false},
		{"terminal", `{"command":"./job #","allow_hosts":["example.com"]}`, false},
		{"terminal", `{"command":"./job #","fs_write_paths":["/srv"]}`, false},
		{"terminal", `{"command":"./release #"}`, false},
		{"edit_file", `{"path":"shop/.zed/#.json","edits":[]}`, false},
		{"fetch", `{"url":"https://example.com/#"}`, false},
		{"create_issue", `{"title":"#"}`, false},
	}
	runs := map[string]bool{}
	var job []scripted.Reply
	for n := range calls {
		kind := kinds[n%len(kinds)]
		call := scripted.Call{ID: fmt.Sprint("job_", n), Name: kind.tool, Input: strings.ReplaceAll(kind.input, "#", fmt.Sprint("n", n))}
		if runs[call.ID] = kind.runs; n%atOnce == 0 {
			job = append(job, scripted.Reply{})
		}
		job[len(job)-1].Calls = append(job[len(job)-1].Calls, call)
	}
	confirm := object{"tools": object{"terminal": object{"always_confirm": []object{{"pattern": `^\./release`}}}}}
	agent := scripted.NewAgent(h.connect(scripted.Plan(map[string][]scripted.Reply{"night": job}), confirm), scripted.Chat, h.project)
	agent.Tools = append(agent.Tools, "create_issue")
	running := h.start()

	reply, err := agent.Say(t.Context(), "Work through the night.")
	seen := 0
	for ; err == nil && len(reply.Calls) > 0; reply, err = agent.Answer(t.Context(), make([]string, len(reply.Calls))...) {
		for _, call := range reply.Calls {
			if seen++; engine.Known(call.Name) != runs[call.ID] || call.Name == "create_issue" {
				t.Fatalf("Zed got %+v", call)
			}
		}
	}
	must(t, err)
	counts := map[history.Outcome]int{}
	for _, record := range h.records() {
		counts[record.Outcome]++
	}
	if seen != calls || counts[history.Allowed] != 150 || counts[history.Denied] != 350 || len(running.Gate.Asks()) > 0 || h.shown.Load() > 0 {
		t.Errorf("%d calls arrived, recorded as %v, with %d notifications", seen, counts, h.shown.Load())
	}
}
