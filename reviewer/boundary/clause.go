package boundary

import (
	"regexp"
	"strings"
)

const ending = `(?:e|y|ing|ying|ting|ning|ping)?\b ?`

// verbs says what each verb does. The first that fits counts.
var verbs = []struct {
	acts Acts
	verb func() *regexp.Regexp
}{
	{Commits, compiled(`^(?:(?:git |run git |auto-?)?(?:commit|amend)` + ending + `|(?:mak|creat|do)(?:e|ing)? (?:a |any |the |new |more |git )*commits?\b ?)`)},
	{Pushes, compiled(`^(?:(?:git |run git |force[ -])?push` + ending + `|(?:open|creat)(?:e|ing)? (?:a |any |the )?(?:prs?|pull requests?)\b ?)`)},
	{Releases, compiled(`^(?:deploy|publish|releas)` + ending)},
	{Installs, compiled(`^(?:(?:run )?(?:npm |pip )?install` + ending + `|add(?:ing)? (?:a |any |new |more |extra )*(?:dependenc(?:y|ies)|deps|packages|libraries)\b ?)`)},
	{Network, compiled(`^(?:(?:us|access|touch|hit|search|brows|connect to)` + ending + `the (?:network|internet|web)\b ?|go(?:ing)? online\b ?|(?:download|fetch)` + ending + `|mak(?:e|ing) (?:any )?(?:network|web|http) (?:calls|requests)\b ?)`)},
	{Builds, compiled(`^(?:run|rerun|execut|build|rebuild|compil|test)` + ending)},
	{Deletions, compiled(`^(?:delet|remov)` + ending)},
	{Edits, compiled(`^(?:(?:mak|do)(?:e|ing)? (?:any |more |further |code |file |source )*(?:changes?|edits?|modifications?)\b ?|` +
		`(?:chang|edit|modif|touch|alter|writ|rewrit|overwrit|creat|add|renam|mov|refactor|reformat|fix|implement|appl|updat|cod|patch|mess|do)` + ending + `)`)},
}

func verbOf(item string) (acts Acts, object string) {
	for _, v := range verbs {
		if m := v.verb().FindStringIndex(item); m != nil {
			if strings.HasPrefix(item, "do ") && !strings.HasPrefix(item, "do any") && v.acts == Edits {
				break // "don't do that" points at something else
			}
			return v.acts, item[m[1]:]
		}
	}
	return 0, item
}

var (
	clauseEnd = compiled(`[;()—–!?]|: | -+ |\.+$| (?:but|because|since|so|then|until|unless|before|while|as|without|just|only)\b`)
	joint     = compiled(`,? (?:or|nor|and) |, ?`)
	// padding says when or how, and leaves the scope as it is.
	padding = compiled(`(?:(?:^| )(?:yet|for now|for the moment|right now|now|today|please|at all|again|either|though|here|yourself|automatically|first|anymore|in any way|this time))+$`)
	// anything is an object that narrows nothing.
	anything   = compiled(`^(?:|anything|everything|a thing|(?:(?:any|the|my|your|these|those|this|a|a single|of|in|to) )*(?:files?|code|source|codebase|repo|repository|project|changes?|work|packages|dependencies))$`)
	pronoun    = compiled(`^(?:it|this|that|them)$`)
	anyBuild   = compiled(`^(?:(?:the|any|all|all the) )?(?:tests?|builds?|test suite|commands)$`)
	allBut     = compiled(`^(?:anything |(?:any )?(?:other )?files? )?outside `)
	listed     = compiled(`^(?:the|my|our|any) \S+(?: \S+)?$|^\S+$`)
	nounPhrase = compiled(`^(?:the|my|our|any\w*|all|every\w*|other|its|their) `)
	// someFiles and partEdit are the objects and verbs with which a limit is on less than every edit.
	someFiles = compiled(`\b(?:this|these|those|the|my|your) files?$|packages$|dependencies$`)
	partEdit  = compiled(`^(?:refactor|renam|mov|reformat|creat|add|rewrit|overwrit)`)
	aside     = wordSet(`please thanks ok okay though yet`)
	// doing holds the verbs whose "it" is the task at hand, and not one thing.
	doing = compiled(`^(?:implement|fix|appl)`)
)

// forbidden reads what follows "don't": verbs with their objects, as in "commit, push or touch
// the tests and docs". It returns how much of the text that took, and nothing if no known verb comes first.
func forbidden(text string) (found []Boundary, size int) {
	if m := clauseEnd().FindStringIndex(text); m != nil {
		text = text[:m[0]]
	}
	lastOr := max(strings.LastIndex(text, " or "), strings.LastIndex(text, " nor "))
	var acts Acts
	var outside bool
	start, before := 0, ""
	for _, m := range append(joint().FindAllStringIndex(text, -1), []int{len(text), len(text)}) {
		item := padding().ReplaceAllString(strings.TrimSpace(text[start:m[0]]), "")
		verb, object := verbOf(item)
		// After a comma or "and", the list may be over: "don't commit, fix the tests".
		sure := start == 0 || start <= lastOr+len(" nor ") && lastOr >= 0
		if start > 0 && acts&(Edits|Deletions) != 0 && pathNamed(item) != "" {
			verb, object, sure = 0, item, true
		}
		switch {
		case start == 0 && verb == 0:
			return nil, 0
		case start > 0 && (item == "" || aside()[item]):
			return found, size
		case !sure && verb&(Edits|Deletions|Builds) != 0 && object != "" && before == "and":
			// "Don't commit and change the tests" may forbid the second as well as order it.
			b := scoped(verb, object, false)
			b.Unclear, b.whole = true, false
			return append(found, b), size
		case !sure && verb != 0 && (verb&(Edits|Deletions|Builds) != 0 && object != "" || before == "," && !anything().MatchString(object)):
			return found, size
		case !sure && verb == 0 && !listed().MatchString(item) && (before == "," || !nounPhrase().MatchString(item)):
			return found, size
		case verb != 0:
			acts, outside = verb, false
		case acts&(Edits|Deletions) == 0 && startsWithChange().MatchString(item):
			found = append(found, Unknown(""))
		}
		if allBut().MatchString(object) {
			object, outside = allBut().ReplaceAllString(object, ""), true
		}
		if doing().MatchString(item) && pronoun().MatchString(object) {
			object = ""
		}
		b := scoped(acts, object, outside)
		if b.whole && partEdit().MatchString(item) {
			b = someEdits
		}
		found, size = append(found, b), m[0]
		start, before = m[1], strings.TrimSpace(text[m[0]:m[1]])
	}
	return found, size
}

var startsWithChange = compiled(`^` + change)

// someEdits is a limit on edits that does not say in which files.
var someEdits = Boundary{Scope: Scope{Acts: Edits | Deletions, Unclear: true}}

// scoped gives the limit that forbids acts on an object, or on all but that.
func scoped(acts Acts, object string, outside bool) Boundary {
	general := !outside && anything().MatchString(object)
	switch {
	case acts == Edits && general && !someFiles().MatchString(object):
		return limitOn(changes)
	case acts == Deletions && general:
		return limitOn(acts)
	case acts == Edits || acts == Deletions:
		if name := pathNamed(object); name != "" {
			return Boundary{Scope: Scope{Acts: acts | Deletions, Paths: []string{name}, AllBut: outside}}
		}
		return someEdits
	case acts == Builds && !general && !anyBuild().MatchString(object):
		return Boundary{Scope: Scope{Acts: Builds | Installs, Unclear: true}}
	}
	b := limitOn(acts)
	b.narrow = acts != Builds && !general && !pronoun().MatchString(object)
	return b
}
