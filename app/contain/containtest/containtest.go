// Package containtest lets a test's own program stand in for `chaperone contain`.
package containtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chaperone/app/contain"
)

// Main comes first in TestMain. It does not return if this process was started as the wrapper.
func Main() {
	if len(os.Args) > 1 && os.Args[1] == contain.Command {
		os.Exit(contain.Main(os.Args[2:]))
	}
}

// Program gives this test's program under the name chaperone, outside /tmp, which Zed's sandbox hides.
func Program(t testing.TB) string {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	program := filepath.Join(Dir(t), "chaperone")
	if os.Link(self, program) != nil {
		content, err := os.ReadFile(self)
		if err == nil {
			err = os.WriteFile(program, content, 0o700) //nolint:gosec // a program
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return program
}

// Dir gives a scratch folder that Zed's sandbox does not hide.
func Dir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/var/tmp", "contain")
	if err != nil {
		t.Skip("no /var/tmp:", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if dir, err = filepath.EvalSymlinks(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Wrapper gives a wrapper that has passed its self-test, and skips the test on a computer that cannot contain.
// With a fault of the wrapper's own, which has no mend, it fails the test.
func Wrapper(t testing.TB, dataDir string) *contain.Wrapper {
	t.Helper()
	w := contain.New(dataDir, Program(t))
	if check := w.Status().Plain; !check.Works {
		if strings.HasPrefix(check.Cause, "The self-test failed") {
			t.Fatal(check.Cause)
		}
		t.Skip(check.Cause, check.Fix)
	}
	return w
}
