package settingswatch

import (
	"bytes"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"chaperone/engine/zedrules"
	"chaperone/settingswatch/jsonc"
	"chaperone/settingswatch/zed"
)

// grantMark is a key, unknown to Zed, in each object that is a grant. Its value
// counts the enclosing objects and lists that were made for the grant. So the
// file alone tells any process, also after a crash, how to get the user's text back.
const grantMark = "chaperone_grant"

// placeholder is the text of a file that exists only for Zed to read that it is empty.
const placeholder = "// Chaperone made this file, and removes it again while it is empty.\n{}\n"

// grantKey is one pattern for one tool. An empty pattern stands for the whole tool.
type grantKey struct{ tool, pattern string }

// wholeTool allows an MCP tool, which Zed matches as the empty string. It is used
// where the user has an entry for the tool, so that its default need not be touched.
const wholeTool = "^$"

var toolsPath = []string{"agent", "tool_permissions", "tools"}

// splitGrants separates a file into what the user wrote and the grants in it.
// A text that cannot be parsed is returned as it is.
func splitGrants(path string, file content) (own content, grants []grantKey) {
	if filepath.Base(path) == zed.GlobalName && bytes.Contains(file.text, []byte(grantMark)) {
		root, _ := jsonc.Parse(file.text)
		items, _ := grantItems(root, nil, &grants)
		file.text = jsonc.Cut(file.text, items)
	}
	if string(file.text) == placeholder {
		return content{}, grants
	}
	return file, grants
}

// grantItems finds the items to cut in n, which lies at path. If that is n
// itself, reach says how many enclosing values may go with it.
func grantItems(n *jsonc.Node, path []string, grants *[]grantKey) (items []*jsonc.Node, reach int) {
	if depth := len(toolsPath); len(path) > depth && n.Get(grantMark) != nil {
		key := grantKey{path[depth], n.Get("pattern").Text()}
		if key.pattern == wholeTool {
			key.pattern = ""
		}
		*grants = append(*grants, key)
		ours := slices.DeleteFunc(slices.Clone(n.Children()), func(member *jsonc.Node) bool {
			return member.Key != grantMark && (member.Key != "default" || member.Text() != string(zedrules.Allow))
		})
		if n.Get("pattern") == nil && len(ours) < len(n.Children()) {
			return ours, 0 // the user has written into the tool's entry
		}
		reach, _ = strconv.Atoi(string(n.Get(grantMark).Raw()))
		return []*jsonc.Node{n}, reach
	}
	whole := true
	for _, child := range n.Children() {
		found, childReach := grantItems(child, append(path, child.Key), grants)
		whole = whole && len(found) == 1 && found[0] == child
		items, reach = append(items, found...), max(reach, childReach)
	}
	if whole && reach > 0 {
		return []*jsonc.Node{n}, reach - 1
	}
	return items, 0
}

// addGrants inserts grants into the user's text, and changes nothing that is there.
func addGrants(text []byte, grants []grantKey) ([]byte, error) {
	patterns := map[string][]string{}
	for _, grant := range grants {
		patterns[grant.tool] = append(patterns[grant.tool], grant.pattern)
	}
	for _, tool := range slices.Sorted(maps.Keys(patterns)) {
		var err error
		slices.Sort(patterns[tool])
		if text, err = addToolGrants(text, tool, patterns[tool]); err != nil {
			return nil, err
		}
	}
	return text, nil
}

func addToolGrants(text []byte, tool string, patterns []string) ([]byte, error) {
	root, err := jsonc.Parse(text)
	if err != nil {
		return nil, err
	}
	made := 0
	if root == nil {
		// Zed reads an empty file as no settings, so that can be restored. It rejects one
		// of only comments, and would then keep the grant: there the braces must stay.
		if len(text) == 0 {
			made, text = 1, []byte("{}")
		} else {
			text = slices.Concat(text, []byte("\n{}\n"))
		}
		root, _ = jsonc.Parse(text)
	}
	path := slices.Concat(toolsPath, []string{tool, string(zedrules.AlwaysAllow)})
	container, depth := root.Deepest(path)
	if want := map[bool]jsonc.Kind{false: jsonc.Object, true: jsonc.Array}[depth == len(path)]; container.Kind() != want {
		message := fmt.Sprintf("%q has a value that no grant can be added to", strings.Join(path[:depth], "."))
		return nil, &jsonc.SyntaxError{Line: container.Line(), Message: message}
	}

	var items string
	if len(patterns) == 1 && patterns[0] == "" && depth <= len(toolsPath) {
		path = path[:len(toolsPath)+1]
		items = fmt.Sprintf(`{"default":"allow",%q:%d}`, grantMark, made+len(path)-depth-1)
	} else {
		rules := make([]string, len(patterns))
		for i, pattern := range patterns {
			if pattern == "" {
				pattern = wholeTool
			}
			rules[i] = fmt.Sprintf(`{"pattern":%s,"case_sensitive":true,%q:%d}`, quote(pattern), grantMark, made+len(path)-depth)
		}
		if items = strings.Join(rules, ","); depth < len(path) {
			items = "[" + items + "]"
		}
	}
	for i := len(path) - 1; i >= depth; i-- {
		if items = quote(path[i]) + ":" + items; i > depth {
			items = "{" + items + "}"
		}
	}
	return jsonc.Prepend(container, items), nil
}

func quote(text string) string {
	quoted, _ := jsonc.Marshal(text) // a string always can be
	return string(quoted)
}
