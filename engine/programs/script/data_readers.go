package script

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

var (
	pythonImport = regexp.MustCompile(`\bimport +(?:json|yaml|ast|sys|re)(?: *, *(?:json|yaml|ast|sys|re))* *[;\n]`)
	pythonOpen   = regexp.MustCompile(`\bopen\((?:'([\w./@-]+)'|"([\w./@-]+)")\)`)
	// What follows a dot may be on the next line, or after a comment.
	pythonMember = regexp.MustCompile(`\.[\s\\]*(#|\w*)`)
	pythonParse  = regexp.MustCompile(`json\.load|yaml\.safe_load|ast\.parse`)
	pythonName   = regexp.MustCompile(`['"]?\w+['"]?`)

	// dataMembers lead to nothing but text, numbers, lists and the standard streams. format is not
	// among them, as its template can name any member.
	dataMembers = strings.Fields(`load loads safe_load safe_load_all parse dump dumps JSONDecodeError stdin stdout stderr exit read readlines
		get items keys values append extend add update setdefault pop sort count index
		split splitlines strip lstrip rstrip join replace lower upper startswith endswith find ljust rjust
		search match findall sub group groups`)
	// reachingNames are the built-in names and the keywords by which Python gets at anything else.
	reachingNames = strings.Fields(`import from open eval exec compile input breakpoint help globals locals vars
		getattr setattr delattr type class case execfile file reload`)

	nodeJSON = regexp.MustCompile(`require\((?:'([\w./@-]+\.json)'|"([\w./@-]+\.json)")\)(?:\??\.\w+|\['[\w@/:.-]+'\])*`)
	nodeShow = regexp.MustCompile(`^\s*(?:console\.log\()?(?:Object\.keys\(|JSON\.stringify\()?\x00(?:, *null, *\d)?\)*;?\s*$`)
)

// PythonReadsData reports whether a Python program does nothing but parse JSON, YAML or Python and print from it, and gives
// the files that it opens. Strings are held to the same rules as code, so that no reading of quotes can hide any.
func PythonReadsData(code string) (files []string, ok bool) {
	if !pythonParse.MatchString(code) || strings.Contains(code, "coding") ||
		strings.ContainsFunc(code, func(r rune) bool { return r > unicode.MaxASCII || r < ' ' && r != '\n' && r != '\t' }) {
		return nil, false
	}
	for _, m := range pythonOpen.FindAllStringSubmatch(code, -1) {
		files = append(files, m[1]+m[2])
	}
	// YAML's plain load can build any object.
	yaml := slices.ContainsFunc(pythonImport.FindAllString(code, -1), func(s string) bool { return strings.Contains(s, "yaml") })
	// An upper-case name stands in, which no dot may come before.
	code = pythonImport.ReplaceAllString(pythonOpen.ReplaceAllString(code, "OPENED "), "IMPORTED;")
	for _, m := range pythonMember.FindAllStringSubmatch(code, -1) {
		if name := m[1]; name != "" && (name[0] < '0' || name[0] > '9') && !slices.Contains(dataMembers, name) || yaml && name == "load" {
			return nil, false
		}
	}
	for _, word := range pythonName.FindAllString(code, -1) {
		// A name between two quotes is no code.
		name := strings.Trim(word, `'"`)
		if len(word) < len(name)+2 && (strings.Contains(name, "__") || slices.Contains(reachingNames, name)) {
			return nil, false
		}
	}
	return files, true
}

// NodeReadsJSON reports whether a JavaScript program only prints a part of one JSON file, and gives that file.
func NodeReadsJSON(code string) (file string, ok bool) {
	m := nodeJSON.FindStringSubmatch(code)
	if m == nil || !nodeShow.MatchString(strings.Replace(code, m[0], "\x00", 1)) {
		return "", false
	}
	return m[1] + m[2], true
}
