package printable

import (
	"regexp"
	"strings"
)

// markup matches what Markdown could turn into a link, an image or a style, and what Zed's smart
// punctuation would turn into a dash, an ellipsis or a curly quote. An apostrophe within a word may curl.
var markup = regexp.MustCompile("[\\\\`*_~\\[\\]<>&$|!\"]" + `|--+|\.\.\.+|\B'|'\B`)

// Markdown escapes a line, so that Zed's chat shows it as it is after other text.
func Markdown(line string) string {
	return markup.ReplaceAllStringFunc(line, func(marks string) string {
		return `\` + strings.Join(strings.Split(marks, ""), `\`)
	})
}
