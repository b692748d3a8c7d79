package programs

import (
	"slices"
	"strings"

	"chaperone/engine/programs/catalog"
	"chaperone/engine/shell"
)

// isPlainRead reports whether the options of curl or wget send nothing but the address.
func (c *call) isPlainRead() bool {
	return !slices.ContainsFunc(c.flags, func(f flag) bool {
		value := strings.Join(texts(f.values), " ")
		switch {
		case strings.Contains(value, shell.Gap):
			return true
		case f.Name == "-X":
			return value != "GET" && value != "HEAD"
		case f.Name == "-H" || f.Name == "--header":
			name, content, _ := strings.Cut(value, ":")
			return !catalog.Words("plain-headers").Has(strings.ToLower(name)) || len(content) > 80 || !shell.ConsistsOf(content, " /*+-.,;=:")
		case f.Name == "-w":
			// These read a file and write one.
			return strings.HasPrefix(value, "@") || strings.Contains(value, "%output")
		}
		return !catalog.Words("plain-read-flags").Has(c.name + ":" + f.Name)
	})
}

// looksUp makes a lookup of a call that only reads the addresses, if each is one for a lookup. settings are the program's files in the home folder.
func (c *call) looksUp(addresses []shell.Word, settings ...string) {
	other := func(w shell.Word) bool {
		address := w.Text
		if !strings.Contains(address, "://") {
			address = "http://" + address
		}
		return !w.Known() || !c.Env.IsLookup(address)
	}
	if c.Env.IsLookup == nil || c.strange || c.puzzled || len(addresses) == 0 || slices.ContainsFunc(addresses, other) || c.whyRedirected() != "" {
		return
	}
	for i, name := range settings {
		settings[i] = c.Env.Home + "/" + name
	}
	if why := c.whyWritten(settings); why != "" {
		c.Part.Note(why)
		return
	}
	c.becomes(shell.Lookup, "reads from {}")
}

// plainRequestHook covers HTTPie and xh when they are given an address alone. They post any input, unless told otherwise.
func plainRequestHook(c *call) {
	operands := c.operands
	reads := c.has("-I")
	if len(operands) == 2 && (operands[0].Text == "GET" || operands[0].Text == "HEAD") {
		operands, reads = operands[1:], reads || !c.stdin.Open && !c.stdin.HasContent
	}
	if len(operands) != 1 || !reads {
		return
	}
	address := operands[0]
	if strings.HasPrefix(address.Text, ":") {
		address = address.With("localhost" + address.Text)
	}
	if c.looksUp([]shell.Word{address}, ".config/httpie", ".httpie", ".config/xh"); c.Is == shell.Lookup {
		c.take()
		c.subject = ""
		c.address(address)
	}
}

// portProbeHook covers nc -z, which only tries whether a port is open.
func portProbeHook(c *call) {
	if !c.has("-z") || len(c.operands) != 2 || !shell.IsDigits(c.operands[1].Text) || !shell.ConsistsOf(c.operands[0].Text, ".") {
		return
	}
	address := c.operands[0].With(c.operands[0].Text + ":" + c.operands[1].Text)
	if c.looksUp([]shell.Word{address}); c.Is == shell.Lookup {
		c.take()
		c.subject = ""
		c.address(address)
	}
}
