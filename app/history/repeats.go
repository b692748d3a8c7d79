package history

import (
	"cmp"
	"context"
	"crypto/sha256"
	"slices"
)

// repeatWindow is how many of the newest matching decisions are grouped.
const repeatWindow = 10_000

// Repeat is an action and how often it was decided. Two calls are the same
// action if their agent, workspace, tool and subject are.
type Repeat struct {
	// Record is the latest decision on the action.
	Record Record `json:"record"`
	Count  int    `json:"count"`
	// Outcomes splits Count by what became of the calls.
	Outcomes Counts `json:"outcomes"`
}

// Recent returns up to limit distinct actions among the last 10,000 decisions,
// newest first, to be replayed against other rules.
func (s *Store) Recent(ctx context.Context, limit int) ([]Repeat, error) {
	return s.repeats(ctx, Filter{}, limit)
}

// Answered returns up to limit distinct actions that a person approved or
// refused lately, the most often approved first.
func (s *Store) Answered(ctx context.Context, limit int) ([]Repeat, error) {
	repeats, err := s.repeats(ctx, Filter{Outcomes: []Outcome{Approved, Refused}}, limit)
	slices.SortStableFunc(repeats, func(a, b Repeat) int { return cmp.Compare(b.Outcomes[Approved], a.Outcomes[Approved]) })
	return repeats, err
}

func (s *Store) repeats(ctx context.Context, filter Filter, limit int) ([]Repeat, error) {
	var repeats []Repeat
	err := s.read(ctx, func(q querier) error {
		places, seen := map[[sha256.Size]byte]int{}, 0
		err := s.walk(ctx, q, filter, func(e *entry) bool {
			key := sha256.Sum256([]byte(e.agent + "\x00" + e.roots + "\x00" + e.tool + "\x00" + e.subject))
			place, known := places[key]
			if !known && len(repeats) < limit {
				place, known = len(repeats), true
				places[key] = place
				repeats = append(repeats, Repeat{Record: Record{ID: e.id}, Outcomes: Counts{}})
			}
			if known {
				repeats[place].Count++
				repeats[place].Outcomes[e.outcome]++
			}
			seen++
			return seen < repeatWindow
		})
		for i := 0; err == nil && i < len(repeats); i++ {
			repeats[i].Record, err = load(ctx, q, repeats[i].Record.ID)
		}
		return err
	})
	return repeats, err
}
