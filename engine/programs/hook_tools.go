package programs

import (
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/programs/catalog"
	"chaperone/engine/shell"
)

// passedOnHook judges what cargo hands to the test harness, clippy or rustfmt: names, and known flags.
func passedOnHook(c *call) {
	for _, w := range c.take() {
		c.apply(catalog.Role{}, w)
		if w.MayBeFlag() || strings.ContainsAny(w.Text, "@/") || strings.HasPrefix(w.Text, "-") && !catalog.Words("cargo-passed-on").Has(w.Text) {
			c.unsureOf(w, "The argument "+c.Show(w)+" of "+c.title+" is not known.")
			c.mention(w, c.st.Dir)
		}
	}
}

// environmentsHook judges each of tox's environments by its name.
func environmentsHook(c *call) {
	for _, w := range c.values("-e") {
		for name := range strings.SplitSeq(w.Text, ",") {
			if !strings.HasPrefix(name, "py") || isRisky(nameWords(name)) || name == "pypi" {
				c.requireOrdinary(w.With(name), false)
			}
		}
	}
}

// miseExecHook takes the words before "--" for tools, which mise installs if they are missing.
func miseExecHook(c *call) {
	if c.dashes != 0 {
		c.Is |= shell.Network | shell.Command
		c.operands = c.operands[max(0, c.dashes):]
	}
}

// flockHook finds the -c that follows the lock file.
func flockHook(c *call) {
	if len(c.operands) == 3 && (c.operands[1].Text == "-c" || c.operands[1].Text == "--command") {
		c.shellText(c.operands[2], nil)
		c.operands = c.operands[:1]
	}
}

// parallelHook gives the words after ::: to the command before it, or runs them if there is none.
func parallelHook(c *call) {
	operands := c.take()
	at := slices.IndexFunc(operands, func(w shell.Word) bool { return w.Text == ":::" })
	if at < 0 {
		c.shellText(shell.Joined(append(operands, shell.Unknown(shell.Wild))), nil)
		return
	}
	command := shell.Joined(operands[:at])
	if !strings.Contains(command.Text, "{}") {
		command.Text += " {}"
	}
	for _, item := range operands[at+1:] {
		if item.Text != ":::" && c.Spend(len(command.Text)*(1+len(item.Text)/64)) {
			c.shellText(command.With(strings.ReplaceAll(command.Text, "{}", item.Text)), nil)
		}
	}
}

// dotenvHook covers the commands that print the values of the folder's .env without naming it.
func dotenvHook(c *call) {
	if file := shell.Literal(".env"); !c.has("-q") && c.Exists(c.path(file)) {
		c.file(effect.OpRead, file)
	}
}

// stringsHook reads the files. Their role covers only that one may be a list of more arguments.
func stringsHook(c *call) {
	for _, w := range c.operands {
		if w.Text != "-" && !w.IsFiller() {
			c.file(effect.OpRead, w)
		}
	}
}

// printenvHook allows the variables that hold no credential.
func printenvHook(c *call) {
	private := func(w shell.Word) bool { return !w.Known() || !catalog.Words("public-variables").Has(w.Text) }
	if len(c.operands) > 0 && !slices.ContainsFunc(c.operands, private) {
		c.becomes(shell.Read, "prints {}")
	}
}

// profileHook covers pprof, which takes a name that is no file for a server's address.
func profileHook(c *call) {
	for _, w := range c.operands {
		if !c.Exists(c.path(w)) {
			c.unsure("The profile " + c.Show(w) + " may be fetched from a server.")
		}
	}
}
