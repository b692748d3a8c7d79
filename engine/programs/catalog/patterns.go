package catalog

import "strings"

// Patterns is a set of words, each of which may start or end with a * for any text.
type Patterns struct {
	exact map[string]bool
	open  []string
}

func (p *Patterns) add(words []string) {
	if p.exact == nil {
		p.exact = map[string]bool{}
	}
	for _, w := range words {
		if strings.Contains(w, "*") {
			p.open = append(p.open, w)
		} else {
			p.exact[w] = true
		}
	}
}

// Has reports whether the word matches one of the patterns.
func (p *Patterns) Has(word string) bool {
	if p.exact[word] {
		return true
	}
	for _, pattern := range p.open {
		if Match(pattern, word) {
			return true
		}
	}
	return false
}

// Match reports whether the word matches one pattern.
func Match(pattern, word string) bool {
	pattern, anyStart := strings.CutPrefix(pattern, "*")
	pattern, anyEnd := strings.CutSuffix(pattern, "*")
	switch {
	case anyStart && anyEnd:
		return strings.Contains(word, pattern)
	case anyStart:
		return strings.HasSuffix(word, pattern)
	case anyEnd:
		return strings.HasPrefix(word, pattern)
	}
	return word == pattern
}

// Values gives the comma-separated values of the word "key=a,b", or nil if there is none.
func (p *Patterns) Values(key string) []string {
	for _, w := range p.open {
		if values, ok := strings.CutPrefix(w, key+"="); ok {
			return strings.Split(values, ",")
		}
	}
	return nil
}
