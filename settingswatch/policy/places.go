package policy

import (
	"regexp"
	"strings"

	"chaperone/engine"
	"chaperone/settingswatch/jsonc"
	"chaperone/settingswatch/zed"
)

// idleForms are ways to write a secret or a store that look right and match no file.
var idleForms = []struct {
	form     *regexp.Regexp
	why, fix string
}{
	{regexp.MustCompile(`^!`), "starts with !, but the list has no exceptions", "Remove it, and name only what is to be protected."},
	{regexp.MustCompile(`^(\$\{?[A-Za-z_]+\}?|%\w+%)([/\\]|$)|^\$env:`), "starts with a variable, which is not expanded", "Write the path out, or use ~ for your home folder."},
	{regexp.MustCompile(`^~\w[\w.-]*[/\\]`), "names a home folder by its user, which is not expanded", "Write the path out, or use ~/ for your own."},
	{regexp.MustCompile(`^\^|\w\$$|\.[*+]\\\.|\(.*\|.*\)`), "is a regular expression, where a file pattern is expected", "Write it as *.pem or folder/name."},
	{regexp.MustCompile(`[.*/]\S*\s*[,;]\s*\S*[.*/]`), "holds several names in one text", "Give each its own quotes."},
	{regexp.MustCompile(`^'.*'$|^".*"$`), "has quotes inside its quotes", "Remove the inner ones."},
	{regexp.MustCompile(`^\w\w+://`), "is an address, where a path is expected", "Write the path on this computer."},
	{regexp.MustCompile(`^\.?$`), "names nothing", "Name a file or a folder."},
}

var alternatives = regexp.MustCompile(`\{[^{}]*,[^{}]*\}`)

// IdlePlace says why an entry of secrets or artifact_stores protects nothing, and how to fix that. Both are empty for a sound one.
func IdlePlace(entry string) (why, fix string) {
	entry = alternatives.ReplaceAllString(strings.TrimSpace(entry), "x")
	for _, idle := range idleForms {
		if idle.form.MatchString(entry) {
			return idle.why, idle.fix
		}
	}
	return "", ""
}

// checkNotSecrets reports the marks that lift nothing.
func checkNotSecrets(r *jsonc.Report, list *jsonc.Node) {
	for _, entry := range list.Children() {
		file := strings.ReplaceAll(zed.MeantPath(entry.Text()), `\`, "/")
		switch why := (engine.Machine{Home: "~"}).StaysSecret(file); {
		case entry.Kind() != jsonc.String:
		case !fullPath.MatchString(file) || strings.Contains(file, "*") || strings.HasSuffix(file, "/"):
			r.Warn(entry, "Name one file in full, such as ~/projects/shop/.env.test.", "%.60q is not the full path of a file, so it has no effect.", entry.Text())
		case why != "":
			r.Warn(entry, "Remove it.", "%.60q %s, so it stays a secret.", entry.Text(), why)
		}
	}
}
