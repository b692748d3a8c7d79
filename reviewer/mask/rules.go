package mask

import (
	"regexp"
	"sync"
)

// finding says what a rule's pattern matches.
type finding int

const (
	wholeValue   finding = iota // its first group is the secret
	sureName                    // it ends where a secret starts
	doubtfulName                // it ends where a secret or ordinary prose starts
)

type rule struct {
	finds finding
	// pattern is compiled on first use, which keeps the program's start quick.
	pattern func() *regexp.Regexp
	// needs lists lower-case text of which one must occur. Most commands hold none.
	needs []string
}

func newRule(finds finding, pattern string, needs ...string) rule {
	return rule{finds, sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) }), needs}
}

// secretName matches the end of a name such as GITHUB_TOKEN or clientSecret.
// What ends otherwise, such as TOKEN_FILE or max_tokens, is no secret.
const secretName = `(?:pass(?:word|wd|phrase)|[_-]pass|[_-]pwd|secret|token|credentials?|[_-]auth|_pat|` +
	`(?:api|access|secret|private|license|master|account|signing|encryption|auth|app)[_-]?key|(?-i:_KEY)|secret_key_base)`

var secretWords = []string{"pass", "pwd", "secret", "token", "credential", "auth", "key", "_pat"}

// sameCommand matches options between a program's name and the one of interest.
const sameCommand = `[^\n;|&]{0,300}?[ \t]`

var rules = []rule{
	// Tokens that are known by their shape.
	newRule(wholeValue, `\b((?:sk|xai)-[\w-]*[A-Za-z0-9]{16}[\w-]*|sk-(?:ant|proj|or)-[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}|(?:gsk|whsec)_\w{20,})`,
		"sk-", "xai-", "k_live_", "k_test_", "gsk_", "whsec_"),
	newRule(wholeValue, `\b(gh[pousr]_\w{16,}|github_pat_\w{20,}|glpat-[\w-]{16,}|(?:npm|hf|shpat|dop_v1|sbp|lin_api)_[A-Za-z0-9]{30,}|pypi-[\w-]{40,}|dckr_pat_[\w-]{20,}|hvs\.[\w-]{20,})`,
		"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "_pat_", "glpat-", "npm_", "hf_", "shpat_", "dop_v1_", "sbp_", "lin_api_", "pypi-", "hvs."),
	newRule(wholeValue, `\b(xox[a-z]-[\w-]{10,}|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{30,}|ya29\.[\w-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`,
		"xox", "akia", "asia", "aiza", "ya29.", "sg.", "eyj"),
	newRule(wholeValue, `PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n)+((?:[A-Za-z0-9+/]{40,}(?:\r?\n|\\n)?)+[A-Za-z0-9+/=]*)(?:\s|\\n)*(?:-----END|$)`, "private key"),
	newRule(wholeValue, `(?:hooks\.slack\.com/services/\w+/\w+|discord(?:app)?\.com/api/webhooks/\d+)/([\w-]{16,})`, "hooks"),

	// Addresses. A "#", "?" or "/" ends the host part, so none may be hidden.
	newRule(wholeValue, "://[\\w.%+-]*:([^\\s/#?;|&<>(){}`'\"\\\\$][^\\s/#?;|&<>(){}`'\"\\\\]*)@", "://"),
	newRule(wholeValue, `://([\w-]{20,})@`, "://"),
	newRule(wholeValue, `(?i)[?&](?:key|sig|signature|x-amz-signature|x-goog-signature)=([\w%+/=-]{12,})`, "key=", "sig"),

	// Headers.
	newRule(sureName, `(?i)authorization\\?["']?[ \t]*[:=][ \t]*\\?["']?(?:bearer|basic|token|bot|apikey)[ \t]+`, "authorization"),
	newRule(doubtfulName, `(?i)\b(?:bearer[ \t]+|authorization:[ \t]*|cookie:[ \t]*[\w.-]+=|(?:session|sessionid|sid)=)`, "bearer", "authorization", "cookie", "session", "sid="),

	// Values that are known by their name.
	newRule(sureName, `(?i)`+secretName+`(?:=|\\?["'][ \t]*[:=][ \t]*)`, secretWords...),
	newRule(sureName, `(?i)(?:^|\s)--?[\w-]*`+secretName+`[ \t]+`, secretWords...),
	newRule(doubtfulName, `(?i)`+secretName+`(?:[ \t]*:[ \t]*|[ \t]+=[ \t]*|[ \t]+is[ \t]+)`, secretWords...),
	newRule(doubtfulName, `(?i)(?:\bpassword|\bidentified by|_secret_access_key|_authtoken|_session_token)[ \t]+`, "password", "identified by", "_secret_access_key", "token"),

	// Programs that take a password after a short option.
	newRule(sureName, `\b(?:mysql|mysqldump|mysqladmin|mariadb)\b`+sameCommand+`-p`, "mysql", "mariadb"),
	newRule(sureName, `\bsshpass[ \t]+-p[ \t]*`, "sshpass"),
	newRule(sureName, `\b(?:(?:docker|podman|az|oc|registry) login|mongo|mongosh|mongodump|mongorestore)\b`+sameCommand+`-p[ \t]+`, " login", "mongo"),
	newRule(sureName, `\bredis-cli\b`+sameCommand+`(?:-a|--pass)[ \t]+`, "redis-cli"),
	newRule(sureName, `\bcurl\b`+sameCommand+`(?:-[a-zA-Z]*u|--user)[ \t=]*["']?[\w.@+-]*:`, "curl"),
	newRule(sureName, `\bgh secret set\b`+sameCommand+`(?:-b|--body)[ \t=]+`, "gh secret"),
	newRule(wholeValue, `\becho[ \t]+["']?([\w!@#%^*+=.-]+)["']?[ \t]*\|[^\n;|&]{0,200}(?:--password-stdin|--with-token|sudo -S)`, "--password-stdin", "--with-token", "sudo -s"),
}
