package mask

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// Values are the credentials of one call. Text about the call, such as one part
// of a command or a reason, can hold them without what gives them away in the call.
type Values []string

var quotation = regexp.MustCompile("`[^`]*`|“[^”]*”")

// mostValues bounds the work on each text about a call.
const mostValues = 64

// Find returns the credentials that [Input] hides in a call's input, and that
// [Text] hides in other spellings of the call. It leaves out any that is also an
// ordinary part of the call, which hiding would only make unclear.
func Find(input json.RawMessage, spellings ...string) Values {
	var f finder
	f.mask(decode(input), true)
	visible := f.left.String()
	for _, spelling := range spellings {
		f.maskText(spelling)
	}
	// The longest go first, as one may hold another.
	slices.SortFunc(f.values, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	values := slices.Compact(f.values)
	return slices.DeleteFunc(values[:min(len(values), mostValues)], func(value string) bool { return hideWord(visible, value) != visible })
}

// Everywhere hides the values, and nothing else.
func (values Values) Everywhere(s string) string {
	for _, value := range values {
		s = hideWord(s, value)
	}
	return s
}

// InCommand masks a part of the call's command, or another of its arguments.
func (values Values) InCommand(s string) string { return Text(values.Everywhere(s)) }

// InSentence masks a sentence about the call, which may quote it cut short. A value
// that could be a word of the sentence is hidden only in a quoted command, so that
// a password such as "deletes" takes nothing from the meaning.
func (values Values) InSentence(s string) string {
	for _, value := range values {
		if len(value) >= 14 || strings.Trim(strings.ToLower(value), "abcdefghijklmnopqrstuvwxyz ") != "" {
			s = hideWord(s, value)
		}
	}
	return values.InQuotations(s)
}

// InQuotations masks a sentence in which the values count only where it quotes the call.
func (values Values) InQuotations(s string) string {
	for _, value := range values {
		s = hideCut(quotation.ReplaceAllStringFunc(s, func(quoted string) string { return hideWord(quoted, value) }), value)
	}
	return Text(s)
}

// hideWord hides the value wherever it is not a piece of a longer word.
func hideWord(s, value string) string {
	joins := func(a, b byte) bool { return isAlphanumeric(a) && isAlphanumeric(b) }
	var out strings.Builder
	done := 0
	for from := 0; ; {
		n := strings.Index(s[from:], value)
		if n < 0 {
			break
		}
		start, end := from+n, from+n+len(value)
		if (start == 0 || !joins(s[start-1], value[0])) && (end == len(s) || !joins(s[end-1], s[end])) && !strings.HasPrefix(s[max(0, start-1):], Hidden) {
			out.WriteString(s[done:start] + Hidden)
			done = end
		}
		from = end
	}
	if done == 0 {
		return s
	}
	return out.String() + s[done:]
}

// hideCut hides the start of a value before an ellipsis, and its end after one.
func hideCut(s, value string) string {
	const ellipsis, shortest = "…", 4
	if len(value) <= shortest || !strings.Contains(s, ellipsis) {
		return s
	}
	pieces := strings.Split(s, ellipsis)
	for i, piece := range pieces {
		if n := strings.LastIndex(piece, value[:shortest]); i < len(pieces)-1 && n >= 0 && strings.HasPrefix(value, piece[n:]) {
			piece = piece[:n] + Hidden
		}
		if n := strings.Index(piece, value[len(value)-shortest:]); i > 0 && n >= 0 && strings.HasSuffix(value, piece[:n+shortest]) {
			piece = Hidden + piece[n+shortest:]
		}
		pieces[i] = piece
	}
	return strings.Join(pieces, ellipsis)
}
