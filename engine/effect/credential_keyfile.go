package effect

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// HasKeyExtension reports whether a file is named *.key, as keys are, and also presentations and other programs' data.
func HasKeyExtension(file string) bool { return strings.EqualFold(path.Ext(file), ".key") }

// documentStarts begin a zip archive such as Keynote's, a PDF, pictures, an input deck of LS-DYNA, and SSH's public keys.
var documentStarts = []string{"PK\x03\x04", "%PDF-", "\x89PNG", "\xff\xd8\xff\xe0", "*KEYWORD", "ssh-rsa ", "ssh-ed25519 ", "ecdsa-sha2-"}

// leastWords is more than any recovery phrase has, with its numbers and a heading.
const leastWords = 64

var (
	pemLabel    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-----BEGIN ([^-\n]+)-----`) })
	keyMaterial = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[A-Za-z0-9+/]{24,}|[0-9A-Fa-f]{16,}|(?:[0-9A-Fa-f]{2}[:, ]+(?:0x)?){16}|(?:[A-Z0-9]{4,}-){3}|[\x00-\x08\x{FFFD}]`)
	})
)

// MayBeKey judges a *.key file by its start. Any bytes can be a key, so it is false only
// for what is known to be something else: a document, a public key, or a text of many words.
func MayBeKey(start string) bool {
	start = asUTF8(start)
	switch {
	case len(findKeys(start, false)) > 0:
		return true
	case slices.ContainsFunc(documentStarts, func(s string) bool { return strings.HasPrefix(start, s) }):
		return false
	case strings.HasPrefix(strings.TrimSpace(start), "-----BEGIN "):
		return slices.ContainsFunc(pemLabel().FindAllStringSubmatch(start, -1), func(label []string) bool {
			return !strings.Contains(label[1], "PUBLIC KEY") && !strings.HasPrefix(label[1], "CERTIFICATE")
		})
	}
	return len(strings.Fields(start)) < leastWords || keyMaterial().MatchString(start) || len(passwordSearch{content: start, telling: true}.find()) > 0
}
