//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"
)

// scratchVar names the folder for all scratch files. Main sets it only inside the namespaces.
const scratchVar = "CHAPERONE_E2E_SCRATCH"

// Main is the TestMain of a package that uses the rig. It runs the tests again
// in namespaces of their own, where only loopback can be reached and no process
// outlives them.
func Main(m *testing.M) {
	if os.Getenv(scratchVar) != "" {
		os.Exit(m.Run())
	}
	err := isolate()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		os.Exit(exit.ExitCode())
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "cannot isolate the tests:", err)
		os.Exit(1)
	}
}

// MainOnHost is [Main] without the namespaces, for tests that start no real editor or agent.
func MainOnHost(m *testing.M) {
	scratch, err := makeScratch()
	if err == nil {
		defer os.RemoveAll(scratch)
		err = os.Setenv(scratchVar, scratch)
	}
	if err != nil {
		panic(err)
	}
	m.Run()
}

// makeScratch avoids the temp folder, as Chaperone counts all that is there as scratch files.
func makeScratch() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	return os.MkdirTemp(cache, "e2e-")
}

func isolate() error {
	scratch, err := makeScratch()
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	args := []string{"--net", "--pid", "--fork", "--mount-proc", "--kill-child"}
	if os.Geteuid() != 0 {
		args = append(args, "--map-root-user")
	}
	// The shell stays as process 1, to reap orphans.
	args = append(args, "sh", "-c", `PATH=$PATH:/usr/sbin:/sbin ip link set lo up && "$@"; exit $?`, "sh")
	cmd := exec.Command("unshare", append(args, os.Args...)...)
	cmd.Env = append(os.Environ(), scratchVar+"="+scratch)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	runtime.LockOSThread() // the death signal follows the thread
	return cmd.Run()
}

// Tool returns a path beneath the folder in which build/tools installs programs.
// The test fails if nothing is there.
func Tool(t testing.TB, name string, rest ...string) string {
	t.Helper()
	tools := os.Getenv("CHAPERONE_TOOLS")
	if tools == "" {
		tools = filepath.Join(os.Getenv("HOME"), ".cache", "chaperone-tools")
	}
	path := filepath.Join(tools, name, filepath.Join(rest...))
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v: run build/tools/%s.sh", err, name)
	}
	return path
}

// The two programs.
const (
	Headless = "chaperone"
	Windowed = "chaperone-desktop"
)

var builds = map[string]func() error{
	Headless: sync.OnceValue(func() error { return build(Headless, "CGO_ENABLED=0", "") }),
	Windowed: sync.OnceValue(func() error { return build(Windowed, "CGO_ENABLED=1", "desktop,production,webkit2_41") }),
}

func build(name, cgo, tags string) error {
	cmd := exec.Command("go", "build", "-tags", tags, "-o", filepath.Join(os.Getenv(scratchVar), name), "chaperone")
	cmd.Env = append(os.Environ(), cgo)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("building %s: %w\n%s", name, err, out)
	}
	return nil
}

// Program returns the path of [Headless] or [Windowed].
func Program(t testing.TB, name string) string {
	t.Helper()
	if installed := os.Getenv("CHAPERONE_BIN"); installed != "" {
		return filepath.Join(installed, name)
	}
	if err := builds[name](); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(os.Getenv(scratchVar), name)
}
