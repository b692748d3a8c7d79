package screens

import (
	"context"
	"time"

	"chaperone/app/away"
	"chaperone/app/setup/port"
)

// AwayStatus is the state of the Away switch.
type AwayStatus struct {
	// Since is when it was switched on, and zero while it is off.
	Since time.Time `json:"since,omitzero"`
	// Unanswered is when an ask ran out of time, if the switch is on offer for that.
	Unanswered time.Time `json:"unanswered,omitzero"`
	// HasSummary is true if [Home.AwaySummary] has any thread.
	HasSummary bool `json:"has_summary"`
	// Revision changes whenever the summary does.
	Revision int `json:"revision"`
}

// Away returns the state of the switch.
func (h *Home) Away() AwayStatus {
	log := h.env.Gate.Away
	return AwayStatus{log.Since(), log.Unanswered(), !log.Empty(), log.Revision()}
}

// SetAway switches Away on or off.
func (h *Home) SetAway(on bool) error { return h.env.Gate.SetAway(on) }

// DeclineAway ends the offer that an unanswered ask has made.
func (h *Home) DeclineAway() {
	h.env.Gate.Away.SetUnanswered(time.Time{})
	h.env.Gate.AwayChanged()
}

// AwaySummary says what agents did while Away was last on.
func (h *Home) AwaySummary(ctx context.Context) (away.Summary, error) { return h.env.AwaySummary(ctx) }

// ApproveNextTry gives or withdraws the approval of a call in the summary.
func (h *Home) ApproveNextTry(record int64, approve bool) error {
	defer h.env.Gate.AwayChanged()
	return h.env.Gate.Away.Approve(record, approve)
}

// DismissAway empties the summary.
func (h *Home) DismissAway() error {
	defer h.env.Gate.AwayChanged()
	return h.env.Gate.Away.Dismiss()
}

// StartsOnRequest reports whether Zed's next request would start Chaperone again after a quit.
func (a *App) StartsOnRequest() bool { return a.window.running() && port.Held(a.env.Locations) }
