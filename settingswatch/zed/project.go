package zed

import (
	"chaperone/engine/zedrules"
	"chaperone/settingswatch/jsonc"
)

// ProjectFile is a project's settings, from its root. It is also the layer of its rules.
const ProjectFile = ".zed/settings.json"

// Project is what counts in a project's .zed/settings.json.
type Project struct {
	Rules        zedrules.Permissions
	PrivateFiles []string
	Servers      map[string]bool
	Shell        *string
}

// ReadProject reads a project's .zed/settings.json.
func ReadProject(r *jsonc.Report, text []byte) Project {
	root := r.Parse(text)
	kept := readPermissions(r, root)
	rules := Tightening(r, kept, root.Get("agent", "tool_permissions"), ProjectFile)
	return Project{
		Rules:        zedrules.Merge(rules, denyAndConfirm(readDropped(r, root, kept), ProjectFile)),
		PrivateFiles: readPrivateFiles(r, root),
		Servers:      readContextServers(root),
		Shell:        readShell(root),
	}
}

// Tightening keeps a project's deny and confirm rules, and reports the rest as ignored.
func Tightening(r *jsonc.Report, rules zedrules.Permissions, at *jsonc.Node, layer string) zedrules.Permissions {
	const mend = "Move it to your own rules, if you want it."
	if rules.Default != "" {
		r.Refuse(defaultOf(at), mend, "A project cannot set a default, so this one is ignored.")
	}
	for _, entry := range at.Get("tools").Members() {
		tool := rules.Tools[entry.Key]
		if tool.Default != "" {
			r.Refuse(defaultOf(entry), mend, "A project cannot set a default, so the one for %.60q is ignored.", entry.Key)
		}
		if len(tool.AlwaysAllow) > 0 {
			r.Refuse(entry.Get(string(zedrules.AlwaysAllow)), mend, "A project cannot allow anything, so its allow rules for %.60q are ignored.", entry.Key)
		}
	}
	return denyAndConfirm(rules, layer)
}

// denyAndConfirm keeps those two lists, as they are written and as they were meant.
func denyAndConfirm(rules zedrules.Permissions, layer string) zedrules.Permissions {
	kept := zedrules.Permissions{Tools: map[string]zedrules.ToolRules{}}
	for name, tool := range zedrules.Merge(rules, corrected(rules)).Tools {
		if len(tool.AlwaysDeny)+len(tool.AlwaysConfirm) > 0 {
			kept.Tools[name] = zedrules.ToolRules{AlwaysDeny: tool.AlwaysDeny, AlwaysConfirm: tool.AlwaysConfirm}
		}
	}
	return Labelled(kept, layer)
}
