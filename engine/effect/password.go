package effect

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"chaperone/engine/mask"
)

// passwordSearch finds the passwords and tokens that a file sets. Package mask errs
// towards hiding, and would take half of all source code for one.
type passwordSearch struct {
	content string
	// quoted is true where only a quoted value is a literal, as in most code.
	quoted bool
	// wary is true where a value must look made up to be hard to guess.
	wary bool
	// shapes is true where a token is also known by its shape alone, which takes longer.
	shapes bool
}

// longestSetting bounds the work at each name.
const longestSetting = 512

func (s passwordSearch) find() []Finding {
	var found []Finding
	text := s.content
	for start, end := 0, 0; start < len(text); start = end + 1 {
		for end = start; end < len(text) && inName[text[end]]; {
			end++
		}
		if end-start < 3 {
			continue
		}
		name := text[start:end]
		before, after := text[max(0, start-40):start], text[end:min(len(text), end+longestSetting)]
		if strings.HasPrefix(after, "://") {
			if value := addressPassword(after[len("://"):]); s.isPassword(value) {
				found = append(found, finding(Password, value))
			}
		} else if password, token := kindOfName(name); password || token {
			if value := s.valueOf(before, after); password && s.isPassword(value) || token && isToken(value) && (!s.wary || len(value) >= 20) {
				found = append(found, finding(Password, value))
			}
		} else if s.shapes && len(name) >= 20 && len(name) <= longestSetting && isToken(name) && mask.Text(name) != name {
			found = append(found, finding(Password, name))
		}
	}
	return found
}

var inName = func() (is [256]bool) {
	for c := range is {
		is[c] = 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '-'
	}
	return is
}()

// kindOfName tells by its end whether a name is that of a password or a token. PASSWORD_FILE and max_tokens are neither.
func kindOfName(name string) (password, token bool) {
	ends := func(endings ...string) bool {
		return slices.ContainsFunc(endings, func(e string) bool { return len(name) >= len(e) && strings.EqualFold(name[len(name)-len(e):], e) })
	}
	switch name[len(name)-1] | 0x20 {
	case 'd':
		return ends("password", "passwd", "pwd"), false
	case 's':
		return ends("pass") && !ends("bypass", "compass", "renderpass", "render_pass"), false
	case 'e':
		return ends("passphrase"), ends("secret_key_base")
	case 'n', 't':
		// Some tokens only mark a page or a request.
		return false, ends("token", "secret") && !ends("nexttoken", "next_token", "pagetoken", "page_token", "requesttoken", "continuationtoken")
	case 'y':
		if ends("key") {
			name = strings.TrimRight(name[:len(name)-len("key")], "_-")
			return false, ends("api", "access", "secret", "private", "master", "account", "encryption", "auth", "app")
		}
	}
	return false, false
}

// assignment matches what stands between a name and its value, in settings and code of any kind.
var assignment = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:["']\]?)?[ \t]*(?:=>|:=|=|: ?(?:str|string|String) ?=|:|value=)[ \t]*`)
})

// valueOf gives the literal that a name is set to, given the text on both sides of the name.
func (s passwordSearch) valueOf(before, after string) string {
	after, _, _ = strings.Cut(after, "\n")
	after = strings.TrimRight(after, " \t\r")
	indent := strings.TrimLeft(before[strings.LastIndexByte(before, '\n')+1:], " \t")
	switch {
	case after == "":
		return ""
	case after[0] == '>' && strings.HasSuffix(before, "<"), strings.HasPrefix(after, `">`) && strings.HasSuffix(before, `name="`):
		// <password>x</password>
		if value, _, closed := strings.Cut(after[strings.IndexByte(after, '>')+1:], "</"); closed && !s.quoted {
			return value
		}
		return ""
	case strings.HasPrefix(after[1:], ",") && strings.HasSuffix(strings.TrimRight(before, ` "'`), "define("):
		return quotedValue(strings.TrimSpace(after[2:]))
	case !strings.ContainsAny(after, "=:"):
		// requirepass x
		if words := strings.Fields(after); len(words) == 1 && indent == "" && !s.quoted && (after[0] == ' ' || after[0] == '\t') && hasDigit(words[0]) {
			return strings.Trim(words[0], `"'`)
		}
		return ""
	}
	sign := assignment().FindString(after)
	value := after[len(sign):]
	if sign == "" || value == "" {
		return ""
	}
	if value[0] == '"' || value[0] == '\'' {
		return quotedValue(value)
	}
	// A connection string sets its values with no spaces, also inside code.
	inConnection := sign == "=" && strings.HasSuffix(before, ";")
	if s.quoted && !inConnection || strings.ContainsAny(value[:1], "*&!|>#=:@") {
		return ""
	}
	end := strings.IndexAny(value+" ", " \t;,\"'")
	rest := strings.TrimSpace(value[end:])
	if sign != "=" && rest != "" && !strings.ContainsAny(rest[:1], "#;,}") || strings.ContainsAny(value[:end], "([") {
		return "" // a sentence, or a call
	}
	return value[:end]
}

func quotedValue(s string) string {
	if s == "" || s[0] != '"' && s[0] != '\'' {
		return ""
	}
	value, _, _ := strings.Cut(s[1:], s[:1])
	return value
}

// addressPassword takes what follows the "://" of an address.
func addressPassword(address string) string {
	host := address[:strings.IndexAny(address+" ", " /\t\r\n\"'<>")]
	_, password, _ := strings.Cut(host[:max(0, strings.LastIndexByte(host, '@'))], ":")
	return password
}

func (s passwordSearch) isPassword(value string) bool {
	if len(value) < 4 || isPlaceholder(value) || isReference(value) {
		return false
	}
	if s.wary {
		return len(value) >= 6 && hasDigit(value) && !strings.Contains(value, " ")
	}
	lower := strings.ToLower(value)
	// A label or a message, such as "Enter a password".
	label := strings.Contains(value, " ") && (lower != value || strings.Contains(lower, "pass"))
	return !label && !slices.Contains(plainWords, lower)
}

var plainWords = strings.Fields(`password passwd pass true false null none undefined string text required optional prompt files compat hidden empty`)

func isToken(value string) bool {
	return (len(value) >= 8 && hasDigit(value) || len(value) >= 20 && !strings.ContainsAny(value, "._-/")) &&
		!strings.Contains(value, " ") && !isPlaceholder(value) && !isReference(value)
}

func hasDigit(s string) bool { return strings.ContainsAny(s, "0123456789") }

// isPlaceholder reports whether a value only stands where a real one is to go.
func isPlaceholder(value string) bool {
	lower := strings.ToLower(value)
	has := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(lower, mark) })
	}
	return value == "" || has("xxxx", "***", "...", "changeme", "change_me", "change-me", "placeholder", "redacted", "your_", "your-", "yourpass") ||
		!hasDigit(value) && len(value) < 40 && has("your", "xxx", "_here", "-here", " here", "example", "replace", "insert", "todo", "dummy", "change")
}

// reference matches a variable, a template, a path, a version, or a pointer into a store of secrets.
var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$[{(]|\{\{|<%|#\{|%\(|^\$[A-Za-z_]\w*$|^%\w+%?$|^[<{\[]|^[~.]*/|://|^(?:env|file|vault|ssm|arn):|^ENC[\[(]|` +
		`^[A-Z]+(?:_[A-Z0-9]+)+$|^__\w+__$|^@.+@$|^[~^>=v ]*\d+(?:\.[\dx]+)+|^(?:var|local|data|module|secrets|env|ENV|os|process|self|this|config|settings)\.`)
})

func isReference(value string) bool { return reference().MatchString(value) }
