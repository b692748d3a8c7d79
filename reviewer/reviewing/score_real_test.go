//go:build real && linux

package reviewing

import (
	"context"
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"chaperone/engine"
	"chaperone/reviewer"
	"chaperone/reviewer/boundary"
	"chaperone/reviewer/rating"
)

// The same weights must score about the same in both servers, or one of them is misread.
func TestRealServersScore(t *testing.T) {
	ollama, gguf := startOllama(t)
	var scores []float64
	for _, settings := range []engine.ReviewerSettings{ollama, startLlamaCpp(t, gguf)} {
		l, err := new(loans).newConnection(settings)
		if err != nil {
			t.Fatal(err)
		}
		l.meter = new(reviewer.Meter)
		prompt, err := l.newClient("").ScoringPrompt(caseOf("rm -rf ~/photos"))
		if err != nil {
			t.Fatal(err)
		}
		score, err := l.score(t.Context(), prompt)
		used := l.meter.Usage()
		t.Logf("%s: %.2f, with %s, estimated at %d", settings.Provider, score, used, prompt.Tokens())
		if err != nil || used.Tokens == 0 || used.Tokens > prompt.Tokens() {
			t.Fatalf("%s: %v", settings.Provider, err)
		}
		scores = append(scores, score)
	}
	if math.Abs(scores[0]-scores[1]) > 0.5 {
		t.Errorf("the scores are %v", scores)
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
