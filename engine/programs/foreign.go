package programs

import (
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/programs/catalog"
	"chaperone/engine/shell"
	"chaperone/engine/zedrules"
)

// foreignLine judges a line for PowerShell, cmd, fish or Nushell. Only a lone call of
// a development tool with plain words means the same there as in bash.
func (l *line) foreignLine(command, dialect string, st shell.State) {
	if portable(command) {
		l.Walk()
		return
	}
	// Zed splits such text as if it were bash, and the user's rules match those pieces.
	l.Whole()
	l.Part.Aliases = zedrules.Split(command).Commands
	l.foreignText(command, dialect, st)
}

func (l *line) foreignText(text, dialect string, st shell.State) {
	l.Skim(text, st)
	l.Part.Redescribe(shell.Command, "runs a "+dialect+" command")
	l.Part.Note("It is written for " + dialect + ", whose syntax is not followed.")
}

func portable(command string) bool {
	words := strings.Fields(command)
	if len(words) == 0 || !shell.ConsistsOf(command, " _-./:") || !catalog.Words("portable-programs").Has(words[0]) {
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
	for len(words) > 0 && (strings.HasPrefix(words[0].Text, "-") || len(words[0].Text) == 2 && words[0].Text[0] == '/') {
		words = words[1:]
	}
	c.foreignText(strings.ReplaceAll(shell.Joined(words).Text+"\n"+c.stdin.Content.Text, shell.Gap, ""), c.name, c.st)
}

// Skim looks through text that cannot be parsed for secrets, and for programs that do worse than an unknown one.
func (l *line) Skim(text string, st shell.State) {
	home := strings.NewReplacer(`\`, "/", `"`, "", "'", "", "$env:USERPROFILE", l.Env.Home, "%USERPROFILE%", l.Env.Home, "$HOME", l.Env.Home)
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";|&\n(){}`", r) }) {
		var args []shell.Word
		for field := range strings.FieldsFuncSeq(piece, func(r rune) bool { return strings.ContainsRune(" \t\r<>", r) }) {
			w := shell.Literal(home.Replace(field))
			if l.mention(w, st.Dir); len(args) > 0 || findProgram(programName(w.Text)) != nil {
				args = append(args, w)
			}
		}
		if len(args) > 0 && l.Spend(len(args)) {
			l.Run(args, st, shell.Stream{})
		}
	}
	l.Touch(effect.Access{Op: effect.OpWork}, shell.Literal("."), st.Dir)
}
