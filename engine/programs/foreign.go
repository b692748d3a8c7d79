package programs

import (
	"iter"
	"regexp"
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/programs/catalog"
	"chaperone/engine/programs/dialect"
	"chaperone/engine/shell"
	"chaperone/engine/zedrules"
)

// foreignLine judges a line for PowerShell, cmd, fish or Nushell. Only a lone call of
// a development tool with plain words means the same there as in bash.
func (l *line) foreignLine(command, name string, st shell.State) {
	if portable(command) {
		l.Walk()
		return
	}
	l.Whole()
	l.foreignText(command, name, st)
}

// foreignText judges a script for another shell. It is a command, with the kinds and files of what can be read in it.
func (l *line) foreignText(text, name string, st shell.State) {
	l.Part.Add(shell.Command, "runs a "+name+" command")
	l.Part.Note("It is written for " + name + ", whose syntax is followed only in part.")
	l.Touch(effect.Access{Op: effect.OpWork}, shell.Literal("."), st.Dir)
	if !l.Spend(len(text) / 16) {
		return
	}
	// Zed splits such text as if it were bash, and the user's rules match those pieces.
	known := strings.ReplaceAll(text, shell.Gap, "")
	l.Part.Aliases = append(l.Part.Aliases, zedrules.Split(known).Commands...)
	language := dialect.Named(name)
	if language == 0 {
		l.Skim(known, st)
		return
	}
	translation := language.Translate(text, l.Env.OnWindows())
	if translation.TooDeep {
		l.Part.Uncheck("the command is nested too deeply")
	}
	if translation.Broken {
		l.Skim(known, st)
	} else if computes.MatchString(translation.Bash) {
		// What is computed may come from any word of the script.
		for words := range l.roughCommands(known) {
			for _, w := range words {
				l.mention(w, st.Dir)
			}
		}
	}
	outer, dotGlobs, does, notes := l.Dialect, l.DotGlobs, l.Part.Does, len(l.Part.Notes)
	l.Dialect, l.DotGlobs = "", language != dialect.Fish
	l.Inner(translation.Bash, l.withWindowsFolders(st.Child(nil)), shell.Stream{})
	l.Dialect, l.DotGlobs = outer, dotGlobs
	// Sentences about the translation would name programs and variables that the script does not have.
	if l.Part.Class&(shell.Network|shell.Outside|shell.Destroy) == 0 {
		l.Part.Does = does
	}
	l.Part.Notes = append(l.Part.Notes[:notes], slices.DeleteFunc(l.Part.Notes[notes:], func(note string) bool { return !strings.HasPrefix(note, "The agent ") })...)
}

var computes = regexp.MustCompile(`\$[{(]|xargs`)

// withWindowsFolders sets the variables by which Windows names the user's folders.
func (l *line) withWindowsFolders(st shell.State) shell.State {
	folders := [][2]string{{"USERPROFILE", l.Env.Home}, {"APPDATA", l.Env.Home + "/AppData/Roaming"}, {"LOCALAPPDATA", l.Env.Home + "/AppData/Local"}}
	if l.Env.OnWindows() && len(l.Env.Temp) > 0 {
		folders = append(folders, [2]string{"TEMP", l.Env.Temp[0]}, [2]string{"TMP", l.Env.Temp[0]})
	}
	for _, folder := range folders {
		if _, set := st.Lookup(folder[0]); !set && l.Env.Home != "" {
			st = st.Set(folder[0], shell.Literal(folder[1]), false)
		}
	}
	return st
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

// Skim looks through text that cannot be parsed for secrets, and for programs that do worse than an unknown one.
func (l *line) Skim(text string, st shell.State) {
	for words := range l.roughCommands(text) {
		for _, w := range words {
			l.mention(w, st.Dir)
		}
		if i := slices.IndexFunc(words, func(w shell.Word) bool { return findProgram(programName(w.Text)) != nil }); i >= 0 {
			l.Run(words[i:], st, shell.Stream{})
		}
	}
	l.Touch(effect.Access{Op: effect.OpWork}, shell.Literal("."), st.Dir)
}

// roughCommands splits text wherever any shell might, with no regard for quotes.
func (l *line) roughCommands(text string) iter.Seq[[]shell.Word] {
	home := strings.NewReplacer(`\`, "/", `"`, "", "'", "", "$env:USERPROFILE", l.Env.Home, "%USERPROFILE%", l.Env.Home, "$HOME", l.Env.Home)
	return func(yield func([]shell.Word) bool) {
		for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(";|&\n(){}`", r) }) {
			var words []shell.Word
			for field := range strings.FieldsFuncSeq(piece, func(r rune) bool { return strings.ContainsRune(" \t\r<>", r) }) {
				words = append(words, shell.Literal(home.Replace(field)))
			}
			if !yield(words) {
				return
			}
		}
	}
}
