package shell

import (
	"slices"
	"strconv"
	"strings"
)

var (
	numericVariables = strings.Fields("? # $ ! RANDOM SECONDS LINENO PPID UID EUID BASHPID EPOCHSECONDS PIPESTATUS SHLVL")
	// zshVariables are tied by zsh to PATH and its like.
	zshVariables = strings.Fields("path cdpath fpath manpath module_path NULLCMD READNULLCMD STTY ARGV0")
)

// SteersShell reports whether a variable changes what runs even when the line does
// not export it: the shell itself reads it, or it may be in the environment already.
func (a *Analyzer) SteersShell(name string) bool {
	return a.programs.Steers(name) || a.Dialect == "zsh" && slices.Contains(zshVariables, name)
}

// SetVariable judges giving a variable a value, and gives the state after it.
func (a *Analyzer) SetVariable(st State, name string, value Word, export bool) State {
	old, followed := st.Lookup(name)
	if !followed && len(st.Variables()) >= maxVariables && (export || a.SteersShell(name)) {
		a.Part.Uncheck(tooManyVariables)
	}
	if export || old.Exported || a.SteersShell(name) {
		a.programs.Export(name, value, st)
	}
	a.DotGlobs = a.DotGlobs || name == "GLOBIGNORE"
	return st.Set(name, value, export)
}

// Variable gives the value of a variable or a special parameter.
func (a *Analyzer) Variable(name string, st State) Word {
	if v, ok := st.Lookup(name); ok {
		if v.lost {
			a.PassLimit(tooManyBranches)
		}
		return v.Value
	}
	if len(st.Variables()) >= maxVariables {
		a.PassLimit(tooManyVariables)
	}
	switch {
	case name == "HOME" && a.Env.Home != "" && len(st.Variables()) < maxVariables:
		return Literal(a.Env.Home)
	case name == "PWD" && st.Dir != "":
		return Literal(st.Dir)
	case slices.Contains(numericVariables, name):
		return Unknown(0)
	case IsDigits(name) && st.Args() != nil:
		n, err := strconv.Atoi(name)
		for i, arg := range st.Args() {
			if err != nil || arg.Doubt&Split != 0 || arg.Files != nil && i < n {
				return Unknown(Wild | arg.Doubt&Private)
			}
			if i == n {
				return arg
			}
		}
		return Literal("")
	case a.programs.Public(name):
		return Unknown(Wild)
	}
	return Unknown(Wild | Private)
}
