package connect

import (
	"bytes"
	"cmp"
	"io/fs"
	"slices"

	"chaperone/settingswatch/jsonc"
)

// traces is what connecting did to a file beyond the keys that it set. They belong
// to the file, as connections share them and can end in any order.
type traces struct {
	// Created is true if the file did not exist.
	Created bool `json:"created,omitempty"`
	// Blank is the text of a file that held no value.
	Blank *string `json:"blank,omitempty"`
	// Made lists the objects that were added to hold a key.
	Made [][]string `json:"made,omitempty"`
	// Filled lists the values that were empty or null, as they were written.
	Filled []filled `json:"filled,omitempty"`
	// Mode is the file's mode before it was made private.
	Mode fs.FileMode `json:"mode,omitempty"`
}

type filled struct {
	Path []string `json:"path"`
	Text string   `json:"text"`
}

func (t *traces) clone() *traces {
	c := *t
	c.Made, c.Filled = slices.Clone(t.Made), slices.Clone(t.Filled)
	return &c
}

// set sets a key, and returns its former value as it was written, or "" if it had none.
// A nil text is a missing file.
func (t *traces) set(text []byte, path []string, value any) (after []byte, former string, err error) {
	root, err := jsonc.Parse(text)
	if err != nil {
		return nil, "", err
	}
	if root == nil {
		t.Created, t.Blank = text == nil, new(string(text))
	}
	node, depth := root.Deepest(path)
	if depth == len(path) {
		former = string(node.Raw())
	} else if root != nil && len(node.Children()) == 0 {
		t.Filled = append(t.Filled, filled{path[:depth], string(node.Raw())})
	}
	for depth++; depth < len(path); depth++ {
		t.Made = append(t.Made, path[:depth])
	}
	after, err = jsonc.Apply(text, jsonc.Set(path, value))
	return after, former, err
}

// tidy takes back those traces that hold nothing any more. A nil result is a missing file.
func (t *traces) tidy(text []byte) (_ []byte, err error) {
	// apply makes the edit if the value at path passes the test.
	apply := func(path []string, test func(*jsonc.Node) bool, edit jsonc.Edit) bool {
		root, _ := jsonc.Parse(text)
		if err != nil || !test(root.Get(path...)) {
			return false
		}
		text, err = jsonc.Apply(text, edit)
		return true
	}
	slices.SortStableFunc(t.Made, func(a, b []string) int { return cmp.Compare(len(b), len(a)) })
	t.Made = slices.DeleteFunc(t.Made, func(path []string) bool { return apply(path, (*jsonc.Node).Hollow, jsonc.Remove(path)) })
	t.Filled = slices.DeleteFunc(t.Filled, func(f filled) bool {
		emptyAgain := func(n *jsonc.Node) bool { return n.Hollow() && f.Text == "null" || sameButForSpace(n.Raw(), f.Text) }
		return apply(f.Path, emptyAgain, jsonc.Set(f.Path, jsonc.Raw(f.Text)))
	})
	if err == nil && t.Blank != nil && sameButForSpace(text, *t.Blank+"{}") {
		if t.Created {
			return nil, nil
		}
		return append([]byte{}, *t.Blank...), nil
	}
	return text, err
}

func sameButForSpace(a []byte, b string) bool {
	return bytes.Equal(bytes.Join(bytes.Fields(a), nil), bytes.Join(bytes.Fields([]byte(b)), nil))
}
