package away

import (
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"chaperone/settingswatch"
)

const (
	// The log lists so many threads, and so many refused calls of each. The history has them all.
	maxThreads  = 100
	maxRefusals = 100
)

// Ending is how a thread's last turn ended.
type Ending string

// The endings.
const (
	Open      Ending = "open"      // no end was seen
	Finished  Ending = "finished"  // the agent ended its turn
	Halted    Ending = "halted"    // Chaperone ended it, as the agent kept trying what is refused
	Cancelled Ending = "cancelled" // it was stopped in Zed
	Failed    Ending = "failed"    // the model's reply was an error, or was cut off
)

// absence is what is stored of the last time that agents worked while Away was on. It
// holds no text of a call or a message, but points into the history, and so ages with it.
type absence struct {
	Version int       `json:"version"`
	Since   time.Time `json:"since,omitzero"`
	// Until is zero until the user's return has been announced.
	Until   time.Time `json:"until,omitzero"`
	Threads []*thread `json:"threads,omitempty"`
	// Approvals outlive the rest.
	Approvals []approval `json:"approvals,omitempty"`
}

type thread struct {
	ID    string    `json:"id"`
	First time.Time `json:"first"`
	Last  time.Time `json:"last"`
	// Record is its first decision in the history.
	Record   int64     `json:"record"`
	Ran      int       `json:"ran"`
	Ending   Ending    `json:"ending"`
	Refusals []refusal `json:"refusals,omitempty"`
	// Unlisted counts the refusals past maxRefusals.
	Unlisted int `json:"unlisted,omitempty"`

	loop loop
}

type refusal struct {
	Call
	Times    int  `json:"times"`
	Approved bool `json:"approved,omitempty"`
}

// Call is a decided call.
type Call struct {
	// Record is its decision in the history.
	Record int64 `json:"record"`
	// Key is the same for each try of a refused call. For one that ran, it is a digest of its whole input.
	Key string `json:"key"`
	// Terms stands for all that an approval of it would rest on. It is empty if it cannot be approved.
	Terms   string `json:"terms,omitempty"`
	Refused bool   `json:"-"`
}

// Log is the switch, with what happened while it was last on. Only the service changes
// the log. It is safe for concurrent use.
type Log struct {
	Switch
	path string

	mu    sync.Mutex // guards the rest
	state absence
	// revision counts the changes of state.
	revision int
	// unanswered is when an ask last ran out of time while Away was off.
	unanswered time.Time
}

// OpenLog reads the log of a data folder. One that cannot be read starts empty, and so approves nothing.
func OpenLog(dataDir string) *Log {
	l := &Log{Switch: SwitchIn(dataDir)}
	l.path = filepath.Join(filepath.Dir(l.Switch.path), "log.json")
	text, err := os.ReadFile(l.path)
	if err != nil || json.Unmarshal(text, &l.state) != nil || slices.Contains(l.state.Threads, nil) {
		l.state = absence{}
	}
	return l
}

// save stores the state. If that fails, it is known until the service stops. The caller holds mu.
func (l *Log) save() error {
	l.state.Version = 1
	l.revision++
	text, err := json.Marshal(l.state)
	if err = errors.Join(err, settingswatch.WritePrivate(l.path, text)); err != nil {
		slog.Warn("the log of Away cannot be stored", "error", err)
	}
	return err
}

// find returns a thread of the log, or nil. The caller holds mu.
func (l *Log) find(id string) *thread {
	if i := slices.IndexFunc(l.state.Threads, func(t *thread) bool { return t.ID == id }); i >= 0 {
		return l.state.Threads[i]
	}
	return nil
}

// current is [Log.find] for a thread that has worked since Away was switched on, if it is on.
func (l *Log) current(id string) *thread {
	if since := l.Since(); since.IsZero() || !since.Equal(l.state.Since) {
		return nil
	}
	return l.find(id)
}

// Step is the calls of one reply.
type Step struct {
	Thread string
	// Messages counts the user's messages in the thread. With a new one, the agent has its tries anew.
	Messages int
	Began    time.Time
	Calls    []Call
}

// Note adds a step, if Away is on, and says how near its agent is to being halted. The
// first step of an absence takes the place of the absence before it.
func (l *Log) Note(step Step) Patience {
	since := l.Since()
	if since.IsZero() || len(step.Calls) == 0 {
		return Patient
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !since.Equal(l.state.Since) {
		l.state = absence{Since: since, Approvals: l.state.Approvals}
	}
	t := l.find(step.Thread)
	if t == nil {
		if len(l.state.Threads) == maxThreads {
			idlest := slices.MinFunc(l.state.Threads, func(a, b *thread) int { return a.Last.Compare(b.Last) })
			l.state.Threads = slices.DeleteFunc(l.state.Threads, func(t *thread) bool { return t == idlest })
		}
		t = &thread{ID: step.Thread, First: step.Began, Record: step.Calls[0].Record}
		l.state.Threads = append(l.state.Threads, t)
	}
	for _, c := range step.Calls {
		t.add(c)
	}
	patience := t.loop.count(step)
	if t.Last, t.Ending = time.Now(), Open; patience == Spent {
		t.Ending = Halted
	}
	_ = l.save()
	return patience
}

func (t *thread) add(c Call) {
	i := slices.IndexFunc(t.Refusals, func(r refusal) bool { return r.Key == c.Key })
	switch {
	case !c.Refused:
		t.Ran++
	case i >= 0:
		// The record stays unless the cause has changed, as the window names a refusal by it.
		if known := t.Refusals[i]; known.Record > 0 && (known.Terms == "") == (c.Terms == "") {
			c.Record = known.Record
		}
		t.Refusals[i] = refusal{Call: c, Times: t.Refusals[i].Times + 1}
	case len(t.Refusals) < maxRefusals:
		t.Refusals = append(t.Refusals, refusal{Call: c, Times: 1})
	default:
		t.Unlisted++
	}
}

// Halted reports whether a thread's agent may not go on, given how many messages the user has sent in it.
func (l *Log) Halted(id string, messages int) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.current(id)
	return t != nil && t.loop.spent && t.loop.messages == messages
}

// End notes how a thread's turn ended, and reports whether that is news. A turn that was
// still going at the user's return counts too.
func (l *Log) End(id string, ending Ending) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	t := l.current(id)
	if t == nil {
		if t = l.find(id); t == nil || t.Ending != Open {
			return false
		}
	} else if t.Ending == Halted {
		return false
	}
	t.Last, t.Ending = time.Now(), ending
	_ = l.save()
	return true
}

// Return reports true once for each absence in which agents worked, when it is over.
func (l *Log) Return() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.state.Threads) == 0 || !l.state.Until.IsZero() || l.Since().Equal(l.state.Since) {
		return false
	}
	l.state.Until = time.Now()
	_ = l.save()
	return true
}

// Dismiss empties the summary. The approvals stay.
func (l *Log) Dismiss() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.state = absence{Approvals: l.state.Approvals}
	return l.save()
}

// Revision changes whenever the summary does.
func (l *Log) Revision() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.revision
}

// Empty reports whether there is nothing to sum up.
func (l *Log) Empty() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.state.Threads) == 0
}

// Unanswered says when an ask last ran out of time, if the switch is on offer for that.
func (l *Log) Unanswered() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.unanswered
}

// SetUnanswered offers the switch or, with the zero time, ends the offer.
func (l *Log) SetUnanswered(at time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unanswered = at
}
