package undo

import (
	"bytes"
	"crypto/sha256"
	"database/sql/driver"
	"encoding/binary"
	"encoding/hex"
	"io/fs"
	"strings"
	"time"
)

type kind uint8

// The values of kind and omission are stored.
const (
	absent kind = iota
	file
	folder
	symlink
)

// omission is why a file's content or a folder's entries are not stored.
type omission uint8

const (
	stored omission = iota
	unseen          // no scan has had to look yet
	isSecret
	holdsSecret
	isOutput
	isRepository
	tooLarge
	pastLimit
	unreadable
	inFlux
	inGit // it holds a secret's value, and git has it as it is
)

// because ends a sentence about a file.
func (o omission) because() string {
	return map[omission]string{
		unseen:       "was not looked at",
		isSecret:     "is a secret, of which no copy is kept",
		holdsSecret:  "holds a secret's value, so no copy is kept",
		isOutput:     "is made by a build or an install, so no copy is kept",
		isRepository: "is git's own, so no copy is kept",
		tooLarge:     "is too large to keep a copy of",
		pastLimit:    "lies past the limit on a project's size",
		unreadable:   "could not be read",
		inFlux:       "was being written while it was read",
	}[o]
}

// version is what is at a path at one time. The zero value stands for nothing.
type version struct {
	kind    kind
	omitted omission
	// database marks a SQLite file, and output what is or lies in build output.
	database, output bool
	mode             fs.FileMode
	size             int64
	// sum is that of a file's content or a symlink's target. For an omitted file it holds the time of its last write, or with inGit git's hash.
	sum sum
}

const keptModes = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// versionOf describes all but the content. Sockets, pipes and devices count as nothing.
func versionOf(info fs.FileInfo) version {
	switch mode := info.Mode(); {
	case mode.IsDir():
		return version{kind: folder, mode: mode & keptModes}
	case mode.IsRegular():
		return version{kind: file, mode: mode & keptModes, size: info.Size()}
	case mode&fs.ModeSymlink != 0:
		return version{kind: symlink}
	}
	return version{}
}

func (v version) omit(why omission, at stamp) version {
	v.omitted, v.sum = why, sum{}
	binary.BigEndian.PutUint64(v.sum[:], uint64(at.written))
	return v
}

// withSecret is the version of a file that holds a secret's value. A database is whole only with its logs, so git's copy is none.
func (v version) withSecret(gitHash string, at stamp) version {
	hash, err := hex.DecodeString(gitHash)
	if v = v.omit(holdsSecret, at); err == nil && len(hash) > 0 && v.kind == file && !v.database {
		v.omitted = inGit
		copy(v.sum[:], hash)
	}
	return v
}

func (v version) gitHash() string {
	return hex.EncodeToString(bytes.TrimSuffix(v.sum[:], make([]byte, sha256.Size-sha1Size)))
}

const sha1Size = 20

// lacks says why a version cannot be brought back, or gives stored.
func (v version) lacks() omission {
	if v.omitted == inGit {
		return stored
	}
	return v.omitted
}

// same reports whether a user would call two versions the same. A folder's entries are versions of their own.
func (v version) same(other version) bool {
	return v.kind == other.kind && v.mode == other.mode && v.size == other.size && v.sum == other.sum
}

// weight is what the version counts towards [Limits.ProjectBytes].
func (v version) weight() int64 {
	if v.omitted != stored || v.output {
		return 0
	}
	return v.size
}

const versionBytes = 4 + 4 + 8 + len(sum{})

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// Value implements [driver.Valuer].
func (v version) Value() (driver.Value, error) {
	data := append(make([]byte, 0, versionBytes), byte(v.kind), byte(v.omitted), bit(v.database), bit(v.output))
	data = binary.BigEndian.AppendUint32(data, uint32(v.mode))
	return append(binary.BigEndian.AppendUint64(data, uint64(v.size)), v.sum[:]...), nil
}

// Scan implements [database/sql.Scanner].
func (v *version) Scan(value any) error {
	data, _ := value.([]byte)
	if len(data) != versionBytes {
		return errDamaged
	}
	*v = version{
		kind(data[0]), omission(data[1]), data[2] != 0, data[3] != 0,
		fs.FileMode(binary.BigEndian.Uint32(data[4:])), int64(binary.BigEndian.Uint64(data[8:])), sum(data[16:]),
	}
	return nil
}

// stamp tells without reading a file that it is as it was.
type stamp struct {
	// changed is the inode's change time where there is one, which no program can set back.
	size, written, changed int64
	inode                  uint64
	// recent is true if the file was so new that another write could leave the same stamp.
	recent bool
}

func stampOf(info fs.FileInfo) stamp {
	s := stamp{size: info.Size(), written: info.ModTime().UnixNano()}
	s.changed, s.inode = inodeOf(info)
	return s
}

// seenAt gives the stamp to keep of a file that was read no earlier than a time.
func (s stamp) seenAt(now time.Time) stamp {
	tick := 20 * time.Millisecond
	if s.changed%int64(10*time.Millisecond) == 0 {
		tick = 2 * time.Second // as on FAT
	}
	s.recent = now.Sub(time.Unix(0, s.changed)) < tick
	return s
}

// untouched reports whether the content is probably the same. A new link to a file changes neither.
func (s stamp) untouched(now stamp) bool {
	return s.size == now.size && s.written == now.written && s.inode == now.inode
}

const stampBytes = 4*8 + 1

// Value implements [driver.Valuer].
func (s stamp) Value() (driver.Value, error) {
	data := make([]byte, 0, stampBytes)
	for _, n := range [...]uint64{uint64(s.size), uint64(s.written), uint64(s.changed), s.inode} {
		data = binary.BigEndian.AppendUint64(data, n)
	}
	return append(data, bit(s.recent)), nil
}

// Scan implements [database/sql.Scanner].
func (s *stamp) Scan(value any) error {
	data, _ := value.([]byte)
	if len(data) != stampBytes {
		return errDamaged
	}
	number := func(i int) uint64 { return binary.BigEndian.Uint64(data[8*i:]) }
	*s = stamp{int64(number(0)), int64(number(1)), int64(number(2)), number(3), data[32] != 0}
	return nil
}

// A SQLite database is whole only with the logs beside it. Its shared memory is made again.
const (
	databaseHeader = "SQLite format 3\x00"
	sharedMemory   = "-shm"
)

var databaseFiles = []string{"", "-journal", "-wal"}

// stem gives the database to which a path would belong by its name, or else the path.
func stem(p string) string {
	for _, suffix := range [...]string{"-wal", "-journal", sharedMemory} {
		if rest, ok := strings.CutSuffix(p, suffix); ok && rest != "" && !strings.HasSuffix(rest, "/") {
			return rest
		}
	}
	return p
}
