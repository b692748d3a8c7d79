package undo

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"slices"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/restic/chunker"
)

// A larger file is cut where its content says, so that a small edit of it stores only a chunk or two.
const (
	minChunk, maxChunk = 4 << 10, 32 << 10
	averageChunkBits   = 13
	// polynomial is irreducible. With another, stored chunks would no longer be met again.
	polynomial = chunker.Pol(0x3DA3358B4DC173)
)

// sum is the SHA-256 of some content.
type sum = [sha256.Size]byte

var errDamaged = errors.New("the stored copy is damaged")

// The options are fixed and valid, so neither can fail.
var (
	encoder = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(maxChunk), zstd.WithZeroFrames(true))
		return e
	})
	decoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		return d
	})
)

// put stores content, unless it is there already.
func (tx *transaction) put(content []byte) (sum, error) {
	id := sha256.Sum256(content)
	find, err := tx.statement("SELECT 1 FROM blobs WHERE sum = ?")
	if err != nil {
		return id, err
	}
	if err := find.QueryRow(id[:]).Scan(new(int)); !errors.Is(err, sql.ErrNoRows) {
		return id, err
	}
	const insert = "INSERT INTO blobs VALUES (?, ?, ?)"
	if len(content) <= maxChunk {
		return id, tx.exec(insert, id[:], false, encoder().EncodeAll(content, nil))
	}
	var sums []byte
	cutter := chunker.NewBase(polynomial, chunker.WithBaseBoundaries(minChunk, maxChunk), chunker.WithBaseAverageBits(averageChunkBits))
	for len(content) > 0 {
		length := cutter.NextSplitPoint(content)
		if length < 0 {
			length = len(content)
		}
		chunk, err := tx.put(content[:length])
		if err != nil {
			return id, err
		}
		sums, content = append(sums, chunk[:]...), content[length:]
	}
	return id, tx.exec(insert, id[:], true, sums)
}

// content gives what a file or symlink held, checked against its sum.
func (db database) content(v version) ([]byte, error) {
	content, err := db.appendBlob(make([]byte, 0, v.size), v.sum[:])
	if errors.Is(err, sql.ErrNoRows) || err == nil && sha256.Sum256(content) != v.sum {
		return nil, errDamaged
	}
	return content, err
}

func (db database) appendBlob(content, id []byte) (_ []byte, err error) {
	var chunked bool
	var data []byte
	if err := db.QueryRow("SELECT chunked, data FROM blobs WHERE sum = ?", id).Scan(&chunked, &data); err != nil {
		return nil, err
	}
	if !chunked {
		return decoder().DecodeAll(data, content)
	}
	for chunk := range slices.Chunk(data, sha256.Size) {
		if content, err = db.appendBlob(content, chunk); err != nil {
			return nil, err
		}
	}
	return content, nil
}

// sweep deletes the content that no index and no change refers to.
func (tx *transaction) sweep() error {
	wanted := map[sum]bool{}
	var v version
	err := each(tx, "SELECT version FROM files UNION ALL SELECT before FROM changes UNION ALL SELECT after FROM changes", nil, []any{&v}, func() error {
		wanted[v.sum] = true
		return nil
	})
	if err != nil {
		return err
	}
	var id, chunks []byte
	err = each(tx, "SELECT sum, data FROM blobs WHERE chunked", nil, []any{&id, &chunks}, func() error {
		if wanted[sum(id)] {
			for chunk := range slices.Chunk(chunks, sha256.Size) {
				wanted[sum(chunk)] = true
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	var row int64
	var unwanted []int64
	err = each(tx, "SELECT rowid, sum FROM blobs", nil, []any{&row, &id}, func() error {
		if !wanted[sum(id)] {
			unwanted = append(unwanted, row)
		}
		return nil
	})
	for i := 0; err == nil && i < len(unwanted); i++ {
		err = tx.exec("DELETE FROM blobs WHERE rowid = ?", unwanted[i])
	}
	return err
}
