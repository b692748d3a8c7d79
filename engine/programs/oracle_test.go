//go:build unix

package programs_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"chaperone/app/gate/facts"
	"chaperone/engine"
	"chaperone/engine/effect"
	"chaperone/engine/programs"
	"chaperone/engine/shell"
)

// These tests run real bash. Every command in them is harmless even if the analyser is
// wrong: it names only files in a scratch folder, which is also its home.

type scratch struct{ top, dir string }

func newScratch(t *testing.T) scratch {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is absent")
	}
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return scratch{top, top + "/project"}
}

// run ignores the exit status, as failing commands are part of the test.
func (s scratch) run(command string) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	bash := exec.CommandContext(ctx, "bash", "--norc", "-c", command)
	bash.Dir = s.dir
	bash.Env = []string{"HOME=" + s.dir, "PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + s.top}
	_, _ = bash.CombinedOutput()
}

func (s scratch) reset(t rapid.TB) {
	err := errors.Join(os.RemoveAll(s.dir), os.MkdirAll(s.dir+"/d/sub", 0o700), os.WriteFile(s.dir+"/d/file", nil, 0o600), os.Symlink("d/sub", s.dir+"/link"))
	if err != nil {
		t.Fatal(err)
	}
}

// snapshot describes every file but git's index, in which even git status keeps a cache.
func (s scratch) snapshot(t rapid.TB) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(s.top, func(p string, d fs.DirEntry, err error) error {
		if err != nil || strings.HasSuffix(p, "/.git/index") {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		var content []byte
		if d.Type().IsRegular() {
			content, err = os.ReadFile(p)
		}
		files[p] = fmt.Sprint(info.Mode(), string(content))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// Each program is tried with every pair of its words, which are a mix of those that write and those that do not.
var oracleWords = map[string][]string{
	"sort a":       {"-u", "-o out", "-uoout", "--output=b", "-k1", "-t -o", "b"},
	"uniq":         {"a", "b", "-c", "-f 1", "--", "out"},
	"sed":          {"-n p a", "-i", "s/x/y/ a", "-e 'w out'", "'s/x/y/w out' a", "-e p", "a", "-ni", "'1e touch out' a", "--in-place=.bak"},
	"awk":          {"1 a", `'{print > "out"}' a`, "-F,", `'{print ($1 > "out")}' a`, `'BEGIN{system("touch out")}'`, "-v x=1"},
	"find .":       {"-name a", "-delete", "-fprint out", "-name -delete", "-exec touch out ';'", "-exec cat {} +", "-o", "-ls"},
	"xxd":          {"a", "out", "-l 1", "-r"},
	"tar":          {"tf a", "cf out a", "-t", "-cf out", "a"},
	"cat a":        {"> out", ">& out", "2>&1", ">> b", "<> out", "> /dev/null", "| tee out", "| wc -l", "&> out", "$(touch out)", "'$(touch out)'"},
	"echo":         {"a", "'> out'", "\\> out", "`touch out`", "# > out", "${x:=1}", "$((1>2))", "{a,b}", "| xargs cat", "| xargs touch out"},
	"git":          {"status", "diff", "log -1", "--output=out", "stash", "list", "show", "-p", "reflog", "describe", "init sub"},
	"git branch":   {"", "-a", "new", "-v", "--list", "-d side", "--contains", "-m", "--sort=refname", "--show-current"},
	"git tag":      {"", "-l", "v2", "-d v1", "-n", "--sort=refname"},
	"git config":   {"user.name", "new", "--get", "-l", "--unset", "-f out", "get", "--default"},
	"git remote":   {"", "-v", "add x y", "get-url x"},
	"git clean":    {"-n", "-f", "-nf", "--no-dry-run", "-e -n"},
	"git rm":       {"-n", "a", "--cached", "-f"},
	"git reflog":   {"", "-1", "expire --expire=now --all", "show"},
	"git checkout": {"", "--help=x", "a"},
}

func TestReadsChangeNothing(t *testing.T) {
	s := newScratch(t)
	s.reset(t)
	s.run(`echo x > a; echo y > b; git init -q -b main; git config user.name t; git config user.email t@example.com
		git add .; git commit -qm one; git branch side; git tag v1; echo z >> b; echo u > untracked`)
	before, disk, ran := s.snapshot(t), facts.New(), 0
	p := engine.NewPolicy(engine.Sources{Config: engine.Config{Mode: "plan"}, Machine: engine.Machine{OS: "linux", Home: s.top}})
	for _, program := range slices.Sorted(maps.Keys(oracleWords)) {
		words := oracleWords[program]
		for i := range len(words) * len(words) {
			command := program + " " + words[i/len(words)] + " " + words[i%len(words)]
			if engine.Decide(terminal(command, s.dir), p, disk.For(nil)).Verdict != engine.Allow {
				continue
			}
			s.run(command)
			if ran++; !maps.Equal(before, s.snapshot(t)) {
				t.Fatalf("%s is classed read, and changed the folder", command)
			}
		}
	}
	if t.Logf("%d commands were run", ran); ran < 200 {
		t.Error("too few commands were classed read for the test to mean much")
	}
}

// drawScript draws a line whose only effect is to make files. No path in it leads out of the scratch folder.
func drawScript(t *rapid.T, depth int) string {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "choice") }
	word := func() string {
		return pick("n", "'a b'", `a\ c`, "$v", `"$v"`, "${v}x", "{p,q}", "d/{r,s}{1..2}", "*/n", "d*/n", "link/n", "link/../m", `"$(echo o)"`,
			"$(echo t u)", "${v%.*}", "${v#*.}", "~/h", `$'\x6b'`, `"$PWD/w"`, "$(basename d/z)", "`echo y`", "[d]/b", `"${v:1:2}"`, `x"'"'"'`)
	}
	if depth == 0 {
		return pick("touch "+word(), "echo > "+word(), "v="+pick("f.g", "'i j'", "d/l", "d*/e"), "cd "+pick("d", "missing", "link", "~", "e"),
			"true", "false", "mkdir e", "cp ~/d/file "+word(), "ln -s ~/d/sub e", "export v", "echo "+word()+" | xargs touch", "break", "exit")
	}
	a, b := drawScript(t, depth-1), drawScript(t, rapid.IntRange(0, depth-1).Draw(t, "depth"))
	return pick(a+"; "+b, a+" && "+b, a+" || "+b, a+"\n"+b, "( "+a+" ); "+b, "{ "+a+"; } | cat; "+b, "if "+a+"; then "+b+"; fi",
		"for v in "+word()+" k; do "+a+"; done; "+b, "bash -c "+singleQuote(a)+"; "+b, "eval "+singleQuote(a)+"; "+b, `: "$( `+a+` )"; `+b,
		a+" # \\\n"+b, "! { "+a+"; } && "+b, "cat <<EOF\n$( "+a+" )\nEOF\ntrue; "+b)
}

// Where a line is understood, every file that bash makes must have been reported.
func TestWritesAreForeseen(t *testing.T) {
	s, understood := newScratch(t), 0
	disk := facts.New()
	rapid.Check(t, func(t *rapid.T) {
		line := "v=f.g; " + drawScript(t, rapid.IntRange(0, 3).Draw(t, "depth"))
		s.reset(t)
		view := disk.For(nil)
		foreseen := map[string]bool{}
		for _, p := range programs.Analyze(line, shell.Env{Dir: s.dir, Home: s.dir, Roots: []string{s.dir}}, view) {
			if slices.Contains(p.Kinds, effect.Command) {
				return
			}
			for _, file := range p.Files {
				foreseen[view.Resolve(file.Path)] = foreseen[view.Resolve(file.Path)] || file.Op.Writes()
			}
		}
		understood++
		before := s.snapshot(t)
		s.run(line)
		for p, now := range s.snapshot(t) {
			if before[p] != now && !foreseen[p] {
				t.Fatalf("%s\nwrote %s, which is not among %v", line, p, slices.Sorted(maps.Keys(foreseen)))
			}
		}
	})
	if t.Logf("%d lines were run", understood); understood < 100 && !t.Failed() {
		t.Error("too few lines were understood for the test to mean much")
	}
}

// Where quoting, comments and here-documents meet, parsers disagree on what is code. The
// only command in this soup makes a file, so a line that is classed read must make none.
func TestTextIsTextToBash(t *testing.T) {
	s, disk := newScratch(t), facts.New()
	s.reset(t)
	p := engine.NewPolicy(engine.Sources{Config: engine.Config{Mode: "plan"}, Machine: engine.Machine{OS: "linux", Home: s.top}})
	pieces := rapid.SampledFrom([]string{
		"'", `"`, `\`, "\n", "\\\n", " ", "\t", "#", " #", ";", "$", "$'", `$"`, "`", "$(", "$((", "(", ")", "))", "${v", "${v:+", "${v#", "${v/", "{", "}", "[", "]", ",", "a", "1", "=", "!",
		" <<E\n", " <<'E'\n", " <<-E\n", " <<E", " <<\\E\n", ` <<"E`, " <<< ", "\nE\n", "\nE", "E", "\n\tE\n", "\nE\\\n", "echo ", "case a in a) ", ";; esac", "[[ a ", " ]]", "=~ ", "&&", "|",
	})
	commands := rapid.SampledFrom([]string{"touch m", ";touch m;", "\ntouch m\n", "$(touch m)", "`touch m`", "<(touch m)"})
	before, ran := s.snapshot(t), 0
	changes := func(t rapid.TB, line string) bool {
		if engine.Decide(terminal(line, s.dir), p, disk.For(nil)).Verdict != engine.Allow {
			return false
		}
		s.run(line)
		ran++
		changed := !maps.Equal(before, s.snapshot(t))
		if changed {
			s.reset(t)
		}
		return changed
	}
	// A backslash and a line break may stand anywhere, and bash removes them before it reads on.
	for _, line := range []string{
		`echo "$(touch m)"`, `echo $(touch m) <(touch m)`, `echo "${v:+$(touch m)}"`, `echo a#;touch m`, `echo "a"#$(touch m)`, `echo $v#;touch m`,
		`echo $(echo)#;touch m`, `echo \ #;touch m`, "echo a\\\\\ntouch m", `echo $((echo a);(touch m))`, `[[ a =~ ($(touch m)) ]]`, `[[ a =~ (<(touch m)) ]]`,
		`[[ a =~ a<(touch m) ]]`, `[[ a == <(touch m) ]]`, `echo ${v/a/<(touch m)}`, `echo $'\\';touch m;#'`, `echo $$'\';touch m;#'`, `x=([<(touch m)]=1)`,
		"cat <<E\n$(touch m)\nE", "cat <<E\nE\ntouch m\nE", "cat <<-E\n\tE\ntouch m\nE", "echo $(cat <<E\nE)\ntouch m\nE\n)", "echo `echo '`;touch m;`'`",
		"echo a\f#;touch m", "echo a\u00a0#;touch m", `x='a[$(touch m)]';echo "$((x))" "$[x]"`, `x='$(touch m)';echo "${x@P}"`, `echo "${v#'}'$(touch m)}"`,
		`case a in <(touch m)) esac`, `echo ${v:+a<(touch m)}`, `[[ a =~ (#$(touch m)) ]]`, `[[ a =~ ( ]];touch m;# ) ]]`, `echo $[1]#;touch m`, `echo {a,$(touch m)}`,
		`echo "${v:+"$(touch m)"}"`, `echo ${v:+{};touch m;#}}`, `echo "$(case a in a) touch m;; esac)"`, "echo $(# )\ntouch m)", `echo >&2#;touch m`, `(echo)#;touch m`,
		`echo "${v/'"'/$(touch m)}"`, `echo "${v:+\}$(touch m)}"`, "cat <<E\n${v:+'$(touch m)'}\nE", "cat <<E\n`touch m`\nE", "cat <<E;touch m\nE", `echo $"$(touch m)"`,
	} {
		for at := range len(line) + 1 {
			for _, broken := range []string{line[:at] + "\\\n" + line[at:], line[:at] + "\\\n\\\n" + line[at:]} {
				if changes(t, "v=a; "+broken) {
					t.Fatalf("%q is classed read, and changed the folder", broken)
				}
			}
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			soup := rapid.Map(rapid.SliceOfN(pieces, 0, 5), func(s []string) string { return strings.Join(s, "") })
			line := "v=a; echo " + soup.Draw(t, "before") + commands.Draw(t, "command") + soup.Draw(t, "after")
			if changes(t, line) {
				t.Fatalf("%q is classed read, and changed the folder", line)
			}
		}
	})
	t.Logf("%d lines were run", ran)
}
