package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"chaperone/engine/effect"
)

var kindPhrases = map[effect.Kind]string{
	effect.Read:      "reading",
	effect.Edit:      "editing the project's files",
	effect.Build:     "building, testing and local git",
	effect.Command:   "other commands",
	effect.Destroy:   "losing what cannot be brought back",
	effect.Outside:   "changes outside the project",
	effect.Tool:      "MCP and unknown tools",
	effect.Contained: "running unknown code, contained",
	effect.Lookup:    "looking things up online",
	effect.Install:   "installing the project's dependencies",
	effect.Network:   "network use",
}

// tableReason explains a verdict by those of the kinds whose cell gives it.
func tableReason(mode Mode, verdict Verdict, kinds []effect.Kind) string {
	phrases := make([]string, 0, 4)
	for _, kind := range kinds {
		if mode.Cell(kind) == verdict && (kind != effect.Read || len(kinds) == 1 || verdict != Allow) {
			phrases = append(phrases, kindPhrases[kind])
		}
	}
	what := strings.Join(phrases, ", and ")
	switch verdict {
	case Allow:
		return mode.Title + " mode allows " + what + "."
	case Review:
		return mode.Title + " mode has the reviewer check " + what + "."
	case Ask:
		return mode.Title + " mode asks you about " + what + "."
	default:
		return mode.Title + " mode does not allow " + what + "."
	}
}

// Sentence gives a phrase a capital letter and a full stop.
func Sentence(phrase string) string {
	first, size := utf8.DecodeRuneInString(phrase)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + strings.TrimSuffix(phrase[size:], ".") + "."
}

// summary tells what the parts do. Of a long line it keeps the strictest parts,
// and says that there are more.
func summary(parts []PartDecision) string {
	const most = 3
	order := make([]int, 0, most)
	for i := range parts {
		order = append(order, i)
	}
	weight := func(i int) int {
		if kinds := parts[i].Kinds; kinds[len(kinds)-1] == effect.Read {
			return 2 * parts[i].Verdict.Strictness()
		}
		return 2*parts[i].Verdict.Strictness() + 1
	}
	if len(order) > most {
		slices.SortStableFunc(order, func(a, b int) int { return weight(b) - weight(a) })
		order = order[:most]
		slices.Sort(order)
	}
	phrases := make([]string, 0, most)
	for _, i := range order {
		if does := parts[i].Does; does != "" && !slices.Contains(phrases, does) {
			phrases = append(phrases, does)
		}
	}
	text := strings.Join(phrases, ", then ")
	switch more := len(parts) - len(order); {
	case more == 1:
		text += ", and takes 1 more step"
	case more > 1:
		text += fmt.Sprintf(", and takes %d more steps", more)
	}
	return Sentence(text)
}

// maxFileFacts bounds the facts about files, which would otherwise crowd a small model's prompt.
const maxFileFacts = 8

// checked gathers the facts that help a reviewer. They name files and never quote them.
func (j *judge) checked(parts []PartDecision) []string {
	var facts []string
	left := 0
	for _, part := range parts {
		for _, a := range part.Files {
			if !a.Op.Writes() || a.Op == effect.OpCreate || isStream(a.Path) {
				continue
			}
			if len(facts) == maxFileFacts {
				left++
			} else if fact := j.fileFact(a); !slices.Contains(facts, fact) {
				facts = append(facts, fact)
			}
		}
	}
	if left > 0 {
		facts = append(facts, fmt.Sprintf("%d more paths are changed.", left))
	}
	if len(j.roots) == 0 || j.action.Tool != toolTerminal {
		return facts
	}
	repo := j.repo(j.roots[0].real)
	if repo.Branch != "" {
		facts = append(facts, "The current branch is "+repo.Branch+".")
	}
	for _, name := range slices.Sorted(maps.Keys(repo.Remotes)) {
		facts = append(facts, "The remote "+name+" is "+repo.Remotes[name]+".")
	}
	return facts
}

func (j *judge) fileFact(a effect.Access) string {
	if a.Path == "" {
		return "What " + a.Written + " stands for cannot be told before the command runs."
	}
	resolved := j.realPath(a)
	name, where := j.show(resolved), "outside the project"
	if j.inProject(resolved) {
		where = "in the project"
	} else if j.inScratch(resolved) {
		where = "in the temp folder"
	}
	switch {
	case j.remote():
		return name + " is " + where + ", on another computer, and may hold content that is not committed to git."
	case !j.facts.Stat(resolved).Exists:
		return name + " is " + where + " and does not exist yet."
	case j.facts.Recoverable(resolved):
		return name + " is " + where + ", and git, a rebuild or this thread made all of it."
	}
	return name + " is " + where + " and holds content that is not committed to git."
}
