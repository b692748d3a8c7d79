package boundary

import (
	"slices"
	"strings"
)

// maxGoAhead is the longest message that lifts a boundary. A longer one may hold pasted words.
const maxGoAhead = 1000

// AnswerStart begins the text that stands for an answer to the agent's question. That
// text quotes the agent, who must not lift a boundary, so it can only put one in doubt.
const AnswerStart = "(In answer to "

// A goAhead is a sentence that may lift earlier limits.
type goAhead struct {
	// plain is false for words that only put a limit in doubt.
	plain bool
	// permits is true for "you can …", which also ends a limit that was meant to last.
	permits bool
	// general is true for one that names nothing: "yes, do it".
	general bool
	acts    Acts
	paths   []string
}

//nolint:misspell // some are not English
var (
	assent = compiled(`^(?:(?:yes|yeah|yep|yup|ok|okay|sure|alright|right|good|great|perfect|fine|agreed|thanks|lgtm|(?:sounds|looks) good|now|then|please|just|let'?s|and|` +
		`ja|oui|si|sim|vale|d'accord|bitte|tak|да|так|хорошо|好的|好|はい|네)(?:[ ,.!:;、-]+|$))+`)
	goAheadAnd = compiled(`^go ahead(?: and |, ?| with |$)`)
	permission = compiled(`^(?:you (?:can|may)|you(?:'re| are) (?:now )?(?:free|allowed) to|feel free to|it'?s (?:ok|okay|fine) to) (?:now )?(?:go ahead and )?`)
	doIt       = compiled(`^(?:do (?:it|that|this|so)|go for it|make it so|implement|(?:implement|apply|fix|make) (?:it|that|this|them|(?:the|that|this|those|these|your) (?:fix(?:es)?|changes?|edits?|plan|patch|suggestions?|bug))|` +
		`mach (?:das|es)|leg los|vas-y|fais-le|allez-y|hazlo|adelante|pode fazer|faca isso|fallo|procedi|doe (?:het|maar)|zrob to|делай|сделай это|роби|改吧|做吧|やってください|진행해 ?주세요)$`)
	// hedge marks a go-ahead that is a question, or holds only later or in part.
	hedge = compiled(`\?|^[>"“]|\b(?:not|never|no|if|when|once|after|before|until|unless|later|tomorrow|only|except|but|maybe|dont|cant|wont)\b|n't\b`)
	// inReply may ask for code in the answer, and not in a file.
	inReply = compiled(`\bwrite .*\bhere\b`)
	task    = compiled(order + `(?:go (?:ahead|on)|proceed|continue|do|make|` + change + `)`)
)

// qualifies reports whether a sentence that was not understood puts the go-aheads of its message in doubt. It may set
// a condition, or show that they are quoted. Only a further task is harmless, and a full statement that comes first.
func qualifies(sentence string, isTask, afterGoAhead bool) bool {
	statement := strings.HasSuffix(sentence, ".") || strings.HasSuffix(sentence, "!")
	return hedge().MatchString(sentence) || strings.HasSuffix(sentence, ":") || !isTask && (afterGoAhead || !statement)
}

// goAheadIn reads a folded sentence, less its limits. It reports whether all of it was understood.
func goAheadIn(sentence string) (g *goAhead, whole bool) {
	if len(sentence) > maxGoAhead {
		return nil, false
	}
	text := strings.TrimSuffix(strings.Trim(sentence, " ,;.!。"), " but")
	text = strings.Trim(text, " ,")
	rest := assent().ReplaceAllString(text, "")
	g = &goAhead{general: rest != text || task().MatchString(text)}
	if rest == "" {
		if text == "" {
			return nil, true
		}
		return g, true
	}
	if g.permits = permission().MatchString(rest); g.permits {
		rest = permission().ReplaceAllString(rest, "")
	}
	rest = strings.TrimRight(padding().ReplaceAllString(rest, ""), ",")
	general := rest == "go ahead"
	rest = goAheadAnd().ReplaceAllString(rest, "")
	g.plain = !hedge().MatchString(text) && !inReply().MatchString(text)
	for _, item := range joint().Split(rest, -1) {
		item = padding().ReplaceAllString(item, "")
		verb, object := verbOf(item)
		switch b := scoped(verb, object, false); {
		case item == "" || aside()[item]:
		case doIt().MatchString(item) || verb == Edits && b.whole && !partEdit().MatchString(item) && (g.permits || object != ""):
			general = true
		case verb == 0:
			g.plain = false
		case len(b.Paths) > 0:
			// A task that names a file may be meant as the one exception.
			g.paths, g.plain = append(g.paths, b.Paths...), g.plain && g.permits && verb == Edits && !partEdit().MatchString(item)
		case b.Unclear:
			g.plain = false
		default:
			// "Add a file" and "remove the code" are single tasks, and free no other edit or deletion.
			single := verb == Edits && partEdit().MatchString(item) || verb == Deletions && !g.permits
			g.acts, g.plain = g.acts|verb, g.plain && !b.narrow && !single
		}
	}
	if g.plain = g.plain && (general || rest != ""); g.plain {
		g.general = general
	}
	if !g.general && g.acts == 0 && len(g.paths) == 0 {
		return nil, false
	}
	return g, g.plain
}

// apply returns what a go-ahead leaves of an earlier boundary. With no acts left, it is lifted.
func (g goAhead) apply(b Boundary) Boundary {
	if b.Unclear || b.lasting && !g.permits {
		return b
	}
	named := func(name string) bool { return slices.Contains(g.paths, name) }
	switch {
	case len(b.Paths) > 0 && (b.AllBut || !g.plain):
		b.Doubted = b.Doubted || !b.AllBut && slices.ContainsFunc(b.Paths, named)
	case len(b.Paths) > 0:
		if b.Paths = slices.DeleteFunc(slices.Clone(b.Paths), named); len(b.Paths) == 0 {
			b.Acts = 0
		}
	case b.narrow:
	case g.plain && g.general && b.whole:
		b.Acts = 0
	case g.plain:
		b.Acts &^= g.acts
		b.Doubted = b.Doubted || g.general || b.whole && len(g.paths) > 0
	default:
		b.Doubted = b.Doubted || b.whole || b.Acts&g.acts != 0
	}
	return b
}
