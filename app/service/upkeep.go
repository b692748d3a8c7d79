package service

import (
	"context"
	"runtime/debug"
	"time"
)

// prune deletes decisions older than the policy keeps: at the start, when the
// settings change, and every few hours.
func (s *Service) prune(ctx context.Context) {
	settings, unsubscribe := s.Settings.Subscribe()
	defer unsubscribe()
	ticker := time.NewTicker(6 * time.Hour)
	defer ticker.Stop()
	// A number that is only half typed must not cost the history, so a change waits.
	const secondThoughts = time.Minute
	due := time.After(0)
	for {
		select {
		case <-ctx.Done():
			return
		case <-settings:
			due = time.After(secondThoughts)
		case <-ticker.C:
			due = time.After(secondThoughts)
		case <-due:
			if days := s.Settings.Current().Policy.HistoryDays; days > 0 {
				// A failure shows among the history's faults, and is tried again later.
				_, _ = s.History.Prune(ctx, time.Now().AddDate(0, 0, -days))
			}
		}
	}
}

// shrink hands memory back to the system once a spell of work is over. Left to
// itself, the runtime would take minutes. While nothing happens, no timer runs.
func (s *Service) shrink(ctx context.Context) {
	decisions, unsubscribe := s.Gate.Subscribe()
	defer unsubscribe()
	const quiet = 5 * time.Second
	timer := time.NewTimer(quiet)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-decisions:
			timer.Reset(quiet)
		case <-timer.C:
			debug.FreeOSMemory()
		}
	}
}
