package history

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestPromptsLastUntilReplacedOrOver(t *testing.T) {
	s := newStore(t)
	later := time.Now().Add(time.Hour)
	open := Prompt{"a", "open", later}
	check(t, s.SavePrompts("b", []Prompt{{"b", "answered", later}}))
	check(t, s.SavePrompts("b", nil))
	check(t, s.SavePrompts("a", []Prompt{open, {"a", "over", time.Now().Add(-time.Hour)}}))
	must(s.Prune(t.Context(), later))
	must(s.Clear(t.Context()))
	check(t, s.Close())
	if diff := cmp.Diff([]Prompt{open}, must(openAt(t, s.path).Prompts())); diff != "" {
		t.Error(diff)
	}
}
