package jsonc_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"chaperone/settingswatch/jsonc"
)

// TestMain seeds the property tests. Pass -rapid.seed=0 for new cases.
func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
	m.Run()
}

func path(keys string) []string { return strings.Fields(keys) }

func TestEdits(t *testing.T) {
	rule := map[string]string{"pattern": "^a > b"}
	for _, c := range []struct {
		name, before string
		edit         jsonc.Edit
		after        string
	}{
		{"empty file", "", jsonc.Set(path("a b"), 1), "{\n  \"a\": {\n    \"b\": 1\n  }\n}\n"},
		{"only a comment", "// hi", jsonc.Set(path("a"), 1), "// hi\n{\n  \"a\": 1\n}\n"},
		{"byte-order mark", jsonc.BOM + `{"a": 1}`, jsonc.Set(path("a"), 2), jsonc.BOM + `{"a": 2}`},
		{"tabs and CRLF", "{\r\n\t\"a\": 1 // one \r\n}", jsonc.Set(path("b c"), true), "{\r\n\t\"a\": 1, // one \r\n\t\"b\": {\r\n\t\t\"c\": true\r\n\t}\r\n}"},
		{"trailing comma", "{\n    \"a\": 1,\n    // end\n}", jsonc.Set(path("b"), []int{1, 2}), "{\n    \"a\": 1,\n    // end\n    \"b\": [1, 2],\n}"},
		{"one line", `{"a": 1}`, jsonc.Set(path("b c"), "x"), `{"a": 1, "b": { "c": "x" }}`},
		{"null on the way", "{\n  \"a\": null\n}", jsonc.Set(path("a b"), 1), "{\n  \"a\": {\n    \"b\": 1\n  }\n}"},
		{"last of a repeated key", `{"a": 1, "a": 2}`, jsonc.Set(path("a"), 3), `{"a": 1, "a": 3}`},
		{"same value", `{"a": [ 1 /* one */ ]}`, jsonc.Set(path("a"), []int{1}), `{"a": [ 1 /* one */ ]}`},
		{"element", `{"a": [1, 2]}`, jsonc.Set(path("a 1"), 3), `{"a": [1, 3]}`},
		{"new list", "{}", jsonc.Append(path("a"), rule), "{\n  \"a\": [\n    { \"pattern\": \"^a > b\" }\n  ]\n}"},
		{"longer list", "{\"a\": [\n   1\n]}", jsonc.Append(path("a"), 2), "{\"a\": [\n   1,\n   2\n]}"},
		{"comments stay", "{\n  // why\n  \"a\": 1, // note\n  \"b\": 2\n}", jsonc.Remove(path("a")), "{\n  // why\n  // note\n  \"b\": 2\n}"},
		{"last member", "{\n  \"a\": 1,\n  \"b\": 2\n}", jsonc.Remove(path("b")), "{\n  \"a\": 1\n}"},
		{"every repeat", `{"a": 1, "b": 2, "a": 3}`, jsonc.Remove(path("a")), `{"b": 2}`},
		{"one element", `[1, 2, 3]`, jsonc.Remove(path("1")), `[1, 3]`},
		{"missing member", `{"a": 1}`, jsonc.Remove(path("b c")), `{"a": 1}`},
	} {
		if got, err := jsonc.Apply([]byte(c.before), c.edit); err != nil || string(got) != c.after {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.after)
		}
	}
}

func TestEditNeverReplacesAValueOnTheWay(t *testing.T) {
	for _, edit := range []jsonc.Edit{jsonc.Set(path("a b"), 1), jsonc.Append(path("a"), 1)} {
		if _, err := edit([]byte("{\n\"a\": \"mine\"}")); err == nil || !strings.HasPrefix(err.Error(), `line 2: "a" is not`) {
			t.Errorf("got %v", err)
		}
	}
}

func TestSyntaxErrorsNameLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}":      "line 3: a comma",
		"{\n\"a\": \"hush\\s\"}":      "line 2: a text in quotes",
		"{\nhush: 1}":                 "line 2: a key or a text lacks",
		"{\n\"a\": 'hush'}":           "line 2: a key or a text needs straight double quotes",
		"{\n“a”: 1}":                  "line 2: a key or a text needs straight double quotes",
		"{\n# note\n}":                "line 2: a comment must start with //",
		"{\n\u00a0\"a\": 1}":          "line 2: the line holds an invisible character",
		"{\n\"a\": {\n}\n\n":          "line 3: the file ends before",
		"{\n\"a\": \"caf\xe9\"}":      "line 2: the file is not saved as UTF-8",
		"\xff\xfe{\x00}\x00":          "line 1: the file is not saved as UTF-8",
		strings.Repeat("[", 1000_000): "line 1: the file has more than",
	} {
		_, err := jsonc.Parse([]byte(text))
		if _, ok := errors.AsType[*jsonc.SyntaxError](err); !ok || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hush") {
			t.Errorf("%.30q: got %v, want %q", text, err, want)
		}
	}
}

// document draws a text with gaps and comments anywhere, and lists the paths of its values.
type document struct {
	t        *rapid.T
	text     strings.Builder
	paths    [][]string
	comments []string
}

func (d *document) gap() {
	gap := rapid.SampledFrom([]string{"", "", " ", "\n", "\n  ", "\r\n\t", "/* %d, ] */", " // %d, }\n"}).Draw(d.t, "gap")
	if strings.Contains(gap, "%d") {
		gap = fmt.Sprintf(gap, d.text.Len())
		d.comments = append(d.comments, strings.TrimSpace(gap))
	}
	d.text.WriteString(gap)
}

func (d *document) value(at []string) {
	d.paths = append(d.paths, at)
	choices := []string{"{", "[", "1.50", "null", `"é // \""`}
	switch len(at) {
	case 0:
		choices = choices[:1]
	case 3:
		choices = choices[2:]
	}
	opening := rapid.SampledFrom(choices).Draw(d.t, "value")
	d.text.WriteString(opening)
	closing, ok := map[string]string{"{": "}", "[": "]"}[opening]
	if !ok {
		return
	}
	count := rapid.IntRange(0, 3).Draw(d.t, "count")
	for i := range count {
		d.gap()
		if opening == "{" {
			fmt.Fprintf(&d.text, `"%d":`, i)
		}
		d.value(slices.Concat(at, []string{fmt.Sprint(i)}))
		d.gap()
		if i < count-1 || rapid.Bool().Draw(d.t, "comma") {
			d.text.WriteString(",")
		}
	}
	d.gap()
	d.text.WriteString(closing)
}

// model applies change to the value at path in plain Go data.
func model(value any, at []string, change func(any) any) any {
	if len(at) == 0 {
		return change(value)
	}
	if list, ok := value.([]any); ok {
		list[at[0][0]-'0'] = model(list[at[0][0]-'0'], at[1:], change)
		return list
	}
	object := value.(map[string]any)
	object[at[0]] = model(object[at[0]], at[1:], change)
	return object
}

func data(t *rapid.T, text []byte) (value any, root *jsonc.Node) {
	root, err := jsonc.Parse(text)
	if err != nil || json.Unmarshal(root.JSON(), &value) != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return value, root
}

func subsequence(short, long []byte) bool {
	for _, b := range long {
		if len(short) > 0 && short[0] == b {
			short = short[1:]
		}
	}
	return len(short) == 0
}

func TestEditChangesNoByteOutsideItself(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := &document{t: t}
		d.text.WriteString(rapid.SampledFrom([]string{"", jsonc.BOM}).Draw(t, "mark"))
		d.gap()
		d.value(nil)
		d.gap()
		before := []byte(d.text.String())
		want, root := data(t, before)
		at := rapid.SampledFrom(d.paths).Draw(t, "path")
		fresh := map[string]any{"new": []any{rapid.String().Draw(t, "text")}}

		// The edit may touch only the text of scope. There an insertion only adds bytes, and a removal only drops some.
		scope, action := at, rapid.SampledFrom([]string{"insert", "replace", "remove"}).Draw(t, "action")
		var edit jsonc.Edit
		switch kind := root.Get(at...).Kind(); {
		case action == "insert" && kind == jsonc.Object:
			edit = jsonc.Set(slices.Concat(at, path("key")), fresh)
			want = model(want, at, func(v any) any { v.(map[string]any)["key"] = fresh; return v })
		case action == "insert" && kind == jsonc.Array:
			edit = jsonc.Append(at, fresh)
			want = model(want, at, func(v any) any { return append(v.([]any), fresh) })
		case action == "remove" && len(at) > 0:
			key := at[len(at)-1]
			scope, edit = at[:len(at)-1], jsonc.Remove(at)
			want = model(want, scope, func(v any) any {
				if list, ok := v.([]any); ok {
					return slices.Delete(list, int(key[0]-'0'), int(key[0]-'0')+1)
				}
				delete(v.(map[string]any), key)
				return v
			})
		default:
			action, edit = "replace", jsonc.Set(at, fresh)
			want = model(want, at, func(any) any { return fresh })
		}

		after, err := jsonc.Apply(before, edit)
		if err != nil {
			t.Fatalf("%v in %q", err, before)
		}
		got, edited := data(t, after)
		old, now := root.Get(scope...).Raw(), edited.Get(scope...).Raw()
		restored, _ := jsonc.Apply(after, jsonc.Set(scope, jsonc.Raw(old)))
		if !reflect.DeepEqual(got, want) || string(restored) != d.text.String() ||
			action == "insert" && !subsequence(old, now) || action == "remove" && !subsequence(now, old) {
			t.Fatalf("%s at %q turned\n%q into\n%q", action, at, before, after)
		}
		for _, comment := range d.comments {
			if !strings.Contains(string(after), comment) && (action == "insert" || !strings.Contains(string(root.Get(at...).Raw()), comment)) {
				t.Fatalf("%s at %q lost %q:\n%q\n%q", action, at, comment, before, after)
			}
		}
		if again, _ := jsonc.Apply(after, edit); action == "replace" && string(again) != string(after) {
			t.Fatalf("repeating the edit turned %q into %q", after, again)
		}
	})
}

func FuzzEdit(f *testing.F) {
	for _, seed := range []string{"", "// a", `{"a": {"b": [1,],},}`, "{\r\n\"a\": null /* b */\r}"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		set, err := jsonc.Set(path("a b"), "x")(text)
		if err != nil {
			return
		}
		if root, err := jsonc.Parse(set); err != nil || root.Get("a", "b").Text() != "x" {
			t.Fatalf("set: %q, %v", set, err)
		}
		removed, err := jsonc.Apply(set, jsonc.Remove(path("a b")))
		if root, _ := jsonc.Parse(removed); err != nil || root.Get("a", "b") != nil {
			t.Fatalf("removed: %q, %v", removed, err)
		}
	})
}
