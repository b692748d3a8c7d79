package service

import (
	"context"
	"log/slog"
	"time"

	"chaperone/app/away"
	"chaperone/app/notify"
)

// offerEvery spaces the notifications that offer the switch, however many asks go unanswered.
const offerEvery = time.Hour

// AwaySummary says what agents did while Away was last on.
func (s *Service) AwaySummary(ctx context.Context) (away.Summary, error) {
	return s.Gate.Away.Summary(ctx, away.Sources{History: s.History, Undo: s.Undo})
}

// watchAway tells the gate when "chaperone away" has used the switch.
func (s *Service) watchAway(ctx context.Context) {
	if err := s.Gate.Away.Watch(ctx, s.Gate.AwayChanged); err != nil {
		slog.Warn(`"chaperone away" will reach only new calls`, "error", err)
	}
}

// announceAway shows the two notifications of Away: the offer after an unanswered ask, and the summary on return.
func (s *Service) announceAway(ctx context.Context) {
	changed, unsubscribe := s.Gate.Subscribe()
	defer unsubscribe()
	log := s.Gate.Away
	var offered time.Time
	withdrawOffer, withdrawSummary := func() {}, func() {}
	defer func() { withdrawOffer() }()
	for {
		if at := log.Unanswered(); at.IsZero() || at.Sub(offered) > offerEvery {
			withdrawOffer()
			if offered, withdrawOffer = at, func() {}; !at.IsZero() {
				withdrawOffer = s.offerAway(ctx)
			}
		}
		if log.Return() {
			withdrawSummary()
			withdrawSummary = s.announceSummary(ctx)
			s.Gate.AwayChanged()
		} else if log.Empty() {
			withdrawSummary()
			withdrawSummary = func() {}
		}
		select {
		case <-ctx.Done():
			return
		case <-changed:
		}
	}
}

func (s *Service) offerAway(ctx context.Context) (withdraw func()) {
	const switchOn = "away"
	return s.show(ctx, notify.Notification{
		Title:   "An agent waited for you in vain",
		Body:    "With Away on, what would ask is refused at once, so the job goes on. You get a summary when you are back.",
		Actions: []notify.Action{{ID: switchOn, Label: "Switch Away on"}},
	}, func(action string) {
		if action != switchOn {
			return
		}
		if err := s.Gate.SetAway(true); err != nil {
			slog.Warn("Away was not switched on", "error", err)
		}
	})
}

func (s *Service) announceSummary(ctx context.Context) (withdraw func()) {
	summary, _ := s.AwaySummary(ctx) // the window says what is wrong with the history
	n := notify.Notification{Title: "While you were away", Body: summary.Headline(), Stays: true}
	if s.options.OnOpen == nil {
		n.Body += "\nRun \"chaperone away\" for the summary."
	}
	return s.show(ctx, n, func(string) {})
}

// show displays a notification that opens the window, if there is one. One that cannot be shown is
// dropped: Home says the same, and the fault is among the problems.
func (s *Service) show(ctx context.Context, n notify.Notification, chosen func(action string)) (withdraw func()) {
	if s.options.OnOpen != nil {
		n.Actions = append([]notify.Action{{ID: notify.Open, Label: "Open Chaperone"}}, n.Actions...)
	}
	withdraw, err := s.options.Notifier.Show(ctx, n, func(action string) {
		if action == notify.Open && s.options.OnOpen != nil {
			go s.options.OnOpen()
		} else {
			go chosen(action)
		}
	})
	if err != nil {
		return func() {}
	}
	return withdraw
}
