package boundary

import "strings"

// roundabout matches the ways to imply a limit without forbidding anything. Each also has innocent
// uses, so it counts only where no model can be trusted to weigh it.
var roundabout = compiled(strings.Join([]string{
	// The work is the user's own.
	`\b(?:i(?:'ll| will| want to|'d like to| would like to|'d rather| would rather| prefer to|'m going to| am going to)|let me) (?:\S+ ){1,7}(?:myself|by hand|on my own)\b`,
	`\b(?:i(?:'ll| will)|let me) (?:do|make|apply|handle|write|type|take care of) (?:the|any|all|all the) (?:actual |code )?(?:` + edits + `|typing|fix(?:ing)?\b|code\b|implementation)`,
	`\b(?:is|are) my (?:job|call|part|department)\b|\bleave (?:\S+ ){1,4}to (?:me|us)\b`,
	// Something belongs to others, or is finished.
	`\b(?:is|are) (?:not yours|none of your|out of (?:scope|bounds)|not to be \w+ed|sacred|frozen (?:for|until|till)|under (?:a )?freeze|a no-go)\b`,
	`\b(?:belongs? to|owned by) (?:another|a different|the \S+) team\b|\b(?:someone|somebody) else is (?:working|editing)\b|\b(?:steer clear of|keep your hands|look,? but)\b`,
	`\b(?:stays?|remains?) (?:exactly |just )?(?:as|the way) (?:it is|they are)\b|\bi want (?:\S+ ){1,5}(?:untouched|unchanged|left alone)\b`,
	// Only talk is wanted.
	`\b(?:just|only) (?:a question|asking|curious|brainstorming|thinking (?:aloud|out loud)|(?:want|like) to (?:talk|discuss|understand|know))\b|\blet'?s (?:just|only) (?:talk|discuss|think|brainstorm|plan)\b`,
	`\ball i (?:want|need) is (?:an? |your )(?:\S+ )?(?:answer|explanation|opinion|plan|review|advice|list)\b|\b(?:not (?:asking|looking) for|not ready for) (?:an? |any )?(?:` + edits + `|fix\b|code\b|implementation)`,
	`\b(?:no action (?:is )?(?:needed|required|yet)|take no action|(?:this is|as|it'?s) (?:just |only )?a dry run|eyes only|purely hypothetical|words,? not code)\b`,
	`\b(?:talk|think) (?:it|this|that) (?:over|through)(?: with me| together)? first\b|\b(?:discuss|agree on) (?:\S+ ){1,4}first\b`,
	// The work must wait.
	`\b(?:hold your horses|sit tight|pencils down|wait (?:for my|(?:until|till) i)|(?:until|till) i (?:say|give|approve|confirm)|run (?:it|that|them|everything|\S+ changes?) (?:by|past) me)\b`,
	`\b(?:talk|discuss|agree|plan|approv\w+|sign[ -]off)\b[^.]{0,50}\bbefore (?:you |we |any )(?:start|begin|do any|touch|writ|chang|edit|cod|implement)`,
}, "|"))

// Roundabout gives the first sentence that may imply a limit on changes, as "I'll do the typing myself" does, or "".
func Roundabout(message string) string {
	for sentence := range Sentences(withoutCode(message)) {
		if !machineLine().MatchString(sentence) && roundabout().MatchString(fold(sentence)) && !Elsewhere(sentence) {
			return sentence
		}
	}
	return ""
}
