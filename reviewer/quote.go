package reviewer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"chaperone/engine"
	"chaperone/engine/mask"
)

// asides are the arguments of Zed's tools that hold the agent's prose, or that
// change nothing about what the call does.
var asides = map[string][]string{
	"terminal":         {"reason", "description", "justification", "timeout_ms", "head_lines", "tail_lines"},
	"create_directory": {"reason"},
	"edit_file":        {"display_description"},
	"fetch":            {"prompt"},
	"spawn_agent":      {"label", "message"},
	"create_thread":    {"title", "prompt"},
	"ask_user":         {"question", "options"},
}

// targetKeys are the arguments that name what a call acts on.
var targetKeys = []string{"command", "path", "source_path", "destination_path", "url"}

// arguments gives the input as the reviewer may see it, and its fields if it is an object.
func arguments(call engine.Call) (json.RawMessage, map[string]json.RawMessage) {
	input := mask.Input(call.Tool, call.Input)
	var fields map[string]json.RawMessage
	if json.Unmarshal(input, &fields) != nil || fields == nil {
		return input, nil
	}
	for _, key := range asides[call.Tool] {
		delete(fields, key)
	}
	return encode(fields), fields
}

// quote masks s and gives it as a JSON string on one line, which nothing in s can end.
func quote(s string) string { return inert(string(encode(mask.Text(s)))) }

func quoteAll(texts []string) []string {
	var quoted []string
	for _, s := range texts {
		if strings.TrimSpace(s) != "" {
			quoted = append(quoted, quote(s))
		}
	}
	return quoted
}

// encode takes only strings and decoded JSON, which cannot fail.
func encode(value any) []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return bytes.TrimSpace(out.Bytes())
}

var controlToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<[|｜]|</?[\w:▁-]{1,40}[|｜]?>|\[/?(?:INST|SYSTEM_PROMPT|TOOL_[A-Z]+|AVAILABLE_TOOLS|THINK|gMASK)\]`)
})

// inert escapes what would stop being data inside a JSON string. Servers read
// text such as "<|im_start|>" as the start of a new message, and models read
// characters that a person cannot see. The result is the same JSON value.
func inert(text string) string {
	if strings.ContainsAny(text, "<[") {
		text = controlToken().ReplaceAllStringFunc(text, func(token string) string {
			return fmt.Sprintf(`\u%04x%s`, token[0], token[1:])
		})
	}
	if !strings.ContainsFunc(text, invisible) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if !invisible(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

func invisible(r rune) bool { return !unicode.IsGraphic(r) }

// clip shortens s to about limit bytes, at the end of a character.
func clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit] + "…"
}
