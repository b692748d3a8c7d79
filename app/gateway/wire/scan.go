package wire

import (
	"strings"

	"github.com/tidwall/gjson"
)

// A request holds the whole thread, and is read before the model can start. So
// these functions find where JSON values end without decoding or checking them.
// Each returns the index after the value, or -1.

// maxDepth is the nesting at which Zed's JSON reader gives up.
const maxDepth = 128

func skipValue(text string, start int) int {
	depth := 0
	for i := start; i < len(text); i++ {
		switch text[i] {
		case '"':
			if i = skipString(text, i) - 1; i < 0 {
				return -1
			} else if depth == 0 {
				return i + 1
			}
		case '{', '[':
			if depth++; depth > maxDepth {
				return -1
			}
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			} else if depth < 0 {
				return i
			}
		case ',':
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}

func skipString(text string, start int) int {
	for i := start; ; {
		next := strings.IndexByte(text[i+1:], '"')
		if next < 0 {
			return -1
		}
		i += 1 + next
		slashes := 0
		for text[i-1-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return i + 1
		}
	}
}

// skipChildren walks the object or array at start, and leaves each of its values to skip.
func skipChildren(text string, start int, skip func(key string, start int) int) int {
	for i := start + 1; ; {
		if i = skipAny(text, i, " \t\r\n,"); i == len(text) {
			return -1
		} else if text[i] == '}' || text[i] == ']' {
			return i + 1
		}
		key := ""
		if text[start] == '{' {
			end := skipString(text, i)
			if text[i] != '"' || end < 0 {
				return -1
			}
			key, i = gjson.Parse(text[i:end]).Str, skipAny(text, end, " \t\r\n:")
		}
		if i = skip(key, i); i < 0 {
			return -1
		}
	}
}

func skipAny(text string, start int, characters string) int {
	return len(text) - len(strings.TrimLeft(text[start:], characters))
}

// fields holds the text of an object's members. Only those that are asked for are decoded.
type fields map[string]string

func (f fields) get(key string) gjson.Result { return gjson.Parse(f[key]) }

func members(object string) fields {
	all := fields{}
	if strings.HasPrefix(object, "{") {
		skipChildren(object, 0, func(key string, start int) int {
			end := skipValue(object, start)
			all[key] = object[start:max(start, end)]
			return end
		})
	}
	return all
}

// elements returns the text of an array's elements, and none for any other value.
func elements(array string) (all []string) {
	if strings.HasPrefix(array, "[") {
		skipChildren(array, 0, func(_ string, start int) int {
			end := skipValue(array, start)
			all = append(all, array[start:max(start, end)])
			return end
		})
	}
	return all
}
