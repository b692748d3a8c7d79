package history

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"
	"time"

	"chaperone/engine"
	"chaperone/engine/effect"
)

var (
	benchRows = flag.Int("rows", 1_000_000, "decisions in the history that BenchmarkRead reads")
	benchFile = flag.String("history", "", "keep BenchmarkRead's history in this file, and use it again")
)

// sample makes a record of the usual size, in which no two commands are alike.
func sample(random *rand.Rand, at time.Time) Record {
	text := fmt.Sprintf(pick(random,
		"git show %x --stat | head -%d", "go test ./internal/pkg%x/... -run TestCase%d -count=1", "rg -n 'handle%x' src --max-count %d",
		"sed -n 1,80p src/components/Widget%x.tsx | tail -%d", "npm run build -- --filter app-%x --concurrency %d",
	), random.Uint32(), random.IntN(500))
	r := command(text, Allowed)
	if random.IntN(20) == 0 {
		r.Outcome = pick(random, Denied, Approved, Refused)
	}
	r.Time, r.Thread = at, fmt.Sprint("zed:", at.Unix()/3600)
	r.Request = fmt.Sprintf("Fix the failing check in ticket %d and tidy up", at.Unix()/3600)
	r.Decision.Reason, r.Decision.Summary = "Auto mode allows reading.", "Reads files in the project."
	r.Decision.Parts = []engine.PartDecision{{Part: effect.Part{Text: text, Kinds: r.Decision.Kinds, Does: "reads files"}, Verdict: engine.Allow, Step: engine.StepTable}}
	return r
}

func BenchmarkAdd(b *testing.B) {
	record := sample(rand.New(rand.NewPCG(1, 2)), noon)
	for name, writersPerCPU := range map[string]int{"alone": 0, "together": 25} {
		b.Run(name, func(b *testing.B) {
			s := newStore(b)
			b.ReportAllocs()
			b.ResetTimer()
			if writersPerCPU == 0 {
				for range b.N {
					must(s.Add(record))
				}
			} else {
				b.SetParallelism(writersPerCPU)
				b.RunParallel(func(pb *testing.PB) {
					for pb.Next() {
						must(s.Add(record))
					}
				})
			}
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "records/s")
		})
	}
}

// BenchmarkRead times what the History screen asks of a year's decisions.
func BenchmarkRead(b *testing.B) {
	path := *benchFile
	if path == "" {
		path = filepath.Join(b.TempDir(), "history.db")
	}
	s, ctx, rows := openAt(b, path), b.Context(), *benchRows
	random := rand.New(rand.NewPCG(1, 2))
	start, gap := noon.AddDate(-1, 0, 0), 365*24*time.Hour/time.Duration(rows)
	for n := must(s.Overview(ctx)).Total; n < rows; {
		batch := make([]Record, min(10_000, rows-n))
		for i := range batch {
			batch[i] = sample(random, start.Add(time.Duration(n)*gap))
			n++
		}
		addAll(b, s, batch)
	}
	check(b, s.catchUp(ctx))
	b.Logf("%d decisions in %d MB", rows, must(s.Overview(ctx)).Bytes>>20)

	for _, c := range []struct {
		name   string
		filter Filter
	}{
		{"first page", Filter{}},
		{"deep page", Filter{Before: int64(rows / 10)}},
		{"common word", Filter{Search: "git"}},
		{"one old command", Filter{Search: must(s.Get(ctx, 7)).Subject}},
		{"absent word", Filter{Search: "terraform"}},
		{"absent letter pair", Filter{Search: "zq"}},
		{"common words never together", Filter{Search: "npm widget"}},
		{"five common words never together", Filter{Search: "terminal reading failing testcase widget"}},
		{"common word and absent letter", Filter{Search: "npm z"}},
		{"common letter and rare word", Filter{Search: "e abcd"}},
		{"two common letters", Filter{Search: "w g"}},
		{"letter pairs never together", Filter{Search: "rg np"}},
		{"word and outcome", Filter{Search: "widget", Outcomes: []Outcome{Refused}}},
		{"absent outcome", Filter{Outcomes: []Outcome{Unanswered}}},
		{"old day", Filter{Since: start.AddDate(0, 1, 0), Until: start.AddDate(0, 1, 1)}},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				must(s.Query(ctx, c.filter))
			}
		})
	}
	for name, read := range map[string]func(){
		"today":    func() { must(s.Today(ctx, noon)) },
		"90 days":  func() { must(s.Over(ctx, Days(noon, 90))) },
		"overview": func() { must(s.Overview(ctx)) },
		"recent":   func() { must(s.Recent(ctx, 500)) },
		"answered": func() { must(s.Answered(ctx, 500)) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				read()
			}
		})
	}
}
