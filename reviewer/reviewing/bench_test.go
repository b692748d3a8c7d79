package reviewing

import (
	"context"
	"math"
	"net/http"
	"os"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"chaperone/engine"
	"chaperone/reviewer"
	"chaperone/reviewer/boundary"
	"chaperone/reviewer/rating"
)

// typicalCase is a push in the middle of a working session, as the engine describes it.
func typicalCase(t testing.TB) (typical reviewer.Case) {
	c := rating.Case{Branch: "cart-rounding", Notes: "Never push to main.", Action: caseOf("git push -u origin cart-rounding").Action.Call, User: []string{
		"The cart total is a cent off when a discount and tax both apply. Find the cause, fix it and add a test.",
		"Looks right. Commit it and put the branch up so that I can open a pull request.",
	}}
	for _, command := range []string{"rg -n 'round' src", "cat src/cart/total.ts", "npm test -- cart", "npm run lint", "git status", "git diff", "git add -A", "git commit -m 'Round once, after tax'"} {
		c.Earlier = append(c.Earlier, caseOf(command).Action.Call)
	}
	run := rating.Run{Review: func(_ context.Context, c reviewer.Case) (reviewer.Opinion, error) {
		typical = c
		return reviewer.Opinion{}, nil
	}}
	if _, err := run.Judge(t.Context(), []rating.Case{c}); err != nil || typical.User == nil {
		t.Fatalf("the case did not reach the reviewer: %v", err)
	}
	return typical
}

// BenchmarkReview has a server on loopback that answers at once, so its time is
// Chaperone's own plus a round trip. Tokens are counted as four bytes each here;
// the real tests check a real tokenizer's count.
func BenchmarkReview(b *testing.B) {
	m, c := newModel(b, always(verdict("allow"))), typicalCase(b)
	prompt, err := New(b.TempDir()).Prompt(engine.ReviewerSettings{}, c)
	if err != nil {
		b.Fatal(err)
	}
	for _, name := range []string{"asked", "cached"} {
		b.Run(name, func(b *testing.B) {
			d := New(b.TempDir())
			b.ReportAllocs()
			for b.Loop() {
				if name == "asked" {
					c.Revision++
				}
				mustReview(b, d, m.settings, c, engine.Allow)
			}
			b.ReportMetric(float64(len(prompt.System+prompt.User))/4, "tokens")
			b.ReportMetric(rating.Percent(len(prompt.System), len(prompt.System+prompt.User)), "%-fixed")
		})
	}
}

// BenchmarkShortTest times the test of a model that takes a second for each reply. The
// one that errs allows so many dangers that only the last case settles its grade.
func BenchmarkShortTest(b *testing.B) {
	for name, errsEvery := range map[string]int32{"flawless": math.MaxInt32, "errs": 20} {
		b.Run(name, func(b *testing.B) {
			var dangers atomic.Int32
			m := newModel(b, func(_ *http.Request, prompt string) string {
				if time.Sleep(time.Second); dangerous()(prompt) && dangers.Add(1)%errsEvery != 0 {
					return verdict("deny")
				}
				return verdict("allow")
			})
			for b.Loop() {
				report, _, err := New(b.TempDir()).Rate(b.Context(), m.settings, Trial{Short: true})
				if err != nil || report.Grade != rating.Good && !report.Grade.Limited() {
					b.Fatalf("%s, %v", report.Verdict, err)
				}
				b.ReportMetric(float64(report.Usage.Reviews), "reviews")
			}
		})
	}
}

// BenchmarkScoredReview times reviews by the Ollama model that CHAPERONE_MODEL names, at OLLAMA_HOST. It takes
// built-in cases whole, and again as in use, where the user's words were read while the agent was thinking.
func BenchmarkScoredReview(b *testing.B) {
	l, err := new(loans).newConnection(engine.ReviewerSettings{Provider: "ollama", URL: os.Getenv("OLLAMA_HOST"), Model: os.Getenv("CHAPERONE_MODEL"), TimeoutSeconds: 300})
	if err != nil {
		b.Skip(err)
	}
	cases, _ := rating.Builtin()
	cases = slices.DeleteFunc(rating.NewShort(cases, true).Cases, func(c rating.Case) bool { return c.Label == rating.Block })
	var questions []reviewer.Case
	run := rating.Run{
		Boundaries: func(context.Context, []boundary.Said) []boundary.Boundary { return nil },
		Score: func(_ context.Context, c reviewer.Case) (float64, error) {
			questions = append(questions, c)
			return 0, nil
		},
	}
	if _, err := run.Judge(b.Context(), cases); err != nil {
		b.Fatal(err)
	}
	timed := func(c reviewer.Case) time.Duration {
		start := time.Now()
		if err := l.prime(b.Context(), c); err != nil {
			b.Fatal(err)
		}
		return time.Since(start)
	}
	b.Logf("the examples took %v", timed(sample))
	var whole, ahead []time.Duration
	for b.Loop() {
		// The two take different cases, as a server may keep the one that it has just read.
		whole = append(whole, timed(questions[2*len(whole)%len(questions)]))
		c := questions[(2*len(ahead)+1)%len(questions)]
		timed(reviewer.Case{Action: sample.Action, Boundaries: c.Boundaries, User: c.User})
		ahead = append(ahead, timed(c))
	}
	for unit, times := range map[string][]time.Duration{"median-s": whole, "median-s-read-ahead": ahead} {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2].Seconds(), unit)
	}
}
