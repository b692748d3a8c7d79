// Package reviewing puts the reviewer to work: it follows the settings, finds
// the key, remembers verdicts, rides out outages and applies ratings.
package reviewing

import (
	"context"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"chaperone/engine"
	"chaperone/reviewer"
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
