package screens

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

func TestDiffEdit(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "prices")
	if err := os.WriteFile(file, []byte("tax 19\nfee 2\nfee 3\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ name, input, path, diff, note string }{
		{"a write", `{"content":"tax 21\n"}`, file, "-tax 19\n-fee 2\n-fee 3\n+tax 21\n", ""},
		{"a new file", `{"content":"new\n"}`, filepath.Join(dir, "new"), "+new\n", ""},
		{"no change", `{"content":"tax 19\nfee 2\nfee 3\n"}`, file, "", "exactly what it holds"},
		{"a target that cannot be read", `{"content":"x\n"}`, dir, "+x\n", "cannot be shown"},
		{"an unresolved target", `{"content":"x\n"}`, "", "+x\n", "cannot be shown"},
		{"an edit", `{"edits":[{"old_text":"19","new_text":"21"}]}`, file, "-tax 19\n+tax 21\n fee 2\n", ""},
		{"edits as text", `{"edits":"[{\"old_text\":\"19\",\"new_text\":\"21\"}]"}`, file, "-tax 19\n+tax 21\n", ""},
		{
			"an edit that fits twice", `{"edits":[{"old_text":"19","new_text":"21"},{"old_text":"fee","new_text":"a\n@@ b"}]}`, file,
			"-19\n+21\n@@ Somewhere in the file\n-fee\n+a\n+@@ b\n", "could not be placed",
		},
		{"an older Zed's edit", `{"mode":"edit"}`, file, "", "has not said what it will write"},
	} {
		diff, note := diffEdit(gjson.Parse(c.input), c.path)
		if !strings.Contains(diff, c.diff) || (diff == "") != (c.diff == "") || !strings.Contains(note, c.note) || (note == "") != (c.note == "") {
			t.Errorf("%s: got %q with the note %q", c.name, diff, note)
		}
	}
}
