package mask

import (
	"cmp"
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// This file finds secrets in what a tool returned. That is mostly source code which the agent has to work
// with, so unlike [Text] it does not go by the names beside a value: only by known values, and by shapes.

// PlaceholderMark is in every placeholder. It has no character that a shell, JSON or an address would escape.
const PlaceholderMark = "hidden-by-Chaperone"

// ShortestValue is the length below which a value would be found by chance.
const ShortestValue = 6

// Secret is a value to hide.
type Secret struct {
	Value string
	// Source says where the value is kept, as in "DB_PASSWORD in .env".
	Source string
}

// Match is the place of a secret in a text.
type Match struct {
	Start  int    `json:"start"`
	End    int    `json:"end"`
	Source string `json:"source"`
}

// Finder finds secrets in one pass, however many there are. It is safe for concurrent use.
type Finder struct {
	secrets []Secret
	// mayStart has a place for the first three bytes of each value and shape.
	mayStart [1 << 16]bool
	values   map[string][]Secret
}

func slot(a, b, c byte) uint16 {
	return uint16((uint32(a) | uint32(b)<<8 | uint32(c)<<16) * 2654435761 >> 16)
}

// NewFinder knows each value also as JSON and addresses spell it. Of two sources for a value, the first counts.
func NewFinder(secrets []Secret) *Finder {
	f := &Finder{secrets: secrets, values: map[string][]Secret{}}
	seen := map[string]bool{}
	for _, s := range secrets {
		escaped, _ := json.Marshal(s.Value) // a string always encodes
		for _, spelling := range []string{s.Value, string(escaped[1 : len(escaped)-1]), quotes.Replace(s.Value), url.QueryEscape(s.Value)} {
			if len(s.Value) >= ShortestValue && !seen[spelling] {
				seen[spelling], f.mayStart[slot(spelling[0], spelling[1], spelling[2])] = true, true
				f.values[spelling[:ShortestValue]] = append(f.values[spelling[:ShortestValue]], Secret{spelling, s.Source})
			}
		}
	}
	for start := range shapes() {
		f.mayStart[slot(start[0], start[1], start[2])] = true
	}
	return f
}

var quotes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// Secrets returns what the finder was made from, which must not be changed.
func (f *Finder) Secrets() []Secret { return f.secrets }

// In reports whether content holds one of the values. Shapes do not count.
func (f *Finder) In(content []byte) bool {
	return len(f.values) > 0 && len(f.find(string(content), nil)) > 0
}

// Find gives the values, private keys and tokens of a known shape in a text, in order and without overlaps.
func (f *Finder) Find(text string) []Match { return Merge(f.find(text, shapes())) }

func (f *Finder) find(text string, known map[string][]shape) (found []Match) {
	shapeEnd := 0
	for i := 0; i+ShortestValue <= len(text); i++ {
		if !f.mayStart[slot(text[i], text[i+1], text[i+2])] {
			continue
		}
		for _, s := range f.values[text[i:i+ShortestValue]] {
			if end := i + len(s.Value); strings.HasPrefix(text[i:], s.Value) && !isPartOfWord(text, i, end) {
				found = append(found, Match{i, end, s.Source})
			}
		}
		if i < shapeEnd {
			continue
		}
		for _, s := range known[text[i:i+3]] {
			if !strings.HasPrefix(text[i:], s.start) {
				continue
			}
			if v, ok := s.find(text, i); ok {
				found, shapeEnd = append(found, Match{v.start, v.end, s.source}), v.end
			}
		}
	}
	return found
}

// isPartOfWord holds only for a short value of letters, which a longer word may have in it by chance.
func isPartOfWord(text string, start, end int) bool {
	if end-start >= 12 || strings.ContainsFunc(text[start:end], func(r rune) bool { return r > 'z' || !isLetter(byte(r)) }) {
		return false
	}
	return !startsWord(text, start) || end < len(text) && isLetter(text[end])
}

var escapeEnd = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:\\[nrt]|\[[\d;]*m|%[0-9A-F]{2})$`) })

// startsWord takes an escape or a terminal's colour before i for no letter.
func startsWord(text string, i int) bool {
	return i == 0 || !isAlphanumeric(text[i-1]) || escapeEnd().MatchString(text[max(0, i-16):i])
}

// Merge sorts matches and joins those that overlap. Of those that start together, the first gives the source.
func Merge(matches []Match) (merged []Match) {
	slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(a.Start, b.Start) })
	for _, m := range matches {
		if last := len(merged) - 1; last >= 0 && m.Start < merged[last].End {
			merged[last].End = max(merged[last].End, m.End)
		} else {
			merged = append(merged, m)
		}
	}
	return merged
}

// Replace puts a placeholder in the place of each of the merged matches.
func Replace(text string, matches []Match) string {
	if len(matches) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, m := range matches {
		out.WriteString(text[done:m.Start] + "[" + PlaceholderMark + ": " + m.Source + "]")
		done = m.End
	}
	return out.String() + text[done:]
}

// Found gives the values that [Text] would hide.
func Found(s string) (values []string) {
	for _, v := range find(s) {
		values = append(values, s[v.start:v.end])
	}
	return values
}
