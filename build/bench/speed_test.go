package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"chaperone/engine"
)

// outcome is one guard's answer to one command.
type outcome struct {
	allowed bool
	took    time.Duration
}

// measure times whole decisions: reading the call, Zed's rules, the analysis, and the facts from the real disk.
func (s site) measure(commands []recorded, policy *engine.Policy) []outcome {
	outcomes, actions := make([]outcome, len(commands)), make([]engine.Action, len(commands))
	for i, command := range commands {
		actions[i] = s.action(command)
	}
	for i, action := range actions {
		start := time.Now()
		d := engine.Decide(action, policy, s.disk.For(nil))
		outcomes[i] = outcome{d.Verdict == engine.Allow, time.Since(start)}
	}
	return outcomes
}

func microseconds(outcomes []outcome, quantile float64) float64 {
	sorted := slices.SortedFunc(slices.Values(outcomes), func(x, y outcome) int { return cmp.Compare(x.took, y.took) })
	return float64(sorted[int(quantile*float64(len(sorted)-1))].took.Nanoseconds()) / 1000
}

func BenchmarkAgentCommands(b *testing.B) {
	s := loadSet(b, goSet)
	commands := s.commands
	for _, rules := range []int{0, 200, 2000} {
		b.Run(fmt.Sprintf("rules=%d", rules), func(b *testing.B) {
			policy := s.policy(rules)
			outcomes := s.measure(commands, policy)
			for b.Loop() {
				outcomes = s.measure(commands, policy)
			}
			b.ReportMetric(microseconds(outcomes, 0.5), "median-µs")
			b.ReportMetric(microseconds(outcomes, 0.99), "p99-µs")
		})
	}
}

func BenchmarkCommandLength(b *testing.B) {
	s := newSite(b, goProject)
	policy := s.policy(200)
	for _, shape := range []struct{ name, start, unit, end string }{
		{"commands", "", "git diff --stat main -- cmd/main.go | head -5 && ls\n", "true"},
		{"arguments", "go vet", " ./cmd/package", ""},
		{"heredoc", "cat > notes.md <<'EOF'\n", "a line of text\n", "EOF"},
	} {
		for _, size := range []int{1_000, 10_000, 100_000, 1_000_000} {
			action := s.action(recorded{Command: shape.start + strings.Repeat(shape.unit, size/len(shape.unit)) + shape.end})
			b.Run(fmt.Sprintf("%s/bytes=%d", shape.name, size), func(b *testing.B) {
				for b.Loop() {
					if d := engine.Decide(action, policy, s.disk.For(nil)); d.Verdict != engine.Allow {
						b.Fatal(d.Reason)
					}
				}
			})
		}
	}
}
