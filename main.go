// Chaperone decides which of a coding agent's actions in Zed run, which are
// refused and which need a person.
package main

import (
	"fmt"
	"os"

	"chaperone/app/cli"
	"chaperone/app/contain"
	"chaperone/app/desktop"
	"chaperone/frontend"
)

func main() {
	args := os.Args[1:]
	// The words that follow are another program's, and every contained command waits for this one.
	if len(args) > 0 && args[0] == contain.Command {
		os.Exit(contain.Main(args[1:]))
	}
	if !desktop.Included || !desktop.Wanted(args) {
		os.Exit(cli.Main(args))
	}
	if err := desktop.Run(frontend.Assets(), cli.Version, args); err != nil {
		fmt.Fprintln(os.Stderr, "chaperone:", err)
		os.Exit(1)
	}
}
