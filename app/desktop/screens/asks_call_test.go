package screens

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chaperone/app/service"
	"chaperone/engine"
	"chaperone/engine/effect"
)

func TestAnEditIsShownAsADiff(t *testing.T) {
	dir, env := t.TempDir(), &Env{Service: &service.Service{}}
	file := filepath.Join(dir, "prices")
	if err := os.WriteFile(file, []byte("tax 19\nfee 2\nfee 3\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ name, tool, input, path, diff, note string }{
		{"a write", "write_file", `{"content":"tax 21\n"}`, file, "-tax 19\n-fee 2\n-fee 3\n+tax 21\n", ""},
		{"a new file", "write_file", `{"content":"new\n"}`, filepath.Join(dir, "new"), "+new\n", ""},
		{"a path that poses as lines", "write_file", `{"content":"new\n"}`, filepath.Join(dir, "x\n@@ -1 +1 @@\n+harmless"), "+++ after\n@@ -0,0 +1 @@\n+new\n", ""},
		{"no change", "write_file", `{"content":"tax 19\nfee 2\nfee 3\n"}`, file, "", "exactly what it holds"},
		{"a target that cannot be read", "write_file", `{"content":"x\n"}`, dir, "+x\n", "cannot be shown"},
		{"an unresolved target", "write_file", `{"content":"x\n"}`, "", "+x\n", "cannot be shown"},
		{"an edit", "edit_file", `{"edits":[{"old_text":"19","new_text":"21"}]}`, file, "-tax 19\n+tax 21\n fee 2\n", ""},
		{"edits as text", "edit_file", `{"edits":"[{\"old_text\":\"19\",\"new_text\":\"21\"}]"}`, file, "-tax 19\n+tax 21\n", ""},
		{
			"an edit that fits twice", "edit_file", `{"edits":[{"old_text":"19","new_text":"21"},{"old_text":"fee","new_text":"a\n@@ b"}]}`, file,
			"-19\n+21\n@@ Somewhere in the file\n-fee\n+a\n+@@ b\n", "could not be placed",
		},
		{"an older Zed's edit", "edit_file", `{"mode":"edit"}`, file, "", "does not say"},
		{"a decoy beside the edits", "edit_file", `{"content":"harmless","edits":[{"old_text":"19","new_text":"0"}]}`, file, "+tax 0\n", ""},
	} {
		part := engine.PartDecision{Part: effect.Part{Files: []effect.Access{{Op: effect.OpChange, Path: c.path}}}}
		view := env.viewCall(engine.Call{Tool: c.tool, Input: []byte(c.input)}, engine.Decision{Parts: []engine.PartDecision{part}})
		diff, note := "", view.Note
		if view.Diff != nil {
			diff = view.Diff.Diff
		}
		if !strings.Contains(diff, c.diff) || (diff == "") != (c.diff == "") || !strings.Contains(note, c.note) || (note == "") != (c.note == "") {
			t.Errorf("%s: got %q with the note %q", c.name, diff, note)
		}
	}
}
