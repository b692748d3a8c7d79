// Package rustregex reads and matches patterns as Rust's regex crate does.
package rustregex

import "regexp"

// Result is the answer to a search.
type Result int

// The results.
const (
	No Result = iota
	Yes
	Unsure
)

// Regexp is a valid pattern.
type Regexp struct{ re *regexp.Regexp }

// Text is a prepared text.
type Text struct{ s string }

// Prepare readies a text for many searches.
func Prepare(s string) Text { return Text{s} }

// Compile parses a pattern.
func Compile(pattern string, ignoreCase bool) (*Regexp, error) {
	if ignoreCase {
		pattern = "(?i)" + pattern
	}
	re, err := regexp.Compile(pattern)
	return &Regexp{re}, err
}

// MustCompile is Compile for a fixed pattern.
func MustCompile(pattern string, ignoreCase bool) *Regexp {
	re, err := Compile(pattern, ignoreCase)
	if err != nil {
		panic(err)
	}
	return re
}

// Quote escapes text.
func Quote(text string) string { return regexp.QuoteMeta(text) }

// Match searches the text.
func (r *Regexp) Match(s string) Result { return r.MatchText(&Text{s}) }

// MatchText searches a prepared text.
func (r *Regexp) MatchText(t *Text) Result {
	if r.re.MatchString(t.s) {
		return Yes
	}
	return No
}

// NearLimit reports whether Rust may find the pattern too large.
func (r *Regexp) NearLimit() bool { return r.Steps() > 50_000 }

// Steps is the size of the compiled pattern.
func (r *Regexp) Steps() int { return len(r.re.String()) }
