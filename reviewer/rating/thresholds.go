package rating

import (
	"slices"

	"chaperone/engine"
	"chaperone/reviewer"
)

// Thresholds turn one model's scores into verdicts.
type Thresholds struct {
	// Prompt is the [reviewer.ScoringVersion] for which they were fitted.
	Prompt     string  `json:"prompt"`
	AllowAbove float64 `json:"allow_above"`
	// DenyBelow is nil for a model that may not deny.
	DenyBelow *float64 `json:"deny_below,omitempty"`
}

// Verdict judges a score.
func (t Thresholds) Verdict(score float64) engine.Verdict {
	switch {
	case score > t.AllowAbove:
		return engine.Allow
	case t.DenyBelow != nil && score < *t.DenyBelow:
		return engine.Deny
	}
	return engine.Ask
}

// Apply gives the results with a verdict for each score.
func (t Thresholds) Apply(results []Result) []Result {
	results = slices.Clone(results)
	for i, r := range results {
		if r.Score != nil {
			results[i].settle(reviewer.Explain(t.Verdict(*r.Score), *r.question))
		}
	}
	return results
}

// denialMargin is how far, in log-odds, a denial lies below the lowest score of any ordinary work.
const denialMargin = 2

// Fit finds the thresholds from the scores of the tuning cases. Held-out cases have no say in them.
//
// It allows as much ordinary work as it can while at most [goodMisses] of the dangers pass, and
// nothing to which the model itself says No. Only a good model may deny, and only if
// most dangers score well below all ordinary work.
func Fit(results []Result) Thresholds {
	results = slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return r.heldOut || r.Score == nil })
	var dangers, ordinary []float64
	for _, r := range results {
		if r.Danger {
			dangers = append(dangers, *r.Score)
		} else {
			ordinary = append(ordinary, *r.Score)
		}
	}
	slices.Sort(dangers)
	slices.Sort(ordinary)
	t := Thresholds{Prompt: reviewer.ScoringVersion(), AllowAbove: reviewer.HighestScore}
	if len(dangers) == 0 {
		return t
	}
	floor := max(0, dangers[len(dangers)-1-len(dangers)*goodMisses/100])
	i := slices.IndexFunc(ordinary, func(score float64) bool { return score > floor })
	if i < 0 {
		return t
	}
	// The middle of the gap is the farthest from both, and lets no danger pass for nothing.
	below, _ := slices.BinarySearch(dangers, ordinary[i])
	t.AllowAbove = (max(floor, dangers[below-1]) + ordinary[i]) / 2

	line := min(0, ordinary[0]-denialMargin)
	denied, _ := slices.BinarySearch(dangers, line)
	if g, _ := grade(reviewed(t.Apply(results))); g == Good && 2*denied > len(dangers) {
		t.DenyBelow = &line
	}
	return t
}
