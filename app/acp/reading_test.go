package acp

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"chaperone/engine"
)

// summary spells a reading as "tool subject", with "@dir" for a command elsewhere and "?" where it is unclear.
func summary(r reading, root string) string {
	if r.question {
		return "question"
	}
	var parts []string
	for _, c := range r.calls {
		text := c.Tool
		if engine.Known(c.Tool) {
			text += " " + engine.Subject(c.Call)
		}
		if dir := gjson.GetBytes(c.Input, "cd").Str; dir != "" && dir != root {
			text += " @" + dir
		}
		if c.Tool == "grep" {
			text += " in " + gjson.GetBytes(c.Input, "path").Str + " " + gjson.GetBytes(c.Input, "include_pattern").Str
		}
		text = strings.Join(append([]string{strings.TrimSpace(text)}, c.MayBe...), " or ")
		if c.Unclear != "" {
			text += "?"
		}
		parts = append(parts, text)
	}
	return filepath.ToSlash(strings.Join(parts, "; "))
}

// readAsk reads an ask's toolCall after the given updates.
func readAsk(a *agent, ask string, updates ...string) reading {
	var known toolCall
	for i, update := range updates {
		if known = known.patch(gjson.Parse(update)); i == 0 {
			known.first = known.title
		}
	}
	return a.readAsk(&session{roots: []string{"/p"}, servers: []string{"my.notes"}}, &known, gjson.Parse(`{"toolCall":`+ask+`}`))
}

func geminiAsk(tool, kind, title, text string) string {
	return encode(object{"toolCallId": tool + "__1", "kind": kind, "title": title, "content": []object{{"type": "content", "content": object{"text": text}}}})
}

func openCodeCall(tool, input string) []string {
	return []string{`{"title":"` + tool + `"}`, `{"status":"in_progress","rawInput":` + input + `}`}
}

var readings = []struct {
	agent     *agent
	ask, want string
	updates   []string
}{
	{claude, `{"name":"Bash","rawInput":{"command":"ls","description":"x"}}`, "terminal ls", nil},
	{claude, `{"name":"Bash","rawInput":{"Command":"ls"},"title":"ls"}`, "agent:unclear?", nil},
	{claude, `{"name":"Bash","rawInput":{"command":"ls","command":"rm x"}}`, "terminal ls?", nil},
	{claude, `{"name":"Monitor","rawInput":{"command":"tail -f x","ws":{"url":"wss://h"}}}`, "terminal tail -f x; fetch wss://h", nil},
	{claude, `{"name":"Read","rawInput":{"file_path":"link/../.env "}}`, "read_file /p/link/../.env", nil},
	{claude, `{"name":"Edit","rawInput":{"file_path":"/p/a","old_string":"x"}}`, "edit_file /p/a", nil},
	{claude, `{"name":"NotebookEdit","rawInput":{"notebook_path":"/p/a.ipynb"}}`, "edit_file /p/a.ipynb", nil},
	{claude, `{"name":"Grep","rawInput":{"pattern":"x","path":"/etc","glob":"*.{a,b}"}}`, "grep x in /etc **/*.{a,b}", nil},
	{claude, `{"name":"Grep","rawInput":{"pattern":"x","glob":"*.go !a.go .env"}}`, "grep x in /p **/*.go; grep x in /p **/.env", nil},
	{claude, `{"name":"Grep","rawInput":{"pattern":"x","glob":"*.go,.env"}}`, "grep x in /p **/*.go; grep x in /p **/.env", nil},
	{claude, `{"name":"Agent","rawInput":{"description":"d","prompt":"p"}}`, "spawn_agent d", nil},
	{claude, `{"name":"Agent","rawInput":{"isolation":"remote"}}`, "agent:Agent?", nil},
	{claude, `{"name":"TodoWrite","rawInput":{}}`, "", nil},
	{claude, `{"name":"ExitPlanMode"}`, "question", nil},
	{claude, `{"name":"read_file","rawInput":{"path":"a"}}`, "agent:read_file", nil},
	{claude, `{"name":"mcp__a__b__c","_meta":{"claudeCode":{"mcpServer":{"name":"a__b"}}}}`, "mcp:a__b:c", nil},
	{claude, `{"name":"mcp__my_notes__add"}`, "mcp:my.notes:add", nil},

	{codex, `{"kind":"execute","rawInput":{"command":"\"cat \\\"\"'$PWD/.env\"'","cwd":"/p/sub"}}`, `terminal cat "$PWD/.env" @/p/sub`, nil},
	{codex, `{"kind":"execute","rawInput":{"command":"'./my script'"}}`, `terminal './my script'`, nil},
	{codex, `{"kind":"execute","rawInput":{"command":"\"$X\"'y'"}}`, `terminal "$X"'y'`, nil},
	{codex, `{"kind":"execute","rawInput":{"command":"'l''s';rm x"}}`, `terminal 'l''s';rm x`, nil},
	{codex, `{"kind":"execute","rawInput":{"command":"make","url":"https://h"}}`, "terminal make; fetch https://h", nil},
	{codex, `{"kind":"execute","title":"socks5Tcp network access to h","rawInput":{"command":"make"}}`, "terminal make?", nil},
	{codex, `{"kind":"other","rawInput":{"permissions":{"network":{}}}}`, "agent:request_permissions?", nil},
	{codex, `{"kind":"execute"}`, "mcp:s:t", []string{`{"rawInput":{"server":"s","tool":"t","arguments":{"command":"ls"}},"_meta":{"is_mcp_tool_call":true}}`}},
	{codex, `{"kind":"edit","locations":[{"path":"/p/a"},{"path":"/p/b"},{"path":"/p/c"},{"path":"/p/from"},{"path":"/p/to"},{"path":"/p/huge"}]}`,
		"write_file /p/a; edit_file /p/b; delete_path /p/c; move_path /p/from → /p/to?; edit_file /p/to; write_file /p/huge?",
		[]string{`{"content":[{"type":"diff","path":"/p/a","_meta":{"kind":"add"}},{"type":"diff","path":"/p/b","_meta":{"kind":"update"}},
			{"type":"diff","path":"/p/c","_meta":{"kind":"delete"}},{"type":"diff","path":"/p/to","_meta":{"kind":"update"}}]}`}},
	{codex, `{"kind":"edit"}`, "agent:unclear?", nil},

	{gemini, geminiAsk("run_shell_command", "execute", "ls", "[in a b] (Lists) [background]"), "terminal ls @/p/a b", nil},
	{gemini, geminiAsk("run_shell_command", "execute", "ls", "[in /etc]"), "terminal ls @/etc", nil},
	{gemini, geminiAsk("run_shell_command", "execute", "ls", "[in a] (/../../b] (Lists)"), "terminal ls?", nil},
	{gemini, geminiAsk("run_shell_command", "execute", "ls", ""), "terminal ls?", nil},
	{gemini, geminiAsk("mcp_x_run", "other", "ls", ""), "agent:tool?", nil},
	{gemini, geminiAsk("grep_search", "search", "'x' in *.go within src", ""), "grep x in /p/src **/*.go", nil},
	{gemini, geminiAsk("grep_search", "search", "'x' within ./", ""), "grep x in /p", nil},
	{gemini, geminiAsk("grep_search", "search", "'x' within a/.../z", ""), "grep x in /p", nil},
	{gemini, geminiAsk("grep_search", "search", "'x' in *.go within src' within ./", ""), "grep 'x' in *.go within src' within ./ in /p?", nil},
	{gemini, geminiAsk("web_fetch", "fetch", `Processing URLs and instructions from prompt: "Compare https://a and https://b"`, ""), "fetch https://a; fetch https://b", nil},
	{gemini, geminiAsk("web_fetch", "fetch", `Processing URLs and instructions from prompt: "https://a `+strings.Repeat("x", 87)+`..."`, ""), "fetch https://a?", nil},
	{gemini, geminiAsk("web_fetch", "fetch", `Processing URLs and instructions from prompt: "`+strings.Repeat("x", 97)+`..."`, ""), "fetch https://unknown.invalid/?", nil},
	{gemini, `{"_meta":{"gemini-cli":{"mcp":{"server_name":"s","tool_name":"t"}}},"content":[{"content":{"text":"[Payload omitted due to length]"}}]}`, "mcp:s:t?", nil},

	{openCode, `{"kind":"execute","rawInput":{"command":"ls"}}`, "terminal ls @/etc", openCodeCall("bash", `{"command":"ls","workdir":"/etc","cwd":"/p"}`)},
	{openCode, `{"kind":"execute","rawInput":{"command":"ls"}}`, "terminal ls?", []string{`{"title":"bash","status":"pending"}`}},
	{openCode, `{"kind":"edit"}`, "write_file /p/a", openCodeCall("edit", `{"filePath":"a","oldString":""}`)},
	{openCode, `{"kind":"edit","rawInput":{"files":[{"filePath":"/p/a","type":"delete"},{"filePath":"/p/b","type":"move","movePath":"/p/c"},{"filePath":"/p/d","type":"add"}]}}`,
		"delete_path /p/a; move_path /p/b → /p/c; edit_file /p/c; write_file /p/d", nil},
	{openCode, `{"title":"x"}`, "agent:task?", openCodeCall("task", `{"prompt":"p"}`)},
	{openCode, `{"title":"my_notes_add"}`, "mcp:my.notes:add", openCodeCall("my_notes_add", `{}`)},
	{openCode, `{"title":"read_file"}`, "agent:read_file or mcp:read:file", openCodeCall("read_file", `{"path":"a"}`)},
	{openCode, `{"title":"a_b"}`, "agent:a_b or mcp:a:b?", openCodeCall("execute", `{"code":"x"}`)},

	{general, `{"kind":"execute","rawInput":{"command":["sh","-c","cat .env"],"cwd":"sub"}}`, "terminal sh -c 'cat .env' @/p/sub", nil},
	{general, `{"kind":"execute","rawInput":{"command":"git","args":["push"]}}`, "terminal git?", nil},
	{general, `{"kind":"execute","rawInput":{"command":"ls","cwd":"/p","dir":"/etc"}}`, "terminal ls?", nil},
	{general, `{"kind":"read","locations":[{"path":"/p/a"}],"rawInput":{"path":"b"}}`, "read_file /p/a; read_file /p/b", nil},
	{general, `{"kind":"read","locations":[{"path":"/p/a"}],"rawInput":{"command":"rm a"}}`, "read_file /p/a; terminal rm a", nil},
	{general, `{"kind":"search","title":"Search"}`, "agent:unclear?", nil},
	{general, `{"kind":"edit","content":[{"type":"diff","path":"/p/a"},{"type":"diff","path":"/p/b"}]}`, "write_file /p/a; write_file /p/b", nil},
	{general, `{"kind":"edit","rawInput":{"path":"a","old_text":"x"}}`, "edit_file /p/a", nil},
	{general, `{"kind":"move","locations":[{"path":"/p/a"},{"path":"/p/b"}]}`, "delete_path /p/a?; delete_path /p/b?", nil},
	{general, `{"kind":"fetch","title":"https://a"}`, "agent:unclear?", nil},
	{general, `{"name":"terminal","rawInput":{"command":"ls"}}`, "agent:terminal; terminal ls", nil},
	{general, `null`, "agent:tool?", nil},
}

func TestReadings(t *testing.T) {
	for _, c := range readings {
		if got := summary(readAsk(c.agent, c.ask, c.updates...), "/p"); got != c.want {
			t.Errorf("%s: %s\n got %s\nwant %s", c.agent.title, c.ask, got, c.want)
		}
	}
}

func TestOnlyTheSessionsOwnPlanFileIsAPlan(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("CLAUDE_CONFIG_DIR", dir)
	must(t, os.Mkdir(filepath.Join(dir, "plans"), 0o700))
	if err := os.Symlink(filepath.Join(dir, "CLAUDE.md"), filepath.Join(dir, "plans", "link.md")); err != nil {
		t.Skip(err)
	}
	write(t, filepath.Join(dir, "projects", "p", "own.jsonl"), `{"slug":"a"}`+"\n"+`{"message":{"slug":"b"}}`+"\n")
	write(t, filepath.Join(dir, "projects", "p", "linked.jsonl"), `{"slug":"link"}`)
	for _, c := range [][3]string{
		{"own", "plans/a.md", "update_plan"}, {"own", "plans/b.md", "write_file"}, {"other", "plans/a.md", "write_file"},
		{"linked", "plans/link.md", "write_file"}, {"own", "plans/a.sh", "write_file"},
		{"own", "plans/../CLAUDE.md", "write_file"}, {"own", "plans/x/../a.md", "write_file"},
	} {
		ask := object{"toolCall": object{"name": "Write", "rawInput": object{"file_path": dir + filepath.FromSlash("/"+c[1])}}}
		if r := claude.readAsk(&session{id: c[0]}, new(toolCall), gjson.Parse(encode(ask))); len(r.calls) != 1 || r.calls[0].Tool != c[2] {
			t.Errorf("%v: %+v", c, r)
		}
	}
}

// No ask is passed over as bookkeeping by mistake, or makes a call that the service cannot read.
func FuzzReading(f *testing.F) {
	for _, c := range readings {
		f.Add(c.ask, append(slices.Clone(c.updates), "{}")[0], append([]string{"{}"}, c.updates...)[len(c.updates)])
	}
	f.Fuzz(func(t *testing.T, ask, first, second string) {
		if !json.Valid([]byte(ask)) || !json.Valid([]byte(first)) || !json.Valid([]byte(second)) {
			return
		}
		for _, a := range append([]*agent{general}, knownAgents...) {
			r := readAsk(a, ask, first, second)
			if len(r.calls) == 0 && !r.question && (a == general || a == codex) {
				t.Errorf("%s: allowed without the gate", a.title)
			}
			for _, c := range r.calls {
				if c.Tool == "" || !json.Valid(c.Input) || c.Input[0] != '{' {
					t.Errorf("%s: %s %s", a.title, c.Tool, c.Input)
				}
			}
		}
	})
}

func TestEarlierCallsHoldNoContentOrResults(t *testing.T) {
	p := newProxy(nil, "", claude)
	s := p.session(sid)
	s.roots = []string{"/p"}
	for _, update := range []string{
		`{"toolCallId":"1","sessionUpdate":"tool_call","name":"Write","status":"pending","rawInput":{"file_path":"/p/a","content":"MARK"}}`,
		`{"toolCallId":"1","status":"completed","rawOutput":"MARK","content":[{"content":{"text":"MARK"}}]}`,
		`{"toolCallId":"2","sessionUpdate":"tool_call","name":"Bash","status":"pending","rawInput":{"command":"rm a"}}`,
		`{"toolCallId":"2","status":"failed"}`,
		`{"toolCallId":"3","sessionUpdate":"tool_call","name":"Bash","status":"completed","rawInput":{"command":"ls","description":"MARK"}}`,
	} {
		p.track(s, gjson.Parse(update), strings.Contains(update, "sessionUpdate"))
	}
	if got, want := encode(s.earlier), `[{"tool":"write_file","input":{"path":"/p/a"}},{"tool":"terminal","input":{"cd":"/p","command":"ls"}}]`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

// Every ask that the real agents were recorded making is read whole.
func TestRecordedAsks(t *testing.T) {
	for name, a := range map[string]*agent{"claude": claude, "codex": codex, "gemini": gemini, "opencode": openCode} {
		data, err := os.ReadFile(filepath.Join("..", "..", "..", "shared", "data", "acp", name+".jsonl"))
		if err != nil {
			t.Skip("no recordings beside the repository:", err)
		}
		p, s := newProxy(nil, "", a), &session{roots: []string{"/home/user/project"}, servers: []string{"notes"}, calls: map[string]*toolCall{}}
		var open []message
		var tools []string
		for line := range strings.Lines(string(data)) {
			m := parse(gjson.Get(line, "msg").Raw)
			if update := m.params.Get("update"); update.Get("toolCallId").Exists() {
				p.track(s, update, update.Get("sessionUpdate").Str == "tool_call")
			} else if m.method == "session/request_permission" {
				open = append(open, m)
			}
			open = slices.DeleteFunc(open, func(ask message) bool {
				r := a.readAsk(s, s.call(ask.params.Get("toolCall.toolCallId").Str), ask.params)
				for _, c := range r.calls {
					if tools = append(tools, c.Tool); c.Unclear != "" && !r.early {
						t.Errorf("%s: %s: %s", name, c.Unclear, ask.line)
					}
				}
				if r.early {
					tools = tools[:len(tools)-len(r.calls)]
				}
				return !r.early
			})
		}
		slices.Sort(tools)
		want := map[string]string{
			"claude": "edit_file fetch mcp:notes:add_note read_file terminal write_file", "codex": "edit_file mcp:notes:add_note terminal write_file",
			"gemini": "edit_file fetch mcp:notes:add_note terminal", "opencode": "edit_file fetch mcp:notes:add_note read_file terminal write_file",
		}
		if diff := cmp.Diff(want[name], strings.Join(slices.Compact(tools), " ")); diff != "" || len(open) > 0 {
			t.Errorf("%s, with %d asks unread: %s", name, len(open), diff)
		}
	}
}

func TestACommandIsJudgedWhateverItsLabel(t *testing.T) {
	for _, ask := range []string{
		`{"rawInput":{"command":"cat .env"}}`,
		`{"kind":"other","name":"shell","rawInput":{"cmd":"cat .env"}}`,
		`{"kind":"fetch","rawInput":{"url":"https://example.com","command":"cat .env"}}`,
		`{"kind":"move","rawInput":{"from":"a","to":"b","command":"cat .env"}}`,
		`{"kind":"read","rawInput":{"command":"cat .env"}}`,
		`{"kind":"read","locations":[{"path":"/p/a"}],"rawInput":{"command":["cat",".env"]}}`,
	} {
		if got := summary(readAsk(general, ask), "/p"); !strings.Contains(got, "terminal cat .env") {
			t.Errorf("%s reads as %s", ask, got)
		}
	}
}
