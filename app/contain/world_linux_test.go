package contain_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"chaperone/app/contain"
	"chaperone/app/contain/containtest"
	"chaperone/app/testing/testkit"
	"chaperone/engine/effect"
)

const keyText = "not-a-real-key"

// world is a scratch home with a project, and an enclosure like those that the engine gives.
type world struct {
	testing.TB
	wrapper             *contain.Wrapper
	home, project, temp string
	enclosure           effect.Enclosure
	env                 []string
}

func newWorld(t testing.TB, level effect.Containment) *world {
	t.Helper()
	dir := containtest.Dir(t)
	w := &world{TB: t, home: dir + "/home", project: dir + "/home/shop", temp: dir + "/tmp"}
	for name, text := range map[string]string{
		".ssh/id_ed25519": keyText, ".pgpass": keyText, "Documents/letter": "dear", "checkout/main.go": keyText,
		"shop/main.txt": "main", "shop/.env": "A=" + keyText, "shop/config/prod/vault.yml": keyText, "shop/config/app.yml": "app",
		"shop/.git/config": "[core]\n", "../tmp/.keep": "",
	} {
		w.save(filepath.Join(w.home, name), text)
	}
	in := func(dir string, names ...string) (paths []string) {
		for _, name := range names {
			paths = append(paths, filepath.Join(dir, name))
		}
		return paths
	}
	w.enclosure = effect.Enclosure{
		Level: level, Home: w.home, Writable: []string{w.project, w.temp},
		ReadOnly: in(w.project, ".git/config", ".git/hooks", ".git/commondir", ".zed", ".chaperone.json", ".envrc", ".agents/skills", ".env"),
		Hidden:   in(w.home, ".ssh", ".pgpass", ".aws", ".npmrc", ".m2/settings.xml", ".gradle/gradle.properties", "checkout", "data", "shop/config/prod/vault.yml"),
	}
	if level == effect.Tight {
		w.enclosure.Hidden = append(w.enclosure.Hidden, w.project+"/.env")
	}
	w.wrapper = containtest.Wrapper(t, w.home+"/data")
	w.env = []string{"HOME=" + w.home, "TMPDIR=" + w.temp, "PATH=/usr/local/bin:/usr/bin:/bin", "LC_ALL=C"}
	return w
}

func atBothLevels(t *testing.T, test func(t *testing.T, w *world)) {
	t.Helper()
	for _, level := range []effect.Containment{effect.Loose, effect.Tight} {
		t.Run(string(level), func(t *testing.T) { test(t, newWorld(t, level)) })
	}
}

func (w *world) save(path, text string) {
	w.Helper()
	testkit.Must(w, os.MkdirAll(filepath.Dir(path), 0o755))
	testkit.Must(w, os.WriteFile(path, []byte(text), 0o644))
}

// command gives a shell, in a process group of its own, for a line in which each "@ " stands for the prefix.
func (w *world) command(line string) *exec.Cmd {
	w.Helper()
	prefix, err := w.wrapper.Prefix(w.enclosure)
	testkit.Must(w, err)
	cmd := exec.Command("bash", "-c", strings.ReplaceAll(line, "@ ", prefix))
	cmd.Dir, cmd.Env, cmd.SysProcAttr = w.project, w.env, &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

func (w *world) run(line string) (output string, code int) {
	w.Helper()
	cmd := w.command(line)
	text, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		w.Fatal(err)
	}
	return string(text), cmd.ProcessState.ExitCode()
}

// inside runs a script contained.
func (w *world) inside(script string) (output string, code int) {
	w.Helper()
	return w.run("@ --line sh '" + strings.ReplaceAll(script, "'", `'\''`) + "'")
}

func (w *world) must(line string) string {
	w.Helper()
	output, code := w.run(line)
	if code != 0 {
		w.Fatalf("%s: exit code %d\n%s", line, code, output)
	}
	return output
}

// files describes all that is in the home, apart from Chaperone's data and tools' caches.
func (w *world) files() map[string]string {
	all := map[string]string{}
	_ = filepath.WalkDir(w.home, func(path string, entry fs.DirEntry, err error) error {
		name := strings.TrimPrefix(path, w.home+"/")
		switch {
		case err != nil:
			return err
		case strings.Contains(" data .cache .npm .m2 .cargo .gradle .local .yarn .bundle go ", " "+name+" "):
			return filepath.SkipDir
		case entry.Type()&fs.ModeSymlink != 0:
			all[name], _ = os.Readlink(path)
		default:
			text, _ := os.ReadFile(path)
			all[name] = string(text)
		}
		return nil
	})
	return all
}

func (w *world) wantFiles(want map[string]string, after string) {
	w.Helper()
	if diff := cmp.Diff(want, w.files()); diff != "" {
		w.Errorf("after %s the files differ:\n%s", after, diff)
	}
}
