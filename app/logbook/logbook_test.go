package logbook_test

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"log"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"chaperone/app/logbook"
	"chaperone/engine"
	"chaperone/engine/effect"
)

func open(t *testing.T, dir string) (read func() string) {
	stop := logbook.Open(dir, "1.2.3")
	t.Cleanup(func() { _ = stop() })
	return func() string { return strings.Join(logbook.Tail(dir, 100, 100), "\n") }
}

func expect(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%q is missing from\n%s", want, text)
		}
	}
	if strings.Contains(text, "private") {
		t.Errorf("private text is in\n%s", text)
	}
}

func TestOnlyTheProgramsOwnTermsPass(t *testing.T) {
	read := open(t, t.TempDir())
	slog.Debug("decided", "verdict", engine.Deny, "kinds", []effect.Kind{effect.Read, effect.Destroy}, "took", 3*time.Millisecond, "parts", 2)
	slog.With("thread", "private").WithGroup("call").Warn("careless",
		"command", "private", "msg", "private", "args", []string{"private"}, "input", []byte("private"), "step", engine.Step("a private note"),
		"call", engine.Call{Tool: "private"}, "version", "0.9.1 private", "method", "private", "stack", "private", "nothing", nil,
		"error", fmt.Errorf("private: %w", errors.New("private")),
		"disk", &fs.PathError{Op: "open", Path: "/private", Err: syscall.ENOSPC},
		"own", engine.Problem{File: "/home/private/policy.json", Line: 7, Message: "private"},
		"other", engine.Problem{File: "/home/private.json"})
	log.Print("a library's private line")
	expect(t, read(), "msg=started version=1.2.3 os="+runtime.GOOS, "msg=decided verdict=deny kinds=read,destroy took=3ms parts=2",
		"version=0.9.1 ", syscall.ENOSPC.Error(), "own=policy.json:7")
}

func TestAPanicIsLoggedByItsStackAlone(t *testing.T) {
	read := open(t, t.TempDir())
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic("private") }))
	server.Config.ErrorLog = logbook.ServerPanics()
	server.Start()
	if response, err := server.Client().Get(server.URL); err == nil {
		response.Body.Close()
	}
	server.Close()
	slog.Warn("recovered", "cause", any("private"), "stack", string(debug.Stack()))
	expect(t, read(), "a request panicked", "TestAPanicIsLoggedByItsStackAlone.func1 logbook_test.go:", "runtime/debug.Stack stack.go:")
}

func TestACrashIsLoggedAtTheNextStart(t *testing.T) {
	if dir := os.Getenv("LOGBOOK_TEST_CRASH"); dir != "" {
		logbook.Open(dir, "1.2.3")
		go func() { panic("private") }()
		select {}
	}
	dir := t.TempDir()
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "LOGBOOK_TEST_CRASH="+dir)
	if child.Run() == nil {
		t.Fatal("it did not crash")
	}
	expect(t, open(t, dir)(), "the last run crashed", "TestACrashIsLoggedAtTheNextStart.func1 logbook_test.go:")
}

func TestTheLogIsPrivateAndBounded(t *testing.T) {
	dir := t.TempDir()
	read := open(t, dir)
	wide := slices.Repeat([]any{"number", 1 << 60}, 400)
	for n := range 800 { // 8 MB
		slog.Debug("busy", wide...)
		if n == 600 {
			slog.Warn("notable")
		}
	}
	// Old files are deleted in the background.
	var files []os.DirEntry
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if files, _ = os.ReadDir(dir); len(files) <= 5 {
			break
		}
	}
	for _, file := range files {
		info, err := file.Info()
		if err != nil || len(files) > 5 || info.Size() > 1<<20 || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("one of %d files is %v, %v", len(files), info, err)
		}
	}
	if tail := read(); !strings.Contains(tail[:80], "msg=notable") || strings.Count(tail, "msg=busy") != 100 {
		t.Errorf("the tail starts with %.80s", tail)
	}
}

func TestALogThatCannotBeWrittenStopsNothingAndRecovers(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	if err := os.WriteFile(dir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	read := open(t, dir)
	slog.Warn("lost")
	if err := os.Remove(dir); err != nil {
		t.Fatal(err)
	}
	slog.Warn("kept")
	expect(t, read(), "msg=kept")
}

// A message and a key are written as they are, so they must be the program's own words.
func TestEveryMessageAndKeyInTheProgramIsALiteral(t *testing.T) {
	err := filepath.WalkDir("../..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Name() == "node_modules" || entry.Name() == ".git") && entry.IsDir() {
			return fs.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		ast.Inspect(file, func(node ast.Node) bool {
			call, ok := node.(*ast.CallExpr)
			if !ok {
				return true
			}
			if f, ok := call.Fun.(*ast.SelectorExpr); ok && fmt.Sprint(f.X) == "slog" && slices.Contains([]string{"Debug", "Info", "Warn", "Error"}, f.Sel.Name) {
				for i, arg := range call.Args {
					if _, literal := arg.(*ast.BasicLit); !literal && (i == 0 || i%2 == 1) {
						t.Errorf("%s: not a literal", positions.Position(arg.Pos()))
					}
				}
			}
			return true
		})
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
