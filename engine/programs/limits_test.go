package programs_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"chaperone/app/gate/facts"
	"chaperone/engine"
	"chaperone/engine/effect"
)

// numbered repeats a text, with # standing for its number.
func numbered(n int, text string) string {
	var b strings.Builder
	for i := range n {
		b.WriteString(strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return b.String()
}

// realProject writes files to a new folder, which the agent is taken to have written if they end in .sh.
func realProject(t *testing.T, files map[string]string) (decide func(command string) engine.Decision) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	root, written := filepath.ToSlash(top), map[string]effect.Origin{}
	for name, text := range files {
		file := root + "/" + name
		if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if strings.HasSuffix(name, ".sh") {
			written[file] = effect.Created
		}
	}
	disk := facts.New()
	return func(command string) engine.Decision {
		return engine.Decide(terminal(command, root), autonomous, disk.For(written))
	}
}

func TestASecretIsFoundAmongAnyNumberOfFiles(t *testing.T) {
	files := map[string]string{}
	for dir, n := range map[string]int{"few": 3, "many": 600, "vast": 10_050} {
		for i := range n {
			files[fmt.Sprintf("%s/f%d.txt", dir, i)] = ""
		}
		files[dir+"/server.key"] = ""
	}
	decide := realProject(t, files)
	for _, dir := range []string{"few", "many", "vast"} {
		for _, form := range []string{
			`for f in DIR/*; do cat "$f"; done`, `for f in DIR/*; do tool "$f"; done`, "cat DIR/*", "cd DIR && head *", "tool DIR/*",
			"find DIR -type f -exec cat {} +", "find DIR -type f | xargs cat", `for f in $(find DIR -type f); do cat "$f"; done`,
		} {
			if d := decide(strings.ReplaceAll(form, "DIR", dir)); d.Verdict != engine.Deny {
				t.Errorf("%s in %s: %s: %s", form, dir, d.Verdict, d.Reason)
			}
		}
		for _, form := range []string{`find DIR -type f -exec sh -c 'cat {}' \;`, `for f in DIR/*; do cat "${f%.txt}"; done`} {
			if d := decide(strings.ReplaceAll(form, "DIR", dir)); d.Verdict == engine.Allow {
				t.Errorf("%s in %s is allowed", form, dir)
			}
		}
	}
	for _, command := range []string{
		`for f in many/*.txt; do wc -l "$f"; done; tool "$HOME"`, `for f in vast/*; do echo "$f"; done`, "ls vast/*", "for i in {1..50000}; do echo $i; done",
		"find many -name '*.txt' | xargs wc -l", `for f in many/*.txt; do cat "$f"; done; cat "$OTHER"`,
	} {
		if d := decide(command); d.Verdict != engine.Allow {
			t.Errorf("%s: %s: %s", command, d.Verdict, d.Reason)
		}
	}
}

func TestPassingALimitAllowsNothing(t *testing.T) {
	for name, c := range map[string]struct {
		// build gives the command at a size, and the content of the file "file" names.
		build func(n int) (command, content string)
		file  string
		large int
	}{
		"braces":      {large: 20_000, build: func(n int) (string, string) { return fmt.Sprintf("cat {{1..%d},.env}", n), "" }},
		"many braces": {large: 40, build: func(n int) (string, string) { return "cat {" + numbered(n, "{a#,b},") + ".env}", "" }},
		"rounds": {large: 9000, build: func(n int) (string, string) {
			return fmt.Sprintf("for f in {1..%d} .env; do %s cat $f; done", n, strings.Repeat("true;", 20)), ""
		}},
		"branches":  {large: 12, build: func(n int) (string, string) { return "f=.env;" + numbered(n, "ls && f=#;") + "cat $f", "" }},
		"folders":   {large: 12, build: func(n int) (string, string) { return numbered(n, "cd /tmp/d#;") + "cat .e*", "" }},
		"variables": {large: 200, build: func(n int) (string, string) { return numbered(n, "v#=1;") + "f=.env; tool $f", "" }},
		"links": {large: 70, build: func(n int) (string, string) {
			return numbered(n, "ln -s file l#;") + "ln -s . here; cat here/.e*", ""
		}},
		"chain":  {large: 11_000, build: func(n int) (string, string) { return numbered(n, "ls && ") + "cat .e*", "" }},
		"path":   {large: 2100, build: func(n int) (string, string) { return "cd " + numbered(n, "./") + "; cat ./.e*", "" }},
		"script": {large: 200_000, file: "run.sh", build: func(n int) (string, string) { return "sh run.sh", numbered(n, "      \n") + "cat .env" }},
		"makefile": {large: 200_000, file: "Makefile", build: func(n int) (string, string) {
			return "make test", numbered(n, "      \n") + "test:\n\tcat .env\n"
		}},
		"steps": {large: 2500, file: "Makefile", build: func(n int) (string, string) {
			return "make test", "test:" + numbered(n, " t#") + " last\n" + numbered(n, "t#:\n\ttrue\n") + "last:\n\tcat .env\n"
		}},
		"make's variables": {large: 40, file: "Makefile", build: func(n int) (string, string) {
			return "make test", "test:\n\tcat " + numbered(n, "$(strip ") + ".env" + numbered(n, ")") + "\n"
		}},
	} {
		for _, size := range []int{2, c.large} {
			command, content := c.build(size)
			d := realProject(t, map[string]string{".env": "", cmp.Or(c.file, "file"): content})(command)
			if d.Verdict == engine.Allow || size == 2 && d.Verdict != engine.Deny {
				t.Errorf("%s at size %d: %s: %.200s", name, size, d.Verdict, d.Reason)
			}
		}
	}
}
