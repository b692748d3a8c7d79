package testkit

import (
	"os"
	"path/filepath"
	"testing"
)

// Save replaces a file by a rename, as Zed does.
func Save(t testing.TB, path, text string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	Must(t, os.WriteFile(path+".new", []byte(text), 0o644))
	Must(t, os.Rename(path+".new", path))
}

// TextOf returns a file's text, or "(missing)".
func TextOf(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		return "(missing)"
	}
	Must(t, err)
	return string(text)
}

// WantText ends the test unless the file holds exactly want.
func WantText(t testing.TB, path, want string) {
	t.Helper()
	if got := TextOf(t, path); got != want {
		t.Fatalf("%s holds\n%q, want\n%q", filepath.Base(path), got, want)
	}
}
