package service

import (
	"context"
	"log/slog"
	"time"

	"chaperone/engine"
)

// ContainmentProblem says why commands that the user wants contained are not, if that can be mended.
func (s *Service) ContainmentProblem() []engine.Problem {
	if s.Settings.Current().Policy.Containment == engine.ContainmentOff {
		return nil
	}
	if check := s.Containment.Status().Plain; !check.Works && check.Fix != "" {
		return []engine.Problem{{Message: "Builds, tests and scripts are not contained. " + check.Cause, Fix: check.Fix}}
	}
	return nil
}

// WhyNotRely says, in a sentence, why Chaperone's containment cannot stand in for Zed's sandbox. It is empty if it can.
func (s *Service) WhyNotRely() string {
	settings := s.Settings.Current()
	switch {
	case settings.Policy.Containment == engine.ContainmentOff:
		return "Containment is switched off."
	case !s.Containment.Status().Plain.Works:
		return "Containment does not work on this computer."
	}
	return s.Connections.Unguarded(settings.Zed)
}

// watchReliance switches Zed's sandbox on again once Chaperone's containment no longer stands in for it.
func (s *Service) watchReliance(ctx context.Context) {
	settings, unsubscribe := s.Settings.Subscribe()
	defer unsubscribe()
	for {
		var again <-chan time.Time
		if s.Connections.Relying(s.Settings.Current().Zed) {
			// The self-test can start to fail, and a file that could not be written may have been mended.
			again = time.After(time.Minute)
			if why := s.WhyNotRely(); why != "" {
				plan, err := s.Connections.PlanRely(false)
				if err == nil {
					err = plan.Apply()
				}
				slog.Warn("switching Zed's sandbox on again", "why", why, "error", err)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-settings:
		case <-again:
		}
	}
}
