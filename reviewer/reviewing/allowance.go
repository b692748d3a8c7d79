package reviewing

import (
	"bytes"
	"cmp"
	"encoding/json"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/natefinch/atomic"

	"chaperone/engine"
	"chaperone/reviewer"
)

// defaultDailyTokens is about 1,500 typical reviews.
const defaultDailyTokens = 2_000_000

var errAllowanceSpent = &reviewer.Failure{Cause: reviewer.Quota, Message: `the reviewer has used a day's tokens on Zed's key; "reviewer.daily_tokens" in policy.json raises that limit`}

// allowance caps what a borrowed key is made to pay, as any program that reaches the socket can ask for
// reviews. A day begins with its first request, and outlasts a restart.
type allowance struct {
	path string

	mu sync.Mutex
	// day is nil until the file has been read.
	day *allowanceFile
}

// allowanceFile is the content of allowance.json.
type allowanceFile struct {
	Version int       `json:"version"`
	Since   time.Time `json:"since"`
	Used    int       `json:"used"`
}

// take counts and stores a request before it is sent, so that neither parallel nor cancelled ones escape, nor those before a crash.
func (a *allowance) take(tokens, daily int) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.day == nil {
		// A file that is missing or damaged starts a new day.
		a.day = new(allowanceFile)
		content, _ := os.ReadFile(a.path)
		_ = json.Unmarshal(content, a.day)
	}
	// The wall clock, as the monotonic one stands still while the computer sleeps.
	if now := time.Now().Round(0); now.Sub(a.day.Since).Abs() >= 24*time.Hour {
		a.day = &allowanceFile{Version: 1, Since: now}
	}
	if a.day.Used+tokens > daily {
		return errAllowanceSpent
	}
	a.day.Used += tokens
	content, _ := json.Marshal(a.day) // these fields always encode
	if err := atomic.WriteFile(a.path, bytes.NewReader(content)); err != nil {
		slog.Warn("cannot store the reviewer's daily tokens, so a restart would forget some", "error", err)
	}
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
