package shell

import (
	"path"
	"strings"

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
			if !strings.HasPrefix(name, "py") || isRisky(name) || name == "pypi" {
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
