package effect

import (
	"hash/maphash"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"

	"chaperone/engine/mask"
)

// Credential is what a file holds that an agent should not see.
type Credential int

// The credentials, from none to the gravest.
const (
	NoCredential Credential = iota
	Password                // or a token
	Unread                  // a limit kept the file from being looked into
	PrivateKey
)

// Finding is one credential in a file. It is known by a hash, so that no value is kept.
type Finding struct {
	Credential Credential
	hash       uint64
}

var findingSeed = maphash.MakeSeed()

func finding(c Credential, value string) Finding {
	return Finding{c, maphash.String(findingSeed, value)}
}

// Gravest gives the gravest credential among the findings, but for those that are known.
func Gravest(found, known []Finding) Credential {
	old := make(map[Finding]bool, len(known))
	for _, f := range known {
		old[f] = true
	}
	gravest := NoCredential
	for _, f := range found {
		if !old[f] {
			gravest = max(gravest, f.Credential)
		}
	}
	return gravest
}

// FindCredentials gives the private keys and passwords that are written in a file.
// Code, documents and samples speak of both all the time, so there a value must look real.
func FindCredentials(file, content string) []Finding {
	// Windows PowerShell writes UTF-16.
	if strings.HasPrefix(content, "\xff\xfe") || strings.HasPrefix(content, "\xfe\xff") {
		content, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().String(content)
	}
	if strings.IndexByte(content[:min(len(content), 512)], 0) >= 0 {
		return nil
	}
	format, telling := FormatOf(file), HasTellingName(file)
	if format == AnyFormat && strings.HasPrefix(content, "#!") {
		format = Code
	}
	sample := IsExample(strings.ToLower(path.Base(file)))
	keys := findKeys(content, sample || format == Code || format == Prose)
	if isTestOrTranslation(file) && (format == Code || !telling) {
		return keys
	}
	return append(keys, passwordSearch{
		content: content,
		quoted:  format == Prose || format == Code && !isShellScript(file, content),
		wary:    sample || (format != AnyFormat || isNamedForLanguage(file)) && !telling,
		program: format == Code && !sample,
		telling: telling,
	}.find()...)
}

func isShellScript(file, content string) bool {
	first, _, _ := strings.Cut(content, "\n")
	return strings.HasSuffix(path.Ext(file), "sh") || strings.HasPrefix(first, "#!") && strings.Contains(first, "sh")
}

// isTestOrTranslation looks at the file's name and the two folders above it. Those further up may lie outside the project.
func isTestOrTranslation(file string) bool {
	dir, name := path.Split(file)
	for _, folder := range [...]string{path.Base(dir), path.Base(path.Dir(path.Dir(dir)))} {
		if IsTestFolder(folder) || slices.Contains([]string{"locale", "locales", "lang", "i18n", "l10n", "translations"}, folder) {
			return true
		}
	}
	stem := strings.TrimSuffix(name, path.Ext(name))
	return FormatOf(name) == Code && (strings.HasSuffix(stem, "Test") || strings.HasSuffix(stem, "Tests") ||
		hasWord(stem, func(word string) bool { return word == "test" || word == "spec" || word == "conftest" }))
}

// pemBody matches what follows a PEM file's first line, also inside a quoted string: any headers,
// the mark of a comment or a quotation, then the key.
var pemBody = sync.OnceValue(func() *regexp.Regexp {
	const lineBreak = `(?:[\s"'+,]|\\+[nr])`
	return regexp.MustCompile(`^(?: BLOCK)?[ -]----` + lineBreak + `*(?:[A-Za-z-]+: [^\n\\]*` + lineBreak + `+)*((?:[#>*;]|//) *)?([\w+/=]*)`)
})

// keyStarts begin a key of PuTTY or age, or a PEM key that was encoded again, as in Kubernetes' files.
var keyStarts = []string{
	"\nPrivate-Lines: ", "AGE-SECRET-KEY-1", "LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0t", "LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBL",
	"LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtF", "LS0tLS1CRUdJTiBPUEVOU1NIIFBSSVZBVEUgS0VZ",
}

// webKeyPart matches the private part of a JSON Web Key.
var webKeyPart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"d": ?"[\w+/=-]{40,}"`) })

func findKeys(content string, wary bool) []Finding {
	var found []Finding
	for before, rest, ok := strings.Cut(content, "PRIVATE KEY"); ok; before, rest, ok = strings.Cut(rest, "PRIVATE KEY") {
		if !strings.Contains(before[max(0, len(before)-len("---- BEGIN SSH2 ENCRYPTED ")):], "BEGIN ") {
			continue
		}
		after := strings.ReplaceAll(rest[:min(len(rest), 400)], `\/`, "/")
		if m := pemBody().FindStringSubmatch(after); m != nil && !isPlaceholder(m[2]) && (!wary && m[1] == "" || len(m[2]) >= 32) {
			key, _, _ := strings.Cut(after, "-----END")
			found = append(found, finding(PrivateKey, key))
		}
	}
	for _, start := range keyStarts {
		if _, rest, ok := strings.Cut(content, start); ok {
			if key := rest[:min(len(rest), 200)]; len(key) >= 40 && !strings.ContainsAny(key[:40], ` "'.*`) {
				found = append(found, finding(PrivateKey, key))
			}
		}
	}
	if strings.Contains(content, `"kty"`) {
		for _, key := range webKeyPart().FindAllString(content, -1) {
			found = append(found, finding(PrivateKey, key))
		}
	}
	return found
}

// HoldsCredential reports whether a tool's settings file has a token or password written
// in it, committed or not. One that is too large to read, or cannot be seen, counts as having one.
func HoldsCredential(facts Facts, file string) bool {
	content, ok := facts.ReadFile(file)
	if !ok {
		entry := facts.Stat(file)
		return entry.Unseen || entry.Exists && !entry.Dir
	}
	// Git's signingkey only names a key.
	content = strings.ReplaceAll(strings.ReplaceAll(content, "signingkey", ""), "signingKey", "")
	return mask.Text(content) != content || strings.Contains(content, "PRIVATE KEY-----")
}
