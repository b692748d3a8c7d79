package shell

import "strings"

// Stream is what is known about a command's input or output. The zero value knows nothing.
type Stream struct {
	// Content is the whole content, if HasContent is true.
	Content    Word
	HasContent bool
	// Names gives the files that it lists, one a line. It may list only some of them.
	Names func() []Word
	// Separated is true if NUL ends each name, as for xargs -0.
	Separated bool
	// Numbered is true if each line starts with a number and a colon, as grep -n prints them.
	Numbered bool
	// Open is true for a pipe or a file, as opposed to the terminal.
	Open bool
}

// Printed is a stream whose whole content is w.
func Printed(w Word) Stream { return Stream{Content: w, HasContent: true} }

// shared is what several commands in a row know of one input, as any of them may take a piece of it.
func (s Stream) shared() Stream {
	if s.HasContent && !s.Tokens() && (!strings.HasSuffix(s.Content.Text, Gap) || s.Content.Doubt&Wild == 0) {
		s.Content.Text, s.Content.Doubt = s.Content.Text+Gap, s.Content.Doubt|Wild
	}
	s.Names, s.Numbered = nil, false
	return s
}

// Tokens reports whether the stream holds nothing but names such as commits, one a line.
func (s Stream) Tokens() bool {
	return s.HasContent && s.Content.Text == Gap && s.Content.Doubt == Token
}

// SomeLines is the output of a filter that passes on some lines of its input unchanged.
func (s Stream) SomeLines() Stream {
	if s.Tokens() {
		return s
	}
	return Stream{Names: s.Names, Separated: s.Separated, Numbered: s.Numbered}
}

// Known reports whether the whole content is known.
func (s Stream) Known() bool { return s.HasContent && s.Content.Known() }
