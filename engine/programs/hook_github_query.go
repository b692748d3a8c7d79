package programs

import (
	"regexp"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/shell"
)

var (
	startsAsQuery = regexp.MustCompile(`^(?:\s|#.*\n)*(?:\{|query\b|fragment\b)`)
	// The words are looked for in strings and comments too, so that no reading of the document can hide one.
	// Blob and gist give the content of files, of any repository and with no name by which to tell a secret.
	moreThanReads = regexp.MustCompile(`\b(?:mutation|subscription|tempCloneToken|Blob|gists?|gistComments|Gist|auditLog)\b`)
	// A file is asked for as "HEAD:path".
	fileInCommit = regexp.MustCompile(`(?:^|")[\w./~^-]*:([^"\s]+)(?:"|$)`)
)

// onlyQueries reports whether a call of gh api sends GitHub's GraphQL endpoint a document that changes nothing.
func (c *call) onlyQueries() bool {
	if len(c.operands) != 1 || strings.TrimPrefix(c.operands[0].Text, "/") != "graphql" || c.has("--input", "-X") {
		return false
	}
	queries := 0
	for _, f := range c.flags {
		if f.Name != "-f" && f.Name != "-F" || len(f.values) == 0 {
			continue
		}
		field := f.values[0]
		key, value, _ := strings.Cut(field.Text, "=")
		// -F reads the file that a value names after an @.
		if !shell.ConsistsOf(key, "_[]") || f.Name == "-F" && field.With(value).MayBeFlag() {
			return false
		}
		for _, file := range fileInCommit.FindAllStringSubmatch(value, -1) {
			c.file(effect.OpRead, field.With(strings.TrimLeft(file[1], "/")))
		}
		if strings.HasPrefix(key, "query") {
			if field.Doubt&(shell.Wild|shell.Token) != 0 || !startsAsQuery.MatchString(value) || moreThanReads.MatchString(value) {
				return false
			}
			queries++
		}
	}
	return queries > 0
}
