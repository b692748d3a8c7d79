package screens

import (
	"context"
	"errors"
	"sync"

	"chaperone/engine"
	"chaperone/reviewer"
	"chaperone/reviewer/rating"
	"chaperone/reviewer/reviewing"
)

// ReviewerJob is the state of a connection test, a download or a rating: the one that runs, or else the latest.
type ReviewerJob struct {
	Choice  ReviewerChoice `json:"choice"`
	Running bool           `json:"running"`
	// Done and Total count bytes of a download and cases of a rating. A passed test has its milliseconds in Done.
	Done     int64  `json:"done"`
	Total    int64  `json:"total"`
	Finished bool   `json:"finished"`
	Error    string `json:"error"`
	// Usage is what a rating has cost so far.
	Usage reviewer.Usage `json:"usage"`
}

// job keeps its state here, so that it outlives the part of the page that started it.
type job struct {
	mu     sync.Mutex
	now    *ReviewerJob
	cancel context.CancelFunc
}

func (j *job) state() ReviewerJob {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.now == nil {
		return ReviewerJob{}
	}
	return *j.now
}

func (j *job) stop() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.cancel != nil {
		j.cancel()
	}
}

// forget ends a run and drops its result.
func (j *job) forget() {
	j.stop()
	j.mu.Lock()
	defer j.mu.Unlock()
	j.now = nil
}

func (j *job) spent(usage reviewer.Usage) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.now.Usage = usage
}

// run takes the place of any run before it, and reports whether the work succeeded.
func (j *job) run(ctx context.Context, env *Env, choice ReviewerChoice, work func(ctx context.Context, progress func(done, total int64)) error) bool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	state := &ReviewerJob{Choice: choice, Running: true}
	update := func(change func()) {
		j.mu.Lock()
		change()
		j.mu.Unlock()
		env.Hint(TopicReviewer)
	}
	update(func() {
		if j.cancel != nil {
			j.cancel()
		}
		j.now, j.cancel = state, cancel
	})
	err := work(ctx, func(done, total int64) { update(func() { state.Done, state.Total = done, total }) })
	update(func() {
		state.Running, state.Finished = false, err == nil
		if err != nil && ctx.Err() == nil && !errors.Is(err, context.Canceled) {
			state.Error = engine.Sentence(err.Error())
		}
	})
	return err == nil
}

// Test has the reviewer in use judge a made-up call. The view shows the result.
func (r *Reviewer) Test(ctx context.Context) {
	settings := r.settings()
	r.test.run(ctx, r.env, choiceOf(settings), func(ctx context.Context, progress func(done, total int64)) error {
		took, err := r.env.Reviewer.Check(ctx, settings)
		if progress(took.Milliseconds(), 0); err == nil {
			r.env.Reviewer.TestSoon()
		}
		return err
	})
	r.env.Hint(TopicSettings) // an outage is among the problems
	r.env.Hint(TopicReviewerModels)
}

// Downloaded is how a download ended.
type Downloaded struct {
	Done bool `json:"done"`
	// Wanted is false if a reviewer was chosen meanwhile, here or in the policy.
	Wanted bool `json:"wanted"`
}

// Download has Ollama fetch a model.
func (r *Reviewer) Download(ctx context.Context, choice ReviewerChoice) Downloaded {
	defer r.env.Hint(TopicReviewerModels)
	picks, before := r.picks.Load(), choiceOf(r.settings())
	done := r.download.run(ctx, r.env, choice, func(ctx context.Context, progress func(done, total int64)) error {
		return r.env.Reviewer.Download(ctx, r.settingsOf(choice), progress)
	})
	return Downloaded{done, picks == r.picks.Load() && before == choiceOf(r.settings())}
}

// StopDownload ends the download. Ollama keeps what it has, for the next try.
func (r *Reviewer) StopDownload() { r.download.stop() }

// Rate gives the reviewer in use the short test or, if it has a rating, all the built-in cases.
func (r *Reviewer) Rate(ctx context.Context) {
	defer r.env.Hint(TopicReviewerModels)
	settings := r.settings()
	r.rating.run(ctx, r.env, choiceOf(settings), func(ctx context.Context, progress func(done, total int64)) error {
		rated, _ := r.env.Reviewer.Rating(settings) // the view reports ratings that cannot be read
		trial := reviewing.Trial{Short: rated == nil, Meter: new(reviewer.Meter)}
		trial.Progress = func(done, total int) {
			r.rating.spent(trial.Meter.Usage())
			progress(int64(done), int64(total))
		}
		report, _, err := r.env.Reviewer.Rate(ctx, settings, trial)
		if err == nil && report.Grade == rating.Incomplete {
			return errors.New(report.Verdict + " " + engine.Sentence(report.FirstFailure()))
		}
		return err
	})
}

// StopRating ends the rating or the automatic test, and keeps the rating before it.
func (r *Reviewer) StopRating() {
	r.env.Reviewer.StopTest()
	r.env.Hint(TopicReviewer)
}

// ReviewerProbation is the short test of a model that has no rating.
type ReviewerProbation struct {
	Test reviewing.Test `json:"test"`
	// GivenUp is true if the test now starts only when the user asks.
	GivenUp bool `json:"given_up"`
}

// Probation says how far the test of the reviewer in use is.
func (r *Reviewer) Probation() ReviewerProbation {
	test := r.env.Reviewer.Test(r.settings())
	return ReviewerProbation{test, test.GivenUp()}
}
