package shell

import (
	"slices"
	"strings"
)

// gap stands in a word for text that is known only when the command runs. No shell word can hold it.
const gap = "\x00"

// doubt says what the gaps of a word may hold. With none set they hold digits.
type doubt uint8

const (
	token   doubt = 1 << iota // a name without spaces or a leading dash, such as a commit or branch
	wild                      // any text
	split                     // unquoted, so it may become several words or none
	private                   // taken from the environment, so it may be a credential
	filler                    // marks an end of a list of files, see [listed]
)

// word is an argument after expansion.
type word struct {
	s string
	// raw is the source that the word came from.
	raw   string
	doubt doubt
	// set, if not nil, makes the word stand for any files that a search finds beneath s.
	set *fileSet
	// from is the search that found the file, if one did.
	from *fileSet
}

func literal(s string) word { return word{s: s, raw: s} }

func unknown(d doubt) word { return word{s: gap, raw: "…", doubt: d} }

func (w word) known() bool { return w.set == nil && !strings.Contains(w.s, gap) }

// numeric reports whether arithmetic can take the word without evaluating it as code.
func (w word) numeric() bool {
	return w.set == nil && w.doubt&(token|wild|filler) == 0 && strings.Trim(strings.TrimPrefix(w.s, "-"), "0123456789"+gap) == ""
}

func (w word) isFiller() bool { return w.doubt&filler != 0 && w.s == gap }

// listed makes arguments of files of which any may be missing. A filler at each end is
// skipped where any number of files may stand, and is unknown where the position matters.
func listed(names []word) []word {
	end := unknown(filler | split)
	return append(append([]word{end}, names...), end)
}

// mayBeFlag reports whether the word could turn out to be, or to bring along, an option.
func (w word) mayBeFlag() bool {
	return w.doubt&wild != 0 && (w.doubt&split != 0 || strings.HasPrefix(w.s, gap))
}

// with gives a piece of the word, such as the value of a flag.
func (w word) with(s string) word {
	if w.known() {
		return word{s: s, raw: s}
	}
	w.s = s
	return w
}

// shown is the word's value, or its source where the value is unknown.
func (w word) shown() string {
	if strings.Contains(w.s, gap) {
		return w.raw
	}
	return w.s
}

// stream is what is known about a command's input or output. The zero value knows nothing.
type stream struct {
	// text is the whole content, if set is true.
	text word
	set  bool
	// names gives the files that it lists, one a line. It may list only some of them.
	names func() []word
	// separated is true if NUL ends each name, as for xargs -0.
	separated bool
	// open is true for a pipe or a file, as opposed to the terminal.
	open bool
}

func printed(w word) stream { return stream{text: w, set: true} }

// shared is what several commands in a row know of one input, as any of them may take a piece of it.
func (s stream) shared() stream {
	if s.set && !s.tokens() && (!strings.HasSuffix(s.text.s, gap) || s.text.doubt&wild == 0) {
		s.text.s, s.text.doubt = s.text.s+gap, s.text.doubt|wild
	}
	s.names = nil
	return s
}

// tokens reports whether the stream holds nothing but names such as commits, one a line.
func (s stream) tokens() bool { return s.set && s.text.s == gap && s.text.doubt == token }

// someLines is the output of a filter that passes on some lines of its input unchanged.
func (s stream) someLines() stream {
	if s.tokens() {
		return s
	}
	return stream{names: s.names, separated: s.separated}
}

func (s stream) known() bool { return s.set && s.text.known() }

type variable struct {
	name     string
	value    word
	exported bool
}

// scope holds variables. It is never changed, so states can share it.
type scope struct {
	vars []variable
	// args are $0, $1 and so on, or nil where they are unknown.
	args []word
}

// state is one way in which the shell may stand before a command.
type state struct {
	// dir is the working folder and back the one before it. Either is empty when unknown.
	dir, back string
	scope     *scope
}

func (st state) variables() []variable {
	if st.scope == nil {
		return nil
	}
	return st.scope.vars
}

func (st state) args() []word {
	if st.scope == nil {
		return nil
	}
	return st.scope.args
}

func (st state) lookup(name string) (variable, bool) {
	for _, v := range st.variables() {
		if v.name == name {
			return v, true
		}
	}
	return variable{}, false
}

// set gives a state with the variable changed. Past maxVariables a new one stays unknown.
func (st state) set(name string, value word, export bool) state {
	vars := slices.Clone(st.variables())
	if i := slices.IndexFunc(vars, func(v variable) bool { return v.name == name }); i >= 0 {
		vars[i] = variable{name, value, export || vars[i].exported}
	} else if len(vars) < maxVariables {
		vars = append(vars, variable{name, value, export || name == "HOME"})
	}
	st.scope = &scope{vars, st.args()}
	return st
}

func (st state) withArgs(args []word) state {
	st.scope = &scope{st.variables(), args}
	return st
}

// child is the state in which a new shell starts.
func (st state) child(args []word) state {
	vars := slices.DeleteFunc(slices.Clone(st.variables()), func(v variable) bool { return !v.exported })
	return state{dir: st.dir, scope: &scope{vars, args}}
}

func (st state) equal(other state) bool {
	return st.dir == other.dir && st.back == other.back && (st.scope == other.scope ||
		slices.Equal(st.variables(), other.variables()) && slices.Equal(st.args(), other.args()))
}

// merge gives a state that covers both: what differs becomes unknown.
func (st state) merge(other state) state {
	if st.dir != other.dir {
		st.dir = ""
	}
	if st.back != other.back {
		st.back = ""
	}
	if st.scope == other.scope {
		return st
	}
	merged := &scope{}
	for _, v := range st.variables() {
		switch o, ok := other.lookup(v.name); {
		case !ok:
			v.value = unknown(wild | private)
		case v.value == o.value:
			v.exported = v.exported && o.exported
		case v.value.numeric() && o.value.numeric():
			v.value = unknown(0)
		default:
			v.value = unknown(wild | (v.value.doubt|o.value.doubt)&private)
		}
		merged.vars = append(merged.vars, v)
	}
	for _, v := range other.variables() {
		if _, ok := st.lookup(v.name); !ok && len(merged.vars) < maxVariables {
			merged.vars = append(merged.vars, variable{name: v.name, value: unknown(wild | private)})
		}
	}
	if slices.Equal(st.args(), other.args()) {
		merged.args = st.args()
	}
	st.scope = merged
	return st
}

// states are the ways in which the shell may stand. None means that the point is never reached.
type states []state

func (ss states) merged() state {
	if len(ss) == 0 {
		return state{}
	}
	st := ss[0]
	for _, other := range ss[1:] {
		st = st.merge(other)
	}
	return st
}

func (ss states) union(others states) states {
	if len(ss) == 0 {
		return others
	}
	for _, st := range others {
		if !slices.ContainsFunc(ss, st.equal) {
			ss = append(slices.Clip(ss), st)
		}
	}
	if len(ss) > maxStates {
		return states{ss.merged()}
	}
	return ss
}

// flow holds the states after a command, by whether it succeeded.
type flow struct{ ok, failed states }

func either(ss states) flow { return flow{ss, ss} }

func (f flow) all() states { return f.ok.union(f.failed) }

func (f flow) union(other flow) flow { return flow{f.ok.union(other.ok), f.failed.union(other.failed)} }
