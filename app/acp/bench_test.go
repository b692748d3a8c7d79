package acp

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chaperone/app/api"
	"chaperone/settingswatch"
)

func pipe(b *testing.B) (r, w *os.File) {
	r, w, err := os.Pipe()
	must(b, err)
	b.Cleanup(func() { r.Close(); w.Close() })
	return r, w
}

// BenchmarkMessage times one line from the agent to Zed over the system's pipes,
// directly and through the proxy, and an ask that rules allow, with its record on disk.
func BenchmarkMessage(b *testing.B) {
	update := func(fields object) string {
		return notification("session/update", object{"sessionId": sid, "update": fields}) + "\n"
	}
	text := update(object{"sessionUpdate": "agent_message_chunk", "content": object{"type": "text", "text": "a few words of the reply"}})
	diff := update(object{"sessionUpdate": "tool_call", "toolCallId": "1", "name": "Write", "status": "pending",
		"rawInput": object{"file_path": "a.go", "content": strings.Repeat("a line of code\n", 1000)}})
	ask := request("0", "session/request_permission", object{"sessionId": sid, "options": usualOptions,
		"toolCall": object{"toolCallId": "1", "name": "Bash", "rawInput": object{"command": "git status"}}}) + "\n"
	exchange := func(line string, w io.Writer, r *bufio.Reader) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				_, _ = io.WriteString(w, line)
				if got, err := r.ReadString('\n'); err != nil || got != line && !strings.Contains(got, `"optionId":"yes"`) {
					b.Fatal(got, err)
				}
			}
		}
	}
	r, w := pipe(b)
	b.Run("direct", exchange(text, w, bufio.NewReader(r)))

	at := settingswatch.LocateIn(b.TempDir())
	startService(b, at, `{"mode":"autonomous"}`)
	p := newProxy(api.Dial(at.Socket), "", claude)
	p.session(sid).roots = []string{filepath.Join(at.Home, "shop")}
	zedOut, _ := pipe(b)
	toZed, zedIn := pipe(b)
	agentOut, fromAgent := pipe(b)
	toAgent, agentIn := pipe(b)
	go func() { _ = p.relay(b.Context(), zedOut, zedIn, agentOut, agentIn) }()
	zed := bufio.NewReader(toZed)
	b.Run("text", exchange(text, fromAgent, zed))
	b.Run("15kB-edit", exchange(diff, fromAgent, zed))
	b.Run("allowed-ask", exchange(ask, fromAgent, bufio.NewReader(toAgent)))
}

// denier is a service that denies all.
type denier struct{ Service }

func (denier) Modes(context.Context) ([]api.Mode, error)   { return nil, nil }
func (denier) NoteWords(context.Context, api.Prompt) error { return nil }
func (denier) Step(context.Context, api.Step, api.StepEvents) (api.StepResult, error) {
	return api.StepResult{Message: "No."}, nil
}

// Whatever the two sides send, the proxy neither fails nor allows by itself.
// A line that starts with "<" is the agent's.
func FuzzProxy(f *testing.F) {
	f.Add(strings.Join([]string{
		request("0", "session/new", object{"cwd": "/p"}),
		"<" + success("0", `{"sessionId":"s1"`+oneLine(legacyPickers)+`}`),
		request("1", "session/prompt", typed(sid, "go")),
		"<" + success(`"chaperone-1"`, "{}"),
		request("2", "session/set_config_option", object{"sessionId": sid, "configId": legacyModeOption, "value": "plan"}),
		`<{"method":"session/update","params":{"sessionId":"s1","update":{"sessionUpdate":"config_option_update","configOptions":` + oneLine(groupedModes) + `}}}`,
		"<" + request("0", "session/request_permission", object{"sessionId": sid, "options": usualOptions, "toolCall": object{"toolCallId": "1", "kind": "read"}}),
		"<" + success("1", `{"stopReason":"end_turn"}`),
		notification("session/cancel", object{"sessionId": sid}),
	}, "\n"))
	f.Fuzz(func(t *testing.T, script string) {
		var toAgent strings.Builder
		p := newProxy(denier{}, "", general)
		p.ctx, p.toZed, p.toAgent = t.Context(), newOutbox(io.Discard), newOutbox(&toAgent)
		zedAllows := false
		for line := range strings.Lines(script) {
			if rest, ok := strings.CutPrefix(line, "<"); ok {
				p.fromAgent(parse(rest))
			} else {
				zedAllows = zedAllows || strings.Contains(line, `"yes"`)
				p.fromZed(parse(line))
			}
			p.working.Wait()
		}
		p.toZed.close()
		p.toAgent.close()
		<-p.toAgent.done
		if !zedAllows && strings.Contains(script, string(usualOptions)) && strings.Count(script, `"yes"`) == 1 && strings.Contains(toAgent.String(), `"optionId":"yes"`) {
			t.Error(toAgent.String())
		}
	})
}
