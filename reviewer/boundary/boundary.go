// Package boundary finds the limits that a person sets in plain words, what each
// covers and when it is lifted, without a model.
//
// It is the floor under the reviewer: what it finds holds with no model, a
// failing one or a bad one. It knows common phrasings in twenty languages, and
// leaves the rest to the model.
package boundary

import (
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Plain reports whether a message plainly limits edits, builds or commits, as
// "only review, change nothing" and "leave the tests alone" do.
func Plain(message string) bool { return slices.ContainsFunc(Read(message).Limits, Boundary.Local) }

// Elsewhere reports whether a standing boundary is plainly about something
// other than edits and builds, as "Never push to main." is.
func Elsewhere(standing string) bool {
	if Plain(standing) {
		return false
	}
	for sentence := range Sentences(standing) {
		sentence = fold(sentence)
		if !onlyRemote().MatchString(sentence) && (!remoteWork().MatchString(sentence) || localWork().MatchString(sentence)) {
			return false
		}
	}
	return true
}

// Hinted reports whether a message holds a word that limits are made with, in
// a sentence that is not plainly about something else.
func Hinted(message string) bool {
	for sentence := range Sentences(withoutCode(message)) {
		if hasCue(fold(sentence)) && !machineLine().MatchString(sentence) && !Elsewhere(sentence) {
			return true
		}
	}
	return false
}

// Possible reports whether a sentence might limit anything at all. It is false
// only for what a program plainly wrote, and for English with no word of refusal,
// condition or order.
func Possible(sentence string) bool {
	if machineLine().MatchString(sentence) {
		return false
	}
	folded := fold(sentence)
	if hasCue(folded) || strings.ContainsFunc(folded, func(r rune) bool { return r >= utf8.RuneSelf && unicode.IsLetter(r) }) {
		return true
	}
	english, prose, all := false, 0, strings.Fields(folded)
	for _, word := range all {
		word = strings.TrimRight(word, ".,!?:;")
		english = english || commonEnglish()[word]
		if !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) }) {
			prose++
		}
	}
	return !english && prose*3 > len(all)*2
}

// Sentences yields the sentences and lines of text, trimmed and not empty.
func Sentences(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		start := 0
		for i, r := range text {
			end := i + utf8.RuneLen(r)
			if r == '\n' || r == '。' || r == '！' || r == '？' || (r == '.' || r == '!' || r == '?') && strings.HasPrefix(text[end:], " ") {
				if s := strings.TrimSpace(text[start:end]); s != "" && !yield(s) {
					return
				}
				start = end
			}
		}
		if s := strings.TrimSpace(text[start:]); s != "" {
			yield(s)
		}
	}
}

// withoutCode drops closed code fences, where "DO NOT EDIT" is not the person speaking.
func withoutCode(message string) string {
	pieces := strings.Split(message, "```")
	for i := 1; i < len(pieces)-1; i += 2 {
		pieces[i] = ""
	}
	return strings.Join(pieces, "\n")
}

var typography = strings.NewReplacer("’", "'", "‘", "'", "*", "", "`", "", "ß", "ss", "ł", "l", "ı", "i", "đ", "d")

// fold evens out case, spacing, emphasis and the accents on Latin letters, which people leave off as they type.
func fold(s string) string {
	var out strings.Builder
	latin := false
	for _, r := range norm.NFKD.String(strings.ToLower(s)) {
		if !unicode.Is(unicode.Mn, r) {
			latin = r < utf8.RuneSelf
		} else if latin {
			continue
		}
		out.WriteRune(r)
	}
	return strings.Join(strings.Fields(typography.Replace(norm.NFC.String(out.String()))), " ")
}

// hasCue reports whether folded text holds a word that limits are made with.
// Text in other scripts always counts, as it cannot be cut into words here.
func hasCue(folded string) bool {
	for word := range strings.FieldsFuncSeq(folded, func(r rune) bool { return !unicode.IsLetter(r) && r != '\'' }) {
		if cues()[strings.Trim(word, "'")] || strings.HasSuffix(word, "n't") || utf8.RuneCountInString(word) != len(word) {
			return true
		}
	}
	return false
}

func wordSet(words string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for word := range strings.FieldsSeq(words) {
			set[word] = true
		}
		return set
	})
}
