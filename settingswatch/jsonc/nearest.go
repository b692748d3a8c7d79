package jsonc

import (
	"slices"
	"strconv"
	"strings"
)

// maxWord bounds the cost of comparing a word that is far longer than any known one.
const maxWord = 64

// Nearest returns the known word that takes the fewest slips of the keyboard to
// reach from word, whatever the letter case, and the number of those slips.
func Nearest(word string, known []string) (nearest string, slips int) {
	word = strings.ToLower(word[:min(len(word), maxWord)])
	for i, candidate := range known {
		d := distance([]rune(word), []rune(strings.ToLower(candidate)))
		// A word cut short, such as "timeout" for "timeout_seconds", is near too.
		if len(word) > 3 && strings.Contains(candidate, word) {
			d = min(d, 3)
		}
		if i == 0 || d < slips {
			nearest, slips = candidate, d
		}
	}
	return nearest, slips
}

// Mistyped reports whether word is unknown, yet so near a known one that this was surely meant.
func Mistyped(word string, known []string) (meant string, ok bool) {
	meant, slips := Nearest(word, known)
	return meant, !slices.Contains(known, word) && slips <= min(2, len(meant)/4)
}

// distance counts insertions, deletions, replacements and swaps of neighbours.
func distance(a, b []rune) int {
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			switch {
			case i == 0 || j == 0:
				d[i][j] = i + j
			case a[i-1] == b[j-1]:
				d[i][j] = d[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				d[i][j] = 1 + min(d[i-2][j-2], d[i-1][j], d[i][j-1])
			default:
				d[i][j] = 1 + min(d[i-1][j-1], d[i-1][j], d[i][j-1])
			}
		}
	}
	return d[len(a)][len(b)]
}

// OneOf lists choices as `"a", "b" or "c"`.
func OneOf(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = strconv.Quote(word)
	}
	last := len(quoted) - 1
	return strings.Join(quoted[:last], ", ") + " or " + quoted[last]
}
