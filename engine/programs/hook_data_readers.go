package programs

import (
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/programs/script"
	"chaperone/engine/shell"
)

// readsData covers inline Python or JavaScript that is used as jq is, and reports whether the call is that.
func (c *call) readsData() bool {
	if len(c.flags) != 1 || len(c.flags[0].values) != 1 || !isCode(c.flags[0].Values[0]) || !c.flags[0].values[0].Known() || len(c.operands) > 0 || c.puzzled {
		return false
	}
	code := c.flags[0].values[0].Text
	if !c.Spend(len(code) / 16) {
		return false
	}
	switch {
	case c.hook() == "python" && c.InProject(c.st.Dir):
		files, ok := script.PythonReadsData(code)
		if !ok || slices.ContainsFunc(files, func(name string) bool { return !c.Exists(c.path(shell.Literal(name))) }) {
			return false
		}
		for _, name := range files {
			c.file(effect.OpRead, shell.Literal(name))
		}
		// Python takes even its standard modules from the working folder, so this may run the project's code as a test does.
		for _, module := range []string{"json", "yaml", "ast", "re"} {
			c.trust(c.st.Dir+"/"+module+".py", "the module")
			c.trust(c.st.Dir+"/"+module, "the module")
		}
		c.becomes(shell.Build, "reads data with Python")
	case c.name == "node":
		// Node would run a link's target, a folder's index.js or x.json.js, and looks for other names among the packages.
		name, ok := script.NodeReadsJSON(code)
		p := c.path(shell.Literal(name))
		if !ok || !strings.HasPrefix(name, "./") && !strings.HasPrefix(name, "../") || !c.Exists(p) || c.IsFolder(p) || c.HasWritten() ||
			!strings.HasSuffix(c.Facts.Resolve(p), ".json") {
			return false
		}
		c.file(effect.OpRead, shell.Literal(name))
		c.becomes(shell.Read, "reads "+shell.Brief(name))
	default:
		return false
	}
	return true
}
