package rulekit

import (
	"strings"

	"chaperone/engine"
	"chaperone/engine/zedrules"
)

// CommonTools names the tools that rules are commonly written for.
func CommonTools() []string {
	return toolsWhere(func(tool engine.Tool) bool { return tool.Title != "" })
}

// Kin names the other tools that can change the same files. A rule that is to protect a file needs to be in all of them.
func Kin(name string) []string {
	own, _ := engine.ToolNamed(name)
	return toolsWhere(func(tool engine.Tool) bool {
		return own.Has(engine.ChangesFiles) && tool.Has(engine.ChangesFiles) && tool.Name != name
	})
}

func toolsWhere(wanted func(engine.Tool) bool) (names []string) {
	for _, tool := range engine.Tools {
		if wanted(tool) {
			names = append(names, tool.Name)
		}
	}
	return names
}

// ToolTitle names any tool for people.
func ToolTitle(name string) string {
	if tool, _ := engine.ToolNamed(name); tool.Title != "" {
		return tool.Title
	}
	if server, tool, ok := strings.Cut(strings.TrimPrefix(name, "mcp:"), ":"); ok && zedrules.IsMCP(name) {
		return tool + " (" + server + ")"
	}
	return name
}
