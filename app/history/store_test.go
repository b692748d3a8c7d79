package history

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"chaperone/engine"
	"chaperone/engine/effect"
)

var noon = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openAt(t testing.TB, path string) *Store {
	t.Helper()
	s, err := Open(path)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

func newStore(t testing.TB) *Store {
	return openAt(t, filepath.Join(t.TempDir(), "my data #1 %20 données?", "history.db"))
}

func command(text string, outcome Outcome) Record {
	return Record{
		Time: noon, Thread: "t1", Subject: text, Outcome: outcome,
		Action: engine.Action{
			Call:      engine.Call{Tool: "terminal", Input: must(json.Marshal(map[string]string{"command": text}))},
			Workspace: []string{"/home/user/shop"},
		},
		Decision: engine.Decision{Verdict: engine.Allow, Mode: "auto", Step: engine.StepTable, Kinds: []effect.Kind{effect.Read}, Reason: "It only reads."},
	}
}

func TestRecordComesBackWhole(t *testing.T) {
	s := newStore(t)
	want := command("printf 'a\x00b' > \"ü\"", Waiting)
	want.Request, want.Reviewer = "write it", "small-model"
	want.Decision.Parts = []engine.PartDecision{{
		Part:    effect.Part{Text: "printf", Does: "prints", Files: []effect.Access{{Op: effect.OpReplace, Path: "/x", Written: "ü"}}},
		Verdict: engine.Ask, Rule: &engine.RuleMatch{Tool: "terminal", Pattern: "^printf"},
	}}
	want.ID = must(s.Add(want))
	want.Outcome, want.Note = Refused, "not now"
	check(t, s.Finish(want.ID, want.Outcome, want.Note))
	check(t, s.Close())

	got := must(openAt(t, s.path).Get(t.Context(), want.ID))
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(engine.Decision{})); diff != "" {
		t.Error(diff)
	}
}

func TestMalformedInputAndLongRequestAreKept(t *testing.T) {
	s := newStore(t)
	r := command("x", Denied)
	r.Action.Input = json.RawMessage(`{"command": `)
	r.Request = "a" + strings.Repeat("é", maxRequest)
	got := must(s.Get(t.Context(), must(s.Add(r))))
	if string(got.Action.Input) != `"{\"command\": "` {
		t.Errorf("input = %s", got.Action.Input)
	}
	if want := "a" + strings.Repeat("é", maxRequest/2-1) + "…"; got.Request != want {
		t.Errorf("request has %d bytes, want %d", len(got.Request), len(want))
	}
}

func TestConcurrentAddsEachGetTheirOwnID(t *testing.T) {
	s := newStore(t)
	var group sync.WaitGroup
	for worker := range 20 {
		group.Go(func() {
			for n := range 30 {
				text := fmt.Sprintf("echo %d %d", worker, n)
				if got := must(s.Get(t.Context(), must(s.Add(command(text, Allowed))))); got.Subject != text {
					t.Errorf("added %q, read %q", text, got.Subject)
				}
			}
		})
	}
	group.Wait()
	if total := must(s.Overview(t.Context())).Total; total != 600 {
		t.Errorf("total = %d", total)
	}
}

func TestOnlyTheServiceCancelsWaitingCalls(t *testing.T) {
	s := newStore(t)
	indexed := must(s.Add(command("git push", Waiting)))
	check(t, s.catchUp(t.Context()))
	fresh := must(s.Add(command("npm publish", Waiting)))
	inZed := must(s.Add(command("make deploy", InZed)))
	expect := func(s *Store, want Outcome) {
		t.Helper()
		if got := ids(t, s, Filter{Outcomes: []Outcome{want}}); !cmp.Equal(got, []int64{fresh, indexed}) {
			t.Errorf("%s: %v", want, got)
		}
		if got := must(s.Today(t.Context(), noon)); !cmp.Equal(got, Counts{want: 2, InZed: 1}) {
			t.Errorf("counts = %v", got)
		}
		if got := must(s.Get(t.Context(), inZed)).Outcome; got != InZed {
			t.Errorf("a call left to Zed became %s", got)
		}
		check(t, s.Close())
	}
	expect(must(OpenReadOnly(s.path)), Waiting)
	check(t, s.Close())
	expect(must(OpenReadOnly(s.path)), Waiting)
	expect(openAt(t, s.path), Cancelled)
}

func ids(t testing.TB, s *Store, filter Filter) []int64 {
	t.Helper()
	var found []int64
	for record, err := range s.All(t.Context(), filter) {
		check(t, err)
		found = append(found, record.ID)
	}
	return found
}

func TestThreadsSurviveARestart(t *testing.T) {
	s := newStore(t)
	want := Thread{Words: []string{"change nothing"}, Files: map[string]effect.Origin{"/a": effect.Created}, Denials: 3, Paused: true}
	check(t, s.SaveThread("t1", Thread{Streak: 1}))
	check(t, s.SaveThread("t1", want))
	check(t, s.Close())
	s = openAt(t, s.path)
	if diff := cmp.Diff(want, must(s.Thread("t1"))); diff != "" {
		t.Error(diff)
	}
	if got := must(s.Thread("other")); !cmp.Equal(got, Thread{}) {
		t.Errorf("a new thread is %+v", got)
	}
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows keeps the user's data folder private by its own means")
	}
	s := newStore(t)
	check(t, s.Close())
	check(t, os.Chmod(s.path, 0o644)) // as restored from a backup
	s = openAt(t, s.path)
	must(s.Add(command("ls", Allowed)))
	for _, path := range []string{filepath.Dir(s.path), s.path, s.path + "-wal", s.path + "-shm"} {
		if mode := must(os.Stat(path)).Mode(); mode.Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, mode)
		}
	}
}

func TestClosedReadOnlyAndMissingStores(t *testing.T) {
	s := newStore(t)
	reader := must(OpenReadOnly(s.path))
	defer reader.Close()
	check(t, s.Close())
	_, readOnly := reader.Add(command("ls", Allowed))
	_, notFound := reader.Get(t.Context(), 1)
	_, add := s.Add(command("ls", Allowed))
	_, query := s.Query(t.Context(), Filter{})
	_, missing := OpenReadOnly(s.path + "2")
	for _, c := range []struct{ got, want error }{{readOnly, ErrReadOnly}, {notFound, ErrNotFound}, {add, ErrClosed}, {query, ErrClosed}, {missing, fs.ErrNotExist}} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("got %v, want %v", c.got, c.want)
		}
	}
}

func TestAnOutcomeCanBeCorrected(t *testing.T) {
	for _, indexed := range []bool{false, true} {
		s := newStore(t)
		id := must(s.Add(command("make deploy", Allowed)))
		if indexed {
			check(t, s.catchUp(t.Context()))
		}
		check(t, s.Finish(id, InZed, "first"))
		check(t, s.Finish(id, Unknown, "second"))
		if got := must(s.Today(t.Context(), noon)); !cmp.Equal(got, Counts{Unknown: 1}) {
			t.Errorf("counts = %v", got)
		}
		for _, outcome := range Outcomes {
			if got := ids(t, s, Filter{Outcomes: []Outcome{outcome}}); (len(got) == 1) != (outcome == Unknown) {
				t.Errorf("%s finds %v", outcome, got)
			}
		}
		var table strings.Builder
		must(s.Export(t.Context(), &table, CSV, Filter{}))
		if !strings.Contains(table.String(), ",unknown,") || !strings.Contains(table.String(), ",second,") {
			t.Errorf("the export is %s", &table)
		}
	}
}

func TestLinksSurviveARestartApartFromThreads(t *testing.T) {
	s := newStore(t)
	want := map[string]Link{"lasting": {Thread: "t1"}, "brief": {Thread: "t2", Expires: noon}, "ended": {}}
	for key, link := range want {
		check(t, s.SaveLink(key, Link{Thread: "earlier"}))
		check(t, s.SaveLink(key, link))
	}
	check(t, s.Close())
	s = openAt(t, s.path)
	want["never saved"] = Link{}
	for key, link := range want {
		if got := must(s.Link(key)); !cmp.Equal(got, link) || !cmp.Equal(must(s.Thread(key)), Thread{}) {
			t.Errorf("%s is %v", key, got)
		}
	}
}
