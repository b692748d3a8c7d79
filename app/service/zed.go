package service

import (
	"context"
	"os"
	"time"

	"chaperone/app/setup/connect"
	"chaperone/engine"
)

// zedRecheck is how often Zed is looked at while it has to restart, or may have to.
const zedRecheck = time.Second

// RestartZed says why Zed must restart before it is guarded as its settings say, or is nil.
// It is among [Service.Problems] too.
func (s *Service) RestartZed() *engine.Problem {
	restart, _ := s.Grants.Tend(s.Connections.Routing())
	return restart
}

// Overview says what is guarded now. Nothing is while Zed must restart.
func (s *Service) Overview() connect.Overview {
	return s.Connections.Overview(s.Settings.Current(), s.wayInFaults()).Until(s.RestartZed())
}

// keepGlobal makes global_settings.json for a connection that lacks it. A failure
// shows as the trouble of the first grant.
func (s *Service) keepGlobal() {
	if s.Connections.Routing() {
		_ = s.Locations.KeepGlobal()
	}
}

// tendZed keeps Zed following its files, and signals when it must restart or no longer
// must. While all is well, no timer runs.
func (s *Service) tendZed(ctx context.Context) {
	files, stopFiles := s.Settings.SubscribeFiles()
	defer stopFiles()
	decisions, stopDecisions := s.Gate.Subscribe()
	defer stopDecisions()
	var known string
	for {
		restart, unsettled := s.Grants.Tend(s.Connections.Routing())
		var now string
		if restart != nil {
			now = restart.Message
		}
		if now != known {
			known = now
			s.problems.changes.Send()
		}
		// An editor may move the file away while it saves, so a missing one is not made at once.
		_, missing := os.Stat(s.Locations.ZedGlobal)
		var recheck <-chan time.Time
		if unsettled || missing != nil && s.Connections.Routing() {
			recheck = time.After(zedRecheck)
		}
		select {
		case <-ctx.Done():
			return
		case <-files:
		case <-decisions:
		case <-recheck:
			s.keepGlobal()
		}
	}
}
