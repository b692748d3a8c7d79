package main

import (
	"context"
	"encoding/json"
	"slices"

	"chaperone/app/api"
	"chaperone/app/desktop/screens"
	"chaperone/app/gate"
	"chaperone/app/history"
)

// Test holds the calls with which a journey sets its scene.
type Test struct {
	window  *screens.Window
	desktop *desktop
}

// WillPick sets what the next dialog returns.
func (t *Test) WillPick(path string) {
	t.desktop.mu.Lock()
	defer t.desktop.mu.Unlock()
	t.desktop.pick = path
}

// Desktop lists what was asked of the desktop so far.
func (t *Test) Desktop() []string {
	t.desktop.mu.Lock()
	defer t.desktop.mu.Unlock()
	return slices.Clone(t.desktop.log)
}

// Socket returns the path of the service's socket.
func (t *Test) Socket() (string, error) {
	s, err := t.window.Start()
	if err != nil {
		return "", err
	}
	return s.Locations.Socket, nil
}

// Decide asks the gate as the gateway does: in a thread, with Zed's prompt on offer.
func (t *Test) Decide(ctx context.Context, thread string, r api.Request) (gate.Result, error) {
	s, err := t.window.Start()
	if err != nil {
		return gate.Result{}, err
	}
	request := gate.Request{Action: r.Action(), Thread: thread, User: r.User, Earlier: r.Earlier}
	result := s.Gate.DecideBatch(ctx, gate.Batch{Requests: []gate.Request{request}, Conversation: thread}).Results[0]
	if result.Runs() {
		s.Gate.Finish(thread, func(string, json.RawMessage) gate.Ending { return gate.Ran })
	}
	return result, nil
}

// Record adds decisions to the history, as if they had been made at their times.
func (t *Test) Record(records []history.Record) error {
	s, err := t.window.Start()
	for i := 0; err == nil && i < len(records); i++ {
		_, err = s.History.Add(records[i])
	}
	t.desktop.Emit(screens.TopicGate)
	return err
}

// Connect routes a provider or an agent through Chaperone.
func (t *Test) Connect(name string) error {
	s, err := t.window.Start()
	if err != nil {
		return err
	}
	plan, err := s.Connections.PlanConnect(name)
	if err != nil {
		return err
	}
	defer s.Settings.Reload()
	return plan.Apply()
}
