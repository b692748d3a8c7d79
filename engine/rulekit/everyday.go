package rulekit

import "strings"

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
