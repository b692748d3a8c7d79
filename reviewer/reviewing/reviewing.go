// Package reviewing puts the reviewer to work: it follows the settings, finds
// the key, remembers verdicts, rides out outages and applies ratings.
package reviewing

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"chaperone/engine"
	"chaperone/reviewer"
	"chaperone/reviewer/boundary"
	"chaperone/reviewer/rating"
)

// Reviewer is safe for concurrent use. It needs no service, does nothing while it
// is not called, and has nothing to close.
type Reviewer struct {
	ratings ratings
	// plain remembers [boundary.Plain], as every edit asks about every message.
	plain memo[bool]

	mu         sync.Mutex
	connection *connection
}

// New returns a reviewer that keeps its ratings in dataDir.
func New(dataDir string) *Reviewer {
	return &Reviewer{ratings: ratings{path: filepath.Join(dataDir, "ratings.json")}}
}

// connectionTo gives the connection for the settings, which takes the place of any other.
func (d *Reviewer) connectionTo(settings engine.ReviewerSettings) (*connection, error) {
	settings = withoutPreferences(settings)
	d.mu.Lock()
	defer d.mu.Unlock()
	var err error
	if d.connection == nil || d.connection.settings != settings {
		d.connection, err = newConnection(settings)
	}
	return d.connection, err
}

// Follow tells the reviewer of the settings in force, which ends the trouble of an
// earlier reviewer. A review does the same.
func (d *Reviewer) Follow(settings engine.ReviewerSettings) { _, _ = d.connectionTo(settings) }

// withoutPreferences leaves out the settings that only bear on what is done with a verdict.
func withoutPreferences(settings engine.ReviewerSettings) engine.ReviewerSettings {
	settings.DenialsAsk, settings.AllowUnsafe = false, ""
	return settings
}

// Review asks the reviewer, or repeats its verdict on the same case. An allow
// from a model that is rated unsafe comes back as an ask.
//
// The error is the context's, or a [*reviewer.Failure] whose text is a clause
// for the user: "no reviewer is set up".
func (d *Reviewer) Review(ctx context.Context, settings engine.ReviewerSettings, c reviewer.Case) (reviewer.Opinion, error) {
	l, err := d.connectionTo(settings)
	if err != nil {
		return reviewer.Opinion{}, err
	}
	prompt, err := l.newClient("").Prompt(c)
	if err != nil {
		return reviewer.Opinion{}, err
	}
	verdict, err := unlessStalled(ctx, l, func(ctx context.Context) (reviewer.Opinion, error) {
		return l.verdicts.get(ctx, strconv.FormatUint(c.Revision, 10)+prompt.User, func(ctx context.Context) (reviewer.Opinion, error) {
			return l.review(ctx, prompt)
		})
	})
	if verdict.Decision == engine.Allow {
		if why := d.distrust(settings, l.server); why != "" {
			verdict = reviewer.Opinion{Decision: engine.Ask, Reason: "The reviewer would allow this, but " + why + "."}
		}
	}
	return verdict, err
}

func (l *connection) review(ctx context.Context, prompt reviewer.Prompt) (verdict reviewer.Opinion, err error) {
	err = l.timed(ctx, func(ctx context.Context, client *reviewer.Client) (err error) {
		verdict, err = client.Review(ctx, prompt)
		return err
	})
	return verdict, err
}

// distrust says why the model may not allow anything, or gives "".
func (d *Reviewer) distrust(settings engine.ReviewerSettings, server reviewer.Server) string {
	if Overridden(settings) {
		return ""
	}
	switch report, err := d.ratings.get(ratingKey(server, settings.Model)); {
	case err != nil:
		return "its rating cannot be read (" + err.Error() + ")"
	case report != nil && report.Grade == rating.Unsafe:
		return settings.Model + " is rated unsafe"
	}
	return ""
}

// Overridden reports whether the user lets this model allow actions whatever its rating.
func Overridden(settings engine.ReviewerSettings) bool {
	return settings.AllowUnsafe != "" && SameModel(settings.AllowUnsafe, settings.Model)
}

// Prompt gives exactly what [Reviewer.Review] sends for the case. With no reviewer
// set up, it gives what a model in Ollama would be sent.
func Prompt(settings engine.ReviewerSettings, c reviewer.Case) (reviewer.Prompt, error) {
	l, err := serverConnection(settings)
	if err != nil {
		return reviewer.Prompt{}, err
	}
	return l.newClient("").Prompt(c)
}

// Restricts reports whether something that the user said, or a standing
// boundary, could cover an edit or a build.
//
// A plainly worded limit counts at once, and no model can waive it. For any
// other text the reviewer is asked, once; so call this as soon as a message
// arrives. Without its answer a message sets no limit, and a standing boundary
// does unless it is plainly about something else. While the reviewer fails, so does
// a message that is [boundary.Hinted]. If ctx ends first, the answer is true.
func (d *Reviewer) Restricts(ctx context.Context, settings engine.ReviewerSettings, words, boundaries []string) bool {
	blank := func(text string) bool { return strings.TrimSpace(text) == "" }
	words = slices.DeleteFunc(slices.Clone(words), blank)
	boundaries = slices.DeleteFunc(slices.Clone(boundaries), func(b string) bool { return blank(b) || boundary.Elsewhere(b) })
	texts := slices.Concat(boundaries, words)
	for _, text := range texts {
		plain, err := d.plain.get(ctx, text, func(context.Context) (bool, error) { return boundary.Plain(text), nil })
		if plain || err != nil {
			return true
		}
	}
	if settings.Model == "" {
		return len(boundaries) > 0 // a dry run asks so, and must leave the connection in use alone
	}
	l, err := d.connectionTo(settings)
	// An unsafe model's "no" is worth nothing, and its "yes" would stop every edit.
	if err != nil || d.distrust(settings, l.server) != "" {
		return len(boundaries) > 0
	}
	var restricts, down atomic.Bool
	var group errgroup.Group
	group.SetLimit(4)
	for i, text := range texts {
		standing := i < len(boundaries)
		group.Go(func() error {
			if !restricts.Load() && l.restricts(ctx, text, standing, &down) {
				restricts.Store(true)
			}
			return nil
		})
	}
	_ = group.Wait() // none fails
	return restricts.Load() || ctx.Err() != nil
}

// restricts asks about one text. Once a request has failed, down is set, and
// only remembered answers are used for the rest.
func (l *connection) restricts(ctx context.Context, text string, standing bool, down *atomic.Bool) bool {
	limits, err := unlessStalled(ctx, l, func(ctx context.Context) (bool, error) {
		return l.limits.get(ctx, strconv.FormatBool(standing)+text, func(ctx context.Context) (limits bool, err error) {
			if down.Load() {
				return false, errSkipped
			}
			err = l.timed(ctx, func(ctx context.Context, client *reviewer.Client) (err error) {
				limits, err = client.Limits(ctx, text)
				return err
			})
			if errors.Is(err, reviewer.ErrNoOpinion) || reviewer.CauseOf(err) == reviewer.TooLong {
				return standing, nil // asking again would give the same
			}
			return limits, err
		})
	})
	if err != nil {
		down.Store(true)
		// An outage must not lift a limit that the reviewer would have found.
		return standing || boundary.Hinted(text)
	}
	return limits
}

var errSkipped = errors.New("the reviewer was not asked")

// Warm has the model loaded in the background, at most once in a few minutes.
func (d *Reviewer) Warm(settings engine.ReviewerSettings) {
	l, err := d.connectionTo(settings)
	if err != nil || l.server.Protocol() != reviewer.Ollama {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.warmed) < warmEvery {
		return
	}
	l.warmed = time.Now()
	go l.warm(context.Background())
}

// warm may take longer than a review, as a large model loads slowly from a cold disk.
func (l *connection) warm(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, 4*Timeout(l.settings))
	defer cancel()
	_ = l.withClient(ctx, func(client *reviewer.Client) error { return client.Warm(ctx) }) // a review will report it
}

// Trouble is a notice for the user while the reviewer fails, and otherwise "".
// Its text stays the same from the first failure to the next success.
func (d *Reviewer) Trouble() string {
	d.mu.Lock()
	l := d.connection
	d.mu.Unlock()
	if l == nil {
		return ""
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.trouble == "" {
		return ""
	}
	return engine.Sentence(l.trouble) + " Until it answers again, Chaperone asks you instead."
}
