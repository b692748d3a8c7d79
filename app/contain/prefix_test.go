package contain

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"chaperone/app/testing/testkit"
	"chaperone/engine/effect"
)

func TestStrip(t *testing.T) {
	const loose, tight = "/usr/bin/chaperone contain loose-3fa9c2d1 ", `'/A b/it'\''s/chaperone' contain '/A b/contain/tight-3fa9c2d1' `
	for _, row := range []struct {
		line  string
		level effect.Containment
	}{
		{"{L}npm test && git commit -am x", effect.Loose},
		{"cd sub && A=1 {T}python  x.py | tail; {L}make", effect.Tight},
		{"echo $({L}a) `{L}b` \"$({L}c)\"", effect.Loose},
		{"{L}a <<E\n" + loose + "text\nE\n{L}b", effect.Loose},
		{"echo é\r\n{L}a\r\n{L}b", effect.Loose},
		{"2>log {L}a", effect.Loose},
		{"echo " + loose + "x '" + loose + "y'", ""},
		{"/usr/bin/other contain loose-3fa9c2d1 x", ""},
		{loose + "'unfinished", ""},
	} {
		wrapped := strings.NewReplacer("{L}", loose, "{T}", tight).Replace(row.line)
		if got, level := Strip(wrapped); got != strings.NewReplacer("{L}", "", "{T}", "").Replace(row.line) || level != row.level {
			t.Errorf("%q gives %q, %q", wrapped, got, level)
		}
	}
	if got, _ := Strip(loose + `--line sh "echo 'a' \"\$b\" \\ \n"`); got != `echo 'a' "$b" \ \n` {
		t.Errorf("a line in double quotes gives %s", got)
	}
	rapid.Check(t, func(t *rapid.T) {
		line := rapid.StringOfN(rapid.RuneFrom([]rune("a '\"\\$`\r\n\t#é")), 1, 12, -1).Draw(t, "line")
		if got, level := Strip(tight + "--line sh " + quote(line)); got != line || level != effect.Tight {
			t.Fatalf("it gives %q, %q", got, level)
		}
	})
}

func TestPrefixNamesItsTerms(t *testing.T) {
	if _, err := findSandbox(); err != nil {
		t.Skip(err)
	}
	dir := t.TempDir()
	program := filepath.Join(dir, "chaperone")
	testkit.Save(t, program, "")
	prefix := func(w *Wrapper, root string) (text, file string) {
		text, err := w.Prefix(effect.Enclosure{Level: effect.Tight, Home: dir, Writable: []string{root}})
		testkit.Must(t, err)
		return text, strings.Fields(text)[2]
	}
	w := New(dir, program)
	first, file := prefix(w, "/shop")
	if again, _ := prefix(New(dir, program), "/shop"); again != first {
		t.Errorf("equal terms give %q and %q", first, again)
	}
	if got, _ := Strip(first + "x"); got != "x" {
		t.Errorf("Strip leaves %q", got)
	}

	// Other terms under the same short name are neither used nor overwritten.
	_, other := prefix(w, "/other")
	testkit.Save(t, file, testkit.TextOf(t, other))
	_, longer := prefix(w, "/shop")
	if stored, _, err := load(longer); err != nil || longer == file || stored.Writable[0] != "/shop" {
		t.Errorf("%s holds %+v, %v", longer, stored, err)
	}

	testkit.Must(t, os.Chtimes(other, time.Time{}, time.Now().Add(-keepTerms-time.Hour)))
	prefix(New(dir, program), "/shop")
	if exists(other) || !exists(file) {
		t.Error("only the old terms should be gone")
	}
}
