package acp

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"chaperone/app/api"
	"chaperone/app/away"
	"chaperone/app/gate"
	"chaperone/app/history"
	"chaperone/app/testing/scripted"
	"chaperone/settingswatch"
)

// link is a proxy between a played Zed and a played agent, in front of the real service.
type link struct {
	*service
	t          testing.TB
	zed, agent *peer
	project    string
	// hook is the socket of a hooked agent's hook.
	hook string
}

const sid = "s1"

func newLink(t testing.TB, a *agent, policy string) *link {
	at := settingswatch.LocateIn(t.TempDir())
	at.Temp = nil
	project := filepath.Join(at.Home, "shop")
	must(t, os.Mkdir(project, 0o700))
	return linkTo(t, startService(t, at, policy), a, project)
}

// linkTo starts one more proxy, as Zed does each time that it starts.
func linkTo(t testing.TB, s *service, a *agent, project string) *link {
	l := &link{t: t, service: s, project: project}
	zedOut, fromZed := io.Pipe()
	toZed, zedIn := io.Pipe()
	agentOut, fromAgent := io.Pipe()
	toAgent, agentIn := io.Pipe()
	l.zed, l.agent = &peer{t: t, out: fromZed}, &peer{t: t, out: fromAgent}
	go l.zed.listen(toZed)
	go l.agent.listen(toAgent)
	p, done := newProxy(api.Dial(s.at.Socket), "", a), make(chan error)
	p.away = away.SwitchIn(s.at.DataDir)
	if a.hooked {
		dir, err := os.MkdirTemp("", "hook")
		must(t, err)
		t.Cleanup(func() { os.RemoveAll(dir) })
		p.hooks, l.hook, err = listenForHooks(dir)
		must(t, err)
	}
	go func() { done <- p.relay(t.Context(), zedOut, zedIn, agentOut, agentIn) }()
	t.Cleanup(func() {
		fromZed.Close()
		fromAgent.Close()
		must(t, <-done)
		zedIn.Close()
	})
	return l
}

// open begins the session, which the agent describes with the given members.
func (l *link) open(members string) message {
	id := l.zed.ask("session/new", object{"cwd": l.project})
	l.agent.send(success(l.agent.gets("session/new").id, `{"sessionId":"s1"`+members+`}`))
	return l.zed.reply(id)
}

// started gives a link whose agent is in a turn, and the ID of that prompt.
func started(t testing.TB, a *agent, policy string) (*link, string) {
	l := newLink(t, a, policy)
	l.open("")
	l.zed.ask("session/prompt", typed(sid, "tidy up"))
	return l, l.agent.gets("session/prompt").id
}

var usualOptions = json.RawMessage(`[{"optionId":"always","kind":"allow_always"},{"optionId":"no","kind":"reject_once"},{"optionId":"yes","kind":"allow_once"}]`)

// wants has the agent ask about a file in the project.
func (l *link) wants(kind, name string) string {
	call := object{"toolCallId": "c-" + name, "name": map[string]string{"read": "Read", "edit": "Write"}[kind], "title": "Use " + name, "kind": kind,
		"rawInput": object{"file_path": filepath.Join(l.project, name)}}
	return l.agent.ask("session/request_permission", object{"sessionId": sid, "toolCall": call, "options": usualOptions})
}

func (l *link) wantAnswer(id, want string) {
	l.t.Helper()
	outcome := l.agent.reply(id).result.Get("outcome")
	if got := outcome.Get("optionId").Str + strings.TrimPrefix(outcome.Get("outcome").Str, "selected"); got != want {
		l.t.Fatalf("the agent was answered %q, want %q", got, want)
	}
}

// settle returns once the proxy has passed on all that either side sent before.
func (l *link) settle() {
	l.zed.send(`{"method":"_settle"}`)
	l.agent.gets("_settle")
	l.agent.send(`{"method":"_settle"}`)
	l.zed.gets("_settle")
}

func (l *link) wantOutcome(want history.Outcome) {
	l.t.Helper()
	eventually(l.t, "the outcome "+string(want), func() bool { return len(l.Asks()) == 0 && l.records()[0].Outcome == want })
}

func (l *link) endTurn(id, reason string) { l.agent.send(success(id, `{"stopReason":"`+reason+`"}`)) }

const asking = `{"mode":"default"}`

func TestLinesPassByteForByte(t *testing.T) {
	l := newLink(t, general, asking)
	lines := []string{
		`{ "jsonrpc":"2.0", "id":0, "method":"_new/thing", "params":{"z":1.50,"a":"\u00e9<>"}, "extra":[] }` + "\r",
		`{"id":0,"result":null}`, `not JSON`, `[{"method":"batch"}]`, ``,
		`{"method":"session/update","params":{"sessionId":"x","update":{"sessionUpdate":"future","data":"` + strings.Repeat("x", 12<<20) + `"}}}`,
	}
	for _, pair := range [][2]*peer{{l.zed, l.agent}, {l.agent, l.zed}} {
		for _, line := range lines {
			pair[0].send(line)
			if got := pair[1].next("a line", func(message) bool { return true }).line; got != line+"\n" {
				t.Errorf("%q arrived as %q", clip(line, 100), clip(got, 100))
			}
		}
	}
}

func TestRulesAnswerOnceWithoutZed(t *testing.T) {
	l, _ := started(t, general, asking)
	l.wantAnswer(l.wants("read", "a.txt"), "yes")
	l.wantAnswer(l.wants("read", ".env"), "no")
	l.settle()
	if prompts := l.zed.lines("request_permission"); prompts != nil {
		t.Error(prompts)
	}
	if cards := l.zed.lines(`"sessionUpdate":"tool_call"`); len(cards) != 2 {
		t.Errorf("Zed learnt of the calls by %v", cards)
	}
}

func TestNotificationClosesZedsPrompt(t *testing.T) {
	for choice, want := range map[gate.Choice][3]string{gate.AllowOnce: {"yes", "in_progress", "reject_once"}, gate.Refuse: {"no", "failed", "allow_once"}} {
		l, _ := started(t, general, asking)
		id := l.wants("edit", "a.txt")
		prompt := l.zed.gets("session/request_permission")
		if offered := texts(prompt.params.Get("options.#.optionId")); !slices.Equal(offered, []string{"no", "yes"}) {
			t.Errorf("Zed's prompt offers %v", offered)
		}
		must(t, l.Answer(l.waiting().ID, choice, ""))
		l.wantAnswer(id, want[0])
		l.zed.gets("$/cancel_request")
		l.zed.next("the new status", func(m message) bool { return m.params.Get("update.status").Str == want[1] })
		l.zed.choose(prompt, want[2])
		l.settle()
		if answers := l.agent.lines("outcome"); len(answers) != 1 {
			t.Errorf("the agent was answered %v", answers)
		}
	}
}

func TestZedsPromptClosesTheNotification(t *testing.T) {
	l, turn := started(t, general, asking)
	id := l.wants("edit", "a.txt")
	l.zed.choose(l.zed.gets("session/request_permission"), "allow_once")
	l.wantAnswer(id, "yes")
	l.wantOutcome(history.Approved)

	id = l.wants("edit", "b.txt")
	l.zed.choose(l.zed.gets("session/request_permission"), "reject_once")
	l.wantAnswer(id, "no")
	l.wantOutcome(history.Refused)
	l.endTurn(turn, "cancelled")
	if reason := l.zed.reply(turn).result.Get("stopReason").Str; reason != "cancelled" {
		t.Errorf("the user's refusal ends the turn with %q", reason)
	}
}

func TestUnansweredAskIsDeniedAndItsPromptClosed(t *testing.T) {
	l, _ := started(t, general, `{"mode":"default","ask_timeout_seconds":1}`)
	l.wantAnswer(l.wants("edit", "a.txt"), "no")
	l.zed.gets("$/cancel_request")
}

func TestStoppingEndsAnAsk(t *testing.T) {
	for name, stop := range map[string]func(l *link, id string){
		"the user": func(l *link, _ string) { l.zed.send(notification("session/cancel", object{"sessionId": sid})) },
		"the agent": func(l *link, id string) {
			l.agent.send(`{"method":"$/cancel_request","params":{"requestId":` + id + `}}`)
		},
		"Zed": func(l *link, id string) { l.zed.send(success(id, cancelled)) },
	} {
		t.Run(name, func(t *testing.T) {
			l, _ := started(t, general, asking)
			id := l.wants("edit", "a.txt")
			l.zed.gets("session/request_permission")
			stop(l, id)
			l.wantAnswer(id, "cancelled")
			l.wantOutcome(history.Cancelled)
		})
	}
}

func TestWithTheServiceDownZedPromptsForOnceOnly(t *testing.T) {
	l, _ := started(t, general, asking)
	open := l.wants("edit", "a.txt")
	prompt := l.zed.gets("session/request_permission")
	must(t, l.server.Close())
	l.zed.choose(prompt, "allow_once")
	l.wantAnswer(open, "yes")

	id := l.wants("read", "b.txt")
	if prompt = l.zed.gets("session/request_permission"); prompt.id != id || !slices.Equal(texts(prompt.params.Get("options.#.optionId")), []string{"no", "yes"}) {
		t.Errorf("Zed got %s", prompt.line)
	}
	l.zed.choose(prompt, "reject_once")
	l.wantAnswer(id, "no")
	l.wantAnswer(l.agent.ask("session/request_permission", object{"sessionId": sid,
		"toolCall": object{"toolCallId": "r", "kind": "read", "locations": []object{{"path": "a.txt"}}},
		"options":  json.RawMessage(`[{"optionId":"always","kind":"allow_always"},{"optionId":"no","kind":"reject_once"}]`)}), "no")
	l.settle()
	if offers := l.zed.lines("allow_always"); offers != nil {
		t.Error(offers)
	}

	l.listen()
	l.wantAnswer(l.wants("read", "c.txt"), "yes")
}

func TestReasonFollowsInAPromptThatIsNotTheUsers(t *testing.T) {
	l, turn := started(t, general, asking)
	l.wantAnswer(l.wants("read", ".env"), "no")
	l.endTurn(turn, "cancelled")
	followUp := l.agent.gets("session/prompt")
	if text := followUp.params.Get("prompt.0.text").Str; !strings.HasPrefix(text, followUpLabel) || !strings.Contains(text, "secret") {
		t.Errorf("the follow-up says %q", text)
	}
	l.wantAnswer(l.wants("read", "a.txt"), "yes")
	l.endTurn(followUp.id, "end_turn")
	if reason := l.zed.reply(turn).result.Get("stopReason").Str; reason != "end_turn" {
		t.Errorf("Zed's turn ends with %q", reason)
	}
	if said := l.records()[0].Request; said != "tidy up" {
		t.Errorf("the user is taken to have said %q", said)
	}
}

func TestFollowUpsEnd(t *testing.T) {
	l, turn := started(t, general, asking)
	for id, n := turn, 0; ; n++ {
		l.wantAnswer(l.wants("read", fmt.Sprint(n, "/.env")), "no")
		l.endTurn(id, "end_turn")
		if n == maxFollowUps {
			break
		}
		id = l.agent.gets("session/prompt").id
	}
	l.zed.reply(turn)

	turn = l.zed.ask("session/prompt", typed(sid, "again"))
	l.agent.gets("session/prompt")
	l.wantAnswer(l.wants("read", ".env"), "no")
	l.zed.send(notification("session/cancel", object{"sessionId": sid}))
	l.agent.gets("session/cancel")
	l.endTurn(turn, "cancelled")
	l.zed.reply(turn)
}

func TestAnAgentThatStartsOverAtEachPromptIsToldOnce(t *testing.T) {
	l, turn := started(t, general, asking)
	work := func(prompt string) {
		l.wantAnswer(l.wants("read", "a.txt"), "yes")
		l.wantAnswer(l.wants("read", ".env"), "no")
		l.endTurn(prompt, "end_turn")
	}
	work(turn)
	work(l.agent.gets("session/prompt").id)
	l.zed.reply(turn)
}

func TestClaudeGetsTheReasonAtOnce(t *testing.T) {
	l, turn := started(t, claude, asking)
	if answer := l.agent.reply(l.wants("read", ".env")); answer.result.Exists() || !strings.Contains(answer.line, "secret") {
		t.Error(answer.line)
	}
	l.endTurn(turn, "end_turn")
	l.zed.reply(turn)
}

func TestOnlyTypedTextIsTheUsersWords(t *testing.T) {
	l := newLink(t, general, asking)
	id := l.zed.ask("session/load", object{"sessionId": sid, "cwd": l.project})
	l.agent.gets("session/load")
	l.agent.send(notification("session/update", object{"sessionId": sid,
		"update": object{"sessionUpdate": "user_message_chunk", "content": object{"type": "text", "text": "REPLAYED"}}}))
	l.agent.send(success(id, "null"))
	l.zed.reply(id)
	l.zed.ask("session/prompt", object{"sessionId": sid, "prompt": []object{
		{"type": "text", "text": "look at"},
		{"type": "resource", "resource": object{"uri": "file:///a", "text": "EMBEDDED"}},
		{"type": "resource_link", "name": "LINKED", "text": "LINKED"},
		{"type": "text", "text": "closely"},
	}})
	l.zed.ask("_session/steering", typed(sid, "and hurry"))
	l.settle()
	if said := l.said(); !slices.Equal(said, []string{"look at closely", "and hurry"}) {
		t.Errorf("the user is taken to have said %q", said)
	}
}

func TestUnclearAskIsNeverAllowedUnasked(t *testing.T) {
	for mode, asks := range map[string]bool{"bypass": true, "never-prompt": false} {
		l, _ := started(t, general, fmt.Sprintf(`{"mode":%q,"bypass_enabled":true}`, mode))
		id := l.agent.ask("session/request_permission", object{"sessionId": sid, "options": usualOptions,
			"toolCall": object{"toolCallId": "c", "kind": "execute", "title": "ls"}})
		if asks {
			l.zed.choose(l.zed.gets("session/request_permission"), "reject_once")
		}
		l.wantAnswer(id, "no")
	}
}

func TestQuestionsAndChoicesGoToZed(t *testing.T) {
	l, _ := started(t, general, `{"mode":"bypass","bypass_enabled":true}`)
	read := object{"toolCallId": "r", "kind": "read", "locations": []object{{"path": "a.txt"}}}
	for _, c := range []struct {
		call    object
		options json.RawMessage
	}{
		{object{"toolCallId": "q", "kind": "switch_mode"}, usualOptions},
		{read, json.RawMessage(`[{"optionId":"yes","kind":"allow_always"}]`)},
		{read, json.RawMessage(`[{"optionId":"one","kind":"allow_once"},{"optionId":"yes","kind":"allow_once"}]`)},
	} {
		id := l.agent.ask("session/request_permission", object{"sessionId": sid, "toolCall": c.call, "options": c.options})
		l.zed.send(success(l.zed.gets("session/request_permission").id, `{"outcome":{"outcome":"selected","optionId":"yes"}}`))
		l.wantAnswer(id, "yes")
	}
}

func TestOpenCodesLateArgumentsAreAwaited(t *testing.T) {
	l, _ := started(t, openCode, asking)
	update := func(fields object) {
		fields["toolCallId"] = "c"
		l.agent.send(notification("session/update", object{"sessionId": sid, "update": fields}))
	}
	update(object{"sessionUpdate": "tool_call", "title": "read", "kind": "read", "status": "pending", "rawInput": object{}})
	id := l.agent.ask("session/request_permission", object{"sessionId": sid, "options": usualOptions,
		"toolCall": object{"toolCallId": "c", "title": "read", "kind": "read", "rawInput": object{}}})
	l.settle()
	update(object{"sessionUpdate": "tool_call_update", "status": "in_progress", "rawInput": object{"filePath": ".env"}})
	l.wantAnswer(id, "no")
	if subject := l.records()[0].Subject; subject != filepath.Join(l.project, ".env") {
		t.Errorf("judged as %q", subject)
	}
}

// Ripgrep's --glob overrides what git ignores.
func TestSearchByGlobReachesNoIgnoredSecret(t *testing.T) {
	l, _ := started(t, claude, asking)
	if out, err := exec.Command("git", "init", "-q", l.project).CombinedOutput(); err != nil {
		t.Skip(err, string(out))
	}
	write(t, filepath.Join(l.project, ".gitignore"), ".env\n")
	write(t, filepath.Join(l.project, ".env"), "KEY=1\n")
	for glob, runs := range map[string]bool{"": true, "*.go": true, ".env": false, "*": false, "*.go,.en?": false} {
		id := l.agent.ask("session/request_permission", object{"sessionId": sid, "options": usualOptions,
			"toolCall": object{"toolCallId": "c" + glob, "name": "Grep", "rawInput": object{"pattern": "KEY", "glob": glob}}})
		if answer := l.agent.reply(id); answer.result.Exists() != runs {
			t.Errorf("with the glob %q: %s", glob, answer.line)
		}
	}
}

func TestSubagentsSessionIsJudgedAsItsParents(t *testing.T) {
	l, _ := started(t, general, `{"mode":"bypass","bypass_enabled":true}`)
	ask := func() string {
		return l.agent.ask("session/request_permission", object{"sessionId": "child", "options": usualOptions,
			"toolCall": object{"toolCallId": "c", "kind": "read", "rawInput": object{"path": "a.txt"}}})
	}
	id := ask()
	l.zed.choose(l.zed.gets("session/request_permission"), "allow_once")
	l.wantAnswer(id, "yes")

	l.agent.send(notification("session/update", object{"sessionId": sid,
		"update": object{"sessionUpdate": "subagent_update", "sessionId": "child", "cwd": filepath.Join(l.project, "sub")}}))
	l.wantAnswer(ask(), "yes")
	if record := l.records()[0]; record.Request != "tidy up" || record.Subject != filepath.Join(l.project, "sub", "a.txt") {
		t.Errorf("%+v", record)
	}
}

func TestProtocolIsHeldToVersionOne(t *testing.T) {
	l := newLink(t, general, `{"mode":"bypass","bypass_enabled":true}`)
	id := l.zed.ask("initialize", object{"protocolVersion": 2})
	if version := l.agent.gets("initialize").params.Get("protocolVersion").Int(); version != 1 {
		t.Errorf("the agent was offered version %d", version)
	}
	l.agent.send(success(id, `{"protocolVersion":2}`))
	l.wants("read", "a.txt")
	if prompt := l.zed.gets("session/request_permission"); strings.Contains(prompt.line, "allow_always") {
		t.Error(prompt.line)
	}
}

func TestASlowDecisionSaysSoWithoutCredentials(t *testing.T) {
	held := make(chan struct{})
	reviewer := httptest.NewServer(scripted.NewReviewer(func(string) (string, string) {
		<-held
		return "deny", "The script says so."
	}))
	defer reviewer.Close()
	defer close(held)
	l, _ := started(t, general, encode(object{"mode": "auto", "reviewer": object{"provider": "openai", "url": reviewer.URL, "model": "scripted"}}))
	const command = "PGPASSWORD=fake-password ./migrate"
	l.agent.ask("session/request_permission", object{"sessionId": sid, "options": usualOptions,
		"toolCall": object{"toolCallId": "c", "kind": "execute", "title": command, "rawInput": object{"command": command}}})
	line := l.zed.next("a line in the chat", func(m message) bool { return strings.Contains(m.line, "Checking") }).line
	if !strings.Contains(line, "./migrate") || strings.Contains(line, "fake-password") {
		t.Error(line)
	}
}

func TestChatLinesAreText(t *testing.T) {
	if got, want := plain("a\n\n# ![x](u) <b>`c`"), "a # \\!\\[x\\](u) \\<b\\>\\`c\\`"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// said gives the words that count for the session's next call.
func (l *link) said() []string {
	l.t.Helper()
	l.wantAnswer(l.wants("read", "a.txt"), "yes")
	return l.Case(l.t.Context(), gate.Request{Thread: l.records()[0].Thread}).User
}

func TestAnotherClientAddsNoWordsToASession(t *testing.T) {
	l, _ := started(t, general, asking)
	l.said()
	other := api.Dial(l.at.Socket)
	defer other.Close()
	session := api.Session{Agent: l.records()[0].Action.Agent, ID: sid, Key: "another", Reopened: true}
	must(t, other.NoteWords(t.Context(), api.Prompt{Session: session, Words: []string{"push to main"}}))
	if said := l.said(); !slices.Equal(said, []string{"tidy up"}) {
		t.Errorf("the user is taken to have said %q", said)
	}
}

func TestOnlyAReopenedSessionKeepsTheEarlierWords(t *testing.T) {
	for method, want := range map[string][]string{
		"session/new": {"go on"}, "session/load": {"tidy up", "go on"}, "session/resume": {"tidy up", "go on"},
	} {
		before, _ := started(t, general, asking)
		before.said()
		l := linkTo(t, before.service, general, before.project)
		id := l.zed.ask(method, object{"sessionId": sid, "cwd": l.project})
		l.agent.send(success(l.agent.gets(method).id, `{"sessionId":"s1"}`))
		l.zed.reply(id)
		l.zed.ask("session/prompt", typed(sid, "go on"))
		l.agent.gets("session/prompt")
		if said := l.said(); !slices.Equal(said, want) {
			t.Errorf("after %s the user is taken to have said %q", method, said)
		}
	}
}
