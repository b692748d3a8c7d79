package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"chaperone/engine/zedrules"
)

// simple judges a statement that is a simple command, a declaration or redirects alone.
func (a *Analyzer) simple(s *syntax.Stmt, st State, stdin Stream) Flow {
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
	a.placeRedirects(s)
	stdin, outputs := a.redirects(s, st, stdin)
	var f Flow
	a.out = Stream{}
	switch cmd := s.Cmd.(type) {
	case *syntax.CallExpr:
		for _, r := range s.Redirs {
			if (r.Op == syntax.RdrAll || r.Op == syntax.AppAll) && cmd.End().After(r.End()) {
				a.Part.Doubt("A shell without &> would run the words after it as a command.")
			}
		}
		f = a.callExpr(cmd, st, stdin)
	case *syntax.DeclClause:
		f = Either(States{a.declare(cmd, st)})
		a.out = Stream{}
	default:
		f = Either(States{st})
	}
	a.finishOutputs(outputs, true)
	return f
}

func (a *Analyzer) callExpr(cmd *syntax.CallExpr, st State, stdin Stream) Flow {
	args := a.fields(cmd.Args, st)
	a.placeProgram(cmd, args, stdin)
	inner := st
	for _, as := range cmd.Assigns {
		if len(args) > 0 && args[0].Text == "read" && as.Name.Value == "IFS" {
			a.value(as.Value, inner)
			continue
		}
		inner = a.assign(as, inner, len(args) > 0)
	}
	if len(args) == 0 {
		a.Part.Add(Read, "sets a variable")
		a.out = Stream{}
		return Either(States{inner})
	}

	var after *Flow
	if fn := a.functions[args[0].Text]; fn != nil {
		vouched := a.programs.Vouches()
		if !vouched {
			a.Part.Add(Command, "runs the function "+Brief(args[0].Text))
		}
		end := Either(a.callFunction(fn, args, inner, stdin).union(States{inner}))
		if !vouched || !fn.sure || fn.src != a.src {
			// The function may not be defined where this runs.
			a.programs.Run(args, inner, stdin)
		}
		after, a.out = &end, Stream{}
	} else {
		a.out, after = a.programs.Run(args, inner, stdin)
	}
	if after == nil {
		return Either(States{st})
	}
	if len(cmd.Assigns) == 0 {
		return *after
	}
	// Shells differ on whether an assignment before a builtin outlasts it.
	forget := func(ss States) (out States) {
		for _, s := range ss {
			for _, as := range cmd.Assigns {
				s = s.Set(as.Name.Value, Unknown(Wild), false)
			}
			out = append(out, s)
		}
		return out
	}
	return Flow{forget(after.OK), forget(after.Failed)}
}

// assign judges name=value.
func (a *Analyzer) assign(as *syntax.Assign, st State, export bool) State {
	name, value := as.Name.Value, a.value(as.Value, st)
	if as.Index != nil {
		a.calculate(as, States{st}, as.Index)
		value = Unknown(Wild | Private)
	}
	if as.Array != nil {
		value = Unknown(Wild)
		for _, elem := range as.Array.Elems {
			a.calculate(as, States{st}, elem.Index)
			value.Doubt |= a.value(elem.Value, st).Doubt & Private
		}
	}
	if as.Value != nil && strings.Contains(a.text(as.Value), ":~") {
		value = Unknown(Wild | value.Doubt&Private)
	}
	if as.Append {
		old := a.Variable(name, st)
		if a.Spend(len(old.Text) / 64); old.Files != nil || value.Files != nil {
			old, value = Unknown(Wild), Literal("")
		}
		value = Word{Text: old.Text + value.Text, Raw: value.Raw, Doubt: old.Doubt | value.Doubt}
	}
	if value.Doubt&Private != 0 && as.Index == nil {
		// With set -x even an assignment prints its value.
		a.Part.Doubt(Brief(name) + " is set from the environment, which may hold a credential.")
	}
	return a.SetVariable(st, name, value, export)
}

// declare judges export, declare, local and their like.
func (a *Analyzer) declare(d *syntax.DeclClause, st State) State {
	export := d.Variant.Value == "export"
	a.Part.Add(Read, "sets a variable")
	if len(d.Args) == 0 {
		a.Part.Add(Command, "prints the environment, which may hold credentials")
	}
	if len(d.Assigns) > 0 || !export && len(a.functions) == 0 && len(a.Recipes) == 0 {
		// These can make later assignments fail, or be evaluated as arithmetic.
		a.Part.Add(Command, "declares a variable in a way that is not followed")
	}
	for _, as := range d.Assigns {
		st = a.assign(as, st, true)
	}
	before := st
	for _, as := range d.Args {
		switch {
		case as.Name == nil:
			a.fields([]*syntax.Word{as.Value}, st)
			a.Part.Add(Command, "declares a variable in a way that is not followed")
		case as.Naked && as.Index == nil && export:
			st = a.SetVariable(st, as.Name.Value, a.Variable(as.Name.Value, st), true)
		case as.Naked && as.Index == nil:
			st = a.SetVariable(st, as.Name.Value, Unknown(Wild), false)
		default:
			// All the words are expanded before any is assigned.
			v, _ := a.assign(as, before, export).Lookup(as.Name.Value)
			if v.Name == "" {
				v.Value = Unknown(Wild | Private)
			}
			st = st.Set(as.Name.Value, v.Value, export)
		}
	}
	return st
}
