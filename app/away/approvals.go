package away

import (
	"errors"
	"slices"
	"time"
)

// approvalLife is how long an approval waits for the agent's next try.
const approvalLife = 24 * time.Hour

// The errors of [Log.Approve], worded for the person.
var (
	ErrNotListed     = errors.New("this call is no longer in the summary")
	ErrNotApprovable = errors.New("no approval can let this call run")
)

// approval is a person's yes to one try of one call in one thread.
type approval struct {
	Thread string    `json:"thread"`
	Key    string    `json:"key"`
	Terms  string    `json:"terms"`
	Until  time.Time `json:"until"`
}

// approval finds the one that waits for a call, or gives -1. The caller holds mu.
func (l *Log) approval(thread, key string) int {
	return slices.IndexFunc(l.state.Approvals, func(a approval) bool {
		return a.Thread == thread && a.Key == key && time.Now().Before(a.Until)
	})
}

// Approve gives or withdraws the approval of a refused call's next try. Only the window may call it.
func (l *Log) Approve(record int64, approve bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, t := range l.state.Threads {
		i := slices.IndexFunc(t.Refusals, func(r refusal) bool { return r.Record == record })
		if i < 0 {
			continue
		}
		r := &t.Refusals[i]
		if r.Terms == "" {
			return ErrNotApprovable
		}
		l.state.Approvals = slices.DeleteFunc(l.state.Approvals, func(a approval) bool {
			return a.Thread == t.ID && a.Key == r.Key || time.Now().After(a.Until)
		})
		if r.Approved = approve; approve {
			l.state.Approvals = append(l.state.Approvals, approval{t.ID, r.Key, r.Terms, time.Now().Add(approvalLife)})
		}
		return l.save()
	}
	return ErrNotListed
}

// HasApprovals reports whether any approval may be waiting, which spares most calls the making of their key.
func (l *Log) HasApprovals() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.state.Approvals) > 0
}

// Approved reports whether an approval waits for a call, on whatever terms.
func (l *Log) Approved(thread, key string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.approval(thread, key) >= 0
}

// Use takes a call's approval away, and reports whether it holds: it was given on
// these terms, and no restart can bring it back for a second try.
func (l *Log) Use(thread, key, terms string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	i := l.approval(thread, key)
	if i < 0 {
		return false
	}
	given := l.state.Approvals[i]
	l.state.Approvals = slices.Delete(l.state.Approvals, i, i+1)
	return l.save() == nil && given.Terms == terms
}
