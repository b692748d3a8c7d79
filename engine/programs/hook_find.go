package programs

import (
	"slices"
	"strings"

	"chaperone/engine/effect"
	"chaperone/engine/programs/catalog"
	"chaperone/engine/shell"
)

// truth is the result of a test of find, where times and sizes are not known.
type truth int8

const (
	no truth = iota
	maybe
	yes
)

// found is a name that find looks at.
type found struct {
	path, name string
	entry      effect.Entry
	pruned     bool
}

// findTest evaluates part of an expression. reached says whether find surely gets to it.
type findTest func(f *found, reached truth) truth

// findAction is -print, -delete or -exec, with the names that may reach it.
type findAction struct {
	name    string
	command []shell.Word
	names   []shell.Word
}

// finder parses the expression of find and works out which files each action gets.
type finder struct {
	*call
	args    []shell.Word
	actions []*findAction
	// names are the -name patterns, which narrow every action while simple holds.
	names              []string
	simple, depthFirst bool
	filesOnly          bool
	minDepth, maxDepth int
}

// maxFound is how many files an action is given one by one. Past it the whole folder stands in.
const maxFound = 500

func findHook(c *call) {
	f := &finder{call: c, args: c.take(), simple: true, maxDepth: shell.MaxPath}
	follows := false
	for len(f.args) > 0 && slices.Contains([]string{"-H", "-L", "-P", "-E", "-x"}, f.args[0].Text) {
		follows = follows || f.args[0].Text == "-L"
		f.args = f.args[1:]
	}
	var roots []shell.Word
	for len(f.args) > 0 && !strings.HasPrefix(f.args[0].Text, "-") && f.args[0].Text != "(" && f.args[0].Text != "!" {
		roots, f.args = append(roots, f.args[0]), f.args[1:]
	}
	if len(roots) == 0 {
		roots = []shell.Word{shell.Literal(".")}
	}
	c.subject = c.Enumerate(roots)
	for _, root := range roots {
		c.file(effect.OpList, root)
	}
	test := f.or()
	if len(f.args) > 0 {
		c.unsure("The expression of find is not understood.")
	}
	if len(f.actions) == 0 {
		test = both(test, f.action("-print", nil))
	}
	searched := false
	search := func() {
		if !searched {
			searched = true
			f.search(roots, test, follows)
		}
	}
	for _, action := range f.actions {
		switch action.name {
		case "-print", "-print0":
			if len(f.actions) == 1 {
				c.stdout = shell.Stream{Separated: action.name == "-print0", Names: func() []shell.Word { search(); return action.names }}
			}
		case "-printf":
		default:
			search()
			f.perform(action)
			c.stdout = shell.Stream{}
		}
	}
}

func (f *finder) perform(action *findAction) {
	if action.name == "-delete" {
		f.becomes(shell.Files, "deletes files in {}")
		for _, w := range action.names {
			f.file(effect.OpDelete, w)
		}
		return
	}
	command := action.command
	if strings.HasSuffix(action.name, "dir") {
		f.unsure("It runs a command in every folder that it finds.")
	}
	if n := len(command); command[n-1].Text == "+" {
		f.run(append(slices.Clone(command[:n-2]), shell.Listed(action.names)...))
	} else {
		f.runForEach(command[:n-1], "{}", action.names)
	}
}

// search walks the folders. Where that cannot be done, every action gets all that is beneath them.
func (f *finder) search(roots []shell.Word, test findTest, follows bool) {
	var filter *effect.Filter
	if f.simple && len(f.names) > 0 {
		filter = &effect.Filter{Include: inclusions([]shell.Word{shell.Literal(f.names[0])}), Hint: "! -name '%s'"}
	}
	for _, root := range roots {
		before := make([]int, len(f.actions))
		for i, action := range f.actions {
			before[i] = len(action.names)
		}
		p := f.path(root)
		entry := f.Facts.Stat(p)
		entry.Dir, entry.Link = f.IsFolder(p), false
		trimmed := strings.TrimRight(root.Text, "/")
		name := trimmed[strings.LastIndexByte(trimmed, '/')+1:]
		// A whole home folder is never small enough to be worth trying.
		complete := p != "" && !f.puzzled && !follows && (!effect.Within(f.Env.Home, p) || f.InProject(p)) &&
			f.walk(p, found{path: root.Text, name: name, entry: entry}, 0, test)
		if follows {
			f.unsure("The search follows links, which may lead anywhere.")
		}
		all := shell.FilesBeneath(root, f.st.Dir, filter)
		if all.Files != nil {
			all.Files.Folders = !f.simple || !f.filesOnly
		}
		for i, action := range f.actions {
			switch names := action.names[before[i]:]; {
			case !complete || len(names) > maxFound:
				if complete {
					f.PassLimit("the search finds too many files")
				}
				action.names = append(action.names[:before[i]], all)
			case len(names) == 0:
				// As with a glob that matches nothing, the place still counts.
				pattern := "*"
				if filter != nil {
					pattern = f.names[0]
				}
				action.names = append(action.names, shell.Word{Text: trimmed + "/" + pattern, Raw: root.Raw, FoundBy: all.Files})
			default:
				for j := range names {
					names[j].FoundBy = all.Files
				}
			}
		}
	}
}

func (f *finder) walk(p string, at found, depth int, test findTest) bool {
	if depth >= f.minDepth {
		test(&at, yes)
	}
	if !at.entry.Dir || at.entry.Link || depth >= f.maxDepth || at.pruned && !f.depthFirst {
		return true
	}
	entries, ok := f.Listing(p)
	for _, e := range entries {
		below := found{path: strings.TrimSuffix(at.path, "/") + "/" + e.Name, name: e.Name, entry: e}
		if ok = ok && f.Spend(len(f.rest)/16) && f.walk(p+"/"+e.Name, below, depth+1, test); !ok {
			break
		}
	}
	return ok
}

func (f *finder) next() shell.Word {
	if len(f.args) == 0 {
		f.unsure("The expression of find is not understood.")
		return shell.Word{}
	}
	w := f.args[0]
	if f.args = f.args[1:]; w.Files != nil || w.Doubt&shell.Split != 0 && !w.Numeric() {
		f.unsure("The argument " + f.Show(w) + " is known only when the command runs.")
	}
	return w
}

func (f *finder) accept(words ...string) bool {
	if len(f.args) > 0 && slices.Contains(words, f.args[0].Text) {
		f.args = f.args[1:]
		return true
	}
	return false
}

func always(t truth) findTest { return func(*found, truth) truth { return t } }

// both joins tests as -a does: each is tried only while those before it may hold.
func both(tests ...findTest) findTest {
	return func(at *found, reached truth) truth {
		result := yes
		for _, test := range tests {
			if result = min(result, test(at, min(reached, result))); result == no {
				break
			}
		}
		return result
	}
}

func not(test findTest) findTest {
	return func(at *found, reached truth) truth { return yes - test(at, reached) }
}

func (f *finder) or() findTest {
	var failures []findTest
	for {
		var tests []findTest
		for len(f.args) > 0 && f.args[0].Text != "-o" && f.args[0].Text != "-or" && f.args[0].Text != ")" {
			if !f.accept("-a", "-and") {
				tests = append(tests, f.primary())
			}
		}
		if failures = append(failures, not(both(tests...))); !f.accept("-o", "-or") {
			return not(both(failures...))
		}
		f.simple = false
	}
}

func (f *finder) primary() findTest {
	if !f.Enter() {
		f.args = nil
		return always(maybe)
	}
	defer f.Leave()
	switch w := f.next(); w.Text {
	case "(":
		test := f.or()
		if !f.accept(")") {
			f.unsure("The expression of find is not understood.")
		}
		return test
	case "!", "-not":
		names, filesOnly, actions := len(f.names), f.filesOnly, len(f.actions)
		test := not(f.primary())
		f.names, f.filesOnly, f.simple = f.names[:names], filesOnly, f.simple && actions == len(f.actions)
		return test
	case "-name", "-iname", "-path", "-ipath", "-wholename":
		return f.pattern(w.Text, f.next())
	case "-type":
		kind := f.next().Text
		f.filesOnly = f.filesOnly || kind == "f" && len(f.actions) == 0
		return func(at *found, _ truth) truth {
			switch folder := at.entry.Dir && !at.entry.Link; {
			case kind == "d" && folder, kind == "l" && at.entry.Link:
				return yes
			case kind == "d", kind == "l", kind == "f" && (folder || at.entry.Link):
				return no
			}
			return maybe
		}
	case "-maxdepth", "-mindepth":
		if depth := f.next().Text; len(depth) == 1 && shell.IsDigits(depth) && w.Text == "-maxdepth" {
			f.maxDepth = int(depth[0] - '0')
		} else if len(depth) == 1 && shell.IsDigits(depth) {
			f.minDepth = int(depth[0] - '0')
		} else {
			f.minDepth, f.maxDepth = 0, shell.MaxPath
		}
		return always(yes)
	case "-prune":
		return func(at *found, reached truth) truth {
			at.pruned = at.pruned || reached == yes
			return yes
		}
	case "-depth", "-delete":
		if f.depthFirst = true; w.Text == "-depth" {
			return always(maybe)
		}
		return f.action(w.Text, nil)
	case "-print", "-print0":
		return f.action(w.Text, nil)
	case "-printf", "-ls", "-fprint", "-fprint0", "-fls", "-fprintf":
		if strings.HasPrefix(w.Text, "-f") {
			f.file(effect.OpReplace, f.next())
		}
		if strings.HasSuffix(w.Text, "printf") {
			f.next()
		}
		return f.action("-printf", nil)
	case "-exec", "-execdir", "-ok", "-okdir":
		for i, end := range f.args {
			if i > 0 && end.Text == ";" || i > 1 && end.Text == "+" && f.args[i-1].Text == "{}" {
				command := f.args[:i+1]
				if f.args = f.args[i+1:]; shell.Joined(command).Doubt&shell.Wild != 0 {
					f.unsure("An unknown word could end the command of -exec early.")
				}
				return both(f.action(w.Text, command), always(maybe))
			}
		}
		f.unsure("The command of -exec has no end.")
		f.run(f.args)
		f.args = nil
	default:
		if catalog.Words("find-tests-with-value").Has(w.Text) {
			f.next()
		} else if !catalog.Words("find-tests").Has(w.Text) {
			f.unsure("The test " + f.Show(w) + " of find is not known.")
		}
	}
	return always(maybe)
}

func (f *finder) pattern(test string, w shell.Word) findTest {
	fold, whole := strings.HasPrefix(test, "-i"), !strings.HasSuffix(test, "name") || test == "-wholename"
	simple, _, exact := shell.SimplifyGlob(w.Text)
	if !w.Known() || len(simple) > shell.MaxPattern {
		return always(maybe)
	}
	if test == "-name" && len(f.actions) == 0 {
		f.names = append(f.names, w.Text)
	}
	// To find, a slash is a character like any other.
	prepare := func(s string) string {
		if fold {
			s = strings.ToLower(s)
		}
		return strings.ReplaceAll(s, "/", shell.Gap)
	}
	simple = prepare(simple)
	return func(at *found, _ truth) truth {
		subject := at.name
		if whole {
			subject = at.path
		}
		switch {
		case !shell.MatchName(simple, prepare(subject)):
			return no
		case exact:
			return yes
		}
		return maybe
	}
}

func (f *finder) action(name string, command []shell.Word) findTest {
	action := &findAction{name: name, command: command}
	f.actions = append(f.actions, action)
	return func(at *found, _ truth) truth {
		// -delete removes a folder only once it is empty.
		if name != "-delete" || !at.entry.Dir || at.entry.Link {
			action.names = append(action.names, shell.Literal(at.path))
		}
		return yes
	}
}
