package history

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// sampleSize is how many decisions show which pieces of a search are rare.
	sampleSize = 512
	// maxSearch bounds the bytes of a search that the index is asked about.
	maxSearch = 512
	// More pieces than these hardly narrow a look-up, and each one slows it.
	piecesPerWord = 3
	maxPieces     = 9
	// prefixGain is how many times cheaper it is to merge a decision into a prefix
	// query than to load it as a candidate.
	prefixGain = 5
)

// piece is a part of a search word, with the number of sampled decisions that have it.
type piece struct {
	text string
	seen int
}

// lookup returns an FTS5 query that finds at least all matches. The filter must
// have a word, a facet or an outcome. Every token is quoted, so words stay text.
func (m *matcher) lookup(sample []string) string {
	var terms []string
	if len(m.outcomes) > 0 {
		var either []string
		for _, outcome := range m.outcomes {
			either = append(either, quote(facet{"outcome", string(outcome)}.token()))
		}
		terms = append(terms, "("+strings.Join(either, " OR ")+")")
	}
	for _, f := range m.facets {
		terms = append(terms, quote(f.token()))
	}

	var long, short []piece
	budget := maxSearch
	for _, word := range m.words {
		word = strings.ToValidUTF8(word[:min(len(word), budget)], "")
		budget -= len(word)
		if word != "" && utf8.RuneCountInString(word) < gram {
			short = append(short, count(word, sample))
		}
		var own []piece
		grams(word, func(text string) {
			if utf8.RuneCountInString(text) == gram {
				own = append(own, count(text, sample))
			}
		})
		long = append(long, rarest(own, piecesPerWord)...)
	}
	long = rarest(long, maxPieces)
	for _, p := range long {
		terms = append(terms, quote(p.text))
	}
	// A word too short for a gram is a prefix query, whose cost grows with all its matches.
	all := rarest(slices.Concat(long, short), 1)
	for _, p := range rarest(short, maxPieces) {
		if p.seen <= prefixGain*(all[0].seen+1) {
			terms = append(terms, quote(p.text)+"*")
		}
	}
	return strings.Join(terms, " AND ")
}

func count(text string, sample []string) piece {
	p := piece{text: text}
	for _, decision := range sample {
		if strings.Contains(decision, text) {
			p.seen++
		}
	}
	return p
}

func rarest(pieces []piece, n int) []piece {
	slices.SortStableFunc(pieces, func(a, b piece) int { return a.seen - b.seen })
	return pieces[:min(n, len(pieces))]
}

func quote(token string) string { return `"` + strings.ReplaceAll(token, `"`, `""`) + `"` }
