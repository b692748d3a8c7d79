// Package catalog holds what is known about programs, as one text file per
// family. docs/contributing/catalog.md describes the format.
//
// The files are indexed at the first lookup and an entry is parsed when it is
// first needed, so that a short-lived process pays for little.
package catalog

import (
	"embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"
)

//go:embed *.txt
var files embed.FS

// Node is a program or one of its sub-commands.
type Node struct {
	subs    map[string]*Node
	section *section
	// family is the file of its entry, or of the first sub-command where it has none.
	family string
}

// section is the text of one entry.
type section struct {
	family, header, body string

	once  sync.Once
	entry *Entry
	err   error
}

var index struct {
	once sync.Once
	root Node
	// lists holds the nodes that are headed [@name], by name.
	lists    map[string]*Node
	sections []*section
	clashes  []string
}

// Program finds a program by name. It is nil for an unknown one.
func Program(name string) *Node {
	index.once.Do(buildIndex)
	if strings.HasPrefix(name, "@") {
		return nil
	}
	return index.root.subs[name]
}

// Sub finds a sub-command. It is nil for an unknown one.
func (n *Node) Sub(name string) *Node { return n.subs[name] }

// Family is the name of the file that describes the command.
func (n *Node) Family() string { return n.family }

// HasSubs reports whether any sub-command is known.
func (n *Node) HasSubs() bool { return len(n.subs) > 0 }

// Entry is what is known about the command. It is empty, and so allows nothing,
// for a mere group of sub-commands and for an entry that cannot be parsed.
func (n *Node) Entry() *Entry {
	if n.section == nil || n.section.parse() != nil {
		return &blank
	}
	return n.section.entry
}

var blank Entry

// All parses every entry, and fails on the first mistake in the files.
func All() ([]*Entry, error) {
	index.once.Do(buildIndex)
	if len(index.clashes) > 0 {
		return nil, fmt.Errorf("described twice: %s", strings.Join(index.clashes, "; "))
	}
	var all []*Entry
	for _, s := range index.sections {
		if err := s.parse(); err != nil {
			return nil, fmt.Errorf("%s.txt [%s]: %w", s.family, s.header, err)
		}
		if !strings.HasPrefix(s.header, "@") {
			all = append(all, s.entry)
		}
	}
	return all, nil
}

// Words gives the "words" lines of the list that is headed [@name].
func Words(name string) *Patterns {
	index.once.Do(buildIndex)
	if n := index.lists[name]; n != nil {
		return &n.Entry().words
	}
	panic("catalog: no list named " + name)
}

func (s *section) parse() error {
	s.once.Do(func() {
		s.entry = &Entry{Name: s.header, Family: s.family, flags: map[string]*Flag{}}
		s.err = s.entry.read(s.body)
	})
	return s.err
}

func buildIndex() {
	names, _ := fs.Glob(files, "*.txt")
	for _, name := range names {
		data, _ := files.ReadFile(name)
		_, text, _ := strings.Cut(string(data), "\n[")
		for chunk := range strings.SplitSeq(text, "\n[") {
			header, body, _ := strings.Cut(chunk, "\n")
			s := &section{
				family: strings.TrimSuffix(name, ".txt"),
				header: strings.TrimSuffix(strings.TrimSpace(header), "]"),
				body:   body,
			}
			index.sections = append(index.sections, s)
			for spelling := range strings.SplitSeq(s.header, ", ") {
				index.root.add(spelling, s)
			}
		}
	}
	index.lists = map[string]*Node{}
	for header, node := range index.root.subs {
		if name, ok := strings.CutPrefix(header, "@"); ok {
			index.lists[name] = node
		}
	}
}

// add files a section under every name that a spelling such as "npm|pnpm i|install" stands for.
func (n *Node) add(spelling string, s *section) {
	first, rest, more := strings.Cut(spelling, " ")
	for name := range strings.SplitSeq(first, "|") {
		sub := n.subs[name]
		if sub == nil {
			if n.subs == nil {
				n.subs = map[string]*Node{}
			}
			sub = &Node{family: s.family}
			n.subs[name] = sub
		}
		switch {
		case more:
			sub.add(rest, s)
		case sub.section != nil:
			index.clashes = append(index.clashes, name+" in ["+s.header+"]")
		default:
			sub.section, sub.family = s, s.family
		}
	}
}
