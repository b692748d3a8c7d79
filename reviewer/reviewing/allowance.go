package reviewing

import (
	"cmp"
	"sync"
	"time"

	"chaperone/engine"
	"chaperone/reviewer"
)

// defaultDailyTokens is about 1,500 typical reviews.
const defaultDailyTokens = 2_000_000

var errAllowanceSpent = &reviewer.Failure{Cause: reviewer.Quota, Message: `the reviewer has used a day's tokens on Zed's key; "reviewer.daily_tokens" in policy.json raises that limit`}

// allowance caps what a borrowed key is made to pay, as any program that reaches the socket can ask for
// reviews. A day begins with its first request.
type allowance struct {
	mu    sync.Mutex
	since time.Time
	used  int
}

// take counts a request before it is sent, so that neither parallel nor cancelled ones escape.
func (a *allowance) take(tokens, daily int) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	// The wall clock, as the monotonic one stands still while the computer sleeps.
	if now := time.Now().Round(0); now.Sub(a.since).Abs() >= 24*time.Hour {
		a.since, a.used = now, 0
	}
	if a.used+tokens > daily {
		return errAllowanceSpent
	}
	a.used += tokens
	return nil
}

// permit gives the [reviewer.Client.Permit] for the settings. A nil allowance caps nothing.
func (a *allowance) permit(settings engine.ReviewerSettings) func(tokens int) error {
	if a == nil {
		return nil
	}
	return func(tokens int) error {
		return a.take(tokens, cmp.Or(max(settings.DailyTokens, 0), defaultDailyTokens))
	}
}
