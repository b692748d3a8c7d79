package shell

// Source walks the text of a file that the current part runs in its own shell.
func (a *Analyzer) Source(src string, file Word, st State) Flow {
	end := a.round(func(ss States) States { return a.Inner(src, ss.merged(), Stream{}).all() }, States{st.Set("BASH_SOURCE", file, false)})
	var after States
	for _, e := range end {
		after = after.union(States{e.Set("BASH_SOURCE", a.Variable("BASH_SOURCE", st), false)})
	}
	return Either(after)
}
