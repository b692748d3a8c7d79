// Package mask hides tokens and passwords in text that is shown, stored or sent
// to a model. The engine also uses it to tell whether a file holds one.
//
// Masking must never hide what a command does, or an agent could pass code off
// as a password. So only literal values are hidden: never a substitution, a
// program, a path, an address or anything that a shell could read as another word.
package mask

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Hidden stands in for a value.
const Hidden = "[masked]"

type span struct{ start, end int }

// Text returns s with its tokens and passwords replaced by [Hidden].
// Masking twice gives the same as masking once. A secret with no known shape, no
// telling name beside it and no known program to take it is not found.
func Text(s string) string { return hide(s, find(s)) }

// find returns the credentials in s, in the order of their starts. They may overlap.
func find(s string) []span {
	t := text{s: s, lower: lowerASCII(s)}
	for _, r := range rules {
		for _, start := range r.starts {
			for i := t.index(start, 0); i >= 0; i = t.index(start, i+len(start)) {
				if i == 0 || !isLetter(start[0]) || !inName(s[i-1]) || s[i-1] == 'n' && strings.HasSuffix(s[:i], `\n`) {
					t.try(r, i)
				}
			}
		}
	}
	for _, word := range nameWords {
		for i := t.index(word, 0); i >= 0; {
			i = t.index(word, t.tryName(i))
		}
	}
	t.findArguments()
	t.findRedirected()
	slices.SortFunc(t.found, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	return t.found
}

func hide(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	var out strings.Builder
	done := 0
	for _, v := range spans {
		if v.start >= done {
			out.WriteString(s[done:v.start])
			out.WriteString(Hidden)
		}
		done = max(done, v.end)
	}
	out.WriteString(s[done:])
	return out.String()
}

// lowerASCII keeps byte offsets, which strings.ToLower does not.
func lowerASCII(s string) string {
	b := []byte(s)
	for i, c := range b {
		if 'A' <= c && c <= 'Z' {
			b[i] = c + 'a' - 'A'
		}
	}
	return string(b)
}

type text struct {
	s, lower string
	found    []span
	// split counts the bytes that [text.words] has read.
	split int
	// reading is nil until [text.shell] is first called.
	reading *reading
}

// note keeps a value to be hidden, unless it says what the command does.
func (t *text) note(v span) {
	if !t.acts(v) {
		t.noteShaped(v)
	}
}

// expansion matches a variable of the usual spelling.
var expansion = regexp.MustCompile(`\$[A-Z_][A-Z0-9_]+\b`)

// noteShaped keeps a value to be hidden, up to any variable that is expanded in it.
func (t *text) noteShaped(v span) {
	if m := expansion.FindStringIndex(t.s[v.start:v.end]); m != nil && !t.isLiteral(v) {
		v.end = v.start + m[0]
	}
	if v.start < v.end && t.s[v.start:v.end] != Hidden {
		t.found = append(t.found, v)
	}
}

// index finds a lower-case word at or after from, or gives -1.
func (t *text) index(word string, from int) int {
	if i := strings.Index(t.lower[from:], word); i >= 0 {
		return from + i
	}
	return -1
}

// try notes the secret that a rule finds at i, and reports whether the rule matched.
func (t *text) try(r rule, i int) bool {
	m := r.pattern().FindStringSubmatchIndex(t.window(i))
	if m == nil {
		return false
	}
	if r.finds == wholeValue {
		t.noteShaped(span{i + m[2], i + m[3]})
	} else if v, ok := t.valueAt(i+m[1], r.finds == doubtfulName); ok {
		t.note(v)
	}
	return true
}

// tryName notes the value after the name around i, if that is a secret's, and gives the name's end.
func (t *text) tryName(i int) int {
	start, end := i, i
	for start > 0 && inName(t.s[start-1]) {
		start--
	}
	for end < len(t.s) && inName(t.s[end]) {
		end++
	}
	switch name, before := t.s[start:end], t.lower[max(0, start-longestSetter):start]; {
	case isShortName(name):
		if isCount().MatchString(t.window(end)) {
			break
		}
		if name[0] != '-' || !t.try(afterOption, end) {
			t.try(afterName, end)
		}
	case !isSecretName(name), t.try(afterName, end):
	case (takesValue(name) || setter().MatchString(before) && strings.ContainsAny(before[len(before)-1:]+name, "._-")) && t.try(afterOption, end):
	case header().MatchString(before) && t.try(afterHeader, end):
	default:
		t.try(afterLabel, end)
	}
	return end
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func isAlphanumeric(c byte) bool { return isLetter(c) || '0' <= c && c <= '9' }

func inName(c byte) bool { return isAlphanumeric(c) || c == '_' || c == '-' }

const (
	// wordEnd holds what ends a value that is not known to be quoted.
	wordEnd = " \t\r\n;|&<>(){}`'\"\\"
	// longestValue bounds the work at each name, and what one mask can hide.
	longestValue = 8192
)

var nextSetting = regexp.MustCompile(`,[\w.-]+=`)

// valueAt finds the value that starts at i, after a name that suggests a secret.
// After a doubtful name, such as "token:" in prose, the value must look like one too.
func (t *text) valueAt(i int, doubtful bool) (span, bool) {
	if strings.HasPrefix(t.s[i:], `\"`) {
		i++
	}
	if i < len(t.s) && (t.s[i] == '"' || t.s[i] == '\'') {
		quote := t.s[i]
		i++
		if n := strings.IndexByte(t.window(i), quote); n > 0 {
			v, inside := span{i, i + n}, t.s[i:i+n]
			if strings.ContainsAny(inside, wordEnd) && t.isLiteral(v) {
				return v, !looksLikeCode(inside) && !isReference(strings.TrimPrefix(inside, "$"))
			}
		}
		doubtful = false
	}
	value := t.window(i)
	if n := strings.IndexAny(value, wordEnd); n >= 0 {
		value = value[:n]
	}
	if m := nextSetting.FindStringIndex(value); m != nil {
		value = value[:m[0]]
	}
	value = strings.TrimRight(value, "$,")
	if isReference(value) || doubtful && !looksRandom(value) {
		return span{}, false
	}
	return span{i, i + len(value)}, true
}

func (t *text) window(i int) string { return t.s[i:min(len(t.s), i+longestValue)] }

// isReference reports whether a value points at something or switches something,
// in which case it is part of what the command does.
func isReference(value string) bool {
	switch strings.ToLower(value) {
	case "", "true", "false", "yes", "no", "on", "off", "none", "null", "0", "1", "*", ".", "..", "bearer", "basic", "stdin":
		return true
	}
	if len(value) >= 32 && looksRandom(value) && strings.ToLower(value) != value && !strings.ContainsAny(value, ".:$_ ") {
		return false // base64 can start with a slash
	}
	for _, prefix := range []string{"$", "-", "/", "./", "../", "~", "@", "=", Hidden} {
		if strings.HasPrefix(value, prefix) {
			return true
		}
	}
	return strings.Contains(value, "://")
}

// looksLikeCode reports whether a quoted value could be a command that eval or an alias runs later.
func looksLikeCode(value string) bool {
	return strings.Contains(value, "\n") || strings.Contains(value, " -") || strings.Contains(value, " ") && strings.ContainsAny(value, "/|~>")
}

func looksRandom(value string) bool {
	return len(value) >= 6 && strings.ContainsAny(value, "0123456789") || len(value) >= 20 && !strings.ContainsAny(value, "./")
}
