package reload

import (
	"slices"
	"strings"
)

// programs are the names under which Zed is packaged, as the kernel shortens them.
// The dotted ones are Nix's.
var programs = []string{"zed-editor", "zed", "zeditor", "zedit", ".zed-editor-wra", ".zeditor-wrappe"}

// IsZed reports whether the content of a process's comm file names Zed.
func IsZed(comm string) bool { return slices.Contains(programs, strings.TrimSpace(comm)) }
