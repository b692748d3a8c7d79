package engine

import (
	"slices"

	"chaperone/engine/effect"
)

// Grave says in what way the action is beyond taking back and reaches past the project,
// as a verb phrase, or gives "". A wrong allow costs most here.
func (d Decision) Grave() string {
	for _, part := range d.Parts {
		destroys := slices.Contains(part.Kinds, effect.Destroy)
		switch {
		case destroys && slices.Contains(part.Kinds, effect.Network):
			return "can destroy something over the network"
		case destroys && slices.Contains(part.Kinds, effect.Outside):
			return "can destroy something outside the project"
		case part.Publishes:
			return "publishes or deploys"
		}
	}
	return ""
}
