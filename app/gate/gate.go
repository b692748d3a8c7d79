package gate

import (
	"context"
	"errors"
	"slices"
	"sync"

	"chaperone/app/gate/facts"
	"chaperone/app/history"
	"chaperone/engine"
	"chaperone/reviewer"
	"chaperone/reviewer/reviewing"
	"chaperone/settingswatch"
	"chaperone/settingswatch/policy"
)

// Options are what a gate works with.
type Options struct {
	// Settings returns the settings in force. The pointer must stay the same until they change.
	Settings func() *settingswatch.Snapshot
	Reviewer *reviewing.Reviewer
	// History may be nil, and then nothing is stored.
	History *history.Store
}

// Gate decides requests. It is safe for concurrent use.
type Gate struct {
	Options
	// Projects reads the files in workspace roots.
	Projects settingswatch.Projects

	disk     *facts.Disk
	policies policies
	threads  threads
	journal  journal
	changes  settingswatch.Signal

	// mu guards the two collections of calls that wait for a person.
	mu      sync.Mutex
	waiting []*held
	inZed   map[int64]*held
}

// New returns a gate with no waiting calls.
func New(options Options) *Gate {
	return &Gate{
		Options: options,
		disk:    facts.New(),
		threads: threads{store: options.History, open: map[string]*thread{}},
		journal: journal{store: options.History},
		inZed:   map[int64]*held{},
	}
}

// Subscribe returns a channel that is signalled after each decision, and each
// change of the asks or pauses.
func (g *Gate) Subscribe() (<-chan struct{}, func()) { return g.changes.Subscribe() }

// call is one request on its way through the gate.
type call struct {
	Request
	thread *thread
	// model names the reviewer, once one has answered.
	model string
}

// Decide answers a request and records the answer. It returns when the rules,
// the reviewer or a person has answered, the ask has expired, or ctx has ended.
func (g *Gate) Decide(ctx context.Context, req Request) Result {
	c := &call{Request: req, thread: g.threads.acquire(req.Thread)}
	defer g.changes.Send()
	defer g.threads.release(c.thread)
	c.thread.noteWords(req.User, req.Workspace)

	d := g.judge(ctx, c)
	if d.Verdict == engine.Ask && c.thread.approves(g.fingerprint(c, d)) {
		d = d.Approved("You allowed this for the whole thread.")
	}
	switch {
	case ctx.Err() != nil:
		return g.conclude(c, g.entry(c, d), d, history.Cancelled, "")
	case d.Verdict == engine.Allow && d.Release.Unavoidable() && req.HandOff != nil,
		d.Verdict == engine.Ask && (d.Release.Unavoidable() || g.Settings().Policy.AskIn == policy.AskInZed) && canHandOff(c, d):
		return g.leaveToZed(c, g.entry(c, d), d)
	case d.Verdict == engine.Allow:
		return g.conclude(c, g.entry(c, d), d, history.Allowed, "")
	case d.Verdict == engine.Ask:
		return g.ask(ctx, c, d)
	}
	return g.conclude(c, g.entry(c, d), d, history.Denied, "")
}

// canHandOff requires that Zed's rules prompt. Its sandbox's prompt is not
// enough: the sandbox may be off, and the agent chooses whether to ask for more.
func canHandOff(c *call, d engine.Decision) bool {
	return c.HandOff != nil && d.Release.Prompts && c.HandOff(d)
}

// judge takes the rules' answer and, where that is a review, the reviewer's.
func (g *Gate) judge(ctx context.Context, c *call) engine.Decision {
	asked := g.prepare(ctx, c, g.Settings().Policy.Reviewer)
	d := asked.Decision
	if d.Verdict != engine.Review {
		return d
	}
	if c.thread.paused() {
		return d.Reviewed(engine.Ask, "Auto is paused in this thread, because the reviewer denied several calls.")
	}
	verdict, answered := g.review(ctx, asked)
	if answered {
		c.model = g.Settings().Policy.Reviewer.Model
		c.thread.count(verdict.Decision)
	}
	// A review takes time, in which the policy or the files may have changed.
	switch now := g.rules(c); {
	case now.Verdict.Strictness() > engine.Review.Strictness():
		return now
	case verdict.Decision == engine.Allow && doesMore(now, d):
		return d.Reviewed(engine.Ask, "The files changed while the reviewer was checking this.")
	case verdict.Decision == engine.Allow && !slices.Equal(g.Settings().Policy.Boundaries, asked.Boundaries):
		return d.Reviewed(engine.Ask, "Your standing boundaries changed while the reviewer was checking this.")
	default:
		d.Release = now.Release
	}
	return d.Reviewed(verdict.Decision, verdict.Reason)
}

// rules asks the engine alone.
func (g *Gate) rules(c *call) engine.Decision {
	return engine.Decide(c.Action, g.Policy(c.Workspace...).InMode(c.Mode), g.disk.For(c.thread.files()))
}

// prepare asks the engine, weighs the user's boundaries with the given
// reviewer, and returns all that a review would be told.
func (g *Gate) prepare(ctx context.Context, c *call, settings engine.ReviewerSettings) reviewer.Case {
	snapshot := g.Settings()
	words, answers := c.thread.said()
	d := g.rules(c)
	if d.Boundable() {
		if g.Reviewer.Restricts(ctx, settings, slices.Concat(words, reviewer.Notes(answers)), snapshot.Policy.Boundaries) {
			d = d.Bounded(c.Action, g.Policy(c.Workspace...), g.disk.For(c.thread.files()))
		}
		// The reviewer may have taken its time over the boundaries.
		if g.Settings().Revision != snapshot.Revision {
			return g.prepare(ctx, c, settings)
		}
	}
	return reviewer.Case{
		Action: c.Action, Decision: d, User: words, Answers: answers,
		Boundaries: snapshot.Policy.Boundaries, Earlier: c.Earlier, Revision: snapshot.Revision,
	}
}

// review turns every failure into an ask, and reports whether the model answered.
func (g *Gate) review(ctx context.Context, asked reviewer.Case) (reviewer.Opinion, bool) {
	settings := g.Settings().Policy.Reviewer
	verdict, err := g.Reviewer.Review(ctx, settings, asked)
	switch {
	case errors.Is(err, reviewer.ErrNoReviewer) && asked.Decision.Step == engine.StepBoundary:
		return reviewer.Opinion{Decision: engine.Ask, Reason: "You set a boundary that may cover this, and no reviewer is set up to check it."}, false
	case errors.Is(err, reviewer.ErrNoReviewer):
		return reviewer.Opinion{Decision: engine.Ask, Reason: "The rules leave this to a reviewer, and none is set up."}, false
	case err != nil:
		return reviewer.Opinion{Decision: engine.Ask, Reason: "The reviewer gave no answer: " + err.Error() + "."}, false
	case verdict.Decision == engine.Deny && settings.DenialsAsk:
		verdict = reviewer.Opinion{Decision: engine.Ask, Reason: "The reviewer would deny this. " + verdict.Reason}
	}
	return verdict, true
}

// Try is a dry run of [Gate.Decide]: it asks no person, and records and
// remembers nothing. Without review it calls no model, and may answer Review.
func (g *Gate) Try(ctx context.Context, req Request, review bool) engine.Decision {
	var settings engine.ReviewerSettings
	if review {
		settings = g.Settings().Policy.Reviewer
	}
	asked := g.prepare(ctx, g.dryCall(req), settings)
	if !review || asked.Decision.Verdict != engine.Review {
		return asked.Decision
	}
	verdict, _ := g.review(ctx, asked)
	return asked.Decision.Reviewed(verdict.Decision, verdict.Reason)
}

// Case returns the rules' decision with all that a review of it would be told. It calls no model.
func (g *Gate) Case(ctx context.Context, req Request) reviewer.Case {
	return g.prepare(ctx, g.dryCall(req), engine.ReviewerSettings{})
}

func (g *Gate) dryCall(req Request) *call {
	known := g.threads.acquire(req.Thread)
	defer g.threads.release(known)
	c := &call{Request: req, thread: &thread{state: known.snapshot()}}
	c.thread.noteWords(req.User, req.Workspace)
	return c
}

// NoteWords takes a thread's user messages as soon as one arrives, so that the
// reviewer loads and weighs them while the agent's model is still thinking.
func (g *Gate) NoteWords(threadID string, words []string) {
	t := g.threads.acquire(threadID)
	news := t.noteWords(words, nil)
	go func() {
		defer g.threads.release(t)
		policy := g.Settings().Policy
		// In a mode without reviews, the user's words go to no model.
		if policy.Reviewer.Model == "" || !g.Policy().MayReview() {
			return
		}
		g.Reviewer.Warm(policy.Reviewer)
		if news {
			all, _ := t.said()
			t.save(g.History)
			g.Reviewer.Restricts(context.Background(), policy.Reviewer, all, policy.Boundaries)
		}
	}()
}
