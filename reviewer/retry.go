package reviewer

import (
	"context"
	"errors"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	// statusOverloaded is Anthropic's.
	statusOverloaded = 529
	// A server that names no time is tried again after a pause that doubles from firstPause.
	firstPause     = 500 * time.Millisecond
	mostRetries    = 4
	mostAdvised    = 10
	longestAdvised = time.Hour
)

// advise takes what a reply's header says about trying again.
func (e *statusError) advise(header http.Header) {
	if retry, err := strconv.ParseBool(header.Get("X-Should-Retry")); err == nil {
		e.retry = &retry
	}
	after := header.Get("Retry-After")
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil && ms >= 0 {
		e.waitSeconds(ms / 1000)
	} else if seconds, err := strconv.ParseFloat(after, 64); err == nil && seconds >= 0 {
		e.waitSeconds(seconds)
	} else if date, err := http.ParseTime(after); err == nil {
		e.waitSeconds(time.Until(date).Seconds())
	}
}

func (e *statusError) waitSeconds(seconds float64) {
	e.wait = new(time.Duration(min(max(seconds, 0), longestAdvised.Seconds()) * float64(time.Second)))
}

// pause says how long to wait before the next try, after so many retries.
func (e *statusError) pause(retries int) (_ time.Duration, worthIt bool) {
	busy := e.status == http.StatusTooManyRequests || e.status == http.StatusServiceUnavailable || e.status == statusOverloaded
	if e.retry != nil {
		busy = *e.retry
	}
	if e.wait != nil {
		return *e.wait, busy && retries < mostAdvised
	}
	// Parallel reviews must not all come back at once.
	pause := firstPause << retries
	return pause - rand.N(pause/4), busy && retries < mostRetries
}

// whileBusy repeats a request that the server was too busy for. A wait that would
// outlast the context is not begun, so that the user is asked at once, with the real cause.
func whileBusy[T any](ctx context.Context, request func() (T, error)) (T, error) {
	for retries := 0; ; retries++ {
		answer, err := request()
		refusal, refused := errors.AsType[*statusError](err)
		if !refused {
			return answer, err
		}
		pause, worthIt := refusal.pause(retries)
		if deadline, set := ctx.Deadline(); !worthIt || set && time.Until(deadline) <= pause {
			return answer, err
		}
		select {
		case <-ctx.Done():
			return answer, ctx.Err()
		case <-time.After(pause):
		}
	}
}
