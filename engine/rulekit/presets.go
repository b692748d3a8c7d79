package rulekit

import (
	"strings"

	"chaperone/engine/zedrules"
)

// Preset is a ready set of rules for a common wish.
type Preset struct {
	Title       string
	Description string
	// List is the list that most of its rules go to.
	List  zedrules.List
	rules []presetRule
}

type presetRule struct {
	tool    string
	list    zedrules.List
	pattern string
}

// Edits returns the edits that add the preset's rules to a layer.
func (p Preset) Edits(layer string) []Edit {
	edits := make([]Edit, len(p.rules))
	for i, r := range p.rules {
		edits[i] = Add(layer, r.tool, r.list, zedrules.Rule{Pattern: r.pattern})
	}
	return edits
}

// Switch reports whether a layer holds all of the preset's rules, and returns the edits that turn it the other way.
func (p Preset) Switch(layers Layers, layer string) (on bool, edits []Edit) {
	if edits = layers.Net(p.Edits(layer)...); len(edits) > 0 {
		return false, edits
	}
	for _, e := range p.Edits(layer) {
		e.Old, e.New = e.New, nil
		edits = append(edits, e)
	}
	return true, edits
}

// The patterns that no form can say.
const (
	gitOptions = `^git(\s+-\S+(\s+[^-\s]\S*)?)*\s+`
	gitPush    = gitOptions + `push(\s|$)`
	forcePush  = gitOptions + `push\s(.*\s)?(--force|--mirror|-[a-z]*f[a-z]*(\s|$)|\+\S)`
	gitDiscard = gitOptions + `(reset\s(.*\s)?--hard|clean\s|restore\s|checkout\s(.*\s)?(--|\.)(\s|$)|stash\s+(drop|clear))`
	pipedShell = `^(sudo\s+)?(ba|z|da)?sh(\s+-\S*)*$`
)

var presetWords = map[string]string{
	gitPush:    "Any git push",
	forcePush:  "A git push that overwrites history",
	gitDiscard: "Git commands that discard changes",
	pipedShell: "A shell that runs whatever is piped into it",
}

// commands is the pattern for a program with any of its sub-commands.
func commands(program string, subcommands ...string) string {
	return "^" + program + `\s+` + strings.ReplaceAll(oneOf(subcommands...), " ", `\s+`) + wordEnd
}

// everyday is the pattern for a command with nothing after it but the given options
// and plain words. Options such as --output and -exec write or run anything, so
// an allow rule that Chaperone offers names the harmless ones.
func everyday(program, options string, subcommands ...string) string {
	words := append(strings.Fields(options), `(\./|[a-z0-9])[a-z0-9_./:~^-]*`, `\.`)
	return strings.TrimSuffix(commands(program, subcommands...), wordEnd) + `(\s+` + oneOf(words...) + `)*$`
}

// everydayWords reads such a pattern back.
func everydayWords(pattern string) (Words, bool) {
	head, _, _ := strings.Cut(strings.TrimPrefix(pattern, "^"), `(\s+(`)
	program, _, _ := strings.Cut(head, `\`)
	texts, _ := plainTexts(head)
	return Words{"Everyday uses of", texts}, strings.HasSuffix(pattern, ")*$") && ordinary[program] == pattern
}

// ordinary holds, for a program, its sub-commands that only look, build or test.
// The task runners take no more words, since a further word can be a further task.
var ordinary = map[string]string{
	"git":    everyday("git", `-[0-9]+ -[bnps] -- --(short|stat|oneline|graph|cached|staged|name-only|name-status)`, "status", "log", "diff", "show", "blame"),
	"go":     everyday("go", `-(v|race|short|cover|run|count=[0-9]+)`, "build", "test", "vet"),
	"cargo":  everyday("cargo", `-[pq] --(all|workspace|release|all-targets|all-features)`, "build", "check", "test", "clippy"),
	"docker": everyday("docker", `-a`, "ps", "images", "logs"),
	"npm":    `^npm (test|run test|run build|run lint)$`,
	"pnpm":   `^pnpm (test|build|lint)$`,
	"yarn":   `^yarn (test|build|lint)$`,
	"make":   `^make (build|test|lint)$`,
}

func each(tools string, list zedrules.List, patterns ...string) (rules []presetRule) {
	for tool := range strings.FieldsSeq(tools) {
		for _, pattern := range patterns {
			rules = append(rules, presetRule{tool, list, pattern})
		}
	}
	return rules
}

// Presets returns the presets, those that tighten first.
func Presets() []Preset {
	const (
		allow, confirm, deny = zedrules.AlwaysAllow, zedrules.AlwaysConfirm, zedrules.AlwaysDeny
		terminal, editors    = zedrules.Terminal, "edit_file write_file delete_path move_path"
	)
	return []Preset{
		{"Never force-push", "Refuses a git push that overwrites the remote's history.", deny,
			each(terminal, deny, forcePush)},
		{"Never run as administrator", "Refuses sudo, doas, su and pkexec.", deny,
			each(terminal, deny, "^(sudo|doas|su|pkexec)"+wordEnd)},
		{"Never pipe into a shell", "Refuses installers of the kind curl … | sh.", deny,
			each(terminal, deny, pipedShell)},
		{"Leave lock files to their tools", "The agent's file tools cannot change package-lock.json, Cargo.lock, go.sum and the like.", deny,
			each(editors, deny, anyFolder+`(package-lock\.json|pnpm-lock\.yaml|go\.sum)$`, `\.lock$`)},
		{"Ask before publishing", "You approve each push, release and package upload.", confirm,
			each(terminal, confirm, gitPush, `^(npm|pnpm|yarn|cargo|uv|poetry)\s+publish`+wordEnd, `^(docker|gem)\s+push`+wordEnd,
				commands("twine", "upload"), commands("gh", "release create", "pr merge"))},
		{"Ask before discarding work", "You approve git reset --hard, clean, restore and dropping a stash.", confirm,
			each(terminal, confirm, gitDiscard)},
		{"Ask before adding packages", "You approve each new dependency.", confirm,
			each(terminal, confirm, commands("npm", "install", "i", "add"), `^(pnpm|yarn|bun|cargo|uv|poetry)\s+add`+wordEnd,
				`^(pip|pip3|gem|brew|apt|apt-get)\s+install`+wordEnd, commands("go", "get"))},
		{"Ask before changing CI", "You approve edits of the workflows in .github.", confirm,
			each(editors, confirm, anyFolder+`\.github/workflows`+folderEnd)},
		{"Look at git freely", "Allows everyday uses of git status, log, diff, show and blame, even when Zed runs alone.", allow,
			each(terminal, allow, ordinary["git"])},
		{"Build and test freely", "Allows the usual build, test and lint commands of Go, Rust, Node and make.", allow,
			each(terminal, allow, ordinary["go"], ordinary["cargo"], ordinary["npm"], ordinary["pnpm"], ordinary["yarn"], ordinary["make"])},
		{"Read documentation sites", "Allows fetching from docs.rs, pkg.go.dev, docs.python.org and MDN.", allow,
			each("fetch", allow, site+`(docs\.rs|pkg\.go\.dev|docs\.python\.org|developer\.mozilla\.org)`+hostEnd)},
	}
}
