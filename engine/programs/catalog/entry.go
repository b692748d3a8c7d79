package catalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"chaperone/engine/shell"
)

// classNames are the words of an "is" line, in the order of the classes.
var classNames = []string{"files", "wrapper", "read", "build", "lookup", "command", "network", "outside", "destroy", "veto"}

// Effect is what an entry, or one of its cases, says about a command.
type Effect struct {
	Is shell.Class
	// Does is a verb phrase, with {} for the operands.
	Does string
	// Args are the roles of the operands.
	Args []Role
	// Prints is the sort of output: "number", "token" or "lines".
	Prints string
}

// Entry describes a program or a sub-command.
type Entry struct {
	Name, Family string
	Effect
	// Cases override the Effect when certain flags or operands are given.
	Cases []Case
	// Publishes lists the ways in which the command publishes or deploys. Each holds patterns
	// that must all match a sub-command or an argument.
	Publishes [][]string
	// Hook names the Go function for what the data cannot say.
	Hook string
	// Recipes are the files in the working folder that decide what the tool runs.
	Recipes []string
	// Modules are the names of such files that count anywhere in the project, or nil.
	Modules  *Patterns
	Examples []Example

	// AnyFlag accepts every flag, for commands that are never allowed unseen.
	AnyFlag bool
	// Stop ends the flags at the first operand. Whole forbids bundles such as -rf,
	// and reads --name as -name. Plain means that no argument is a flag. Inherit
	// makes the flags valid after a sub-command too, and Shared runs the hook there.
	// Slash takes MSBuild's spellings too, such as /p:Name=Value.
	Stop, Whole, Plain, Inherit, Shared, Slash bool

	flags    map[string]*Flag
	prefixes []*Flag
	words    Patterns
}

// Case is a "when" line.
type Case struct {
	// Triggers are alternatives. Each lists flags and operand patterns that must all be there.
	Triggers [][]string
	Effect
}

// Flag is a known option.
type Flag struct {
	// Name is the first of its spellings.
	Name string
	// Values are the roles of the values that it takes.
	Values []Role
	// Optional is true if the value counts only when it is attached.
	Optional bool
}

// Role says how a command uses an argument.
type Role struct {
	// Name is empty for plain text.
	Name string
	// Choices, if any, are the only known values.
	Choices *Patterns
	// Many is true for a role that takes any number of operands.
	Many bool
}

// Example is a command line and what the analyser must say about it.
type Example struct{ Line, Want string }

// Flag finds a flag by its exact spelling.
func (e *Entry) Flag(spelling string) *Flag { return e.flags[spelling] }

// FlagByPrefix finds a flag such as -W* that covers the whole argument.
func (e *Entry) FlagByPrefix(arg string) *Flag {
	var longest *Flag
	for _, f := range e.prefixes {
		if strings.HasPrefix(arg, strings.TrimSuffix(f.Name, "*")) && (longest == nil || len(f.Name) > len(longest.Name)) {
			longest = f
		}
	}
	return longest
}

// FlagByAbbreviation finds the first long flag that starts with the given text.
func (e *Entry) FlagByAbbreviation(start string) *Flag {
	first := ""
	for spelling := range e.flags {
		if strings.HasPrefix(spelling, start) && (first == "" || spelling < first) {
			first = spelling
		}
	}
	return e.flags[first]
}

// Roles lists every role that the entry uses.
func (e *Entry) Roles() []Role {
	roles := slices.Clone(e.Args)
	for _, c := range e.Cases {
		roles = append(roles, c.Args...)
	}
	for _, f := range e.flags {
		roles = append(roles, f.Values...)
	}
	return roles
}

func (e *Entry) read(body string) error {
	for line := range strings.Lines(body) {
		key, value := cutKey(line)
		var err error
		switch key {
		case "", "#":
		case "flags":
			err = e.addFlags(value)
		case "when":
			err = e.addCase(value)
		case "style":
			err = e.setStyle(value)
		case "like":
			shared := index.root.subs[value]
			if shared == nil || shared.section == nil {
				return fmt.Errorf("nothing is named %s", value)
			}
			err = e.read(shared.section.body)
		case "publishes":
			for way := range strings.FieldsSeq(value) {
				e.Publishes = append(e.Publishes, strings.Split(way, "+"))
			}
		case "hook":
			e.Hook = value
		case "recipe":
			e.Recipes = append(e.Recipes, strings.Fields(value)...)
		case "modules":
			e.Modules = cmp.Or(e.Modules, &Patterns{})
			e.Modules.add(strings.Fields(value))
		case "words":
			e.words.add(strings.Fields(value))
		case "$":
			at := strings.LastIndex(value, " => ")
			if at < 0 {
				return fmt.Errorf("the example %q has no result", value)
			}
			e.Examples = append(e.Examples, Example{strings.TrimSpace(value[:at]), value[at+len(" => "):]})
		default:
			err = e.set(key, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func cutKey(line string) (key, value string) {
	key, value, _ = strings.Cut(strings.TrimSpace(line), " ")
	return key, strings.TrimSpace(value)
}

func (e *Effect) set(key, value string) error {
	switch key {
	case "is":
		e.Is = 0
		names, does, _ := strings.Cut(value, ": ")
		for name := range strings.FieldsSeq(names) {
			i := slices.Index(classNames, name)
			if i < 0 {
				return fmt.Errorf("unknown kind %q", name)
			}
			e.Is |= 1 << i
		}
		e.Does = does
	case "prints":
		e.Prints = value
	case "args":
		e.Args = nil
		for name := range strings.FieldsSeq(value) {
			e.Args = append(e.Args, parseRole(name))
		}
	default:
		return fmt.Errorf("unknown line %q", key)
	}
	return nil
}

func (e *Entry) setStyle(value string) error {
	styles := map[string]*bool{"stop": &e.Stop, "whole": &e.Whole, "plain": &e.Plain, "inherit": &e.Inherit, "shared": &e.Shared, "slash": &e.Slash}
	for name := range strings.FieldsSeq(value) {
		if styles[name] == nil {
			return fmt.Errorf("unknown style %q", name)
		}
		*styles[name] = true
	}
	return nil
}

func (e *Entry) addFlags(value string) error {
	for token := range strings.FieldsSeq(value) {
		switch {
		case token == "*":
			e.AnyFlag = true
		case token[0] != '-' && token[0] != '+':
			return fmt.Errorf("%q is no flag", token)
		default:
			e.addFlag(token)
		}
	}
	return nil
}

// addFlag declares a token such as "-o|--output=replace", and returns the flag's name.
func (e *Entry) addFlag(token string) string {
	if strings.HasSuffix(token, "*") {
		e.prefixes = append(e.prefixes, &Flag{Name: token})
		return token
	}
	names, roles, takesValue := strings.Cut(token, "=")
	if known := e.flags[token]; known != nil {
		return known.Name
	}
	f := &Flag{}
	f.Name, _, _ = strings.Cut(names, "|")
	if takesValue {
		roles, f.Optional = strings.CutPrefix(roles, "?")
		for name := range strings.SplitSeq(roles, ",") {
			f.Values = append(f.Values, parseRole(name))
		}
	}
	for name := range strings.SplitSeq(names, "|") {
		e.flags[name] = f
	}
	return f.Name
}

func (e *Entry) addCase(value string) error {
	triggers, effects, ok := strings.Cut(value, " -> ")
	if !ok {
		return fmt.Errorf("the case %q has no effect", value)
	}
	var c Case
	for trigger := range strings.FieldsSeq(triggers) {
		all := strings.Split(trigger, "+")
		for i, one := range all {
			if strings.HasPrefix(one, "-") {
				all[i] = e.addFlag(one)
			}
		}
		c.Triggers = append(c.Triggers, all)
	}
	for line := range strings.SplitSeq(effects, "; ") {
		if err := c.set(cutKey(line)); err != nil {
			return err
		}
	}
	e.Cases = append(e.Cases, c)
	return nil
}

func parseRole(text string) Role {
	var r Role
	text, r.Many = strings.CutSuffix(text, "...")
	if choices, ok := strings.CutPrefix(text, "("); ok {
		r.Choices = &Patterns{}
		r.Choices.add(strings.Split(strings.TrimSuffix(choices, ")"), "|"))
	} else if text != "text" {
		r.Name = text
	}
	return r
}
