package mask

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// finding says what a rule's pattern matches.
type finding int

const (
	wholeValue   finding = iota // its first group is the secret
	sureName                    // it ends where a secret starts
	doubtfulName                // it ends where a secret or ordinary prose starts
)

// rule is tried only where one of its starts occurs, which for most commands is nowhere.
type rule struct {
	finds finding
	// starts are in lower case. One that begins with a letter must begin a word.
	starts []string
	// pattern is compiled on first use, which keeps the program's start quick.
	pattern func() *regexp.Regexp
}

func newRule(finds finding, starts, pattern string) rule {
	return rule{finds, strings.Split(starts, "|"), sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)`) })}
}

// tokenRules find the tokens that are known by their shape.
var tokenRules = []rule{
	newRule(wholeValue, "sk-|xai-", `((?:sk|xai)-[\w-]*[A-Za-z0-9]{16}[\w-]*|sk-(?:ant|proj|or)-[\w-]{16,})`),
	newRule(wholeValue, "sk_live_|sk_test_|rk_live_|ghp_|gho_|ghu_|ghs_|ghr_|github_pat_|glpat-|dckr_pat_|whsec_|gsk_", `([\w-]{20,})`),
	newRule(wholeValue, "npm_|hf_|shpat_|dop_v1_|sbp_|lin_api_", `([a-z_1]+_[A-Za-z0-9]{30,})`),
	newRule(wholeValue, "xox|akia|asia|aiza", `(xox[a-z]-[\w-]{10,}|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,})`),
	newRule(wholeValue, "pypi-|hvs.|ya29.|sg.|eyj", `(pypi-[\w-]{40,}|(?:hvs|ya29)\.[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`),
}

var webhookRule = newRule(wholeValue, "hooks.slack.com/|/api/webhooks/", `(?:hooks\.slack\.com/services/\w+/\w+|/api/webhooks/\d+)/([\w-]{16,})`)

var rules = append([]rule{
	webhookRule,
	newRule(wholeValue, "private key", `PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n)+((?:[A-Za-z0-9+/]{40,}(?:\r?\n|\\n)?)+[A-Za-z0-9+/=]*)(?:\s|\\n)*(?:-----END|$)`),

	// Addresses. A "#", "?" or "/" ends the host part, so none may be hidden.
	newRule(wholeValue, "://", "://[\\w.%+-]*:([^\\s/#?;|&<>(){}`'\"\\\\$][^\\s/#?;|&<>(){}`'\"\\\\]*)@"),
	newRule(wholeValue, "://", `://([\w-]{20,})@`),
	newRule(wholeValue, "?key=|&key=", `.(?i:key)=([\w%+/=.~-]{12,}|[\w%+/=.~-]*[A-Z0-9][\w%+/=.~-]{2,}|[\w%+/=.~-]{3,}[A-Z0-9][\w%+/=.~-]*)`),
	newRule(wholeValue, "?sig|&sig|-signature=|?code=|&code=|?appid=|&appid=", `(?i).(?:sig|signature|code|appid)=([\w%+/=-]{12,})`),
	newRule(sureName, "?auth=|&auth=|?jwt=|&jwt=|-dsonar.login=", `[^=]+=`),

	// Package managers' logins.
	newRule(wholeValue, "bundle_", `BUNDLE_\w+__\w+(?:=|: )["']?[\w.@-]+:([\w!@#%^*+=.-]+)`),
	newRule(sureName, "cleartextpassword", `(?i)cleartextpassword" value=`),

	// Headers.
	newRule(sureName, "authorization|-authorization", `(?i)-?authorization\\?["']?[ \t]*[:=][ \t]*\\?["']?(?:bearer|basic|token|bot|apikey)[ \t]+`),
	newRule(doubtfulName, "bearer|authorization:|cookie:|session|sid=", `(?i)bearer[ \t]+|authorization:[ \t]*|cookie:[ \t]*[\w.-]+=|(?:session|sessionid|sid)=`),

	// Values after a name and a space.
	newRule(doubtfulName, "password|identified by|_secret_access_key|_authtoken|_session_token", `(?i)(?:identified by|\w+)[ \t]+`),
}, tokenRules...)

// nameWords holds a part of the end of every name that [isSecretName] accepts.
var nameWords = []string{"pass", "pw", "secret", "token", "credential", "auth", "key", "_pat"}

var secretEndings = strings.Fields(`password passwd passphrase _pass _pwd secret token credential credentials _auth _pat secret_key_base
	_pw storepass keypass requirepass masterauth sshpass`)

var secretKeys = strings.Fields(`api access secret private license master account signing encryption auth app`)

// isSecretName reports whether a name ends as GITHUB_TOKEN and clientSecret do.
// What ends otherwise, such as TOKEN_FILE or max_tokens, is no secret.
func isSecretName(name string) bool {
	if strings.HasSuffix(name, "_KEY") {
		return true
	}
	name = strings.ReplaceAll(strings.ToLower(name), "-", "_")
	endings := secretEndings
	if kind, isKey := strings.CutSuffix(name, "key"); isKey {
		name, endings = strings.TrimSuffix(kind, "_"), secretKeys
	}
	for _, ending := range endings {
		if strings.HasSuffix(name, ending) {
			return true
		}
	}
	return false
}

// isShortName reports whether a name means a password only where a value is joined to it: tests and encoders have a "pass" too.
func isShortName(name string) bool {
	return slices.Contains([]string{"pass", "pw", "pwd"}, strings.ToLower(name)) || name == "--pass" || name == "-pass"
}

// isCount matches what follows a short name that counts something.
var isCount = newRule(sureName, "", `\\?["']?[ =:]+\d{1,3}\b`).pattern

// longestSetter bounds the look back from a name.
const longestSetter = 80

// What can stand before a secret's name: a command that sets it, or an option that makes it a header.
var (
	setter = newRule(sureName, "", `(?:.*\W)?(?:set|setx|setenv|config|configure|add)(?: +-[\w-]+)* +\S*$`).pattern
	header = newRule(sureName, "", `(?s).*(?:-h|--header)[ =]*\\?["']?$`).pattern
)

// takesValue reports whether a name is an option that a value follows, which a switch such as --no-auth is not.
func takesValue(name string) bool {
	first, _, _ := strings.Cut(strings.TrimLeft(name, "-"), "-")
	return name[0] == '-' && !slices.Contains(switchWords, first)
}

var switchWords = strings.Fields(`no skip with without use show ask disable enable allow require reset`)

// What can stand between a secret's name and its value.
var (
	afterName   = newRule(sureName, "", `=|\\?["'][ \t]*[:=][ \t]*`)
	afterOption = newRule(sureName, "", `[ \t]+`)
	afterHeader = newRule(sureName, "", `:[ \t]*`)

	afterLabel = newRule(doubtfulName, "", `[ \t]*:[ \t]*|[ \t]+=[ \t]*|[ \t]+is[ \t]+`)
)
