// Command testhost runs the real service and screens for the browser journeys in
// frontend/e2e, with no window. It is never shipped.
//
// Each line of its input is a call or a cancellation, and each line of its output
// is a result or a hint. It stops when its input ends.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"
	"sync"

	"chaperone/app/contain"
	"chaperone/app/desktop/bridge"
	"chaperone/app/desktop/screens"
	"chaperone/app/service"
)

type call struct {
	ID, Key, Args string
	Cancel        bool
}

type reply struct {
	ID     string        `json:"id,omitempty"`
	Result string        `json:"result,omitempty"`
	Error  string        `json:"error,omitempty"`
	Hint   screens.Topic `json:"hint,omitempty"`
}

var output sync.Mutex

func send(r reply) {
	output.Lock()
	defer output.Unlock()
	if err := json.NewEncoder(os.Stdout).Encode(r); err != nil {
		log.Print(err)
	}
}

func main() {
	if len(os.Args) > 1 && os.Args[1] == contain.Command {
		os.Exit(contain.Main(os.Args[2:]))
	}
	ctx, stop := context.WithCancel(context.Background())
	live := &desktop{}
	window := screens.New(live, service.Options{Notifier: live})
	calls := bridge.New(ctx, append(window.Screens(), &Test{window, live})...)

	for input := json.NewDecoder(os.Stdin); ; {
		var c call
		if input.Decode(&c) != nil {
			break
		}
		if c.Cancel {
			calls.Cancel(c.ID)
			continue
		}
		go func() {
			result, err := calls.Call(c.ID, c.Key, c.Args)
			r := reply{ID: c.ID, Result: result}
			if err != nil {
				r.Error = err.Error()
			}
			send(r)
		}()
	}
	stop()
	if err := window.Close(); err != nil {
		log.Fatal(err)
	}
}
