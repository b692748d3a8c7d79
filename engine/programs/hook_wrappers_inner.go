package programs

import (
	"slices"
	"strings"

	"chaperone/engine/programs/catalog"
	"chaperone/engine/shell"
)

// runsEitherHook covers a wrapper of which some versions start its words as they are, and others hand them to a shell.
func runsEitherHook(c *call) {
	words := c.take()
	if len(words) > 1 {
		c.run(words)
	}
	if len(words) == 1 || !shell.ConsistsOf(shell.Joined(words).Text, "_-./:=,@+ ") {
		c.shellText(shell.Joined(words), nil)
	}
	c.stdout = shell.Stream{}
}

// rtkHook opens rtk, which shortens the output of the program that its first word names. A few words stand for another program.
func rtkHook(c *call) {
	words := c.take()
	if len(words) == 0 {
		return
	}
	as := func(command string) {
		var head []shell.Word
		for field := range strings.FieldsSeq(command) {
			head = append(head, shell.Literal(field))
		}
		words = append(head, words[1:]...)
	}
	next := ""
	if len(words) > 1 {
		next = words[1].Text
	}
	namesTool := next != "" && !strings.ContainsAny(next, "/.") && next[0] != '-'
	switch name := words[0].Text; {
	case name == "grep" && slices.ContainsFunc(words, func(w shell.Word) bool { return catalog.Words("ripgrep-options").Has(w.Text) }):
		as("rg --no-ignore-vcs")
	case name == "grep":
		// It searches folders unasked, and without ripgrep their hidden files too.
		c.Alias(name, words[1:])
		as("grep -r")
	case name == "lint" && namesTool && !c.Exists(c.path(words[1])), name == "format" && findProgram(next) != nil && !c.Exists(c.path(words[1])):
		words = words[1:]
	case name == "lint":
		as("eslint")
	case name == "format":
		as("prettier --write")
	case name == "next" && !namesTool:
		as("next build")
	case name == "gradlew":
		as("./gradlew")
	}
	c.run(words)
	c.stdout = shell.Stream{}
}

// innerCommand judges what a program that is not known may well run, as in "some-wrapper -n 3 git push".
// That only adds to the part. The command must start at the first word that is no option or number, or after "--".
func (c *call) innerCommand(args []shell.Word) {
	first := slices.IndexFunc(args, func(w shell.Word) bool { return w.Text != "" && w.Text[0] != '-' && !shell.IsDigits(w.Text[:1]) })
	afterDashes := slices.IndexFunc(args, func(w shell.Word) bool { return w.Text == "--" }) + 1
	starts := []int{first, afterDashes}
	if c.vouching.ordinary {
		// Here nobody else looks at the arguments.
		starts = starts[:0]
		for i := range args {
			starts = append(starts, i)
		}
	}
	for _, at := range starts {
		if at < 0 || at >= len(args) {
			continue
		}
		name, rest, quoted := strings.Cut(args[at].Text, " ")
		if !quoted && at+1 < len(args) {
			rest = args[at+1].Text
		}
		switch {
		case rest == "" || !catalog.Words("wrapped-programs").Has(name) && (name != "rm" || rest[0] != '-' && !c.vouching.ordinary):
		case quoted && !c.vouching.ordinary && at > 0 && takesText(args[at-1].Text):
		case quoted:
			c.shellText(args[at], nil)
		default:
			c.run(args[at:])
			return
		}
	}
}

// takesText reports whether a word is a long option whose name does not suggest that its value is run.
func takesText(option string) bool {
	return len(option) > 2 && strings.HasPrefix(option, "--") && !strings.Contains(option, "=") &&
		!slices.ContainsFunc(nameWords(option), catalog.Words("running-options").Has)
}
