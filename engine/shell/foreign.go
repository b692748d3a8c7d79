package shell

import (
	"strings"

	"chaperone/engine/shell/catalog"
	"chaperone/engine/zedrules"
)

// foreignLine judges a line for PowerShell, cmd, fish or Nushell. Only a lone call of
// a development tool with plain words means the same there as in bash.
func (a *analyzer) foreignLine(command, shell string, st state) {
	if portable(command) {
		a.script(command, states{st}, stream{})
		return
	}
	// Zed splits such text as if it were bash, and the user's rules match those pieces.
	a.begin(nil, func() string { return command })
	a.part.Aliases = zedrules.Split(command).Commands
	a.foreignText(command, shell, st)
}

func (a *analyzer) foreignText(text, shell string, st state) {
	a.skim(text, st)
	a.part.add(catalog.Command, "")
	a.part.Does, a.part.rank = "runs a "+shell+" command", max(a.part.rank, catalog.Command)
	a.part.note("It is written for " + shell + ", whose syntax is not followed.")
}

func portable(command string) bool {
	words := strings.Fields(command)
	if len(words) == 0 || !consistsOf(command, " _-./:") || !catalog.Words("portable-programs").Has(words[0]) {
		return false
	}
	for _, w := range words {
		// PowerShell splits a flag at a dot or a colon and may drop "--". Nushell takes "..." for "../..".
		if w == "--" || w[0] == '-' && strings.ContainsAny(w, ".:") || strings.Contains(w, "...") && w != "./..." {
			return false
		}
	}
	return true
}

// foreignHook judges a call of another shell.
func foreignHook(c *call) {
	c.take()
	words := c.rest
	for len(words) > 0 && (strings.HasPrefix(words[0].s, "-") || len(words[0].s) == 2 && words[0].s[0] == '/') {
		words = words[1:]
	}
	c.foreignText(strings.ReplaceAll(joined(words).s+"\n"+c.stdin.text.s, gap, ""), c.name, c.st)
}

// skim looks through text that cannot be parsed for secrets, and for programs that do worse than an unknown one.
func (a *analyzer) skim(text string, st state) {
	home := strings.NewReplacer(`\`, "/", `"`, "", "'", "", "$env:USERPROFILE", a.env.Home, "%USERPROFILE%", a.env.Home, "$HOME", a.env.Home)
	a.wrapped++
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";|&\n(){}`", r) }) {
		var args []word
		for field := range strings.FieldsFuncSeq(piece, func(r rune) bool { return strings.ContainsRune(" \t\r<>", r) }) {
			w := literal(home.Replace(field))
			if a.mention(w, st.dir); len(args) > 0 || findProgram(programName(w.s)) != nil {
				args = append(args, w)
			}
		}
		if len(args) > 0 && a.spend(len(args)) {
			a.invoke(args, st, stream{})
		}
	}
	a.wrapped--
	a.touchWorkingFolder(st)
	a.out = stream{}
}

// zshOnly finds $~x, $=x, $x[1] and $x:h, which bash takes for plain text.
func zshOnly(src string) bool {
	for _, rest := range strings.Split(src, "$")[1:] {
		after := strings.TrimLeft(rest, alphanumeric+"_")
		if after == rest && strings.IndexAny(rest, "~=^") == 0 ||
			after != rest && (strings.HasPrefix(after, "[") || len(after) > 1 && after[0] == ':' && consistsOf(after[1:2], "&")) {
			return true
		}
	}
	return false
}
