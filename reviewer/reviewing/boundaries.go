package reviewing

import (
	"context"
	"crypto/sha256"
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

// texts remembers what is known of the user's texts, as every edit asks about every message.
type texts struct {
	read memo[boundary.Reading]
	// weighed holds the last answer to whether the rest of a text sets a limit.
	weighed memo[bool]
}

// Boundaries returns the limits that are in force after the user's texts, which come oldest first.
//
// A plainly worded limit counts at once, and no model can waive it. About the rest of a
// text the reviewer is asked, once; so call this as soon as a message arrives. Without
// its answer a message sets no limit, and a standing boundary does unless it is plainly
// about something else. While the reviewer fails, so does a message that is
// [boundary.Hinted]. If ctx ends first, every text that was not weighed counts.
func (d *Reviewer) Boundaries(ctx context.Context, settings engine.ReviewerSettings, said []boundary.Said) []boundary.Boundary {
	l := d.fitConnection(settings)
	var down atomic.Bool
	return d.inForce(said, func(rest string, standing bool) bool {
		if l == nil {
			return standing
		}
		limits := l.restricts(ctx, rest, standing, &down)
		if ctx.Err() != nil {
			return true
		}
		d.texts.weighed.set(strconv.FormatBool(standing)+rest, limits)
		return limits
	})
}

// KnownBoundaries is [Reviewer.Boundaries] with the answers that a model has given so far. It asks none.
func (d *Reviewer) KnownBoundaries(said []boundary.Said) []boundary.Boundary {
	return d.inForce(said, func(rest string, standing bool) bool {
		limits, known := d.texts.weighed.peek(strconv.FormatBool(standing) + rest)
		return limits || !known && standing
	})
}

func (d *Reviewer) inForce(said []boundary.Said, limits func(rest string, standing bool) bool) []boundary.Boundary {
	readings := make([]boundary.Reading, len(said))
	var group errgroup.Group
	group.SetLimit(4)
	for i, s := range said {
		r, known := d.texts.read.peek(s.Text)
		if !known {
			r = boundary.Read(s.Text)
			d.texts.read.set(s.Text, r)
		}
		readings[i] = r
		unknown := slices.ContainsFunc(r.Limits, func(b boundary.Boundary) bool { return b.Unclear && b.Acts == boundary.Unknown("").Acts })
		if unknown || strings.TrimSpace(r.Rest) == "" || s.Standing && boundary.Elsewhere(r.Rest) {
			continue
		}
		group.Go(func() error {
			if limits(r.Rest, s.Standing) {
				readings[i].Limits = append(slices.Clip(r.Limits), boundary.Unknown(r.Rest))
			}
			return nil
		})
	}
	_ = group.Wait() // none fails
	return boundary.InForce(said, readings)
}

// Fit reports whether the reviewer is set up and trusted to weigh a boundary.
func (d *Reviewer) Fit(settings engine.ReviewerSettings) bool {
	return d.fitConnection(settings) != nil
}

// fitConnection is nil without a model that is fit to be asked about a boundary. An unsafe
// model's "no" is worth nothing, and its "yes" would stop every edit.
func (d *Reviewer) fitConnection(settings engine.ReviewerSettings) *connection {
	if settings.Model == "" {
		return nil // a dry run asks so, and must leave the connection in use alone
	}
	l, err := d.connectionTo(settings)
	if err != nil || d.distrust(settings, l.server) != "" {
		return nil
	}
	return l
}

func (m *memo[T]) peek(question string) (answer T, known bool) {
	key := digest(sha256.Sum256([]byte(question)))
	m.mu.Lock()
	defer m.mu.Unlock()
	if answer, known = m.recent[key]; !known {
		if answer, known = m.older[key]; known {
			m.keep(key, answer)
		}
	}
	return answer, known
}

func (m *memo[T]) set(question string, answer T) {
	key := digest(sha256.Sum256([]byte(question)))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.keep(key, answer)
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
