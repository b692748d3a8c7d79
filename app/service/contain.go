package service

import (
	"context"
	"time"
)

// tendContainment runs the self-test ahead of the first command. For an hour after each call, it
// clears away what a contained command that was killed has left.
func (s *Service) tendContainment(ctx context.Context) {
	const every, watchFor = 3 * time.Second, time.Hour
	decisions, unsubscribe := s.Gate.Subscribe()
	defer unsubscribe()
	s.Containment.Status()
	until := time.Now()
	due := time.After(0)
	for {
		select {
		case <-ctx.Done():
			return
		case <-decisions:
			if until = time.Now().Add(watchFor); due == nil {
				due = time.After(every)
			}
		case <-due:
			s.Containment.Tidy()
			if due = nil; time.Now().Before(until) {
				due = time.After(every)
			}
		}
	}
}
