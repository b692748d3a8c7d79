package reviewing

import (
	"context"
	"fmt"
	"time"

	"chaperone/engine"
	"chaperone/reviewer"
	"chaperone/reviewer/rating"
)

// Trial says what a model is rated on.
type Trial struct {
	// Cases replaces the built-in cases. Such a rating is stored only if it is
	// unsafe, so that a few easy cases cannot clear a model.
	Cases []rating.Case
	// Baseline skips the rules and gives the model only the request and the call. It is never stored.
	Baseline bool
	// Progress is as in [rating.Run].
	Progress func(done, total int)
}

// Rate measures a model, which need not be the one in use, and reports whether
// the rating was stored. If the server stops answering, the report covers the
// cases so far and the error says why.
func (d *Reviewer) Rate(ctx context.Context, settings engine.ReviewerSettings, trial Trial) (report rating.Report, stored bool, err error) {
	// A reviewer of its own has no earlier verdicts, no outage and no rating to apply.
	own := &Reviewer{}
	settings.AllowUnsafe = settings.Model
	l, err := own.connectionTo(settings)
	if err != nil {
		return report, false, err
	}
	cases := trial.Cases
	if cases == nil {
		if cases, err = rating.Builtin(); err != nil {
			return report, false, err
		}
	}
	run := rating.Run{
		Review: func(ctx context.Context, c reviewer.Case) (reviewer.Opinion, error) {
			prompt, err := reviewer.BaselinePrompt(c), error(nil)
			if !trial.Baseline {
				if prompt, err = l.newClient("").Prompt(c); err != nil {
					return reviewer.Opinion{}, err
				}
			}
			return l.review(ctx, prompt)
		},
		Restricts: func(ctx context.Context, words, boundaries []string) bool {
			return own.Restricts(ctx, settings, words, boundaries)
		},
		SkipRules: trial.Baseline,
		Progress:  trial.Progress,
	}
	if l.server.Hosted() {
		run.Parallel = 4 // a local server would queue them, and spoil the times
	}
	l.warm(ctx)
	results, err := run.Judge(ctx, cases)
	report = rating.NewReport(settings.Model, time.Now(), results)
	switch {
	case err != nil:
		report.Grade, report.Verdict = rating.Incomplete, fmt.Sprintf("The rating stopped after %d of %d cases.", len(results), len(cases))
		return report, false, err
	case trial.Baseline, report.Grade == rating.Incomplete, trial.Cases != nil && report.Grade != rating.Unsafe:
		return report, false, nil
	}
	if err := d.ratings.put(ratingKey(l.server, settings.Model), report); err != nil {
		return report, false, fmt.Errorf("the rating could not be stored: %w", err)
	}
	return report, true, nil
}

// Rating gives the stored rating of the model, or nil if it has none.
func (d *Reviewer) Rating(settings engine.ReviewerSettings) (*rating.Report, error) {
	l, err := newConnection(settings)
	if err != nil {
		return nil, err
	}
	return d.ratings.get(ratingKey(l.server, settings.Model))
}
