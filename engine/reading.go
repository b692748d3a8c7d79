package engine

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"chaperone/engine/effect"
)

// reading is a call, understood.
type reading struct {
	parts []effect.Part
	// inputs are the strings that Zed hands to its rules.
	inputs []string
	// paths is true if the inputs are paths.
	paths bool
	// skipsRules is true if Zed does not put this call to its rules, and maySkipRules if it might not.
	skipsRules, maySkipRules bool
	// asked is what a command asks of the sandbox, and widens what the call asks for beyond what the user set.
	asked, widens Sandbox
	// limit holds for the whole call, whatever the mode.
	limit finding
}

// reader understands the calls of one tool.
type reader struct {
	// subject lists the input's keys that say what the call is about.
	subject []string
	read    func(*judge, input) (reading, error)
}

func (j *judge) read() (reading, error) {
	if j.action.Tool == "" {
		return reading{}, errors.New("it names no tool")
	}
	in, err := readInput(j.action.Input)
	if err != nil {
		return reading{}, err
	}
	if tool, known := ToolNamed(j.action.Tool); known {
		return tool.reader.read(j, in)
	}
	return j.readForeign(in), nil
}

func single(part effect.Part, inputs ...string) reading {
	part.Text = strings.Join(inputs, " ")
	return reading{parts: []effect.Part{part}, inputs: inputs}
}

func plain(kind effect.Kind, does string, subject ...string) reader {
	return reader{subject, func(_ *judge, in input) (reading, error) {
		text := ""
		if len(subject) > 0 {
			text = in.get(subject[0]).Str
		}
		return single(effect.Part{Kinds: []effect.Kind{kind}, Does: does}, text), nil
	}}
}

func (j *judge) onFiles(op effect.Op, verb string, names ...string) reading {
	part := effect.Part{Does: verb + " " + strings.Join(names, ", ")}
	for _, name := range names {
		part.Files = append(part.Files, j.accesses(op, name)...)
	}
	r := single(part, names...)
	r.paths = true
	return r
}

func onPath(op effect.Op, verb string) reader {
	return reader{[]string{"path"}, func(j *judge, in input) (reading, error) {
		name, err := in.text("path", maxPathBytes)
		return j.onFiles(op, verb, name), err
	}}
}

func onPaths(op effect.Op, kind effect.Kind, verb string) reader {
	return reader{[]string{"paths"}, func(j *judge, in input) (reading, error) {
		names := in.list("paths")
		if len(names) == 0 {
			return reading{}, errors.New(`its input has no "paths"`)
		}
		r := j.onFiles(op, verb, names...)
		r.parts[0].Kinds = []effect.Kind{kind}
		return r, nil
	}}
}

func onSymbol(op effect.Op, verb string) reader {
	return reader{nil, func(j *judge, in input) (reading, error) {
		symbol, err := readInput([]byte(in.get("symbol").Raw))
		if err != nil {
			return reading{}, err
		}
		name, err := symbol.text("file_path", maxPathBytes)
		return j.onFiles(op, verb, name), err
	}}
}

func between(op effect.Op, verb string) reader {
	return reader{[]string{"source_path", "destination_path"}, func(j *judge, in input) (reading, error) {
		from, errFrom := in.text("source_path", maxPathBytes)
		to, errTo := in.text("destination_path", maxPathBytes)
		r := single(effect.Part{
			Does:  verb + " " + from + " to " + to,
			Files: slices.Concat(j.accesses(op, from), j.accesses(effect.OpReplace, to)),
		}, from, to)
		for i := range r.parts[0].Files {
			r.parts[0].Files[i].Deep = true
		}
		r.paths = true
		return r, cmp.Or(errFrom, errTo)
	}}
}

// readEdit knows the "mode" of Zed 0.226, where one tool both edited and overwrote.
func (j *judge) readEdit(in input) (reading, error) {
	name, err := in.text("path", maxPathBytes)
	if mode := in.get("mode"); mode.Exists() && mode.Str != "edit" {
		return j.onFiles(effect.OpReplace, "writes", name), err
	}
	return j.onFiles(effect.OpChange, "edits", name), err
}

// zedPrivate is the default of Zed's private_files, which its own search leaves out.
var zedPrivate = []string{".env*", "*.pem", "*.key", "*.cert", "*.crt", "secrets.yml"}

func (j *judge) readGrep(in input) (reading, error) {
	include, errInclude := in.optional("include_pattern")
	where, errWhere := in.optional("path")
	filter := &effect.Filter{SkipIgnored: true, Exclude: []string{".git"}, Hint: "an include_pattern that leaves out %s"}
	if include != "" && include[0] != '!' {
		// External agents hand the pattern to ripgrep, where it overrides .gitignore.
		filter.SkipIgnored = j.action.Native()
		filter.Include = []string{include, include + "/**"}
		// The pattern may begin with a root's name, and is then also read without it.
		first, rest, _ := strings.Cut(include, "/")
		if slices.ContainsFunc(j.roots, func(r root) bool {
			named, err := matchBelow(fold(first), fold(r.given))
			return first != "**" && (named || err != nil)
		}) {
			filter.Include = append(filter.Include, cmp.Or(rest, "**"), cmp.Or(rest, "**")+"/**")
		}
	}
	part := effect.Part{Kinds: []effect.Kind{effect.Read}, Does: "searches the project's files"}
	if where != "" {
		part.Does, part.Files = "searches "+where, j.accesses(effect.OpRead, where)
	}
	if j.action.Native() {
		filter.Exclude = slices.Concat(filter.Exclude, zedPrivate, j.policy.sources.PrivateFiles)
	}
	if where == "" || j.action.Native() {
		for _, root := range j.roots {
			part.Files = append(part.Files, effect.Access{Op: effect.OpRead, Path: root.given})
		}
	}
	for i := range part.Files {
		part.Files[i].Deep, part.Files[i].Filter = true, filter
	}
	r := single(part, cmp.Or(where, include))
	r.parts[0].Aliases = []string{in.get("regex").Str, include}
	return r, cmp.Or(errInclude, errWhere)
}

func (j *judge) readTerminal(in input) (reading, error) {
	command, errCommand := in.text("command", MaxCommandBytes)
	cd, errCd := in.optional("cd")
	if err := cmp.Or(errCommand, errCd); err != nil {
		return reading{}, err
	}
	asked, err := j.readSandbox(in, j.startDir(cd))
	return reading{parts: j.analyze(command, cd), inputs: []string{command}, asked: asked, widens: j.uncovered(asked)}, err
}

// startDir is the folder in which a command starts.
func (j *judge) startDir(cd string) string {
	if cd == "" && len(j.roots) > 0 {
		return j.roots[0].given
	}
	return j.locate(cd)[0]
}

// readCreateDirectory knows that Zed takes a folder outside the project as a request to write there.
func (j *judge) readCreateDirectory(in input) (reading, error) {
	name, err := in.text("path", maxPathBytes)
	r := j.onFiles(effect.OpCreate, "creates the folder", name)
	dir := r.parts[0].Files[0].Path
	if j.action.Native() && !j.inProject(dir) && !effect.Within(dir, j.policy.machine.Home+"/"+skillsFolder) {
		r.skipsRules = true
		if j.action.Editor.Sandboxed && j.policy.machine.OS != "windows" {
			r.widens = j.uncovered(Sandbox{WritePaths: []string{j.facts.Resolve(dir)}})
		}
		// Zed takes a folder that is there already, and opens all that it holds.
		if !r.widens.Empty() && j.facts.Stat(dir).Exists {
			r.parts[0].Files = append(r.parts[0].Files, effect.Access{Op: effect.OpChange, Path: dir, Written: name, Deep: true})
		}
	}
	return r, err
}

// readPlan also serves an external agent that keeps its plan in a file. That is no
// edit of the user's work, but secrets and the rules of the tools in MayBe still hold.
func (j *judge) readPlan(in input) (reading, error) {
	name, err := in.optional("path")
	r := single(effect.Part{}, "")
	if name != "" {
		r = j.onFiles(effect.OpRead, "", name)
	}
	r.parts[0].Kinds, r.parts[0].Does = []effect.Kind{effect.Read}, "updates its plan"
	return r, err
}

func (j *judge) readOpen(in input) (reading, error) {
	target, err := in.text("path_or_url", maxPathBytes)
	part := effect.Part{Kinds: []effect.Kind{effect.Command}, Does: "opens " + target + " in another program"}
	if file, local := strings.CutPrefix(target, "file://"); local || !strings.Contains(target, "://") {
		part.Files = j.accesses(effect.OpRead, file)
	} else {
		part.Kinds = append(part.Kinds, effect.Network)
	}
	return single(part, target), err
}
