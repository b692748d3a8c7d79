package notify

import (
	"context"
	"fmt"
	"slices"
	"time"

	"chaperone/app/gate"
	"chaperone/engine/printable"
)

const (
	// maxShown bounds the asks on the screen at once. The others take their turn.
	maxShown = 5
	// retryAfter is the pause before an ask that could not be shown is tried again.
	retryAfter = 2 * time.Second
)

// Gate is what [Relay] needs of the gate.
type Gate interface {
	// Asks lists the waiting calls, oldest first.
	Asks() []gate.Ask
	Answer(id string, choice gate.Choice, note string) error
	// Subscribe signals each change of the list.
	Subscribe() (<-chan struct{}, func())
}

// Relay keeps a notification up for each of the gate's asks, and passes a click
// on as the answer to that ask alone. It takes a notification down when its ask
// ends in any other way, and all of them before it returns at the end of ctx.
//
// Closing a notification is no answer, and it does not come back. One that
// could not be shown, or whose daemon went away, is tried again while its ask waits.
//
// A signal on settings has those on the screen follow hideDetails. onOpen brings
// up the window, and is nil if there is none.
func Relay(ctx context.Context, g Gate, notifier Notifier, hideDetails func() bool, settings <-chan struct{}, onOpen func()) {
	changed, unsubscribe := g.Subscribe()
	defer unsubscribe()
	r := relay{gate: g, notifier: notifier, hideDetails: hideDetails, onOpen: onOpen, cards: map[string]*card{}, events: make(chan event)}
	defer func() {
		for _, c := range r.cards {
			c.takeDown()
		}
	}()
	for {
		var retry <-chan time.Time
		if !r.reconcile(ctx) {
			retry = time.After(retryAfter)
		}
		select {
		case <-ctx.Done():
			return
		case _, open := <-changed:
			if !open {
				return
			}
		case e := <-r.events:
			r.handle(e)
		case _, open := <-settings:
			if !open {
				settings = nil
			}
		case <-retry:
		}
	}
}

// relay is the state of one [Relay]. Only its goroutine touches it.
type relay struct {
	gate        Gate
	notifier    Notifier
	hideDetails func() bool
	onOpen      func()
	cards       map[string]*card // by ask ID
	events      chan event
}

// card is one showing of an ask.
type card struct {
	ask     string
	content Notification
	// twin numbers the cards that read alike, which a daemon would merge into one.
	twin int
	// withdraw is nil once the notification has left the screen.
	withdraw func()
	// refusal is why the gate did not take the answer. The ask is then shown again.
	refusal string
}

type event struct {
	card   *card
	action string
}

func (c *card) takeDown() {
	if c.withdraw != nil {
		c.withdraw()
		c.withdraw = nil
	}
}

// reconcile makes the screen match the asks, and reports whether it could.
func (r *relay) reconcile(ctx context.Context) bool {
	asks := r.gate.Asks()
	waiting := make(map[string]bool, len(asks))
	for _, ask := range asks {
		waiting[ask.ID] = true
	}
	onScreen := 0
	for id, c := range r.cards {
		if !waiting[id] {
			c.takeDown()
			delete(r.cards, id)
		} else if c.withdraw != nil {
			onScreen++
		}
	}
	// A call that waits in Zed has a prompt there, so the others go first.
	for _, inZed := range []bool{false, true} {
		for _, ask := range asks {
			old := r.cards[ask.ID]
			up := old != nil && old.withdraw != nil
			if ask.InZed != inZed || !up && (onScreen >= maxShown || old != nil && old.refusal == "") {
				continue
			}
			content := compose(ask, r.hideDetails(), r.onOpen != nil)
			if up && alike(old.content, content) {
				continue
			}
			if up {
				old.takeDown()
				onScreen--
			}
			delete(r.cards, ask.ID)
			if r.show(ctx, &card{ask: ask.ID, content: content}, old) != nil {
				return false
			}
			onScreen++
		}
	}
	return true
}

func alike(a, b Notification) bool {
	return a.Title == b.Title && a.Body == b.Body && slices.Equal(a.Actions, b.Actions)
}

func (r *relay) show(ctx context.Context, c, old *card) (err error) {
	n := c.content
	for _, other := range r.cards {
		if other.withdraw != nil && other.content.Title == n.Title && other.content.Body == n.Body {
			c.twin = max(c.twin, other.twin+1)
		}
	}
	if c.twin > 0 {
		n.Title += fmt.Sprintf(" (%d)", c.twin+1)
	}
	if old != nil && old.refusal != "" {
		n.Body += "\nThat answer was not taken: " + old.refusal
	}
	c.withdraw, err = r.notifier.Show(ctx, n, func(action string) {
		go func() {
			select {
			case r.events <- event{c, action}:
			case <-ctx.Done():
			}
		}()
	})
	if err == nil {
		r.cards[c.ask] = c
	}
	return err
}

func (r *relay) handle(e event) {
	c := e.card
	// Windows cannot take a notification down, so clicks may come for old ones.
	if r.cards[c.ask] != c || c.withdraw == nil {
		return
	}
	c.takeDown()
	switch offered := slices.ContainsFunc(c.content.Actions, func(a Action) bool { return a.ID == e.action }); {
	case e.action == Lost:
		delete(r.cards, c.ask)
	case !offered:
	case e.action == Open:
		go r.onOpen()
	default:
		if err := r.gate.Answer(c.ask, gate.Choice(e.action), ""); err != nil {
			c.refusal = printable.Line(err.Error())
		}
	}
}
