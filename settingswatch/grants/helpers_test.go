package grants

import (
	"flag"
	"path/filepath"
	"testing"
	"time"

	"chaperone/app/testing/testkit"
	"chaperone/settingswatch"
)

// TestMain seeds the property tests. Pass -rapid.seed=0 for new cases.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "300")
	m.Run()
}

// home returns locations in a fresh folder, with a space and another script in its name.
func home(t testing.TB) settingswatch.Locations {
	return settingswatch.LocateIn(filepath.Join(t.TempDir(), "Zoë の home"))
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
