package rulekit

import (
	"strings"

	"chaperone/engine/zedrules"
)

// Tool is one of Zed's tools, by its key in the settings and its name for people.
type Tool struct{ Name, Title string }

// Tools lists the tools that rules are commonly written for.
var Tools = []Tool{
	{zedrules.Terminal, "Terminal"},
	{"edit_file", "Edit a file"},
	{"write_file", "Write a file"},
	{"delete_path", "Delete"},
	{"move_path", "Move or rename"},
	{"copy_path", "Copy"},
	{"create_directory", "Create a folder"},
	{"read_file", "Read a file"},
	{"list_directory", "List a folder"},
	{"grep", "Search in files"},
	{"find_path", "Find files"},
	{"fetch", "Fetch a web page"},
	{"search_web", "Search the web"},
	{"skill", "Use a skill"},
}

// Changers lists the tools that change files. A rule that is to protect a file needs to be in all of them.
var Changers = []string{"edit_file", "write_file", "delete_path", "move_path", "copy_path", "create_directory"}

// ToolTitle names any tool for people.
func ToolTitle(name string) string {
	for _, tool := range Tools {
		if tool.Name == name {
			return tool.Title
		}
	}
	if server, tool, ok := strings.Cut(strings.TrimPrefix(name, "mcp:"), ":"); ok && zedrules.IsMCP(name) {
		return tool + " (" + server + ")"
	}
	return name
}
