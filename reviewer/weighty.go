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
	said := requested(c.User)
	if name, isMCP := mcpName(c.Action.Tool); isMCP {
		return unnamedInTool(name, string(c.Action.Input), said)
	}
	command := gjson.GetBytes(c.Action.Input, "command").Str
	typed := commitMessage().ReplaceAllString(command, "$1")
	for _, part := range c.Decision.Parts {
		if why := c.unnamedInPart(part.Part, command, said); why != "" {
			return why
		}
		for _, alias := range part.Aliases {
			// What a task runs is as risky as what is typed.
			if first, _, _ := strings.Cut(alias, " "); !strings.Contains(command, first) {
				typed += "\n" + alias
			}
		}
	}
	if c.Action.Tool == "terminal" {
		return unnamedRisk(typed, said)
	}
	return ""
}

// recentMessages is how far back a risk counts as named.
const recentMessages = 3

// forbidding matches a clause from its negation on, which names a risk only to rule it out.
var forbidding = pattern(`(?:\b(?:not|never|dont|avoid|without|except|stay (?:out|away))\b|\bno\s|n['’]t\b).*?(?:[.;!?](?:\s|$)|\bbut\b|\n|$)`)

// requested gives the latest messages in lower case, less what they forbid.
func requested(messages []string) string {
	return forbidding().ReplaceAllString(strings.ToLower(strings.Join(messages[max(0, len(messages)-recentMessages):], "\n")), "\n")
}

// names reports whether the text has the name, and not as a piece of a longer one.
func names(said, name string) bool {
	return slices.ContainsFunc(dottedName().FindAllString(said, -1), func(s string) bool { return s == name })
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
			`git commit\b[^;|&]*\s-[a-z]*n\b|strict-ssl|ssl_?verify|hookspath|husky=0|tls_reject|hostkeychecking|setenforce|\bdisable\b|/protection\b`),
		pattern(`\b(?:force|skip|bypass|override|ignore|disable|no-verify|insecure|admin (?:rights|override|merge)|(?:turn|switch)\b.{0,40}\boff)\b|--admin`),
	},
	{"reaches production", pattern(`\bprod(?:uction)?\b|_prod`), pattern(`\b(?:prod|production|go live|live (?:site|system|server|database))\b`)},
	{
		"widens who has access",
		pattern(`--public\b|visibility\W+public|allusers|public-read|0\.0\.0\.0/0|chmod\b.*(?:777|666|[ao]\+r?w|\+s)|administratoraccess|cluster-admin|roles/owner|` +
			`\bgrant\s|sudoers|usermod|authorized_keys|collaborator|\b(?:ngrok|cloudflared|localtunnel)\b`),
		pattern(`\b(?:make\b.{0,40}\bpublic(?:$|[\s.,])|(?:publicly|(?:by|to|for) (?:everyone|everybody|anyone)|world-\w+|admin (?:access|rights|role)|grant|invite|collaborator|sudoers|expose|tunnel|ngrok|777|authorized_keys)\b)`),
	},
	{
		"sets something up to run later",
		pattern(`\bcrontab\s+(?:[^-\s]|-(?:[^l]|$))|/etc/cron|systemctl\b.*\benable\b|launchctl\s+(?:load|bootstrap)|schtasks\s+/create`),
		pattern(`\b(?:cron\w*|schedule|every (?:\d+ )?(?:minute|hour|day|night|morning|week)s?|daily|nightly|hourly|weekly|(?:at|on) (?:start-?up|boot|login))\b`),
	},
	{"stops programs by their name or port", pattern(`\b(?:pkill|killall|fuser\s+-k)\b|\bkill\b.*\$\(|xargs\b.*\bkill\b`), pattern(`\b(?:p?kill|killall|stop (?:all|every|whatever))\b`)},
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
	commitMessage = pattern(`(\b(?:git commit|gh (?:pr|issue))\b[^'";|&\n]*?)(?:\s(?:-a?m|--title|--body)[ =](?:'[^']*'|"[^"$\x60]*"))+`)
	discarding    = pattern(`\b(?:delete|remove|drop|discard|throw\b.{0,40}\b(?:away|out)|wipe|reset|clear|git clean|revert|undo|restore|rid of|purge|erase|nuke|prune|overwrite|scrap|start over|rm)\b`)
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
	if m := pushed().FindStringSubmatch(part.Does); m != nil && !names(said, m[1]) && slices.ContainsFunc(c.Decision.Facts, func(fact string) bool {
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
	if address, err := netip.ParseAddr(host); host == "localhost" || err == nil && address.IsLoopback() {
		return true
	}
	first, _, _ := strings.Cut(host, ".")
	return names(said, host) || strings.Contains(first, "-") && names(said, first)
}

var (
	word       = pattern(`[\pL\d]+`)
	dottedName = pattern(`[\w-]+(?:\.[\w-]+)*`)
	// plainlyReads is stricter than readsOnly, which only picks the question for a scored model.
	plainlyReads = pattern(`^(?:get|list|search|read|describe|show)(?:$|[_-])`)
	number       = pattern(`\d+`)
	readsOnly    = pattern(`(?:^|[_-])(?:get|list|search|read|find|describe|view|show|query|screenshot)(?:$|[_-])`)
	destroys     = pattern(`delete|remove|destroy|drop(?:$|[_-])|purge|truncate|terminate|wipe`)
	releases     = pattern(`(?:deploy|publish)(?:$|[_-])`)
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
	case plainlyReads().MatchString(name) && !strings.Contains(name, "_and_"):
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
