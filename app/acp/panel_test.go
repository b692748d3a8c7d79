package acp

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const (
	legacyPickers = `,"modes":{"currentModeId":"yolo","availableModes":[{"id":"yolo","name":"YOLO"},{"id":"default","name":"Default"},{"id":"plan","name":"Plan"}]},
		"models":{"currentModelId":"a","availableModels":[{"modelId":"a","name":"A"},{"modelId":"b","name":"B"}]}`
	groupedModes = `[{"id":"mode","category":"mode","type":"select","currentValue":"agent","future":1,"options":[
		{"group":"g","options":[{"value":"read-only"},{"value":"agent"},{"value":"agent-full-access"}]}]}]`
)

func oneLine(text string) string { return strings.ReplaceAll(text, "\n", "") }

func wantOption(t *testing.T, options gjson.Result, id, current string, values ...string) {
	t.Helper()
	option := options.Get(`#(id=="` + id + `")`)
	if got := texts(option.Get("options.#.value")); option.Get("currentValue").Str != current || values != nil && !slices.Equal(got, values) {
		t.Errorf("want %s at %q of %v in %s", id, current, values, options.Raw)
	}
}

func (l *link) set(id, value string) string {
	return l.zed.ask("session/set_config_option", object{"sessionId": sid, "configId": id, "value": value})
}

func TestPanelChoosesChaperonesModeForTheThread(t *testing.T) {
	l := newLink(t, general, `{"mode":"plan"}`)
	wantOption(t, l.open("").result.Get("configOptions"), ownOption, followApp,
		followApp, "plan", "default", "accept-edits", "auto", "autonomous", "never-prompt")
	l.wantAnswer(l.wants("edit", "a.txt"), "no")
	wantOption(t, l.zed.reply(l.set(ownOption, "accept-edits")).result.Get("configOptions"), ownOption, "accept-edits")
	l.wantAnswer(l.wants("edit", "a.txt"), "yes")
	if reply := l.zed.reply(l.set(ownOption, "bypass")); reply.result.Exists() {
		t.Errorf("bypass is locked, yet: %s", reply.line)
	}
	l.zed.reply(l.set(ownOption, followApp))
	l.wantAnswer(l.wants("edit", "a.txt"), "no")
	if leaked := l.agent.lines("set_config_option"); leaked != nil {
		t.Error(leaked)
	}
}

func TestNoPromptReachesAnAgentThatStillDecides(t *testing.T) {
	l := newLink(t, codex, asking)
	option := l.open(`,"configOptions":` + oneLine(groupedModes)).result.Get("configOptions.0")
	if want := `{"id":"mode","category":"mode","type":"select","currentValue":"read-only","future":1,"options":[{"group":"g","options":[{"value":"read-only"}]}]}`; option.Raw != want {
		t.Errorf("Zed is offered %s", option.Raw)
	}
	change := l.agent.gets("session/set_config_option")
	l.zed.ask("session/prompt", typed(sid, "go"))
	l.settle()
	if change.params.Get("value").Str != "read-only" || l.agent.lines("session/prompt") != nil {
		t.Fatalf("the agent got %v", l.agent.lines(""))
	}
	l.agent.send(success(change.id, "{}"))
	l.agent.gets("session/prompt")

	for _, id := range []string{l.set("mode", "agent-full-access"), l.zed.ask("session/set_mode", object{"sessionId": sid, "modeId": "agent"})} {
		if reply := l.zed.reply(id); reply.result.Exists() {
			t.Error(reply.line)
		}
	}

	l.agent.send(`{"method":"session/update","params":{"sessionId":"s1","update":{"sessionUpdate":"config_option_update","configOptions":` + oneLine(groupedModes) + `}}}`)
	shown := l.zed.gets("session/update").params.Get("update.configOptions")
	wantOption(t, shown, "mode", "read-only")
	wantOption(t, shown, ownOption, followApp)
	l.agent.send(failure(l.agent.gets("session/set_config_option").id, internalError, "no"))
	l.zed.next("a warning", func(m message) bool { return strings.Contains(m.line, "is not checked") })
}

func TestUsersOwnProfileIsLeftWithAWarning(t *testing.T) {
	l := newLink(t, codex, asking)
	l.open(`,"modes":{"currentModeId":"mine","availableModes":[{"id":"read-only"},{"id":"mine"}]}`)
	l.zed.ask("session/prompt", typed(sid, "go"))
	l.settle()
	if l.agent.lines("set_mode") != nil || l.zed.lines("is not checked") == nil {
		t.Errorf("the agent got %v, and Zed %v", l.agent.lines(""), l.zed.lines(""))
	}
}

func TestOlderPickersAreOfferedAsOptions(t *testing.T) {
	l := newLink(t, gemini, asking)
	opened := l.open(oneLine(legacyPickers)).result
	wantOption(t, opened.Get("configOptions"), legacyModeOption, "default", "default", "plan")
	if modes := opened.Get("modes"); modes.Get("currentModeId").Str != "default" || strings.Contains(modes.Raw, "yolo") {
		t.Error(modes.Raw)
	}
	l.agent.send(success(l.agent.gets("session/set_mode").id, "{}"))

	id := l.set(legacyModelOption, "b")
	if change := l.agent.gets("session/set_model"); change.params.Get("modelId").Str != "b" {
		t.Error(change.line)
	}
	l.agent.send(success(id, "{}"))
	wantOption(t, l.zed.reply(id).result.Get("configOptions"), legacyModelOption, "b", "a", "b")
	if reply := l.zed.reply(l.set(legacyModeOption, "yolo")); reply.result.Exists() {
		t.Error(reply.line)
	}

	l.agent.send(notification("session/update", object{"sessionId": sid, "update": object{"sessionUpdate": "current_mode_update", "currentModeId": "autoEdit"}}))
	if back := l.agent.gets("session/set_mode"); back.params.Get("modeId").Str != "default" {
		t.Error(back.line)
	}
}
