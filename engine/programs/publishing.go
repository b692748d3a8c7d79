package programs

import (
	"slices"

	"chaperone/engine/programs/catalog"
	"chaperone/engine/shell"
)

// markPublishing applies the catalog's "publishes" lines to the words after the program's name.
// The mark only narrows who may allow a call, so a dry run or an argument that looks alike may carry it too.
func (c *call) markPublishing(args []shell.Word) {
	lacks := func(pattern string) bool {
		if pattern == "()" {
			return len(c.operands) > 0
		}
		return !slices.ContainsFunc(args, func(w shell.Word) bool { return catalog.Match(pattern, w.Text) })
	}
	for _, e := range c.entries {
		for _, way := range e.Publishes {
			c.Part.Publishes = c.Part.Publishes || !slices.ContainsFunc(way, lacks)
		}
	}
}

// markPublishingName covers a task or script, of which often only the name is known.
func (c *call) markPublishingName(name string) {
	words := nameWords(name)
	if isRisky(words) {
		c.Part.Publishes = c.Part.Publishes || slices.ContainsFunc(words, catalog.Words("publishing-tasks").Has)
	}
}
