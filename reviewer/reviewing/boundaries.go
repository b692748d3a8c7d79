package reviewing

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"chaperone/engine"
	"chaperone/reviewer"
	"chaperone/reviewer/boundary"
)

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
