//go:build oracle

package rustregex

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// These tests compare with the real crate, and need cargo:
//
//	go test -tags oracle ./engine/rustregex
//
// REGEX_ORACLE may name a program already built from testdata/oracle.

type probe struct {
	pattern    string
	ignoreCase bool
	texts      []string
}

func compareWithRust(t *testing.T, probes []probe) (unsure int) {
	t.Helper()
	var in bytes.Buffer
	for _, p := range probes {
		if err := json.NewEncoder(&in).Encode([]any{p.pattern, p.ignoreCase, p.texts}); err != nil {
			t.Fatal(err)
		}
	}
	cmd := exec.Command("cargo", "run", "--quiet", "--manifest-path=testdata/oracle/Cargo.toml")
	if built := os.Getenv("REGEX_ORACLE"); built != "" {
		cmd = exec.Command(built)
	}
	cmd.Stdin, cmd.Stderr = &in, os.Stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	lines, valid, faults := bufio.NewScanner(bytes.NewReader(out)), 0, 0
	for _, p := range probes {
		var want []bool
		if !lines.Scan() || json.Unmarshal(lines.Bytes(), &want) != nil {
			t.Fatalf("no answer for %.80q", p.pattern)
		}
		re, err := Compile(p.pattern, p.ignoreCase)
		switch {
		case err == nil && re.NearLimit():
			unsure++
		case (err == nil) != (want != nil):
			t.Errorf("%.80q (%d bytes, ignoring case: %v): Rust accepts it: %v; we say %v", p.pattern, len(p.pattern), p.ignoreCase, want != nil, err)
			faults++
		case err == nil:
			valid++
			for i, text := range p.texts {
				if got := re.Match(text); got == Unsure || (got == Yes) != want[i] {
					t.Errorf("%.80q (ignoring case: %v) on %+q: Rust says %v", p.pattern, p.ignoreCase, text, want[i])
					faults++
					break
				}
			}
		}
		if faults > 20 {
			t.FailNow()
		}
	}
	t.Logf("%d patterns: %d valid, %d near the size limit", len(probes), valid, unsure)
	return unsure
}

func TestOracleOnGeneratedPatterns(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	probes := make([]probe, 100_000)
	for i := range probes {
		probes[i] = probe{pattern: randomPattern(random), ignoreCase: i%2 == 0}
		for range 12 {
			probes[i].texts = append(probes[i].texts, randomText(random))
		}
	}
	if unsure := compareWithRust(t, probes); unsure > 10 {
		t.Errorf("%d small patterns are near the size limit", unsure)
	}
}

func TestOracleOnEveryUnicodeClass(t *testing.T) {
	var probes []probe
	for name := range unicodeIndex() {
		p := probe{pattern: `\p{` + name + `}`, ignoreCase: len(name)%2 == 0, texts: []string{"a"}}
		if name == `\w` {
			p.pattern = name
		}
		for _, r := range table(name) {
			if name != `\case` {
				p.texts = append(p.texts, string(r.lo-1), string(r.lo), string(r.hi), string(r.hi+1))
			}
		}
		_, bare, _ := strings.Cut(name, "=")
		probes = append(probes, p, probe{`\P{Is_` + strings.ToUpper(cmp.Or(bare, name)) + `}`, !p.ignoreCase, p.texts})
	}
	for _, pair := range casePairs() {
		probes = append(probes, probe{string(pair[0]), true, []string{string(pair[1]), string(pair[1] + 2)}})
	}
	compareWithRust(t, probes)
}

func TestOracleOnLimits(t *testing.T) {
	var probes []probe
	for _, unit := range []string{`\w`, `.`, `\s`, `\S`, `\d`, `a`, `k`, `é`, `[^/]`, `\pL`, `[a-z0-9]`, `(ab|cd)`, `(a|b)`, `(a)`, `\b-`, `a?`, `a*`, `(?:a+|\w)`, `\b`} {
		for _, ignoreCase := range []bool{false, true} {
			// Try the last count that is surely accepted, and the first that is surely not.
			for _, past := range []func(*Regexp, error) bool{
				func(re *Regexp, err error) bool { return err != nil || re.NearLimit() },
				func(_ *Regexp, err error) bool { return err != nil },
			} {
				pattern := func(n int) string { return fmt.Sprintf("^(?:%s){%d}$", unit, n) }
				lo, hi := 1, 1<<22
				for hi-lo > 1 {
					if mid := (lo + hi) / 2; past(Compile(pattern(mid), ignoreCase)) {
						hi = mid
					} else {
						lo = mid
					}
				}
				probes = append(probes, probe{pattern(lo), ignoreCase, []string{}}, probe{pattern(hi), ignoreCase, []string{}})
			}
		}
	}
	for _, n := range []int{327_000, 328_000} {
		probes = append(probes, probe{"^" + strings.Repeat("x", n) + "$", false, []string{}}, probe{strings.Repeat("x", n), false, []string{}})
	}
	for n := 60; n < 260; n++ {
		for _, shape := range [][2]string{{"(", ")"}, {"(a", ")"}, {"(a|", ")*"}, {"[", "]"}, {"[a", "]"}, {"[b&&", "]"}, {"", "?"}, {"", "{1}"}, {"((?i)", ")"}} {
			probes = append(probes, probe{strings.Repeat(shape[0], n) + "a" + strings.Repeat(shape[1], n), false, []string{"a"}})
		}
	}
	compareWithRust(t, probes)
}
