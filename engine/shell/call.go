package shell

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/shell/catalog"
)

// call is one run of a program. A hook may change its Effect and its operands before their roles are applied.
type call struct {
	*analyzer
	catalog.Effect

	// name is the program, and title the same with its sub-commands.
	name, title string
	// entries are those of the program and its sub-commands, and entry the last of them.
	entries []*catalog.Entry
	entry   *catalog.Entry

	flags    []flag
	operands []word
	// dashes is the number of operands before "--", or -1.
	dashes int
	// rest are the words after the last sub-command.
	rest []word

	st    state
	stdin stream
	// stdout is the output, and after the shell's states where a builtin has changed them.
	stdout stream
	after  *flow

	// puzzled is true if something about the call is not understood.
	puzzled bool
	// subject replaces the operands in Does.
	subject string
	// strange is true after an unknown flag, whose value may look like an operand.
	strange bool
}

// programName is the name by which a program is known, whatever its folder or letter case.
func programName(s string) string {
	s = strings.ToLower(s[strings.LastIndexAny(s, `/\`)+1:])
	for _, extension := range []string{".exe", ".cmd", ".bat"} {
		s = strings.TrimSuffix(s, extension)
	}
	return s
}

// findProgram also knows python3.12 and gcc-14.
func findProgram(name string) *catalog.Node {
	if node := catalog.Program(name); node != nil {
		return node
	}
	if bare := strings.TrimRight(name, "0123456789.-"); catalog.Words("versioned-programs").Has(bare) {
		return catalog.Program(bare)
	}
	return nil
}

// invoke judges a program with its arguments, for the current part.
// For a builtin that changes the shell, it gives the states afterwards.
func (a *analyzer) invoke(args []word, st state, stdin stream) *flow {
	if !a.enter() {
		return nil
	}
	defer a.leave()
	a.spend(len(args))
	head := args[0]
	c := &call{analyzer: a, name: programName(head.s), st: st, stdin: stdin, dashes: -1}
	c.title = c.name
	if !head.known() {
		c.name, c.title = "", brief(head.raw)
	}
	a.alias(c.title, args[1:])

	node := findProgram(c.name)
	if genuine := c.locate(head); node == nil || !genuine {
		c.unknownProgram(head, args[1:])
		if node == nil || !c.puzzled {
			a.out = stream{}
			return nil
		}
	}
	files := len(a.part.Files)
	if !c.parse(node, args[1:]) {
		c.judge()
	}
	c.finish()
	c.excuseScratchRepo(files)
	c.doubtReads(files)
	a.out = c.stdout
	if c.name != head.s {
		return nil
	}
	return c.after
}

// doubtReads covers a reader with an unknown option, which may make it write the files that it would have read.
func (c *call) doubtReads(from int) {
	if !c.strange || c.entry.AnyFlag {
		return
	}
	for _, use := range c.part.Files[from:] {
		if use.Op == effect.OpRead && !use.Deep && use.Path != "" {
			c.part.Files = append(c.part.Files, effect.Access{Op: effect.OpMention, Path: use.Path, Written: use.Written})
		}
	}
}

// locate reports whether the word names the program that the catalog knows by that name.
func (c *call) locate(head word) bool {
	if !head.known() {
		return false
	}
	if head.s == c.name || !strings.ContainsAny(head.s, `/\`) {
		return head.s == c.name || hasDrive(c.env.Dir)
	}
	p := c.absolute(head.s, c.st.dir)
	if p == "" || path.Base(p) != c.name {
		return false
	}
	folder := path.Dir(p)
	if below, ok := strings.CutPrefix(folder, c.env.Home); ok && c.env.Home != "" {
		folder = "~" + below
	}
	if !catalog.Words("system-folders").Has(folder) {
		installed := catalog.Words("tool-folders").Has(folder) || catalog.Words("project-launchers").Has(c.name)
		if !installed || !c.inProject(path.Dir(p)) {
			return false
		}
	}
	return c.trust(p, "the program") && c.trust(c.facts.Resolve(p), "the program")
}

// unknownProgram reports a program of which only the arguments can be seen.
func (c *call) unknownProgram(head word, args []word) {
	if strings.Contains(head.s, "/") {
		if c.runScript(head, args) {
			return
		}
	} else {
		c.part.add(catalog.Command, "runs "+c.show(head))
	}
	c.puzzled = true
	c.work(literal("."))
	for i, w := range args {
		c.mention(w, c.st.dir)
		if isChaperone(programName(w.s)) && i+1 < len(args) && catalog.Words("chaperone-commands").Has(args[i+1].s) {
			c.part.Veto = chaperoneVeto
		}
	}
	if c.stdin.set {
		c.mentionsInCode(c.stdin.text.s, c.st.dir)
	}
}

// judge applies the catalog and the hooks to a parsed call.
func (c *call) judge() {
	c.chooseEffect()
	for _, f := range c.flags {
		if len(f.values) == 1 && f.Values[0].Name == "cd" {
			c.chdir(f.values[0])
		}
	}
	for i, e := range c.entries {
		if e.Hook != "" && (i == len(c.entries)-1 || e.Shared) {
			hook(e.Hook)(c)
		}
	}
	for _, f := range c.flags {
		for i, value := range f.values {
			c.apply(f.Values[i], value)
		}
	}
	c.applyOperands()
	switch c.Prints {
	case "number":
		c.stdout = printed(unknown(0))
	case "token":
		c.stdout = printed(unknown(token))
	case "lines":
		if len(c.operands) == 0 {
			c.stdout = c.stdin.someLines()
		}
	}
}

// chooseEffect takes the entry's effect, as changed by the cases that apply. A case
// replaces the class of its own entry. What is worse in a case of the program is added to its sub-commands.
func (c *call) chooseEffect() {
	c.Effect = c.entry.Effect
	var chosen, added, strongest catalog.Class
	for _, e := range c.entries {
		for _, when := range e.Cases {
			if e != c.entry {
				if flag := when.Triggers[0][0]; flag[0] == '-' && c.triggers(e, when) {
					added |= when.Is &^ catalog.Harmless
				}
				continue
			}
			if !c.triggers(e, when) {
				continue
			}
			if chosen |= when.Is; when.Is > strongest {
				c.Does, strongest = cmp.Or(when.Does, c.Does), when.Is
			}
			if when.Args != nil {
				c.Args = when.Args
			}
			c.Prints = cmp.Or(when.Prints, c.Prints)
		}
	}
	if chosen != 0 && !c.puzzled {
		c.Is = 0
	}
	c.Is = cmp.Or(c.Is|chosen, catalog.Command) | added
}

func (c *call) triggers(owner *catalog.Entry, when catalog.Case) bool {
next:
	for _, all := range when.Triggers {
		for _, one := range all {
			if !c.given(owner, one) {
				continue next
			}
		}
		return true
	}
	return false
}

// given reports whether the call has a flag of the owner, or an operand that matches a pattern.
// The pattern "()" stands for no operand at all.
func (c *call) given(owner *catalog.Entry, trigger string) bool {
	if trigger == "()" {
		return len(c.operands) == 0
	}
	if strings.HasPrefix(trigger, "-") {
		for _, f := range c.flags {
			if f.Name == trigger && f.owner == owner {
				return true
			}
		}
		return false
	}
	for _, w := range c.operands {
		if catalog.Match(trigger, w.s) {
			return true
		}
	}
	return false
}

// unsure notes something about the call that is not understood.
func (c *call) unsure(sentence string) {
	c.puzzled = true
	c.part.note(sentence)
}

// becomes replaces what the call is and does.
func (c *call) becomes(class catalog.Class, does string) { c.Is, c.Does = class, does }

// finish adds the call's own class to the part.
func (c *call) finish() {
	if c.Is&^(catalog.Read|catalog.Files|catalog.Wrapper) != 0 || len(c.entries) > 1 || c.puzzled {
		c.work(literal("."))
	}
	for _, e := range c.entries {
		for _, name := range e.Recipes {
			if c.Is&catalog.Build != 0 && c.st.dir != "" {
				c.trustUpwards(name)
			}
		}
	}
	if c.puzzled {
		c.stdout = stream{}
		if c.Is&catalog.Lookup != 0 {
			c.Is |= catalog.Network
		}
		if c.Is&^catalog.Harmless == 0 {
			c.Does = ""
		}
		c.Is |= catalog.Command
	}
	if c.Is&catalog.Network != 0 {
		c.Is &^= catalog.Lookup
	}
	c.online = c.online || c.Is&(catalog.Network|catalog.Lookup) != 0
	if c.Is&catalog.Veto != 0 {
		c.part.Veto = "the command " + c.title + " prints a stored credential"
		c.Is |= catalog.Command
	}
	c.part.add(c.Is, c.describe())
}

// trustUpwards trusts a tool's file in the working folder and in those above it in the project.
func (c *call) trustUpwards(name string) {
	for dir := c.st.dir; c.trust(dir+"/"+name, "the build file") && !slices.Contains(c.env.Roots, dir) && dir != path.Dir(dir); {
		if dir = path.Dir(dir); !c.inProject(dir) {
			return
		}
	}
}

func (c *call) describe() string {
	if c.Does == "" {
		return "runs " + c.title
	}
	before, after, ok := strings.Cut(c.Does, "{}")
	if !ok {
		return c.Does
	}
	subject := c.subject
	if subject == "" {
		subject = c.enumerate(c.operands)
	}
	switch {
	case subject != "":
	case c.Is&(catalog.Read|catalog.Files) != 0:
		subject = "its input"
	default:
		subject = "the project"
	}
	return before + subject + after
}

// enumerate names a few words for a sentence.
func (a *analyzer) enumerate(words []word) string {
	names := make([]string, 0, 3)
	count := 0
	for _, w := range words {
		if w.isFiller() {
			continue
		}
		if count++; count <= 3 {
			names = append(names, a.show(w))
			if w.set != nil {
				names[count-1] = "files in " + names[count-1]
			}
		}
	}
	switch count {
	case 0, 1:
		return strings.Join(names, "")
	case 2, 3:
		return strings.Join(names[:count-1], ", ") + " and " + names[count-1]
	}
	return fmt.Sprintf("%s, %s and %d more", names[0], names[1], count-2)
}

// file reports a use of the path in w, and gives the path.
func (c *call) file(op effect.Op, w word) string { return c.touch(effect.Access{Op: op}, w, c.st.dir) }

// tree reports a use of the path in w and of everything beneath it.
func (c *call) tree(op effect.Op, w word, filter *effect.Filter) {
	c.touch(effect.Access{Op: op, Deep: true, Filter: filter}, w, c.st.dir)
}

// path gives the path in w, or "" if it is unknown.
func (c *call) path(w word) string {
	if w.set != nil {
		return ""
	}
	return c.absolute(w.s, c.st.dir)
}

// chdir follows a flag such as git's -C.
func (c *call) chdir(w word) {
	if c.st.dir = c.path(w); c.st.dir == "" {
		c.unsure("The folder " + c.show(w) + " is known only when the command runs.")
	}
}

// work reports a file or folder that a tool acts on. Only the project's own code can be built unseen.
func (c *call) work(w word) {
	w.set = nil
	if p := c.file(effect.OpWork, w); p != "" && c.Is&catalog.Build != 0 && !c.inProject(p) && !c.inScratchRepo(p) {
		c.part.doubt(brief(p) + " is not part of the project.")
		if !c.inAny(p, c.env.Temp) {
			c.Is |= catalog.Outside
		}
	}
}
