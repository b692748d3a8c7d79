package zedrules

import (
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"
)

// cannot stands for a line that Zed cannot split.
var cannot = []string{"(cannot be split)"}

var splitCases = []struct {
	command    string
	validation Validation
	want       []string
}{
	{"", Safe, nil},
	{"# nothing to do", Safe, nil},
	{"make&&make test || echo no; date & wc |& tail\npwd", Safe, []string{"make", "make test", "echo no", "date", "wc", "tail", "pwd"}},
	{"time -p ! grep  -q\tx f # why", Safe, []string{"grep -q x f"}},
	{`g"i"t 'com'mit -m "a \"b\" \n" c\ d ""`, Safe, []string{`git commit -m a "b" \n c d `}},
	{"go test \\\n  ./... \"a\\\nb\" 'c\\\nd'", Safe, []string{"go test ./... ab c\\\nd"}},
	{`printf $'a\tb\'' $"c" '$d' \$e $ ~/*.{a,b} !(x|y)`, Safe, []string{`printf a\tb\' c $d $e $ ~/*.{a,b} !(x|y)`}},
	{"touch é\u00a0ü\r", Safe, []string{"touch é\u00a0ü\r"}},
	{`A='b' C+="d e" L=(1 2) make X="y" Z='1 2'`, Safe, []string{`A=b C+="d e" make X=y Z='1 2'`}},
	{`export P="a b" Q="c"`, Safe, []string{`export P="a b" Q=c`}},

	{"<in sort >'o ut' 2>>log 3<>rw >|force &>all &>>more", Safe, []string{"sort", "< in", "> o ut", "2>> log", "3<> rw", ">| force", "&> all", "&>> more"}},
	{"make >/dev/null 2>&1 >& file <&0 <<<text 2>/dev/stderr", Safe, []string{"make", "2> /dev/stderr"}},
	{"echo 2 >f 2&>g", Safe, []string{"echo 2 2", "> f", "&> g"}},
	{">log", Safe, cannot},
	{"{ [[ -d a ]]; } >log", Safe, cannot},
	{"(cd a; make) >log", Safe, []string{"cd a", "make", "> log"}},

	{"if a; then b; elif c; then d; else e; fi", Safe, []string{"a", "b", "c", "d", "e"}},
	{"for x in 1 2\ndo a; done; while b; do c; done <f", Safe, []string{"a", "b", "c", "< f"}},
	{"case x in (a|b) c;; d) ;& *) e\nesac", Safe, []string{"c", "e"}},
	{"f() { a; }; function g () (b); function h { c; }", Safe, []string{"a", "b", "c"}},
	{"[[ ! -f a && (b == c || d =~ ^(e|f)$) ]] && [ -n g ]", Safe, []string{"[ -n g ]"}},
	{"coproc a; let b=1; echo $[1+1] >&$fd", Safe, []string{"coproc a", "let b=1", "echo $[1+1]"}},

	{"cat >f <<'END' && wc f\n$(it's)\nEND\nls", Safe, []string{"cat", "> f", "wc f", "ls"}},
	{"cat <<-A <<B\n\tone\n\tA\n'$two'\nB", Safe, []string{"cat"}},
	{"cat <<END\n`id`\nEND", Unsafe, []string{"cat", "id"}},
	{"cat <<END\ndon't\nEND", Unsupported, cannot},
	{"cat <<END\nnever ends", Unsupported, cannot},
	{"git commit -m \"$(cat <<'END'\nfix(ui): x\nEND\n)\"", Unsupported, cannot},

	{`echo "$USER" $? ${#a} ${b[0]:1:2}`, Unsafe, []string{"echo $USER $? ${#a} ${b[0]:1:2}"}},
	{"a $(b `c`) >$(d) ${x:-$(e)} $((1+$(f)))", Unsafe, []string{"a $(b `c`) ${x:-$(e)} $((1+$(f)))", "> $(d)", "b `c`", "c", "d", "e", "f"}},
	{"diff <(a) <(b) > >(c)", Unsafe, []string{"diff", "a", "b", "c"}},
	{"L=($(a)) b", Unsafe, []string{"b", "a"}},
	{"case x in $(a)) b;; esac", Unsafe, []string{"b"}},
	{"for ((i=0; ; i++)); do a; done; ((1<<2))", Unsafe, []string{"a"}},
	{"( (a) )", Unsafe, nil},
	{"((a) && b)", Safe, []string{"a", "b"}},
	{"a $x $(b |)", Unsafe, cannot},

	{"a $(b |)", Unsupported, cannot},
	{"a |", Unsupported, cannot},
	{"a 'b", Unsupported, cannot},
	{`a \`, Unsupported, cannot},
	{"a (b)", Unsupported, cannot},
	{"<(a) b", Unsupported, cannot},
	{"[[ -f a ]] >b", Unsupported, cannot},
	{"select x in a; do b; done", Unsupported, cannot},
}

func TestSplit(t *testing.T) {
	for _, c := range splitCases {
		line := Split(c.command)
		if !line.OK {
			line.Commands = append(line.Commands, cannot...)
		}
		if !slices.Equal(line.Commands, c.want) || line.Validation != c.validation {
			t.Errorf("%q:\n got %s %q\nwant %s %q", c.command, line.Validation, line.Commands, c.validation, c.want)
		}
	}
}

func TestSpellingAgreesWithSplit(t *testing.T) {
	for _, command := range []string{
		`A='b' C+="d e" make X="y" 'Z=1 2' "" \$x`,
		"go test \\\n  ./... \"a\\\nb\" 'c\\\nd' >'o ut' 2>>log &>all 2>&1 </dev/null",
		`export P="a b" Q="c" R`,
		`echo "$USER" ${a:-"b"} $'c\td' ~/"e" é`,
		"cat >f <<END\ntext\nEND",
	} {
		file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		switch cmd := file.Stmts[0].Cmd.(type) {
		case *syntax.CallExpr:
			got = append(got, SpellCall(command, cmd))
		case *syntax.DeclClause:
			got = append(got, SpellDecl(command, cmd))
		}
		for _, redirect := range file.Stmts[0].Redirs {
			if text, ok := SpellRedirect(command, redirect); ok {
				got = append(got, text)
			}
		}
		if want := Split(command).Commands; !slices.Equal(got, want) {
			t.Errorf("%q:\n got %q\nwant %q", command, got, want)
		}
	}
}

// hugeLines have about size bytes each, in the shapes that make a parser recurse or go back.
func hugeLines(size int) map[string]string {
	fill := func(unit string) string { return strings.Repeat(unit, size/len(unit)) }
	nest := func(open, shut string) string {
		n := size / len(open+shut)
		return strings.Repeat(open, n) + "a" + strings.Repeat(shut, n)
	}
	return map[string]string{
		"words":         "rm " + fill("-f a/../b "),
		"flags":         fill("rm -r "),
		"chain":         fill("a 'b' >c && ") + "d",
		"heredoc":       "cat <<E\n" + fill("some text\n") + "E",
		"heredocs":      "cat " + fill("<<E ") + "\n" + strings.Repeat("E\n", size/4),
		"patterns":      "case a in " + fill("b|") + "c) d;; esac",
		"subshells":     nest("(a; ", ")"),
		"brackets":      fill("("),
		"substitutions": nest("a $(", ")"),
		"defaults":      nest(`"${a:-`, `}"`),
		"tests":         "[[ " + nest("( ", " )") + " ]]",
		"unclosed":      "cat <<E\n" + fill("$(( ") + "\nE",
	}
}

func TestHugeLines(t *testing.T) {
	set := Compile(Permissions{Default: Allow})
	for name, command := range hugeLines(1 << 20) {
		deep := slices.Contains([]string{"subshells", "brackets", "substitutions", "defaults", "tests", "unclosed"}, name)
		v := set.Decide(Terminal, []string{command})
		if v.Unsure != deep || (v.Mode == Allow) == deep {
			t.Errorf("%s: got %s, unsure %v", name, v.Mode, v.Unsure)
		}
	}
}

func FuzzSplit(f *testing.F) {
	for _, c := range splitCases {
		f.Add(c.command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		line := Split(command)
		if !line.OK && line.Commands != nil || slices.Contains(line.Commands, "") {
			t.Fatalf("%#v", line)
		}
		AlwaysFor(Terminal, []string{command}, false)
		// In single quotes, any text is one harmless word.
		quoted := Split("echo '" + strings.ReplaceAll(command, "'", `'"'"'`) + "'")
		if !strings.Contains(command, "$'") && (quoted.Validation != Safe || !slices.Equal(quoted.Commands, []string{"echo " + command})) {
			t.Fatalf("quoted: %#v", quoted)
		}
	})
}
