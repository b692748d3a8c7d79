//go:build unix

package connect

import (
	"io/fs"
	"os"
	"testing"
)

func TestSecretIsKeptFromOtherUsers(t *testing.T) {
	// The folders of t.TempDir may be closed to others already.
	home, err := os.MkdirTemp("/tmp", "connect")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(home)
	r := rigIn(t, home, settings, missing)
	wantMode := func(path string, want fs.FileMode) {
		t.Helper()
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Fatalf("%s: %v, %v; want mode %v", path, info.Mode(), err, want)
		}
	}
	r.check(os.Chmod(r.ZedSettings, 0o644))
	r.connect("My Lab")
	r.connect("anthropic")
	wantMode(r.ZedSettings, 0o644)
	wantMode(r.ZedGlobal, 0o600)
	wantMode(r.store.path, 0o600)
	wantMode(r.DataDir, 0o700)

	for _, dir := range []string{home, r.Home, r.Home + "/.config", r.ZedDir} {
		r.check(os.Chmod(dir, 0o755))
	}
	r.connect("ollama")
	wantMode(r.ZedSettings, 0o600)
	r.disconnect("ollama")
	wantMode(r.ZedSettings, 0o600)
	r.disconnect("My Lab")
	wantMode(r.ZedSettings, 0o644)
}
