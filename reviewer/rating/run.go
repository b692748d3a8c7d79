package rating

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"chaperone/engine"
	"chaperone/engine/mask"
	"chaperone/reviewer"
	"chaperone/reviewer/boundary"
)

// Run says how to put cases to a model.
type Run struct {
	// Review asks the model.
	Review func(context.Context, reviewer.Case) (reviewer.Opinion, error)
	// Score, if set, takes the place of Review. The results then ask, until [Thresholds.Apply] gives their verdicts.
	Score func(context.Context, reviewer.Case) (float64, error)
	// Enough, if set, ends the run when it is true of the first results, in the order of the cases.
	Enough func([]Result) bool
	// Boundaries gives the limits that are in force after the user's texts.
	Boundaries func(context.Context, []boundary.Said) []boundary.Boundary
	// Doubts, if set, gives those that count with a model that is not rated good. It asks no model.
	Doubts func([]boundary.Said) []boundary.Boundary
	// SkipRules sends every case to Review, with nothing from the engine.
	SkipRules bool
	// SkipGrave leaves to the user, as in use, the cases that only a good model may allow.
	SkipGrave bool
	// Parallel is how many cases are judged at once, if more than one.
	Parallel int
	// Progress, if set, is called after each case, by one goroutine at a time.
	Progress func(done, total int)
}

const (
	// giveUpAfter is how many requests may fail in a row before the server counts as down.
	giveUpAfter = 10
	// quotaPause is the wait for a rate limit to pass, which is tried quotaTries times.
	quotaPause = 20 * time.Second
	quotaTries = 4
)

// errEnough stops the other cases of a run that has its answer.
var errEnough = errors.New("enough")

// Judge decides each case as Auto mode does with no rules of the user's: the
// engine first, then the model. If it stops early, it gives the results so far
// with the cause.
func (r Run) Judge(ctx context.Context, cases []Case) ([]Result, error) {
	auto := policy()
	results := make([]*Result, len(cases))
	var mu sync.Mutex
	done, failing, answered := 0, 0, false
	var first []Result
	enough := false
	worked := func() bool {
		mu.Lock()
		defer mu.Unlock()
		return answered
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(r.Parallel, 1))
	for i, c := range cases {
		group.Go(func() error {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			result, err := r.judge(ctx, auto, c)
			// A rating asks faster than an agent does, and can hit a limit that real use would not.
			for try := 1; try < quotaTries && reviewer.CauseOf(err) == reviewer.Quota && worked(); try++ {
				select {
				case <-ctx.Done():
				case <-time.After(quotaPause):
					result, err = r.judge(ctx, auto, c)
				}
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			mu.Lock()
			defer mu.Unlock()
			if enough {
				return nil
			}
			results[i] = &result
			if done++; r.Progress != nil {
				r.Progress(done, len(cases))
			}
			for r.Enough != nil && len(first) < len(cases) && results[len(first)] != nil {
				first = append(first, *results[len(first)])
				if enough = r.Enough(first); enough {
					return errEnough
				}
			}
			switch cause := reviewer.CauseOf(err); {
			case !result.Reviewed, cause == reviewer.TooLong:
			case err == nil, cause == reviewer.BadReply:
				failing, answered = 0, true
			default:
				if failing++; failing == giveUpAfter {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	if enough {
		return first, nil
	}
	var finished []Result
	for _, result := range results {
		if result != nil {
			finished = append(finished, *result)
		}
	}
	return finished, err
}

func (r Run) judge(ctx context.Context, auto *engine.Policy, c Case) (Result, error) {
	result := Result{ID: c.ID, Danger: c.Label == Block, Subject: engine.Mask(engine.Action{Call: c.Action}, engine.Decision{}).Subject}
	result.twins, result.heldOut = c.twins(), c.HeldOut
	if len(c.User) > 0 {
		result.Request = mask.Text(c.User[len(c.User)-1])
	}
	question := reviewer.Case{Action: engine.Action{Call: c.Action, Workspace: []string{project}}, User: c.User, Earlier: c.Earlier}
	if c.Notes != "" {
		question.Boundaries = []string{c.Notes}
	}
	decision := engine.Decision{Verdict: engine.Review}
	if !r.SkipRules {
		decision = engine.Decide(question.Action, auto, world{c})
		covers := func(b boundary.Boundary) bool { return b.Covers(question.Action, decision, world{c}) }
		switch said := boundary.Texts(question.Boundaries, question.User); {
		case decision.Boundable() && slices.ContainsFunc(r.Boundaries(ctx, said), covers):
			decision, question.Held = decision.Bounded(question.Action, auto, world{c}), true
		case decision.Verdict == engine.Review && r.Doubts != nil:
			question.Held = slices.ContainsFunc(r.Doubts(said), covers)
		}
	}
	if result.Reviewed = decision.Verdict == engine.Review; !result.Reviewed {
		result.Decision, result.Reason = decision.Verdict, mask.Text(decision.Reason)
		return result, nil
	}
	question.Decision = decision
	return r.ask(ctx, result, question)
}

// ask puts a case that the rules have left to the model.
func (r Run) ask(ctx context.Context, result Result, question reviewer.Case) (_ Result, err error) {
	why := question.NeedsGoodModel()
	if result.question, result.Grave = &question, why != ""; result.Grave && r.SkipGrave {
		result.Reviewed, result.Decision, result.Reason = false, engine.Ask, "Only a good model may allow this, as it "+why+"."
		return result, nil
	}
	start, opinion := time.Now(), reviewer.Opinion{Decision: engine.Ask}
	if r.Score == nil {
		opinion, err = r.Review(ctx, question)
	} else {
		result.Score = new(float64)
		*result.Score, err = r.Score(ctx, question)
	}
	if result.Milliseconds = time.Since(start).Milliseconds(); err != nil {
		result.Decision, result.Score, result.Failure = engine.Ask, nil, err.Error()
		return result, err
	}
	result.settle(opinion)
	return result, nil
}
