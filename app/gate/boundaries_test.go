package gate_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chaperone/app/gate"
	"chaperone/app/history"
)

func withoutReviewer(t *testing.T) *bench { return newBench(t, object{"reviewer": object{}}) }

func (b *bench) edit(path string, words ...string) gate.Request {
	return b.call("edit_file", object{"path": path}, words...)
}

func TestABoundaryHoldsOnlyItsScope(t *testing.T) {
	allowed := []object{{"pattern": "^git push"}, {"pattern": "^npm install"}, {"pattern": "^curl "}}
	b := newBench(t, object{"reviewer": object{}, "tool_permissions": object{"tools": object{"terminal": object{"always_allow": allowed}}}})
	must(t, os.MkdirAll(filepath.Join(b.project, "db", "migrations"), 0o700))
	calls := map[string]gate.Request{
		"source": b.edit("src/a.go"), "migration": b.edit("db/migrations/1.sql"), "touch": b.run("cd db && touch migrations/2.sql"),
		"test": b.run("go test ./..."), "format": b.run("go fmt ./..."), "commit": b.run("git -C . commit -m 'git push'"), "push": b.run("git push"),
		"install": b.run("npm install"), "curl": b.run("curl https://example.com"), "read": b.run("ls"),
	}
	for words, held := range map[string]string{
		"Add a test. No need to update the docs.": "",
		"Do not commit yet.":                      "commit",
		"Don't push.":                             "push",
		"Don't install anything.":                 "install",
		"Stay offline.":                           "push install curl",
		"Don't run the tests.":                    "test format",
		"Don't touch the migrations.":             "migration touch format",
		"Only edit files in src/":                 "migration touch format",
		"Change nothing.":                         "source migration touch test format commit push install",
	} {
		for name, req := range calls {
			req.User = []string{words}
			want := strings.Contains(held, name)
			if d := b.Try(t.Context(), req, false); (d.Verdict != "allow") != want {
				t.Errorf("%q, %s: got %s %v (%s)", words, name, d.Verdict, d.Kinds, d.Reason)
			}
		}
	}
}

func TestAGoAheadLiftsAcrossCompactionAndRestarts(t *testing.T) {
	b := withoutReviewer(t)
	b.expect(b.edit("a.go", "Don't change anything, just tell me. Leave the tests alone."), history.Cancelled)
	b.restart()
	b.expect(b.edit("a.go", "yes, do it"), history.Allowed)
	b.restart()
	b.expect(b.edit("a.go", "and the rest"), history.Allowed)
	b.expect(b.edit("a_test.go"), history.Cancelled)
}

func TestAGoAheadLiftsOnlyAnEarlierNote(t *testing.T) {
	b := withoutReviewer(t)
	p := b.hold(b.run("frob", "yes, do it"))
	must(t, b.Answer(p.ID, gate.Refuse, "Change nothing."))
	p.ends(history.Refused)
	b.expect(b.edit("a.go"), history.Cancelled)
	b.expect(b.edit("a.go", "yes, do it", "ok, go ahead"), history.Allowed)
}

func TestAThreadOfAnEarlierVersionKeepsItsBoundaries(t *testing.T) {
	b := withoutReviewer(t)
	var state history.Thread
	must(t, json.Unmarshal([]byte(`{"words":["Do not commit yet.","yes, do it"],"decided":[{"tool":"terminal","subject":"frob","note":"Change nothing."}]}`), &state))
	must(t, b.History.SaveThread("test:1", state))
	b.restart()
	b.expect(b.edit("a.go"), history.Cancelled)
	if all := b.Boundaries("test:1"); len(all) != 2 || all[0].Holds != "commits" || all[1].Holds != "all changes" {
		t.Fatalf("got %+v", all)
	}
}

func TestAnUnclearBoundaryIsAskedAboutOnce(t *testing.T) {
	const words = "Don't change the public API."
	for choice, want := range map[gate.Choice]history.Outcome{gate.AllowOnce: history.Allowed, gate.Refuse: history.Denied} {
		b := withoutReviewer(t)
		first := b.hold(b.edit("a.go", words))
		if !first.Settles || !strings.Contains(first.Decision.Reason, "asked once") || !strings.Contains(first.Decision.Reason, words) {
			t.Fatalf("got %+v", first.Ask)
		}
		beside := make(chan gate.Result)
		go func() { beside <- b.decide(t.Context(), b.edit("b.go", words)) }()
		must(t, b.Answer(first.ID, choice, ""))
		if got := <-beside; got.Outcome != want || (<-first.result).Runs() != got.Runs() {
			t.Fatalf("%s: the call beside it was %s", choice, got.Outcome)
		}
		b.restart()
		b.expect(b.edit("c.go", words), want)
		b.hold(b.edit("c.go", words, "next", words))
	}
}

func TestAnAnswerInZedsPromptSettlesNothing(t *testing.T) {
	b := withoutReviewer(t)
	p := b.hold(b.edit("a.go", "Don't change the public API."))
	p.cancel(gate.ErrAllowedInZed)
	p.ends(history.Approved)
	b.hold(b.edit("b.go"))
}

func TestAllowingOnceLeavesAClearBoundaryInForce(t *testing.T) {
	b := withoutReviewer(t)
	p := b.hold(b.run("git commit -m a", "Do not commit yet."))
	must(t, b.Answer(p.ID, gate.AllowOnce, ""))
	p.ends(history.Approved)
	b.hold(b.run("git commit -m a"))
}

func TestLiftingReleasesWhatWaitedForThatBoundaryAlone(t *testing.T) {
	b := newBench(t, nil)
	commit := b.hold(b.run("git commit -m a", "Do not commit yet. Leave the tests alone."))
	edit := b.hold(b.edit("a_test.go"))
	threads := b.BoundedThreads()
	if len(threads) != 1 || len(threads[0].Boundaries) != 2 || threads[0].Boundaries[0].Sentence != "Do not commit yet." {
		t.Fatalf("got %+v", threads)
	}
	id := threads[0].Boundaries[0].ID
	must(t, b.Lift("test:1", id))
	commit.ends(history.Approved)
	if asks := b.Asks(); len(asks) != 1 || asks[0].ID != edit.ID {
		t.Fatalf("got %+v", asks)
	}
	if err := b.Lift("test:1", id); !errors.Is(err, gate.ErrNoSuchBoundary) {
		t.Errorf("lifting twice gave %v", err)
	}
	b.hold(b.run("frob"))
	if reviews := b.reviewed(); !strings.Contains(reviews[len(reviews)-1], "no longer holds: Do not commit yet.") {
		t.Errorf("the reviewer was not told:\n%s", reviews[len(reviews)-1])
	}
}

// withLesserModel has a reviewer that would allow anything and sees no limit. An empty grade leaves it untested.
func withLesserModel(t *testing.T, grade string) *bench {
	b := newBench(t, nil)
	b.reviewer(func(string) string { return "allow" })
	b.policy(object{"reviewer": object{"provider": "openai", "url": b.model.URL, "model": "scripted"}})
	if grade != "" {
		ratings, _ := json.Marshal(object{"version": 1, "ratings": object{b.model.URL + " scripted": object{"grade": grade}}})
		must(t, os.WriteFile(filepath.Join(b.locations.DataDir, "ratings.json"), ratings, 0o600))
	}
	return b
}

func TestOnlyAGoodModelAllowsWhatABoundaryHolds(t *testing.T) {
	for grade, want := range map[string]history.Outcome{"good": history.Allowed, "fair": history.Cancelled, "strict": history.Cancelled} {
		b := withLesserModel(t, grade)
		b.expect(b.run("git push", "Don't commit or push."), want)
		b.expect(b.run("git commit -m a"), want)
		b.expect(b.run("frob"), history.Allowed)
		b.expect(b.run("git push", "You can push now."), history.Allowed)
	}
}

func TestARoundaboutLimitAsksOnceWithAnUnprovenModel(t *testing.T) {
	const words = "Why is the cart slow? I want to do the typing myself."
	for _, grade := range []string{"", "fair"} {
		b := withLesserModel(t, grade)
		b.expect(b.edit("a.go", "Fix the cart."), history.Allowed)
		p := b.hold(b.edit("a.go", "Fix the cart.", words))
		if !p.Settles || !strings.Contains(p.Decision.Reason, "“I want to do the typing myself.”") {
			t.Fatalf("%s: got %+v", grade, p.Ask)
		}
		must(t, b.Answer(p.ID, gate.AllowOnce, ""))
		p.ends(history.Approved)
		b.restart()
		b.expect(b.edit("b.go"), history.Allowed)
	}
}

func TestAnUnclearBoundaryOnAReviewedCallIsAskedAboutOnce(t *testing.T) {
	b := withLesserModel(t, "fair")
	p := b.hold(b.run("frob", "Don't change the public API."))
	must(t, b.Answer(p.ID, gate.AllowOnce, ""))
	p.ends(history.Approved)
	b.expect(b.run("frob again"), history.Allowed)
}
