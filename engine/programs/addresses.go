package programs

import (
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/shell"
)

// urlHost gives the host of a URL with a scheme. It is empty for a local file.
func urlHost(s string) (string, bool) {
	scheme, rest, ok := strings.Cut(s, "://")
	if !ok || scheme == "" || !shell.ConsistsOf(scheme, "+.-:") {
		return "", false
	}
	if strings.EqualFold(scheme, "file") {
		return "", true
	}
	return hostOf(rest), true
}

// hostOf gives the host at the start of "user@host:port/path".
func hostOf(s string) string {
	if end := strings.IndexAny(s, `/?#\`); end >= 0 {
		s = s[:end]
	}
	s = s[strings.LastIndexByte(s, '@')+1:]
	if port := strings.LastIndexByte(s, ':'); port > strings.LastIndexByte(s, ']') {
		s = s[:port]
	}
	return strings.ToLower(s)
}

// remotePath splits "user@host:path", as scp and git write it.
func remotePath(s string) (host, name string, ok bool) {
	host, name, ok = strings.Cut(s, ":")
	if !ok || len(host) < 2 || strings.Contains(host, "/") {
		return "", "", false
	}
	return hostOf(host), name, true
}

// address reports the host in a URL or in "user@host:port".
func (c *call) address(w shell.Word) {
	host, isURL := urlHost(w.Text)
	if rest, ok := strings.CutPrefix(strings.ToLower(w.Text), "file:"); ok {
		name := strings.TrimPrefix(w.Text[len(w.Text)-len(rest):], "//localhost")
		c.file(effect.OpRead, w.With(name))
		return
	}
	if !isURL {
		host = hostOf(w.Text)
	}
	if c.puzzled && !isURL && !strings.Contains(host, ".") {
		// It may be the value of an unknown flag.
		return
	}
	if c.Reach(host); c.subject == "" && host != "" && !strings.Contains(host, shell.Gap) && !shell.IsDigits(host) {
		c.subject = shell.Brief(host)
	}
}
