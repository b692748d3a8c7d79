// Package zedrules decides a tool call exactly as Zed's tool_permissions do.
package zedrules

import "slices"

// Mode is a default in Zed's settings, and also the verdict of its rules.
type Mode string

// The modes. The zero value is an unset default.
const (
	Allow   Mode = "allow"
	Confirm Mode = "confirm"
	Deny    Mode = "deny"
)

// List names one of a tool's three lists of patterns.
type List string

// The lists, by their keys in the settings.
const (
	AlwaysAllow   List = "always_allow"
	AlwaysConfirm List = "always_confirm"
	AlwaysDeny    List = "always_deny"
)

// Lists holds the lists in the order in which Zed consults them.
var Lists = []List{AlwaysDeny, AlwaysConfirm, AlwaysAllow}

// Rule is one pattern, in Rust's regex syntax.
type Rule struct {
	Pattern       string `json:"pattern"`
	CaseSensitive bool   `json:"case_sensitive,omitempty"`
	// Layer names the file or block that the rule was read from. It is never stored.
	Layer string `json:"-"`
}

// ToolRules is one tool's entry.
type ToolRules struct {
	Default       Mode   `json:"default,omitempty"`
	AlwaysAllow   []Rule `json:"always_allow,omitempty"`
	AlwaysConfirm []Rule `json:"always_confirm,omitempty"`
	AlwaysDeny    []Rule `json:"always_deny,omitempty"`
}

// Rules returns one of the tool's lists.
func (t ToolRules) Rules(list List) []Rule {
	switch list {
	case AlwaysAllow:
		return t.AlwaysAllow
	case AlwaysConfirm:
		return t.AlwaysConfirm
	case AlwaysDeny:
		return t.AlwaysDeny
	}
	return nil
}

// Permissions is the value of agent.tool_permissions.
type Permissions struct {
	Default Mode                 `json:"default,omitempty"`
	Tools   map[string]ToolRules `json:"tools,omitempty"`
}

// Merge lays each layer over those before it: a later default replaces an
// earlier one, and the lists are joined.
func Merge(layers ...Permissions) Permissions {
	merged := Permissions{Tools: map[string]ToolRules{}}
	for _, layer := range layers {
		if layer.Default != "" {
			merged.Default = layer.Default
		}
		for name, add := range layer.Tools {
			tool := merged.Tools[name]
			if add.Default != "" {
				tool.Default = add.Default
			}
			tool.AlwaysAllow = slices.Concat(tool.AlwaysAllow, add.AlwaysAllow)
			tool.AlwaysConfirm = slices.Concat(tool.AlwaysConfirm, add.AlwaysConfirm)
			tool.AlwaysDeny = slices.Concat(tool.AlwaysDeny, add.AlwaysDeny)
			merged.Tools[name] = tool
		}
	}
	return merged
}
