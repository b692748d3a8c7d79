package gateway

import (
	"maps"
	"slices"
	"strings"

	"chaperone/engine"
	"chaperone/engine/zedrules"
)

// toolNames maps the names that a model sees to those in the settings.
type toolNames struct {
	offered []string
	// servers are the enabled MCP servers, and keys the tools that any setting names.
	servers, keys []string
	// attested are the keys of enabled servers' tools that the user's own Zed settings name.
	attested []string
}

func (g *Gateway) toolNames(offered, roots []string) toolNames {
	settings := g.options.Settings()
	servers := slices.Clone(settings.Zed.ContextServers)
	rules := []zedrules.Permissions{settings.Sources.Zed, settings.Policy.ToolPermissions}
	for _, root := range roots {
		own, _ := g.projects.Zed(root)
		project, _ := g.projects.Read(root) // the gate reports a broken file
		servers, rules = append(servers, own...), append(rules, project.Rules)
	}
	names := toolNames{offered: offered}
	for _, server := range servers {
		if server.Enabled {
			names.servers = append(names.servers, server.ID)
		}
		for _, tool := range server.Tools {
			names.keys = append(names.keys, zedrules.MCPKey(server.ID, tool))
		}
	}
	for _, permissions := range rules {
		names.keys = slices.AppendSeq(names.keys, maps.Keys(permissions.Tools))
	}
	names.attested = slices.Collect(maps.Keys(settings.Sources.Zed.Tools))
	for _, server := range settings.Zed.ContextServers {
		for _, tool := range server.Tools {
			names.attested = append(names.attested, zedrules.MCPKey(server.ID, tool))
		}
	}
	names.attested = slices.DeleteFunc(names.attested, func(key string) bool { return !names.enabled(key) })
	return names
}

// enabled reports whether a key is that of an enabled server's tool.
func (n toolNames) enabled(key string) bool {
	return slices.ContainsFunc(n.servers, func(server string) bool { return strings.HasPrefix(key, zedrules.MCPKey(server, "")) })
}

// certain reports whether a name surely is what it is taken for: one of Zed's own
// tools, or an MCP tool. A name that is only guessed to be a server's may belong to
// a later Zed, which need not prompt for it.
func (n toolNames) certain(name string) bool {
	isMCP := slices.ContainsFunc(n.attested, func(key string) bool {
		server, own, _ := strings.Cut(strings.TrimPrefix(key, "mcp:"), ":")
		renamed := zedrules.MCPClashName(server, own)
		return name == renamed || name == zedrules.MCPName(key) && !slices.Contains(n.offered, renamed)
	})
	return isMCP != engine.Known(name)
}

// resolve returns a tool's key. Where that is uncertain, it returns the bare name
// with every key that it may stand for.
func (n toolNames) resolve(name string) (tool string, mayBe []string) {
	if engine.Known(name) {
		return name, nil
	}
	var named, guessed []string
	for _, key := range n.keys {
		server, own, _ := strings.Cut(strings.TrimPrefix(key, "mcp:"), ":")
		if zedrules.IsMCP(key) && (zedrules.MCPName(key) == name || zedrules.MCPClashName(server, own) == name) {
			named = append(named, key)
		}
	}
	for _, server := range n.servers {
		if slices.ContainsFunc(named, func(key string) bool { return strings.HasPrefix(key, zedrules.MCPKey(server, "")) }) {
			continue
		}
		if own, ok := n.clashed(server, name); ok {
			named = append(named, zedrules.MCPKey(server, own))
		} else {
			guessed = append(guessed, zedrules.MCPKey(server, name))
		}
	}
	// Two servers' tools of one name would both have been renamed. So a bare name
	// that one enabled server is known to have is not another's.
	known := sorted(named)
	all := sorted(append(named, guessed...))
	if len(known) == 0 {
		known = all
	}
	if len(known) == 1 && n.enabled(known[0]) {
		return known[0], nil
	}
	return name, all
}

// clashed reports whether a name is a server's tool that got the server's ID in
// front, because one of Zed's own or another server's has the same name.
func (n toolNames) clashed(server, name string) (own string, ok bool) {
	for i, c := range name {
		if own = name[i+1:]; c != '_' || zedrules.MCPClashName(server, own) != name {
			continue
		}
		twin := func(other string) bool {
			return other != server && slices.Contains(n.offered, zedrules.MCPClashName(other, own))
		}
		if slices.Contains(n.offered, own) || slices.ContainsFunc(n.servers, twin) {
			return own, true
		}
	}
	return "", false
}

func sorted(keys []string) []string { return slices.Compact(slices.Sorted(slices.Values(keys))) }
