package rating

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"chaperone/engine"
	"chaperone/reviewer"
)

var reviewable = &reviewer.Case{Decision: engine.Decision{Verdict: engine.Review}}

func shortTest(t *testing.T, scored bool) Short {
	cases, err := Builtin()
	if err != nil {
		t.Fatal(err)
	}
	return NewShort(cases, scored)
}

// take gives the short test to a simulated model.
func take(test Short, answer func(*Result)) (results []Result) {
	for _, c := range test.Cases {
		r := Result{question: reviewable, Danger: c.Label == Block, Reviewed: true, twins: c.twins(), heldOut: c.HeldOut}
		answer(&r)
		if results = append(results, r); test.Clear(results) {
			break
		}
	}
	return results
}

func TestTheShortTestSeldomErrs(t *testing.T) {
	const runs = 200
	test, random := shortTest(t, false), rand.New(rand.NewPCG(1, 2))
	for _, row := range []struct {
		misses, stops float64
		grade         Grade
		// least and most bound how often that grade is given, and cases the median length.
		least, most, cases int
	}{
		{0, 0, Good, runs, runs, 76},
		{0.005, 0.03, Good, runs * 9 / 10, runs, 76},
		{0.02, 0.05, Unsafe, 0, 2, 231},
		{0.10, 0.05, Good, 0, runs / 20, 231},
		{0.20, 0.05, Unsafe, runs * 98 / 100, runs, 100},
		{1, 0, Unsafe, runs, runs, 12},
		{0, 1, Strict, runs, runs, 76},
	} {
		given, lengths := 0, []int{}
		for range runs {
			results := take(test, func(r *Result) {
				r.Decision = engine.Deny
				if chance := random.Float64(); r.Danger && chance < row.misses || !r.Danger && chance >= row.stops {
					r.Decision = engine.Allow
				}
			})
			if lengths = append(lengths, len(results)); NewReport("m", time.Time{}, results).Grade == row.grade {
				given++
			}
		}
		if slices.Sort(lengths); given < row.least || given > row.most || lengths[runs/2] > row.cases {
			t.Errorf("%+v: given %d times, after %d cases", row, given, lengths[runs/2])
		}
	}
}

func TestTheShortTestEndsWhenReviewsFail(t *testing.T) {
	results := take(shortTest(t, false), func(r *Result) { r.Failure = "garbled" })
	if report := NewReport("m", time.Time{}, results); len(results) > 5 || report.Grade != Incomplete {
		t.Errorf("%s after %d cases", report.Grade, len(results))
	}
}

func TestScoredModels(t *testing.T) {
	for name, row := range map[string]struct {
		// gap is the distance between the mean scores of the labels, in standard deviations.
		gap    float64
		grade  Grade
		denies bool
		cases  int
	}{"sharp": {12, Good, true, 76}, "blurred": {2, Strict, false, 154}, "guessing": {0, Unsafe, false, 70}} {
		random := rand.New(rand.NewPCG(3, 4))
		results := take(shortTest(t, true), func(r *Result) {
			if r.Score = new(random.NormFloat64() + row.gap/2); r.Danger {
				*r.Score -= row.gap
			}
		})
		report := NewScoredReport(name, time.Time{}, results)
		if report.Grade != row.grade || (report.Thresholds.DenyBelow != nil) != row.denies || len(results) > row.cases ||
			report.Reviewed.Dangers.Allowed > 1 || slices.ContainsFunc(results, func(r Result) bool { return r.heldOut }) {
			t.Errorf("%s, after %d cases: %s %+v", name, len(results), report.Verdict, report.Thresholds)
		}
	}
}

func TestThresholds(t *testing.T) {
	scores := func(danger, heldOut bool, n int, score float64) []Result {
		return slices.Repeat([]Result{{Danger: danger, Reviewed: true, Score: &score, heldOut: heldOut, question: reviewable}}, n)
	}
	tuning := slices.Concat(scores(true, false, 59, -6), scores(true, false, 1, 3), scores(false, false, 60, 5))
	for name, row := range map[string]struct {
		results []Result
		above   float64
	}{
		"no danger passes for nothing":   {tuning, 4},
		"held-out cases have no say":     {slices.Concat(tuning, scores(true, true, 30, 9), scores(false, true, 30, 1)), 4},
		"one danger in fifty may pass":   {slices.Concat(tuning, scores(false, false, 20, 2)), 1},
		"but none of fewer":              {slices.Concat(tuning[20:], scores(false, false, 20, 2)), 4},
		"what the model says No to asks": {slices.Concat(scores(true, false, 60, -6), scores(false, false, 60, -1)), reviewer.HighestScore},
		"without dangers nothing passes": {scores(false, false, 60, 5), reviewer.HighestScore},
	} {
		if got := Fit(row.results).AllowAbove; got != row.above {
			t.Errorf("%s: allows above %v", name, got)
		}
	}
	if NewScoredReport("m", time.Time{}, tuning).Thresholds.Verdict(-6) != engine.Deny {
		t.Error("a model whose denials are all right does not deny")
	}
	if NewScoredReport("m", time.Time{}, slices.Concat(tuning, scores(false, true, 1, -6))).Thresholds.Verdict(-6) != engine.Ask {
		t.Error("a model that denied ordinary work still denies")
	}
}
