package wire

import (
	"strings"

	"github.com/tidwall/gjson"
)

// Outgoing returns a message as it would be sent, without decoding it.
func (r *Request) Outgoing(i int) string {
	if m := r.messages[i]; m.changed {
		return m.edited()
	}
	return r.messages[i].raw
}

// WithResults returns [Request.Outgoing] with each text in its tool results passed through rewrite.
func (r *Request) WithResults(i int, rewrite func(text string) string) string {
	m := &Message{dialect: r.messages[i].dialect, raw: r.Outgoing(i)}
	m.dialect.readMessage(m, members(m.raw))
	for _, result := range m.Results {
		if content := RewriteTexts(result.content, rewrite); content != result.content {
			m.raw = strings.ReplaceAll(m.raw, result.content, content)
		}
	}
	return m.raw
}

// SendAs has [Request.Body] give other JSON for a message. What is read from the message stays as it was.
func (r *Request) SendAs(i int, message string) { r.messages[i].sentAs = message }

// RewriteTexts passes each string in a JSON value through rewrite, but for images, files and signed content.
func RewriteTexts(value string, rewrite func(text string) string) string {
	var out strings.Builder
	done := 0
	var walk func(key string, start, depth int) int
	walk = func(key string, start, depth int) int {
		switch {
		case start >= len(value) || depth > maxDepth:
			return -1
		case value[start] == '{' || value[start] == '[':
			return skipChildren(value, start, func(key string, start int) int { return walk(key, start, depth+1) })
		}
		end := skipValue(value, start)
		if value[start] != '"' || end < 0 || isOpaque(key) {
			return end
		}
		text := gjson.Parse(value[start:end]).Str
		if rewritten := rewrite(text); rewritten != text {
			out.WriteString(value[done:start] + quote(rewritten))
			done = end
		}
		return end
	}
	if walk("", skipAny(value, 0, " \t\r\n"), 0); done == 0 {
		return value
	}
	return out.String() + value[done:]
}

func isOpaque(key string) bool {
	switch key {
	case "type", "data", "url", "image_url", "file_data", "encrypted_content", "signature", "thoughtSignature":
		return true
	}
	return false
}

// TakesThread reports whether a path takes a whole request, and answers with a count or a summary.
func TakesThread(path string) bool {
	for _, end := range []string{"/count_tokens", ":countTokens", "/responses/input_tokens", "/responses/compact"} {
		if strings.HasSuffix(path, end) {
			return true
		}
	}
	return false
}

// JSON returns the result as the request has it.
func (r Result) JSON() string { return r.content }
