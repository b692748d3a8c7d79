package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"chaperone/app/desktop/bridge"
)

// generator collects one TypeScript namespace per Go package.
type generator struct {
	source   *source
	declared map[string]map[string]string // package, type, declaration
	errs     []error
}

// generate declares the methods, every type that they use, and the further types given.
func generate(root string, methods []bridge.Method, further ...reflect.Type) (string, error) {
	g := &generator{source: newSource(root), declared: map[string]map[string]string{}}
	var out strings.Builder
	out.WriteString("// Generated from the Go types by app/desktop/tsgen. Do not edit.\n")
	out.WriteString("import { call, type Pending } from \"./transport\";\n\nexport const api = {\n")
	for i, m := range methods {
		if i == 0 || methods[i-1].Owner != m.Owner {
			fmt.Fprintf(&out, "  %s: {\n", lowerFirst(m.Owner.Name()))
		}
		out.WriteString(g.method(m))
		if i == len(methods)-1 || methods[i+1].Owner != m.Owner {
			out.WriteString("  },\n")
		}
	}
	out.WriteString("};\n")
	for _, t := range further {
		g.typeOf(t)
	}
	for _, pkg := range slices.Sorted(maps.Keys(g.declared)) {
		fmt.Fprintf(&out, "\nexport declare namespace %s {\n", pkg)
		for _, name := range slices.Sorted(maps.Keys(g.declared[pkg])) {
			fmt.Fprintf(&out, "  type %s = %s;\n", name, g.declared[pkg][name])
		}
		out.WriteString("}\n")
	}
	return out.String(), errors.Join(append(g.errs, g.source.errs...)...)
}

func (g *generator) method(m bridge.Method) string {
	names := g.source.parameters(m.Owner, m.Name)
	var params, args []string
	for i, t := range m.Params {
		// The prefix keeps a Go name such as "new" from being a reserved word.
		arg := fmt.Sprintf("$%d", i)
		if at := len(names) - len(m.Params) + i; at >= 0 && names[at] != "_" {
			arg = "$" + names[at]
		}
		params, args = append(params, arg+": "+g.typeOf(t)), append(args, arg)
	}
	result := "void"
	if m.Result != nil {
		result = g.typeOf(m.Result)
	}
	return fmt.Sprintf("    %s: (%s): Pending<%s> => call(%q, [%s]),\n",
		lowerFirst(m.Name), strings.Join(params, ", "), result, m.Key(), strings.Join(args, ", "))
}

var notIdentifier = regexp.MustCompile(`\W`)

// typeOf returns the TypeScript name or literal for t, declaring what it needs.
func (g *generator) typeOf(t reflect.Type) string {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return "string"
	case t.Kind() != reflect.Pointer && t.Implements(reflect.TypeFor[json.Marshaler]()):
		return "unknown"
	case t.Kind() != reflect.Pointer && bridge.EncodesItself(t):
		return "string"
	case t.PkgPath() == "":
		return g.literal(t)
	}
	pkg, name := path.Base(t.PkgPath()), notIdentifier.ReplaceAllString(t.Name(), "_")
	if g.declared[pkg] == nil {
		g.declared[pkg] = map[string]string{}
	}
	if _, seen := g.declared[pkg][name]; !seen {
		g.declared[pkg][name] = "" // a type may refer to itself
		g.declared[pkg][name] = g.literal(t)
	}
	return pkg + "." + name
}

func (g *generator) literal(t reflect.Type) string {
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		return "boolean"
	case kind >= reflect.Int && kind <= reflect.Float64:
		return "number"
	case kind == reflect.String:
		if values := g.source.constants(t); len(values) > 0 {
			return strings.Join(values, " | ")
		}
		return "string"
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "string"
	case kind == reflect.Slice || kind == reflect.Array:
		return "Array<" + g.typeOf(t.Elem()) + ">"
	case kind == reflect.Map:
		record := fmt.Sprintf("globalThis.Record<%s, %s>", g.typeOf(t.Key()), g.typeOf(t.Elem()))
		if len(g.source.constants(t.Key())) > 0 {
			return "Partial<" + record + ">"
		}
		return record
	case kind == reflect.Pointer:
		return g.typeOf(t.Elem()) + " | null"
	case kind == reflect.Struct:
		return g.object(t)
	case kind != reflect.Interface:
		g.errs = append(g.errs, fmt.Errorf("%s has no JSON form", t))
	}
	return "unknown"
}

func (g *generator) object(t reflect.Type) string {
	var out strings.Builder
	out.WriteString("{\n")
	for _, f := range bridge.Fields(t) {
		mark := ""
		if f.Optional {
			mark = "?"
			if f.Type.Kind() == reflect.Pointer {
				f.Type = f.Type.Elem()
			}
		}
		fmt.Fprintf(&out, "    %q%s: %s;\n", f.Name, mark, g.typeOf(f.Type))
	}
	return out.String() + "  }"
}

func lowerFirst(name string) string {
	return string(unicode.ToLower(rune(name[0]))) + name[1:]
}
