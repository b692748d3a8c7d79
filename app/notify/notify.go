// Package notify tells a person, by desktop notification, that a call waits for
// them or that something is wrong, and brings their answer back.
package notify

import (
	"context"
	"runtime"
	"time"

	"chaperone/engine"
)

// Notifier shows notifications.
type Notifier interface {
	// Show displays n and returns a function that takes it down again. It calls
	// done at most once, from any goroutine: with the ID of the chosen action,
	// or with [Dismissed] or [Lost]. done must not block.
	Show(ctx context.Context, n Notification, done func(action string)) (withdraw func(), err error)
}

// Notification is what to show. Its texts are plain: a Notifier escapes them.
type Notification struct {
	Title, Body string
	Actions     []Action
	// Until is when it has lost its use. The zero time leaves that to the desktop.
	Until time.Time
	// Stays keeps a notification with no Until on the screen.
	Stays bool
}

// Action is a button, or with the ID [Open] a click on the notification itself.
type Action struct{ ID, Label string }

// What can become of a notification, besides its buttons. None is an answer.
const (
	Open      = "default"
	Dismissed = "dismissed" // the person closed it, or it expired
	Lost      = "lost"      // the program that showed it has gone
)

// System is the Notifier that a program without a window can use.
type System interface {
	Notifier
	// Check returns why a notification could not be shown and answered now, or
	// nil. It asks the desktop, which takes about a millisecond.
	Check(ctx context.Context) *engine.Problem
	Close() error
}

// New returns this computer's notifier. It connects when first used, and again
// after a loss. On macOS and Windows only an application with a window may
// notify, so there it always fails.
func New() System {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return windowless{}
	}
	return NewDBus("")
}

type windowless struct{}

func (w windowless) Show(ctx context.Context, _ Notification, _ func(string)) (func(), error) {
	return nil, w.Check(ctx)
}

func (windowless) Check(context.Context) *engine.Problem {
	return &engine.Problem{
		Message: "On this system only the Chaperone app can show notifications.",
		Fix:     `Run the app in place of "chaperone serve", or set "ask_in": "zed" in the policy.`,
	}
}

func (windowless) Close() error { return nil }
