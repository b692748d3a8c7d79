package effect

import "slices"

// Containment says how closely a command is contained. The empty value is not at all.
type Containment string

// The two levels.
const (
	// Loose is for the project's builds and tests, and unknown commands that a mode allows.
	Loose Containment = "loose"
	// Tight is for unknown code that runs unasked only because it is contained.
	Tight Containment = "tight"
)

// Closest gives the level that closes the most.
func Closest(levels []Containment) Containment {
	for _, level := range [...]Containment{Tight, Loose} {
		if slices.Contains(levels, level) {
			return level
		}
	}
	return ""
}

// Enclosure is what a contained command may touch, as far as that follows from the policy and
// the workspace. All else on the disk is read-only. Paths are absolute, and the deepest entry
// over a file decides. A read-only or hidden path that does not exist must not be made.
type Enclosure struct {
	Level    Containment `json:"level"`
	Home     string      `json:"home"`
	Writable []string    `json:"writable"`
	ReadOnly []string    `json:"read_only"`
	Hidden   []string    `json:"hidden"`
}

// WholeLine follows the wrapper's prefix where it is not a program but a shell and its line that come next.
const WholeLine = "--line"
