package gateway

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"chaperone/app/gateway/wire"
	"chaperone/engine/zedrules"
)

const (
	spawnTool = "spawn_agent"
	// traitLength is how much of a message counts, as compaction may cut a long one.
	traitLength = 4096
	// taskLife ends the link to a sub-agent whose result never came.
	taskLife = 24 * time.Hour
)

// thread is a request's place among the user's conversations.
//
// Only OpenAI's dialects name the thread. Otherwise it is known by its traits: its
// first call, which tells it from a thread with the same first message, and across a
// compaction the last messages before it, or else its latest call. Each trait leads to
// the thread that last showed it.
type thread struct {
	*conversation
	links *links
	// root is the workspace's first root.
	root string
	// id is empty while nothing tells the thread from others. Until its first
	// call, there is nothing to remember that a later request does not repeat.
	id string
	// parent is the id of the thread that a sub-agent works for.
	parent string
	// words are the person's own.
	words []string
}

func (g *Gateway) identify(request *wire.Request, roots []string) *thread {
	t := &thread{conversation: readConversation(request), links: g.links}
	if len(roots) > 0 {
		t.root = roots[0]
	}
	t.recognise(request.Thread)

	// What a model wrote is never the user's word.
	opener := ""
	if len(t.parts) > 0 {
		t.findParent(slices.Contains(request.Tools, spawnTool))
		opener = t.links.get(promptTrait(t.parts[0]))
	}
	if opener != "" && t.parent == "" {
		stored, _ := g.options.History.Thread(opener) // without its words, the reviewer sees no consent
		t.words = stored.Words
	}
	if t.fresh {
		t.links.set(sentTrait(t.said[len(t.said)-1].text), "sent", time.Time{})
	}
	hasServers := len(g.toolNames(nil, roots).servers) > 0
	for _, s := range t.said {
		switch {
		case s.answer:
		case t.parent != "" || opener != "" && strings.HasPrefix(strings.TrimSpace(t.parts[0]), s.text):
			continue
		case hasServers && t.links.get(sentTrait(s.text)) == "":
			s.text = unsentMark + s.text
		}
		t.words = append(t.words, s.text)
	}
	t.endTasks()
	return t
}

// recognise finds the thread's id by the surest trait that leads to one.
func (t *thread) recognise(given string) {
	var traits []string
	if given != "" {
		traits = append(traits, trait("id", given))
	}
	if t.summary != "" {
		traits = append(traits, trait("summary", t.summary))
	} else if len(t.calls) > 0 {
		traits = append(traits, t.callTraits(t.calls[0].Call)...)
	}
	// The oldest retained message may have been cut, so the second longest tail counts too.
	tails := t.tailTraits(typed(t.said[:t.retained]))
	var latest []string
	for _, c := range t.lastRound() {
		// The user may have sent a message since that call.
		latest = append(latest, t.latestTrait(c.Call, 0), t.latestTrait(c.Call, 1))
	}
	for _, key := range slices.Concat(traits, tails[:min(2, len(tails))], latest) {
		if t.id = t.links.get(key); t.id != "" {
			break
		}
	}
	if len(traits) > 0 {
		t.claim(traits)
	}
}

// findParent knows a sub-agent by its latest message, which is a task that another
// thread gave out. The user may type the same text, but Zed lets only the user's
// threads start sub-agents. In case that changes, such a thread still counts as a
// sub-agent while it holds nothing but a task that does not echo the user.
func (t *thread) findParent(canSpawn bool) {
	if canSpawn && len(t.parts) > 1 {
		return
	}
	if t.id != "" && !canSpawn {
		t.parent = t.links.get(trait("parent", t.id))
	}
	// After a compaction, the summary follows the task.
	for _, part := range slices.Backward(t.parts) {
		t.parent = cmp.Or(t.parent, t.links.get(t.taskTrait(part, false)))
		if t.parent == "" && !canSpawn {
			t.parent = t.links.get(t.taskTrait(part, true))
		}
		if !strings.HasPrefix(part, summaryStart) {
			break
		}
	}
	if t.parent != "" && t.parent == t.id {
		t.id = "" // Zed may give a sub-agent its parent's ID
		t.recognise("")
	}
}

// key names the thread to the gate. A sub-agent shares its parent's, and with it the
// user's words, the files written so far, and a pause.
func (t *thread) key() string { return cmp.Or(t.parent, t.id) }

// claim makes the traits, and the thread's latest messages, lead to it.
func (t *thread) claim(traits []string) {
	if t.id == "" {
		t.id = "zed:" + strings.ToLower(rand.Text())
	}
	for _, key := range slices.Concat(traits, t.tailTraits(typed(t.said))) {
		t.links.set(key, t.id, time.Time{})
	}
}

// begin notes the calls of a reply. Zed reorders them, so any may come back as the first.
func (t *thread) begin(calls []wire.Call) {
	var traits []string
	if len(t.calls) == 0 && t.summary == "" {
		for _, c := range calls {
			traits = append(traits, t.callTraits(c)...)
		}
	}
	if len(calls) > 0 {
		traits = append(traits, t.latestTrait(calls[0], 0))
	}
	t.claim(traits)
	if t.parent != "" {
		t.links.set(trait("parent", t.id), t.parent, time.Time{})
	}
}

// callTraits has one with the call's mark, and one that survives a change of provider.
func (t *thread) callTraits(c wire.Call) []string {
	first := ""
	if messages := typed(t.said); len(messages) > 0 {
		first = opening(messages[0])
	}
	plain := trait("call", t.root, first, c.Name, canonical(c.Input))
	if c.Mark == "" {
		return []string{plain}
	}
	return []string{trait("mark", first, c.Name, c.Mark), plain}
}

// latestTrait finds a thread whose start was cut off without a summary, by a call of its last reply.
// A call without a mark could be any thread's, so the user's message before it counts too.
func (t *thread) latestTrait(c wire.Call, messagesSince int) string {
	before := ""
	if messages := typed(t.said); c.Mark == "" && len(messages) > messagesSince {
		before = opening(messages[len(messages)-1-messagesSince])
	}
	return trait("latest", t.root, c.Name, c.Mark, canonical(c.Input), before)
}

// tailTraits stand for the last three, two and one of the messages.
func (t *thread) tailTraits(messages []string) (traits []string) {
	for n := min(3, len(messages)); n > 0; n-- {
		texts := []string{"tail", t.root}
		for _, message := range messages[len(messages)-n:] {
			texts = append(texts, opening(message))
		}
		traits = append(traits, trait(texts...))
	}
	return traits
}

// starts notes a released call that later requests must be read in the light of, such
// as one that starts another thread with the model's text.
func (t *thread) starts(c wire.Call) {
	switch c.Name {
	case zedrules.Terminal:
		t.noteWide(c)
	case spawnTool:
		task := strings.TrimSpace(gjson.Get(c.Input, "message").Str)
		t.links.set(t.taskTrait(task, slices.Contains(t.words, task)), t.key(), time.Now().Add(taskLife))
	case "create_thread":
		t.links.set(promptTrait(gjson.Get(c.Input, "prompt").Str), t.key(), time.Time{})
	}
}

// endTasks ends the links of the sub-agents that have just returned.
func (t *thread) endTasks() {
	for _, c := range t.lastRound() {
		if c.Name != spawnTool {
			continue
		}
		task := strings.TrimSpace(gjson.Get(c.Input, "message").Str)
		if key := t.taskTrait(task, slices.Contains(t.words, task)); t.links.get(key) == t.key() {
			t.links.set(key, "", time.Time{})
		}
	}
}

func (t *thread) lastRound() []pastCall {
	first := len(t.calls)
	for first > 0 && t.calls[first-1].round == t.calls[len(t.calls)-1].round {
		first--
	}
	return t.calls[first:]
}

func (t *thread) taskTrait(message string, echo bool) string {
	return trait("task", t.root, strconv.FormatBool(echo), opening(message))
}

// unsentMark goes before a message that no request has ended with. What a user types
// starts a request, whereas an MCP server's prompt can add whole exchanges, with no marker.
const unsentMark = "(An MCP server may have written this message, so it gives no consent.) "

func sentTrait(message string) string { return trait("sent", opening(message)) }

// promptTrait leaves out the workspace, as the new thread may have a worktree of its own.
func promptTrait(message string) string { return trait("prompt", opening(message)) }

// opening returns the start of a message, less the space that some dialects trim.
func opening(message string) string {
	message = strings.TrimSpace(message)
	return message[:min(len(message), traitLength)]
}

// canonical gives an input one spelling, as Zed sends it back in a spelling of its own.
func canonical(input string) string {
	var value any
	if json.Unmarshal([]byte(input), &value) != nil {
		return "{}"
	}
	text, _ := json.Marshal(value) // what was decoded always encodes
	return string(text)
}
