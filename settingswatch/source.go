package settingswatch

import (
	"slices"
	"time"

	"chaperone/engine"
	"chaperone/settingswatch/jsonc"
)

// emptyWait is how long a file must stay empty or missing before that is
// believed. Editors save by truncating a file or by moving it away.
const emptyWait = 2 * time.Second

// source follows one file, and keeps its last good version.
type source[T any] struct {
	path     string
	parse    func(*jsonc.Report, []byte) T
	readFile func(path string) (content, error)

	// value is the last good version if good is set, and otherwise what an empty file gives.
	value T
	good  bool

	read       bool
	last       content
	found      jsonc.Report
	emptySince time.Time
}

func newSource[T any](path string, parse func(*jsonc.Report, []byte) T) source[T] {
	return source[T]{path: path, parse: parse, readFile: readFile, value: parse(&jsonc.Report{File: path}, nil)}
}

// refresh reads the file again. If that has just lost its content, nothing
// changes yet, and the result says when to look again. With trustMissing, a
// missing file is believed at once.
func (s *source[T]) refresh(now time.Time, trustMissing bool) (again time.Duration) {
	file, err := s.readFile(s.path)
	if err != nil {
		s.read, s.found = false, jsonc.Report{Problems: []engine.Problem{ReadProblem(s.path, err)}, Broken: true}
		return 0
	}
	own, _ := ownPart(s.path, file)
	if s.read && own.equal(s.last) {
		s.emptySince = time.Time{}
		return 0
	}
	if isEmpty(file) && !isEmpty(s.last) && (file.exists || !trustMissing) {
		if s.emptySince.IsZero() {
			s.emptySince = now
		}
		if file.exists && file.modified.Before(s.emptySince) {
			s.emptySince = file.modified
		}
		if again = s.emptySince.Add(emptyWait).Sub(now); again > 0 {
			return again
		}
	}
	s.emptySince = time.Time{}
	s.read, s.last, s.found = true, own, jsonc.Report{File: s.path}
	if value := s.parse(&s.found, own.text); !s.found.Broken {
		// Having no file is no version to fall back on: the first one written may be strict.
		s.value, s.good = value, !isEmpty(own)
	}
	return 0
}

func isEmpty(file content) bool { return jsonc.Empty(file.text) }

// unread names the file if it is broken and there is no good version.
func (s *source[T]) unread() string {
	if s.found.Broken && !s.good {
		return s.path
	}
	return ""
}

// problems returns the file's faults. The first that breaks it says what applies meanwhile.
func (s *source[T]) problems() []engine.Problem {
	problems := slices.Clone(s.found.Problems)
	if i := slices.IndexFunc(problems, func(p engine.Problem) bool { return p.Broken }); i >= 0 && s.good {
		problems[i].Fix += " Meanwhile the last good version stays in force."
	} else if i >= 0 {
		problems[i].Fix += " Meanwhile nothing is allowed unasked."
	}
	return problems
}
