package settingswatch

import "sync"

// Signal tells its subscribers that something changed. Signals that are not
// taken merge into one, so a sender never waits. The zero value is ready.
type Signal struct {
	mu          sync.Mutex
	subscribers map[chan struct{}]bool
}

// Subscribe returns the channel, and the function that ends the subscription.
func (s *Signal) Subscribe() (<-chan struct{}, func()) {
	changed := make(chan struct{}, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.subscribers == nil {
		s.subscribers = map[chan struct{}]bool{}
	}
	s.subscribers[changed] = true
	return changed, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.subscribers, changed)
	}
}

// Send signals every subscriber.
func (s *Signal) Send() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for changed := range s.subscribers {
		select {
		case changed <- struct{}{}:
		default:
		}
	}
}
