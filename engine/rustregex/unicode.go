package rustregex

import (
	_ "embed" // for the tables
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Rust's tables are newer than Go's and have more properties, so they are
// carried here. The file's header describes its format.
//
//go:generate go run gen_unicode.go
//go:embed unicode.txt
var unicodeData string

// unicodeIndex maps each name to its line's data.
var unicodeIndex = sync.OnceValue(func() map[string]string {
	index := make(map[string]string, 1200)
	for line := range strings.Lines(unicodeData) {
		if names, data, ok := strings.Cut(line, "\t"); ok {
			for name := range strings.FieldsSeq(names) {
				index[name] = strings.TrimSpace(data)
			}
		}
	}
	return index
})

var tables sync.Map // name -> runeSet

// table returns a named set, which must not be changed. It is empty for an unknown name.
func table(name string) runeSet {
	if set, ok := tables.Load(name); ok {
		return set.(runeSet)
	}
	data, ok := unicodeIndex()[name]
	if !ok {
		return nil
	}
	var set runeSet
	var last rune
	for field := range strings.FieldsSeq(data) {
		if included, ok := strings.CutPrefix(field, "@"); ok {
			set = append(set, table(included)...)
			continue
		}
		gap, length, _ := strings.Cut(field, "+")
		lo := last + base36(gap)
		last = lo + base36(length)
		set = append(set, span{lo, last})
	}
	set = set.tidy()
	tables.Store(name, set)
	return set
}

// casePairs lists each character with each of its other cases, in order.
var casePairs = sync.OnceValue(func() (pairs [][2]rune) {
	var last rune
	for field := range strings.FieldsSeq(unicodeIndex()[`\case`]) {
		gap, distance, _ := strings.Cut(field, ":")
		last += base36(gap)
		pairs = append(pairs, [2]rune{last, last + base36(distance)})
	}
	return pairs
})

// base36 reads a number of the tables, in which nothing stands for zero.
func base36(s string) rune {
	n, _ := strconv.ParseInt(s, 36, 32)
	return rune(n)
}

var propertyAliases = map[string]string{
	"generalcategory": "gc", "script": "sc", "scriptextensions": "scx",
	"graphemeclusterbreak": "gcb", "sentencebreak": "sb", "wordbreak": "wb",
}

// lookUpProperty finds the set for what stands in \p{...}.
func lookUpProperty(query string) (set runeSet, unequal, known bool) {
	for _, operator := range [...]string{"!=", ":", "="} {
		if property, value, ok := strings.Cut(query, operator); ok {
			if property = looseName(property); propertyAliases[property] != "" {
				property = propertyAliases[property]
			}
			set = table(property + "=" + looseName(value))
			return set, operator == "!=", set != nil
		}
	}
	for _, property := range [...]string{"", "gc=", "sc="} {
		if set = table(property + looseName(query)); set != nil && !strings.Contains(query, `\`) {
			return set, false, true
		}
	}
	return nil, false, false
}

// looseName drops what does not count in a name: case, spaces, "_", "-" and a leading "is".
func looseName(name string) string {
	hadIs := len(name) >= 2 && name[0]|0x20 == 'i' && name[1]|0x20 == 's'
	if hadIs {
		name = name[2:]
	}
	name = strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf || r == ' ' || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
	if hadIs && name == "c" {
		return "isc"
	}
	return name
}
