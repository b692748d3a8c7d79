package service

import (
	"context"

	"chaperone/engine"
)

// testReviewers has each reviewer that is met tested, and tells the window of the progress.
func (s *Service) testReviewers(ctx context.Context) {
	inUse := func() (engine.ReviewerSettings, bool) {
		return s.Settings.Current().Policy.Reviewer, s.Gate.Policy().MayReview()
	}
	s.Reviewer.KeepTested(ctx, inUse, s.problems.changes.Send)
}
