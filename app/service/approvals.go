package service

import (
	"fmt"

	"chaperone/app/setup/rulebook"
	"chaperone/engine"
)

// saveApprovals serves Always on a notification.
func (s *Service) saveApprovals(approvals []engine.Approval) error {
	if _, err := s.Locations.EditPolicy(rulebook.Approve(approvals).Edits...); err != nil {
		return fmt.Errorf("nothing was saved: %w", err)
	}
	s.Settings.Reload()
	return nil
}
