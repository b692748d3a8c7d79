package effect

import (
	"regexp"
	"strings"
)

// These match a line of settings, in lower case. The group is the value.
var (
	// A login is a user's name and password: in an address, or for a host in Bundler's settings.
	logins = regexp.MustCompile(`://[^\s/:@"']*:([^\s/@"']+)@|^bundle_\w+__\w+: *"?[^\s":]+:([^\s"/]+)`)
	// These values count only with a digit in them, which tells them from labels and messages.
	tokens = regexp.MustCompile(strings.Join([]string{
		`https?://([\w-]{20,})[:@]`,
		`\b(?:bearer|basic) +([\w+/=.-]{16,})`,
		`\b((?:gh[pousr]_|github_pat_|glpat-|sk-|xox[abp]-)[\w-]{20,})`,
		`(?:token|secret|(?:api|access|account|secret|private)[_-]?key)["']?(?:\s*[:=]\s*|["'],\s*|\s+)["']?([\w+/=.-]{16,})`,
		`passw(?:or)?d["']?(?:\s*[:=]\s*|\s+value=)["']?([^\s"',]{6,})`,
	}, "|"))
)

// cues rule out most lines before any pattern is tried.
var cues = [...]string{
	"://", "bundle_", "bearer", "basic", "token", "secret", "key", "passw",
	"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "sk-", "xox",
}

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
	for _, pattern := range [...]*regexp.Regexp{logins, tokens} {
		for _, match := range pattern.FindAllStringSubmatch(line, -1) {
			// A variable or a placeholder only says where the value comes from.
			value := strings.Join(match[1:], "")
			if !strings.ContainsAny(value[:1], "${<`%") && (pattern == logins || strings.ContainsAny(value, "0123456789")) {
				return true
			}
		}
	}
	return false
}
