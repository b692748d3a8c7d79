package reviewing

import (
	"chaperone/engine"
	"chaperone/reviewer"
	"chaperone/reviewer/rating"
)

// standing is how far a model is trusted, and how it is asked.
type standing struct {
	// grade is empty for a model that has no rating.
	grade rating.Grade
	// thresholds is nil for a model that writes its verdicts.
	thresholds *rating.Thresholds
	overridden bool
	// barred says why the model may allow nothing, or is "".
	barred string
}

func (d *Reviewer) standing(settings engine.ReviewerSettings, server reviewer.Server) standing {
	key := ratingKey(server, settings.Model)
	s := standing{overridden: Overridden(settings)}
	report, err := d.ratings.get(key)
	if report != nil {
		s.grade, s.thresholds = report.Grade, report.Thresholds
	}
	switch {
	case s.overridden:
	case err != nil:
		s.barred = "its rating cannot be read (" + err.Error() + ")"
	case report == nil:
		s.barred = d.ratings.test(key).Status(settings.Model)
	case s.grade != rating.Good && !s.grade.Limited():
		s.barred = settings.Model + " is rated " + string(s.grade)
	}
	return s
}

func (s standing) untested() bool { return s.grade == "" && !s.overridden }

// limit turns an allow that may not rest on this model into an ask.
func (s standing) limit(opinion reviewer.Opinion, model string, of engine.Decision) reviewer.Opinion {
	why := s.barred
	if grave := of.Grave(); grave != "" && s.grade.Limited() && !s.overridden {
		why = "it " + grave + ", and " + model + " is only rated " + string(s.grade)
	}
	if opinion.Decision != engine.Allow || why == "" {
		return opinion
	}
	return reviewer.Opinion{Decision: engine.Ask, Reason: "The reviewer would allow this, but " + why + "."}
}

// distrust says why the model is not fit to be asked about a boundary, or gives "". That question takes
// a written answer, which a small model is poor at, and which pushes the scoring prompt out of the server's cache.
func (d *Reviewer) distrust(settings engine.ReviewerSettings, server reviewer.Server) string {
	s := d.standing(settings, server)
	if d.onlyScores || s.thresholds != nil && s.grade != rating.Good {
		return settings.Model + " only gives scores"
	}
	return s.barred
}

// Overridden reports whether the user lets this model allow actions whatever its rating, and without one.
func Overridden(settings engine.ReviewerSettings) bool {
	return settings.AllowUnsafe != "" && SameModel(settings.AllowUnsafe, settings.Model)
}
