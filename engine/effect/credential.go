package effect

import (
	"strings"

	"chaperone/engine/mask"
)

// HoldsCredential reports whether a settings file has a token or password written
// in it. One that is too large to read counts as having one.
func HoldsCredential(facts Facts, file string) bool {
	content, ok := facts.ReadFile(file)
	if !ok {
		entry := facts.Stat(file)
		return entry.Exists && !entry.Dir
	}
	// Git's signingkey only names a key.
	content = strings.ReplaceAll(strings.ReplaceAll(content, "signingkey", ""), "signingKey", "")
	return mask.Text(content) != content || strings.Contains(content, "PRIVATE KEY-----")
}
