package rulekit

import (
	"regexp"
	"strconv"
	"strings"

	"chaperone/engine/zedrules"
)

// wildcards says what each wildcard of a glob becomes in a pattern. One that is empty is plain text.
type wildcards struct {
	star, one, anything, folders string
	// name, if set, is a star that begins a word or a step of a path.
	name string
	// word is a star between spaces, with the space after it.
	word string
	// classes is true if [a-z] is a wildcard too. {a,b} always is.
	classes bool
}

// An allowed command's star stays within one name: it takes no "..", option, other folder or other host.
const (
	restOfName = `[\w*.:=+,-]*`
	wholeName  = `[\w*]` + restOfName
	subfolders = `(` + wholeName + `/)*`
)

var (
	inPaths = wildcards{star: `[^/]*`, one: `[^/]`, anything: `.*`, folders: `(.*/)?`, classes: true}
	inText  = wildcards{star: `.*`}
	// Where it allows, a star stays within one step of an address's path.
	inAllowedAddresses = wildcards{star: `[^/?#]*`, anything: `.*`}
	inAllowedCommands  = wildcards{
		star: restOfName, name: wholeName, word: wholeName + `\s+`, one: `[\w-]`, anything: subfolders + wholeName, folders: subfolders, classes: true,
	}
	// Where it tightens, a star in a command covers any number of words.
	inCommands = wildcards{star: `.*`, one: `\S`, word: `(.*\s)?`, classes: true}
)

func wildcardsOf(subject Subject, allow bool) wildcards {
	switch {
	case subject == Paths || subject == Skills:
		return inPaths
	case subject == Addresses && allow:
		return inAllowedAddresses
	case subject != Commands:
		return inText
	case allow:
		return inAllowedCommands
	}
	return inCommands
}

var (
	globToken = regexp.MustCompile(`(?s)\*\*+/|\*+|\{(?:[^{}]|\{[^{}]*\})+\}|\[[!^]?[\w.-]+\]| +|.`)
	// routeName is a name such as [id], which web frameworks give to files and folders.
	routeName = regexp.MustCompile(`^\[(\.\.\.)?[A-Za-z_]{2,}\]([/.]|$)`)
)

// tokens splits a glob into its wildcards and single characters. Wild is false for plain text.
func (w wildcards) tokens(glob string, each func(token string, wild bool)) {
	for _, at := range globToken.FindAllStringIndex(glob, -1) {
		token, before := glob[at[0]:at[1]], glob[:at[0]]
		switch token[0] {
		case '*':
			each(token, true)
		case '?':
			each(token, w.one != "" && !strings.Contains(before[strings.LastIndexByte(before, ' ')+1:], "://"))
		case '{':
			// One choice is text, as in ${HOME}, unless it is the ending in *.{sql}.
			each(token, len(token) > 1 && (len(choicesOf(token)) > 1 || strings.HasSuffix(before, ".")))
		case '[':
			isRoute := strings.HasSuffix("/"+before, "/") && routeName.MatchString(glob[at[0]:])
			each(token, w.classes && len(token) > 1 && !isRoute && classOf(token) != "")
		default:
			each(token, false)
		}
	}
}

// numbers is a range in braces that is short enough to be written out.
var numbers = regexp.MustCompile(`^\{(0|[1-9]\d?)\.\.([1-9]\d?)\}$`)

// choicesOf lists what a token such as {a,b} or {1..3} offers.
func choicesOf(token string) (choices []string) {
	if ends := numbers.FindStringSubmatch(token); ends != nil {
		from, _ := strconv.Atoi(ends[1])
		to, _ := strconv.Atoi(ends[2])
		for n := min(from, to); n <= max(from, to); n++ {
			choices = append(choices, strconv.Itoa(n))
		}
		return choices
	}
	for _, choice := range splitOutside(token[1:len(token)-1], ',', "{", "}") {
		choices = append(choices, strings.TrimSpace(choice))
	}
	return choices
}

// splitOutside splits a text at each separator that is neither escaped nor between brackets.
func splitOutside(text string, separator byte, opening, closing string) (parts []string) {
	depth, from := 0, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case strings.IndexByte(opening, c) >= 0:
			depth++
		case strings.IndexByte(closing, c) >= 0:
			depth--
		case c == separator && depth == 0:
			parts, from = append(parts, text[from:i]), i+1
		}
	}
	return append(parts, text[from:])
}

// classOf gives the pattern for a token such as [!a-z], and none for a range that runs backwards.
func classOf(token string) string {
	class := strings.Replace(token, "[!", "[^", 1)
	if (zedrules.Rule{Pattern: class}).Check() != nil {
		return ""
	}
	return class
}

// holds reports whether a text has a wildcard.
func (w wildcards) holds(text string) (found bool) {
	w.tokens(text, func(_ string, wild bool) { found = found || wild })
	return found
}

// pattern translates a glob. It adds no anchor.
func (w wildcards) pattern(glob string) string {
	var b strings.Builder
	begins := true
	w.tokens(glob, func(token string, wild bool) {
		switch {
		case token[0] == ' ' && w.word != "":
			b.WriteString(`\s+`)
		case !wild:
			b.WriteString(zedrules.Escape(token))
		case token == "?":
			b.WriteString(w.one)
		case token[0] == '[':
			b.WriteString(classOf(token))
		case token[0] == '{':
			choices := choicesOf(token)
			for i, choice := range choices {
				choices[i] = w.pattern(choice)
			}
			b.WriteString(oneOf(choices...))
		case token == "*" && begins && w.name != "":
			b.WriteString(w.name)
		case token == "*" || w.anything == "":
			b.WriteString(w.star + strings.TrimLeft(token, "*"))
		case strings.HasSuffix(token, "/") && w.folders != "":
			b.WriteString(w.folders)
		default:
			b.WriteString(w.anything + strings.TrimLeft(token, "*"))
		}
		begins = strings.ContainsAny(token, " /")
	})
	if w.word == "" {
		return b.String()
	}
	return strings.ReplaceAll(b.String(), `\s+`+w.star+`\s+`, `\s+`+w.word)
}

// maxExamples bounds the texts that are tried for one glob.
const maxExamples = 16

// examples gives texts that a glob stands for, one for each choice in braces.
func (w wildcards) examples(glob string) []string {
	texts := []string{""}
	w.tokens(glob, func(token string, wild bool) {
		fillings := []string{token}
		switch {
		case !wild:
		case token == "?":
			fillings[0] = "x"
		case token[0] == '[':
			fillings[0], _ = exampleOf(zedrules.Rule{Pattern: classOf(token), CaseSensitive: true})
		case token[0] == '{':
			fillings = nil
			for _, choice := range choicesOf(token) {
				fillings = append(fillings, w.examples(choice)...)
			}
		case token != "*" && w.anything != "":
			fillings[0] = "some/where" + strings.TrimLeft(token, "*")
		default:
			fillings[0] = "some" + strings.TrimLeft(token, "*")
		}
		var longer []string
		for _, text := range texts {
			for _, filling := range fillings {
				longer = append(longer, text+filling)
			}
		}
		texts = longer[:min(len(longer), maxExamples)]
	})
	return texts
}

// asGlob turns the wildcards in a pattern into escaped characters, which [plainTexts] reads as the glob.
// It is not ok if there are none, or if they could not be told from the characters themselves.
func asGlob(subject Subject, pattern string) (string, bool) {
	glob := fromText.Replace(pattern)
	if wildcardsOf(subject, false) == inPaths {
		glob = plainClass.ReplaceAllString(fromPaths.Replace(pattern), `\[$1\]`)
	}
	return glob, glob != pattern && !strings.Contains(pattern, `\*`) && (subject == Addresses || !strings.Contains(pattern, `\?`))
}

var (
	plainClass = regexp.MustCompile(`\[([\w-]+)\]`)

	fromPaths = strings.NewReplacer(`\\`, `\\`, `\.`, `\.`, inPaths.folders, `\*\*/`, inPaths.star, `\*`, inPaths.one, `\?`, inPaths.anything, `\*\*`)
	fromText  = strings.NewReplacer(`\\`, `\\`, `\.`, `\.`, subfolders, `\*\*/`, wholeName, `\*`, restOfName, `\*`, inAllowedCommands.one, `\?`,
		inAllowedAddresses.star, `\*`, inCommands.word, `\* `, `.*`, `\*`, `\S*`, `\*`, `\S+`, `\*`, `\S`, `\?`)
)
