package reviewer

import (
	"fmt"
	"sync"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Usage is what was asked of a model. Tokens counts prompts and replies, as the server reports them.
type Usage struct {
	Reviews int `json:"reviews"`
	Tokens  int `json:"tokens"`
}

// Plus gives the sum.
func (u Usage) Plus(more Usage) Usage { return Usage{u.Reviews + more.Reviews, u.Tokens + more.Tokens} }

// String gives "12 reviews and 13,400 tokens", without the tokens if the server reported none.
func (u Usage) String() string {
	reviews := fmt.Sprintf("%d reviews", u.Reviews)
	if u.Reviews == 1 {
		reviews = "1 review"
	}
	if u.Tokens == 0 {
		return reviews
	}
	return message.NewPrinter(language.English).Sprintf("%s and %d tokens", reviews, u.Tokens)
}

// Meter adds up the requests that a model answered. It is safe for concurrent use, and a nil one counts nothing.
type Meter struct {
	mu    sync.Mutex
	usage Usage
}

// Usage gives the sum so far.
func (m *Meter) Usage() Usage {
	if m == nil {
		return Usage{}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.usage
}

func (m *Meter) add(tokens int) {
	if m == nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.usage = m.usage.Plus(Usage{1, tokens})
}
