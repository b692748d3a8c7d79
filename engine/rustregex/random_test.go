package rustregex

import (
	"math/rand/v2"
	"strings"
)

var (
	patternPieces = append(strings.Fields(`a a b b k s K é É ſ 1 _ - / ab ab ba . . ^ ^ $ $ | | * * + ? ? ( ) (a|b) (?: (?i) (?-i) (?m) (?s) (?R) (?mR) (?x) (?-u) (?U)
		(?i: (?-u: (?<n> (?P<m.1> (?= (? { } {2} {0} {1,2} {2,} {,2} {2,1} , [ ] [^ [a-k] [^a] [\w] && -- ~~ [:alpha:] [:^lower:] [:x:] : # & ~ \ \w \W \s \S \d \D
		\b \b \B \< \> \b{start} \b{end} \b{start-half} \b{end-half} \b{x} \A \z \Z \n \r \t \. \- \] \x41 \xE9 \x{e9} \u00e9 \U0000212A \x4 \pL \PL \p{Lu} \P{ll} \p{sc!=Latin} \p{ \1 \e`), " ", " ", "\n", `\ `)
	classPieces = append(strings.Fields(`a b k s K é a-k A-Z - - ^ ] [ ] [ab] [^b] && -- ~~ & ~ \w \W \d \s \pL \P{Lu} [:alpha:] [:^upper:] \xE9 \x00-\xFF \b \- # /`), " ", "\n")
	textPieces  = []string{"a", "a", "b", "b", "ab", "A", "B", "k", "K", "\u212A", "s", "ſ", "é", "É", "1", "٣", "_", "-", "/", " ", " ", "\u00a0", "\n", "\r", "]", "&", "😀"}
)

func pick(random *rand.Rand, pieces []string, most int) string {
	var b strings.Builder
	for range random.IntN(most + 1) {
		b.WriteString(pieces[random.IntN(len(pieces))])
	}
	return b.String()
}

// randomPattern gives valid and invalid patterns over the whole syntax.
func randomPattern(random *rand.Rand) string {
	flags := pick(random, []string{"", "", "", "(?x)", "(?-u)", "(?m)"}, 1)
	switch random.IntN(4) {
	case 0:
		return flags + "^[" + pick(random, classPieces, 6) + "]"
	case 1:
		return flags + pick(random, patternPieces, 2) + "(" + pick(random, patternPieces, 4) + ")" + pick(random, []string{"*", "+", "?", "{2}", "{0,2}", "$"}, 2)
	}
	return flags + pick(random, patternPieces, 6)
}

func randomText(random *rand.Rand) string { return pick(random, textPieces, 5) }
