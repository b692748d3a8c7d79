package service

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"chaperone/app/notify"
	"chaperone/engine"
	"chaperone/settingswatch"
)

// problems holds the faults that only the service knows of.
type problems struct {
	socket, gateway atomic.Pointer[engine.Problem]
	changes         settingswatch.Signal
	// secret is the one with which the gateway started.
	secret string
}

func (p *problems) set(slot *atomic.Pointer[engine.Problem], problem *engine.Problem) {
	if slot.Swap(problem) != nil || problem != nil {
		p.changes.Send()
	}
}

// Problems lists what is wrong now, each with its mend.
func (s *Service) Problems() []engine.Problem {
	faults, remarks := s.survey()
	all := slices.Concat(faults, remarks)
	if system, ok := s.options.Notifier.(notify.System); ok {
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		if fault := system.Check(ctx); fault != nil {
			all = append(all, *fault)
		}
	}
	return all
}

// SubscribeProblems returns a channel that is signalled when [Service.Problems] may have changed.
func (s *Service) SubscribeProblems() (<-chan struct{}, func()) {
	return s.problems.changes.Subscribe()
}

// survey finds the faults, which keep Chaperone from working as the user set it up,
// and the remarks: slips in files that are in force all the same, which wake nobody.
func (s *Service) survey() (faults, remarks []engine.Problem) {
	if restart := s.RestartZed(); restart != nil {
		faults = append(faults, *restart)
	}
	faults = append(faults, s.wayInFaults()...)
	for _, problem := range slices.Concat(s.Settings.Current().Problems, s.Gate.ProjectProblems()) {
		if problem.Broken {
			faults = append(faults, problem)
		} else {
			remarks = append(remarks, problem)
		}
	}
	if err := s.Grants.Trouble(); err != nil {
		problem := engine.Problem{File: s.Locations.ZedGlobal, Message: err.Error()}
		errors.As(err, &problem)
		faults = append(faults, problem)
	}
	faults = append(faults, s.History.Problems()...)
	if trouble := s.Reviewer.Trouble(); trouble != "" {
		faults = append(faults, engine.Problem{Message: trouble, Fix: `Test the connection on the Reviewer screen, or run "chaperone doctor".`})
	}
	return faults, remarks
}

// wayInFaults lists what keeps requests from reaching the gateway or the socket.
func (s *Service) wayInFaults() (faults []engine.Problem) {
	for _, problem := range []*engine.Problem{s.problems.gateway.Load(), s.problems.socket.Load(), s.staleAddress()} {
		if problem != nil {
			faults = append(faults, *problem)
		}
	}
	return faults
}

// staleAddress reports a list of connections that was made after the gateway started without one.
func (s *Service) staleAddress() *engine.Problem {
	if s.Connections.Secret() == s.problems.secret {
		return nil
	}
	return &engine.Problem{File: s.Connections.Path(), Message: "The gateway's address has changed since Chaperone started.", Fix: "Restart Chaperone."}
}

// follow reacts to changes of the settings, and announces each fault once.
func (s *Service) follow(ctx context.Context) {
	settings, stopSettings := s.Settings.Subscribe()
	defer stopSettings()
	decisions, stopDecisions := s.Gate.Subscribe()
	defer stopDecisions()
	own, stopOwn := s.SubscribeProblems()
	defer stopOwn()
	notices := notify.NewNotices(s.options.Notifier, s.options.OnOpen)

	// A fault is looked for a moment after the event, which lets a grant's write
	// fail first, merges a burst of decisions, and passes over a half-typed file.
	const moment = time.Second
	due := time.After(0)
	var known []engine.Problem
	for {
		notices.HideDetails(s.Settings.Current().Policy.HideDetails)
		select {
		case <-ctx.Done():
			return
		case <-settings:
			s.Gate.SettingsChanged()
			s.Reviewer.Follow(s.Settings.Current().Policy.Reviewer)
			s.problems.changes.Send()
		case <-decisions:
		case <-own:
		case <-due:
			due = nil
			faults, remarks := s.survey()
			notices.Set(ctx, faults...)
			now := slices.Concat(faults, remarks)
			if !slices.EqualFunc(now, known, func(a, b engine.Problem) bool { return a.Error() == b.Error() }) {
				logProblems(known, now)
				s.problems.changes.Send()
			}
			known = now
			continue
		}
		if due == nil {
			due = time.After(moment)
		}
	}
}
