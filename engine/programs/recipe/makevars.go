package recipe

import (
	"path"
	"slices"
	"strings"
)

const maxMakeDepth = 32

// hidden stands for the value of a variable that may be a credential.
const hidden = "${hidden}"

func namesCredential(name string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToUpper(name), "_"), func(word string) bool {
		return slices.Contains([]string{"TOKEN", "SECRET", "PASSWORD", "PASSWD", "KEY", "APIKEY", "CREDENTIALS"}, word)
	})
}

func (m *makefile) value(name string) string {
	if given, ok := m.src.Vars[name]; ok {
		return m.expand(given)
	}
	if len(name) == 2 && strings.ContainsAny(name[:1], "@<*") && name[1] == 'D' {
		return path.Dir(m.vars[name[:1]].text)
	}
	if len(name) == 2 && strings.ContainsAny(name[:1], "@<*") && name[1] == 'F' {
		return path.Base(m.vars[name[:1]].text)
	}
	switch v, set := m.vars[name]; {
	case !set && namesCredential(name):
		return hidden
	case !set && m.deleting:
		return Unknown
	case !v.expanded:
		return m.expand(v.text)
	default:
		return v.text
	}
}

// expand replaces make's references. What is left of a $ is the shell's.
func (m *makefile) expand(text string) string {
	if m.depth++; m.depth > maxMakeDepth {
		m.work = -1
	}
	defer func() { m.depth-- }()
	var b strings.Builder
	for m.work > 0 {
		before, rest, found := strings.Cut(text, "$")
		if b.WriteString(before); !found || rest == "" {
			m.work -= 1 + b.Len()
			return b.String()
		}
		piece, end := "$", 1
		if rest[0] == '(' || rest[0] == '{' {
			if end = 2 + indexOutside(rest[1:], ")}"); end < 2 {
				m.Unclear = "is in a file that is not understood"
				return Unknown
			}
			piece = m.reference(rest[1 : end-1])
		} else if rest[0] != '$' {
			piece = m.value(rest[:1])
		}
		b.WriteString(piece)
		m.work, text = m.work-end-len(piece), rest[end:]
	}
	return Unknown
}

// indexOutside finds one of the characters outside any brackets.
func indexOutside(s, chars string) int {
	depth := 0
	for i := range len(s) {
		switch {
		case depth == 0 && strings.IndexByte(chars, s[i]) >= 0:
			return i
		case s[i] == '(' || s[i] == '{':
			depth++
		case s[i] == ')' || s[i] == '}':
			depth--
		}
	}
	return -1
}

func splitArgs(s string) []string {
	var args []string
	for at := indexOutside(s, ","); at >= 0; at = indexOutside(s, ",") {
		args, s = append(args, s[:at]), s[at+1:]
	}
	return append(args, s)
}

func (m *makefile) reference(inner string) string {
	at := indexOutside(inner, " \t:")
	if at < 0 {
		if name := m.expand(inner); !strings.Contains(name, "$") {
			return m.value(name)
		}
		return Unknown
	}
	name, rest := inner[:at], inner[at+1:]
	if from, to, ok := strings.Cut(rest, "="); ok && inner[at] == ':' {
		if !strings.Contains(from, "%") {
			from, to = "%"+from, "%"+to
		}
		return m.function("patsubst", []string{m.expand(from), m.expand(to), m.value(m.expand(name))})
	}
	switch name {
	case "shell":
		// It runs while the file is read, and its output then stands in the recipe.
		command := m.expand(rest)
		if m.visit("$(" + command) {
			m.Steps = append(m.Steps, Step{Script: command})
		}
		if strings.TrimSpace(command) == "pwd" {
			return m.src.Dir
		}
		return "$( " + command + " )"
	case "eval", "file", "guile":
		m.Unclear = "uses $(" + name + ")"
		return Unknown
	}
	args := splitArgs(strings.TrimLeft(rest, " \t"))
	for i, arg := range args {
		args[i] = m.expand(arg)
	}
	if name == "call" && len(args) < 10 {
		for i, arg := range args {
			m.vars[string(rune('0'+i))] = makeVar{arg, true}
		}
		return m.value(strings.TrimSpace(args[0]))
	}
	return m.function(name, args)
}

func (m *makefile) function(name string, args []string) string {
	all := strings.Join(args, "")
	switch prints := name == "info" || name == "warning" || name == "error"; {
	case prints && strings.Contains(all, hidden):
		m.Unclear = "prints a value that may be a credential"
		return ""
	case prints:
		return ""
	case strings.Contains(all, hidden):
		return hidden
	}
	if strings.Contains(all, "$") {
		return Unknown
	}
	if len(all)*(len(all)-len(args[len(args)-1])+1) > 64*maxText {
		m.work = -1
		return Unknown
	}
	words := strings.Fields(args[len(args)-1])
	each := func(change func(string) string) string {
		for i, w := range words {
			words[i] = change(w)
		}
		return strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " ")
	}
	first := strings.TrimSpace(args[0])
	switch n := len(args); {
	case name == "wildcard":
		return each(func(w string) string { m.work -= 100; return strings.Join(m.src.Glob(w), " ") })
	case name == "strip" || name == "sort":
		return strings.Join(words, " ")
	case name == "firstword":
		return strings.Join(words[:min(1, len(words))], "")
	case name == "lastword":
		return strings.Join(words[max(0, len(words)-1):], "")
	case name == "notdir":
		return each(path.Base)
	case name == "dir":
		return each(func(w string) string { return path.Dir(w) + "/" })
	case name == "basename":
		return each(func(w string) string { return strings.TrimSuffix(w, path.Ext(w)) })
	case name == "abspath" || name == "realpath":
		return each(func(w string) string {
			if path.IsAbs(w) {
				return w
			}
			return path.Join(m.src.Dir, w)
		})
	case name == "addprefix" && n == 2:
		return each(func(w string) string { return first + w })
	case name == "addsuffix" && n == 2:
		return each(func(w string) string { return w + first })
	case name == "subst" && n == 3 && args[0] != "":
		return strings.ReplaceAll(args[2], args[0], args[1])
	case name == "patsubst" && n == 3:
		return each(func(w string) string {
			if stem, ok := stemOf(first, w); ok && strings.Contains(first, "%") || w == first {
				return strings.Replace(strings.TrimSpace(args[1]), "%", stem, 1)
			}
			return w
		})
	case (name == "filter" || name == "filter-out") && n == 2:
		return each(func(w string) string {
			matches := slices.ContainsFunc(strings.Fields(first), func(pattern string) bool {
				_, ok := stemOf(pattern, w)
				return ok && strings.Contains(pattern, "%") || pattern == w
			})
			if matches == (name == "filter") {
				return w
			}
			return ""
		})
	case name == "if" && n >= 2 && first != "":
		return args[1]
	case name == "if" && n >= 2:
		return strings.Join(args[2:], ",")
	case name == "or" && n == 2 && first == "":
		return args[1]
	case name == "or" && n == 2:
		return first
	}
	return Unknown
}
