package shell

import (
	"slices"
	"strings"

	"chaperone/engine/shell/catalog"
)

// steersShell reports whether a variable changes what runs even when the line does
// not export it: the shell itself reads it, or it may be in the environment already.
func (a *analyzer) steersShell(name string) bool {
	return catalog.Words("steering-variables").Has(name) || a.shell == "zsh" && catalog.Words("zsh-variables").Has(name)
}

// setVariable judges giving a variable a value, and gives the state after it.
func (a *analyzer) setVariable(st state, name string, value word, export bool) state {
	old, _ := st.lookup(name)
	if (export || old.exported || a.steersShell(name)) && !a.harmlessSetting(name, value) {
		a.part.doubt("It sets " + brief(name) + ", which may change what runs or where it acts.")
		a.mention(value, st.dir)
		if value.known() && catalog.Words("command-variables").Has(name) {
			a.inner(value.s, st.child(nil), stream{})
		}
	}
	a.dotGlobs = a.dotGlobs || name == "GLOBIGNORE"
	return st.set(name, value, export)
}

// harmlessSetting reports whether programs can be given the variable without a change in what they run or reach.
func (a *analyzer) harmlessSetting(name string, value word) bool {
	if !value.known() {
		return value.numeric() && !a.steersShell(name)
	}
	upper := strings.ToUpper(name)
	switch {
	case catalog.Words("harmless-settings").Has(name + "=" + value.s):
		return true
	case catalog.Words("harmless-variables").Has(name):
		return consistsOf(value.s, "_-.,:=*+/ ") && !strings.Contains(value.s, "..") && !strings.HasPrefix(value.s, "/")
	case name == "PYTHONPATH" || name == "NODE_PATH":
		// The project's own code is what its tests run anyway.
		return consistsOf(value.s, "_-./:") && !strings.Contains(value.s, "..") &&
			!slices.ContainsFunc(strings.Split(value.s, ":"), func(dir string) bool { return strings.HasPrefix(dir, "/") && !a.inProject(dir) })
	case name == "DJANGO_SETTINGS_MODULE":
		return consistsOf(value.s, "_.") && slices.ContainsFunc(nameWords(value.s), func(w string) bool { return w == "test" || w == "testing" }) && !isRisky(nameWords(value.s))
	case catalog.Words("option-variables").Has(name):
		for option := range strings.FieldsSeq(value.s) {
			if !catalog.Words("harmless-options").Has(option) || !consistsOf(option, "_-=.") {
				return false
			}
		}
		return true
	case a.steersShell(name) || catalog.Words("steering-names").Has(upper):
		return false
	}
	// An unknown variable may be a switch or hold a plain word, but no path, address, option or program.
	return consistsOf(value.s, "_-") && !strings.HasPrefix(value.s, "-") && !catalog.Words("live-settings").Has(strings.ToLower(value.s)) &&
		(catalog.Program(value.s) == nil || value.s == "true" || value.s == "false" || value.s == "test" || value.s == "yes")
}
