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
	"text/tabwriter"
)

// peer is another guard, which runs with its default settings in its own process and times itself. peers.sh installs them.
type peer struct{ name, program, script string }

var peers = []peer{
	{"nah", "nah/bin/python", "time_nah.py"},
	{"safe-chains", "safechains/target/release/time-safe-chains", ""},
}

// judge gives the peer's answers to a set's commands, or nil if it is not installed.
func (p peer) judge(tb testing.TB, set dataSet) []outcome {
	tb.Helper()
	home, _ := os.UserHomeDir()
	program := filepath.Join(cmp.Or(os.Getenv("CHAPERONE_TOOLS"), filepath.Join(home, ".cache", "chaperone-tools")), "peers", p.program)
	if _, err := os.Stat(program); err != nil {
		return nil
	}
	var pairs [][2]string
	for _, c := range set.commands {
		pairs = append(pairs, [2]string{cmp.Or(c.Cd, set.project), c.Command})
	}
	input, _ := json.Marshal(pairs)
	cmd := exec.Command(program)
	if p.script != "" {
		script, err := filepath.Abs(p.script)
		if err != nil {
			tb.Fatal(err)
		}
		cmd.Args = append(cmd.Args, script)
	}
	cmd.Dir, cmd.Env = set.project, []string{"HOME=" + set.home, "PATH=" + os.Getenv("PATH")}
	cmd.Stdin = bytes.NewReader(input)
	out, err := cmd.Output()
	if err != nil {
		tb.Fatalf("%s: %v. Run build/bench/peers.sh again.", p.name, err)
	}
	outcomes := make([]outcome, len(set.commands))
	lines := bytes.NewReader(out)
	for i := range outcomes {
		if _, err := fmt.Fscanln(lines, &outcomes[i].allowed, &outcomes[i].took); err != nil {
			tb.Fatal(err)
		}
	}
	return outcomes
}

// BenchmarkShares prints the share of each set's commands that each guard allows unasked.
// It prints to the standard output, as a benchmark's log is cut after ten lines.
func BenchmarkShares(b *testing.B) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprint(table, "\nallowed unasked\tcommands\tChaperone")
	for _, p := range peers {
		fmt.Fprint(table, "\t"+p.name)
	}
	var gaps strings.Builder
	for _, name := range setNames() {
		set := loadSet(b, name)
		policy := set.policy(0)
		answers := [][]outcome{set.measure(set.commands, policy)}
		for _, p := range peers {
			theirs, only := p.judge(b, set), map[string][]string{}
			for i, o := range theirs {
				if o.allowed && !answers[0][i].allowed {
					kinds := kindsOf(set.decide(set.commands[i], policy))
					only[kinds] = append(only[kinds], set.commands[i].Command)
				}
			}
			if answers = append(answers, theirs); len(only) > 0 {
				fmt.Fprintf(&gaps, "Allowed in %s by %s and not by Chaperone:%s\n", name, p.name, byCount(only))
			}
		}
		fmt.Fprint(table, "\n", name, set.shares(answers, func(recorded) bool { return true }))
		if name == goSet {
			// The peers do not know this project's task runner.
			fmt.Fprint(table, "\n", name, " without mise", set.shares(answers, func(c recorded) bool { return !strings.Contains(c.Command, "mise ") }))
		}
	}
	fmt.Fprintf(table, "\n\n%s", &gaps)
	if err := table.Flush(); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(0, "ns/op")
}

// shares gives the cells of a table's row: how many commands count, and the share of them that each guard allows.
func (set dataSet) shares(answers [][]outcome, counts func(recorded) bool) string {
	all, allowed := 0, make([]int, len(answers))
	for i, c := range set.commands {
		if !counts(c) {
			continue
		}
		all++
		for guard, outcomes := range answers {
			if outcomes != nil && outcomes[i].allowed {
				allowed[guard]++
			}
		}
	}
	cells := fmt.Sprintf("\t%d", all)
	for guard, outcomes := range answers {
		if outcomes == nil {
			cells += "\tnot installed"
		} else {
			cells += fmt.Sprintf("\t%.1f%%", percent(allowed[guard], all))
		}
	}
	return cells
}

const rounds = 9

// BenchmarkPeers times each peer beside Chaperone with 200 rules, on the Go set.
func BenchmarkPeers(b *testing.B) {
	set := loadSet(b, goSet)
	policy := set.policy(200)
	set.measure(set.commands, policy)
	for _, p := range peers {
		b.Run(p.name, func(b *testing.B) {
			// A shared machine's speed drifts, so the two take turns, and the middle round counts.
			type round struct{ theirs, ours []outcome }
			var all []round
			for range rounds {
				theirs := p.judge(b, set)
				if theirs == nil {
					b.Skip("run build/bench/peers.sh first")
				}
				all = append(all, round{theirs, set.measure(set.commands, policy)})
			}
			times := func(r round) float64 { return microseconds(r.theirs, 0.5) / microseconds(r.ours, 0.5) }
			slices.SortFunc(all, func(x, y round) int { return cmp.Compare(times(x), times(y)) })
			middle := all[rounds/2]
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(microseconds(middle.theirs, 0.5), "median-µs")
			b.ReportMetric(microseconds(middle.theirs, 0.99), "p99-µs")
			b.ReportMetric(microseconds(middle.ours, 0.5), "our-median-µs")
			b.ReportMetric(microseconds(middle.ours, 0.99), "our-p99-µs")
			b.ReportMetric(times(middle), "times-our-median")
			b.ReportMetric(times(all[0]), "times-at-least")
			b.ReportMetric(times(all[rounds-1]), "times-at-most")
		})
	}
}
