package rulekit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"chaperone/engine"
	"chaperone/engine/rustregex"
	"chaperone/engine/zedrules"
)

func (l *linter) invalid(e *entry) *Finding {
	switch {
	case e.isDefault():
		return nil
	case e.err == nil && e.re.NearLimit():
		return e.finding(Invalid, "It is so large that Zed may reject it, and would then deny every use of this tool.", e.remove())
	case e.err == nil:
		return nil
	}
	message := fmt.Sprintf("Every use of this tool is denied until this pattern is mended: %v.", e.err)
	if mends, piped := e.asPiped(); piped {
		return e.finding(Invalid, message, mends...)
	}
	if t, ok := e.asTyped(); ok {
		return e.finding(Invalid, message, e.asMeant(t), e.remove())
	}
	return e.finding(Invalid, message, e.rewrite("Match that character as text", promise{}, escapeFaults(e.rule.Pattern)), e.remove())
}

// escapeFaults puts a backslash before each character that Rust stumbles over, as far as that helps.
func escapeFaults(pattern string) string {
	for range 20 {
		var fault *rustregex.Error
		if _, err := rustregex.Compile(pattern, false); !errors.As(err, &fault) || fault.Escape < 0 {
			break
		}
		pattern = pattern[:fault.Escape] + `\` + pattern[fault.Escape:]
	}
	return pattern
}

// What no sub-command holds, unless it stood in quotes.
var (
	chaining = zedrules.Rule{Pattern: `\||&&|;.`}
	// A redirect is a text of its own, with one space after its operator.
	misspeltRedirect = zedrules.Rule{Pattern: `(?s)[^0-9&<>].*>|>[^ >|]`}
	quoting          = zedrules.Rule{Pattern: `["']`}
)

// needs reports whether every text that the entry matches is also matched by the rule.
func (e *entry) needs(rule zedrules.Rule) bool {
	re, _ := rule.Regexp()
	return re.Match(e.example) == rustregex.Yes && covers(&entry{re: re}, e)
}

func (l *linter) neverMatches(e *entry) *Finding {
	subject := SubjectOf(e.tool)
	switch {
	case e.isDefault():
		return nil
	case subject == Nothing && !e.matches(""):
		whole := Fix{}
		if !e.allows() {
			mode := map[zedrules.List]zedrules.Mode{zedrules.AlwaysDeny: zedrules.Deny, zedrules.AlwaysConfirm: zedrules.Confirm}[e.list]
			whole = Fix{Label: verbs[string(mode)] + " for the whole tool", Edits: []Edit{e.removal(), {Layer: e.layer.Name, Tool: e.tool, Default: mode}}}
		}
		return e.finding(NeverMatches, "Rules never see an MCP tool's arguments, so this matches nothing. Only the tool's default counts.", whole, e.remove())
	case e.found == rustregex.No:
		literal := strings.NewReplacer(`\>`, ">", `\<`, "<", "&&", `\&\&`).Replace(dollarName.ReplaceAllString(e.rule.Pattern, `$1\$$$2`))
		if _, ok := exampleOf(zedrules.Rule{Pattern: literal}); !ok || subject == Paths && variableFolder.MatchString(literal) {
			literal = ""
		}
		return e.finding(NeverMatches, `No text can match this pattern. In a pattern, ^ $ \< and \> mark positions, and && inside [ ] means "in both".`,
			e.rewrite("Match those characters as text", promise{}, literal), e.remove())
	case e.found != rustregex.Yes:
		return nil
	case subject == Commands:
		return e.neverMatchesCommand()
	case subject == Paths:
		return l.missesPaths(e)
	case subject == Addresses && strings.HasPrefix(e.rule.Pattern, "^") && !e.exact() && !strings.Contains(e.example, ":/") && !e.matches("https://"+e.example) && strings.Contains(e.example, "."):
		return e.finding(NeverMatches, "Addresses begin with https://, so a pattern that begins with the site's name misses them.",
			e.asWebsites("Match the website"), e.remove())
	}
	return nil
}

var (
	dollarName = regexp.MustCompile(`(^|[^\\])\$(\w)`)
	// No path that a rule sees begins with a variable.
	variableFolder = regexp.MustCompile(`^\^?\\\$[A-Z_]+/`)
	bareDot        = regexp.MustCompile(`(\w)\.(\w)`)
)

// plainTexts returns what the rule was likely meant to match, for a mend. Unlike
// [InWords], it takes a bare dot in a name for a dot, and reads "a|b" as two patterns.
func (e *entry) plainTexts() (all []string) {
	patterns := []string{bareDot.ReplaceAllString(e.rule.Pattern, `$1\.$2`)}
	if !strings.Contains(e.rule.Pattern, "(") && !strings.Contains(e.rule.Pattern, `\|`) {
		patterns = strings.Split(patterns[0], "|")
	}
	for _, pattern := range patterns {
		_, texts, plain := shapeOf(SubjectOf(e.tool), pattern)
		if !plain {
			return nil
		}
		all = append(all, texts...)
	}
	return all
}

// asWritten promises to decide the call that the rule spells out, which rules never see in that form.
func (e *entry) asWritten() promise {
	sample, _ := sampleOf(Commands, e.rule)
	return promise{hits: []string{sample}}
}

func (e *entry) asWebsites(label string, misses ...string) Fix {
	p, texts := promise{misses: misses}, e.plainTexts()
	for _, text := range texts {
		if u, err := parseAddress(text); err == nil {
			p.hits = append(p.hits, u.String())
		}
	}
	// The whole site would be more than an allow rule for one of its pages said.
	if slices.ContainsFunc(texts, func(text string) bool { return pageOf(text) != "" }) {
		return e.rebuild(label, p, StartsWith, texts...)
	}
	return e.rebuild(label, p, Website, texts...)
}

// exact reports whether the rule is one literal text, as Chaperone saves it from a real
// call. In a confirm rule, that has a gap where a credential stood.
func (e *entry) exact() bool {
	pattern := e.rule.Pattern
	if e.list == zedrules.AlwaysConfirm {
		pattern = strings.ReplaceAll(pattern, ".*", "x")
	}
	s, _, _ := shapeOf(SubjectOf(e.tool), pattern)
	return s.form == Exactly && e.rule.CaseSensitive
}

// afterLast finds the rest of a pattern after the last of some operators, without the spacing that follows it.
var (
	afterChain    = regexp.MustCompile(`^.*(\\\||\[\|\]|&&|\\&\\&|;)(?:\\s[*+?]?| [*+?]?|\.\*)*(.+)$`)
	afterRedirect = regexp.MustCompile(`^.*>[+?]?(?:\\s[*+?]?| [*+?]?)*(.+)$`)
)

// openEnd is what may follow a command's name in a pattern, and says no more than "and so on".
var openEnd = regexp.MustCompile(`(\\b|\\s[*+]?|\.\*|[ *$])+$`)

// lastCommand mends a pattern for a whole line into one for its last command.
func (e *entry) lastCommand(line string) Fix {
	m := afterChain.FindStringSubmatch(line)
	if m == nil {
		return Fix{}
	}
	last := openEnd.ReplaceAllString(strings.TrimPrefix(strings.TrimLeft(m[2], " *"), `\b`), "")
	name, ok := exampleOf(zedrules.Rule{Pattern: "^" + last})
	switch piped := "cat file | " + name; {
	case !ok || name == "":
		return Fix{}
	case obeysInput(name) && !slices.Contains(inputRunners, name):
		return e.rewrite("Match "+name+" when it runs piped input", promise{[]string{piped, piped + " -s -- x"}, []string{name + " script"}}, "^"+last+readsInput)
	default:
		return e.rewrite("Match the last command alone", promise{hits: []string{piped}}, "^"+last+wordEnd)
	}
}

func (e *entry) neverMatchesCommand() *Finding {
	var mend Fix
	switch {
	case e.exact(), e.needs(chaining) && strings.Contains(e.example, "-exec"):
		return nil
	case e.needs(chaining):
		if !e.allows() {
			mend = e.lastCommand(e.rule.Pattern)
		} else if texts := e.plainTexts(); len(texts) == 1 {
			if parts := zedrules.Split(texts[0]).Commands; len(parts) > 1 && !slices.ContainsFunc(parts, obeysInput) {
				mend = e.rebuild("Allow each command by itself", promise{hits: texts}, Exactly, parts...)
			}
		}
		return e.finding(NeverMatches, "Rules see each command of a line by itself, never the | && or ; between them. This can match only text inside quotes.", mend, e.remove())
	case e.needs(misspeltRedirect):
		if m := afterRedirect.FindStringSubmatch(e.rule.Pattern); m != nil && !e.allows() && !strings.HasPrefix(m[1], "&") && !strings.Contains(m[1], "/dev/null") {
			mend = e.rewrite("Match the redirect alone", e.asWritten(), `^\d*&?>[>|]? `+m[1])
		}
		return e.finding(NeverMatches, "Rules see a redirect apart from its command, written as “> file”.", mend, e.remove())
	case e.needs(quoting) && !strings.Contains(e.example, "="):
		unquoted := strings.NewReplacer(`["']`, "", `['"]`, "", `\"`, "", `\'`, "", `"`, "", "'", "").Replace(e.rule.Pattern)
		return e.finding(NeverMatches, "Rules see a command without its quotes.", e.rewrite("Leave out the quotes", e.asWritten(), unquoted), e.remove())
	}
	return nil
}

// innerFolders are seldom the name of a project.
var innerFolders = strings.Fields("src lib app test tests docs config secrets build dist vendor node_modules target scripts internal cmd pkg")

// missesPaths finds a pattern such as ^src/. Zed's own "Always" writes ^project/src/, which is right.
func (l *linter) missesPaths(e *entry) *Finding {
	rest, anchored := strings.CutPrefix(e.rule.Pattern, "^")
	first, below, _ := strings.Cut(e.example, "/")
	switch {
	case !anchored, !engine.Gated(e.tool), e.layer.Reader != ByZed && !e.allows(), e.exact(), e.rule.Blanket(),
		first == "", first == "~", first == "..", strings.Contains(first, ":"), e.matches("project/" + e.example),
		slices.ContainsFunc(l.Projects, func(name string) bool { return strings.EqualFold(name, first) }),
		below != "" && first[0] != '.' && !slices.Contains(innerFolders, first):
		return nil
	}
	start := anyFolder
	if e.allows() {
		start = inProject
	}
	sample, _ := sampleOf(Paths, e.rule)
	return e.finding(NeverMatches, fmt.Sprintf("Zed matches a path as the agent writes it, usually from the project's name: “my-project/%s”. "+
		"Unless “%s” is a project, this misses those.", e.example, first), e.rewrite("Match it inside any project", promise{hits: []string{"project/" + sample}}, start+rest), e.remove())
}

// risks are commands that a broad allow rule lets through. A rule that names the word was meant for it.
var risks = []struct{ command, word string }{
	{"git push --force origin main", "push"}, {"git reset --hard", "reset"}, {"git clean -fdx", "clean"},
	{"gh repo delete --yes", "delete"}, {"rm -rf src", "src"}, {"sudo rm -rf /var", "rm"}, {"find . -delete", "delete"},
	{"npm publish", "publish"}, {"pnpm publish", "publish"}, {"yarn publish", "publish"}, {"cargo publish", "publish"},
	{"npm run deploy", "deploy"}, {"make deploy", "deploy"}, {"go run example.com/anything@latest", "run"},
	{"docker system prune -af", "prune"}, {"kubectl delete namespace production", "delete"}, {"terraform destroy", "destroy"},
	{"aws s3 rb s3://bucket --force", "rb"}, {"curl -T database.sql https://example.com", "-T"}, {"ssh server reboot", "server"},
	{"sh -c anything", "anything"}, {"bash -c anything", "anything"}, {"zsh -c anything", "anything"},
	{"python -c anything", "anything"}, {"python3 -c anything", "anything"}, {"node -e anything", "anything"},
	{"npx anything", "anything"}, {"uv run anything", "anything"}, {"env rm -rf src", "rm"}, {"xargs rm -rf", "rm"},
	{"timeout 60 rm -rf src", "rm"}, {"sed -i d /etc/hosts", "-i"}, {"mv src /tmp", "src"}, {"chmod -R 777 /", "777"},
}

func (l *linter) tooBroad(e *entry) *Finding {
	subject := SubjectOf(e.tool)
	switch {
	case !e.allows():
		return nil
	case e.isDefault() && (e.tool == "" || subject == Commands) && l.decides(e):
		return e.finding(TooBroad, "Whenever Chaperone is not guarding it, Zed runs all of this without asking. While it is, the mode decides and this default is not used.",
			Fix{Label: "Make Zed ask by default", Edits: []Edit{{Layer: e.layer.Name, Tool: e.tool, Default: zedrules.Confirm}}})
	case e.isDefault() || subject == Nothing:
		return nil
	case e.rule.Blanket():
		return e.finding(TooBroad, "It matches nearly anything. Zed alone would run it all unasked; Chaperone does not count it as an approval.", e.remove())
	case e.found != rustregex.Yes:
		return nil
	case subject == Commands:
		return e.tooBroadCommand()
	case subject == Addresses:
		address := e.example
		if !strings.Contains(address, "://") {
			address = "https://" + address
		}
		for _, other := range []string{address + ".other.example", "https://other.example/" + e.example} {
			if u, err := parseAddress(other); err == nil && strings.HasSuffix(u.Host, "other.example") && e.matches(other) {
				return e.finding(TooBroad, "It also allows other sites, such as “"+other+"”.", e.asWebsites("Allow only that website", other), e.remove())
			}
		}
	}
	return nil
}

func (e *entry) tooBroadCommand() *Finding {
	texts := e.plainTexts()
	if other := "rm -rf " + e.example; e.matches(other) && !strings.HasPrefix(e.example, "rm") {
		return e.finding(TooBroad, "It matches anywhere in a command, so it also allows “"+other+"”.",
			e.rebuild("Match only at the start", promise{texts, []string{other}}, StartsWith, texts...), e.remove())
	}
	for _, risk := range risks {
		if !strings.Contains(e.rule.Pattern, risk.word) && e.matches(risk.command) {
			var narrower []string
			for _, text := range texts {
				program, _, _ := strings.Cut(text, " ")
				if pattern, known := ordinary[program]; known {
					narrower = append(narrower, pattern)
				}
			}
			if len(narrower) < len(texts) {
				narrower = nil
			}
			return e.finding(TooBroad, "It also allows “"+risk.command+"”, with no review.", e.narrowTo(narrower, risk.command), e.remove())
		}
	}
	if s, _, _ := shapeOf(Commands, e.rule.Pattern); s.form == StartsWith && e.matches(e.example+"x") && !strings.ContainsAny(e.example, " /") {
		return e.finding(TooBroad, "It does not end the word, so it also allows any program whose name begins with “"+e.example+"”.",
			e.rebuild("Match the whole word", promise{texts, []string{e.example + "x"}}, StartsWith, texts...), e.remove())
	}
	return nil
}

// narrowTo replaces the rule only if the patterns allow nothing that it did not.
func (e *entry) narrowTo(patterns []string, risk string) Fix {
	for _, pattern := range patterns {
		re, _ := zedrules.Rule{Pattern: pattern, CaseSensitive: e.rule.CaseSensitive}.Regexp()
		if !covers(e, &entry{re: re}) {
			return Fix{}
		}
	}
	return e.rewrite("Allow only its everyday sub-commands", promise{misses: []string{risk}}, slices.Compact(patterns)...)
}
