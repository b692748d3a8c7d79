package printable

import "testing"

func TestLine(t *testing.T) {
	for text, want := range map[string]string{
		"grep 'naïve 日本語' <a >b": "grep 'naïve 日本語' <a >b",
		"ls\n\trm x":             "ls↵  rm x",
		"rm x\r\x1b[2Kls\x00":    `rm x\x0d\x1b[2Kls\x00`,
		"a\u202eb\u200bc\u009bd": `a\u{202e}b\u{200b}c\u{9b}d`,
		"\xff\ufffd":             `\xff` + "\ufffd",
	} {
		if got := Line(text); got != want {
			t.Errorf("Line(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestShortenKeepsBothEnds(t *testing.T) {
	if got, omitted := Shorten("ééééé", 5); got != "ééééé" || omitted != 0 {
		t.Errorf("got %q, %d", got, omitted)
	}
	if got, omitted := Shorten("échoes of nothing; rm x", 15); got != "échoes […] rm x" || omitted != 13 {
		t.Errorf("got %q, %d", got, omitted)
	}
}

func TestMarkdownKeepsACommandAsItWasTyped(t *testing.T) {
	for text, want := range map[string]string{
		"git push --force -u":        `git push \-\-force -u`,
		"go test ./... a.go ../b":    `go test ./\.\.\. a.go ../b`,
		`Zed's "x" and 'y z'`:        `Zed's \"x\" and \'y z\'`,
		"![a](b) <i> *c* `d` $e$ \\": "\\!\\[a\\](b) \\<i\\> \\*c\\* \\`d\\` \\$e\\$ \\\\",
	} {
		if got := Markdown(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
