package zedrules

import (
	"net/url"
	"strings"
	"unicode"
)

// Always is what the "Always for ..." button of Zed's prompt saves.
type Always struct {
	Pattern string
	// Display is the part of the call that the button names.
	Display string
}

// AlwaysFor returns the patterns that Zed's prompt offers for a call: one for
// each distinct command of a chain, and at most one for any other tool. They can
// be far broader than the call: "git -C dir status" gives all of git.
//
// With paths, the inputs are those of a tool that takes paths.
func AlwaysFor(tool string, inputs []string, paths bool) []Always {
	var offers []Always
	seen := map[string]bool{}
	offer := func(a Always, ok bool) bool {
		if ok && !seen[a.Pattern] {
			seen[a.Pattern] = true
			offers = append(offers, a)
		}
		return ok
	}
	for _, input := range inputs {
		switch {
		case tool == Terminal:
			commands := Split(input).Commands
			if len(commands) < 2 {
				commands = []string{input}
			}
			for _, command := range commands {
				offer(alwaysForCommand(command))
			}
		case tool == "fetch":
			offer(alwaysForURL(input))
		case paths && tool != "skill":
			if !offer(alwaysForPath(input)) || len(offers) > 1 {
				return nil
			}
		}
	}
	return offers
}

// alwaysForCommand takes the first command's assignments, its name and its first word if that is no option.
func alwaysForCommand(command string) (Always, bool) {
	b := budgetFor(command)
	s := splitter{budget: &b}
	if !s.line(command) {
		return Always{}, false
	}
	s.pos = 0
	s.newlines()
	s.pipelinePrefix()
	var words []string
	named, start, end := false, 0, 0
	for !s.atProcessSubstitution(0) {
		if _, found := s.redirect(); found {
			continue
		}
		if !s.atWord() {
			break
		}
		t := s.peek(0)
		name, value := cutAssignment(s.word())
		if !named && name != "" && value == "" && s.operator("(") {
			s.array()
			continue
		}
		text := spellWord(name, value, s.read(value))
		if named && (name != "" || strings.HasPrefix(text, "-")) {
			break
		}
		if !named && name == "" && (!isPlainName(text) || reserved(t.text) || s.is(0, "(")) {
			return Always{}, false
		}
		if len(words) == 0 {
			start = t.start
		}
		words, end = append(words, Escape(text)), t.end
		if named {
			break
		}
		named = name == ""
	}
	always := Always{Pattern: "^" + strings.Join(words, `\s+`) + `(\s|$)`, Display: command[start:end]}
	if len(words) == 1 {
		always.Pattern = "^" + words[0] + `\b`
	}
	return always, named
}

func isPlainName(name string) bool {
	return name != "" && name[0] != '-' && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsNumber(r) && r != '-' && r != '_'
	})
}

func alwaysForPath(p string) (Always, bool) {
	p = strings.TrimRight(strings.ReplaceAll(p, `\`, "/"), "/")
	parent := strings.TrimRight(p[:max(strings.LastIndexByte(p, '/'), 0)], "/")
	return Always{Pattern: "^" + Escape(parent) + "/", Display: parent + "/"}, parent != ""
}

// alwaysForURL does not end the host, so its pattern also matches longer names.
func alwaysForURL(address string) (Always, bool) {
	u, err := url.Parse(strings.TrimSpace(address))
	if err != nil || u.Scheme == "" || u.Hostname() == "" {
		return Always{}, false
	}
	host := strings.ToLower(strings.TrimSuffix(u.Host, ":"+u.Port()))
	return Always{Pattern: "^https?://" + Escape(host), Display: host}, true
}
