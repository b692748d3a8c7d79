package effect

import (
	"regexp"
	"strings"
)

// credentials match a line of settings, in lower case. The group is the value.
var credentials = [...]*regexp.Regexp{
	regexp.MustCompile(`://[^\s/:@"']*:([^\s/@"']+)@`),
	regexp.MustCompile(`https?://([\w-]{20,})[:@]`),
	regexp.MustCompile(`\b(?:bearer|basic) +([\w+/=.-]{16,})`),
	regexp.MustCompile(`(?:token|secret|(?:api|access|secret|private)[_-]?key)["']?(?:\s*[:=]\s*|["'],\s*|\s+)["']?([\w+/=.-]{16,})`),
	regexp.MustCompile(`passw(?:or)?d["']?\s*[:=]\s*["']?([^\s"',]{6,})`),
}

// cues rule out most lines before any pattern is tried.
var cues = [...]string{"://", "bearer", "basic", "token", "secret", "key", "passw"}

// HoldsCredential reports whether a settings file has a token or password written
// in it. One that is too large to read counts as having one.
func HoldsCredential(facts Facts, file string) bool {
	content, ok := facts.ReadFile(file)
	if !ok {
		entry := facts.Stat(file)
		return entry.Exists && !entry.Dir
	}
	for line := range strings.Lines(strings.ToLower(content)) {
		if hasCue(line) && showsCredential(line) {
			return true
		}
	}
	return false
}

func hasCue(line string) bool {
	for _, cue := range cues {
		if strings.Contains(line, cue) {
			return true
		}
	}
	return false
}

func showsCredential(line string) bool {
	for _, pattern := range credentials {
		for _, match := range pattern.FindAllStringSubmatch(line, -1) {
			// A variable or a placeholder only says where the value comes from.
			if !strings.ContainsAny(match[1][:1], "${<`%") {
				return true
			}
		}
	}
	return false
}
