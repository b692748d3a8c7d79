package mask

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// LeftOut stands in for the content of an edit.
const LeftOut = "[content left out]"

var (
	// secretFields are the names that mean a secret only as a whole key.
	secretFields = []string{"pass", "pwd", "auth", "authorization", "cookie"}
	// editWords and contentKeys recognise the file editors of MCP servers and external agents.
	editWords   = []string{"write", "edit", "patch", "file", "replace"}
	pathKeys    = []string{"path", "file_path", "filePath", "relative_path", "notebook_path", "files", "paths"}
	contentKeys = []string{"content", "contents", "edits", "diff", "patch", "file_text", "new_source",
		"old_text", "new_text", "oldText", "newText", "old_string", "new_string", "old_str", "new_str"}
)

// Input returns a call's input as compact JSON with sorted keys, its tokens
// and passwords masked, and the content of an edit left out. Input that is not
// JSON comes back as a masked JSON string.
func Input(tool string, raw json.RawMessage) json.RawMessage {
	if len(bytes.TrimSpace(raw)) == 0 {
		return json.RawMessage("{}")
	}
	input := decode(raw)
	fields, isObject := input.(map[string]any)
	if tool == "edit_file" || tool == "write_file" {
		if !isObject {
			input = LeftOut
		}
		for key := range fields {
			if key != "mode" && !slices.Contains(pathKeys, key) {
				fields[key] = LeftOut
			}
		}
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(new(finder).mask(input, editsFile(tool, fields))) // what was decoded always encodes
	return bytes.TrimSpace(out.Bytes())
}

// decode gives the value of JSON, and anything else as a string.
func decode(raw json.RawMessage) (input any) {
	if !json.Valid(raw) {
		return string(raw)
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&input) // valid JSON always decodes into any
	return input
}

func editsFile(tool string, fields map[string]any) bool {
	name := strings.ToLower(tool[strings.LastIndexByte(tool, ':')+1:])
	return slices.ContainsFunc(editWords, func(word string) bool { return strings.Contains(name, word) }) &&
		slices.ContainsFunc(pathKeys, func(key string) bool { return fields[key] != nil })
}

// finder masks, and keeps what it hid and what it left.
type finder struct {
	values []string
	left   strings.Builder
}

func (f *finder) maskText(s string) string {
	spans := find(s)
	for _, v := range spans {
		f.values = append(f.values, s[v.start:v.end])
	}
	s = hide(s, spans)
	f.left.WriteString(s + "\n")
	return s
}

func (f *finder) mask(value any, edit bool) any {
	switch v := value.(type) {
	case string:
		return f.maskText(v)
	case []any:
		for i := range v {
			v[i] = f.mask(v[i], edit)
		}
	case map[string]any:
		for key, field := range v {
			text, isText := field.(string)
			switch {
			case edit && slices.Contains(contentKeys, key):
				v[key] = LeftOut
			case isText && (isSecretName(key) || slices.Contains(secretFields, strings.ToLower(key))) && !isReference(text):
				v[key], f.values = Hidden, append(f.values, text)
			default:
				v[key] = f.mask(field, edit)
			}
		}
	}
	return value
}
