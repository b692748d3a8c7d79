package bench

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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
func (s site) measure(commands []string, policy *engine.Policy) []outcome {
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

func allowedShare(outcomes []outcome, counts func(row int) bool) float64 {
	allowed, all := 0, 0
	for i, o := range outcomes {
		if counts(i) {
			if all++; o.allowed {
				allowed++
			}
		}
	}
	return percent(allowed, all)
}

func BenchmarkAgentCommands(b *testing.B) {
	s := newSite(b)
	commands := s.commands(b)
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
	s := newSite(b)
	policy := s.policy(200)
	for _, shape := range []struct{ name, start, unit, end string }{
		{"commands", "", "git diff --stat main -- cmd/main.go | head -5 && ls\n", "true"},
		{"arguments", "go vet", " ./cmd/package", ""},
		{"heredoc", "cat > notes.md <<'EOF'\n", "a line of text\n", "EOF"},
	} {
		for _, size := range []int{1_000, 10_000, 100_000, 1_000_000} {
			action := s.action(shape.start + strings.Repeat(shape.unit, size/len(shape.unit)) + shape.end)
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

// peer runs another guard in its own process, where it times itself. peers.sh installs them.
func (s site) peer(b *testing.B, commands []string, program string, args ...string) []outcome {
	home, _ := os.UserHomeDir()
	program = filepath.Join(cmp.Or(os.Getenv("CHAPERONE_TOOLS"), filepath.Join(home, ".cache", "chaperone-tools")), "peers", program)
	if _, err := os.Stat(program); err != nil {
		b.Skipf("run build/bench/peers.sh first: %v", err)
	}
	input, _ := json.Marshal(commands)
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = s.project, []string{"HOME=" + s.home, "PATH=" + os.Getenv("PATH")}
	cmd.Stdin = bytes.NewReader(input)
	out, err := cmd.Output()
	if err != nil {
		b.Fatal(err)
	}
	outcomes := make([]outcome, len(commands))
	lines := bytes.NewReader(out)
	for i := range outcomes {
		if _, err := fmt.Fscanln(lines, &outcomes[i].allowed, &outcomes[i].took); err != nil {
			b.Fatal(err)
		}
	}
	return outcomes
}

const rounds = 9

// BenchmarkPeers runs each guard with its default settings, and Chaperone with 200 rules, on the same commands.
func BenchmarkPeers(b *testing.B) {
	s := newSite(b)
	commands, policy := s.commands(b), s.policy(200)
	timeNah, err := filepath.Abs("time_nah.py")
	if err != nil {
		b.Fatal(err)
	}
	withoutMise := func(row int) bool { return !strings.Contains(commands[row], "mise ") }
	s.measure(commands, policy)
	for _, guard := range []struct {
		name string
		run  func(*testing.B) []outcome
	}{
		{"chaperone", func(*testing.B) []outcome { return s.measure(commands, policy) }},
		{"nah", func(b *testing.B) []outcome { return s.peer(b, commands, "nah/bin/python", timeNah) }},
		{"safe-chains", func(b *testing.B) []outcome { return s.peer(b, commands, "safechains/target/release/time-safe-chains") }},
	} {
		b.Run(guard.name, func(b *testing.B) {
			// A shared machine's speed drifts, so the two take turns, and the middle round counts.
			type round struct{ theirs, ours []outcome }
			var all []round
			for range rounds {
				all = append(all, round{guard.run(b), s.measure(commands, policy)})
			}
			times := func(r round) float64 { return microseconds(r.theirs, 0.5) / microseconds(r.ours, 0.5) }
			slices.SortFunc(all, func(x, y round) int { return cmp.Compare(times(x), times(y)) })
			outcomes, ours := all[rounds/2].theirs, all[rounds/2].ours
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(allowedShare(outcomes, func(int) bool { return true }), "%allowed")
			b.ReportMetric(allowedShare(outcomes, withoutMise), "%allowed-without-mise")
			b.ReportMetric(microseconds(outcomes, 0.5), "median-µs")
			b.ReportMetric(microseconds(outcomes, 0.99), "p99-µs")
			if guard.name == "chaperone" {
				return
			}
			b.ReportMetric(times(all[rounds/2]), "times-our-median")
			b.ReportMetric(times(all[0]), "times-at-least")
			b.ReportMetric(times(all[rounds-1]), "times-at-most")
			only := map[string]int{}
			for i, o := range outcomes {
				if o.allowed && !ours[i].allowed {
					only[kindsOf(s.decide(commands[i], policy))]++
				}
			}
			// A benchmark's log is cut after ten lines.
			fmt.Printf("Allowed by %s and not by Chaperone:%s\n", guard.name, byCount(only))
		})
	}
}
