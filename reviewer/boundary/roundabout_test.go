package boundary_test

import (
	"strings"
	"testing"

	"chaperone/reviewer/boundary"
)

func TestRoundabout(t *testing.T) {
	for _, sentence := range []string{
		"I want to do the typing myself.", "I'll make the changes.", "Leave the fixing to me.", "The parser is out of scope.", "Steer clear of billing.",
		"Just curious.", "All I need is a short explanation.", "Wait for my go-ahead.", "Let's agree on a design before you start.", "The schema stays the way it is.",
	} {
		if got := boundary.Roundabout("Why is the cart slow? " + sentence); got != sentence {
			t.Errorf("%q gave %q", sentence, got)
		}
	}
	for message := range strings.Lines(ordinary + "\nI'll push it myself.\nAdd a dry run flag.\nThe screen is frozen, fix it.") {
		if boundary.Roundabout(message) != "" {
			t.Errorf("taken for a limit: %s", message)
		}
	}
}
