package gate

import (
	"sync"

	"chaperone/app/undo"
)

// point is a batch's restore point, while it is taken and after. Its methods do nothing on nil.
type point struct {
	gate   *Gate
	runner string
	// done is closed once taken is set.
	done  chan struct{}
	taken *undo.Point
	// shielded are the paths that the batch's tight commands cannot change.
	shielded []string
}

// maxRunning bounds what is remembered of conversations that never go on.
const maxRunning = 256

// runningCalls holds the released calls of each conversation that have a restore point, until their end is heard of.
type runningCalls struct {
	mu    sync.Mutex
	calls map[string][]*call
}

func (r *runningCalls) keep(conversation string, calls []*call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.calls == nil || len(r.calls) >= maxRunning {
		r.calls = map[string][]*call{}
	}
	r.calls[conversation] = calls
}

func (r *runningCalls) take(conversation string) []*call {
	r.mu.Lock()
	defer r.mu.Unlock()
	calls := r.calls[conversation]
	delete(r.calls, conversation)
	return calls
}
