package gateway

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"chaperone/app/gateway/wire"
	"chaperone/reviewer/boundary"
)

// What Zed itself puts in the user's place.
const (
	contextStart = "<context>"
	contextIntro = contextStart + "\nThe following items were attached"
	contextEnd   = "</context>"
	summaryStart = "The previous conversation was compacted."
	resumption   = "Continue where you left off"
	skillStart   = `<skill_content name="`
	skillEnd     = "</skill_content>"
	answerStart  = "The user selected: "
)

// mention is the link that stands for an attachment within a message.
var mention = regexp.MustCompile(`^\[@.*\]\(\S+\)$`)

// conversation is what the gateway learns from a request's messages.
type conversation struct {
	// said holds what was typed into the thread or answered to a question, oldest first.
	said []saying
	// summary is the text of the latest compaction, and retained the number of
	// sayings that Zed kept from before it.
	summary  string
	retained int
	// parts holds all text that came in the user's name, whoever wrote it.
	parts []string
	calls []pastCall
	// fresh is true if the request ends with the last of the sayings.
	fresh bool
}

type saying struct {
	text string
	// answer is true for an answer to the agent's question.
	answer bool
}

type pastCall struct {
	wire.Call
	// round counts the agent's replies with calls, from 0.
	round  int
	result wire.Result
	ended  bool
	// ambiguous is true if the result may be that of another call of the same tool.
	ambiguous bool
}

func readConversation(request *wire.Request) *conversation {
	c := &conversation{}
	var typed []string
	round, batch, answered := 0, 0, false
	for i := range request.Len() {
		m := request.Message(i)
		if m.Role == wire.Agent || len(m.Results) > 0 {
			c.readTyped(typed)
			typed = nil
		}
		if len(m.Calls) > 0 && answered {
			round, batch, answered = round+1, len(c.calls), false
		}
		for _, call := range m.Calls {
			c.calls = append(c.calls, pastCall{Call: call, round: round})
		}
		for _, result := range m.Results {
			answered = true
			c.readResult(c.calls[batch:], result)
		}
		if m.Role == wire.User {
			for _, t := range m.Texts {
				typed = append(typed, t.Text)
			}
		}
	}
	before := len(c.said)
	c.readTyped(typed)
	c.fresh = len(c.said) > before
	return c
}

// readTyped reads the parts of user messages that follow one another. One dialect
// joins such messages, another a message's parts, and a third gives each part a message.
func (c *conversation) readTyped(parts []string) {
	c.parts = append(c.parts, parts...)
	isEnd := func(part string) bool { return strings.TrimSpace(part) == contextEnd }
	closes := func(part string) bool { return strings.HasSuffix(strings.TrimSpace(part), contextEnd) }
	var text strings.Builder
	finish := func() {
		if words := strings.TrimSpace(text.String()); words != "" && words != resumption {
			c.said = append(c.said, saying{text: words})
		}
		text.Reset()
	}
	attached, afterMention := false, false
	for i, part := range parts {
		isSkill := false
		if !attached && !strings.HasPrefix(part, summaryStart) {
			part, isSkill = withoutSkills(part)
		}
		if strings.HasPrefix(part, summaryStart) {
			finish()
			c.summary, c.retained, attached = strings.TrimSpace(part), len(c.said), false
			continue
		}
		if attached {
			// A file's content is wrapped in other tags, so it is never this whole part.
			attached = !isEnd(part)
			continue
		}
		own, rest, found := strings.Cut(part, contextIntro)
		// People use the tag too, but then at the start of their message, and close it there.
		if !found && strings.HasPrefix(strings.TrimSpace(part), contextStart) &&
			(slices.ContainsFunc(parts[i+1:], closes) || i > 0 && closes(part)) {
			own, rest, found = "", part, true
		}
		attached = found && !closes(rest)
		own, summary, summarised := strings.Cut(own, summaryStart)
		isMention := mention.MatchString(own)
		switch {
		case !isMention && !afterMention:
			finish()
		case isMention && text.Len() > 0 && !strings.HasSuffix(text.String(), " "):
			text.WriteString(" ") // one dialect trims each part
		}
		text.WriteString(own)
		afterMention = isMention || isSkill
		if summarised {
			finish()
			c.summary, c.retained = strings.TrimSpace(summaryStart+summary), len(c.said)
		}
	}
	finish()
}

// skillName matches what a user can have typed after the slash.
var skillName = regexp.MustCompile(`^[\w.:-]{1,64}$`)

// withoutSkills puts "/name" in place of each skill that the user has called. Its body
// comes from a file, perhaps the project's. Zed escapes the two tags in it, and a
// compaction may cut off the end. It reports whether the part ends with a skill.
func withoutSkills(part string) (own string, endsWithSkill bool) {
	var text strings.Builder
	for {
		before, skill, found := strings.Cut(part, skillStart)
		if !found || strings.Contains(before, contextIntro) {
			return text.String() + part, text.Len() > 0 && strings.TrimSpace(part) == ""
		}
		name, _, _ := strings.Cut(skill, `"`)
		if !skillName.MatchString(name) {
			name = "skill"
		}
		text.WriteString(before + "/" + name + " ")
		_, part, _ = strings.Cut(skill, skillEnd)
		part = strings.TrimLeft(part, "\n")
	}
}

// readResult gives a result to its call. Without IDs that is the first of its
// tool, which is a guess if the tool was called twice at once.
func (c *conversation) readResult(batch []pastCall, result wire.Result) {
	matches := func(call pastCall) bool {
		if result.ID != "" {
			return call.ID == result.ID
		}
		return call.Name == result.Name
	}
	i := slices.IndexFunc(batch, func(call pastCall) bool { return !call.ended && matches(call) })
	if i < 0 {
		return
	}
	batch[i].result, batch[i].ended = result, true
	batch[i].ambiguous = slices.ContainsFunc(slices.Concat(batch[:i], batch[i+1:]), matches)
	if batch[i].Name != "ask_user" || slices.ContainsFunc(batch, func(call pastCall) bool { return matches(call) && call.Name != "ask_user" }) {
		return
	}
	answer, ok := strings.CutPrefix(result.Text(), answerStart)
	// One dialect sends the tool's own JSON. An error may quote the model's input, which is no answer.
	if !ok && strings.HasPrefix(answer, `{"selected":`) {
		answer, ok = gjson.Get(answer, "selected").Str, true
	}
	if !ok {
		return
	}
	// An answer that might be to another question must not pass for consent to this one.
	var questions []string
	for _, call := range batch {
		if matches(call) {
			questions = append(questions, fmt.Sprintf("%q", cmp.Or(gjson.Get(call.Input, "question").Str, "?")))
		}
	}
	about := "the agent's question " + questions[0]
	if len(questions) > 1 {
		about = "one of the agent's questions " + strings.Join(questions, ", ")
	}
	c.said = append(c.said, saying{text: boundary.AnswerStart + about + ") " + answer, answer: true})
}

// typed returns the messages among some sayings.
func typed(said []saying) (messages []string) {
	for _, s := range said {
		if !s.answer {
			messages = append(messages, s.text)
		}
	}
	return messages
}
