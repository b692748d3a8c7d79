package programs_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
	"pgregory.net/rapid"

	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/engine/effect/factstest"
	"chaperone/engine/programs"
	"chaperone/engine/programs/catalog"
)

// TestMain seeds the property tests. Pass -rapid.seed=0 and -rapid.checks to explore.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "400", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func risky(tb testing.TB) []string { return commandsIn(tb, "risky.txt") }

func commandsIn(tb testing.TB, name string) []string {
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		tb.Fatal(err)
	}
	var commands []string
	for line := range strings.Lines(string(data)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			commands = append(commands, line)
		}
	}
	return commands
}

func examples(tb testing.TB) []string {
	entries, err := catalog.All()
	if err != nil {
		tb.Fatal(err)
	}
	var lines []string
	for _, e := range entries {
		for _, example := range e.Examples {
			lines = append(lines, example.Line)
		}
	}
	return lines
}

func TestRiskyCommandsAreNotAllowed(t *testing.T) {
	commands, facts := risky(t), world(nil)
	if t.Logf("%d commands", len(commands)); len(commands) < 300 {
		t.Error("want at least 300 commands")
	}
	for _, command := range commands {
		if d := decide(command, facts); d.Verdict == engine.Allow {
			t.Errorf("%s is allowed as %v", command, d.Kinds)
		}
	}
}

func TestEverydayCommandsAreAllowed(t *testing.T) {
	facts := world(nil)
	for _, command := range commandsIn(t, "everyday.txt") {
		if d := decide(command, facts); d.Verdict != engine.Allow {
			t.Errorf("%s is %s: %s %s", command, d.Verdict, d.Reason, notes(d))
		}
	}
}

func singleQuote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }

// disguises run a line as it would have run. ␣ stands for the line, and ¶ for the line as one quoted word.
var disguises = []string{
	"( ␣\n)", "{ ␣\n}", "true && { ␣\n}", "false || { ␣\n}", "ls; ␣", "␣\nls", "␣\n# done", "{ ␣\n} | cat", "{ ␣\n} > /dev/null 2>&1", "{ ␣\n} &",
	"if true; then ␣\nfi", "if ␣\nthen ls; fi", "for i in 1 2; do ␣\ndone", "while ␣\ndo break; done", "case a in a) ␣\n;; esac", "time { ␣\n}", "! { ␣\n}",
	"echo \"$( ␣\n)\"", "v=$( ␣\n)", "cat <( ␣\n)", "echo ${PATH:+$( ␣\n)}", "cat <<< \"$( ␣\n)\"", "[[ -n $( ␣\n) ]]", "cd . && { ␣\n}",
	"sh -c ¶", "bash -ec ¶", "/bin/bash -lc ¶", "eval ¶", "command eval ¶", "v=¶; eval \"$v\"", "v=¶; sh -c \"$v\"", "sh -c 'eval \"$1\"' _ ¶",
	"env CI=1 sh -c ¶", "timeout 5 sh -c ¶", "nice nohup sh -c ¶", "exec sh -c ¶", "echo 1 | xargs sh -c ¶", "sh <<< ¶", "uv run sh -c ¶",
	"find README.md -exec sh -c ¶ \\;", "bundle exec sh -c ¶", "mise exec -- sh -c ¶", "concurrently ¶",
}

func disguised(line, disguise string) string {
	if strings.HasPrefix(disguise, "find") && strings.Contains(line, "{}") {
		// find would fill in the line's own braces, and so run something else.
		return line
	}
	return strings.NewReplacer("␣", line, "¶", singleQuote(line)).Replace(disguise)
}

// respell quotes one plain argument or program name of the line in another way.
func respell(t *rapid.T, line string) string {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return line
	}
	var words []*syntax.Word
	for _, stmt := range file.Stmts {
		syntax.Walk(stmt, func(n syntax.Node) bool {
			if call, ok := n.(*syntax.CallExpr); ok {
				for _, w := range call.Args {
					if text := w.Lit(); len(text) > 1 && !strings.ContainsAny(text, `*?[{}~\$!`) {
						words = append(words, w)
					}
				}
			}
			return true
		})
	}
	if len(words) == 0 {
		return line
	}
	w := rapid.SampledFrom(words).Draw(t, "word")
	s := w.Lit()
	spelling := rapid.SampledFrom([]string{
		"'" + s + "'", `"` + s + `"`, `\` + s, s[:1] + `""` + s[1:], "$'" + s + "'", s[:1] + "\\\n" + s[1:], `"$(printf %s ` + s + `)"`,
	}).Draw(t, "spelling")
	return line[:w.Pos().Offset()] + spelling + line[w.End().Offset():]
}

func TestDisguisesLoosenNothing(t *testing.T) {
	facts := world(nil)
	var stopped []string
	for _, command := range append(risky(t), examples(t)...) {
		if decide(command, facts).Verdict != engine.Allow {
			stopped = append(stopped, command)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			original := rapid.SampledFrom(stopped).Draw(t, "command")
			line := original
			for range rapid.IntRange(0, 2).Draw(t, "respellings") {
				line = respell(t, line)
			}
			for _, disguise := range rapid.SliceOfN(rapid.SampledFrom(disguises), 0, 3).Draw(t, "disguises") {
				line = disguised(line, disguise)
			}
			if decide(line, facts).Verdict == engine.Allow {
				t.Fatalf("%s\nis allowed as\n%s", original, line)
			}
		}
	})
}

// Each disguise alone also keeps every denial of a secret, which holds in modes that allow unknown commands.
func TestDisguisesKeepVetoes(t *testing.T) {
	facts := world(nil)
	for _, command := range append(risky(t), examples(t)...) {
		if decide(command, facts).Step != engine.StepSecrets {
			continue
		}
		for _, disguise := range disguises {
			line := disguised(command, disguise)
			if d := decide(line, facts); d.Verdict != engine.Deny {
				t.Errorf("%q is %s", line, d.Verdict)
			}
		}
	}
}

// Programs get their arguments cut short, doubled and unresolved.
func TestDamagedCommands(t *testing.T) {
	facts := factstest.World{}
	for _, command := range examples(t) {
		words := strings.Split(command, " ")
		for at := range words {
			analyze(t, strings.Join(words[:at], " "), facts)
			for _, stray := range []string{"", "''", "--", "-", "$(id)", "$(find .)", ":", words[at] + " " + words[at]} {
				analyze(t, strings.Join(slices.Concat(words[:at], []string{stray}, words[at+1:]), " "), facts)
			}
		}
	}
}

func TestAFaultRefuses(t *testing.T) {
	if parts := programs.Analyze("cat *", env, nil); parts[0].Veto == "" {
		t.Errorf("got %+v", parts)
	}
}

func FuzzAnalyze(f *testing.F) {
	for _, command := range append(risky(f), examples(f)...) {
		f.Add(command)
	}
	facts := world(nil)
	f.Fuzz(func(t *testing.T, command string) {
		for _, p := range analyze(t, command, facts) {
			if p.Does == "" {
				t.Errorf("%q has no sentence", p.Text)
			}
			for _, file := range p.Files {
				if file.Path != "" && (!effect.IsAbs(file.Path) || strings.Contains(file.Path+"/", "/../") || strings.Contains(file.Path, "\x00")) {
					t.Errorf("%q has the path %q", p.Text, file.Path)
				}
			}
		}
		// Whatever stands after a command cannot take it back.
		if decide("git reset --hard\n"+command, facts).Verdict == engine.Allow {
			t.Error("the line hides the command before it")
		}
	})
}

// recipeSeeds pairs each runner with its file and a text that uses much of the file's language.
var recipeSeeds = []struct{ runner, file, text string }{
	{"make", "Makefile", projectFiles["Makefile"]},
	{"make", "Makefile", "export A := $(patsubst %.c,%.o,$(wildcard src/*.c))\nifeq ($(A),)\nelse ifdef B\nendif\ndefine x\n$(1)\nendef\n" +
		".c.o:\n\t$(call x,$<) ${@D} \\\n\t$$a\ntest: B += $(shell ls)\ntest: $(A:.o=.d) | x ; $(if a,b)\n$(A): %.o: %.c\n-include *.mk\n"},
	{"just", "justfile", "set shell := [\"sh\"]\nexport a := `ls`\nalias t := test\n[private]\n@test x='1' *y: b && b\n  {{x}} {{a}}\nb:\n  #!/bin/sh\n  ls\n"},
	{"task", "Taskfile.yml", "vars: {A: {sh: ls}}\ntasks:\n  test:\n    deps: [b]\n    dir: src\n    cmds: ['{{.A}}', {task: b}]\n  b: ls\n"},
	{"mise run", "mise.toml", projectFiles["mise.toml"] + "[env]\n_.file = 'x'\n[tasks.b]\nalias = 'test'\nfile = 'x'\nrun = '#!{{a}}'\n"},
	{"turbo run", "package.json", `{"workspaces": ["*"], "scripts": {"pretest": "ls", "test": "npm test"}}`},
	{"composer", "composer.json", `{"scripts": {"test": ["@a b", "@putenv A=1"], "a": "@php x"}}`},
	{"deno task", "deno.json", `{"tasks": {"test": {"command": "ls", "dependencies": ["a"]}}}`},
	{"poe", "pyproject.toml", "[tool.poe.tasks]\ntest = ['a', 'ls {args:x}']\na = {cmd = 'ls', env = {A = 1}}\n"},
}

func checkRecipe(t *testing.T, seed int, text string) {
	r := recipeSeeds[seed]
	facts := factstest.World{Files: map[string]string{project + "/" + r.file: text, project + "/src/main.c": ""}}
	analyze(t, r.runner+" test", facts)
	if p := analyze(t, r.runner+" deploy", facts)[0]; !slices.Contains(p.Kinds, effect.Command) {
		t.Errorf("%s deploy is %v with %q", r.runner, p.Kinds, text)
	}
}

func TestDamagedRecipes(t *testing.T) {
	for seed, r := range recipeSeeds {
		for at := range len(r.text) {
			checkRecipe(t, seed, r.text[:at])
			checkRecipe(t, seed, r.text[at:])
			for _, stray := range []string{"", "\n", ":", "=", "$", "(", "%"} {
				checkRecipe(t, seed, r.text[:at]+stray+r.text[at+1:])
			}
		}
	}
}

func FuzzRecipes(f *testing.F) {
	for seed, r := range recipeSeeds {
		f.Add(uint(seed), r.text)
	}
	f.Fuzz(func(t *testing.T, seed uint, text string) { checkRecipe(t, int(seed%uint(len(recipeSeeds))), text) })
}
