package settingswatch

import (
	"flag"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"chaperone/app/testing/testkit"
	"chaperone/engine"
	"chaperone/engine/zedrules"
	"chaperone/settingswatch/grants/mark"
)

// TestMain seeds the property tests. Pass -rapid.seed=0 for new cases.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "300")
	m.Run()
}

// home returns locations in a fresh folder, with a space and another script in its name.
func home(t testing.TB) Locations {
	return LocateIn(filepath.Join(t.TempDir(), "Zoë の home"))
}

var (
	check    = testkit.Must
	save     = testkit.Save
	textOf   = testkit.TextOf
	wantText = testkit.WantText
)

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

// grant replaces the grants in global_settings.json.
func grant(l Locations, entries ...mark.Entry) error {
	return Rewrite(l.ZedGlobal, func(text []byte) ([]byte, error) {
		own, _ := mark.Split(text)
		if own == nil {
			own = []byte(Placeholder)
		}
		return mark.Add(own, entries)
	})
}

// denying returns Zed settings with one deny rule for the terminal.
func denying(pattern string) string {
	return `{"agent": {"tool_permissions": {"tools": {"terminal": {"always_deny": [{"pattern": "` + pattern + `"}]}}}}}`
}

// denied joins the terminal's deny patterns.
func denied(p zedrules.Permissions) string {
	var patterns []string
	for _, rule := range p.Tools["terminal"].AlwaysDeny {
		patterns = append(patterns, rule.Pattern)
	}
	return strings.Join(patterns, " ")
}

// wantProblem checks that there is exactly one problem, on that line and with those words.
func wantProblem(t testing.TB, problems []engine.Problem, line int, words string) {
	t.Helper()
	if len(problems) != 1 || problems[0].Line != line || !strings.Contains(problems[0].Error(), words) || problems[0].Fix == "" {
		t.Fatalf("problems are %q, want one on line %d with %q", problems, line, words)
	}
}
