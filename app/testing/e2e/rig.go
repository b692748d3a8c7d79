//go:build linux

package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Patience bounds every wait. It is reached only when a test fails.
const Patience = 90 * time.Second

// Object is a JSON object.
type Object = map[string]any

// Rig is one user's computer. All that it starts ends with the test.
type Rig struct {
	// Home is the scratch home folder, and Project a git repository in it with one commit.
	Home, Project string
	// Env is the whole environment of the programs. Add to it before starting them.
	Env []string

	t       testing.TB
	root    string
	desktop sync.Once
	windows sync.Once
}

// New returns a rig on which nothing runs yet.
func New(t testing.TB) *Rig {
	t.Helper()
	if os.Getenv(scratchVar) == "" {
		t.Fatal("the package's TestMain must call e2e.Main or e2e.MainOnHost")
	}
	root, err := os.MkdirTemp(os.Getenv(scratchVar), "")
	if err != nil {
		t.Fatal(err)
	}
	r := &Rig{t: t, root: root, Home: filepath.Join(root, "home"), Project: filepath.Join(root, "home", "shop")}
	r.Env = []string{
		"HOME=" + r.Home, "XDG_RUNTIME_DIR=" + r.mkdir(filepath.Join(root, "run")), "TMPDIR=" + r.mkdir(filepath.Join(root, "tmp")),
		"PATH=/usr/local/bin:/usr/bin:/bin", "SHELL=/bin/bash", "LANG=C.UTF-8", "USER=tester",
	}
	r.Write(filepath.Join(r.Home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	r.Write(filepath.Join(r.Project, "README.md"), "# Shop\n")
	r.Run("git", "init", "-q")
	r.Run("git", "add", ".")
	r.Run("git", "commit", "-qm", "Start")
	return r
}

// In returns a rig for a subtest. It shares the computer, and fails the subtest.
func (r *Rig) In(t testing.TB) *Rig {
	sub := &Rig{t: t, root: r.root, Home: r.Home, Project: r.Project, Env: r.Env}
	sub.desktop.Do(func() {})
	sub.windows.Do(func() {})
	return sub
}

func (r *Rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *Rig) mkdir(path string) string {
	r.t.Helper()
	r.must(os.MkdirAll(path, 0o700))
	return path
}

// Write replaces a file atomically, making its folder. Content that is no string is written as JSON.
func (r *Rig) Write(path string, content any) {
	r.t.Helper()
	text, ok := content.(string)
	if !ok {
		encoded, err := json.MarshalIndent(content, "", "  ")
		r.must(err)
		text = string(encoded) + "\n"
	}
	r.mkdir(filepath.Dir(path))
	draft := filepath.Join(r.root, "draft")
	r.must(os.WriteFile(draft, []byte(text), 0o600))
	r.must(os.Rename(draft, path))
}

// Read returns a file's content, which is empty if there is no such file.
func (r *Rig) Read(path string) string {
	r.t.Helper()
	content, err := os.ReadFile(path)
	if !os.IsNotExist(err) {
		r.must(err)
	}
	return string(content)
}

// Exists reports whether there is a file at path.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// ZedFile returns the path of a file in Zed's configuration folder.
func (r *Rig) ZedFile(name string) string { return filepath.Join(r.Home, ".config", "zed", name) }

// PolicyFile returns the path of Chaperone's policy.
func (r *Rig) PolicyFile() string {
	return filepath.Join(r.Home, ".config", "chaperone", "policy.json")
}

// Listen serves a scripted model on loopback and returns its URL.
func (r *Rig) Listen(model http.Handler) string {
	server := httptest.NewServer(model)
	r.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	return server.URL
}

// Command prepares a program to run in the project, with the rig's environment.
func (r *Rig) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = r.Project, r.Env
	return cmd
}

// Run runs a program to its end and returns its standard output. The test fails if the program does.
func (r *Rig) Run(program string, args ...string) string {
	r.t.Helper()
	var stderr strings.Builder
	cmd := r.Command(program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}

// Chaperone runs one of the headless program's commands.
func (r *Rig) Chaperone(args ...string) string {
	r.t.Helper()
	return r.Run(Program(r.t, Headless), args...)
}

// Start runs a program in the background until stop is called or the test ends.
// A failed test shows the end of its output.
func (r *Rig) Start(cmd *exec.Cmd) (stop func()) {
	r.t.Helper()
	log, err := os.CreateTemp(r.root, "log")
	r.must(err)
	defer log.Close()
	if cmd.Stderr = log; cmd.Stdout == nil {
		cmd.Stdout = log
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL} // also a test that is killed leaves nothing running
	r.must(cmd.Start())
	stop = sync.OnceFunc(func() {
		kill := func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
		defer time.AfterFunc(10*time.Second, kill).Stop()
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
		kill()
	})
	r.t.Cleanup(func() {
		stop()
		r.showOnFailure(filepath.Base(cmd.Path), log.Name())
	})
	return stop
}

func (r *Rig) showOnFailure(name, path string) {
	if text := r.Read(path); r.t.Failed() && text != "" {
		r.t.Logf("%s ended with:\n%s", name, text[max(0, len(text)-2500):])
	}
}

// Wait fails the test unless done reports true within [Patience].
func (r *Rig) Wait(what string, done func() bool) {
	r.t.Helper()
	if !Within(Patience, done) {
		r.Screenshot("failed")
		r.t.Fatalf("gave up waiting for %s", what)
	}
}

// Within reports whether done came true within a limit.
func Within(limit time.Duration, done func() bool) bool {
	for deadline := time.Now().Add(limit); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}
