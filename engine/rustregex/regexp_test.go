package rustregex

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

var matchCases = []struct {
	pattern   string
	yes, none []string
}{
	{`^git\s+log(\s|$)`, []string{"git log", "git\u00a0log\v-3"}, []string{"git logs", " git log", "GIT log"}},
	{`^ls\b`, []string{"ls", "ls-x", "ls😀"}, []string{"lsé", "ls_", "ls٣"}},
	{`\<rm\>`, []string{"a rm b"}, []string{"firm", "rmé"}},
	{`\b{start-half}-f\b{end}`, []string{"rm -f"}, []string{"rm-f", "rm -fr"}},
	{`(?-u)\bé\d`, []string{"aé1"}, []string{" é1", "aé٣"}},
	{`^\w\W\d\D\s\S$`, []string{"é-٣x\u0085y"}, []string{"éé1x y"}},
	{`(?i)^[j-l]sß$`, []string{"\u212Aſẞ", "KSß"}, []string{"ksss"}},
	{`(?i)a(?-i:b)c|d`, []string{"AbC", "D"}, []string{"ABC"}},
	{`(?i)^[^a]\P{Lu}$`, []string{"b1"}, []string{"A1", "ba"}},
	{`^[a-f&&[^c]--e~~x]+$`, []string{"abdfx"}, []string{"c", "e"}},
	{`[;&&|]`, nil, []string{";", "&", "|"}},
	{`^[]-][[:digit:][:word]]$`, []string{"]1", "-w"}, []string{"-x"}},
	{`^\p{Greek}\p{ sc != Grek }\p{IsEmoji}\pL\p{age=6.0}$`, []string{"αa😀bc"}, []string{"αα😀bc", "αa😀b🥳"}},
	{`^\x41\u0042\u{43}\U00000044\t\/\ $`, []string{"ABCD\t/ "}, nil},
	{"(?x) a \\  b # comment\n [ c d ]{ 2 }", []string{"a bcd"}, []string{"abcd", "a bc "}},
	{`^a{ 2 }b{1,}?c{0,2}{2}d++$`, []string{"aabd", "aabbccccdd"}, []string{"abd", "aabcccccd"}},
	{`^(a*)*(|b)+$`, []string{"", "aabb"}, []string{"ba"}},
	{`^a.b$`, []string{"a\rb"}, []string{"a\nb", "a-b\n"}},
	{`(?s)a.b`, []string{"a\nb"}, nil},
	{`(?m)^b$`, []string{"a\nb\nc"}, []string{"b\r\n"}},
	{`(?mR)^b$`, []string{"a\rb\r\n"}, []string{"ab"}},
	{`(?<a.b>x)}]|(secret|token)s?\.json`, []string{"x}]", "my tokens.json"}, []string{"secret json"}},
	{`^a{2000}$`, []string{strings.Repeat("a", 2000)}, []string{strings.Repeat("a", 1999)}},
}

func TestMatch(t *testing.T) {
	for _, c := range matchCases {
		re, err := Compile(c.pattern, false)
		if err != nil {
			t.Errorf("%q: %v", c.pattern, err)
			continue
		}
		for want, texts := range map[Result][]string{Yes: c.yes, No: c.none} {
			for _, text := range texts {
				if got := re.Match(text); got != want {
					t.Errorf("%q on %.40q: got %v, want %v", c.pattern, text, got, want)
				}
			}
		}
	}
}

func TestRejects(t *testing.T) {
	for message, patterns := range map[string][]string{
		"nothing before it": {"*.log", "a|+", "(?i)?"},
		`write \{`:          {"xargs {}", `\${HOME}`, "a{", "a{,2}", "{1}"},
		"backwards":         {"a{3,2}", "[z-a]"},
		"never closed":      {"(a", "[a", "[[]", "[]", "(?i"},
		"closes no group":   {"a)"},
		"look-ahead":        {"(?!a)", "(?<=a)b"},
		"back-references":   {`(a)\1`, `\0`},
		"has no meaning":    {`\Qa\E`, `\Z`, `C:\code`, `\é`},
		"hexadecimal":       {`C:\Users`, `\x{D800}`, `\x4`, `\u{}`},
		"lone":              {`a\`},
		"single character":  {`[\w-.]`},
		"marks a position":  {`[\b]`, `[\<]`},
		"Unicode class":     {`\p{Klingon}`, `\p{^L}`, `(?-u)\pL`},
		"not text":          {`(?-u).`, `(?-u)[^a]`, `(?-u)\W`, `(?-u)\xFF`},
		"flag":              {"(?)", "(?ii)", "(?i-)", "(?#note)"},
		"name":              {"(?<1>a)", "(?<n>a)(?P<n>b)", "(?<n"},
		"250 levels":        {strings.Repeat("(", 1<<20), strings.Repeat("[", 1<<20), "a" + strings.Repeat("*", 1<<20), strings.Repeat("(a", 126) + strings.Repeat(")", 126) + "b"},
		"too large":         {`\w{300}`, `((a{999}){999}){4000000000}`, "a{99999999999}"},
	} {
		for _, pattern := range patterns {
			var fault *Error
			if _, err := Compile(pattern, true); !errors.As(err, &fault) || !strings.Contains(fault.Message, message) {
				t.Errorf("%.40q: got %v, want an error with %q", pattern, err, message)
			}
		}
	}
}

func TestGivesUpOnlyOnHugeWork(t *testing.T) {
	text := strings.Repeat("a", 1<<18) + "b"
	if got := MustCompile(`(a*)*\w+\d`, true).Match(text); got != No {
		t.Errorf("a small pattern: got %v, want No", got)
	}
	if got := MustCompile(`[ab]{5000}\d`, true).Match(text); got != Unsure {
		t.Errorf("a huge pattern: got %v, want Unsure", got)
	}
}

func TestFind(t *testing.T) {
	for _, c := range []struct {
		all, none string
		want      Result
		text      string
	}{
		{`^git\s+push\b`, `^hg`, Yes, "git push"},
		{`^git\s+push\b`, `^git\b`, No, ""},
		{`^git\b`, `^git(\s|$)`, Yes, "git."},
		{`\.env$`, `\.(env|key)`, No, ""},
		{`a^b`, `c`, No, ""},
		{`^\> out`, `c`, No, ""},
		{`a{3000}`, `b`, Unsure, ""},
	} {
		text, got := Find([]*Regexp{MustCompile(c.all, true)}, []*Regexp{MustCompile(c.none, true)})
		if got != c.want || text != c.text {
			t.Errorf("%q but not %q: got %v %q, want %v %q", c.all, c.none, got, text, c.want, c.text)
		}
	}
}

// checkLaws holds the shortcuts against the plain matcher.
func checkLaws(t *testing.T, pattern string, ignoreCase bool, text string) {
	t.Helper()
	re, err := Compile(pattern, ignoreCase)
	if err != nil || re.Steps() > 1000 || re.NearLimit() {
		return
	}
	got := re.Match(text)
	if unfiltered := re.program().search(text); got != unfiltered {
		t.Fatalf("%q on %q: the literal filter turns %v into %v", pattern, text, unfiltered, got)
	}
	if example, found := Find([]*Regexp{re}, nil); found == Yes && re.Match(example) != Yes || found == No && got == Yes {
		t.Fatalf("%q on %q: Match gives %v, but Find gives %v %q", pattern, text, got, found, example)
	}
}

func TestLawsOnRandomPatterns(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 3000 {
		checkLaws(t, randomPattern(random), i%2 == 0, randomText(random))
	}
}

func FuzzCompile(f *testing.F) {
	for _, c := range matchCases {
		f.Add(c.pattern, true, strings.Join(c.yes, " "))
	}
	f.Fuzz(func(t *testing.T, pattern string, ignoreCase bool, text string) {
		checkLaws(t, pattern, ignoreCase, text)
		if utf8.ValidString(text) && len(text) < 10_000 && MustCompile("^"+Quote(text)+"$", ignoreCase).Match(text) != Yes {
			t.Fatalf("%q does not match itself when quoted", text)
		}
	})
}

func BenchmarkCompile(b *testing.B) {
	for _, pattern := range []string{`^git\s+status(\s|$)`, `(^|/)src/[^/]+\.go$`, `^https?://([\w-]+\.)*docs\.rs(:\d+)?([/?#]|$)`} {
		b.Run(pattern, func(b *testing.B) {
			for b.Loop() {
				MustCompile(pattern, true)
			}
		})
	}
}
