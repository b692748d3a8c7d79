package mask

import (
	"regexp"
	"strings"
	"sync"
)

// shape is a kind of secret that is known by how it starts.
type shape struct {
	start, source string
	// find is given the place of the start.
	find func(text string, i int) (span, bool)
}

// EncodedKeyStarts begin a key of age, or a PEM key that was encoded again, as in Kubernetes' files.
var EncodedKeyStarts = []string{
	"AGE-SECRET-KEY-1", "LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0t", "LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBL",
	"LS0tLS1CRUdJTiBFQyBQUklWQVRFIEtF", "LS0tLS1CRUdJTiBPUEVOU1NIIFBSSVZBVEUgS0VZ",
}

// capitalised holds the starts of tokens that are not in lower case, as a rule's are.
var capitalised = map[string]string{"akia": "AKIA", "asia": "ASIA", "aiza": "AIza", "sg.": "SG.", "eyj": "eyJ"}

// shapes holds each by its first three bytes.
var shapes = sync.OnceValue(func() map[string][]shape {
	all := map[string][]shape{}
	add := func(s shape) { all[s.start[:3]] = append(all[s.start[:3]], s) }
	for _, r := range tokenRules {
		for _, start := range r.starts {
			if spelled, ok := capitalised[start]; ok {
				start = spelled
			}
			add(shape{start, "a token that starts with " + start, r.findToken})
		}
	}
	add(shape{"hooks.slack.com/", "a webhook's token", webhookRule.findToken})
	add(shape{"/api/webhooks/", "a webhook's token", webhookRule.findToken})
	const key = "a private key"
	add(shape{"PRIVATE KEY", key, findPEMBody})
	add(shape{"Private-Lines: ", key, findKeyLines})
	for _, start := range EncodedKeyStarts {
		add(shape{start, key, func(text string, i int) (span, bool) {
			end := runEnd(text, i+len(start))
			return span{i, end}, end-i >= shortestKeyLine
		}})
	}
	for _, part := range []string{`"d"`, `"p"`, `"q"`, `"dp"`, `"dq"`, `"qi"`} {
		add(shape{part, key, findWebKeyPart})
	}
	return all
})

func (r rule) findToken(text string, i int) (span, bool) {
	if isLetter(text[i]) && !startsWord(text, i) {
		return span{}, false
	}
	m := r.pattern().FindStringSubmatchIndex(text[i:min(len(text), i+longestValue)])
	if m == nil {
		return span{}, false
	}
	// Names in code have some of these starts too, as gsk_render_node_get_bounds has.
	token := text[i+m[2] : i+m[3]]
	name := strings.Trim(token, "abcdefghijklmnopqrstuvwxyz_-") == "" && strings.Count(token, "_")+strings.Count(token, "-") > 2
	return span{i + m[2], i + m[3]}, !name
}

const (
	shortestKeyLine = 32
	// longestKeyGap is what may stand between a key's lines: headers, a line's number, a file's name or a log's time.
	longestKeyGap = 160
)

func inBase64(c byte) bool { return isAlphanumeric(c) || c == '+' || c == '/' || c == '=' }

// runEnd gives the end of the base64 at i, in which JSON may have escaped the slashes.
func runEnd(text string, i int) int {
	for i < len(text) && (inBase64(text[i]) || strings.HasPrefix(text[i:], `\/`)) {
		i++
	}
	return i
}

func findPEMBody(text string, i int) (span, bool) {
	if !strings.Contains(text[max(0, i-len("BEGIN SSH2 ENCRYPTED ")):i], "BEGIN ") {
		return span{}, false
	}
	return findKeyLines(text, i)
}

// findKeyLines finds the long lines of base64 that closely follow i and one another, with the short one that ends them.
func findKeyLines(text string, i int) (lines span, found bool) {
	for last := i; i < len(text) && i-last <= longestKeyGap; {
		if strings.HasPrefix(text[i:], "END ") && strings.HasSuffix(strings.TrimSuffix(text[:i], " "), "----") {
			if found {
				lines.end = max(lines.end, len(strings.TrimSuffix(strings.TrimRight(text[:i], "- \t\r\n"), `\n`)))
			}
			return lines, found
		}
		if text[i] == '\\' {
			i += 2
			continue
		}
		end := runEnd(text, i)
		// A key that was cut off may end in the middle of a line.
		if end-i >= shortestKeyLine || found && end-i >= 8 && i == last+1 && text[last] == '\n' {
			if !found {
				lines.start, found = i, true
			}
			lines.end, last = end, end
		}
		i = max(end, i+1)
	}
	return lines, found
}

var webKeyPart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^"\w+": ?"([\w+/=-]{40,})"`) })

func findWebKeyPart(text string, i int) (span, bool) {
	m := webKeyPart().FindStringSubmatchIndex(text[i:min(len(text), i+longestValue)])
	if m == nil || !strings.Contains(text[max(0, i-longestValue):min(len(text), i+longestValue)], `"kty"`) {
		return span{}, false
	}
	return span{i + m[2], i + m[3]}, true
}
