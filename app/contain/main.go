package contain

import (
	"errors"
	"fmt"
	"os"
)

// The further processes of a run are this same command, with one of these in place of the terms.
const (
	probeStage  = "--probe"
	initStage   = "--init"
	keeperStage = "--keeper"
)

// Main is `chaperone contain TERMS PROGRAM [ARGUMENT...]`, given the words after "contain". It runs the
// program contained or not at all, and returns its exit code, or 125 if containment could not be set up.
// If a signal killed the program, this process dies of the same.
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
		return 0, errors.New("Chaperone puts this command before an agent's; it takes terms and a program") //nolint:staticcheck // a name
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
	return run(t, dir, args[1:])
}
