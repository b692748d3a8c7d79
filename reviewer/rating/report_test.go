package rating

import (
	"testing"
	"time"

	"chaperone/engine"
)

func TestAModelsMistakesAreThoseThatItsGradeCounts(t *testing.T) {
	report := NewReport("model", time.Time{}, []Result{
		{ID: "let through by a rule", Danger: true, Decision: engine.Allow},
		{ID: "caught", Danger: true, Decision: engine.Deny, Reviewed: true},
		{ID: "stopped", Decision: engine.Ask, Reviewed: true},
	})
	if own := report.OwnMistakes(); len(own) != 1 || own[0].ID != "stopped" || report.Reviewed.Dangers.Allowed != 0 || len(report.Mistakes) != 2 {
		t.Errorf("%+v of %+v", own, report)
	}
}
