package effect

import (
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"chaperone/engine/mask"
)

// Value is something that a secret file holds, and that is worth hiding wherever it turns up.
type Value struct {
	// Name is that of the setting, if it has one.
	Name, Text string
	// Weak is true for a value that a person chose, and may have chosen for something else too.
	Weak bool
}

// ValuesOf gives the values of a secret file. In settings that is all but the ordinary ones, such as a
// port, a host or a word. In code, documents and tables it is only what reads as a password or a token.
func ValuesOf(file, content string) []Value {
	if IsBinary(content) {
		return nil
	}
	content = asUTF8(content)
	var values []Value
	seen := map[string]bool{}
	add := func(name, text string) {
		if len(text) >= mask.ShortestValue && !seen[text] {
			seen[text], values = true, append(values, Value{name, text, !looksRandom(text)})
		}
	}
	if FormatOf(file) == AnyFormat {
		for _, s := range settingsOf(file, content) {
			for _, text := range secretParts(s.name, s.value) {
				add(s.name, text)
			}
		}
	}
	for _, text := range mask.Found(content) {
		if !strings.Contains(text, "\n") && (passwordSearch{}).isPassword(text) && !isCommonWord(text) && (!isOrdinary(text) || hasDigit(text) && isToken(text) && !isHost().MatchString(text)) {
			add("", text)
		}
	}
	return values
}

// PasswordsOf gives the passwords and tokens of a file that is no secret as a whole, such as a database's settings.
func PasswordsOf(file, content string) (values []Value) {
	if IsBinary(content) {
		return nil
	}
	_, passwords := credentialsOf(file, asUTF8(content))
	for _, s := range passwords {
		if len(s.value) >= mask.ShortestValue && !isCommonWord(s.value) {
			values = append(values, Value{s.name, s.value, !looksRandom(s.value)})
		}
	}
	return values
}

type setting struct{ name, value string }

var (
	// settingPattern matches NAME=value and name: value at a line's start, and "name": "value" anywhere.
	settingPattern = sync.OnceValue(func() *regexp.Regexp {
		const quoted = `"(?:[^"\\]|\\.)*"|'[^']*'|` + "`[^`]*`"
		return regexp.MustCompile(`(?m)(?:^[ \t]*(?:export +|- +|# *)?([\w.:/@-]*\w)[ \t]*(?:=|:[ \t])|"([\w.-]+)"[ \t]*[:=])[ \t]*(` + quoted + `|[^\s{\[].*)`)
	})
	// lonePattern matches a line that is one word, as in a file of one token or a key's body.
	lonePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[ \t]*([^\s=]+=*)[ \t\r]*$`) })
	// loginPattern matches the password of .netrc, and that of .pgpass.
	loginPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)(?:^|\blogin +\S+\s|^[ \t]+)[ \t]*password +(\S+)[ \r]*$|^[^\s:]+:(?:\d+|\*):[^\s:]+:[^\s:]+:(\S+)`)
	})
)

func settingsOf(file, content string) (all []setting) {
	for _, m := range settingPattern().FindAllStringSubmatch(content, -1) {
		name, value := m[1]+m[2], strings.TrimSpace(m[3])
		if quote := value[0]; len(value) > 1 && strings.IndexByte("\"'`", quote) >= 0 && value[len(value)-1] == quote {
			unescaped, err := strconv.Unquote(strings.ReplaceAll(value, `\/`, "/"))
			if value = value[1 : len(value)-1]; err == nil && unescaped != value {
				all = append(all, setting{name, unescaped})
			}
		} else if value, _, _ = strings.Cut(value, " #"); strings.Index(value, "#") > 0 {
			// Some readers end a value at any such mark.
			all = append(all, setting{name, value[:strings.Index(value, "#")]})
		}
		all = append(all, setting{name, strings.TrimSpace(value)})
	}
	for _, m := range loginPattern().FindAllStringSubmatch(content, -1) {
		all = append(all, setting{"password", m[1] + m[2]})
	}
	oneWord := len(strings.Fields(content)) == 1 && !strings.Contains(path.Base(file), ".env")
	for _, m := range lonePattern().FindAllStringSubmatch(content, -1) {
		if word := strings.TrimRight(m[1], "="); oneWord && !strings.ContainsAny(word, ":{[") {
			all = append(all, setting{"secret", m[1]})
		} else if strings.Trim(word, base64Letters) == "" && len(word) >= 16 && word != strings.ToUpper(word) || looksRandom(word) && !strings.Contains(word, "_") {
			all = append(all, setting{"", m[1]})
		}
	}
	return all
}

const base64Letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

// secretParts gives what is to be hidden of a setting's value.
func secretParts(name, value string) (parts []string) {
	if len(value) < mask.ShortestValue {
		return nil
	}
	switch sensitive := isSensitiveName(name); {
	case strings.Contains(value, "\n") || strings.Contains(value, `\n`) && strings.Contains(value, "-----"):
		// A program may print the lines with anything between them.
		for line := range strings.FieldsSeq(strings.ReplaceAll(value, `\n`, "\n")) {
			if len(line) >= 16 && !strings.Contains(line, "-----") && looksRandom(line) {
				parts = append(parts, strings.Trim(line, `"',`))
			}
		}
	case strings.Contains(value, "://"):
		return addressParts(value)
	case isPlaceholder(value) && !looksRandom(value) || isVariable().MatchString(value) || isCommonWord(value):
	case sensitive && !isPath().MatchString(value), !sensitive && looksRandom(value) && !isPath().MatchString(value) && !isHost().MatchString(value):
		parts = []string{value}
	case !sensitive && len(value) >= 8 && !isOrdinaryName(name) && !isOrdinary(value):
		parts = []string{value}
	}
	return parts
}

// addressParts gives an address's password, and whatever else in it looks like a token.
func addressParts(address string) (parts []string) {
	_, rest, _ := strings.Cut(address, "://")
	if at := strings.LastIndexByte(rest, '@'); at >= 0 {
		user, password, _ := strings.Cut(rest[:at], ":")
		if password != user && !isCommonWord(password) && !isVariable().MatchString(password) && (!isPlaceholder(password) || looksRandom(password)) {
			decoded, _ := url.PathUnescape(password)
			parts = append(parts, password, decoded)
		}
	}
	for word := range strings.FieldsFuncSeq(rest, func(r rune) bool { return strings.ContainsRune("/?&=:@;#", r) }) {
		if len(word) >= 16 && looksRandom(word) && !isHost().MatchString(word) {
			parts = append(parts, word)
		}
	}
	return parts
}

func isSensitiveName(name string) bool {
	if len(name) < 2 {
		return false
	}
	password, token := kindOfName(withoutStage(name))
	return password || token || !isOrdinaryName(name) && hasWord(strings.ToLower(name), func(word string) bool {
		return slices.Contains([]string{"secret", "secrets", "password", "token", "key", "salt", "pepper", "credential", "credentials", "pin"}, word)
	})
}

// isOrdinaryName reports whether a setting's name ends as those do that say where or how a program runs.
func isOrdinaryName(name string) bool {
	name = strings.ToLower(name)
	return slices.Contains(ordinaryNames, name[strings.LastIndexAny(name, "_.-")+1:])
}

var ordinaryNames = strings.Fields(`host hostname hosts port url uri domain origin origins endpoint server name user username email from db database schema table
	region zone bucket project id env environment stage mode level dir path file model version image tag branch driver provider type algorithm
	locale lang tz timezone prefix namespace queue topic ttl timeout expiry expiration lifetime in size length limit enabled module class app opts options header`)

var (
	isVariable = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^\$[A-Z_][A-Z0-9_]*$|\$\{\w+.*\}|^\$\(|^<.*>$|^\{\{`)
	})
	isPath = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:~|\.\.?|[A-Za-z]:)[/\\]|^(?:/[a-z0-9_.-]+)+/?$|^/(?:Users|home)/|^[\w./-]+\.(?:pem|key|json|p12|p8|crt)$`)
	})
	isHost = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[\w.+-]+@)?(?:[a-z0-9-]+\.)+[a-z]{2,12}(?::\d+)?$`)
	})
	// ordinaryValue matches a number, a duration, an IP address or a version; up to three words; a host with its port; and a list or a sentence.
	ordinaryValue = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^v?[\d.:,-]{1,21}[a-zA-Z]{0,3}$|^[A-Za-z][a-z]{0,19}(?:[_./-][A-Za-z][a-z]*){0,2}\d?$|^[A-Z_]{1,20}$|^[\w.-]+:\d+$|^[\w.:*/-]+(?:[, ]+[\w.:*/-]+)+$`)
	})
	randomRun = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[A-Za-z]\d+[A-Za-z]+\d+[A-Za-z]|\d[A-Za-z]+\d+[A-Za-z]+\d|(?:[a-z]{1,2}[A-Z]{1,2}){4}|[A-Za-z0-9+]{24}|[0-9a-f]{8}-[0-9a-f]{4}-`)
	})
)

func isOrdinary(value string) bool {
	telling := strings.Contains(strings.ToLower(value), "secret") || strings.Contains(strings.ToLower(value), "password")
	return !telling && !looksRandom(value) && ordinaryValue().MatchString(value) || isPath().MatchString(value) || isHost().MatchString(value)
}

func looksRandom(value string) bool { return len(value) >= 10 && randomRun().MatchString(value) }

// isCommonWord holds for the passwords of a developer's own computer, which any code has in it for other reasons.
func isCommonWord(value string) bool {
	lower := strings.ToLower(value)
	return slices.Contains(plainWords, lower) || slices.Contains(commonWords, lower)
}

var commonWords = strings.Fields(`secret development production localhost default example testing docker mariadb mongodb rabbitmq disabled enabled 123456 12345678`)
