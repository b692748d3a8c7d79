package doctor

import (
	"chaperone/engine"
	"chaperone/reviewer"
	"chaperone/reviewer/rating"
	"chaperone/reviewer/reviewing"
)

// connectedReviewer describes a reviewer on a connection. It asks nothing of it, as only the service holds the key.
func (e *exam) connectedReviewer(live *reviewing.Reviewer, settings engine.ReviewerSettings) {
	if e.store == nil {
		return // the connections' own section reports it
	}
	upstream := func(id string) (string, bool) { return e.store.UpstreamOf(e.settings.Zed, id) }
	title := reviewer.ConnectionTitle(settings.Connection)
	if _, connected := upstream(settings.Connection); !connected {
		e.add(Note, "Connect it, or choose another reviewer.", "%s reviews through %s, which is not connected. Meanwhile its cases come to you.", settings.Model, title)
		return
	}
	live.UseConnections(upstream)
	about := settings.Model + " reviews through " + title + " with the key of Zed's own requests. Only the running Chaperone holds that, so it was not asked from here."
	switch report, err := live.Rating(settings); {
	case err != nil:
		e.add(Fault, "Rate it on the Reviewer screen.", "%s Its rating cannot be read: %v.", about, err)
	case report == nil:
		e.add(Note, "Send a message in Zed's agent panel, which starts its test, or rate it on the Reviewer screen.", "%s %s", about, engine.Sentence(live.Test(settings).Status("it")))
	case report.Grade == rating.Unsafe:
		e.add(Note, "Choose a larger model.", "%s It is rated unsafe.", about)
	default:
		e.fine("%s It is rated %s.", about, report.Grade)
	}
}
