package effect

import "slices"

const (
	// PieceOverlap is how far each piece of a long file must reach into the next. No credential needs more to be known.
	PieceOverlap = 16 << 10
	// StartBytes is how much of a file's start tells its encoding and language.
	StartBytes = 512
)

// FindCredentialsInPiece is [FindCredentials] for a file that is too long to hold. start is the file's first
// [StartBytes]. What lies wholly in the piece's last overlap bytes may be cut off, and is left to the next piece.
func FindCredentialsInPiece(file, start, piece string, overlap int) []Finding {
	// Two bytes keep UTF-16 in step.
	found := FindCredentials(file, start+"\n\n"+piece)
	if len(found) == 0 {
		return nil
	}
	left := map[Finding]int{}
	for _, f := range FindCredentials(file, start+"\n\n"+piece[len(piece)-overlap:]) {
		left[f]++
	}
	return slices.DeleteFunc(found, func(f Finding) bool {
		left[f]--
		return left[f] >= 0
	})
}
