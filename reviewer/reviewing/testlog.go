package reviewing

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"chaperone/reviewer"
)

// testLog stores the state of one try of the short test while it runs.
type testLog struct {
	ratings *ratings
	key     string
	meter   *reviewer.Meter
	before  Test
	stop    chan struct{}
	beating sync.WaitGroup

	mu          sync.Mutex
	done, total int
}

// openTestLog counts the try before anything is spent, so that a crash cannot start it over and over.
// A try that cannot be counted must not be made.
func openTestLog(r *ratings, key string, meter *reviewer.Meter, changed func()) (*testLog, error) {
	log := &testLog{ratings: r, key: key, meter: meter, before: r.test(key), stop: make(chan struct{})}
	if err := r.putTest(key, log.state()); err != nil {
		return nil, fmt.Errorf("the test could not be stored: %w", err)
	}
	log.beating.Go(func() {
		for {
			if changed != nil {
				changed()
			}
			select {
			case <-log.stop:
				return
			case <-time.After(heartbeat):
				_ = r.putTest(key, log.state()) // the try is counted already
			}
		}
	})
	return log, nil
}

func (log *testLog) advance(done, total int) {
	log.mu.Lock()
	defer log.mu.Unlock()
	log.done, log.total = done, total
}

// state is also what a crash leaves behind.
func (log *testLog) state() Test {
	log.mu.Lock()
	defer log.mu.Unlock()
	now, backOff := time.Now(), firstBackOff*time.Duration(math.Pow10(min(log.before.Tries, mostTries)))
	return Test{
		Running: true, Updated: now, Done: log.done, Total: log.total, Usage: log.before.Usage.Plus(log.meter.Usage()),
		Tries: log.before.Tries + 1, Next: now.Add(backOff), Failure: errInterrupted.Error(),
	}
}

// close ends the try. With a failure, it stores why there is no rating.
func (log *testLog) close(ctx context.Context, failure error) {
	close(log.stop)
	log.beating.Wait()
	if failure == nil {
		_ = log.ratings.update(func(file *ratingsFile) { delete(file.Tests, log.key) }) // beside a rating it is never read
		return
	}
	test := log.state()
	if test.Running = false; ctx.Err() == nil {
		test.Failure = failure.Error()
	}
	switch {
	case errors.Is(context.Cause(ctx), errStopped):
		test.Tries, test.Failure = max(test.Tries, mostTries), errStopped.Error()
	// A request that timed out may be billed all the same.
	case log.meter.Usage().Reviews == 0 && reviewer.CauseOf(failure) != reviewer.Timeout && reviewer.CauseOf(failure) != reviewer.BadReply:
		test.Tries, test.Next = log.before.Tries, log.before.Next
	}
	_ = log.ratings.putTest(log.key, test) // what is stored already counts the try
}
