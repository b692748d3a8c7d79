package programs

import (
	"slices"
	"strings"

	"chaperone/engine/programs/catalog"
	"chaperone/engine/shell"
)

// Steers implements [shell.Programs].
func (l *line) Steers(name string) bool { return catalog.Words("steering-variables").Has(name) }

// Public implements [shell.Programs].
func (l *line) Public(name string) bool { return catalog.Words("public-variables").Has(name) }

// Export implements [shell.Programs].
func (l *line) Export(name string, value shell.Word, st shell.State) {
	if l.harmlessSetting(name, value) {
		return
	}
	l.Part.Doubt("It sets " + shell.Brief(name) + ", which may change what runs or where it acts.")
	l.mention(value, st.Dir)
	if value.Known() && catalog.Words("command-variables").Has(name) {
		l.Inner(value.Text, st.Child(nil), shell.Stream{})
	}
}

// harmlessSetting reports whether programs can be given the variable without a change in what they run or reach.
func (l *line) harmlessSetting(name string, value shell.Word) bool {
	if !value.Known() {
		return value.Numeric() && !l.SteersShell(name)
	}
	upper := strings.ToUpper(name)
	switch {
	case catalog.Words("harmless-settings").Has(name + "=" + value.Text):
		return true
	case catalog.Words("harmless-variables").Has(name):
		return shell.ConsistsOf(value.Text, "_-.,:=*+/ ") && !strings.Contains(value.Text, "..") && !strings.HasPrefix(value.Text, "/")
	case name == "PYTHONPATH" || name == "NODE_PATH":
		// The project's own code is what its tests run anyway.
		return shell.ConsistsOf(value.Text, "_-./:") && !strings.Contains(value.Text, "..") &&
			!slices.ContainsFunc(strings.Split(value.Text, ":"), func(dir string) bool { return strings.HasPrefix(dir, "/") && !l.InProject(dir) })
	case name == "DJANGO_SETTINGS_MODULE":
		return shell.ConsistsOf(value.Text, "_.") && slices.ContainsFunc(nameWords(value.Text), func(w string) bool { return w == "test" || w == "testing" }) && !isRisky(nameWords(value.Text))
	case catalog.Words("option-variables").Has(name):
		for option := range strings.FieldsSeq(value.Text) {
			if !catalog.Words("harmless-options").Has(option) || !shell.ConsistsOf(option, "_-=.") {
				return false
			}
		}
		return true
	case l.SteersShell(name) || catalog.Words("steering-names").Has(upper):
		return false
	}
	// An unknown variable may be a switch or hold a plain word, but no path, address, option or program.
	return shell.ConsistsOf(value.Text, "_-") && !strings.HasPrefix(value.Text, "-") && !catalog.Words("live-settings").Has(strings.ToLower(value.Text)) &&
		(catalog.Program(value.Text) == nil || value.Text == "true" || value.Text == "false" || value.Text == "test" || value.Text == "yes")
}
