package zedrules

import (
	"strings"
	"sync"

	"chaperone/engine/rustregex"
)

const (
	rmFlag   = `(-[a-z]+|--[a-z0-9][a-z0-9_-]*(=\S*)?)`
	rmTarget = `(/|(~|\$HOME|\$\{HOME\}|\.\.?)/?)\*?`
)

var (
	// rmLine is anchored at the end alone, so it also sees an rm behind sudo.
	rmLine      = guardPattern(`\brm\s+(` + rmFlag + `\s+)*(--\s+)?` + rmTarget + `(\s+` + rmFlag + `)*\s*$`)
	rmOneTarget = guardPattern(`^` + rmTarget + `$`)
)

func guardPattern(pattern string) func(string) bool {
	compiled := sync.OnceValue(func() *rustregex.Regexp { return rustregex.MustCompile(pattern, true) })
	return func(text string) bool { return compiled().Match(text) != rustregex.No }
}

// WipesEverything reports whether Zed's built-in guard refuses the command: an
// rm of the root, the home folder, the current folder or its parent.
func WipesEverything(command string) bool {
	if !mentionsRm(command) {
		return false
	}
	if rmLine(command) {
		return true
	}
	// Zed then tries each path of an rm alone, normalised, behind all of the flags.
	words := strings.Fields(command)
	if !strings.EqualFold(words[0], "rm") {
		return false
	}
	var flags strings.Builder
	found, onlyPaths := false, false
	for _, w := range words[1:] {
		if !onlyPaths && w[0] == '-' {
			onlyPaths = w == "--"
			flags.WriteString(w + " ")
		} else if !found {
			found = rmOneTarget(normalizeTarget(w))
		}
	}
	return found && rmLine("rm "+flags.String()+"/")
}

func mentionsRm(command string) bool {
	for i := 1; i < len(command); i++ {
		if command[i]|0x20 == 'm' && command[i-1]|0x20 == 'r' {
			return true
		}
	}
	return false
}

func normalizeTarget(target string) string {
	for _, home := range [...]string{"$HOME", "${HOME}"} {
		if tail, ok := strings.CutPrefix(target, home+"/"); ok {
			if tail = NormalizePath(tail); tail == "" || tail == "/" {
				return home
			}
			return home + "/" + tail
		}
	}
	if strings.HasPrefix(target, "$") {
		return target
	}
	if target = NormalizePath(target); target == "" {
		return "."
	}
	return target
}
