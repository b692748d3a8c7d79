package grants

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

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

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// save replaces a file by a rename, as Zed does.
func save(t testing.TB, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path+".new", []byte(text), 0o644))
	check(t, os.Rename(path+".new", path))
}

// textOf returns a file's text, or "(missing)".
func textOf(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		return "(missing)"
	}
	check(t, err)
	return string(text)
}

func wantText(t testing.TB, path, want string) {
	t.Helper()
	if got := textOf(t, path); got != want {
		t.Fatalf("%s holds\n%q, want\n%q", filepath.Base(path), got, want)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}
