package wire_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// FuzzRequest checks the scanner against encoding/json: it finds the same messages,
// and emptying every text leaves a well-formed request with all else as it was.
func FuzzRequest(f *testing.F) {
	f.Add(`{"model":"m","messages":[{"role":"user","content":"a\\\"b\\\\"},{"role":"assistant","content":[{"type":"text","text":"c"}],"tool_calls":[{}]}],"n":1}`)
	f.Add(" {\n \"messages\" : [ {\"content\" : [ {\"text\":\"]}\"} , {\"type\":\"image\"} ] } , 7 , null ] , \"stream\" : true\n}\n")
	f.Add(`{"messages":[{"content":"a"},{"content":"b"},{"tool_calls":[{}]},{"content":"c"}, {"content":"d"}]}`)
	f.Add(`{"messages":[{"content":"a"},{"content":"b"}]}`)
	f.Add(`{"messages":[{"content":"a"`)
	f.Fuzz(func(t *testing.T, body string) {
		for _, path := range []string{chat, anthropic, ollama} {
			request, err := endpoint(path).ReadRequest(body)
			if err != nil {
				continue
			}
			for i := range request.Len() {
				for j := range request.Message(i).Texts {
					request.Message(i).SetText(j, "")
				}
			}
			var before, after map[string]any
			if edited := strings.Join(request.Body(), ""); json.Unmarshal([]byte(body), &before) != nil {
				continue
			} else if err := json.Unmarshal([]byte(edited), &after); err != nil {
				t.Fatalf("%v: %s", err, edited)
			}
			if messages, ok := before["messages"].([]any); ok && len(messages) != request.Len() {
				t.Errorf("found %d messages of %d", request.Len(), len(messages))
			}
			delete(before, "messages")
			delete(after, "messages")
			if diff := cmp.Diff(before, after); diff != "" {
				t.Error(diff)
			}
		}
	})
}
