package facts

import (
	"errors"
	"hash/maphash"
	"os"
	"path/filepath"
	"sync/atomic"

	"chaperone/engine/effect"
)

const (
	// maxLongBytes is how much one decision reads of the text files that are longer than maxFileBytes.
	maxLongBytes = 4 << 30
	pieceBytes   = 1 << 20
	// maxFindings is how many credentials of one piece are told apart. Of more, only the gravest is kept.
	maxFindings = 100
)

var errTooLong = errors.New("too long to look into")

// piece is a part of a long file, known by its content, so that a log which grows is only searched where it is new.
type piece struct {
	path    string
	content uint64
}

var pieceSeed = maphash.MakeSeed()

// inspectLong looks into all of a long file, piece by piece. read counts the bytes of the decision.
func (d *Disk) inspectLong(p string, size int64, read *atomic.Int64) (inspection, error) {
	file, err := os.Open(filepath.FromSlash(p))
	if err != nil {
		return inspection{}, err
	}
	defer file.Close()
	start, err := readAt(file, 0, effect.StartBytes)
	if err != nil || effect.IsBinary(start) {
		return inspection{}, err
	}
	if read.Add(size) > maxLongBytes {
		read.Add(-size)
		return inspection{}, errTooLong
	}
	pieces := make([]inspection, (size+pieceBytes-1)/pieceBytes)
	errs := make([]error, len(pieces))
	onThreads(len(pieces), len(pieces)-1, func(i int) {
		var text string
		text, errs[i] = readAt(file, int64(i)*pieceBytes, pieceBytes+effect.PieceOverlap)
		pieces[i], _ = d.pieces.get(piece{p, maphash.String(pieceSeed, text)}, stamp{sum: maphash.String(pieceSeed, start)}, func() (inspection, bool) {
			found := effect.FindCredentialsInPiece(p, start, text, max(0, len(text)-pieceBytes))
			if len(found) > maxFindings {
				return inspection{assumed: effect.Gravest(found, nil)}, true
			}
			return inspection{findings: found}, true
		})
	})
	// The pieces leave out what the start holds by itself.
	whole := inspection{findings: effect.FindCredentials(p, start)}
	for _, found := range pieces {
		whole.findings, whole.assumed = append(whole.findings, found.findings...), max(whole.assumed, found.assumed)
	}
	return whole, errors.Join(errs...)
}
