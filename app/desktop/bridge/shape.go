package bridge

import (
	"encoding"
	"encoding/json"
	"reflect"
	"strings"
)

// Field is a struct field as encoding/json writes it.
type Field struct {
	Name  string
	Type  reflect.Type
	Index []int
	// Optional is true for a field that is left out when it is empty.
	Optional bool
}

// Fields lists what encoding/json writes for a struct. Embedded structs are
// flattened, and an outer field hides an embedded one of the same name.
func Fields(t reflect.Type) []Field {
	var fields, embedded []Field
	taken := map[string]bool{}
	for i := range t.NumField() {
		f := t.Field(i)
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		switch {
		case name == "-":
		case f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct:
			for _, inner := range Fields(f.Type) {
				inner.Index = append([]int{i}, inner.Index...)
				embedded = append(embedded, inner)
			}
		case f.IsExported():
			if name == "" {
				name = f.Name
			}
			taken[name] = true
			fields = append(fields, Field{name, f.Type, []int{i}, strings.Contains(options, "omit")})
		}
	}
	for _, f := range embedded {
		if !taken[f.Name] {
			taken[f.Name] = true
			fields = append(fields, f)
		}
	}
	return fields
}

// EncodesItself reports whether a type has a JSON or text form of its own.
func EncodesItself(t reflect.Type) bool {
	return t.Implements(reflect.TypeFor[json.Marshaler]()) || t.Implements(reflect.TypeFor[encoding.TextMarshaler]())
}

// withoutNil returns a copy of v in which nil slices and maps are empty, as
// the generated types promise. v may be shared, and is never changed.
func withoutNil(v reflect.Value) reflect.Value {
	t := v.Type()
	if EncodesItself(t) {
		return v
	}
	switch t.Kind() {
	case reflect.Slice:
		out := reflect.MakeSlice(t, v.Len(), v.Len())
		for i := range v.Len() {
			out.Index(i).Set(withoutNil(v.Index(i)))
		}
		return out
	case reflect.Map:
		out := reflect.MakeMapWithSize(t, v.Len())
		for key, value := range v.Seq2() {
			out.SetMapIndex(key, withoutNil(value))
		}
		return out
	case reflect.Pointer:
		if v.IsNil() {
			return v
		}
		out := reflect.New(t.Elem())
		out.Elem().Set(withoutNil(v.Elem()))
		return out
	case reflect.Struct:
		out := reflect.New(t).Elem()
		out.Set(v)
		for _, f := range Fields(t) {
			if field := out.FieldByIndex(f.Index); !f.Optional || !field.IsZero() {
				field.Set(withoutNil(field))
			}
		}
		return out
	default:
		return v
	}
}
