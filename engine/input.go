package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// The limits on one call. Past them it is denied unread.
const (
	MaxInputBytes   = 64 << 20
	MaxCommandBytes = 2 << 20
	maxPathBytes    = 32 << 10
	maxInputDepth   = 200
)

// input is a call's arguments. Keys are exact, as they are for the program that runs the call.
type input []field

type field struct {
	key   string
	value gjson.Result
}

func (in input) get(key string) gjson.Result {
	for i := range in {
		if in[i].key == key {
			return in[i].value
		}
	}
	return gjson.Result{}
}

// readInput refuses a repeated key, since readers disagree on which value counts.
func readInput(raw []byte) (input, error) {
	if len(raw) > MaxInputBytes {
		return nil, fmt.Errorf("its input is larger than %d MiB", MaxInputBytes>>20)
	}
	text := strings.TrimSpace(string(raw))
	if text == "" || text == "null" {
		return input{}, nil
	}
	if len(text) > maxInputDepth && nestsDeeper(text, maxInputDepth) {
		return nil, fmt.Errorf("its input nests more than %d levels deep", maxInputDepth)
	}
	if text[0] != '{' || !gjson.Valid(text) {
		return nil, errors.New("its input is not a JSON object")
	}
	fields := make(input, 0, 2)
	gjson.Parse(text).ForEach(func(key, value gjson.Result) bool {
		fields = append(fields, field{key.Str, value})
		return true
	})
	slices.SortFunc(fields, func(a, b field) int { return strings.Compare(a.key, b.key) })
	for i := 1; i < len(fields); i++ {
		if fields[i].key == fields[i-1].key {
			return nil, fmt.Errorf("its input gives %q twice", fields[i].key)
		}
	}
	return fields, nil
}

func nestsDeeper(json string, limit int) bool {
	depth, quoted := 0, false
	for i := 0; i < len(json) && depth <= limit; i++ {
		switch c := json[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case !quoted && (c == '{' || c == '['):
			depth++
		case !quoted && (c == '}' || c == ']'):
			depth--
		}
	}
	return depth > limit
}

// text returns a required string of at most limit bytes.
func (in input) text(key string, limit int) (string, error) {
	value := in.get(key)
	switch {
	case value.Type != gjson.String:
		return "", fmt.Errorf("its input has no text for %q", key)
	case len(value.Str) > limit:
		return "", fmt.Errorf("its %s is longer than %d KiB", key, limit>>10)
	case strings.IndexByte(value.Str, 0) >= 0:
		return "", fmt.Errorf("its %s holds a NUL character", key)
	}
	return value.Str, nil
}

// optional is like text for a path or pattern that may be absent or null.
func (in input) optional(key string) (string, error) {
	if in.get(key).Type == gjson.Null {
		return "", nil
	}
	return in.text(key, maxPathBytes)
}

// given reports whether a flag is on or a list is not empty.
func (in input) given(key string) bool {
	value := in.get(key)
	if value.IsArray() {
		return len(value.Array()) > 0
	}
	return value.Type != gjson.Null && value.Type != gjson.False
}

// list returns the texts of a list, or a single text as a list of one.
func (in input) list(key string) (texts []string) {
	for _, value := range in.get(key).Array() {
		texts = append(texts, value.String())
	}
	return texts
}

// Subject returns the command, path, URL or tool name that a person knows a call by.
func Subject(call Call) string {
	in, _ := readInput(call.Input)
	if tool, known := ToolNamed(call.Tool); known {
		var values []string
		for _, key := range tool.reader.subject {
			values = append(values, in.list(key)...)
		}
		if subject := strings.Join(values, " → "); subject != "" {
			return subject
		}
	}
	return call.Tool
}
