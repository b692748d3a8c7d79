package zedrules

import "strings"

// Terminal is the tool that runs commands.
const Terminal = "terminal"

// IsMCP reports whether the settings key names an MCP tool: "mcp:server:tool".
// Zed matches such a tool's patterns against the empty string.
func IsMCP(tool string) bool { return strings.HasPrefix(tool, "mcp:") }

// MCPKey is the settings key of a server's tool.
func MCPKey(server, tool string) string { return "mcp:" + server + ":" + tool }

const maxToolName = 64

// MCPName is the name under which the model sees an MCP tool, unless it clashes
// with another's. It takes the tool's own name or its settings key.
func MCPName(tool string) string {
	if rest, ok := strings.CutPrefix(tool, "mcp:"); ok {
		if _, name, ok := strings.Cut(rest, ":"); ok {
			tool = name
		}
	}
	name := strings.Map(func(r rune) rune {
		if r < 0x80 && (isLetter(byte(r)) || isDigit(byte(r)) || r == '-') {
			return r
		}
		return '_'
	}, tool)
	if name == "" {
		return "tool"
	}
	return name[:min(len(name), maxToolName)]
}

// MCPClashName is the name under which the model sees a server's tool when
// another enabled tool has the same [MCPName]: the server's id in snake case
// comes first, shortened to fit.
func MCPClashName(server, tool string) string {
	name := MCPName(tool)
	room := maxToolName - len(name) - 1
	if room < 1 {
		return name
	}
	prefix := snakeCase(server)
	return prefix[:min(len(prefix), room)] + "_" + name
}

// snakeCase turns "myHTTPServer-2" into "my_http_server_2".
func snakeCase(id string) string {
	upper := func(i int) bool { return 'A' <= id[i] && id[i] <= 'Z' }
	lower := func(i int) bool { return i < len(id) && 'a' <= id[i] && id[i] <= 'z' }
	var out []byte
	gap, afterLower, afterUpper := false, false, false
	for i := range len(id) {
		c := id[i]
		if !isLetter(c) && !isDigit(c) {
			gap, afterLower, afterUpper = true, false, false
			continue
		}
		if len(out) > 0 && (gap || upper(i) && (afterLower || afterUpper && lower(i+1))) {
			out = append(out, '_')
		}
		if gap = false; isLetter(c) {
			afterLower, afterUpper = lower(i), upper(i)
			c |= 0x20
		}
		out = append(out, c)
	}
	return string(out)
}
