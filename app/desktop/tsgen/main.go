// Command tsgen writes the window's TypeScript types and calls from the Go
// methods that are bound to it. The frontend's scripts run it before every
// build and check, so its output is not committed.
//
//	tsgen MODULE-ROOT OUTPUT
package main

import (
	"fmt"
	"os"
	"reflect"

	"chaperone/app/desktop/bridge"
	"chaperone/app/desktop/screens"
	"chaperone/app/service"
)

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: tsgen MODULE-ROOT OUTPUT")
		os.Exit(2)
	}
	methods := bridge.Methods(screens.New(nil, service.Options{}).Screens()...)
	text, err := generate(os.Args[1], methods, reflect.TypeFor[screens.Topic]())
	if err == nil {
		err = os.WriteFile(os.Args[2], []byte(text), 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "tsgen:", err)
		os.Exit(1)
	}
}
