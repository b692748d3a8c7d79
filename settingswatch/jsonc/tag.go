package jsonc

import "bytes"

// Tag returns the text of a /* */ comment that follows the value on its line, and
// the item with that comment, for [Cut]. Without such a comment both are zero.
func (n *Node) Tag() (tag string, tagged *Node) {
	if n == nil {
		return "", nil
	}
	rest, ok := bytes.CutPrefix(bytes.TrimLeft(n.text[n.end:], " \t"), []byte("/*"))
	if !ok {
		return "", nil
	}
	inside, after, _ := bytes.Cut(rest, []byte("*/"))
	wider := *n
	wider.end = len(n.text) - len(after)
	return string(bytes.TrimSpace(inside)), &wider
}
