package shell_test

import (
	"slices"
	"strings"
	"testing"

	"chaperone/engine/effect/factstest"
	"chaperone/engine/shell"
)

// The tests of engine/programs cover the language by its verdicts, and against real bash.

// recorder knows no program, and keeps what it is handed.
type recorder struct{ seen []string }

func (r *recorder) Run(args []shell.Word, _ shell.State, _ shell.Stream) (shell.Stream, *shell.Flow) {
	var words []string
	for _, w := range args {
		words = append(words, strings.ReplaceAll(w.Text, shell.Gap, "?"))
	}
	r.seen = append(r.seen, strings.Join(words, ","))
	return shell.Stream{}, nil
}

func (r *recorder) Export(name string, value shell.Word, _ shell.State) {
	r.seen = append(r.seen, name+"="+value.Text)
}
func (r *recorder) Skim(text string, _ shell.State) { r.seen = append(r.seen, "skim "+text) }
func (r *recorder) Vouches() bool                   { return false }
func (r *recorder) Steers(name string) bool         { return name == "PATH" }
func (r *recorder) Public(string) bool              { return false }

func TestWhatProgramsAreHanded(t *testing.T) {
	disk := factstest.World{Files: map[string]string{"/p/a.go": "", "/p/b.go": "", "/p/.c.go": ""}}
	for line, want := range map[string][]string{
		`one 'a b' {x,y} ~/z *.go`:             {"one,a b,x,y,/home/z,a.go,b.go"},
		`v="a b"; one $v "$v" | two`:           {"one,a,b,a b", "two"},
		`for f in *.go; do one ${f%.go}; done`: {"one,a", "one,b"},
		`one "x$(two)"`:                        {"two", "one,x?"},
		`A=1; PATH=2; B=3 one`:                 {"PATH=2", "B=3", "one"},
		`one 'open`:                            {"skim one 'open"},
	} {
		var r recorder
		shell.New(line, shell.Env{Dir: "/p", Home: "/home"}, disk, &r).Walk()
		if !slices.Equal(r.seen, want) {
			t.Errorf("%s: got %q, want %q", line, r.seen, want)
		}
	}
}
