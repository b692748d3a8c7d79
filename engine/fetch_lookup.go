package engine

import (
	"net/netip"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"chaperone/engine/effect"
)

// The gateway's port is one of GatewayPorts from FirstGatewayPort, below those that systems hand out to outgoing connections.
const (
	FirstGatewayPort = 20000
	GatewayPorts     = 12000
)

// controlPorts are those of services that hold credentials or control other programs: Docker, etcd, Kubernetes,
// Caddy, ngrok, Vault, Consul, Nomad, CouchDB, Syncthing, RabbitMQ, Webdis, and the debuggers of Chrome and Node.
var controlPorts = []int{2375, 2376, 2379, 2380, 6443, 8001, 10250, 10255, 2019, 4040, 8200, 8500, 4646, 5984, 8384, 15672, 7379, 9222, 9229}

// maxLookupBytes leaves an address little room to carry data.
const maxLookupBytes = 300

var (
	// plainAddress leaves out what clients read in different ways or expand, such as a user's name, a backslash or braces.
	plainAddress = regexp.MustCompile(`^https?://([A-Za-z0-9.-]+|\[::1\])(:\d{1,5})?([/?#][\w/?#&=.,:;+~@%*()!-]*)?$`)
	// opaque matches a run of characters that may be a key or encoded data.
	opaque = regexp.MustCompile(`[0-9A-Fa-f]{32}|[A-Za-z0-9]{48}`)
	// wordStart is where a word starts inside a name such as resetDatabase.
	wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

	credentialWords = setOf(
		"token", "tokens", "key", "keys", "apikey", "secret", "secrets", "password", "passwd", "pwd", "credential", "credentials",
		"jwt", "sig", "signature", "otp", "bearer", "authorization",
	)
	// localWords are those by which a server's page is likely to show its secrets, or to act although it is only read.
	localWords = setOf(
		"env", "environ", "environment", "config", "configprops", "heapdump", "dump", "phpinfo", "debug", "profiler", "fs", "admin", "editor",
		"delete", "remove", "destroy", "drop", "reset", "wipe", "purge", "clear", "flush", "truncate", "shutdown", "kill", "stop", "quit", "restart",
		"create", "update", "set", "seed", "migrate", "deploy", "publish", "send", "run", "exec", "eval", "cmd", "command", "query", "sql", "trigger", "cron", "method",
		"action", "rm", "logout", "signout", "cancel", "refund", "charge", "approve", "revoke", "disable", "enable", "unsubscribe", "rollback", "prune", "sync", "start",
	)
	// runTogether matches the gravest of those at the start of a longer word, as in resetdb.
	runTogether = regexp.MustCompile(`(?i)(?:^|[^a-z])(?:delete|remove|destroy|reset|wipe|purge|flush|truncate|drop|clear)(?:all|db|data|cache|table|user)`)
)

// isLookup reports whether a plain read of an address is a lookup: it is a page of a server on this computer, or of
// a documentation site. A redirect may follow, so the address must not be able to say where that leads.
func (j *judge) isLookup(address string) bool {
	if len(address) > maxLookupBytes || !plainAddress.MatchString(address) || j.policy.sources.Config.ReadsFollowNetwork(j.mode) {
		return false
	}
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	query, err := url.QueryUnescape(u.RawQuery)
	page := u.Path + "?" + query
	if err != nil || strings.ContainsAny(page, "%\\\r\n\t") || strings.Contains(page, "//") || strings.Contains(page, "..") || opaque.MatchString(page) ||
		strings.ContainsAny(query, "/.@") {
		return false
	}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' || r == ';' }) {
		if name, _, _ := strings.Cut(pair, "="); hasWord(name, credentialWords) {
			return false
		}
	}
	host := strings.ToLower(u.Hostname())
	if ip, err := netip.ParseAddr(host); host == "localhost" || err == nil && (ip.IsLoopback() || ip.IsUnspecified()) {
		return j.isLocalLookup(u, page)
	}
	return u.Port() == "" && j.policy.sources.Config.DocumentationSites.covers(host)
}

// isLocalLookup is isLookup for this computer's servers. Many hand out the project's files, and some those of the whole disk.
func (j *judge) isLocalLookup(u *url.URL, page string) bool {
	port, _ := strconv.Atoi(u.Port())
	if j.remote() || port >= FirstGatewayPort && port < FirstGatewayPort+GatewayPorts || port > 65535 || slices.Contains(controlPorts, port) {
		return false
	}
	if strings.Contains(strings.ReplaceAll(u.Path, "/.well-known/", "/"), "/.") || hasWord(page, localWords) || runTogether.MatchString(page) || hasWord(page, credentialWords) {
		return false
	}
	if extension := strings.ToLower(path.Ext(u.Path)); extension != "" && !pageExtensions[extension] {
		return false
	}
	return !slices.ContainsFunc(j.roots, func(r root) bool {
		file := j.facts.Stat(r.real + path.Clean("/"+u.Path))
		return file.Exists && !file.Dir && path.Ext(u.Path) != ".html"
	})
}

// pageExtensions are those of the files that a web page is made of.
var pageExtensions = setOf(
	".html", ".htm", ".css", ".js", ".mjs", ".jsx", ".ts", ".tsx", ".vue", ".svelte", ".json", ".xml", ".txt", ".md", ".webmanifest", ".wasm",
	".ico", ".svg", ".png", ".jpg", ".jpeg", ".gif", ".webp", ".woff", ".woff2",
)

func hasWord(text string, words map[string]bool) bool {
	text = strings.ToLower(wordStart.ReplaceAllString(text, "$1 $2"))
	return slices.ContainsFunc(strings.FieldsFunc(text, func(r rune) bool { return r < 'a' || r > 'z' }), func(word string) bool { return words[word] })
}

// ReadsFollowNetwork reports whether plain reads of this computer's servers and of documentation sites count as
// network use in a mode. They do where the user has set its cell for the network and not that for lookups, and the two differ.
func (c Config) ReadsFollowNetwork(mode Mode) bool {
	if mode.Cell(effect.Lookup) == mode.Cell(effect.Network) {
		return false
	}
	// The mode of several roots is named after theirs.
	return slices.ContainsFunc(append(strings.Split(mode.Name, "+"), mode.Name), func(name string) bool {
		_, network := c.Modes[name][string(effect.Network)]
		_, lookup := c.Modes[name][string(effect.Lookup)]
		return network && !lookup
	})
}
