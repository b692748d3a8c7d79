package service

import (
	"context"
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
