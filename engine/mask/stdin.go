package mask

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// interpreters do what standard input says unless they are given a script, and clients unless given a statement.
	interpreters = slices.Concat(shells, strings.Fields("pwsh powershell cmd python node deno bun ruby perl php lua su"))
	clients      = strings.Fields("psql mysql mariadb sqlite mongo mongosh redis-cli sqlcmd")
	// inputUsers run or store it whatever their arguments.
	inputUsers = strings.Fields("xargs parallel at batch crontab tee patch source")
	// filters pass a credential on.
	filters = strings.Fields("tr base64 cat head")
)

// obeysInput reports whether a command may do whatever is piped into it. Without a program, as in sudo -s, it is a shell.
func obeysInput(command []word) bool {
	if len(command) == 0 {
		return true
	}
	name, args := strings.TrimRight(programName(command[0]), "0123456789."), command[1:]
	switch {
	case slices.Contains(interpreters, name):
		return hasAny(args, "-s", "-", "/dev/stdin") || !slices.ContainsFunc(args, func(w word) bool { return !strings.HasPrefix(w.text, "-") })
	case slices.Contains(clients, name):
		return !hasAny(args, "-c", "-e", "-f", "-Q", "--eval")
	case hasAny(args, "exec", "run"): // in a container
		return obeysInput(args[len(args)-1:])
	}
	return slices.Contains(inputUsers, name) || name == "dd" && !slices.ContainsFunc(args, func(w word) bool { return strings.HasPrefix(w.text, "if=") })
}

// credentialSource matches the options that name standard input, or a pipe, as the source of a credential.
var credentialSource = newRule(sureName, "", `(?i).*(?: --with-(?:token|api-key)| -[\w-]*(?:pass|token|secret|key)[\w-]*stdin|`+
	`(?:pass|token|secret|key-file)[\w-]*[ =](?:-|stdin|/dev/stdin)|pass\w*-fd[ =]0) `).pattern

// readsCredential reports whether a command takes its standard input for a
// credential, and the sign, if any, after which that starts. What a command
// could obey instead is never one: sudo hands its input on when it needs no password.
func (t *text) readsCredential(words []word) (separator string, ok bool) {
	before, command := t.unwrap(words)
	if obeysInput(command) {
		return "", len(command) == 0 && asksSudo(before) && hasAny(before, "-v", "-Sv", "-vS", "-l")
	}
	for _, u := range slices.Concat(usages()[programName(command[0])], usages()["*"]) {
		if _, ok := u.match(command[1:]); ok {
			if separator, ok := strings.CutPrefix(u.places[len(u.places)-1], "<"); ok {
				return separator, true
			}
		}
	}
	var line strings.Builder
	for _, w := range command {
		line.WriteString(w.text + " ")
	}
	return "", asksSudo(before) || credentialSource().MatchString(line.String())
}

func asksSudo(wrapping []word) bool {
	return slices.ContainsFunc(wrapping, func(w word) bool { return programName(w) == "sudo" }) &&
		slices.ContainsFunc(wrapping, func(w word) bool { return hasLetter(w.text, 'S') || w.text == "--stdin" })
}

// restOfGroup matches what can lie between an echo and the pipe that its whole group writes to.
var restOfGroup = regexp.MustCompile(`^(?:[;\n] *(?:echo|printf|sleep) [^;|&\n)}]*){0,4}[; \n]*[)}] *`)

// pipedToReader is [text.readsCredential] for the command that the one ending at i is piped into.
func (t *text) pipedToReader(i int) (separator string, ok bool) {
	i += len(restOfGroup.FindString(t.s[i:min(len(t.s), i+longestCommand/8)]))
	for hops := 0; hops < 3 && strings.HasPrefix(t.s[i:], "|") && !strings.HasPrefix(t.s[i:], "||"); hops++ {
		var next []word
		next, i = t.words(len(t.s) - len(strings.TrimLeft(t.s[i+1:], " \n")))
		if len(next) > 0 && !slices.Contains(filters, next[0].text) {
			return t.readsCredential(next)
		}
	}
	return "", false
}

// tryPrinted notes what the echo or printf at i prints, if a program reads that as a credential.
func (t *text) tryPrinted(i int) {
	words, end := t.words(i)
	separator, ok := t.pipedToReader(end)
	if strings.HasSuffix(t.s[:i], "<(") {
		outer, _ := t.commandAround(i - 2)
		separator, ok = t.readsCredential(outer)
		ok = ok || slices.ContainsFunc(outer, func(w word) bool { return isSecretName(strings.TrimSuffix(strings.TrimSuffix(w.text, "=<("), "-file")) })
	}
	for n := 1; ok && n < len(words); n++ {
		isFormat := n == 1 && len(words) > 2 && words[0].text == "printf"
		if !isFormat && len(words[n].text) > 1 {
			t.noteArgument(words[n].start, words[n], separator, false)
		}
	}
}

// mostLines bounds what is hidden of a here-document: a password, said twice, after an old one.
const mostLines = 3

// findRedirected notes the credentials in here-strings and here-documents.
func (t *text) findRedirected() {
	for i := t.index("<<", 0); i >= 0 && !t.exhausted(); i = t.index("<<", i+2) {
		words, end := t.commandAround(i)
		separator, ok := t.readsCredential(words)
		if len(words) > 0 && slices.Contains(filters, words[0].text) {
			separator, ok = t.pipedToReader(end)
		}
		if !ok {
			continue
		}
		next, _ := t.words(len(t.s) - len(strings.TrimLeft(t.s[i:], "<-")))
		switch {
		case len(next) == 0:
		case strings.HasPrefix(t.s[i:], "<<<"):
			t.noteArgument(next[0].start, next[0], separator, false)
		default:
			t.noteLines(i, next[0].text, separator)
		}
	}
}

// noteLines notes the first word of each line after the one that i lies in, up to the delimiter.
func (t *text) noteLines(i int, delimiter, separator string) {
	lines := strings.SplitAfterN(t.window(i), "\n", mostLines+2)
	for n, line := range lines[:min(len(lines), mostLines+1)] {
		if strings.TrimSpace(line) == delimiter {
			return
		}
		if start := i + len(line) - len(strings.TrimLeft(line, " \t")); n > 0 {
			t.noteArgument(start, t.word(start, i+len(line)), separator, false)
		}
		i += len(line)
	}
}
