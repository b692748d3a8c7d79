package contain

import (
	"errors"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"chaperone/engine/effect"
)

const sandboxExec = "/usr/bin/sandbox-exec"

func findSandbox() (string, error) {
	if !exists(sandboxExec) {
		return "", obstacle{cause: "This version of macOS has no sandbox-exec."}
	}
	return sandboxExec, nil
}

// accountHome asks the system's directory, which no variable changes.
func accountHome() string {
	account, err := user.Current()
	if err != nil {
		return ""
	}
	return account.HomeDir
}

func likeZed(string, []string) ([]string, error) {
	return nil, obstacle{cause: "macOS allows no sandbox inside another."}
}

func diagnose(said string) error { return errors.New(strings.TrimSuffix(said, ".")) }

func canWrite(path string) bool { return unix.Access(path, unix.W_OK) == nil }

// tidy has nothing to do, as Seatbelt's rules hold for paths that do not exist.
func tidy(effect.Enclosure, string) {}

// run replaces this process with sandbox-exec, which in turn becomes the command.
func run(t terms, _ string, command []string) (int, error) {
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	l := lay(t.Enclosure, furtherPlaces(t, self))
	env := environment(t, l, os.Environ())
	// Seatbelt has no throw-away copies. A cache that can be filled again moves to the temp folder.
	for _, c := range t.Caches {
		if t.Level == effect.Tight && c.Kind == rebuilt && c.Variable != "" {
			env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, c.Variable+"=") })
			env = append(env, c.Variable+"="+filepath.Join(os.TempDir(), "chaperone-tight", c.Variable))
		}
	}
	profile, params := seatbeltProfile(t.Level, l)
	args := []string{"sandbox-exec", "-p", profile}
	for _, param := range params {
		args = append(args, "-D", param)
	}
	return 0, syscall.Exec(t.Sandbox, slices.Concat(args, []string{self, Command, initStage}, command), env)
}

// runStage is the inside of the sandbox, where it finds the program as a shell would.
func runStage(stage string, command []string) (int, error) {
	if stage != initStage || unix.Kill(os.Getppid(), 0) == nil {
		return 0, errors.New(stage + " is for the wrapper's own use")
	}
	return launch(command, func(path string, args []string) error { return syscall.Exec(path, args, os.Environ()) }), nil
}
