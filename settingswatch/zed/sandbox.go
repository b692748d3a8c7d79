package zed

import (
	"regexp"
	"slices"
	"strings"

	"chaperone/engine"
	"chaperone/settingswatch/jsonc"
)

// SandboxSettings is one layer's agent.sandbox_permissions. A nil switch is not set there.
type SandboxSettings struct {
	// Hosts are as written, in the order of the file, with any that Zed ignores.
	Hosts []string `json:"network_hosts,omitempty"`
	// WritePaths are likewise. Of a {"requested", "resolved"} pair it holds the latter, which is what Zed opens.
	WritePaths  []string `json:"write_paths,omitempty"`
	AllHosts    *bool    `json:"allow_all_hosts,omitempty"`
	AllPaths    *bool    `json:"allow_fs_write_all,omitempty"`
	Unsandboxed *bool    `json:"allow_unsandboxed,omitempty"`
	WarnNTFS    *bool    `json:"warn_ntfs_grants,omitempty"`
}

// readSandbox reads a block's agent.sandbox_permissions. What Zed drops for a
// bad value is dropped too, and reported: one bad item costs its whole list.
func readSandbox(r *jsonc.Report, block *jsonc.Node) SandboxSettings {
	value := block.Get("agent", "sandbox_permissions")
	warnRepeats(r, block.Get("agent"), "sandbox_permissions")
	if !value.Unset() && value.Kind() != jsonc.Object {
		r.Warn(value, "Make it an object, in { }.", "%q is not an object, so Zed ignores it.", value.Key)
		return SandboxSettings{}
	}
	warnRepeats(r, value)
	warnMistyped(r, value, "network_hosts", "write_paths", "allow_all_hosts", "allow_fs_write_all", "allow_unsandboxed",
		"warn_ntfs_grants", "warn_confusable_unicode")
	return SandboxSettings{
		Hosts: readSandboxList(r, value.Get("network_hosts"), `["example.com"]`, func(item *jsonc.Node) (string, bool) {
			if _, ok := engine.SandboxHost(item.Text()); !ok && item.Kind() == jsonc.String {
				r.Warn(item, `Write a name alone, such as "example.com" or "*.example.com", with no https://, port or path.`,
					"This is not the name of a host on the internet, so it opens nothing in Zed's sandbox.")
			}
			return item.Text(), item.Kind() == jsonc.String
		}),
		WritePaths: readSandboxList(r, value.Get("write_paths"), `["/full/path"]`, func(item *jsonc.Node) (string, bool) {
			if item.Kind() == jsonc.Object {
				item = item.Get("resolved")
			}
			if _, ok := SandboxPath(item.Text()); !ok && item.Kind() == jsonc.String {
				r.Warn(item, "Write the folder's full path, without ~ or variables.", "This is not a full path, so it opens nothing in Zed's sandbox.")
			}
			return item.Text(), item.Kind() == jsonc.String
		}),
		AllHosts:    readSwitch(r, value.Get("allow_all_hosts")),
		AllPaths:    readSwitch(r, value.Get("allow_fs_write_all")),
		Unsandboxed: readSwitch(r, value.Get("allow_unsandboxed")),
		WarnNTFS:    readSwitch(r, value.Get("warn_ntfs_grants")),
	}
}

func readSandboxList(r *jsonc.Report, list *jsonc.Node, example string, read func(*jsonc.Node) (string, bool)) (texts []string) {
	if !list.Unset() && list.Kind() != jsonc.Array {
		r.Warn(list, "Write it as "+example+".", "%s is not a list, so Zed ignores it.", list.Key)
		return nil
	}
	for _, item := range list.Children() {
		text, ok := read(item)
		if !ok {
			r.Warn(item, "Write the list as "+example+".", "This is not a text, so Zed ignores the whole %s list.", list.Key)
			return nil
		}
		texts = append(texts, text)
	}
	return texts
}

func readSwitch(r *jsonc.Report, n *jsonc.Node) *bool {
	if n.Kind() == jsonc.Bool {
		return new(n.True())
	}
	if !n.Unset() {
		r.Warn(n, "Use true or false, without quotes.", "%s is neither true nor false, so Zed ignores it.", n.Key)
	}
	return nil
}

// pathRoot matches the start of a full path, on any system.
var pathRoot = regexp.MustCompile(`^(/|[A-Za-z]:[\\/]|\\\\)`)

// SandboxPath takes "." and ".." out of an entry of write_paths. Zed drops one that climbs above its root.
func SandboxPath(entry string) (string, bool) {
	root, separator := pathRoot.FindString(entry), "/"
	if root != "/" {
		separator = `\`
		entry, root = strings.ReplaceAll(entry, "/", separator), strings.ReplaceAll(root, "/", separator)
	}
	var names []string
	for name := range strings.SplitSeq(entry[len(root):], separator) {
		switch {
		case name == "" || name == ".":
		case name != "..":
			names = append(names, name)
		case len(names) == 0:
			return "", false
		default:
			names = names[:len(names)-1]
		}
	}
	return root + strings.Join(names, separator), root != ""
}

// mergeSandbox applies the active layers: lists add up, and a later switch wins.
func mergeSandbox(layers []Layer) (sandbox engine.Sandbox, quietNTFS bool) {
	add := func(list *[]string, entries []string, spell func(string) (string, bool)) {
		for _, entry := range entries {
			if entry, ok := spell(entry); ok && !slices.Contains(*list, entry) {
				*list = append(*list, entry)
			}
		}
	}
	set := func(merged, value *bool) {
		if value != nil {
			*merged = *value
		}
	}
	warnNTFS := true
	for _, layer := range layers {
		if s := layer.Sandbox; layer.Active {
			add(&sandbox.Hosts, s.Hosts, engine.SandboxHost)
			add(&sandbox.WritePaths, s.WritePaths, SandboxPath)
			set(&sandbox.AllHosts, s.AllHosts)
			set(&sandbox.AllPaths, s.AllPaths)
			set(&sandbox.Unsandboxed, s.Unsandboxed)
			set(&warnNTFS, s.WarnNTFS)
		}
	}
	return sandbox, !warnNTFS
}

// SandboxProblems lists the sandbox settings that stop commands on a system. On
// Windows the sandbox cannot tell hosts apart, and refuses to start if any is listed.
func (z Settings) SandboxProblems(goos string) (problems []engine.Problem) {
	if goos != "windows" || z.Sandbox.AllHosts || z.Sandbox.Unsandboxed {
		return nil
	}
	for _, layer := range z.Layers {
		if layer.Active && len(layer.Sandbox.Hosts) > 0 {
			problems = append(problems, engine.Problem{
				File:    layer.File,
				Message: "On Windows, a site in network_hosts makes every command in Zed's sandbox fail.",
				Fix:     "Remove the sites under Rules, on the tab Sandbox.",
			})
		}
	}
	return slices.Compact(problems)
}
