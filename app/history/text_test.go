package history

import (
	"bytes"
	"encoding/csv"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

func TestQuotationMarksAskForAPhrase(t *testing.T) {
	s := newStore(t)
	addAll(t, s, []Record{command("git  push\norigin", Allowed), command("push git", Allowed), command(`sh -c="push git" it's`, Allowed)})
	for search, want := range map[string]int{
		`git push`: 3, `"GIT push"`: 1, `“git push” origin`: 1, `'push git'`: 2, `"git push" "push origin"`: 1, `"origin"`: 1,
		`"origin terminal"`: 0, `-c="push`: 1, `it's`: 1, `"`: 1,
	} {
		if got := must(s.Matches(t.Context(), Filter{Search: search}, 10)); got != want {
			t.Errorf("%s: %d matches, want %d", search, got, want)
		}
	}
}

func TestALongTextGoesOnInFurtherColumns(t *testing.T) {
	long := "echo " + strings.Repeat("é😀x", 10_000)
	s := newStore(t)
	addAll(t, s, []Record{command("ls", Allowed), command(long, Allowed)})
	var file bytes.Buffer
	must(s.Export(t.Context(), &file, CSV, Filter{}))
	rows := must(csv.NewReader(&file).ReadAll())
	subject := ""
	for i, cell := range rows[1] {
		if len(utf16.Encode([]rune(cell))) > 32_767 || !utf8.ValidString(cell) {
			t.Errorf("a spreadsheet cannot hold %s", rows[0][i])
		}
		if strings.HasPrefix(rows[0][i], "subject") {
			subject += cell
		}
	}
	if len(rows) != 3 || subject != long {
		t.Errorf("%d rows, and %d of %d bytes", len(rows), len(subject), len(long))
	}
}
