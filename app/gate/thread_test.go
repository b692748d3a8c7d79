package gate

import (
	"strings"
	"testing"
	"time"
)

func TestMergeWords(t *testing.T) {
	for _, r := range []struct{ name, known, now, want string }{
		{"a new message", "a b", "a b c", "a b c"},
		{"a repeated message", "a yes b", "a yes b yes", "a yes b yes"},
		{"truncation", "a b c", "b c d", "a b c d"},
		{"compaction that keeps the first", "a b c", "a d", "a b c d"},
		{"the next message after it", "a b c d", "a d e", "a b c d e"},
		{"the first message said again", "stop go", "stop", "stop go stop"},
		{"the same once more", "stop go stop", "stop", "stop go stop"},
	} {
		if got := strings.Join(mergeWords(strings.Fields(r.known), strings.Fields(r.now)), " "); got != r.want {
			t.Errorf("%s: got %q, want %q", r.name, got, r.want)
		}
	}
}

// After a sleep the wall clock is past the deadline, while the monotonic one is not.
func TestAnAskExpiresByEitherClock(t *testing.T) {
	soon, past := time.Now().Add(time.Hour), time.Now().Add(-time.Second)
	for _, r := range []struct {
		name string
		held held
		want bool
	}{
		{"in time", held{Ask: Ask{Deadline: soon.Round(0)}, due: soon}, false},
		{"after a sleep", held{Ask: Ask{Deadline: past.Round(0)}, due: soon}, true},
		{"with the clock set back", held{Ask: Ask{Deadline: soon.Round(0)}, due: past}, true},
	} {
		if got := r.held.expired(); got != r.want {
			t.Errorf("%s: expired is %v", r.name, got)
		}
	}
}
