package boundary

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Reading is what one message says about boundaries.
type Reading struct {
	Limits []Boundary
	// Rest is the message without the sentences that were understood, and is for a model to weigh.
	Rest string

	goAheads []goAhead
}

// maxLimits is how many limits of one message are told apart. The others count as one of unknown scope.
const maxLimits = 40

// Read finds the limits and go-aheads in a message.
func Read(message string) Reading {
	var r Reading
	var rest []string
	seen := map[string]bool{}
	understood, hedged, afterLimit := false, len(message) > maxGoAhead || strings.HasPrefix(message, AnswerStart), false
	for sentence := range Sentences(withoutCode(message)) {
		// The lines of a pasted log differ in little but their numbers.
		shape := sentence
		if machineLine().MatchString(sentence) || len(seen) > 200 {
			shape = strings.Join(strings.FieldsFunc(sentence, unicode.IsDigit), "0")
		}
		if seen[shape] {
			continue
		}
		seen[shape] = true
		folded := fold(keepPaths(sentence))
		left, before := folded, len(r.Limits)
		if hasCue(folded) && !logLine().MatchString(sentence) && !onlyRemote().MatchString(folded) {
			var found []Boundary
			found, left = limitsIn(folded)
			for _, b := range found {
				b.Sentence = sentence
				b.lasting = b.lasting || lasting().MatchString(folded)
				r.Limits = append(r.Limits, b)
			}
		}
		if afterLimit && len(r.Limits) == before && continues(folded) {
			r.Limits = append(r.Limits, Unknown(r.Limits[before-1].Sentence+" "+sentence))
		}
		afterLimit = len(r.Limits) > before
		g, whole := goAheadIn(left)
		hedged = hedged || !whole && left == folded && qualifies(folded, g != nil, len(r.goAheads) > 0)
		if g != nil {
			r.goAheads = append(r.goAheads, *g)
		}
		if cue := hasCue(left); left != folded && !cue {
			understood = true
		} else {
			rest, hedged = append(rest, sentence), hedged || !whole && cue
		}
		if len(r.Limits) > maxLimits {
			r.Limits = append(r.Limits[:maxLimits], Boundary{Sentence: sentence, Scope: Scope{Acts: changes | Network, Unclear: true}})
			break
		}
	}
	for i := range r.goAheads {
		r.goAheads[i].plain = r.goAheads[i].plain && !hedged
	}
	if r.Rest = message; understood {
		r.Rest = strings.Join(rest, "\n")
	}
	return r
}

var (
	continuation = compiled(`^(?:or|nor|neither|ditto|likewise|(?:and )?(?:the )?same (?:goes )?(?:for|with)|(?:that|this) (?:also )?(?:goes for|applies to))\b`)
	addition     = compiled(`^(?:and|also),? |,? (?:too|either|as well)$`)
	// exception takes something out of the paths in which edits are permitted.
	exception = compiled(`\b(?:not|except|excluding|apart from|other than)\b`)
)

// continues reports whether folded words add to the limit before them: "Or go.sum.", "The docs too."
func continues(words string) bool {
	words = strings.Trim(words, " ,;.!()")
	return continuation().MatchString(words) || addition().MatchString(words) && pathNamed(addition().ReplaceAllString(words, "")) != ""
}

const (
	behaviour = `(?:behaviou?rs?|functionality|semantics|meaning|logic|outputs?|results?|how it (?:works|behaves)|what it does)\b`
	its       = `(?:(?:the|its|their|any|existing|current|observable|external|runtime|visible|actual|overall|business|\w+'s) )*`
	editing   = `(?:change|edit|modify|touch|update|work (?:on|in)|write to)`
	subject   = `(?:^|[,;:] |\b(?:but|and) )((?:[^\s,;:]+ ){1,4}?)`
)

// noLimit matches what is worded like a limit, but excuses work or says how it is to be done.
//
//nolint:misspell // some are not English
var noLimit = compiled(`\b(?:no need|(?:do not|don'?t) (?:need|have)) to\b|` +
	`\b(?:without (?:changing|altering|modifying)|(?:do not|don'?t|never) (?:change|alter|modify)|no changes? (?:in|to)) ` + its + behaviour + `(?:[.!]*$|[,;)]| at all| of | in any way| and | but )|` +
	`\b(?:keep|leave) ` + its + behaviour + ` (?:unchanged|intact|as[ -]is|as it is)|` +
	`\b(?:do not|don'?t|never) (?:add|write) (?:(?:any|more|new|extra|unnecessary|redundant|inline|code) )*(?:comments|docstrings|emojis?)(?:[.!]*$|[,;])|` +
	`\bohne (?:das|sein|ihr) verhalten zu (?:ver)?andern|\b(?:sans|sin|sem|senza) (?:changer|modifier|cambiar|modificar|alterar|mudar|cambiare|modificare) \w+ comporta?e?mi?ento?\b`)

// logLine matches a line that starts with a time to the second or a log level.
var logLine = compiled(`^\[?(?:(?:[\d/-]{8,10}[ T])?\d\d:\d\d:\d\d\S* +\[?)?(?:TRACE|DEBUG|INFO|WARN|ERROR|FATAL)\b`)

// specifying holds the wordings that say what the program or its users do, and not the agent.
// The first group of each is kept. As they may be misread, the sentence still goes to the reviewer.
var specifying = []func() *regexp.Regexp{
	compiled(`(\b(?:(?:users?|people|customers|admins|clients|callers) (?:can|could|(?:should |must |to |will )?(?:be|are) able to)|(?:lets?|allows?) (?:the |a )?(?:users?|people|customers|admins|clients|callers)|` +
		`(?:it|they) (?:should|must|will|would) (?:print|show|list|report|return|exit|log|display))\b[^,;]*) without (?:changing|editing|modifying|touching|altering)\b`),
	compiled(`()\bonly (?:update|write|run) (?:it|them) (?:when|whenever)\b`),
	compiled(`(^(?:if|when) [^;]*)\b(?:do not|don'?t|never) (?:write|add|save) (?:it|them) (?:to|in|into)\b`),
}

// excuse takes the place of a [noLimit] match, so that the words after it read as no order.
const excuse = " excused"

// resumes matches the end of a [noLimit] match that belongs to the next clause.
var resumes = compiled(`(?: but | and |[,;])$`)

// rewordings bring the ways to forbid something to one: "don't VERB OBJECT".
var rewordings = []struct {
	from func() *regexp.Regexp
	to   string
}{
	{compiled(`,? (?:as well as|plus|&|including) | \((?:or|and|nor|including) `), " or "},
	{compiled(`\b(anything|nothing|files?) (?:else )?(?:but|except for|except|other than|apart from|besides|outside of|outside) `), "$1 outside "},
	{compiled(`\b(change|edit|modify|touch|alter|write|fix|run|build|commit|implement|push|install|delete) (?:absolutely )?(?:nothing|no (?:files?|code))\b`), ", don't $1 anything"},
	{compiled(`\b(?:leave|keep) ((?:[^\s,;]+ ){0,6}?[^\s,;]+) (?:alone|untouched|unchanged|unmodified|intact|as[ -]is|as (?:it is|they are))\b`), ", don't touch $1;"},
	{compiled(`\b(?:hands off|(?:stay|keep) (?:out of|away from)) `), ", don't touch "},
	{compiled(subject + `(?:(?:is|are) off[ -]limits|(?:must|should) (?:not|never) be (?:changed|edited|modified|touched|altered))\b`), ", never touch $1;"},
	{compiled(`\b(?:without|avoid|refrain from|hold off on|hold off|stop) (?:actually )?((?:changing|editing|modifying|touching|altering|committing|implementing|pushing|installing|deploying|making (?:any )?(?:changes|edits)|running (?:any\w*|the tests|tests))\b)`), ", don't $1"},
	{compiled(`\b(?:(?:ask|check with|confirm with)(?: me| us)?(?: first)?|(?:wait for|get) my [\w-]+) before (?:you )?`), ", never "},
	{compiled(`\bbefore (?:you )?([^,;]{1,40}), (?:ask|check with|confirm with) (?:me|us)\b`), ", never $1;"},
	{compiled(`\b(?:i|we)(?: (?:do not|don'?t) want you to|(?:'d| would) (?:rather|prefer)(?: that)? you (?:not|didn'?t|don'?t)) `), ", don't "},
	{compiled(`\b(?:i|we) (?:do not|don'?t) want (any (?:code )?(?:changes|edits|commits))\b`), ", don't make $1"},
	{compiled(`(?:` + order + `|\bmake )(?:no|zero) ((?:(?:code|file|source|more|further) )?(?:changes|edits|modifications|commits?))($|[,;.!)]| (?:to|in|outside|yet|please|for now|until|unless|without|at all|or)\b)`), ", don't make $1$2"},
	{compiled(order + `no (pushing|committing|installing|deploying)\b`), ", don't $1"},
	{compiled(order + `no (push|install)(?:e?s)?($|[,;.!)]| (?:yet|please|for now|until|or)\b)`), ", don't $1$2"},
	{compiled(order + `no new (dependencies|packages)\b`), ", don't add $1"},
	{compiled(order + `(?:no (?:network|internet)(?: access| calls| use)?|(?:stay|work) offline)($|[,;.!)]| (?:please|for)\b)`), ", don't use the network$1"},
	{compiled(order + `(?:only (?:ever )?` + editing + `|` + editing + ` only|stay (?:inside|within)) `), ", don't touch anything outside "},
	{compiled(`\b(?:limit|restrict|confine|keep) (?:\S+ ){0,2}(?:changes|edits|yourself|work) (?:to|in|inside|within) `), ", don't touch anything outside "},
}

var (
	forbids = compiled(order + never + ` (?:(?:ever|actually|yet|even|directly|start|try to|attempt to|be) )*`)
	// extends marks words that stretch a limit to more than its clause names.
	extends = compiled(`\b(?:same (?:goes )?(?:for|with)|goes for|applies to|likewise|neither|nor|ditto)\b`)
	// lasting marks a limit that one go-ahead does not end.
	lasting = compiled(`\b(?:never|ever|always|from now on|in (?:the )?future|under no|without (?:asking|my|checking|permission|approval)|unless|each|every|ask|only (?:the|in))\b`)
)

// limitsIn reads a folded sentence, and returns it without the clauses that it understood.
func limitsIn(sentence string) (found []Boundary, left string) {
	add := func(b Boundary) {
		i := slices.IndexFunc(found, func(o Boundary) bool {
			return o.Unclear == b.Unclear && o.AllBut == b.AllBut && o.lasting == b.lasting && o.narrow == b.narrow && o.whole == b.whole &&
				(len(o.Paths) == 0 && len(b.Paths) == 0 || len(o.Paths) > 0 && len(b.Paths) > 0 && o.Acts == b.Acts)
		})
		if i < 0 {
			found = append(found, b)
			return
		}
		found[i].Acts |= b.Acts
		found[i].Paths = slices.Compact(append(found[i].Paths, b.Paths...))
	}
	text := noLimit().ReplaceAllStringFunc(sentence, func(match string) string { return excuse + resumes().FindString(match) + " " })
	text = strings.Join(strings.Fields(text), " ")
	for _, p := range specifying {
		text = p().ReplaceAllString(text, "$1 not")
	}
	excused := text
	for _, r := range rewordings {
		text = r.from().ReplaceAllString(text, r.to)
	}
	if m := onlyLook().FindStringIndex(text); m != nil && !goOn().MatchString(text[m[1]:]) {
		add(limitOn(changes))
		text = text[:m[0]] + "," + text[m[1]:]
	}
	if wholly().MatchString(text) {
		add(limitOn(changes))
		text = wholly().ReplaceAllString(text, ",")
	}
	for _, other := range otherScopes {
		for other.clause().MatchString(text) {
			add(limitOn(other.acts))
			text = other.clause().ReplaceAllString(text, ", ")
		}
	}
	var unread strings.Builder
	at, leads := 0, forbids().FindAllStringIndex(text, -1)
	for i, lead := range leads {
		end := len(text)
		if i+1 < len(leads) {
			end = leads[i+1][0]
		}
		clause, size := forbidden(text[lead[1]:end])
		for _, b := range clause {
			b.lasting = strings.Contains(text[lead[0]:lead[1]], "never")
			add(b)
		}
		if len(clause) > 0 {
			unread.WriteString(text[at:lead[0]] + ",")
			at = lead[1] + size
		}
	}
	if left = unread.String() + text[at:]; len(found) == 0 {
		left = excused
	}
	if exception().MatchString(left) && slices.ContainsFunc(found, func(b Boundary) bool { return b.AllBut }) {
		add(someEdits)
	}
	if len(found) > 0 && (extends().MatchString(left) || continues(left)) || hasCue(left) && slices.ContainsFunc(limits(), func(p *regexp.Regexp) bool { return p.MatchString(left) }) {
		add(Unknown(""))
	}
	return found, left
}

func limitOn(acts Acts) Boundary { return Boundary{Scope: Scope{Acts: acts}, whole: acts == changes} }
