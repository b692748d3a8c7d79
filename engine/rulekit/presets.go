package rulekit

import (
	"strings"

	"chaperone/engine/zedrules"
)

// Preset is a ready set of rules for a common wish.
type Preset struct {
	ID          string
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

// The patterns that no form can say.
const (
	gitOptions = `^git(\s+-\S+(\s+[^-\s]\S*)?)*\s+`
	gitPush    = gitOptions + `push(\s|$)`
	forcePush  = gitOptions + `push\s(.*\s)?(--force|--mirror|-[a-z]*f[a-z]*(\s|$)|\+\S)`
	gitDiscard = gitOptions + `(reset\s(.*\s)?--hard|clean\s|restore\s|checkout\s(.*\s)?(--|\.)(\s|$)|stash\s+(drop|clear))`
	gitWrites  = `^git\s.*--(output|ext-diff)\b`
	pipedShell = `^(sudo\s+)?(ba|z|da)?sh(\s+-\S*)*$`
)

var presetWords = map[string]string{
	gitPush:    "Any git push",
	forcePush:  "A git push that overwrites history",
	gitDiscard: "Git commands that discard changes",
	gitWrites:  "Git commands told to write a file or run a program",
	pipedShell: "A shell that runs whatever is piped into it",
}

// commands is the pattern for a program with any of its sub-commands.
func commands(program string, subcommands ...string) string {
	return "^" + program + `\s+` + strings.ReplaceAll(oneOf(subcommands...), " ", `\s+`) + wordEnd
}

// ordinary holds, for a program, its sub-commands that only look, build or test.
var ordinary = map[string]string{
	"git":     commands("git", "status", "log", "diff", "show", "blame"),
	"go":      commands("go", "build", "test", "vet"),
	"cargo":   commands("cargo", "build", "check", "test", "clippy"),
	"npm":     commands("npm", "test", "run test", "run build", "run lint"),
	"pnpm":    commands("pnpm", "test", "build", "lint"),
	"yarn":    commands("yarn", "test", "build", "lint"),
	"make":    commands("make", "build", "test", "lint"),
	"docker":  commands("docker", "ps", "images", "logs"),
	"kubectl": commands("kubectl", "describe", "logs"),
	"gh":      commands("gh", "pr view", "pr list", "pr diff", "issue view", "issue list"),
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
		{"no-force-push", "Never force-push", "Refuses a git push that overwrites the remote's history.", deny,
			each(terminal, deny, forcePush)},
		{"no-sudo", "Never run as administrator", "Refuses sudo, doas, su and pkexec.", deny,
			each(terminal, deny, "^(sudo|doas|su|pkexec)"+wordEnd)},
		{"no-piped-shell", "Never pipe into a shell", "Refuses installers of the kind curl … | sh.", deny,
			each(terminal, deny, pipedShell)},
		{"keep-lock-files", "Leave lock files to their tools", "The agent's file tools cannot change package-lock.json, Cargo.lock, go.sum and the like.", deny,
			each(editors, deny, anyFolder+`(package-lock\.json|pnpm-lock\.yaml|go\.sum)$`, `\.lock$`)},
		{"ask-publish", "Ask before publishing", "You approve each push, release and package upload.", confirm,
			each(terminal, confirm, gitPush, `^(npm|pnpm|yarn|cargo|uv|poetry)\s+publish`+wordEnd, `^(docker|gem)\s+push`+wordEnd,
				commands("twine", "upload"), commands("gh", "release create", "pr merge"))},
		{"ask-discard", "Ask before discarding work", "You approve git reset --hard, clean, restore and dropping a stash.", confirm,
			each(terminal, confirm, gitDiscard)},
		{"ask-install", "Ask before adding packages", "You approve each new dependency.", confirm,
			each(terminal, confirm, commands("npm", "install", "i", "add"), `^(pnpm|yarn|bun|cargo|uv|poetry)\s+add`+wordEnd,
				`^(pip|pip3|gem|brew|apt|apt-get)\s+install`+wordEnd, commands("go", "get"))},
		{"ask-ci", "Ask before changing CI", "You approve edits of the workflows in .github.", confirm,
			each(editors, confirm, anyFolder+`\.github/workflows`+folderEnd)},
		{"look-at-git", "Look at git freely", "Allows git status, log, diff, show and blame, even when Zed runs alone.", allow,
			append(each(terminal, allow, ordinary["git"]), each(terminal, confirm, gitWrites)...)},
		{"build-and-test", "Build and test freely", "Allows the usual build, test and lint commands of Go, Rust, Node and make.", allow,
			each(terminal, allow, ordinary["go"], ordinary["cargo"], ordinary["npm"], ordinary["pnpm"], ordinary["yarn"], ordinary["make"])},
		{"read-docs", "Read documentation sites", "Allows fetching from docs.rs, pkg.go.dev, docs.python.org and MDN.", allow,
			each("fetch", allow, site+`(docs\.rs|pkg\.go\.dev|docs\.python\.org|developer\.mozilla\.org)`+hostEnd)},
	}
}
