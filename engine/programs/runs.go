package programs

import (
	"path"
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/programs/catalog"
	"chaperone/engine/shell"
)

// start is how a call and its part stood before hooks took the operands and started other programs.
type start struct {
	// head is set for a program that the catalog does not know.
	head           *shell.Word
	args, operands []shell.Word
	stdin          shell.Stream
	runs, files    int
}

func (c *call) start(head *shell.Word, args []shell.Word) start {
	s := start{head, args, c.operands, c.stdin, len(c.Part.Runs), len(c.Part.Files)}
	if head != nil {
		s.operands = args
	}
	return s
}

// noteRun adds the judged call to its part's Runs, joined with the one that it wraps.
func (c *call) noteRun(s start) {
	if len(c.Recipes) > 0 {
		return
	}
	inner := slices.Clone(c.Part.Runs[s.runs:])
	c.Part.Runs = c.Part.Runs[:s.runs]
	run := effect.Run{Dir: c.st.Dir, Script: c.scriptOf(s)}
	switch transparent := s.head == nil && c.Is == shell.Wrapper && !c.puzzled; {
	case c.takesCode(s, run.Script) || len(inner) > 1 || len(inner) > 0 && s.head != nil || !c.inPlainShell():
	case len(inner) == 1 && transparent:
		run = inner[0]
	case len(inner) == 1:
		run = c.around(inner[0], s)
	default:
		c.generalize(&run, s)
	}
	run.Literal = c.literal(s, run.Script)
	for _, wrapped := range inner {
		run.LeavesBranch, run.FollowsBranch = run.LeavesBranch || wrapped.LeavesBranch, run.FollowsBranch || wrapped.FollowsBranch
	}
	for _, wrapped := range inner {
		if run.Literal += "\n" + wrapped.Literal + wrapped.Push; wrapped.Literal == "" || strings.HasPrefix(run.Literal, "\n") || run.Script != "" && wrapped.Script != "" && wrapped.Script != run.Script {
			run.Literal = ""
			break
		}
		if run.Authored = run.Authored || wrapped.Authored; wrapped.Script != "" {
			run.Script = wrapped.Script
		}
	}
	run.LeavesBranch = run.LeavesBranch || catalog.Words("branch-changers").Has(strings.ReplaceAll(c.title, " ", ":")) && len(c.rest) > 0
	c.Part.Runs = append(c.Part.Runs, run)
}

func (c *call) inPlainShell() bool {
	name := programName(c.Env.Shell)
	return name == "" || catalog.Words("posix-shells").Has(name) || portable(c.Part.Text)
}

func (c *call) hook() string {
	if c.entry == nil {
		return ""
	}
	return c.entry.Hook
}

// scriptOf gives the file that the call runs, or "".
func (c *call) scriptOf(s start) string {
	w := s.head
	if w == nil && len(s.operands) > 0 && (c.interprets() || c.hook() == "task") {
		w = &s.operands[0]
	}
	if w == nil || !w.Known() {
		return ""
	}
	p := c.path(*w)
	if slices.ContainsFunc(c.Part.Files[s.files:], func(a effect.Access) bool { return a.Op == effect.OpRead && a.Path == p && a.Written == w.Shown() }) && !shell.IsStream(p, false) {
		return p
	}
	return ""
}

// interprets reports whether the program runs the code in a file, an argument or its input.
func (c *call) interprets() bool {
	if c.entry == nil || c.Is&shell.Command == 0 && c.hook() != "sh" && c.hook() != "source" {
		return false
	}
	return catalog.Words("interpreter-hooks").Has(c.hook()) || len(c.entry.Args) > 0 && c.entry.Args[0].Name == "script"
}

func (c *call) hasCodeOption() bool {
	return c.hook() == "sh" && c.has("-c") || slices.ContainsFunc(c.flags, func(f flag) bool { return slices.ContainsFunc(f.Values, isCode) })
}

func isCode(role catalog.Role) bool { return role.Name == "code" || role.Name == "shell" }

// takesCode reports whether other arguments could make the program do anything at all.
func (c *call) takesCode(s start, script string) bool {
	switch {
	case catalog.Words("code-runners").Has(c.name) || c.hasCodeOption() || slices.ContainsFunc(c.Args, isCode):
		return true
	case c.interprets():
		return script == "" && (c.hook() != "python" || !c.has("-m") || len(s.operands) == 0)
	}
	return catalog.Words("code-hooks").Has(c.hook()) && (c.Is&^shell.Harmless != 0 || c.puzzled || c.hook() != "sed")
}

// obeysInput reports whether the program may do whatever its input says.
func (c *call) obeysInput(s start, script string) bool {
	if c.interprets() {
		return script == "" && !c.hasCodeOption() && !c.has("-m")
	}
	if words := catalog.Words("input-runners"); words.Has(c.hook()) || words.Has(c.name) {
		return true
	}
	return (s.head != nil || c.Is&shell.Command != 0) && (catalog.Words("code-runners").Has(c.name) && len(s.operands) == 0 ||
		slices.ContainsFunc(s.args, namesInput) || c.hook() != "env" && len(s.args) > 0 && isInterpreter(s.args[len(s.args)-1].Text))
}

func namesInput(w shell.Word) bool { return w.Text == "-" || w.Text == "/dev/stdin" }

func isInterpreter(word string) bool {
	node := findProgram(programName(word))
	return node != nil && catalog.Words("interpreter-hooks").Has(node.Entry().Hook)
}

// literal gives [effect.Run.Literal].
func (c *call) literal(s start, script string) string {
	words := append(c.settings(), shell.Literal(c.name))
	if s.head != nil {
		words[len(words)-1] = *s.head
	}
	if words = append(words, s.args...); s.stdin.HasContent {
		words = append(words, shell.Literal("<"), s.stdin.Content)
	} else if (s.stdin.Open || s.stdin.Names != nil) && c.obeysInput(s, script) {
		return ""
	}
	var text strings.Builder
	for _, w := range words {
		if !c.Spend(len(w.Text)/64) || !w.Known() {
			return ""
		}
		text.WriteString(w.Text + shell.Gap)
	}
	return text.String()
}

// settings gives, as name=value, the variables of the line that may change what the program does.
func (c *call) settings() (words []shell.Word) {
	for _, v := range c.st.Variables() {
		free := (v.Name == "PYTHONPATH" || catalog.Words("harmless-variables").Has(v.Name)) && c.harmlessSetting(v.Name, v.Value)
		if (v.Exported || c.Steers(v.Name)) && !free && v.Name != "PWD" && v.Name != "OLDPWD" {
			w := v.Value
			w.Text = v.Name + "=" + w.Text
			words = append(words, w)
		}
	}
	return words
}

// around describes a program that starts another and does something of its own, such as npx or uv run.
func (c *call) around(run effect.Run, s start) effect.Run {
	program, _, _ := strings.Cut(run.Command, " ")
	wrapped := slices.IndexFunc(s.operands, func(w shell.Word) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(path.Base(w.Text), "@"), "@")
		return name == path.Base(program)
	})
	if run.Command == "" || wrapped < 0 {
		return effect.Run{Dir: run.Dir}
	}
	// The options of the wrapper stand before the command.
	s.args, s.operands = s.args[:max(0, len(s.args)-len(s.operands)+wrapped)], s.operands[:wrapped+1]
	p := pins{call: c, with: run.With}
	p.options(s.args, s.operands[:wrapped])
	for _, w := range s.operands {
		if w.Text != program {
			p.pin(w)
		}
	}
	if run.Script+run.Site+run.Push != "" {
		p.pin(shell.Literal(c.title)) // such an approval does not name the command
	}
	run.Command, run.With = c.title+" "+run.Command, p.sorted()
	if p.unknown {
		return effect.Run{Dir: run.Dir}
	}
	return run
}
