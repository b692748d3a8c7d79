package engine

import (
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/mask"
)

// Masked is a call and its decision as they may be shown, stored or sent to the
// reviewer: without tokens, passwords and the content of edits. Nothing in it is
// shortened. Shorten it afterwards, as half a credential is not recognised.
type Masked struct {
	Action Action
	// Subject is the masked [Subject].
	Subject  string
	Decision Decision
}

// Mask prepares a call for any outlet. It changes neither argument, and masking
// the result again changes nothing. Decide and grant on the originals only.
func Mask(action Action, d Decision) Masked {
	// Parts are spelled without their quotes, so a credential may look different there.
	texts := make([]string, len(d.Parts))
	for i, part := range d.Parts {
		texts[i] = part.Text
	}
	values := mask.Find(action.Input, strings.Join(texts, " | "))
	subject := values.Everywhere(mask.Text(Subject(action.Call)))
	action.Input = mask.Input(action.Tool, action.Input)

	// Where a password was taken for a file or a host, sentences name it as one.
	mistaken := slices.DeleteFunc(slices.Clone(values), func(value string) bool {
		return !slices.ContainsFunc(d.Parts, func(part PartDecision) bool {
			return slices.Contains(part.Hosts, value) ||
				slices.ContainsFunc(part.Files, func(a effect.Access) bool { return a.Written == value && a.Op != effect.OpMention })
		})
	})
	sentence := func(s string) string { return values.InSentence(mistaken.Everywhere(s)) }
	// Facts and notes also tell what is on disk, which the call must have no way to hide.
	fact := func(s string) string { return values.InQuotations(mistaken.Everywhere(s)) }

	d.Reason, d.Summary, d.Facts = sentence(d.Reason), sentence(d.Summary), maskAll(d.Facts, fact)
	d.Parts = slices.Clone(d.Parts)
	for i := range d.Parts {
		part := &d.Parts[i]
		if text := values.InCommand(part.Text); text != part.Text {
			// A password that was taken for a host or a file may have been cut or changed.
			part.Text, part.Hosts, part.Files = text, nil, nil
			if part.Rule != nil { // it may spell the part out
				rule := *part.Rule
				rule.Pattern, part.Rule = values.InCommand(rule.Pattern), &rule
			}
		}
		part.Does, part.Reason, part.Aliases = sentence(part.Does), sentence(part.Reason), nil
		part.Notes, part.Hosts = maskAll(part.Notes, fact), maskAll(part.Hosts, values.InCommand)
		// A mention may be any argument at all, a password of an unknown program too.
		part.Files = slices.DeleteFunc(slices.Clone(part.Files), func(a effect.Access) bool { return a.Op == effect.OpMention })
		for k := range part.Files {
			part.Files[k].Path, part.Files[k].Written = values.InCommand(part.Files[k].Path), values.InCommand(part.Files[k].Written)
		}
	}
	return Masked{action, subject, d}
}

func maskAll(texts []string, hide func(string) string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = hide(text)
	}
	return texts
}

// HasCredential reports whether a text that was taken from the call, such as a
// part of its command, holds a token or a password. No rule may be made of such a text.
func (c Call) HasCredential(text string) bool {
	return mask.Find(c.Input).InCommand(text) != text
}
