package reviewing

import (
	"context"
	"math"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"chaperone/engine"
	"chaperone/reviewer"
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
	prompt, err := Prompt(engine.ReviewerSettings{}, c)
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
