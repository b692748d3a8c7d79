package engine

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"chaperone/engine/effect"
)

const (
	toolTerminal = "terminal"
	toolSkill    = "skill"
	mcpPrefix    = "mcp:"
)

// reading is a call, understood.
type reading struct {
	parts []effect.Part
	// inputs are the strings that Zed hands to its rules.
	inputs []string
	// paths is true if the inputs are paths.
	paths bool
}

// tool is what the engine knows of one of Zed's tools.
type tool struct {
	// subject lists the input's keys that say what the call is about.
	subject []string
	read    func(*judge, input) (reading, error)
}

// tools holds Zed's tools, old and new. Any other is of the kind "tool".
var tools = map[string]tool{
	toolTerminal: {[]string{"command"}, (*judge).readTerminal},

	"read_file":        onPath(effect.OpRead, "reads"),
	"list_directory":   onPath(effect.OpList, "lists"),
	"write_file":       onPath(effect.OpReplace, "writes"),
	"delete_path":      onPath(effect.OpDelete, "deletes"),
	"create_directory": onPath(effect.OpCreate, "creates the folder"),
	"edit_file":        {[]string{"path"}, (*judge).readEdit},
	"copy_path":        between(effect.OpRead, "copies"),
	"move_path":        between(effect.OpMove, "moves"),
	"grep":             {[]string{"regex"}, (*judge).readGrep},
	"find_path":        plain(effect.Read, "looks for files by name", "glob"),
	"diagnostics":      plain(effect.Read, "reads errors and warnings", "path"),

	"save_file":              onPaths(effect.OpChange, effect.Edit, "saves"),
	"restore_file_from_disk": onPaths(effect.OpChange, effect.Destroy, "discards unsaved changes to"),

	"find_references":   onSymbol(effect.OpRead, "finds references from"),
	"go_to_definition":  onSymbol(effect.OpRead, "looks up a definition from"),
	"get_code_actions":  onSymbol(effect.OpRead, "lists code actions in"),
	"rename_symbol":     onSymbol(effect.OpChange, "renames a symbol of"),
	"apply_code_action": plain(effect.Edit, "applies a code action"),

	"fetch":      {[]string{"url"}, (*judge).readFetch},
	"open":       {[]string{"path_or_url"}, (*judge).readOpen},
	"search_web": plain(effect.Network, "searches the web", "query"),
	"web_search": plain(effect.Network, "searches the web", "query"),
	toolSkill:    {[]string{"name"}, (*judge).readSkill},

	// A sub-agent's calls pass through the gate one by one. A new thread may use
	// an agent that is not guarded.
	"spawn_agent":            plain(effect.Read, "starts a sub-agent", "label"),
	"create_thread":          plain(effect.Tool, "starts a new thread", "title"),
	"ask_user":               plain(effect.Read, "asks you a question", "question"),
	"list_agents_and_models": plain(effect.Read, "lists agents and models"),
	"now":                    plain(effect.Read, "reads the clock"),
	"thinking":               plain(effect.Read, "thinks"),
	"update_plan":            plain(effect.Read, "updates its plan"),
}

// Known reports whether a name is one of Zed's own tools.
func Known(name string) bool {
	_, known := tools[name]
	return known
}

func (j *judge) read() (reading, error) {
	if j.action.Tool == "" {
		return reading{}, errors.New("it names no tool")
	}
	in, err := readInput(j.action.Input)
	if err != nil {
		return reading{}, err
	}
	if tool, known := tools[j.action.Tool]; known {
		return tool.read(j, in)
	}
	return j.readForeign(in), nil
}

func single(part effect.Part, inputs ...string) reading {
	part.Text = strings.Join(inputs, " ")
	return reading{parts: []effect.Part{part}, inputs: inputs}
}

func plain(kind effect.Kind, does string, subject ...string) tool {
	return tool{subject, func(_ *judge, in input) (reading, error) {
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

func onPath(op effect.Op, verb string) tool {
	return tool{[]string{"path"}, func(j *judge, in input) (reading, error) {
		name, err := in.text("path", maxPathBytes)
		return j.onFiles(op, verb, name), err
	}}
}

func onPaths(op effect.Op, kind effect.Kind, verb string) tool {
	return tool{[]string{"paths"}, func(j *judge, in input) (reading, error) {
		var names []string
		for _, value := range in.get("paths").Array() {
			names = append(names, value.String())
		}
		if len(names) == 0 {
			return reading{}, errors.New(`its input has no "paths"`)
		}
		r := j.onFiles(op, verb, names...)
		r.parts[0].Kinds = []effect.Kind{kind}
		return r, nil
	}}
}

func onSymbol(op effect.Op, verb string) tool {
	return tool{nil, func(j *judge, in input) (reading, error) {
		symbol, err := readInput([]byte(in.get("symbol").Raw))
		if err != nil {
			return reading{}, err
		}
		name, err := symbol.text("file_path", maxPathBytes)
		return j.onFiles(op, verb, name), err
	}}
}

func between(op effect.Op, verb string) tool {
	return tool{[]string{"source_path", "destination_path"}, func(j *judge, in input) (reading, error) {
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
	for i := range in {
		switch key := in[i].key; key {
		case "allow_hosts", "allow_all_hosts", "fs_write_paths", "allow_fs_write_all", "allow_fs_write", "unsandboxed":
			j.escalates = j.escalates || in.given(key)
		}
	}
	return reading{parts: j.analyze(command, cd), inputs: []string{command}}, nil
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

// readSkill finds the SKILL.md whose path Zed's rules match. Where none is
// found, the rules see each place where it could be.
func (j *judge) readSkill(in input) (reading, error) {
	name, err := in.text("name", maxPathBytes)
	var places []string
	for _, root := range j.roots {
		places = append(places, joinPath(root.given, ".agents/skills/"+name+"/SKILL.md"))
	}
	places = append(places, joinPath(j.policy.machine.Home, ".agents/skills/"+name+"/SKILL.md"))
	if found := slices.DeleteFunc(slices.Clone(places), func(p string) bool { return !j.facts.Stat(p).Exists }); len(found) > 0 {
		places = found
	}
	r := j.onFiles(effect.OpRead, "reads", places...)
	r.parts[0].Does = "loads the skill " + name
	r.paths = false
	return r, err
}

// readForeign reads an MCP or unknown tool. What it does with its arguments is
// unknown, so those that look like paths count as mentions.
func (j *judge) readForeign(in input) reading {
	part := effect.Part{Kinds: []effect.Kind{effect.Tool}, Does: "calls the tool " + j.action.Tool}
	if rest, ok := strings.CutPrefix(j.action.Tool, mcpPrefix); ok {
		server, name, _ := strings.Cut(rest, ":")
		part.Does = "calls the tool " + name + " of " + server
	}
	var walk func(key string, value gjson.Result)
	walk = func(key string, value gjson.Result) {
		switch {
		case value.IsObject() || value.IsArray():
			value.ForEach(func(inner, item gjson.Result) bool {
				walk(cmp.Or(inner.Str, key), item)
				return true
			})
		case value.Type == gjson.String && (key == "command" || key == "cmd") && len(value.Str) <= maxPathBytes:
			j.mentionCommand(&part, value.Str)
		case value.Type == gjson.String && looksLikePath(key, value.Str):
			part.Files = append(part.Files, j.accesses(effect.OpMention, strings.TrimPrefix(value.Str, "file://"))...)
		}
	}
	for _, f := range in {
		walk(f.key, f.value)
	}
	r := single(part, "")
	r.parts[0].Text = j.action.Tool
	return r
}

// onlyReads reports whether an MCP or unknown tool is named as one that changes nothing, such as read_text_file.
func (j *judge) onlyReads() bool {
	name := strings.ToLower(j.action.Tool[strings.LastIndexByte(j.action.Tool, ':')+1:])
	words := strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == '-' })
	return len(words) > 0 && slices.Contains([]string{"read", "get", "list", "search", "find", "view"}, words[0]) &&
		!slices.Contains(words, "and") && !slices.Contains(words, "or") && !slices.Contains(words, "replace")
}

// mentionCommand adds what an argument would touch if the tool gave it to a shell.
func (j *judge) mentionCommand(part *effect.Part, command string) {
	for _, inner := range j.analyze(command, "") {
		part.Veto = cmp.Or(part.Veto, inner.Veto)
		for _, a := range inner.Files {
			if a.Path != "" && a.Op != effect.OpList && a.Op != effect.OpWork {
				part.Files = append(part.Files, effect.Access{Op: effect.OpMention, Path: a.Path, Written: a.Written})
			}
		}
	}
}

func looksLikePath(key, value string) bool {
	if value == "" || len(value) > maxPathBytes || strings.ContainsAny(value, "\n\x00") {
		return false
	}
	key = strings.ToLower(key)
	named := slices.ContainsFunc([]string{"path", "file", "dir", "folder", "source", "src", "dest", "cwd", "root", "attach", "uri"},
		func(word string) bool { return strings.Contains(key, word) })
	shaped := effect.IsAbs(value) || slices.ContainsFunc([]string{"~/", "./", "../", "file://"},
		func(prefix string) bool { return strings.HasPrefix(value, prefix) })
	return shaped || named && !strings.Contains(value, "://")
}
