package service_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"chaperone/app/away"
	"chaperone/app/notify"
	"chaperone/app/service"
	"chaperone/engine"
)

func (s *scene) shownWith(words string) int {
	return len(slices.DeleteFunc(s.notifications(), func(text string) bool { return !strings.Contains(text, words) }))
}

func TestAnotherProcessSwitchesAwayAndOneNotificationFollows(t *testing.T) {
	s := newScene(t, `{}`)
	running, other := s.start(), away.SwitchIn(s.at.DataDir)
	answered := make(chan engine.Verdict)
	go func() {
		answer, _ := s.decide("frob")
		answered <- answer.Decision
	}()
	s.await("the ask", func() bool { return len(running.Gate.Asks()) > 0 })
	s.check(other.Set(true))
	if got := <-answered; got != engine.Deny {
		t.Fatal(got)
	}
	s.check(running.Close())
	running = s.start()
	s.expect("frob again", engine.Deny)
	s.expect("ls", engine.Allow)

	s.check(other.Set(false))
	s.await("the summary", func() bool { return s.shownWith("While you were away 2 calls were refused") == 1 })
	s.check(running.Close())
	running = s.start()
	summary, err := running.AwaySummary(t.Context())
	s.check(err)
	s.check(running.Gate.Away.Approve(summary.Threads[0].Refused[0].Record, true))
	s.expect("frob", engine.Allow)
	if s.shownWith("While you were away") != 1 {
		t.Error(s.notifications())
	}
}

// clicker presses the button that switches Away on.
type clicker struct{}

func (clicker) Show(_ context.Context, n notify.Notification, done func(string)) (func(), error) {
	if len(n.Actions) == 1 && n.Actions[0].Label == "Switch Away on" {
		done(n.Actions[0].ID)
	}
	return func() {}, nil
}

func TestAnUnansweredAskOffersAway(t *testing.T) {
	s := newScene(t, `{"ask_timeout_seconds":1}`)
	running, err := service.Start(t.Context(), service.Options{Locations: s.at, Notifier: clicker{}})
	s.check(err)
	defer running.Close()
	s.expect("frob", engine.Deny)
	s.await("Away", running.Gate.IsAway)
}
