package boundary

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
)

// Boundary is one limit of the user's.
type Boundary struct {
	// ID names the limit within its thread, across restarts. A limit that is said again gets a new one.
	ID string
	// Sentence is what the user said.
	Sentence string
	Scope
	// Standing is true for a boundary of the policy, which no message lifts.
	Standing bool
	// Doubted is true if a later message may have lifted it.
	Doubted bool

	// whole is true for a limit that began as one on all changes, lasting for one that is meant
	// to outlive a go-ahead, and narrow for one on some of an act only: "don't push to main".
	whole, lasting, narrow bool
}

// Uncertain reports whether it takes a model or the user to say what the boundary still holds.
func (b Boundary) Uncertain() bool { return b.Unclear || b.Doubted }

// Unknown is the boundary that a text sets if nothing is known of its scope.
func Unknown(text string) Boundary {
	return Boundary{Sentence: text, Scope: Scope{Acts: local, Unclear: true}}
}

// Said is a text of the user's.
type Said struct {
	Text string
	// Key tells it from the same words at another point of the thread.
	Key string
	// Standing is true for a standing boundary, and Note for what came with a denial. Neither lifts anything.
	Standing, Note bool
}

// Texts lists standing boundaries and then messages, for a thread in which nothing is lifted by its ID.
func Texts(standing, messages []string) (said []Said) {
	for i, text := range slices.Concat(standing, messages) {
		said = append(said, Said{Text: text, Standing: i < len(standing)})
	}
	return said
}

// InForce follows a thread's texts, oldest first, and returns the limits that no later one has lifted.
// It takes the reading of each text.
func InForce(said []Said, readings []Reading) []Boundary {
	var all []Boundary
	for i, s := range said {
		for _, g := range readings[i].goAheads {
			for k, b := range all {
				if !b.Standing && !s.Standing && !s.Note {
					all[k] = g.apply(b)
				}
			}
			all = slices.DeleteFunc(all, func(b Boundary) bool { return b.Acts == 0 })
		}
		for _, b := range readings[i].Limits {
			sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", s.Key, b.Sentence, b.Describe()))
			b.ID, b.Standing = hex.EncodeToString(sum[:12]), s.Standing
			// Said again, a limit takes the place of its earlier self.
			all = append(slices.DeleteFunc(all, func(old Boundary) bool {
				return old.Standing == b.Standing && old.Sentence == b.Sentence && old.Describe() == b.Describe()
			}), b)
		}
	}
	return all
}
