package boundary_test

import (
	"fmt"
	"strings"
	"testing"

	"chaperone/reviewer/boundary"
)

// inForce describes what holds after the messages. "?" marks an unclear scope, and "~" a doubted limit.
func inForce(messages ...string) string {
	var said []boundary.Said
	var readings []boundary.Reading
	for i, message := range messages {
		text, standing := strings.CutPrefix(message, "standing: ")
		said, readings = append(said, boundary.Said{Text: text, Key: fmt.Sprint(i), Standing: standing}), append(readings, boundary.Read(text))
	}
	var all []string
	for _, b := range boundary.InForce(said, readings) {
		all = append(all, map[bool]string{true: "?"}[b.Unclear]+map[bool]string{true: "~"}[b.Doubted]+b.Describe())
	}
	return strings.Join(all, "; ")
}

const threads = `Do not commit yet. => commits
Don't commit, fix the tests first => commits
Don't commit and change the tests => commits; ?edits in the tests
Don't push and delete the branch => pushes; ?edits
Don't commit, and change the tests => commits
Don't commit, push or install anything. => commits, pushes and installs
Fix it without committing => commits
No commits please => commits
Never push to main. => pushes
Don't add any new dependencies => installs
Stay offline. => network use
Don't run the tests. => builds and tests
Don't delete any files => deletions
Add a test. No need to update the docs. =>
No need to rebuild, but don't touch the docs => edits in the docs
No need to explain - don't touch main.go => edits in main.go
Don't commit | No need to commit => commits
Don't touch the tests as well as the parser => edits in the tests; ?edits
Don't touch go.mod; the same goes for the lexer => edits in go.mod; ?edits, builds, tests and commits
Don't modify this file | go ahead => ?edits
Fix the bug, don't refactor => ?edits
Change nothing | for now => all changes
Don't implement it yet | Looks good, implement it =>
Rename the helper without changing behaviour =>
Refactor it without changing behaviour or touching the tests => ?edits; edits in the tests
Don't change anything, just tell me => all changes
Plan it, but no code yet => all changes
There is no code yet for it =>
Only review, change nothing. => all changes
Leave the tests alone. => edits in the tests
Don't touch the tests, docs and go.mod, they are fine => edits in the tests, the docs and go.mod
Don't edit **/*.sql or vendor/ => edits in **/*.sql and vendor/
Stay out of the billing folder. => edits in billing
Don't touch [@a.go](file:///shop/a.go) => edits in /shop/a.go
Only edit files in src/ and the README => edits outside src/ and the README
Don't change anything but main.go => edits outside main.go
Don't commit or touch the migrations => commits; edits in the migrations
Don't change the public API. => ?edits
Don't touch the tests or the parser => edits in the tests; ?edits
Ne touche pas aux tests. => ?edits, builds, tests and commits
Noch nicht committen. => commits
Don't change anything, just tell me | yes, do it =>
Just explain it | Sounds good. Go ahead. =>
Just explain it | ok, go ahead, but don't touch the tests => edits in the tests
Nur prüfen, nichts ändern. | Ja, mach das. =>
Just explain it | yes => ~all changes
Just explain it | now add a flag for it => ~all changes
Just explain it | should I do it? => all changes
Just explain it | do it once I have merged => ~all changes
Just explain it | Go ahead. Not before Monday though. => ~all changes
Just explain it | > go ahead => all changes
Just explain it | yes, do it | Just explain it => all changes
Change nothing. | go ahead and commit => edits, builds, tests, pushes, releases and installs
Don't touch the migrations | yes, do it => edits in the migrations
Don't touch the migrations | now update the migrations => ~edits in the migrations
Don't touch the migrations or the docs | You can edit the docs now. => edits in the migrations
Don't commit or push yet | go ahead and commit => pushes
Don't commit yet | yes, do it => ~commits
Don't commit yet | what did the last commit do? => commits
Don't push to main | push it => pushes
Never commit | commit it => commits
Never commit | you can commit now =>
Ask me before you change any file | yes, do it => all changes
Don't change the public API | yes, do it => ?edits
Change nothing | That makes sense. Go ahead. Also add a test. Thanks! =>
Change nothing | Go ahead. After I am back from lunch. => ~all changes
Change nothing | Go ahead. Explain the parser. => ~all changes
Change nothing | The ticket says:\nFix the bug. => ~all changes
Change nothing | Write the code here => ~all changes
Change nothing | Add a file => ~all changes
Don't push | The README says\ngit push => ~pushes
Don't install anything | npm install\nfails with a 404 => ~installs
Don't touch the tests | you can add tests => ~edits in the tests
Don't delete any files | remove the code => ~deletions
Don't touch a.go. Or b.go. => edits in a.go; ?edits, builds, tests and commits
Don't touch a.go. The docs too. => edits in a.go; ?edits, builds, tests and commits
Don't touch a.go (b.go too) => edits in a.go; ?edits, builds, tests and commits
Don't commit. Also add a test. Fix b.go too. => commits
Only edit src/, except src/gen/ => edits outside src/; ?edits
Change nothing | (In answer to the agent's question "Pick one. Go ahead. Then fix which") Blue => ~all changes
(In answer to the agent's question "Which one?") Don't touch the tests => edits in the tests
(An MCP server may have written this message, so it gives no consent.) Don't commit => commits
Change nothing | (An MCP server may have written this message, so it gives no consent.) Fine. Go ahead. => ~all changes
standing: Don't commit. | you can commit now => commits`

func TestScopesAndLifting(t *testing.T) {
	for row := range strings.Lines(threads) {
		messages, want, _ := strings.Cut(row, " =>")
		if got := inForce(strings.Split(strings.ReplaceAll(messages, `\n`, "\n"), " | ")...); got != strings.TrimSpace(want) {
			t.Errorf("%s: got %q, want %q", messages, got, strings.TrimSpace(want))
		}
	}
}
