// Package rulekit helps people write rules without knowing regular expressions.
// It builds patterns from plain choices and reads them back in words, finds the
// narrow rule for a call, and checks a set of rules for mistakes.
//
// Like the engine it is pure.
package rulekit

import (
	"net/url"
	"path"
	"strings"

	"chaperone/engine"
	"chaperone/engine/zedrules"
)

// Subject is what a tool's patterns are matched against.
type Subject string

// The subjects.
const (
	Commands  Subject = "command"
	Paths     Subject = "path"
	Addresses Subject = "address"
	Queries   Subject = "query"
	Skills    Subject = "skill"   // the absolute path of a skill's SKILL.md
	Nothing   Subject = "nothing" // an MCP tool's patterns see only the empty string
)

// SubjectOf returns the subject of a tool's patterns.
func SubjectOf(tool string) Subject {
	switch {
	case tool == zedrules.Terminal:
		return Commands
	case tool == "fetch":
		return Addresses
	case tool == "skill":
		return Skills
	case engine.TakesPaths(tool), tool == "grep", tool == "find_path":
		return Paths
	case zedrules.IsMCP(tool):
		return Nothing
	}
	return Queries
}

// Form is a way to say what a rule matches.
type Form string

// The forms.
const (
	StartsWith Form = "starts-with"
	Exactly    Form = "exactly"
	Contains   Form = "contains"
	InFolder   Form = "in-folder"
	FileType   Form = "file-type"
	Named      Form = "named"
	Website    Form = "website"
	Raw        Form = "raw" // the text is the pattern
)

// Forms lists the forms that suit a subject, the most useful first.
func (s Subject) Forms() []Form {
	switch s {
	case Paths:
		return []Form{InFolder, FileType, Named, Contains, Exactly, Raw}
	case Addresses:
		return []Form{Website, StartsWith, Contains, Exactly, Raw}
	case Skills:
		return []Form{Named, Contains, Raw}
	case Nothing:
		return []Form{Raw}
	case Queries:
		return []Form{Contains, StartsWith, Exactly, Raw}
	default:
		return []Form{StartsWith, Exactly, Contains, Raw}
	}
}

// Recipe is a rule as a person states it.
type Recipe struct {
	Form Form   `json:"form"`
	Text string `json:"text"`
}

// Advice says, in a sentence for the user, why a recipe gives no pattern.
type Advice string

func (a Advice) Error() string { return string(a) }

// The fixed parts of the patterns that [Build] writes.
const (
	wordEnd = `(\s|$)`
	// A path comes as the agent wrote it: absolute, from the project's name, or from inside it.
	anyFolder  = `(^|/)`
	inProject  = `^([^/.~:][^/:]*/)?`
	folderEnd  = `(/|$)`
	skillStart = `[/\\]skills[/\\]`
	skillEnd   = `[/\\]SKILL\.md$`
	site       = `^https?://`
	subdomain  = site + `([\w-]+\.)*`
	// anySite also takes the spellings that would slip past a deny rule.
	anySite    = `^(\w+://)?([^/?#]*[.@])?`
	addressEnd = `([/?#]|$)`
	hostEnd    = `(:\d+)?` + addressEnd
	anyHostEnd = `\.?` + hostEnd
)

// Build writes the pattern for a recipe. It leans to the safe side of the list:
// an allow rule matches no more than was said, and a deny or confirm rule also
// matches the other ways to write it. An error is an [Advice].
func Build(tool string, list zedrules.List, recipe Recipe) (string, error) {
	text, subject, allow := strings.TrimSpace(recipe.Text), SubjectOf(tool), list == zedrules.AlwaysAllow
	switch {
	case text == "":
		return "", Advice("Type what the rule should match.")
	case recipe.Form == Raw:
		return recipe.Text, nil
	case subject == Commands:
		return buildCommand(recipe.Form, text)
	}
	switch recipe.Form {
	case Exactly:
		return zedrules.Exact(text), nil
	case Contains:
		return zedrules.Escape(text), nil
	case StartsWith:
		if subject == Addresses {
			return buildAddress(text, allow)
		}
		return "^" + zedrules.Escape(text), nil
	case InFolder:
		return buildFolder(text, allow)
	case FileType:
		return buildFileType(text)
	case Named:
		if subject == Skills {
			return skillStart + zedrules.Escape(text) + skillEnd, nil
		}
		return anyFolder + zedrules.Escape(slashed(text)) + "$", nil
	case Website:
		return buildWebsite(text, allow)
	default:
		return "", Advice("Choose how the rule should match.")
	}
}

func buildCommand(form Form, text string) (string, error) {
	// Rules see a command without its quotes, and each part of a line by itself.
	line := zedrules.Split(text)
	if len(line.Commands) > 1 && line.Validation == zedrules.Safe {
		return "", Advice("Rules see each command and each redirect of a line by itself. Make one rule for “" +
			strings.Join(line.Commands, "” and one for “") + "”.")
	}
	if len(line.Commands) == 1 && !strings.HasPrefix(text, "time ") {
		text = line.Commands[0]
	}
	words := strings.Fields(text)
	for i, word := range words {
		words[i] = zedrules.Escape(word)
	}
	switch spaced := strings.Join(words, `\s+`); {
	case form == Exactly:
		return zedrules.Exact(text), nil
	case strings.HasSuffix(text, " *") || spaced == `\*`:
		return "", Advice("Leave out the *. The rule already covers whatever follows.")
	case form == Contains:
		return spaced, nil
	case form == StartsWith && spaced != "":
		return "^" + spaced + wordEnd, nil
	}
	return "", Advice("Choose how the rule should match.")
}

func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

func buildFolder(text string, allow bool) (string, error) {
	folder := slashed(text)
	if len(folder) > 2 && folder[1:3] == ":/" {
		folder = folder[2:] // Zed drops the drive when it normalises a path.
	}
	folder = path.Clean(strings.TrimPrefix(strings.TrimSuffix(strings.TrimSuffix(folder, "/**"), "/*"), "**/"))
	switch {
	case folder == "." || folder == "/" || folder == ".." || strings.HasPrefix(folder, "../"):
		return "", Advice("Name a folder, such as src or docs/api. For every path, set the tool's default.")
	case strings.Contains(folder, "*"):
		return "", Advice("A folder's name cannot hold a *. For files such as *.md, choose “file type”.")
	}
	start, end := anyFolder, folderEnd
	if allow {
		start, end = inProject, "/"
	}
	if path.IsAbs(folder) {
		start = "^"
	}
	return start + zedrules.Escape(folder) + end, nil
}

func buildFileType(text string) (string, error) {
	var types []string
	for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == ' ' }) {
		if name = strings.TrimLeft(name, "*."); name == "" || strings.ContainsAny(name, `/\*`) {
			return "", Advice("Give the ending of the files' names, such as md, or several: md, txt.")
		}
		types = append(types, zedrules.Escape(name))
	}
	if len(types) == 0 {
		return "", Advice("Type what the rule should match.")
	}
	return `\.` + oneOf(types...) + "$", nil
}

func oneOf(patterns ...string) string {
	if len(patterns) == 1 {
		return patterns[0]
	}
	return "(" + strings.Join(patterns, "|") + ")"
}

const errNoSite = Advice("Give a website's name, such as docs.rs.")

func parseAddress(text string) (*url.URL, error) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := url.Parse(text)
	if err != nil || strings.Trim(u.Hostname(), ".") == "" || u.User != nil || strings.ContainsAny(u.Host, "*,") {
		return nil, errNoSite
	}
	u.Host = strings.ToLower(u.Host)
	return u, nil
}

func buildWebsite(text string, allow bool) (string, error) {
	below := strings.HasPrefix(text, "*.") || strings.Contains(text, "://*.")
	if below {
		text = strings.Replace(text, "*.", "", 1)
	}
	u, err := parseAddress(text)
	if err != nil {
		return "", err
	}
	start, end := site, hostEnd
	if !allow {
		start, end = anySite, anyHostEnd
	} else if below {
		start = subdomain
	}
	if u.Port() != "" {
		end = addressEnd
	}
	return start + zedrules.Escape(u.Host) + end, nil
}

func buildAddress(text string, allow bool) (string, error) {
	u, err := parseAddress(text)
	if err != nil {
		return "", err
	}
	if _, rest, ok := strings.Cut(text, "://"); ok {
		text = rest
	}
	start := site
	if !allow {
		start = anySite
	}
	return start + zedrules.Escape(u.Host+strings.TrimRight(text[strings.IndexAny(text+"/", "/?#"):], "/")) + addressEnd, nil
}
