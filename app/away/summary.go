package away

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"chaperone/app/gate/facts"
	"chaperone/app/history"
	"chaperone/app/undo"
	"chaperone/engine"
)

const (
	// Suffix ends the reason of a call that Away refused.
	Suffix = " Away is on, so it is refused and listed for later."
	// NoThread starts the name under which calls are listed that came without a thread.
	NoThread = "none:"
	maxFiles = 200
)

// Summary is what agents did in the last absence in which any worked.
type Summary struct {
	Since time.Time `json:"since,omitzero"`
	// Until is zero while the absence lasts.
	Until   time.Time       `json:"until,omitzero"`
	Threads []ThreadSummary `json:"threads"`
}

// ThreadSummary is one thread's part of a [Summary].
type ThreadSummary struct {
	// Thread is empty for calls that came without one. They have no ending.
	Thread    string    `json:"thread"`
	Agent     string    `json:"agent"`
	Workspace []string  `json:"workspace"`
	Request   string    `json:"request"`
	Ending    Ending    `json:"ending"`
	Last      time.Time `json:"last"`
	// Ran counts the calls that were let run.
	Ran int `json:"ran"`
	// Files are the first of those that the thread changed, and MoreFiles counts the rest.
	Files     []undo.File `json:"files"`
	MoreFiles int         `json:"more_files"`
	// FilesFault says why Files could not be read, if so.
	FilesFault string `json:"files_fault,omitempty"`
	// Commits are those made in the project while the thread worked, oldest first.
	Commits []facts.Commit `json:"commits"`
	Refused []RefusedCall  `json:"refused"`
	// Unlisted counts further refusals, which only the history has.
	Unlisted int `json:"unlisted"`
}

// Approval says where a refused call stands.
type Approval string

// The states of an approval.
const (
	Barred  Approval = "barred"  // no approval could let it run
	Offered Approval = "offered" // the user may give one
	Given   Approval = "given"   // it waits for the agent's next try
	Used    Approval = "used"    // the agent has tried again, or it has lapsed
)

// RefusedCall is a call that did not run, with all its tries.
type RefusedCall struct {
	Record int64 `json:"record"`
	// Call is masked, and lacks the content of an edit, as in the history.
	Call     engine.Call `json:"call"`
	Subject  string      `json:"subject"`
	Reason   string      `json:"reason"`
	Times    int         `json:"times"`
	Approval Approval    `json:"approval"`
}

// Sources are where a summary finds what the log only points to.
type Sources struct {
	History *history.Store
	// Undo may be nil, and then no file is listed.
	Undo *undo.Store
}

// Summary sums the log up. It leaves out what the history no longer has.
func (l *Log) Summary(ctx context.Context, from Sources) (Summary, error) {
	l.mu.Lock()
	summary := Summary{Since: l.state.Since, Until: l.state.Until, Threads: []ThreadSummary{}}
	threads := make([]thread, len(l.state.Threads))
	states := map[int64]Approval{}
	for i, t := range l.state.Threads {
		threads[i] = *t
		threads[i].Refusals = slices.Clone(t.Refusals)
		for _, r := range t.Refusals {
			states[r.Record] = l.stateOf(t, r)
		}
	}
	l.mu.Unlock()
	for _, t := range threads {
		part, err := t.summary(ctx, from, states, cmp.Or(summary.Until, time.Now()))
		if errors.Is(err, history.ErrNotFound) {
			continue
		} else if err != nil {
			return summary, err
		}
		summary.Threads = append(summary.Threads, part)
	}
	return summary, nil
}

func (l *Log) stateOf(t *thread, r refusal) Approval {
	switch {
	case r.Terms == "":
		return Barred
	case l.approval(t.ID, r.Key) >= 0:
		return Given
	case r.Approved:
		return Used
	}
	return Offered
}

// record reads one of the thread's decisions. A history that was started anew gives their IDs to others.
func (t thread) record(ctx context.Context, store *history.Store, id int64) (history.Record, error) {
	record, err := store.Get(ctx, id)
	if err == nil && (record.Time.After(t.Last) || record.Thread != t.ID && !strings.HasPrefix(t.ID, NoThread)) {
		err = history.ErrNotFound
	}
	return record, err
}

func (t thread) summary(ctx context.Context, from Sources, states map[int64]Approval, end time.Time) (ThreadSummary, error) {
	first, err := t.record(ctx, from.History, t.Record)
	if err != nil {
		return ThreadSummary{}, err
	}
	part := ThreadSummary{
		Thread: first.Thread, Agent: first.Action.Agent, Workspace: first.Action.Workspace, Request: first.Request,
		Ending: t.Ending, Last: t.Last, Ran: t.Ran, Unlisted: t.Unlisted,
		Files: []undo.File{}, Commits: []facts.Commit{}, Refused: []RefusedCall{},
	}
	if t.Ending != Open {
		end = t.Last
	}
	if from.Undo != nil {
		files, err := from.Undo.ChangedBy(ctx, part.Thread, t.First, end)
		if err != nil {
			part.FilesFault = engine.Sentence(err.Error())
		}
		files = slices.DeleteFunc(files, func(f undo.File) bool { return f.Folder })
		part.Files, part.MoreFiles = append(part.Files, files[:min(len(files), maxFiles)]...), max(0, len(files)-maxFiles)
	}
	for _, root := range part.Workspace {
		for _, commit := range facts.Commits(root, t.First, end) {
			if !slices.Contains(part.Commits, commit) { // two roots may lie in one repository
				part.Commits = append(part.Commits, commit)
			}
		}
	}
	for _, r := range t.Refusals {
		record, err := t.record(ctx, from.History, r.Record)
		if errors.Is(err, history.ErrNotFound) {
			part.Unlisted += r.Times
			continue
		} else if err != nil {
			return part, err
		}
		part.Refused = append(part.Refused, RefusedCall{r.Record, record.Action.Call, record.Subject, reasonOf(record), r.Times, states[r.Record]})
	}
	return part, nil
}

// reasonOf says why a call did not run. The record of one that waited keeps its question, and has the answer in its note.
func reasonOf(record history.Record) string {
	reason := record.Decision.Reason + " " + record.Note
	if record.Outcome == history.Denied {
		reason = cmp.Or(record.Note, record.Decision.Reason)
	}
	return strings.TrimSpace(strings.TrimSuffix(reason, Suffix))
}

// Headline gives the counts in a sentence or two, and no word of any agent's.
func (s Summary) Headline() string {
	var finished, stopped, open, refused int
	for _, t := range s.Threads {
		refused += len(t.Refused) + t.Unlisted
		switch {
		case t.Thread == "":
		case t.Ending == Finished:
			finished++
		case t.Ending == Open:
			open++
		default:
			stopped++
		}
	}
	var sentences []string
	add := func(count int, one, many string) {
		if count == 1 {
			sentences = append(sentences, "1 "+one)
		} else if count > 1 {
			sentences = append(sentences, strconv.Itoa(count)+" "+many)
		}
	}
	add(finished, "thread finished.", "threads finished.")
	add(stopped, "thread stopped.", "threads stopped.")
	add(open, "thread has not ended.", "threads have not ended.")
	if add(refused, "call was refused.", "calls were refused."); refused == 0 {
		sentences = append(sentences, "Nothing was refused.")
	}
	return strings.Join(sentences, " ")
}
