package shell

import (
	"slices"
)

// Variable is one that the line has set.
type Variable struct {
	Name     string
	Value    Word
	Exported bool
	// lost is true if the value is unknown because there were too many states to keep apart.
	lost bool
}

// scope holds variables. It is never changed, so states can share it.
type scope struct {
	vars []Variable
	// args are $0, $1 and so on, or nil where they are unknown.
	args []Word
}

// State is one way in which the shell may stand before a command.
type State struct {
	// Dir is the working folder and Back the one before it. Either is empty when unknown.
	Dir, Back string
	scope     *scope
	// lostDir is true if a folder is unknown because there were too many states to keep apart.
	lostDir bool
}

// Variables gives those that the line has set. They must not be changed.
func (st State) Variables() []Variable {
	if st.scope == nil {
		return nil
	}
	return st.scope.vars
}

// Args gives $0, $1 and so on, or nil where they are unknown.
func (st State) Args() []Word {
	if st.scope == nil {
		return nil
	}
	return st.scope.args
}

// Lookup finds a variable that the line has set.
func (st State) Lookup(name string) (Variable, bool) {
	for _, v := range st.Variables() {
		if v.Name == name {
			return v, true
		}
	}
	return Variable{}, false
}

// Set gives a state with the variable changed. Past maxVariables a new one stays unknown.
func (st State) Set(name string, value Word, export bool) State {
	vars := slices.Clone(st.Variables())
	if i := slices.IndexFunc(vars, func(v Variable) bool { return v.Name == name }); i >= 0 {
		vars[i] = Variable{Name: name, Value: value, Exported: export || vars[i].Exported}
	} else if len(vars) < maxVariables {
		vars = append(vars, Variable{Name: name, Value: value, Exported: export || name == "HOME"})
	}
	st.scope = &scope{vars, st.Args()}
	return st
}

// WithArgs gives a state with other values of $0, $1 and so on. Nil makes them unknown.
func (st State) WithArgs(args []Word) State {
	st.scope = &scope{st.Variables(), args}
	return st
}

// Child is the state in which a new shell starts.
func (st State) Child(args []Word) State {
	vars := slices.DeleteFunc(slices.Clone(st.Variables()), func(v Variable) bool { return !v.Exported })
	return State{Dir: st.Dir, scope: &scope{vars, args}, lostDir: st.lostDir}
}

// In gives the state after a change of folder.
func (st State) In(dir string) State {
	st.Dir, st.Back = dir, st.Dir
	return st
}

func (st State) equal(other State) bool {
	return st.Dir == other.Dir && st.Back == other.Back && (st.scope == other.scope ||
		slices.Equal(st.Variables(), other.Variables()) && slices.Equal(st.Args(), other.Args()))
}

// Merge gives a state that covers both: what differs becomes unknown.
func (st State) Merge(other State) State {
	st.lostDir = st.lostDir || other.lostDir
	if st.Dir != other.Dir {
		st.Dir = ""
	}
	if st.Back != other.Back {
		st.Back = ""
	}
	if st.scope == other.scope {
		return st
	}
	merged := &scope{}
	for _, v := range st.Variables() {
		o, ok := other.Lookup(v.Name)
		switch v.lost = v.lost || o.lost; {
		case !ok:
			v.Value = Unknown(Wild | Private)
		case v.Value == o.Value:
			v.Exported = v.Exported && o.Exported
		case v.Value.Numeric() && o.Value.Numeric():
			v.Value = Unknown(0)
		default:
			v.Value = Unknown(Wild | (v.Value.Doubt|o.Value.Doubt)&Private)
		}
		merged.vars = append(merged.vars, v)
	}
	for _, v := range other.Variables() {
		if _, ok := st.Lookup(v.Name); !ok && len(merged.vars) < maxVariables {
			merged.vars = append(merged.vars, Variable{Name: v.Name, Value: Unknown(Wild | Private), lost: v.lost})
		}
	}
	if slices.Equal(st.Args(), other.Args()) {
		merged.args = st.Args()
	}
	st.scope = merged
	return st
}

// States are the ways in which the shell may stand. None means that the point is never reached.
type States []State

func (ss States) merged() State {
	if len(ss) == 0 {
		return State{}
	}
	st := ss[0]
	for _, other := range ss[1:] {
		st = st.Merge(other)
	}
	return st
}

func (ss States) union(others States) States {
	if len(ss) == 0 {
		return others
	}
	for _, st := range others {
		if !slices.ContainsFunc(ss, st.equal) {
			ss = append(slices.Clip(ss), st)
		}
	}
	if len(ss) > maxStates {
		return States{ss.squeezed()}
	}
	return ss
}

// squeezed merges states that are too many, and marks what that has made unknown.
func (ss States) squeezed() State {
	st := ss.merged()
	st.lostDir = st.lostDir || slices.ContainsFunc(ss, func(s State) bool { return s.Dir != st.Dir })
	vars := slices.Clone(st.Variables())
	for i, v := range vars {
		vars[i].lost = v.lost || slices.ContainsFunc(ss, func(s State) bool {
			before, ok := s.Lookup(v.Name)
			return ok && before.Value != v.Value
		})
	}
	st.scope = &scope{vars, st.Args()}
	return st
}

// Flow holds the states after a command, by whether it succeeded.
type Flow struct{ OK, Failed States }

// Either is the flow of a command that may succeed or fail in each of the states.
func Either(ss States) Flow { return Flow{ss, ss} }

func (f Flow) all() States { return f.OK.union(f.Failed) }

func (f Flow) union(other Flow) Flow { return Flow{f.OK.union(other.OK), f.Failed.union(other.Failed)} }
