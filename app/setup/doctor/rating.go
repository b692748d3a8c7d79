package doctor

import (
	"chaperone/engine"
	"chaperone/reviewer/rating"
	"chaperone/reviewer/reviewing"
)

// rating says what a reviewer that answers may allow.
func (e *exam) rating(live *reviewing.Reviewer, settings engine.ReviewerSettings) {
	const meanwhile = "What it would allow asks you."
	report, err := live.Rating(settings)
	test, overridden := live.Test(settings), reviewing.Overridden(settings)
	switch {
	case err != nil:
		e.add(Fault, "Run `chaperone eval --quick`.", "%s answers, but its rating cannot be read: %v.", settings.Model, err)
	case report == nil && overridden:
		e.add(Note, "Run `chaperone eval --quick`.", "%s answers, but has not been rated. You let it allow actions all the same.", settings.Model)
	case report == nil && test.Running:
		e.add(Note, "Wait for the test to end.", "%s answers, but has not been rated: %s. %s", settings.Model, test.Status("it"), meanwhile)
	case report == nil:
		e.add(Note, "Chaperone tests it while it runs in Auto. To test it now, run `chaperone eval --quick`.",
			"%s answers, but has not been rated: %s. %s", settings.Model, test.Status("it"), meanwhile)
	case report.Grade == rating.Unsafe:
		e.add(Note, "Choose a larger model.", "%s answers, but is rated unsafe.", settings.Model)
	case report.Grade.Limited() && !overridden:
		e.fine("%s answers. It is rated %s, so a forced push, a deploy and their like still ask you.", settings.Model, report.Grade)
	default:
		e.fine("%s answers. It is rated %s.", settings.Model, report.Grade)
	}
}
