// Package screens is the Go side of the window: one struct for each screen,
// whose exported methods the page calls. It does not import Wails.
//
// A method may take a context first, which ends when the page loses interest,
// and returns at most a value and an error. Methods run concurrently. One that
// changes a file returns a [Proposal] instead of writing.
package screens

import (
	"sync"
	"time"

	"chaperone/app/service"
)

// Host is what the screens need of the desktop. A dialog that is cancelled returns "".
type Host interface {
	PickFolder(title string) (string, error)
	PickFile(title string) (string, error)
	SaveFile(title, name string) (string, error)
	OpenURL(url string)
	Copy(text string) error
	// Emit passes a hint to the page. Screens use [Env.Hint].
	Emit(Topic)
	Hide()
	Quit()
}

// Topic says what may have changed. The page then fetches a new snapshot.
type Topic string

// The topics that every screen may listen to. A screen declares its own beside its methods.
const (
	// TopicSettings follows the policy, Zed's settings and the service's problems.
	TopicSettings Topic = "settings"
	// TopicGate follows the asks, the pauses and the history.
	TopicGate Topic = "gate"
	// TopicConnections follows what is connected, and when it was last seen.
	TopicConnections Topic = "connections"
	// TopicShowAsks and TopicQuit carry a click on a notification or in the tray.
	TopicShowAsks Topic = "show-asks"
	TopicQuit     Topic = "quit"
)

// hintPause is the least time between two hints on one topic.
const hintPause = 100 * time.Millisecond

// Env is what all screens share. The page calls a screen only once the Service has started.
type Env struct {
	*service.Service
	Host Host

	proposals proposals

	mu sync.Mutex
	// resting holds the topics that were hinted within hintPause: true if another hint is due.
	resting map[Topic]bool
}

// Hint tells the page that something changed. It is cheap: a burst reaches the
// page as one hint at once and one at its end.
func (e *Env) Hint(topic Topic) {
	e.mu.Lock()
	_, resting := e.resting[topic]
	if e.resting == nil {
		e.resting = map[Topic]bool{}
	}
	e.resting[topic] = resting
	e.mu.Unlock()
	if resting {
		return
	}
	e.Host.Emit(topic)
	time.AfterFunc(hintPause, func() {
		e.mu.Lock()
		due := e.resting[topic]
		delete(e.resting, topic)
		e.mu.Unlock()
		if due {
			e.Hint(topic)
		}
	})
}
