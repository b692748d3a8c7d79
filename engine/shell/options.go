package shell

import (
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/shell/catalog"
)

// flag is a known option as it was given.
type flag struct {
	*catalog.Flag
	owner  *catalog.Entry
	values []word
}

// parse sorts the arguments into sub-commands, flags and operands.
// It reports true if they only ask for help, which leaves nothing to judge.
func (c *call) parse(node *catalog.Node, args []word) (help bool) {
	c.descend(node, args)
	for len(args) > 0 {
		if c.asksForHelp(args) {
			c.becomes(catalog.Read, "shows the help or version of "+c.title)
			return true
		}
		w := args[0]
		isFlag := len(w.s) > 1 && w.set == nil && (w.s[0] == '-' || w.s[0] == '+' && c.entry.FlagByPrefix(w.s) != nil)
		if sub := node.Sub(w.s); sub != nil && (len(c.operands) == 0 || c.strange) && c.dashes < 0 {
			for _, skipped := range c.operands {
				c.mention(skipped, c.st.dir)
			}
			node, args, c.operands = sub, args[1:], c.operands[:0]
			c.title += " " + w.s
			if c.descend(node, args); c.strange && !c.entry.AnyFlag {
				c.unsure("An option before " + c.title + " is not known.")
			}
			if len(c.flags) > 0 || c.strange {
				c.alias(c.title, args)
			}
			continue
		}
		switch {
		case c.entry.Plain:
			c.operands = append(c.operands, args...)
			return false
		case w.s == "--":
			c.dashes = len(c.operands)
			c.operands = append(c.operands, args[1:]...)
			return false
		case isFlag:
			var known bool
			args, known = c.readFlag(args)
			c.strange = c.strange || !known
			continue
		case w.mayBeFlag() && !c.entry.AnyFlag:
			c.unsure("The argument " + c.show(w) + " is known only when the command runs.")
		}
		c.aliasSubCommand(args)
		if c.entry.Stop && (!c.strange || !node.HasSubs()) {
			c.operands = append(c.operands, args...)
			return false
		}
		c.operands, args = append(c.operands, w), args[1:]
	}
	return false
}

// aliasSubCommand gives rules "kubectl delete x" for "kubectl -n prod delete x", where the catalog has no
// entry for the sub-command. After an unknown flag the first operand may be its value, so the second counts too.
func (c *call) aliasSubCommand(args []word) {
	if c.entry.AnyFlag && (len(c.operands) == 0 && len(c.flags) > 0 || len(c.operands) < 2 && c.strange) {
		c.alias(c.title, args)
	}
}

func (c *call) descend(node *catalog.Node, rest []word) {
	c.entry, c.rest = node.Entry(), rest
	c.entries = append(c.entries, c.entry)
}

// asksForHelp holds for a lone --help or --version. Some tools hand these on to a task that then
// runs, and some drastic ones ignore them, so it holds only for programs and harmless sub-commands.
func (c *call) asksForHelp(args []word) bool {
	if len(args) != 1 || len(c.rest) != 1 || len(c.flags) > 0 || c.puzzled || isChaperone(c.name) {
		return false
	}
	if len(c.entries) > 1 {
		// Every command of git's that has its own entry here takes --help before it acts.
		harmless := c.entry.Is&^catalog.Harmless == 0 || c.name == "git" && c.entry.Is&catalog.Veto == 0 && !c.entry.AnyFlag
		return args[0].s == "--help" && harmless && c.entry.Hook != "task" && !c.entry.Plain
	}
	if catalog.Words("version-calls").Has(c.name + ":" + args[0].s) {
		return true
	}
	return (args[0].s == "--help" || args[0].s == "--version") && c.entry.Is&(catalog.Destroy|catalog.Outside) == 0 &&
		!catalog.Words("project-launchers").Has(c.name)
}

// findFlag looks among the flags of the sub-command and those that it inherits.
func (c *call) findFlag(find func(*catalog.Entry) *catalog.Flag) (flag, bool) {
	for i := len(c.entries) - 1; i >= 0; i-- {
		if e := c.entries[i]; e == c.entry || e.Inherit {
			if f := find(e); f != nil {
				return flag{Flag: f, owner: e}, true
			}
		}
	}
	return flag{}, false
}

func (c *call) flagNamed(spelling string) (flag, bool) {
	return c.findFlag(func(e *catalog.Entry) *catalog.Flag {
		f := e.Flag(spelling)
		if f == nil && e.Whole && strings.HasPrefix(spelling, "--") {
			return e.Flag(spelling[1:])
		}
		return f
	})
}

// readFlag takes the flag at the start of args with its values, and gives the words after it.
func (c *call) readFlag(args []word) (rest []word, known bool) {
	w, rest := args[0], args[1:]
	name, value, attached := strings.Cut(w.s, "=")
	if f, ok := c.flagNamed(w.s); ok {
		return c.takeValues(f, nil, rest), true
	}
	if f, ok := c.flagNamed(name); ok && attached && (len(name) > 2 || c.entry.Whole) {
		if len(f.Values) > 0 {
			return c.takeValues(f, []word{w.with(value)}, rest), true
		}
		if value == "true" {
			return c.takeValues(f, nil, rest), true
		}
		if value == "false" && !c.has(f.Name) {
			return rest, true
		}
	}
	// A flag that is known by its start alone could hide a path in its rest.
	if f, ok := c.findFlag(func(e *catalog.Entry) *catalog.Flag { return e.FlagByPrefix(w.s) }); ok && w.known() && !strings.Contains(w.s, "/") {
		return c.takeValues(f, nil, rest), true
	}
	if f, ok := c.flagNamed("-#"); ok && w.numeric() {
		return c.takeValues(f, nil, rest), true
	}
	if strings.HasPrefix(name, "--") {
		c.unknownFlag(w)
		// Many programs take an abbreviation, so its effect is reported too.
		f, ok := c.findFlag(func(e *catalog.Entry) *catalog.Flag { return e.FlagByAbbreviation(name) })
		switch {
		case !ok || c.entry.AnyFlag:
			return rest, false
		case attached && len(f.Values) > 0:
			return c.takeValues(f, []word{w.with(value)}, rest), false
		}
		return c.takeValues(f, nil, rest), false
	}
	known = true
	for i := 1; i < len(w.s) && c.spend(1); i++ {
		f, ok := c.flagNamed("-" + w.s[i:i+1])
		switch {
		case !ok || c.entry.Whole && (len(f.Values) == 0 || !isUpper(w.s[i])):
			if known {
				c.unknownFlag(w)
			}
			if known = false; c.entry.Whole || !consistsOf(w.s[i:i+1], "") {
				return rest, false
			}
		case len(f.Values) > 0 && !known && !f.Optional && i+1 < len(w.s):
			// This may be a letter in the unknown flag's value, such as a password.
			c.mention(w.with(w.s[i+1:]), c.st.dir)
			return rest, false
		case len(f.Values) > 0 && i+1 < len(w.s):
			value := w.s[i+1:]
			if f.Values[0].Name != "" && strings.HasPrefix(value, "=") {
				// Parsers differ on whether the = belongs to the value.
				c.apply(f.Values[0], w.with(value))
				value = value[1:]
			}
			return c.takeValues(f, []word{w.with(value)}, rest), known
		default:
			rest = c.takeValues(f, nil, rest)
		}
	}
	return rest, known
}

func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }

func (c *call) takeValues(f flag, attached, rest []word) []word {
	f.values = attached
	for !f.Optional && len(f.values) < len(f.Values) {
		if len(rest) == 0 {
			c.unsure("The option " + f.Name + " lacks its value.")
			break
		}
		c.checkValue(f, rest[0])
		f.values, rest = append(f.values, rest[0]), rest[1:]
	}
	for _, value := range f.values {
		if value.set != nil || value.doubt&split != 0 && !value.numeric() && (value.doubt&wild != 0 || len(rest) > 0 && strings.HasPrefix(rest[0].s, "-")) {
			c.unsure("The value of " + f.Name + " may be several words or none.")
		}
	}
	c.flags = append(c.flags, f)
	return rest
}

// checkValue covers a word that is taken for a flag's value, but that another version of the program may take otherwise.
func (c *call) checkValue(f flag, w word) {
	if len(f.Values) > 1 || f.Values[0].Name != "" || c.entry.Is&^catalog.Harmless != 0 {
		return
	}
	if c.entry.Family == "text" && len(c.entry.Args) == 1 && !w.numeric() && c.exists(c.path(w)) && !c.isFolder(c.path(w)) {
		// BSD's tools take every word after the first operand for a file.
		c.file(effect.OpRead, w)
	}
	name, _, _ := strings.Cut(strings.TrimLeft(w.s, "-"), "=")
	if strings.HasPrefix(w.s, "-") && name != "" && !isDigits(name[:1]) && !strings.Contains(name, " ") && !catalog.Words("pattern-flags").Has(f.Name) {
		c.unsure("The value of " + f.Name + " looks like an option.")
	}
}

func (c *call) unknownFlag(w word) {
	if _, value, ok := strings.Cut(w.s, "="); ok {
		c.mention(w.with(value), c.st.dir)
	} else {
		c.mention(w, c.st.dir)
	}
	if !c.entry.AnyFlag {
		name, _, _ := strings.Cut(w.shown(), "=")
		if !strings.HasPrefix(name, "--") && !c.entry.Whole && len(name) > 4 {
			// The rest may be a value, such as a password.
			name = name[:2] + "…"
		}
		c.unsure("The option " + brief(name) + " of " + c.title + " is not known.")
	}
}

// has reports whether any of the flags, each by its first spelling, applies to the sub-command.
func (c *call) has(names ...string) bool {
	if !c.spend(len(c.flags) / 16) {
		return false
	}
	for _, f := range c.flags {
		for _, name := range names {
			if f.Name == name && (f.owner == c.entry || f.owner.Inherit) {
				return true
			}
		}
	}
	return false
}

// only reports whether the sub-command has no other flags than these.
func (c *call) only(names ...string) bool {
next:
	for _, f := range c.flags {
		for _, name := range names {
			if f.Name == name || f.owner != c.entry {
				continue next
			}
		}
		return false
	}
	return true
}

// values gives the first value of each use of a flag.
func (c *call) values(name string) []word {
	if !c.spend(len(c.flags) / 16) {
		return nil
	}
	var values []word
	for _, f := range c.flags {
		if f.Name == name && len(f.values) > 0 && (f.owner == c.entry || f.owner.Inherit) {
			values = append(values, f.values[0])
		}
	}
	return values
}

// flagValue gives the value of the last use of a flag.
func (c *call) flagValue(name string) (word, bool) {
	if values := c.values(name); len(values) > 0 {
		return values[len(values)-1], true
	}
	return word{}, false
}

// shift takes the first operand.
func (c *call) shift() (word, bool) {
	if len(c.operands) == 0 {
		return word{}, false
	}
	w := c.operands[0]
	c.operands = c.operands[1:]
	if c.dashes > 0 {
		c.dashes--
	}
	return w, true
}

// take hands all the operands to a hook, so that no role is applied to them.
func (c *call) take() []word {
	operands := c.operands
	if c.subject == "" && strings.Contains(c.Does, "{}") {
		c.subject = c.enumerate(operands)
	}
	c.operands, c.Args = nil, nil
	return operands
}
