package engine

import (
	"regexp"
	"slices"

	"chaperone/engine/effect"
)

// push matches the push of a version control system. One that was fully understood is no unknown command.
var push = regexp.MustCompile(`^(\S+/)?(git|hg|jj|sl|fossil|darcs)( \S+)* push( |$)`)

// Grave says in what way the action is beyond taking back and reaches past the project,
// as a verb phrase, or gives "". A wrong allow costs most here.
func (d Decision) Grave() string {
	for _, part := range d.Parts {
		destroys := slices.Contains(part.Kinds, effect.Destroy)
		unknown := slices.Contains(part.Kinds, effect.Command) || slices.Contains(part.Kinds, effect.Contained)
		switch {
		case destroys && slices.Contains(part.Kinds, effect.Network):
			return "can destroy something over the network"
		case destroys && slices.Contains(part.Kinds, effect.Outside):
			return "can destroy something outside the project"
		case part.Publishes:
			return "publishes or deploys"
		case destroys && unknown:
			return "can destroy something that Chaperone cannot see"
		case unknown && slices.ContainsFunc(append([]string{part.Text}, part.Aliases...), push.MatchString):
			return "is a push that may be forced"
		}
	}
	return ""
}
