// Package rustregex reads and matches patterns as version 1.12 of Rust's regex
// crate does, which is what Zed's rules are written in.
//
// Go's regexp cannot stand in for it. Each accepts patterns that the other
// rejects, and in Rust \w, \s, \d and \b know all of Unicode.
package rustregex

import (
	"fmt"
	"strings"
	"sync"
)

// Result is the answer to a search.
type Result int

// The results. Unsure is given for a match of a pattern that is [Regexp.NearLimit],
// and where a huge pattern meets a huge text.
const (
	No Result = iota
	Yes
	Unsure
)

// Error is why Rust rejects a pattern.
type Error struct {
	Message string
	// Escape is the offset of a character that was likely meant as plain text, and
	// lacks its backslash. It is negative for any other fault.
	Escape int
}

func (e *Error) Error() string { return e.Message }

// Regexp is a valid pattern. It is safe for concurrent use.
type Regexp struct {
	filter  filter
	size    size
	program func() *program
	example func() (string, Result)
}

// Compile parses a pattern, and fails with an [*Error] if Rust would. Its
// matcher is built when a text first gets past the check for its literals.
func Compile(pattern string, ignoreCase bool) (*Regexp, error) {
	tree, err := parse(pattern, ignoreCase)
	if err != nil {
		return nil, err
	}
	re := &Regexp{size: measure(&tree)}
	if re.size.least > sizeLimit {
		return nil, &Error{Message: "it is too large: shorten it, or lower its repeat counts", Escape: -1}
	}
	re.filter = filterOf(&tree)
	// Parsing again is cheap, and saves keeping the tree of every rule that never matches.
	re.program = sync.OnceValue(func() *program {
		if re.size.steps > maxSteps {
			return nil
		}
		tree, _ := parse(pattern, ignoreCase)
		return assemble(&tree)
	})
	re.example = sync.OnceValues(func() (string, Result) { return Find([]*Regexp{re}, nil) })
	return re, nil
}

// MustCompile is [Compile] for a fixed pattern. It panics on an error.
func MustCompile(pattern string, ignoreCase bool) *Regexp {
	re, err := Compile(pattern, ignoreCase)
	if err != nil {
		panic(fmt.Sprintf("rustregex: %q: %v", pattern, err))
	}
	return re
}

// Quote makes text stand for itself in a pattern, with the escapes that Zed writes.
func Quote(text string) string {
	var b strings.Builder
	b.Grow(len(text) + 8)
	for i := range len(text) {
		if strings.IndexByte(`\.+*?()|[]{}^$#&~`, text[i]) >= 0 {
			b.WriteByte('\\')
		}
		b.WriteByte(text[i])
	}
	return b.String()
}

// NearLimit reports whether the pattern is so near Rust's size limit that Rust may reject it.
func (re *Regexp) NearLimit() bool { return re.size.most > sizeLimit }

// Steps is the number of instructions in the pattern's matcher.
func (re *Regexp) Steps() int { return int(min(re.size.steps, maxSteps)) }

// Example returns a shortest text that the pattern matches, as [Find] does.
func (re *Regexp) Example() (string, Result) { return re.example() }

// Match reports whether the pattern matches anywhere in the text, in time linear in the text.
func (re *Regexp) Match(text string) Result {
	prepared := Prepare(text)
	return re.MatchText(&prepared)
}

// MatchText is [Regexp.Match] for a text that many patterns are tried on.
func (re *Regexp) MatchText(text *Text) Result {
	if !text.pairs.has(&re.filter.pairs) || !re.filter.admits(text) {
		return No
	}
	prog := re.program()
	if prog == nil {
		return Unsure
	}
	result := prog.search(text.raw)
	if result == Yes && re.NearLimit() {
		return Unsure
	}
	return result
}
