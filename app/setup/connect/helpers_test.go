package connect

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chaperone/settingswatch"
	"chaperone/settingswatch/zed"
)

// TestMain seeds the property tests. Pass -rapid.seed=0 for new cases.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "60")
	for _, name := range []string{"ALL_PROXY", "HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"} { // which decide what can be connected
		_, _ = os.Unsetenv(name), os.Unsetenv(strings.ToLower(name))
	}
	m.Run()
}

const missing = "(missing)"

// rig is a home folder with a store.
type rig struct {
	t fataler
	settingswatch.Locations
	store *Store
}

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func newRig(t *testing.T, settings string) *rig { return rigIn(t, t.TempDir(), settings, missing) }

func rigIn(t fataler, home, settings, global string) *rig {
	r := &rig{t: t, Locations: settingswatch.LocateIn(filepath.Join(home, "my home"))}
	r.check(os.MkdirAll(r.ZedDir, 0o755))
	r.check(os.Chmod(r.Home, 0o700))
	r.write(r.ZedSettings, settings)
	r.write(r.ZedGlobal, global)
	r.store = r.open()
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%v", err)
	}
}

func (r *rig) open() *Store {
	store, err := Open(r.Locations)
	r.check(err)
	return store
}

func (r *rig) write(path, text string) {
	if text != missing {
		r.check(os.WriteFile(path, []byte(text), 0o644))
	}
}

func (r *rig) read(path string) string {
	text, err := os.ReadFile(path)
	if os.IsNotExist(err) {
		return missing
	}
	r.check(err)
	return string(text)
}

func (r *rig) replace(path, old, with string) {
	r.t.Helper()
	if !strings.Contains(r.read(path), old) {
		r.t.Fatalf("%q is not in\n%s", old, r.read(path))
	}
	r.write(path, strings.Replace(r.read(path), old, with, 1))
}

func (r *rig) want(path, want string) {
	r.t.Helper()
	if got := r.read(path); got != want {
		r.t.Fatalf("%s holds\n%q, want\n%q", filepath.Base(path), got, want)
	}
}

func (r *rig) apply(plan *Plan, err error) *Plan {
	r.t.Helper()
	r.check(err)
	r.check(plan.Apply())
	return plan
}

func (r *rig) connect(name string) *Plan {
	r.t.Helper()
	return r.apply(r.store.PlanConnect(name))
}

func (r *rig) disconnect(name string) *Plan {
	r.t.Helper()
	return r.apply(r.store.PlanDisconnect(name))
}

func (r *rig) zed() zed.Settings { return settingswatch.Load(r.Locations).Zed }

func (r *rig) wantState(name string, want State) Connection {
	r.t.Helper()
	c, err := pick(r.store.List(r.zed()), name)
	r.check(err)
	if c.State != want || c.Status == "" || want != Guarded && c.Fix == "" {
		r.t.Fatalf("%s is %+v, want %s", name, c, want)
	}
	return c
}

func (r *rig) wantError(err error, words string) {
	r.t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		r.t.Fatalf("got the error %v, want one with %q", err, words)
	}
}
