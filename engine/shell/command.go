package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"chaperone/engine/shell/catalog"
	"chaperone/engine/zedrules"
)

// simple judges a statement that is a simple command, a declaration or redirects alone.
func (a *analyzer) simple(s *syntax.Stmt, st state, stdin stream) flow {
	switch cmd := s.Cmd.(type) {
	case *syntax.CallExpr:
		a.begin(cmd, func() string {
			if text := zedrules.SpellCall(a.src, cmd); text != "" {
				return text
			}
			return a.text(cmd)
		})
	case *syntax.DeclClause:
		a.begin(cmd, func() string { return zedrules.SpellDecl(a.src, cmd) })
	}
	stdin, outputs := a.redirects(s, st, stdin)
	var f flow
	a.out = stream{}
	switch cmd := s.Cmd.(type) {
	case *syntax.CallExpr:
		for _, r := range s.Redirs {
			if (r.Op == syntax.RdrAll || r.Op == syntax.AppAll) && cmd.End().After(r.End()) {
				a.part.doubt("A shell without &> would run the words after it as a command.")
			}
		}
		f = a.callExpr(cmd, st, stdin)
	case *syntax.DeclClause:
		f = either(states{a.declare(cmd, st)})
		a.out = stream{}
	default:
		f = either(states{st})
	}
	a.finishOutputs(outputs, true)
	return f
}

func (a *analyzer) callExpr(cmd *syntax.CallExpr, st state, stdin stream) flow {
	args := a.fields(cmd.Args, st)
	inner := st
	for _, as := range cmd.Assigns {
		if len(args) > 0 && args[0].s == "read" && as.Name.Value == "IFS" {
			a.value(as.Value, inner)
			continue
		}
		inner = a.assign(as, inner, len(args) > 0)
	}
	if len(args) == 0 {
		a.part.add(catalog.Read, "sets a variable")
		a.out = stream{}
		return either(states{inner})
	}

	var after *flow
	if fn := a.functions[args[0].s]; fn != nil {
		a.part.add(catalog.Command, "runs the function "+brief(args[0].s))
		end := either(a.callFunction(fn, args, inner, stdin).union(states{inner}))
		a.invoke(args, inner, stdin)
		after, a.out = &end, stream{}
	} else {
		after = a.invoke(args, inner, stdin)
	}
	if after == nil {
		return either(states{st})
	}
	if len(cmd.Assigns) == 0 {
		return *after
	}
	// Shells differ on whether an assignment before a builtin outlasts it.
	forget := func(ss states) (out states) {
		for _, s := range ss {
			for _, as := range cmd.Assigns {
				s = s.set(as.Name.Value, unknown(wild), false)
			}
			out = append(out, s)
		}
		return out
	}
	return flow{forget(after.ok), forget(after.failed)}
}

// assign judges name=value.
func (a *analyzer) assign(as *syntax.Assign, st state, export bool) state {
	name, value := as.Name.Value, a.value(as.Value, st)
	if as.Index != nil {
		a.calculate(as, states{st}, as.Index)
		value = unknown(wild | private)
	}
	if as.Array != nil {
		value = unknown(wild)
		for _, elem := range as.Array.Elems {
			a.calculate(as, states{st}, elem.Index)
			value.doubt |= a.value(elem.Value, st).doubt & private
		}
	}
	if as.Value != nil && strings.Contains(a.text(as.Value), ":~") {
		value = unknown(wild | value.doubt&private)
	}
	if as.Append {
		old := a.variable(name, st)
		if a.spend(len(old.s) / 64); old.set != nil || value.set != nil {
			old, value = unknown(wild), literal("")
		}
		value = word{s: old.s + value.s, raw: value.raw, doubt: old.doubt | value.doubt}
	}
	if value.doubt&private != 0 && as.Index == nil {
		// With set -x even an assignment prints its value.
		a.part.doubt(brief(name) + " is set from the environment, which may hold a credential.")
	}
	return a.setVariable(st, name, value, export)
}

// declare judges export, declare, local and their like.
func (a *analyzer) declare(d *syntax.DeclClause, st state) state {
	export := d.Variant.Value == "export"
	a.part.add(catalog.Read, "sets a variable")
	if len(d.Args) == 0 {
		a.part.add(catalog.Command, "prints the environment, which may hold credentials")
	}
	if len(d.Assigns) > 0 || !export && len(a.functions) == 0 && len(a.recipes) == 0 {
		// These can make later assignments fail, or be evaluated as arithmetic.
		a.part.add(catalog.Command, "declares a variable in a way that is not followed")
	}
	for _, as := range d.Assigns {
		st = a.assign(as, st, true)
	}
	before := st
	for _, as := range d.Args {
		switch {
		case as.Name == nil:
			a.fields([]*syntax.Word{as.Value}, st)
			a.part.add(catalog.Command, "declares a variable in a way that is not followed")
		case as.Naked && as.Index == nil && export:
			st = a.setVariable(st, as.Name.Value, a.variable(as.Name.Value, st), true)
		case as.Naked && as.Index == nil:
			st = a.setVariable(st, as.Name.Value, unknown(wild), false)
		default:
			// All the words are expanded before any is assigned.
			v, _ := a.assign(as, before, export).lookup(as.Name.Value)
			if v.name == "" {
				v.value = unknown(wild | private)
			}
			st = st.set(as.Name.Value, v.value, export)
		}
	}
	return st
}
