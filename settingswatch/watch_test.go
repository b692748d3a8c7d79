package settingswatch

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"chaperone/settingswatch/grants/mark"
	"chaperone/settingswatch/zed"
)

func watch(t testing.TB, l Locations) *Watcher {
	w, err := Watch(l)
	check(t, err)
	t.Cleanup(func() { w.Close() })
	return w
}

func awaitDenied(t testing.TB, w *Watcher, want string) {
	t.Helper()
	eventually(t, "the rule "+want, func() bool { return denied(w.Current().Sources.Zed) == want })
}

func TestWatchFollowsEveryKindOfSave(t *testing.T) {
	t.Parallel()
	l := home(t)
	w := watch(t, l)
	changed, cancel := w.Subscribe()
	defer cancel()

	save(t, l.ZedSettings, denying("in-a-new-folder"))
	awaitDenied(t, w, "in-a-new-folder")
	<-changed

	check(t, os.WriteFile(l.ZedSettings, []byte(denying("in-place")), 0o644))
	awaitDenied(t, w, "in-place")

	dotfile := filepath.Join(l.Home, "dotfiles", "a", "zed.json")
	save(t, dotfile, denying("linked"))
	check(t, os.Remove(l.ZedSettings))
	check(t, os.Symlink(filepath.Join("..", "..", "dotfiles", "a", "zed.json"), l.ZedSettings))
	awaitDenied(t, w, "linked")
	save(t, dotfile, denying("target-replaced"))
	awaitDenied(t, w, "target-replaced")

	for _, generation := range []string{"one", "two"} {
		folder := filepath.Join(l.Home, "store", generation)
		save(t, filepath.Join(folder, "settings.json"), denying(generation))
		check(t, os.RemoveAll(l.ZedDir))
		check(t, os.Symlink(folder, l.ZedDir))
		awaitDenied(t, w, generation)
	}

	save(t, l.Policy, `{"mode": "plan"}`)
	eventually(t, "the mode", func() bool { return w.Current().Policy.Mode == "plan" })
}

func TestWatchPollsWithoutANotifier(t *testing.T) {
	t.Parallel()
	l := home(t)
	w := &Watcher{loader: newLoader(l)}
	w.Reload()
	defer w.Close()
	save(t, l.ZedSettings, denying("polled"))
	awaitDenied(t, w, "polled")
}

func TestEmptiedFileIsBelievedOnlyAfterAWhile(t *testing.T) {
	for name, empty := range map[string]func(string) error{
		"truncated":       func(path string) error { return os.Truncate(path, 0) },
		"only its header": func(path string) error { return os.WriteFile(path, []byte("// Zed settings\n"), 0o644) },
		"moved away":      func(path string) error { return os.Rename(path, path+"~") },
	} {
		t.Run(name, func(t *testing.T) {
			l := home(t)
			save(t, l.ZedSettings, denying("sudo"))
			s, start := newSource(l.ZedSettings, zed.ReadSettings), time.Now().Add(-time.Hour)
			s.refresh(start, false)
			check(t, empty(l.ZedSettings))
			for _, after := range []time.Duration{0, emptyWait - 1} {
				if again := s.refresh(start.Add(after), false); again != emptyWait-after || denied(s.value[0].Permissions) != "sudo" {
					t.Fatalf("after %v: rules %q, next look in %v", after, denied(s.value[0].Permissions), again)
				}
			}
			if s.refresh(start.Add(emptyWait), false); denied(s.value[0].Permissions) != "" {
				t.Error("the rules outlived the wait")
			}
		})
	}
}

func TestWatchFollowsAFileThatStaysEmpty(t *testing.T) {
	t.Parallel()
	l := home(t)
	save(t, l.ZedSettings, denying("sudo"))
	w := watch(t, l)
	check(t, os.Truncate(l.ZedSettings, 0))
	awaitDenied(t, w, "")
}

func TestLastGoodVersionOutlivesARestart(t *testing.T) {
	l := home(t)
	save(t, l.Policy, `{"mode": "plan", "secrets": ["**/*.tfstate"]}`)
	save(t, l.ZedSettings, `{"agent_servers": {"x": {"command": "x", "args": ["--key=hush"], "env": {"KEY": "hush"}}},`+denying("sudo")[1:])
	w := watch(t, l)

	save(t, l.Policy, "{\n\"mode\": \"auto\",\n\"secrts\": []}")
	w.Reload()
	wantProblem(t, w.Current().Problems, 3, `Did you mean "secrets"? Meanwhile the last good version stays in force.`)
	save(t, l.ZedSettings, `{"agent": `)
	w.Reload()
	check(t, w.Close())

	for name, s := range map[string]*Snapshot{"running": w.Current(), "loaded": Load(l), "restarted": watch(t, l).Current()} {
		rules := s.Sources.Zed.Tools["terminal"].AlwaysDeny
		if s.Policy.Mode != "plan" || len(s.Policy.Secrets) != 1 || len(rules) != 1 || rules[0].Layer != "settings.json" ||
			s.Sources.Unread != "" || len(s.Problems) != 2 {
			t.Errorf("%s: %+v", name, s)
		}
	}
	if stored := textOf(t, filepath.Join(l.DataDir, "last-good.json")); strings.Contains(stored, "hush") {
		t.Errorf("a key was stored: %s", stored)
	}
}

func TestBrokenFileWithoutAGoodVersionIsUnread(t *testing.T) {
	l := home(t)
	w := watch(t, l)
	save(t, l.Policy, `{"mode": "plan" "secrets": []}`)
	w.Reload()
	for _, s := range []*Snapshot{w.Current(), Load(l)} {
		if wantProblem(t, s.Problems, 1, "nothing is allowed unasked"); s.Sources.Unread != l.Policy {
			t.Errorf("Unread is %q", s.Sources.Unread)
		}
	}
	save(t, l.Policy, `{"mode": "plan"}`)
	if w.Reload(); w.Current().Sources.Unread != "" || len(w.Current().Problems) > 0 {
		t.Errorf("still broken: %+v", w.Current())
	}
}

func TestGrantsAndCommentsAreNoChange(t *testing.T) {
	t.Parallel()
	l := home(t)
	save(t, l.ZedSettings, denying("sudo"))
	w := watch(t, l)
	before := w.Current()

	check(t, grant(l, mark.Entry{Tool: "terminal", Value: "^ls$"}, mark.Entry{Tool: "mcp:tracker:create_issue"},
		mark.Entry{List: mark.Hosts, Value: "example.com"}, mark.Entry{List: mark.WritePaths, Value: "/cache"}))
	save(t, l.ZedSettings, "// mine\n{\"buffer_font_size\": 14,"+denying("sudo")[1:])
	if w.Reload(); w.Current() != before || Load(l).Revision != before.Revision {
		t.Errorf("the snapshot changed to %+v", w.Current())
	}
}

// BenchmarkFollow measures the time from a save to the new snapshot.
func BenchmarkFollow(b *testing.B) {
	l := home(b)
	save(b, l.ZedSettings, "{}")
	changed, cancel := watch(b, l).Subscribe()
	defer cancel()
	for i := 0; b.Loop(); i++ {
		save(b, l.ZedSettings, denying(strconv.Itoa(i)))
		<-changed
	}
}
