// Package shell works out what a command line would do, without running it.
package shell

import "chaperone/engine/effect"

// Env is where a command line runs. Paths are absolute and use forward slashes.
type Env struct {
	// Dir is the working folder and Home the user's home folder.
	Dir, Home string
	// Shell is the program that runs the line. Empty means a POSIX shell.
	Shell string
	// Roots are the project folders, and Temp the folders for scratch files.
	Roots, Temp []string
}

// Analyze splits a command line into parts and reports the effects of each.
// What it does not understand has the kind [effect.Command].
func Analyze(command string, _ Env, _ effect.Facts) []effect.Part {
	return []effect.Part{{Text: command, Kinds: []effect.Kind{effect.Command}, Does: "runs a command"}}
}
