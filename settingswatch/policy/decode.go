package policy

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"chaperone/engine"
	"chaperone/engine/zedrules"
	"chaperone/settingswatch/jsonc"
	"chaperone/settingswatch/zed"
)

// maxNumber keeps a count of seconds from overflowing a duration.
const maxNumber = 100_000_000

var verdicts = []string{string(engine.Allow), string(engine.Review), string(engine.Ask), string(engine.Deny)}

// decode fills v from n. Unlike encoding/json it reports every unknown key,
// repeated key and wrong value with its line, and minds the case of keys.
func decode(r *jsonc.Report, n *jsonc.Node, v reflect.Value, name string) {
	if v.Type() == reflect.TypeFor[engine.Verdict]() {
		v.SetString(decodeCell(r, n, name))
		return
	}
	if n.Unset() {
		return
	}
	wrong := func(want string) { r.Fail(n, "Write "+want+".", "%.80q has the wrong kind of value.", name) }
	switch kind := v.Kind(); {
	case kind == reflect.String && n.Kind() == jsonc.String:
		v.SetString(n.Text())
		if v.Type() == reflect.TypeFor[zedrules.Mode]() {
			checkChoice(r, n, zed.Modes...)
		}
	case kind == reflect.String:
		wrong("a text in double quotes")
	case kind == reflect.Bool && n.Kind() == jsonc.Bool:
		v.SetBool(n.True())
	case kind == reflect.Bool:
		wrong("true or false, without quotes")
	case kind == reflect.Int:
		number, err := strconv.ParseFloat(string(n.Raw()), 64)
		if err != nil || number < 0 || number > maxNumber || number != float64(int(number)) {
			wrong(fmt.Sprintf("a whole number from 0 to %d, without quotes", maxNumber))
			return
		}
		v.SetInt(int64(number))
	case kind == reflect.Slice && n.Kind() == jsonc.Array:
		v.Set(reflect.MakeSlice(v.Type(), len(n.Children()), len(n.Children())))
		for i, element := range n.Children() {
			if element.Unset() {
				r.Fail(element, "Remove it.", "%.80q holds a null.", name)
			}
			decode(r, element, v.Index(i), name+"["+element.Key+"]")
		}
	case kind == reflect.Slice:
		wrong("a list, in [ ]")
	case n.Kind() == jsonc.Object:
		decodeObject(r, n, v, name)
	case v.Type() == reflect.TypeFor[zedrules.Rule]():
		wrong(`a rule as { "pattern": "..." }`)
	default:
		wrong("an object, in { }")
	}
}

func decodeObject(r *jsonc.Report, n *jsonc.Node, v reflect.Value, name string) {
	for _, repeat := range n.Repeats() {
		r.Fail(repeat, "Join the two into one.", "The key %.60q is written twice.", repeat.Key)
	}
	var fields map[string][]int
	if v.Kind() == reflect.Map {
		v.Set(reflect.MakeMap(v.Type()))
	} else {
		fields = fieldsOf(v.Type())
	}
	for _, member := range n.Members() {
		path := strings.TrimPrefix(name+"."+member.Key, ".")
		if v.Kind() == reflect.Map {
			element := reflect.New(v.Type().Elem()).Elem()
			decode(r, member, element, path)
			v.SetMapIndex(reflect.ValueOf(member.Key), element)
		} else if index, ok := fields[member.Key]; ok {
			decode(r, member, v.FieldByIndex(index), path)
		} else {
			failUnknown(r, member, slices.Sorted(maps.Keys(fields)))
		}
	}
}

// decodeCell reads a cell of the mode table, where an invalid value means deny.
func decodeCell(r *jsonc.Report, n *jsonc.Node, name string) string {
	if slices.Contains(verdicts, n.Text()) {
		return n.Text()
	}
	r.Warn(n, "Use "+jsonc.OneOf(verdicts)+".", "%.80q is %.40s, which counts as deny.", name, n.JSON())
	return string(engine.Deny)
}

// fieldsOf maps a struct's JSON keys to its fields.
func fieldsOf(t reflect.Type) map[string][]int {
	fields := map[string][]int{}
	for _, field := range reflect.VisibleFields(t) {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			fields[key] = field.Index
		}
	}
	return fields
}

func failUnknown(r *jsonc.Report, member *jsonc.Node, known []string) {
	nearest, slips := jsonc.Nearest(member.Key, known)
	mend := fmt.Sprintf("Did you mean %q?", nearest)
	if slips > 3 {
		mend = fmt.Sprintf("Remove it, or use a known key: the nearest is %q.", nearest)
	}
	r.Fail(member, mend, "The key %.60q is unknown.", member.Key)
}

// checkChoice reports a text that is none of the choices.
func checkChoice(r *jsonc.Report, n *jsonc.Node, choices ...string) {
	if n.Kind() == jsonc.String && !slices.Contains(choices, n.Text()) {
		r.Fail(n, "Use "+jsonc.OneOf(choices)+".", "%q cannot be %.40q.", n.Key, n.Text())
	}
}
