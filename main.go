// Chaperone decides which of a coding agent's actions in Zed run, which are
// refused and which need a person.
package main

import (
	"os"

	"chaperone/app/cli"
)

func main() {
	os.Exit(cli.Main(os.Args[1:]))
}
