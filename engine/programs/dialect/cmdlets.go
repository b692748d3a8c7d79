package dialect

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// cmdlet says how to spell in bash what one of PowerShell's commands does.
type cmdlet struct {
	// names are the command's and its aliases'.
	names string
	// positional are the parameters that need no name, in order, and valued the others that take a value.
	// Of those that take none, switches lists the ones that matter.
	positional, valued, switches string
	bash                         func(*binding) string
}

const (
	filters = " filter include exclude credential "
	// commonValued are taken by every cmdlet.
	commonValued = " literalpath pspath lp encoding inputobject erroraction ea warningaction wa informationaction infa progressaction proga " +
		"errorvariable ev warningvariable wv informationvariable iv outvariable ov outbuffer ob pipelinevariable pv"
)

// synonyms are the other names of the parameters that matter.
var synonyms = map[string]string{
	"literalpath": "path", "pspath": "path", "lp": "path", "filepath": "path", "type": "itemtype", "target": "value",
	"args": "argumentlist", "s": "recurse", "af": "file", "source": "uri",
}

var cmdlets = []cmdlet{
	{"remove-item ri del erase rd", "path", filters + "stream", "recurse force", func(b *binding) string { return b.onPaths("remove-item" + b.flag("recurse", " -r")) }},
	{"rm rmdir", "path", filters + "stream", "recurse force", func(b *binding) string { return b.onPaths("rm" + b.flag("recurse", " -r")) }},
	{"clear-content clc", "path", filters + "stream", "", onPaths("tee")},
	{"set-content sc", "path value", filters + "stream", "force nonewline", onPaths("tee")},
	{"add-content ac", "path value", filters + "stream", "force nonewline", onPaths("tee -a")},
	{"out-file", "filepath encoding", "path width", "append force", writes},
	{"tee-object tee", "filepath", "path variable", "append", func(b *binding) string {
		if b.has("variable") {
			return "cat"
		}
		return writes(b)
	}},
	{"export-csv epcsv", "path delimiter", "quotefields qf usequotes uq", "append", writes},
	{"start-transcript", "path", "outputdirectory", "append", func(b *binding) string {
		b.values["path"] = b.all("path", plain("~/transcript.txt"))
		return writes(b)
	}},
	{"set-item si", "path value", filters, "", onPaths("tee")},
	{"export-clixml", "path", "depth", "", writes},
	{"set-itemproperty sp", "path name value", filters + "psproperty type", "", onPaths("tee -a")},
	{"new-itemproperty", "path name", filters + "psproperty value propertytype type", "", onPaths("tee -a")},
	{"remove-itemproperty rp", "path name", filters + "psproperty", "", onPaths("tee -a")},
	{"new-item ni", "path", "name itemtype type value target credential", "force", newItem},
	{"mkdir md", "path", "name", "force", func(b *binding) string { return "mkdir -p -- " + b.paths(b.newPaths()...) }},
	{"copy-item copy cpi cp", "path destination", filters + "fromsession tosession", "recurse force", func(b *binding) string {
		return b.onPaths("cp"+b.flag("recurse", " -r")) + " " + b.paths(b.one("destination", plain(".")).exact())
	}},
	{"move-item move mi mv", "path destination", filters, "force", func(b *binding) string {
		return b.onPaths("mv") + " " + b.paths(b.one("destination", plain(".")).exact())
	}},
	{"rename-item ren rni", "path newname", "credential", "force", func(b *binding) string { return b.rename(b.one("path", unknown), b.one("newname", unknown)) }},
	{"compress-archive", "path destinationpath", "compressionlevel", "", func(b *binding) string {
		return "tar -cf " + b.paths(b.one("destinationpath", unknown).exact()) + " " + b.paths(b.all("path", unknown)...)
	}},
	{"expand-archive", "path destinationpath", "", "", func(b *binding) string {
		return "unzip " + b.paths(b.one("path", unknown)) + " -d " + b.paths(b.one("destinationpath", plain(".")).exact())
	}},

	{"get-content gc type cat", "path", filters + "readcount totalcount first head tail last delimiter stream", "raw force wait", onPaths("cat")},
	{"import-csv ipcsv", "path delimiter", "header", "", onPaths("cat")},
	{"import-clixml", "path", "skip first", "", onPaths("cat")},
	{"format-hex fhx", "path", "count offset", "", reads},
	{"select-string sls", "pattern path", "culture include exclude context", "", reads},
	{"get-childitem gci dir ls", "path filter", "include exclude depth attributes", "recurse s force file af h", listing},
	{"get-item gi", "path", filters + "stream", "", func(b *binding) string { return b.find(b.all("path", unknown), " -maxdepth 0") }},

	{"set-location cd chdir sl", "path", "stackname", "", func(b *binding) string { return "cd " + b.paths(b.one("path", plain("~"))) }},
	{"push-location pushd", "path", "stackname", "", func(b *binding) string { return "pushd " + b.paths(b.one("path", plain("."))) }},
	{"pop-location popd", "", "stackname", "", func(*binding) string { return "popd" }},
	{"get-location gl pwd", "", "psprovider psdrive stackname", "stack", func(*binding) string { return "pwd" }},
	{"join-path", "path childpath additionalchildpath", "credential", "", func(b *binding) string {
		return "echo " + b.paths(join("/", slices.Concat(b.all("path", unknown), b.all("childpath", unknown), b.all("additionalchildpath"), b.all(""))...).exact())
	}},
	{"write-output write echo", "inputobject", "", "", func(b *binding) string { return b.output(append(b.all("inputobject"), b.all("")...)) }},
	{"write-host", "object", "msg message separator foregroundcolor backgroundcolor", "", func(*binding) string { return ":" }},

	{"invoke-expression iex", "command", "", "", func(b *binding) string { return "pwsh -c " + b.spell(b.one("command", plain("-")), false) }},
	{
		"start-process saps start", "filepath argumentlist",
		"path args credential runas workingdirectory redirectstandarderror rse redirectstandardinput rsi redirectstandardoutput rso verb windowstyle environment",
		"wait nonewwindow", startProcess,
	},
	{"invoke-webrequest invoke-restmethod iwr irm curl wget", "uri", "method outfile infile body headers contenttype timeoutsec useragent", "usebasicparsing", request},
	{"start-bitstransfer", "source destination", "", "", request},
}

// alsoPrograms are aliases on Windows and programs elsewhere. A flag that the cmdlet lacks, or of one letter, tells them apart.
var alsoPrograms = strings.Fields("rm rmdir cp mv cat ls tee mkdir curl wget")

// binding holds a call's arguments by parameter. Each is taken at most once, and "" holds those of no known parameter.
type binding struct {
	*reader
	values map[string][]word
	// piped is true if the command before lists files.
	piped bool
}

// cmdlet gives the commands in bash for a call.
func (r *reader) cmdlet(words []word) []string {
	b := &binding{reader: r, values: map[string][]word{}, piped: r.listed}
	r.listed = false
	name := words[0].keyword()
	// A module's name may come first.
	if strings.HasPrefix(name, "microsoft.powershell.") {
		name = name[strings.IndexByte(name, '\\')+1:]
	}
	i := slices.IndexFunc(cmdlets, func(c cmdlet) bool { return slices.Contains(strings.Fields(c.names), name) })
	if i < 0 || !b.bind(cmdlets[i], words[1:]) && slices.Contains(alsoPrograms, name) {
		return []string{r.program(words)}
	}
	bash := []string{cmdlets[i].bash(b)}
	for _, parameter := range slices.Sorted(maps.Keys(b.values)) {
		// The other values matter only for the commands in them.
		for _, w := range b.values[parameter] {
			if slices.ContainsFunc(w.pieces, func(p piece) bool { return p.form == computed && strings.HasPrefix(p.text, "$(") }) {
				bash = append(bash, ": "+r.spell(w, false))
			}
		}
	}
	return append(bash[1:], bash[0])
}

// parameter finds the one that a name or its start stands for. It is "" if none is listed.
func (c cmdlet) parameter(written string) (name string, valued bool) {
	switches := strings.Fields(c.switches + " wi")
	all := append(slices.Clip(switches), strings.Fields(c.positional+" "+c.valued+commonValued)...)
	i := slices.Index(all, written)
	if i < 0 {
		i = slices.IndexFunc(all, func(name string) bool { return strings.HasPrefix(name, written) })
	}
	if i < 0 {
		return "", false
	}
	return all[i], i >= len(switches)
}

// bind sorts the arguments, and reports whether all flags look like the cmdlet's own.
func (b *binding) bind(c cmdlet, words []word) (own bool) {
	own = true
	var unnamed [][]word
	next := func() (list []word) {
		for len(words) > 0 && (list == nil || words[0].continues) {
			list, words = append(list, words[0]), words[1:]
		}
		return list
	}
	for len(words) > 0 {
		flag, attached, colon := words[0].cut(":")
		if !words[0].starts(bare) || len(flag) < 2 || flag[0] != '-' {
			unnamed = append(unnamed, next())
			continue
		}
		name, valued := c.parameter(strings.ToLower(flag[1:]))
		own = own && len(flag) > 2 && (name != "" || len(flag) > 6 && flag[1] != '-')
		values := next()[1:]
		if text, literal := attached.literal(); colon && (text != "" || !literal) {
			values = append([]word{attached}, values...)
		} else if valued || colon {
			values = next()
		}
		for i := range values {
			if name == "literalpath" || name == "pspath" || name == "lp" {
				values[i] = values[i].exact()
			}
		}
		name = cmp.Or(synonyms[name], name)
		b.values[name] = append(b.values[name], values...)
	}
	for _, name := range strings.Fields(c.positional) {
		if name = cmp.Or(synonyms[name], name); len(unnamed) > 0 && !b.has(name) {
			b.values[name], unnamed = unnamed[0], unnamed[1:]
		}
	}
	b.values[""] = append(b.values[""], slices.Concat(unnamed...)...)
	// As in "rm a b", which only the program takes.
	return own && len(unnamed) == 0
}

func (b *binding) has(name string) bool {
	_, ok := b.values[name]
	return ok
}

func (b *binding) flag(name, bash string) string {
	if b.has(name) {
		return bash
	}
	return ""
}

// all takes a parameter's values, or gives the others if it has none.
func (b *binding) all(name string, otherwise ...word) []word {
	values := b.values[name]
	if delete(b.values, name); len(values) == 0 {
		return otherwise
	}
	return values
}

// one takes a parameter's value. That of a list is unknown.
func (b *binding) one(name string, otherwise word) word {
	if len(b.values[name]) > 1 {
		return unknown
	}
	return b.all(name, otherwise)[0]
}

var (
	systemDrive  = regexp.MustCompile(`^(?i)(hk\w+|registry|cert|wsman):`)
	sessionDrive = regexp.MustCompile(`^(?i)(env|variable|function|alias):`)
)

// onPaths gives the command with the cmdlet's paths, or with those of its input.
func (b *binding) onPaths(bash string) string {
	paths := b.all("path")
	if len(paths) == 0 {
		return "xargs -0 -I{} " + bash + " -- {}"
	}
	switch text, _ := paths[0].literal(); {
	case len(paths) > 1:
	case systemDrive.MatchString(text) && bash != "cat":
		return "reg add " + b.arguments(paths)
	case systemDrive.MatchString(text) || sessionDrive.MatchString(text):
		return ": " + b.arguments(paths)
	}
	return bash + " -- " + b.paths(paths...)
}

func onPaths(bash string) func(*binding) string {
	return func(b *binding) string { return b.onPaths(bash) }
}

func writes(b *binding) string { return b.onPaths("tee" + b.flag("append", " -a")) }

// reads covers the cmdlets that read files by name or from a listing, and else their input.
func reads(b *binding) string {
	if !b.has("path") && !b.piped {
		return "cat"
	}
	return b.onPaths("cat")
}

func listing(b *binding) string {
	paths, tests := b.all("path", plain(".")), " -maxdepth 1"
	if b.has("recurse") || b.has("depth") {
		tests = ""
		// A lone pattern is then looked for in every folder.
		if text, ok := paths[0].literal(); ok && len(paths) == 1 && strings.Contains(text, "*") && !strings.ContainsAny(text, `/\`) {
			b.values["filter"], paths = append(b.values["filter"], paths...), []word{plain(".")}
		}
	}
	for _, parameter := range []string{"filter", "include"} {
		var names []string
		for _, pattern := range b.all(parameter) {
			names = append(names, "-iname "+b.spell(pattern.exact(), false))
		}
		if len(names) > 0 {
			tests += ` \( ` + strings.Join(names, " -o ") + ` \)`
		}
	}
	return b.find(paths, tests+b.flag("file", " -type f"))
}

func (b *binding) find(paths []word, tests string) string {
	b.listed = true
	return "find " + b.paths(paths...) + tests + " -print0"
}

// newPaths gives the places of a new item.
func (b *binding) newPaths() []word {
	paths := b.all("path", plain("."))
	if b.has("name") {
		return []word{join("/", join(" ", paths...), b.one("name", unknown)).exact()}
	}
	return paths
}

func newItem(b *binding) string {
	kind := b.one("itemtype", plain("file")).keyword()
	b.values["path"] = b.newPaths()
	switch {
	case kind != "" && strings.HasPrefix("directory", kind):
		return b.onPaths("mkdir -p")
	case kind != "" && !strings.HasPrefix("file", kind):
		return "ln -sr" + b.flag("force", "f") + " -- " + b.paths(b.one("value", unknown).exact(), b.one("path", unknown))
	case b.has("force"):
		return b.onPaths("tee")
	}
	return b.onPaths("tee -a")
}

func startProcess(b *binding) string {
	// The arguments are joined and split again as cmd would.
	line := join(" ", append([]word{join(`"`, word{}, b.one("path", unknown), word{})}, b.all("argumentlist")...)...)
	bash := "cmd /c " + b.spell(line, false)
	if b.has("workingdirectory") {
		bash = "env -C " + b.paths(b.one("workingdirectory", unknown)) + " " + bash
	}
	if b.one("verb", word{}).keyword() == "runas" {
		bash = "sudo " + bash
	}
	for _, stream := range [][2]string{{"redirectstandardinput", "<"}, {"redirectstandardoutput", ">"}, {"redirectstandarderror", "2>"}} {
		if b.has(stream[0]) {
			bash += " " + stream[1] + " " + b.paths(b.one(stream[0], unknown))
		}
	}
	return bash
}

func request(b *binding) string {
	bash := "curl"
	for _, option := range [][2]string{{"method", "-X"}, {"outfile", "-o"}, {"destination", "-o"}, {"infile", "-T"}} {
		if b.has(option[0]) {
			bash += " " + option[1] + " " + b.paths(b.one(option[0], unknown).exact())
		}
	}
	return bash + " -- " + b.spell(b.one("uri", unknown).exact(), false)
}
