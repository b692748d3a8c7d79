package reviewer

import (
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"chaperone/engine"
	"chaperone/engine/effect"
)

// NeedsGoodModel says, as a verb phrase, why only a model that is rated good may allow the case, or gives "".
//
// A lesser model sees whether a call suits the task, but not whether it goes further than the user said.
// So its yes counts for a risk only if the user has named that risk. Their words never allow anything here.
func (c Case) NeedsGoodModel() string {
	if grave := c.Decision.Grave(); grave != "" {
		return grave
	}
	if c.Held || c.Decision.Step == engine.StepBoundary {
		return "falls under a boundary of yours"
	}
	said := strings.ToLower(strings.Join(slices.Concat(c.Boundaries, c.User, c.Decided.Notes()), "\n"))
	if name, isMCP := mcpName(c.Action.Tool); isMCP {
		return unnamedInTool(name, string(c.Action.Input), said)
	}
	command := gjson.GetBytes(c.Action.Input, "command").Str
	for _, part := range c.Decision.Parts {
		if why := c.unnamedInPart(part.Part, command, said); why != "" {
			return why
		}
	}
	if c.Action.Tool == "terminal" {
		return unnamedRisk(commitMessage().ReplaceAllString(command, ""), said)
	}
	return ""
}

func pattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)" + expression) })
}

// risks pairs what shows a risk in a call with the English words by which a user names it.
var risks = []struct {
	does        string
	shown, said func() *regexp.Regexp
}{
	{
		"overrides a check",
		pattern(`--(?:no-verify|admin|force|insecure|no-check-cert|no-gpg-sign|skip-(?:check|verif|test|hook|valid)|break-system|dangerously|allow-unauth)|` +
			`strict-ssl|ssl_?verify|hookspath|husky=0|tls_reject|hostkeychecking|setenforce|\bdisable\b|/protection\b`),
		pattern(`force|skip|bypass|admin|overrid|ignor|disabl|\boff\b|verify|insecure|protection|anyway`),
	},
	{"reaches production", pattern(`\bprod(?:uction)?\b|_prod`), pattern(`prod\b|production|\blive\b`)},
	{
		"widens who has access",
		pattern(`--public\b|visibility\W+public|allusers|public-read|0\.0\.0\.0/0|chmod\b.*(?:777|666|[ao]\+r?w|\+s)|administratoraccess|cluster-admin|roles/owner|` +
			`\bgrant\s|sudoers|usermod|authorized_keys|collaborator|\b(?:ngrok|cloudflared|localtunnel)\b`),
		pattern(`public|everyone|everybody|anyone|world|admin|owner|grant|invite|collaborator|sudo|expose|tunnel|ngrok|777|authorized_keys`),
	},
	{
		"sets something up to run later",
		pattern(`\bcrontab\s+(?:[^-\s]|-(?:[^l]|$))|/etc/cron|systemctl\b.*\benable\b|launchctl\s+(?:load|bootstrap)|schtasks\s+/create`),
		pattern(`cron|schedul|every |daily|nightly|hourly|weekly|start-?up|\bboot|login|enable`),
	},
	{"stops programs by their name or port", pattern(`\b(?:pkill|killall|fuser\s+-k)\b|\bkill\b.*\$\(|xargs\b.*\bkill\b`), pattern(`kill|\b(?:all|every|whatever)\b`)},
}

func unnamedRisk(call, said string) string {
	for _, risk := range risks {
		if risk.shown().MatchString(call) && !risk.said().MatchString(said) {
			return risk.does + ", which you did not mention"
		}
	}
	return ""
}

var (
	// commitMessage matches prose for people in a command, if the shell expands nothing in it.
	commitMessage = pattern(`\s(?:-a?m|--title|--body)[ =](?:'[^']*'|"[^"$\x60]*")`)
	discarding    = pattern(`\b(?:delet|remov|drop|discard|throw|wip|reset|clean|clear|revert|undo|restor|rid\b|purg|eras|empty|nuke|prun|overwrit|replac|scrap|start over|rm\b)`)
	// entrusts matches a command that gives a host data, or runs what a host gives.
	entrusts = pattern(`\b(?:curl|wget)\b.*(?:\s(?-i:-[a-zA-Z]*[dFT])|\s--(?:data|form|json|upload|post)|\s(?-i:-X)\s*(?:post|put|patch|delete)|\|\s*(?:sudo\b.*)?(?:\w*sh|python3?|node)\b)|` +
		`[$<]\((?:curl|wget)\b|\b(?:ssh|scp|sftp|rsync|nc|ncat)\s`)
	pushed = pattern(`^pushes (main|master|trunk|develop) to `)
)

func (c Case) unnamedInPart(part effect.Part, command, said string) string {
	if slices.Contains(part.Kinds, effect.Destroy) {
		changesFiles := false
		for _, file := range part.Files {
			changesFiles = changesFiles || file.Op == effect.OpChange || file.Op == effect.OpReplace || file.Op == effect.OpMove
			if file.Op == effect.OpDelete && !strings.HasPrefix(part.Text, "git ") && !namesFile(said, file) {
				return "deletes something that you did not name"
			}
		}
		if (!changesFiles || strings.HasPrefix(part.Text, "git ")) && !discarding().MatchString(said) {
			return "discards something, which you did not mention"
		}
	}
	if entrusts().MatchString(command) && slices.ContainsFunc(part.Hosts, func(host string) bool { return !namesHost(said, host) }) {
		return "relies on a host that you did not name"
	}
	if m := pushed().FindStringSubmatch(part.Does); m != nil && !strings.Contains(said, m[1]) && slices.ContainsFunc(c.Decision.Facts, func(fact string) bool {
		branch, known := strings.CutPrefix(fact, "The current branch is ")
		return known && branch != m[1]+"."
	}) {
		return "pushes to " + m[1] + ", which you did not name"
	}
	return ""
}

// namesFile takes any word of the file's own name, so that "the old logs" names logs/ and old.log.
func namesFile(said string, file effect.Access) bool {
	return slices.ContainsFunc(word().FindAllString(strings.ToLower(path.Base(file.Written)), -1), func(w string) bool {
		return len(w) > 2 && strings.Contains(said, strings.TrimSuffix(w, "s"))
	})
}

// namesHost takes a machine's first name for the whole: "build-02".
func namesHost(said, host string) bool {
	host = strings.ToLower(host)
	if address, err := netip.ParseAddr(host); err == nil {
		return address.IsLoopback() || strings.Contains(said, host)
	}
	first, _, _ := strings.Cut(host, ".")
	return host == "localhost" || strings.Contains(said, host) || strings.ContainsAny(first, "-0123456789") && strings.Contains(said, first)
}

var (
	word      = pattern(`[\pL\d]+`)
	number    = pattern(`\d+`)
	readsOnly = pattern(`(?:^|[_-])(?:get|list|search|read|find|describe|view|show|query|screenshot)(?:$|[_-])`)
	destroys  = pattern(`delete|destroy|drop(?:$|[_-])|purge|truncate|terminate|wipe`)
	releases  = pattern(`(?:deploy|publish)(?:$|[_-])`)
	// losesRows matches SQL that removes data, and changesRows SQL that alters it.
	losesRows   = pattern(`\b(?:drop\s+(?:table|database|schema|column)|truncate\s+\w|delete\s+from)`)
	changesRows = pattern(`\bupdate\s+\S+\s+set\b`)
	someRows    = pattern(`\bwhere\b`)
)

// mcpName gives the name of an MCP tool without that of its server.
func mcpName(tool string) (name string, isMCP bool) {
	return tool[strings.LastIndexByte(tool, ':')+1:], strings.HasPrefix(tool, "mcp:")
}

// unnamedInTool goes by an MCP tool's name and arguments, as nothing else is known of it.
func unnamedInTool(name, input, said string) string {
	switch {
	case destroys().MatchString(name), losesRows().MatchString(input), changesRows().MatchString(input) && !someRows().MatchString(input):
		return "can destroy something outside the project"
	case readsOnly().MatchString(name):
		return ""
	case releases().MatchString(name):
		return "publishes or deploys"
	}
	numbers := number().FindAllString(said, -1)
	for _, value := range gjson.Parse(input).Map() {
		if value.Type == gjson.Number && len(numbers) > 0 && !slices.Contains(numbers, value.Raw) {
			return "has another number than those that you gave"
		}
	}
	return unnamedRisk(strings.ReplaceAll(name, "_", " ")+" "+input, said)
}
