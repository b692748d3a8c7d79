package contain

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"syscall"

	"chaperone/engine/effect"
)

// The further processes of a run are this same command, with one of these in place of the terms.
const (
	probeStage  = "--probe"
	initStage   = "--init"
	keeperStage = "--keeper"
)

// Main is `chaperone contain TERMS PROGRAM [ARGUMENT...]` or `chaperone contain TERMS --line SHELL LINE`,
// given the words after "contain". It runs the program contained or not at all, and returns its exit
// code, or 125 if containment could not be set up. If a signal killed it, this process dies of the same.
func Main(args []string) int {
	code, err := dispatch(args)
	if err != nil {
		fmt.Fprintln(os.Stderr, notRunLine+err.Error())
		return exitNotRun
	}
	return code
}

func dispatch(args []string) (int, error) {
	if len(args) < 2 {
		return 0, errors.New("this command takes terms and a program, and is for Chaperone to put before an agent's")
	}
	switch args[0] {
	case probeStage:
		return 0, probe(args[1:])
	case initStage, keeperStage:
		return runStage(args[0], args[1:])
	}
	t, dir, err := load(args[0])
	if err != nil {
		return 0, err
	}
	command := args[1:]
	if command[0] == effect.WholeLine {
		if len(command) != 3 {
			return 0, errors.New(effect.WholeLine + " takes a shell and one command line")
		}
		command = []string{command[1], "-c", command[2]}
	}
	return run(t, dir, command)
}

// launch starts a program as a shell would, by the function given. Where it cannot, it says so and returns a shell's exit code.
func launch(command []string, start func(path string, args []string) error) (code int) {
	path, err := exec.LookPath(command[0])
	if err == nil || errors.Is(err, exec.ErrDot) {
		if err = start(path, command); errors.Is(err, syscall.ENOEXEC) {
			err = start("/bin/sh", append([]string{"sh", path}, command[1:]...))
		}
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		fmt.Fprintf(os.Stderr, "%s: command not found\n", command[0])
		return 127
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		err = errno
	}
	fmt.Fprintf(os.Stderr, "%s: %v\n", command[0], err)
	return 126
}
