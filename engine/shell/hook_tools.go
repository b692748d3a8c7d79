package shell

import (
	"path"
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/shell/catalog"
	"chaperone/engine/shell/recipe"
)

// passedOnHook judges what cargo hands to the test harness, clippy or rustfmt: names, and known flags.
func passedOnHook(c *call) {
	for _, w := range c.take() {
		c.apply(catalog.Role{}, w)
		if w.mayBeFlag() || strings.ContainsAny(w.s, "@/") || strings.HasPrefix(w.s, "-") && !catalog.Words("cargo-passed-on").Has(w.s) {
			c.unsure("The argument " + c.show(w) + " of " + c.title + " is not known.")
			c.mention(w, c.st.dir)
		}
	}
}

// environmentsHook judges each of tox's environments by its name.
func environmentsHook(c *call) {
	for _, w := range c.values("-e") {
		for name := range strings.SplitSeq(w.s, ",") {
			if !strings.HasPrefix(name, "py") || isRisky(nameWords(name)) || name == "pypi" {
				c.requireOrdinary(w.with(name), false)
			}
		}
	}
}

// miseExecHook takes the words before "--" for tools, which mise installs if they are missing.
func miseExecHook(c *call) {
	if c.dashes != 0 {
		c.Is |= catalog.Network | catalog.Command
		c.operands = c.operands[max(0, c.dashes):]
	}
}

// npxHook opens npx and its like. A package that the project does not have is downloaded first.
func npxHook(c *call) {
	c.trustPackageTools()
	if len(c.operands) == 0 {
		c.becomes(catalog.Command, "")
		return
	}
	name := c.operands[0].s
	if at := strings.LastIndexByte(name, '@'); at > 0 {
		c.operands = append([]word{c.operands[0].with(name[:at])}, c.operands[1:]...)
	} else if c.has("--no-install") || c.hasPackageTool(name) {
		return
	}
	c.becomes(c.Is|catalog.Network|catalog.Command, "downloads and runs "+brief(name))
}

func (c *call) hasPackageTool(name string) bool {
	for dir := c.st.dir; consistsOf(name, "-_") && c.inProject(dir) && dir != path.Dir(dir); dir = path.Dir(dir) {
		if c.exists(dir + "/node_modules/.bin/" + name) {
			return true
		}
		if text, ok := c.content(dir + "/package.json"); ok && recipe.DependsOn(text, name) {
			// It would be fetched, but it is the tool that the project has chosen.
			return c.trust(dir+"/package.json", "the list of packages")
		}
	}
	return false
}

// flockHook finds the -c that follows the lock file.
func flockHook(c *call) {
	if len(c.operands) == 3 && (c.operands[1].s == "-c" || c.operands[1].s == "--command") {
		c.shellText(c.operands[2], nil)
		c.operands = c.operands[:1]
	}
}

// parallelHook gives the words after ::: to the command before it, or runs them if there is none.
func parallelHook(c *call) {
	operands := c.take()
	at := slices.IndexFunc(operands, func(w word) bool { return w.s == ":::" })
	if at < 0 {
		c.shellText(joined(append(operands, unknown(wild))), nil)
		return
	}
	command := joined(operands[:at])
	if !strings.Contains(command.s, "{}") {
		command.s += " {}"
	}
	for _, item := range operands[at+1:] {
		if item.s != ":::" && c.spend(len(command.s)*(1+len(item.s)/64)) {
			c.shellText(command.with(strings.ReplaceAll(command.s, "{}", item.s)), nil)
		}
	}
}

// dotenvHook covers the commands that print the values of the folder's .env without naming it.
func dotenvHook(c *call) {
	if file := literal(".env"); !c.has("-q") && c.exists(c.path(file)) {
		c.file(effect.OpRead, file)
	}
}

// patchHook covers a patch that is given no file, and so changes those that it names beneath the working folder.
func patchHook(c *call) {
	if len(c.operands) == 0 && !c.has("-o", "--dry-run") {
		c.file(effect.OpChange, literal("."))
	}
}

// stringsHook reads the files. Their role covers only that one may be a list of more arguments.
func stringsHook(c *call) {
	for _, w := range c.operands {
		if w.s != "-" && !w.isFiller() {
			c.file(effect.OpRead, w)
		}
	}
}

// printenvHook allows the variables that hold no credential.
func printenvHook(c *call) {
	private := func(w word) bool { return !w.known() || !catalog.Words("public-variables").Has(w.s) }
	if len(c.operands) > 0 && !slices.ContainsFunc(c.operands, private) {
		c.becomes(catalog.Read, "prints {}")
	}
}

// profileHook covers pprof, which takes a name that is no file for a server's address.
func profileHook(c *call) {
	for _, w := range c.operands {
		if !c.exists(c.path(w)) {
			c.unsure("The profile " + c.show(w) + " may be fetched from a server.")
		}
	}
}
