package script

import (
	"reflect"
	"testing"
)

func TestCode(t *testing.T) {
	for text, want := range map[string]Calls{
		`s = s.replace("fetch(a)", 'os.remove("x")')`:  {},
		"s = \"\"\"say \"\nfetch(a)\n\"\"\"":           {},
		`repo.fetch(); items.remove(1); config.get(a)`: {},
		"# don't\nshutil.rmtree('a')":                  {Deletes: []string{"a"}},
		`os.remove('a' + b); Path('c').unlink()`:       {Deletes: []string{"", ""}},
		`require('fs').rmSync("a", {force: true})`:     {Deletes: []string{"a"}},
		`subprocess.run(["echo", "a; b"], check=True)`: {Runs: []string{"'echo' 'a; b'"}},
		`Net::HTTP.get(uri)`:                           {Online: true},
	} {
		if got := Code(text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func FuzzCode(f *testing.F) {
	f.Add(`os.system("a\"); unlink 'b'; check_call(['c'`)
	f.Fuzz(func(t *testing.T, text string) {
		if calls := Code(text); len(calls.Deletes)+len(calls.Runs) > len(text) {
			t.Errorf("%q: more calls than bytes", text)
		}
	})
}
