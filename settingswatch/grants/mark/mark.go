// Package mark is the form that grants take in global_settings.json. Each carries
// a mark that Zed ignores, so the file alone tells any process, also after a crash,
// how to get the user's text back.
package mark

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"chaperone/engine/zedrules"
	"chaperone/settingswatch/jsonc"
)

// Name is a key in a grant that is an object, and opens a comment after one that is a
// string. The number with it counts the enclosing objects and lists that were made for the grant.
const Name = "chaperone_grant"

// The lists in Zed's sandbox_permissions that take grants.
const (
	Hosts      = "network_hosts"
	WritePaths = "write_paths"
)

// Entry is one grant in the file: a pattern for a tool, or a value in a list of the sandbox.
type Entry struct {
	// Tool is set for a rule, and List for the sandbox.
	Tool, List string
	// Value is empty in a rule for the whole tool.
	Value string
}

// wholeTool allows an MCP tool, which Zed matches as the empty string. It is used
// where the user has an entry for the tool, so that its default need not be touched.
const wholeTool = "^$"

var (
	toolsPath   = []string{"agent", "tool_permissions", "tools"}
	sandboxPath = []string{"agent", "sandbox_permissions"}
)

// Split separates a text into what the user wrote and the grants in it.
// A text that cannot be parsed is returned as it is.
func Split(text []byte) (own []byte, entries []Entry) {
	if !bytes.Contains(text, []byte(Name)) {
		return text, nil
	}
	root, _ := jsonc.Parse(text)
	items, _, _ := marked(root, nil, &entries)
	return jsonc.Cut(text, items), entries
}

// marked finds the items to cut in n, which lies at path. If that is all of n,
// reach says how many enclosing values may go with it.
func marked(n *jsonc.Node, path []string, entries *[]Entry) (items []*jsonc.Node, all bool, reach int) {
	if depth := len(sandboxPath); len(path) == depth+2 && slices.Equal(path[:depth], sandboxPath) {
		tag, tagged := n.Tag()
		if count, ok := strings.CutPrefix(tag, Name+":"); ok {
			*entries = append(*entries, Entry{List: path[depth], Value: n.Text()})
			reach, _ = strconv.Atoi(count)
			return []*jsonc.Node{tagged}, true, reach
		}
	}
	if depth := len(toolsPath); len(path) > depth && n.Get(Name) != nil {
		entry := Entry{Tool: path[depth], Value: n.Get("pattern").Text()}
		if entry.Value == wholeTool {
			entry.Value = ""
		}
		*entries = append(*entries, entry)
		ours := slices.DeleteFunc(slices.Clone(n.Children()), func(member *jsonc.Node) bool {
			return member.Key != Name && (member.Key != "default" || member.Text() != string(zedrules.Allow))
		})
		if n.Get("pattern") == nil && len(ours) < len(n.Children()) {
			return ours, false, 0 // the user has written into the tool's entry
		}
		reach, _ = strconv.Atoi(string(n.Get(Name).Raw()))
		return []*jsonc.Node{n}, true, reach
	}
	all = true
	for _, child := range n.Children() {
		found, whole, childReach := marked(child, append(path, child.Key), entries)
		items, all, reach = append(items, found...), all && whole, max(reach, childReach)
	}
	if all && reach > 0 {
		return []*jsonc.Node{n}, true, reach - 1
	}
	return items, false, 0
}

// Add inserts grants into the user's text, and changes nothing that is there.
func Add(text []byte, entries []Entry) ([]byte, error) {
	values := map[Entry][]string{}
	for _, entry := range entries {
		list := Entry{Tool: entry.Tool, List: entry.List}
		values[list] = append(values[list], entry.Value)
	}
	byName := func(a, b Entry) int { return cmp.Or(cmp.Compare(a.List, b.List), cmp.Compare(a.Tool, b.Tool)) }
	for _, list := range slices.SortedFunc(maps.Keys(values), byName) {
		var err error
		slices.Sort(values[list])
		if text, err = addTo(text, list, values[list]); err != nil {
			return nil, err
		}
	}
	return text, nil
}

// addTo inserts values into the list that holds entries like the given one.
func addTo(text []byte, like Entry, values []string) ([]byte, error) {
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
	path := slices.Concat(toolsPath, []string{like.Tool, string(zedrules.AlwaysAllow)})
	if like.List != "" {
		path = slices.Concat(sandboxPath, []string{like.List})
	}
	container, depth := root.Deepest(path)
	if want := map[bool]jsonc.Kind{false: jsonc.Object, true: jsonc.Array}[depth == len(path)]; container.Kind() != want {
		message := fmt.Sprintf("%q has a value that no grant can be added to", strings.Join(path[:depth], "."))
		return nil, &jsonc.SyntaxError{Line: container.Line(), Message: message}
	}

	var items string
	if like.List == "" && len(values) == 1 && values[0] == "" && depth <= len(toolsPath) {
		path = path[:len(toolsPath)+1]
		items = fmt.Sprintf(`{"default":"allow",%q:%d}`, Name, made+len(path)-depth-1)
	} else {
		elements, reach := make([]string, len(values)), made+len(path)-depth
		for i, value := range values {
			if like.List != "" {
				elements[i] = fmt.Sprintf(`%s/*%s:%d*/`, quote(value), Name, reach)
			} else {
				elements[i] = fmt.Sprintf(`{"pattern":%s,"case_sensitive":true,%q:%d}`, quote(cmp.Or(value, wholeTool)), Name, reach)
			}
		}
		if items = strings.Join(elements, ","); depth < len(path) {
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
