// Chaperone-run is `chaperone contain` without the rest of Chaperone. Every
// contained command waits for two starts of it, and a small program starts sooner.
package main

import (
	"fmt"
	"os"

	"chaperone/app/contain"
)

func main() {
	if len(os.Args) < 2 || os.Args[1] != contain.Command {
		fmt.Fprintln(os.Stderr, "Chaperone puts this program before an agent's commands. The program for people is chaperone.")
		os.Exit(2)
	}
	os.Exit(contain.Main(os.Args[2:]))
}
