package service

import (
	"context"
	"log/slog"
	"time"
)

// pruneRestorePoints keeps the restore points within their limits: soon after
// the start, every few hours, and whenever a step has taken them over their size.
func (s *Service) pruneRestorePoints(ctx context.Context) {
	steps, unsubscribe := s.Undo.Subscribe()
	defer unsubscribe()
	const rest, period = time.Minute, 6 * time.Hour
	var last time.Time
	due := time.NewTimer(rest)
	defer due.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-steps:
			if size, _ := s.Undo.Size(); size > s.Undo.Limits.TotalBytes {
				due.Reset(time.Until(last.Add(rest)))
			}
		case last = <-due.C:
			if err := s.Undo.Prune(ctx, last); err != nil && ctx.Err() == nil {
				slog.Warn("cannot prune the restore points", "error", err)
			}
			due.Reset(period)
		}
	}
}
