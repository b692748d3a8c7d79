package jsonc

import (
	"bytes"
	"slices"
	"strings"
)

// style is how a file is laid out, so that new text looks like the rest.
type style struct {
	eol, indent string
	// inline is true for a file that keeps all its content on one line.
	inline bool
}

// shortList is the length up to which a new list of plain values stays on one line.
const shortList = 60

func styleOf(text []byte, root *Node) style {
	s := style{eol: "\n", indent: "  "}
	if at := bytes.IndexByte(text, '\n'); at > 0 && text[at-1] == '\r' {
		s.eol = "\r\n"
	}
	for _, child := range root.Children() {
		if indent := indentAt(text, child.item); indent != "" && startsLine(text, child.item) {
			s.indent = indent
			break
		}
	}
	s.inline = len(root.Children()) > 0 && !bytes.Contains(root.Raw(), []byte("\n"))
	return s
}

// withRoot adds an empty object to a text that has no value.
func (s style) withRoot(text []byte) []byte {
	lead := ""
	if body := bytes.TrimPrefix(text, []byte(BOM)); len(body) > 0 && !bytes.HasSuffix(body, []byte("\n")) {
		lead = s.eol
	}
	return splice(text, len(text), len(text), lead+"{}"+s.eol)
}

// insert adds an item after the last one in an object or array, and after any comments there.
func (s style) insert(parent, item *Node) []byte {
	text, closing := parent.text, parent.end-1
	at := len(bytes.TrimRight(text[:closing], space))
	lineEnd := bytes.IndexByte(text[at:closing], '\n')
	if lineEnd > 0 && text[at+lineEnd-1] == '\r' {
		lineEnd--
	}
	outer := indentAt(text, parent.start)
	indent := outer + s.indent

	if len(parent.children) == 0 {
		switch {
		case lineEnd >= 0:
			return splice(text, at+lineEnd, at+lineEnd, s.eol+indent+s.item(parent, item, indent, false))
		case s.inline:
			return splice(text, at, at, s.item(parent, item, indent, true))
		}
		return splice(text, at, at, s.eol+indent+s.item(parent, item, indent, false)+s.eol+outer)
	}

	last := parent.children[len(parent.children)-1]
	if startsLine(text, last.item) {
		indent = indentAt(text, last.item)
	}
	var added string
	if lineEnd >= 0 || startsLine(text, last.item) {
		at += max(lineEnd, 0)
		added = s.eol + indent + s.item(parent, item, indent, false)
	} else {
		added = " " + s.item(parent, item, indent, true)
	}
	if last.comma > 0 {
		return splice(text, at, at, added+",")
	}
	return splice(splice(text, at, at, added), last.end, last.end, ",")
}

func (s style) item(parent, item *Node, indent string, inline bool) string {
	if parent.kind == Array {
		return s.value(item, indent, inline || flat(item))
	}
	key := bytes.TrimSuffix(item.text[item.item:item.start], []byte(":"))
	return string(key) + ": " + s.value(item, indent, inline)
}

// value lays out a value that was parsed from compact JSON, for a line with the given indentation.
func (s style) value(n *Node, indent string, inline bool) string {
	raw := string(n.Raw())
	if len(n.children) == 0 {
		return raw
	}
	inline = inline || n.kind == Array && flat(n) && len(raw) <= shortList
	items := make([]string, len(n.children))
	for i, child := range n.children {
		items[i] = s.item(n, child, indent+s.indent, inline)
	}
	opening, closing := raw[:1], raw[len(raw)-1:]
	switch {
	case !inline:
		line := s.eol + indent + s.indent
		return opening + line + strings.Join(items, ","+line) + s.eol + indent + closing
	case n.kind == Object:
		return "{ " + strings.Join(items, ", ") + " }"
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func flat(n *Node) bool { return !slices.ContainsFunc(n.children, (*Node).container) }

func indentAt(text []byte, offset int) string {
	line := text[bytes.LastIndexByte(text[:offset], '\n')+1 : offset]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}

func startsLine(text []byte, offset int) bool {
	return bytes.HasSuffix(bytes.TrimRight(text[:offset], " \t"), []byte("\n"))
}
